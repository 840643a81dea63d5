//! Keeping an answer within what hosts show to a model.
//!
//! A result is sent twice, as text and as JSON, and Codex cuts the two together at about 40,000
//! bytes. Sizes here are of bytes as they are sent, with escapes.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// For both copies. The rest of the 40,000 is for a path, a warning and the envelope.
const PAGE_BYTES: usize = 32_000;
/// A page of rows ends with the row that passes this. The limits on items keep that row small.
const ROWS_BYTES: usize = 24_000;
/// For each list in the result of a change.
const LIST_BYTES: usize = 11_000;
pub(crate) const MAX_LISTED: usize = 200;
/// In a warning.
pub(crate) const MAX_NAMED: usize = 5;
const MAX_ITEM_CHARS: usize = 300;
const MAX_ITEM_BYTES: usize = 600;
const MAX_VALUE_BYTES: usize = 2_000;

/// A position in one particular answer.
pub(crate) struct Cursor(u32);

impl Cursor {
    /// `subject` is whatever must stay the same for a position to keep its meaning.
    pub fn about(subject: impl std::fmt::Debug) -> Self {
        Self(crc32fast::hash(format!("{subject:?}").as_bytes()))
    }

    pub fn at(&self, position: usize) -> String {
        format!("{position}-{:x}", self.0)
    }

    /// What a cursor says of its position, before its subject is known.
    pub fn claimed(cursor: Option<&str>) -> usize {
        cursor.and_then(|cursor| cursor.split_once('-')?.0.parse().ok()).unwrap_or(0)
    }

    pub fn position(&self, cursor: Option<&str>) -> Result<usize> {
        let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else { return Ok(0) };
        let position = cursor.split_once('-').and_then(|(position, _)| position.parse().ok());
        position.filter(|position| self.at(*position) == cursor).ok_or(Error::BadCursor)
    }
}

/// The room left on a page.
pub(crate) struct Room(usize);

impl Room {
    pub fn of_page() -> Self {
        Self(PAGE_BYTES)
    }

    pub fn add<T: Serialize>(&mut self, list: &mut Vec<T>, item: Option<T>) {
        if let Some(item) = item {
            self.charge(&item);
            list.push(item);
        }
    }

    /// Takes as many whole lines of a text as fit. The text copy has them as they are.
    pub fn take_text<'t>(&mut self, text: &'t str) -> &'t str {
        let taken = whole_lines(text, self.0 / 2);
        self.0 = self.0.saturating_sub(2 * text::json_len(taken));
        taken
    }

    /// Says whether the item fits. Once one does not, none does.
    pub fn charge(&mut self, item: &impl Serialize) -> bool {
        // At its longest, the text copy quotes the JSON, and so escapes it again.
        let json = serde_json::to_string(item).unwrap_or_default();
        self.0 = self.0.saturating_sub(json.len() + text::json_len(&json) + 4);
        self.0 > 0
    }
}

/// Calls `row` for each of `rows` until the page is full, and returns the first row left out.
/// A row takes one item from each list of an answer, so that no long list crowds out the others.
pub(crate) fn fill(
    rows: std::ops::Range<usize>,
    mut row: impl FnMut(usize, &mut Room) -> Result<()>,
) -> Result<Option<usize>> {
    let mut room = Room(ROWS_BYTES);
    for index in rows {
        if room.0 == 0 {
            return Ok(Some(index));
        }
        row(index, &mut room)?;
    }
    Ok(None)
}

/// As much as fits a page. It ends at the end of a line, unless one line fills the page.
pub(crate) fn first_page(text: &str) -> &str {
    whole_lines(text, PAGE_BYTES / 2)
}

fn whole_lines(text: &str, bytes: usize) -> &str {
    let most = text::json_prefix(text, bytes);
    let whole_lines = most.rfind('\n').filter(|_| most.len() < text.len());
    whole_lines.map_or(most, |newline| &most[..=newline])
}

/// To the part of a page that one of `shares` gets.
pub(crate) fn shorten_diff(diff: &str, shares: usize) -> String {
    match whole_lines(diff, PAGE_BYTES / 2 / shares) {
        page if page.len() == diff.len() => page.to_owned(),
        page => {
            format!("{}\n(The diff is cut here. Read the note for the rest.)\n", page.trim_end())
        }
    }
}

/// Cuts a list in the result of a change, and returns how long it was.
pub(crate) fn shorten<T: Serialize>(list: &mut Vec<T>) -> usize {
    let (total, mut room) = (list.len(), Room(LIST_BYTES));
    list.truncate(list.iter().take(MAX_LISTED).take_while(|item| room.charge(item)).count());
    total
}

pub(crate) fn shorten_notices(notices: &mut Vec<String>) {
    let more = shorten(notices) - notices.len();
    notices.extend((more > 0).then(|| format!("{more} more notices are left out.")));
}

pub(crate) fn brief(text: &str) -> String {
    let clipped = text::clip(text, MAX_ITEM_CHARS);
    match text::json_prefix(&clipped, MAX_ITEM_BYTES) {
        start if start.len() < clipped.len() => format!("{start}…"),
        _ => clipped.into_owned(),
    }
}

pub(crate) fn some_of(names: &[impl AsRef<str>]) -> String {
    let named: Vec<_> = names.iter().take(MAX_NAMED).map(|name| brief(name.as_ref())).collect();
    match names.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

pub(crate) fn joined(warnings: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    warnings.into_iter().flatten().reduce(|all, next| all + " " + &next)
}

pub(crate) fn bounded_text(text: &str) -> String {
    text::json_prefix(text, MAX_VALUE_BYTES).into()
}

/// The properties that have a value, as `key: value; key: one, two`.
pub(crate) fn in_one_line(properties: &Map<String, Value>) -> String {
    const VALUE_CHARS: usize = 60;
    let pairs = properties.iter().filter_map(|(key, value)| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let items: Vec<_> = items
            .iter()
            .filter(|item| !item.is_null())
            .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned))
            .collect();
        let value = markdown::without_addresses(&items.join(", "));
        (!value.is_empty()).then(|| format!("{key}: {}", text::clip(&value, VALUE_CHARS)))
    });
    brief(&Vec::from_iter(pairs).join("; ")).replace(char::is_control, " ")
}

/// A property's value, or the start of it if it is huge.
pub(crate) fn bounded(value: &Value) -> Value {
    let json = value.to_string();
    if json.len() <= MAX_VALUE_BYTES {
        return value.clone();
    }
    let start = text::json_prefix(value.as_str().unwrap_or(&json), MAX_VALUE_BYTES);
    format!("{start}… (cut; read_note has it whole)").into()
}

/// The properties of one hit, as many as leave room on its page.
pub(crate) fn some_properties(all: impl Iterator<Item = (String, Value)>) -> Map<String, Value> {
    let (mut properties, mut room) = (Map::new(), Room(PAGE_BYTES / 2));
    for property in all {
        if !room.charge(&property) {
            properties.insert("…".into(), "(cut; describe_note has the rest)".into());
            break;
        }
        properties.extend([property]);
    }
    properties
}
