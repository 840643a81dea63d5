//! What a reader sees of one line: no addresses and no inline marks.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};
use text::Lines;

use crate::dialect::Dialect;
use crate::fields::is_bookkeeping;
use crate::lines::{item_content, run_of};
use crate::links::wikis_in;

/// Stands for a byte that is left out, so that the others keep their offsets.
pub const GONE: u8 = 0;
const LAYOUT_TAGS: &str = "a b br center code details div em i kbd li mark ol p small span strong sub summary sup td tr u ul";

/// The text with each address cut down to its host.
pub fn without_addresses(text: &str) -> String {
    let mut shown = text.as_bytes().to_vec();
    cut_addresses(text, &mut shown, None);
    kept(&shown)
}

/// The indent and the marks of a quote, an item or a heading, and the rest of the line.
pub fn split_margin(line: &str, is_code: bool) -> (&str, &str) {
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
pub fn is_layout(content: &str) -> bool {
    content.chars().all(|c| " \t-=*_|:%$".contains(c))
        || content.starts_with("```") && !content[3..].trim_start_matches('`').contains('`')
        || content.starts_with("~~~")
        || memchr::memmem::find(content.as_bytes(), b":: ")
            .is_some_and(|at| is_bookkeeping(&content[..at], &content[at + 3..]))
}

pub fn word_at(line: &str, at: usize) -> &str {
    line[at..].split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
}

pub fn kept(shown: &[u8]) -> String {
    let bytes: Vec<_> = shown.iter().copied().filter(|byte| *byte != GONE).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A line's bytes, with [`GONE`] for those that no reader sees. What is at `place` stays.
pub fn visible(line: &str, place: Option<usize>, is_code: bool, dialect: Dialect) -> Vec<u8> {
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
