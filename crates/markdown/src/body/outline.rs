//! The headings, block ids and stretches of a body, as its leaves are read.

use std::ops::Range;

use text::Lines;

use super::commonmark::Leaf;
use crate::lines::{run_of, starts_line};
use crate::spans::covering;
use crate::structure::{Block, Heading, Outline, Stretch, StretchKind};

pub struct Outliner<'a> {
    text: &'a str,
    lines: &'a Lines,
    found: Outline,
    /// The starts of the top-level block that is being read, and of the one above it.
    top: Option<usize>,
    above: Option<usize>,
}

impl<'a> Outliner<'a> {
    pub fn new(text: &'a str, lines: &'a Lines) -> Self {
        Self { text, lines, found: Outline::default(), top: None, above: None }
    }

    pub fn enter_top_level_block(&mut self, start: usize) {
        self.above = self.top.replace(start);
    }

    pub fn add_stretch(&mut self, kind: StretchKind, span: Range<usize>, closed: bool) {
        let line = self.lines.line_of(span.start);
        self.found.stretches.push(Stretch { kind, span, line, closed });
    }

    /// Whether `at` lies in one of the stretches so far.
    pub fn hides(&self, at: usize) -> bool {
        covering(&self.found.stretches, |it| &it.span, at).is_some()
    }

    /// Adds the heading that is written at `span`, after the stretches in it.
    pub fn add_heading(&mut self, level: u8, span: Range<usize>, is_underlined: bool) {
        let written = self.text[span.clone()].trim_ascii_end();
        let words = if is_underlined {
            let Some(underline) = written.rfind(['\n', '\r']) else { return };
            span.start..span.start + underline
        } else {
            let marks = run_of(b'#', written);
            span.start + marks..span.start + marks + without_closing_marks(&written[marks..]).len()
        };
        if starts_line(self.text, span.start, &[' ', '\t']) {
            let (line, span) = self.whole_lines(span);
            let text = self.without_comments(words);
            self.found.headings.push(Heading { level, text, line, section_end: span.end, span });
        }
    }

    fn without_comments(&self, words: Range<usize>) -> String {
        let stretches = &self.found.stretches;
        let within =
            &stretches[stretches.partition_point(|found| found.span.start < words.start)..];
        let (mut text, mut at) = (String::new(), words.start);
        for comment in
            within.iter().filter(|found| found.kind == StretchKind::Comment && found.closed)
        {
            text.push_str(&self.text[at..comment.span.start.min(words.end)]);
            at = comment.span.end.min(words.end);
        }
        text.push_str(&self.text[at..words.end]);
        text.trim().lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    /// Adds the block that a leaf marks, if it ends in `^id` at or after `from`.
    pub fn add_block(&mut self, leaf: &Leaf, from: usize) {
        let written = self.text[from..leaf.span.end].trim_ascii_end();
        let marked = written.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
        let id = &written[marked.len()..];
        if id.is_empty() || !marked.ends_with('^') {
            return;
        }
        let before = &self.text[leaf.span.start..from + marked.len() - 1];
        let ends_top = || self.text[leaf.span.end..leaf.top.end].trim_ascii_start().is_empty();
        let start = if before.is_empty() {
            leaf.container.map_or(self.above, |container| container.above)
        } else if before.ends_with('\n') && ends_top() {
            // Straight below a list or a callout, CommonMark joins it to the last paragraph.
            self.top
        } else if before.ends_with(char::is_whitespace) || before.ends_with("]]") {
            None
        } else {
            return;
        };
        let (line, span) = self.whole_lines(start.unwrap_or(leaf.span.start)..leaf.span.end);
        self.found.blocks.push(Block { id: id.into(), line, span });
    }

    /// The first line that a span touches, and the bytes of all of them.
    fn whole_lines(&self, span: Range<usize>) -> (usize, Range<usize>) {
        let [first, last] = [span.start, span.end - 1].map(|at| self.lines.line_of(at));
        (first, self.lines.span(first).start..self.lines.span(last).end)
    }

    pub fn finish(mut self) -> Outline {
        self.found.end_sections(self.text.len());
        self.found
    }
}

/// `Title ##` is `Title`, and `C#` is `C#`.
fn without_closing_marks(words: &str) -> &str {
    Some(words.trim_end_matches('#')).filter(|rest| rest.ends_with([' ', '\t'])).unwrap_or(words)
}
