//! A short quotation of a note, as a reader sees it: without addresses and inline marks, and with
//! each item, row and paragraph on a line of its own.
//!
//! A hit in a long note is not worth a whole parse, so pulldown-cmark is shown single lines.

use std::ops::Range;

use crate::dialect::Dialect;
use crate::lines::{item_content, line_end};
use crate::visible::{GONE, is_layout, kept, split_margin, visible, word_at};

const SNIPPET_CHARS: usize = 200;
const LEAD_CHARS: usize = 60;
/// How much of a long line is read, before and after the place. Most of it may be an address.
const LEAD_BYTES: usize = 500;
const REST_BYTES: usize = 1_000;
const MAX_LINES: usize = 100;
const MAX_MARGIN_CHARS: usize = 24;

/// Quotes `passage` from a little before `at`. The spans in `code` are not Markdown.
pub fn snippet(
    text: &str,
    passage: Range<usize>,
    at: usize,
    code: &[Range<usize>],
    dialect: Dialect,
) -> String {
    let (text, mut quote) = (&text[..passage.end], Quote::default());
    let line_start = memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1);
    let first = line_start.max(passage.start);
    let (mut next, mut follows_break) = (first, true);
    for _ in 0..MAX_LINES {
        if next == text.len() {
            break;
        }
        let (start, end) = (next, line_end(text, next));
        next = end;
        let is_code = code.iter().any(|span| span.start < end && start < span.end);
        let (margin, content) = split_margin(text[start..end].trim_end(), is_code);
        let whole = start + margin.len()..start + margin.len() + content.len();
        if is_layout(content) {
            follows_break |= !content.contains("::");
            continue;
        }
        let place = (start == first).then(|| at.clamp(whole.start, whole.end));
        let from = place.map_or(0, |at| text.ceil_char_boundary(at.saturating_sub(LEAD_BYTES)));
        let to = text.floor_char_boundary(place.unwrap_or(whole.start) + REST_BYTES);
        let part = whole.start.max(from)..whole.end.min(to);
        let place = place.map(|at| at - part.start);
        let line = &text[part.clone()];
        let mut shown = visible(line, None, is_code, dialect);
        // The sought word may stand only in an address or a comment.
        if let Some(at) = place.filter(|at| shown.get(*at) == Some(&GONE))
            && !text::fold(&kept(&shown)).contains(&text::fold(word_at(line, at)))
        {
            shown = visible(line, place, is_code, dialect);
        }
        let (lead, rest) = shown.split_at(place.unwrap_or(0));
        let words = shorten(&kept(lead), part.start > whole.start) + &kept(rest);

        let stands_alone = is_code || margin.contains('#') || content.starts_with('|');
        let breaks = follows_break || stands_alone || item_content(margin).is_some();
        follows_break = stands_alone || words.trim().is_empty();
        if !quote.add(breaks.then_some(margin), &words) || part.end < whole.end {
            return quote.text + "…";
        }
    }
    quote.text
}

#[derive(Default)]
struct Quote {
    text: String,
    chars: usize,
}

impl Quote {
    /// Adds words, on a new line if there is a margin. Says whether all of them fit.
    fn add(&mut self, margin: Option<&str>, words: &str) -> bool {
        let is_first = self.text.is_empty();
        let mut gap = if is_first { "" } else { margin.map_or(" ", |_| "\n") }.to_owned();
        let margin = margin.unwrap_or_default().replace('\t', "  ");
        gap += &margin[margin.len().saturating_sub(MAX_MARGIN_CHARS)..];
        let is_space = |c: char| c.is_whitespace() || c.is_control() || c == '\u{FEFF}';
        for word in words.split(is_space).filter(|word| !word.is_empty()) {
            // The last word may run a little over.
            if self.chars + gap.len() + 15 >= SNIPPET_CHARS {
                return false;
            }
            self.chars += gap.len();
            self.text += &gap;
            gap.replace_range(.., " ");
            for c in word.chars() {
                if self.chars >= SNIPPET_CHARS {
                    return false;
                }
                self.text.push(c);
                self.chars += 1;
            }
        }
        true
    }
}

/// The last whole words of what leads up to the place.
fn shorten(lead: &str, is_cut: bool) -> String {
    match lead.char_indices().nth_back(LEAD_CHARS).map(|(at, _)| at).or(is_cut.then_some(0)) {
        Some(at) => format!("…{}", lead[at..].split_once(' ').map_or(&lead[at..], |it| it.1)),
        None => lead.to_owned(),
    }
}
