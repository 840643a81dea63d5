//! One value, of a note or of a condition, and how two of them compare.

use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use text::fold;

use super::date::{self, Moment};
use super::number;

#[derive(Debug, Clone)]
pub struct Scalar {
    /// Folded, and without the brackets of a link.
    pub text: String,
    pub number: Option<f64>,
    /// What `number` is if its comma is a decimal mark.
    pub other_number: Option<f64>,
    pub moment: Option<Moment>,
    is_link: bool,
}

impl Scalar {
    pub fn new(written: &str) -> Self {
        let written = written.trim();
        let link = written
            .strip_prefix("[[")
            .and_then(|rest| rest.strip_suffix("]]"))
            .filter(|link| !link.contains("]]"));
        let text = fold(link.unwrap_or(written));
        let (number, other_number) = number::readings(&text);
        Self { moment: Moment::parse(&text), number, other_number, is_link: link.is_some(), text }
    }

    pub fn instant(instant: Timestamp) -> Self {
        Self {
            text: String::new(),
            number: None,
            other_number: None,
            moment: Some(Moment::Instant(instant)),
            is_link: false,
        }
    }

    /// Both readings of an ambiguous date or number.
    pub fn readings(&self) -> Option<[Self; 2]> {
        if let Some(Moment::Ambiguous(one, other)) = self.moment {
            return Some(
                [one, other].map(|day| Self { moment: Some(Moment::Day(day)), ..self.clone() }),
            );
        }
        let numbers = [self.number?, self.other_number?];
        Some(numbers.map(|number| Self {
            number: Some(number),
            other_number: None,
            ..self.clone()
        }))
    }

    pub fn is_date(&self) -> bool {
        self.moment.is_some() || self.period().is_some()
    }

    /// Shaped like a date, but not one that can be read: `13.02.27`, `2027-02-30`.
    pub fn is_faulty_date(&self) -> bool {
        self.moment.is_none() && date::has_the_shape(&self.text)
    }

    /// The items of a list, or the value itself. What is empty counts as not there.
    pub fn all_in(value: &Value) -> Vec<Self> {
        match value {
            Value::Null => Vec::new(),
            Value::String(text) if text.trim().is_empty() => Vec::new(),
            Value::String(text) => vec![Self::new(text)],
            Value::Array(items) => items.iter().flat_map(Self::all_in).collect(),
            other => vec![Self::new(&other.to_string())],
        }
    }

    pub fn equals(&self, wanted: &Self, zone: &TimeZone) -> bool {
        if self.text == wanted.text || self.link_names().any(|name| name == wanted.text) {
            return true;
        }
        if let (Some(one), Some(other)) = (self.truth(), wanted.truth()) {
            return one == other;
        }
        !self.is_code() && !wanted.is_code() && self.compare(wanted, zone) == Some(Ordering::Equal)
    }

    /// `None` when the two are of different kinds. If either is a whole day, days are compared.
    pub fn compare(&self, bound: &Self, zone: &TimeZone) -> Option<Ordering> {
        match (self.moment, bound.moment) {
            (Some(Moment::Instant(one)), Some(Moment::Instant(other))) => Some(one.cmp(&other)),
            (Some(one), Some(other)) => {
                let by_day = matches!(one, Moment::Day(_)) || matches!(other, Moment::Day(_));
                let (one, other) = (one.local(zone)?, other.local(zone)?);
                Some(if by_day { one.date().cmp(&other.date()) } else { one.cmp(&other) })
            }
            (_, Some(_)) => None,
            (Some(one), None) => {
                let (date, (year, month)) = (one.local(zone)?.date(), bound.period()?);
                Some(
                    date.year()
                        .cmp(&year)
                        .then(month.map_or(Ordering::Equal, |month| date.month().cmp(&month))),
                )
            }
            (None, None) if bound.number.is_some() => self.number?.partial_cmp(&bound.number?),
            (None, None) if bound.period().is_some() => Some(self.period()?.cmp(&bound.period()?)),
            (None, None) => Some(self.text.cmp(&bound.text)),
        }
    }

    /// `2027` or `2027-02`.
    pub fn period(&self) -> Option<(i16, Option<i8>)> {
        let (year, month) = match self.text.split_once('-') {
            Some((year, month)) => {
                (year, Some(month.parse().ok().filter(|month| (1..=12).contains(month))?))
            }
            None => (self.text.as_str(), None),
        };
        Some((year.parse().ok().filter(|_| year.len() == 4)?, month))
    }

    /// `[[folder/Note#Part|text]]` answers to `folder/Note`, `Note` and `text`.
    fn link_names(&self) -> impl Iterator<Item = &str> {
        let target = self.text.split(['#', '|']).next().unwrap_or_default();
        let names = [Some(target), target.rsplit('/').next(), self.text.split('|').nth(1)];
        names.into_iter().flatten().filter(|_| self.is_link).map(str::trim)
    }

    fn truth(&self) -> Option<bool> {
        match self.text.as_str() {
            "true" | "yes" => Some(true),
            "false" | "no" => Some(false),
            _ => None,
        }
    }

    /// Digits that name something, like `01234`, or are too many for a float to tell apart.
    fn is_code(&self) -> bool {
        self.number.is_some()
            && (self.text.len() > 15 || matches!(self.text.as_bytes(), [b'0', b'0'..=b'9', ..]))
    }
}
