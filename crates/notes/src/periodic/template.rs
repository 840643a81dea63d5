//! Filling in a template, as Obsidian's Templates, Daily notes and Periodic Notes do.

use jiff::civil::{Date, DateTime};
use jiff::{Span, ToSpan};
use markdown::Dialect;
use markdown::edits::{Cause, Edit, Editor, Op};
use serde_json::Value;
use text::Document;

use super::moment;
use crate::preferences::Templates;

/// The note of one day, week or month.
pub struct Periodic {
    pub path: String,
    /// The period's first day.
    pub date: Date,
    pub format: String,
    pub week_start: i8,
    pub template: Option<String>,
}

pub struct Filling<'a> {
    title: &'a str,
    /// For a periodic note, its own day at the present time.
    time: DateTime,
    date_format: String,
    time_format: String,
    week_start: i8,
}

impl<'a> Filling<'a> {
    pub fn new(title: &'a str, periodic: Option<&Periodic>, settings: Templates) -> Self {
        let now = jiff::ZonedDateTime::now().datetime();
        // A periodic note's format may hold folders.
        let own = periodic.map(|it| it.format.rsplit('/').next().unwrap_or_default().to_owned());
        Self {
            title,
            time: periodic.map_or(now, |it| it.date.to_datetime(now.time())),
            date_format: own.or(settings.date_format).unwrap_or("YYYY-MM-DD".into()),
            time_format: settings.time_format.unwrap_or("HH:mm".into()),
            week_start: periodic.map_or(0, |it| it.week_start),
        }
    }

    /// What stands for `{{inside}}`, unless that is some other program's.
    fn value(&self, inside: &str) -> Option<String> {
        let (name, format) =
            inside.split_once(':').map_or((inside, None), |(it, format)| (it, Some(format.trim())));
        let name = name.replace(' ', "");
        let (word, offset) = name.split_at(name.find(['+', '-']).unwrap_or(name.len()));
        let into_week = |weekday: i8| (weekday - self.week_start).rem_euclid(7);
        let (shift, default) = match &*word.to_ascii_lowercase() {
            "title" if format.is_none() && offset.is_empty() => return Some(self.title.into()),
            "time" => (0, &self.time_format),
            "date" => (0, &self.date_format),
            "yesterday" => (-1, &self.date_format),
            "tomorrow" => (1, &self.date_format),
            other => {
                let weekday =
                    crate::filter::WEEKDAYS.iter().zip(0..).find(|(day, _)| **day == other)?.1;
                (
                    into_week(weekday) - into_week(self.time.weekday().to_sunday_zero_offset()),
                    &self.date_format,
                )
            }
        };
        let time = self.time.checked_add(shift.days()).ok()?.checked_add(span(offset)?).ok()?;
        Some(moment::format(time, format.unwrap_or(default), self.week_start))
    }

    /// `write` is given each value, and returns what goes in its place.
    fn fill(&self, mut text: &str, mut write: impl FnMut(String) -> String) -> String {
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once("{{") {
            let inside = rest.find(['{', '}', '\n']).filter(|end| rest[*end..].starts_with("}}"));
            filled += before;
            match inside.and_then(|end| Some((self.value(&rest[..end])?, end))) {
                Some((value, end)) => (filled, text) = (filled + &write(value), &rest[end + 2..]),
                None => (filled, text) = (filled + "{{", rest),
            }
        }
        filled + text
    }
}

/// Such as `+1d` or `-2w`, in Moment's units.
fn span(offset: &str) -> Option<Span> {
    let Some(unit) = offset.chars().last() else { return Some(Span::new()) };
    let (span, count): (_, i64) = (Span::new(), offset.strip_suffix(unit)?.parse().ok()?);
    match unit {
        'y' => span.try_years(count),
        'Q' | 'q' => span.try_months(count.checked_mul(3)?),
        'M' => span.try_months(count),
        'w' => span.try_weeks(count),
        'd' => span.try_days(count),
        'h' => span.try_hours(count),
        'm' => span.try_minutes(count),
        _ => return None,
    }
    .ok()
}

/// The template filled in, with the properties of `content` set in it and its body below.
pub fn fill(
    template: &str,
    content: &str,
    filling: &Filling,
    dialect: Dialect,
) -> Result<String, Cause> {
    // A value that could mean something to YAML is first a word, and then set as a property.
    const STAND_IN: &str = "RingfenceValue";
    let (head, body) =
        template.split_at(markdown::frontmatter::split(template, dialect).body_start);
    let mut awkward = Vec::new();
    let head = filling.fill(head, |value| {
        let is_plain = |c: char| c.is_alphanumeric() || " -_./:".contains(c);
        let is_word =
            ["true", "false", "null", "yes", "no", "on", "off"].contains(&&*value.to_lowercase());
        if value.starts_with(char::is_alphanumeric)
            && value.chars().all(is_plain)
            && !value.contains(": ")
            && !value.ends_with(':')
            && !is_word
        {
            return value;
        }
        awkward.push(value);
        format!("{STAND_IN}{}x", awkward.len() - 1)
    });
    let restore = |text: &str, spell: fn(&str) -> String| {
        let each = |text: String, (index, value): (usize, &String)| {
            text.replace(&format!("{STAND_IN}{index}x"), &spell(value))
        };
        awkward.iter().enumerate().fold(text.to_owned(), each)
    };
    let (parsed, given) = (markdown::parse(&head, dialect), markdown::parse(content, dialect));
    let is_sound = parsed.error.is_none();
    let head = if is_sound { head } else { restore(&head, str::to_owned) };
    let mut editor =
        Editor::new(Document::new((head + &filling.fill(body, |it| it)).into()), dialect);
    let in_json = |value: &str| {
        Value::from(value)
            .to_string()
            .trim_start_matches('"')
            .strip_suffix('"')
            .unwrap_or_default()
            .to_owned()
    };
    for (key, value) in parsed.properties.iter().filter(|_| is_sound) {
        if let Some(json) = Some(value.to_string()).filter(|json| json.contains(STAND_IN)) {
            let value = serde_json::from_str(&restore(&json, in_json)).unwrap_or_default();
            editor.apply(&Edit::of_property(Op::SetProperty, key, value))?;
        }
    }
    given.error.map_or(Ok(()), |error| Err(markdown::edits::PropertyError::Broken(error)))?;
    for (key, value) in given.properties {
        let joins = value.is_array() && parsed.properties.get(&key).is_some_and(Value::is_array);
        editor.apply(&Edit::of_property(
            if joins { Op::AddItem } else { Op::SetProperty },
            &key,
            value,
        ))?;
    }
    editor.paste(&content[given.body_start..])?;
    Ok(restore(editor.text(), str::to_owned))
}
