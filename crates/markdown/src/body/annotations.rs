//! Where prose has tasks and inline fields.

use std::ops::Range;

use super::commonmark::Inline;
use crate::dialect::Dialect;
use crate::lines::{item_content, line_end};
use crate::spans::covering;
use crate::structure::Field;
use crate::tasks;

/// These bound the search around each `::`.
const MAX_KEY_BYTES: usize = 100;
const MAX_BRACKETED_BYTES: usize = 1_000;

#[derive(Default)]
pub struct Annotations {
    /// Where each task's checkbox or keyword is.
    pub tasks: Vec<usize>,
    pub fields: Vec<Field>,
}

impl Annotations {
    /// Every line is looked at, since Obsidian and Logseq take a deeply indented item for one
    /// where CommonMark sees more of the paragraph above.
    pub fn read(&mut self, text: &str, span: Range<usize>, inlines: &[Inline], dialect: Dialect) {
        let is_prose =
            |at: usize| span.contains(&at) && covering(inlines, |it| &it.span, at).is_none();
        let task = |line: usize| {
            let at = line + item_content(&text[line..])?;
            (tasks::mark(&text[at..], dialect).is_some() && is_prose(at)).then_some(at)
        };
        let is_margin = |c: char| c.is_ascii_digit() || " \t>-*+.)".contains(c);
        let above = text[..span.start].trim_end_matches(is_margin);
        let first = (above.is_empty() || above.ends_with('\n')).then_some(above.len());
        self.tasks.extend(first.and_then(task));

        let (bytes, mut taken) = (text.as_bytes(), span.start);
        let run = bytes.get(span.clone()).unwrap_or_default();
        for at in memchr::memchr2_iter(b'\n', b':', run).map(|at| span.start + at) {
            if bytes[at] == b'\n' {
                self.tasks.extend(task(at + 1));
            } else if at >= taken
                && bytes[at..span.end].starts_with(b"::")
                && is_prose(at)
                && let Some(field) = field(&text[..span.end], at)
            {
                // A field that takes a whole line may hold bracketed ones.
                let is_bracketed = text[..field.key.start].trim_end().ends_with(['[', '(']);
                taken = if is_bracketed { field.value.end } else { at + 2 };
                self.fields.push(field);
            }
        }
    }
}

/// Dataview's `key:: value` on a line of its own, `[key:: value]` or `(key:: value)`.
fn field(text: &str, colons: usize) -> Option<Field> {
    let reach = text.ceil_char_boundary(colons.saturating_sub(MAX_KEY_BYTES));
    let opener = text[reach..colons].rfind(['[', '(', ']', '\n']).map(|at| reach + at);
    let start = opener.map(|at| at + 1).or((reach == 0).then_some(0))?;
    let written = &text[start..colons];
    let written = &written[item_content(written).unwrap_or(0)..];
    let key = written.trim_start_matches(|c: char| !c.is_alphanumeric());
    let key = colons - key.len()..colons - key.len() + key.trim_end_matches([' ', '*', '_']).len();
    let (name, rest) = (&text[key.clone()], &text[colons + 2..]);
    // Without a space after it, `use std::io` is no field.
    let is_spaced = rest.is_empty() || rest.starts_with(char::is_whitespace);
    let is_name = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || " _/-".contains(c);
    if name.is_empty() || !name.chars().all(is_name) || !is_spaced && name.contains(' ') {
        return None;
    }
    let length = match opener.map(|at| (text.as_bytes()[at], &text[..at])) {
        None | Some((b'\n', _)) => line_end(rest, 0),
        Some((b'(', _)) => closer(rest, *b"()")?,
        Some((b'[', before)) if !before.ends_with('[') => {
            closer(rest, *b"[]").filter(|&at| !rest[at..].starts_with("](http"))?
        }
        _ => return None,
    };
    let value = rest[..length].trim_start();
    let start = colons + 2 + length - value.len();
    Some(Field { key, value: start..start + value.trim_end().len() })
}

/// The bracket that closes one which is open at the start of a line's `rest`.
fn closer(rest: &str, [open, close]: [u8; 2]) -> Option<usize> {
    let mut depth = 1;
    rest.bytes().take(MAX_BRACKETED_BYTES).take_while(|byte| *byte != b'\n').position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })
}
