//! The `where`, `sort` and `tags` arguments of a search.

pub mod date;
mod error;
mod key;
mod number;
mod scalar;
mod sort;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use jiff::tz::TimeZone;
use text::{clip, fold};

use date::Moment;
pub(crate) use date::WEEKDAYS;
pub use error::FilterError;
use key::unquote;
pub use key::{Facts, File, Key, property};
use scalar::Scalar;
pub use sort::{Sort, SortKey};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Yes,
    No,
    /// The answer depends on a date or number of the note that has two readings, or cannot be read.
    Ambiguous,
}

#[derive(Debug, Clone)]
enum Test {
    IsSet,
    Equals(Scalar),
    Contains(String),
    Ordered(fn(Ordering) -> bool, Scalar),
}

#[derive(Debug, Clone)]
pub struct Condition {
    key: Key,
    test: Test,
    /// Holds when no value passes the test, so `status!=done` includes notes without a status.
    negated: bool,
}

impl Condition {
    pub fn parse(written: &str) -> Result<Self, FilterError> {
        let shown = || clip(written, 100).into_owned();
        let key = |name| Key::parse(name).ok_or_else(|| FilterError::Malformed(shown()));
        let written = written.trim();
        let Some(first) = written.find(['=', '<', '>', '~']) else {
            let name = written.strip_prefix('!');
            return Ok(Self {
                key: key(name.unwrap_or(written))?,
                test: Test::IsSet,
                negated: name.is_some(),
            });
        };
        let (name, rest) = written.split_at(first - usize::from(written[..first].ends_with('!')));
        let value = rest.trim_start_matches(['!', '=', '<', '>', '~']);
        let operator = &rest[..rest.len() - value.len()];
        if name.starts_with('!') || value.trim().is_empty() {
            return Err(FilterError::Malformed(shown()));
        }
        let (key, mut value) = (key(name)?, Scalar::new(unquote(value)));
        if key == Key::LinksTo && ["=", "==", "!="].contains(&operator) {
            return Ok(Self { key, test: Test::Equals(value), negated: operator == "!=" });
        }
        // Its text stays, so `when=today` also finds a note that says `today`.
        value.moment = value.moment.or_else(|| date::relative(&value.text));
        let offset = value.text.strip_prefix("today").unwrap_or_default().trim_start();
        if value.moment.is_none() && offset.starts_with(['+', '-']) && !operator.contains('~') {
            return Err(FilterError::NotADate(shown()));
        }
        if key.count(&File::default()).is_some()
            && (value.number.is_none() || operator.contains('~'))
        {
            return Err(FilterError::NotANumber(shown()));
        }
        match (value.moment, value.number.zip(value.other_number)) {
            _ if operator.contains('~') => {}
            (Some(Moment::Ambiguous(one, other)), _) => {
                return Err(FilterError::AmbiguousDate(shown(), one, other));
            }
            (_, Some((one, other))) => {
                let [one, other] = [one, other].map(|number| number.to_string());
                return Err(FilterError::AmbiguousNumber(shown(), one, other));
            }
            _ => {}
        }
        if key == Key::Modified && !value.is_date()
            || value.is_faulty_date() && operator.starts_with(['<', '>'])
        {
            return Err(FilterError::NotADate(shown()));
        }
        let test = match operator {
            "=" | "==" | "!=" => Test::Equals(value),
            "~" | "~=" | "!~" if key != Key::Modified => Test::Contains(value.text),
            "<" => Test::Ordered(Ordering::is_lt, value),
            "<=" => Test::Ordered(Ordering::is_le, value),
            ">" => Test::Ordered(Ordering::is_gt, value),
            ">=" => Test::Ordered(Ordering::is_ge, value),
            _ => return Err(FilterError::Malformed(shown())),
        };
        Ok(Self { key, test, negated: operator.starts_with('!') })
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The name in `file.linksTo=name`, which only a vault can resolve, and whether it has `!=`.
    pub fn sought_link(&self) -> Option<(&str, bool)> {
        match (&self.key, &self.test) {
            (Key::LinksTo, Test::Equals(name)) => Some((&name.text, self.negated)),
            _ => None,
        }
    }

    pub fn names_paths(&self) -> bool {
        self.key == Key::Path && !self.negated
    }

    pub fn matches(&self, facts: &Facts) -> Outcome {
        if let Some(count) = self.key.count(&facts.file) {
            let order = |bound: &Scalar| (count as f64).partial_cmp(&bound.number?);
            let passes = match &self.test {
                Test::Equals(wanted) => order(wanted) == Some(Ordering::Equal),
                Test::Ordered(accepts, bound) => order(bound).is_some_and(accepts),
                Test::IsSet | Test::Contains(_) => count > 0,
            };
            return if passes != self.negated { Outcome::Yes } else { Outcome::No };
        }
        let mut is_doubtful = false;
        for value in self.key.values(facts) {
            match self.verdict(&value, facts.zone) {
                Some(true) => return if self.negated { Outcome::No } else { Outcome::Yes },
                Some(false) => {}
                None => is_doubtful = true,
            }
        }
        match (is_doubtful, self.negated) {
            (true, _) => Outcome::Ambiguous,
            (false, true) => Outcome::Yes,
            (false, false) => Outcome::No,
        }
    }

    /// Whether one value passes the test, or `None` if that would be a guess.
    fn verdict(&self, value: &Scalar, zone: &TimeZone) -> Option<bool> {
        if let Some(readings) = value.readings() {
            let [one, other] = readings.map(|reading| self.passes(&reading, zone));
            return (one == other).then_some(one);
        }
        let is_unreadable = match &self.test {
            Test::Equals(wanted) => wanted.moment.is_some() && value.is_faulty_date(),
            Test::Ordered(_, bound) if bound.is_date() && value.is_faulty_date() => true,
            // Such as `$12` beside a number, or `Q1 2027` beside a date.
            Test::Ordered(_, bound) => {
                value.moment.is_none()
                    && value.text.contains(char::is_numeric)
                    && value.compare(bound, zone).is_none()
            }
            Test::IsSet | Test::Contains(_) => false,
        };
        (!is_unreadable).then(|| self.passes(value, zone))
    }

    fn passes(&self, value: &Scalar, zone: &TimeZone) -> bool {
        match &self.test {
            Test::IsSet => true,
            Test::Equals(wanted) => value.equals(wanted, zone),
            Test::Contains(part) => value.text.contains(part),
            Test::Ordered(accepts, bound) => value.compare(bound, zone).is_some_and(accepts),
        }
    }
}

/// Whether a property is there and not empty.
pub fn is_set(properties: &serde_json::Map<String, serde_json::Value>, key: &str) -> bool {
    property(properties, key).is_some_and(|value| !Scalar::all_in(value).is_empty())
}

/// The day that a text names, unless it is ambiguous.
pub fn day(text: &str) -> Option<jiff::civil::Date> {
    let (text, zone) = (fold(text.trim()), TimeZone::system());
    Some(date::relative(&text).or_else(|| Moment::parse(&text))?.local(&zone)?.date())
}

/// Whether `note_tag` is `wanted` or nested below it.
pub fn tag_matches(note_tag: &str, wanted: &str) -> bool {
    let bare = |tag: &str| fold(tag.trim().trim_start_matches('#').trim_end_matches('/'));
    bare(note_tag)
        .strip_prefix(&bare(wanted))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
