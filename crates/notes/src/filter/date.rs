//! Dates in the spellings that people use.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

const SEPARATORS: &str = " -‐‑–/.,年月日";
pub(crate) const WEEKDAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    Day(Date),
    /// A time on the user's own clock.
    Local(DateTime),
    Instant(Timestamp),
    /// Day first and month first are both possible.
    Ambiguous(Date, Date),
}

impl Moment {
    /// Reads folded text.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 48 {
            return None;
        }
        let Some(colon) = text.find(':') else { return day(text) };
        let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let clock = &text[date.len()..];
        let date = match day(date.trim_end_matches(" at ").trim_end_matches(['t', ' ', ',']))? {
            Self::Day(date) => date,
            ambiguous => return Some(ambiguous),
        };
        let zero = if clock.find(':') == Some(1) { "0" } else { "" };
        let clock =
            format!("{zero}{}", clock.replace(' ', "").replace("utc", "z").replace("gmt", "z"));
        if let Ok(instant) = format!("{date}T{clock}").parse() {
            return Some(Self::Instant(instant));
        }
        let twelve_hour =
            || ["%I:%M%p", "%I:%M:%S%p"].iter().find_map(|form| Time::strptime(form, &clock).ok());
        Some(Self::Local(date.to_datetime(clock.parse().ok().or_else(twelve_hour)?)))
    }

    /// On the user's clock. A day is its first moment.
    pub fn local(self, zone: &TimeZone) -> Option<DateTime> {
        match self {
            Self::Day(date) => Some(date.into()),
            Self::Local(time) => Some(time),
            Self::Instant(instant) => Some(zone.to_datetime(instant)),
            Self::Ambiguous(..) => None,
        }
    }
}

/// Reads folded text such as `today`, `yesterday` or `today+7d`, with days, weeks, months or years.
pub fn relative(text: &str) -> Option<Moment> {
    let words = [("today", 0), ("yesterday", -1), ("tomorrow", 1)];
    let (rest, days) =
        words.iter().find_map(|(word, days)| Some((text.strip_prefix(word)?, *days)))?;
    let (rest, span) = (rest.replace(' ', ""), Span::new());
    let (count, unit) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
    let count = || count.parse::<i64>().ok().filter(|_| count.starts_with(['+', '-']));
    let offset = match unit.trim_end_matches('s') {
        _ if rest.is_empty() => Ok(span),
        "" | "d" | "day" => span.try_days(count()?),
        "w" | "week" => span.try_weeks(count()?),
        "m" | "month" => span.try_months(count()?),
        "y" | "year" => span.try_years(count()?),
        _ => return None,
    };
    let day = ZonedDateTime::now().date().checked_add(span.days(days)).ok()?;
    day.checked_add(offset.ok()?).ok().map(Moment::Day)
}

/// Whether folded text starts with three parts that could be a date. A version such as `1.2.3` does not.
pub fn has_the_shape(text: &str) -> bool {
    let mut parts = text.split(|c| SEPARATORS.contains(c)).filter(|part| !part.is_empty());
    let (Some(first), Some(second), Some(third)) = (parts.next(), parts.next(), parts.next())
    else {
        return false;
    };
    let parts = [first, second, third];
    let count = |is: fn(&str) -> bool| parts.iter().filter(|part| is(part)).count();
    match count(|part| part.starts_with(|c: char| c.is_ascii_digit())) {
        3 if text.contains(['-', '/']) => true,
        3 => count(|part| part.len() == 2) >= 2 && count(|part| part.len() % 2 == 0) == 3,
        2 => count(|part| position(&MONTHS, part).is_some()) == 1,
        _ => false,
    }
}

fn day(text: &str) -> Option<Moment> {
    let mut parts: Vec<_> = text
        .split(|c| SEPARATORS.contains(c))
        .filter(|part| !part.is_empty() && *part != "of")
        .collect();
    parts.retain(|part| position(&WEEKDAYS, part).is_none());
    let [first, second, third] = parts[..] else { return None };
    let month_name = |part| position(&MONTHS, part);
    let number = |part: &str| {
        ["st", "nd", "rd", "th", ""]
            .iter()
            .find_map(|end| part.strip_suffix(end)?.parse::<i8>().ok())
    };
    let date = |year: &str, month, day| {
        let month = month_name(month).or_else(|| number(month))?;
        Date::new(year.parse().ok().filter(|_| year.len() == 4)?, month, number(day)?).ok()
    };
    match (
        date(first, second, third).or_else(|| date(third, second, first)),
        date(third, first, second),
    ) {
        (Some(one), Some(other)) if one != other => Some(Moment::Ambiguous(one, other)),
        (one, other) => one.or(other).map(Moment::Day),
    }
}

/// The number, from 1, of the name that `word` spells or abbreviates.
fn position(names: &[&str], word: &str) -> Option<i8> {
    names
        .iter()
        .zip(1..)
        .find(|(name, _)| word.len() >= 3 && name.starts_with(word))
        .map(|(_, number)| number)
}
