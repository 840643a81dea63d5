//! Whether a note says `private: true`, in any notation and any state of repair. In doubt, it does.

mod marks;

use text::with_line_feeds;

use crate::frontmatter::{self, page};
use crate::note::outline_of_body;
use crate::spans::covering;
use crate::structure::{Notation, StretchKind};
use crate::{Dialect, lines::line_end};
use marks::{find_key, reads_as_private, says_private};

pub fn is_private(text: &str) -> bool {
    let text = &*with_line_feeds(text.into());
    // UTF-16 without its mark is not served, but its name would be.
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return is_private(&text.replace(['\0', char::REPLACEMENT_CHARACTER], ""));
    }
    let is_marked = |text: &str| in_frontmatter(text) || in_body(text);
    is_marked(text) || conflict_sides(text).iter().any(|side| is_marked(side))
}

/// Whether more text after this could still make it private, as in the middle of a save.
pub fn is_undecided(text: &str) -> bool {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    match frontmatter::opening(text) {
        Some((after, fence, _)) => frontmatter::closing(text, after, fence).is_none(),
        None => {
            text.chars().all(|c| "-+".contains(c))
                || frontmatter::json_end(text).is_some_and(|end| end.is_err_and(|it| it.is_eof()))
        }
    }
}

fn in_frontmatter(text: &str) -> bool {
    match frontmatter::opening(text) {
        Some((start, fence, notation)) => {
            let end = frontmatter::closing(text, start, fence).map_or(text.len(), |it| it.start);
            says_private(&text[start..end], notation)
        }
        None if let Some(end) = frontmatter::json_end(text) => {
            let broken_end = || frontmatter::closing(text, 0, "}").map_or(text.len(), |it| it.end);
            says_private(&text[..end.unwrap_or_else(|_| broken_end())], Notation::Json)
        }
        // Not every tool's conflicts can be taken apart.
        None if text.trim_start().starts_with("<<<<<<<") => {
            let hunk = &text[..text.find("\n>>>>>>>").unwrap_or(text.len())];
            hunk.lines().any(|line| is_mark(line.trim_start_matches(['+', '-', ' '])))
        }
        None => false,
    }
}

/// A field, `private:: true`, counts anywhere but in code. A plain `private: true` counts among
/// lines that were meant as frontmatter, and have lost their place or their first line.
fn in_body(text: &str) -> bool {
    let fences = std::cell::LazyCell::new(|| {
        let mut stretches = outline_of_body(text).stretches;
        stretches.retain(|stretch| stretch.kind == StretchKind::Fence && stretch.closed);
        stretches
    });
    let is_code = |at: usize| covering(&fences, |fence| &fence.span, at).is_some();
    let mut at = 0;
    while let Some(found) = find_key(&text[at..]) {
        let start = text[at..at + found].rfind('\n').map_or(at, |feed| at + feed + 1);
        at = line_end(text, at + found);
        let line = &text[start..at];
        let is_stray = || is_mark(line) && is_among_keys(&text[..start], &text[at..]);
        if (has_field(line) || is_stray()) && !is_code(start + line.len() / 2) {
            return true;
        }
    }
    false
}

fn is_mark(line: &str) -> bool {
    let line = line.trim_start_matches("#+");
    find_key(line) == Some(0) && reads_as_private(line)
}

/// Logseq's and Dataview's, on a line of its own or in brackets.
fn has_field(line: &str) -> bool {
    line.match_indices("::").any(|(colons, _)| {
        let lead = line[..colons].trim_end_matches([' ', '*', '_']);
        let Some((before, key)) = lead.split_at_checked(lead.len().wrapping_sub(7)) else {
            return false;
        };
        let before = before.trim_end_matches(['*', '_', ' ']);
        let is_placed = before.trim_start_matches([' ', '\t', '-', '*', '+', '>']).is_empty()
            || before.strip_suffix(['[', '(']).is_some_and(|before| !before.ends_with('`'));
        let value = text::clip(line[colons + 2..].trim_start_matches(['*', '_', ' ', '\t']), 20);
        is_placed && is_mark(&format!("{key}: {value}"))
    })
}

/// Whether the lines around reach up to a fence or the top. Below the fence that closes real
/// frontmatter the body starts, so there they must also reach down to another.
fn is_among_keys(above: &str, below: &str) -> bool {
    const MAX_LINES: usize = 200;
    let is_entry = |line: &&str| {
        let key = line.trim_start_matches("#+").split([':', '=']).next().unwrap_or_default();
        line.starts_with([' ', '\t'])
            || line.starts_with("- ")
            || key.len() < line.len() && page::is_key(&key.replace(' ', ""))
    };
    // A phone turns two hyphens into a dash.
    let is_fence = |line: &str| {
        let line = line.trim();
        line.len() >= 2 && line.chars().all(|c| "-+—–".contains(c))
    };
    let is_part = |line: &&str| is_entry(line) || line.trim().is_empty();
    let is_closed = below.lines().take(MAX_LINES).find(|line| !is_part(line)).is_some_and(is_fence);
    let mut upward = above
        .lines()
        .rev()
        .take(MAX_LINES)
        .skip_while(|line| is_entry(line) || is_closed && is_part(line));
    match upward.next() {
        Some(line) if is_fence(line) => {
            let fence = line.as_ptr() as usize - above.as_ptr() as usize;
            is_closed || frontmatter::split(above, Dialect::Obsidian).body_start <= fence
        }
        first => first.into_iter().chain(upward).all(|line| line.trim().is_empty()),
    }
}

/// The text as each side of its merge conflicts has it: ours, the base and theirs.
fn conflict_sides(text: &str) -> Vec<String> {
    if memchr::memmem::find(text.as_bytes(), b"<<<<<<<").is_none() {
        return Vec::new();
    }
    let (mut sides, mut side) = (vec![String::new(); 3], None);
    for line in text.split_inclusive('\n') {
        match (line.get(..7), side) {
            (Some("<<<<<<<"), _) => side = Some(0),
            (Some("|||||||"), Some(_)) => side = Some(1),
            (Some("======="), Some(_)) => side = Some(2),
            (Some(">>>>>>>"), _) => side = None,
            (_, Some(side)) => sides[side].push_str(line),
            (_, None) => sides.iter_mut().for_each(|side| side.push_str(line)),
        }
    }
    sides
}
