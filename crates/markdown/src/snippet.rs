//! A short quotation of a note, as a reader sees it: without addresses and inline marks, and with
//! each item, row and paragraph on a line of its own.
//!
//! A hit in a long note is not worth a whole parse, so pulldown-cmark is shown single lines.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};
use text::Lines;

use crate::dialect::Dialect;
use crate::fields::is_bookkeeping;
use crate::lines::{item_content, line_end, run_of};
use crate::links::wikis_in;

const SNIPPET_CHARS: usize = 200;
const LEAD_CHARS: usize = 60;
/// How much of a long line is read, before and after the place. Most of it may be an address.
const LEAD_BYTES: usize = 500;
const REST_BYTES: usize = 1_000;
const MAX_LINES: usize = 100;
const MAX_MARGIN_CHARS: usize = 24;
/// Stands for a byte that is left out, so that the others keep their offsets.
const GONE: u8 = 0;
const LAYOUT_TAGS: &str = "a b br center code details div em i kbd li mark ol p small span strong sub summary sup td tr u ul";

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

/// The text with each address cut down to its host.
pub fn without_addresses(text: &str) -> String {
    let mut shown = text.as_bytes().to_vec();
    cut_addresses(text, &mut shown, None);
    kept(&shown)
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

/// The indent and the marks of a quote, an item or a heading, and the rest of the line.
fn split_margin(line: &str, is_code: bool) -> (&str, &str) {
    let indent = |marks: &[char]| line.len() - line.trim_start_matches(marks).len();
    if is_code {
        return line.split_at(indent(&[' ', '\t']));
    }
    let start = item_content(line).unwrap_or_else(|| indent(&[' ', '\t', '>']));
    let level = run_of(b'#', &line[start..]);
    let is_heading = level > 0 && line[start + level..].starts_with(' ');
    line.split_at(start + if is_heading { level + 1 } else { 0 })
}

/// Whether a line says nothing: it is blank, a rule, a fence or a program's own field.
fn is_layout(content: &str) -> bool {
    content.chars().all(|c| " \t-=*_|:%$".contains(c))
        || content.starts_with("```") && !content[3..].trim_start_matches('`').contains('`')
        || content.starts_with("~~~")
        || memchr::memmem::find(content.as_bytes(), b":: ")
            .is_some_and(|at| is_bookkeeping(&content[..at], &content[at + 3..]))
}

/// The last whole words of what leads up to the place.
fn shorten(lead: &str, is_cut: bool) -> String {
    match lead.char_indices().nth_back(LEAD_CHARS).map(|(at, _)| at).or(is_cut.then_some(0)) {
        Some(at) => format!("…{}", lead[at..].split_once(' ').map_or(&lead[at..], |it| it.1)),
        None => lead.to_owned(),
    }
}

fn word_at(line: &str, at: usize) -> &str {
    line[at..].split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
}

fn kept(shown: &[u8]) -> String {
    let bytes: Vec<_> = shown.iter().copied().filter(|byte| *byte != GONE).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A line's bytes, with [`GONE`] for those that no reader sees. What is at `place` stays.
fn visible(line: &str, place: Option<usize>, is_code: bool, dialect: Dialect) -> Vec<u8> {
    let mut shown = line.as_bytes().to_vec();
    if !is_code && line.contains(['*', '_', '[', '<', '\\', '%', '^']) {
        hide_marks(line, &mut shown, place, dialect);
    }
    cut_addresses(line, &mut shown, place);
    if let Some(at) = place.filter(|at| shown.get(*at) == Some(&GONE)) {
        let word = word_at(line, at);
        shown[at..at + word.len()].copy_from_slice(word.as_bytes());
        for beside in [at.wrapping_sub(1), at + word.len()] {
            if shown.get(beside) == Some(&GONE) && !word.is_empty() {
                shown[beside] = b' ';
            }
        }
    }
    shown
}

fn hide_marks(line: &str, shown: &mut [u8], place: Option<usize>, dialect: Dialect) {
    let is_sought = |span: &Range<usize>| place.is_some_and(|at| span.contains(&at));
    let show = |shown: &mut [u8], span: Range<usize>| {
        shown[span.clone()].copy_from_slice(&line.as_bytes()[span]);
    };
    shown.fill(GONE);
    let mut literals = Vec::new();
    // After a full stop nothing starts a block.
    let source = format!(". {}", line.replace('\r', " "));
    for (event, span) in Parser::new_ext(&source, Options::ENABLE_MATH).into_offset_iter() {
        let span = span.start.saturating_sub(2)..span.end.saturating_sub(2);
        match event {
            Event::Text(_) => show(shown, span),
            Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_) => literals.push(span),
            // What looks like a tag may be a type's parameter, or a blank to fill in.
            Event::InlineHtml(tag) if is_layout_tag(&tag) => shown[span.start] = b' ',
            Event::InlineHtml(_) => show(shown, span),
            _ => {}
        }
    }
    for link in wikis_in(line, 0..line.len(), &Lines::new(""), dialect) {
        let inside = link.span.start + 2 + usize::from(link.embed)..link.span.end - 2;
        let label = match line[inside.clone()].find('|').map(|at| inside.start + at) {
            Some(pipe) if dialect == Dialect::Dendron => inside.start..pipe,
            Some(pipe) if !link.embed => pipe + 1..inside.end,
            _ => inside.clone(),
        };
        shown[link.span].fill(GONE);
        if is_sought(&inside) && !is_sought(&label) {
            show(shown, inside);
        } else if !link.embed || is_sought(&label) {
            show(shown, label);
        }
    }
    let marks: Vec<_> = line.match_indices("%%").map(|(at, _)| at).collect();
    let comments = marks.as_chunks().0.iter().map(|[open, close]| *open..close + 2);
    let is_id = |id: &str| !id.is_empty() && id.chars().all(|c| c.is_alphanumeric() || c == '-');
    let id = line.rfind(" ^").filter(|at| is_id(&line[at + 2..])).map(|at| at..line.len());
    comments.chain(id).filter(|span| !is_sought(span)).for_each(|span| shown[span].fill(GONE));
    literals.into_iter().for_each(|span| show(shown, span));
}

fn is_layout_tag(tag: &str) -> bool {
    let name = tag.trim_matches(['<', '>']);
    name.contains(['=', '/', '!']) || LAYOUT_TAGS.split(' ').any(|known| known == name)
}

/// Leaves only the host of an address that is shown, or that holds `place`.
fn cut_addresses(line: &str, shown: &mut [u8], place: Option<usize>) {
    let mut done = 0;
    for (colon, _) in line.match_indices("://") {
        let start = line[..colon].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        if start == colon || start < done {
            continue;
        }
        let (rest, mut depth) = (&line[colon + 3..], 0);
        let length = rest.find(|c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0 || c.is_whitespace() || "<>\"`[]|，。；、（）".contains(c)
        });
        let address = rest[..length.unwrap_or(rest.len())].trim_end_matches(['.', ',', ';', '*']);
        let (is_shown, end) = (shown[colon] != GONE, colon + 3 + address.len());
        shown[start..end].fill(GONE);
        if is_shown || place.is_some_and(|at| (start..end).contains(&at)) {
            let host = address.split(['/', '?', '#']).next().unwrap_or_default();
            shown[colon + 3..][..host.len()].copy_from_slice(host.as_bytes());
            shown[start] = if is_shown { GONE } else { b' ' };
        }
        done = end;
    }
}
