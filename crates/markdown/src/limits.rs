//! What keeps a parse within linear time and bounded memory.
//!
//! pulldown-cmark builds a tree of all that it is given, at 48 bytes for each mark, line and cell.
//! So it is given a window of the note at a time.

use memchr::{memchr_iter, memchr2, memchr3_iter, memmem};

/// The most that is given at once, but for the rest of the last line.
pub const MAX_WINDOW_BYTES: usize = 512 << 10;
const MAX_MARKS: usize = 500_000;
const INLINE_MARKS: &[u8] = b"*_&\\<`[]|";
/// However short a line is, it costs a step for each quote or list that is open, and a cell for
/// each column of its table. A window may take this many for each of its bytes, and in all.
const MAX_STEPS_PER_BYTE: usize = 8;
const MAX_STEPS: usize = 1 << 20;

/// Why a text is too dense to be served as a note.
pub fn excess(text: &str) -> Option<&'static str> {
    let mut rest = text.as_bytes();
    let mut lines = std::iter::from_fn(|| rest.split_off(..first_line(rest).len().max(1)));
    if text.len() <= MAX_MARKS {
        None
    } else if kept_marks(text.as_bytes()) > MAX_MARKS {
        Some("it has over 500,000 marks of headings, links, tags and comments; split it")
    } else if lines.any(|line| overflow(line).is_some()) {
        Some("it has a line with over 500,000 marks of Markdown; break it up")
    } else {
        None
    }
}

/// Each of these may start something that the structure keeps.
fn kept_marks(text: &[u8]) -> usize {
    let others = ["\n=", "\n--", "\n-\n", "\n-\r", "%%", "$$", "<!", "<?", ":: "];
    let others = others.iter().map(|mark| memmem::find_iter(text, mark).count());
    memchr3_iter(b'#', b'[', b'^', text).count() + others.sum::<usize>()
}

pub struct Window {
    pub end: usize,
    /// Whether asking for more would give more.
    pub can_grow: bool,
}

/// The whole lines from `start` that hold `size` bytes, or as many of them as are affordable.
pub fn window(text: &str, start: usize, size: usize) -> Window {
    let bytes = text.as_bytes();
    let (mut end, mut steps, mut widest, mut follows_blank) = (start, 0, 0, false);
    while end < bytes.len() && end - start < size {
        let line = first_line(&bytes[end..]);
        if let Some(length) = overflow(line) {
            return Window { end: if end == start { end + length } else { end }, can_grow: false };
        }
        let is_blank = line.trim_ascii_start().is_empty();
        // After a blank line, only what a line's own margin continues stays open.
        if follows_blank && !is_blank {
            widest = 0;
        }
        widest = widest.max(margin(line).iter().filter(|byte| is_level(**byte)).count());
        (end, steps, follows_blank) = (end + line.len(), steps + widest, is_blank);
        if steps > MAX_STEPS.min((end - start) * MAX_STEPS_PER_BYTE) {
            return Window { end, can_grow: false };
        }
    }
    Window { end, can_grow: size < MAX_WINDOW_BYTES }
}

/// With its line end, which for pulldown-cmark may be a lone CR.
fn first_line(text: &[u8]) -> &[u8] {
    let Some(end) = memchr2(b'\n', b'\r', text) else { return text };
    &text[..end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 }]
}

/// The start of a line that may open quotes, lists and footnotes, or rule the columns of a table.
fn margin(line: &[u8]) -> &[u8] {
    let in_margin = |byte: &&u8| {
        is_level(**byte) || matches!(byte, b'-' | b'*' | b'+' | b':' | b'.' | b')' | b'0'..=b'9')
    };
    let (margin, rest) = line.split_at(line.iter().take_while(in_margin).count());
    if rest.starts_with(b"[^") { line } else { margin }
}

/// Each level of nesting and each column takes one of these in a margin.
fn is_level(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'>' | b'|')
}

/// Where a line passes the limit on marks.
fn overflow(line: &[u8]) -> Option<usize> {
    if line.len() <= MAX_MARKS {
        return None;
    }
    let margin = margin(line).len();
    // Counting is many times faster than placing.
    let count: usize = INLINE_MARKS.iter().map(|mark| memchr_iter(*mark, line).count()).sum();
    if margin + count <= MAX_MARKS {
        return None;
    }
    let is_mark =
        |&at: &usize| INLINE_MARKS.contains(&line[at]) || at < margin && is_level(line[at]);
    (0..line.len()).filter(is_mark).nth(MAX_MARKS)
}
