//! Between byte offsets and line numbers. A line ends after `\n`, and lines count from 1.

use std::ops::Range;

#[derive(Debug, Clone)]
pub struct Lines {
    starts: Vec<usize>,
    len: usize,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let after_line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let starts = std::iter::once(0).chain(after_line_ends).filter(|&at| at < text.len());
        Self { starts: starts.collect(), len: text.len() }
    }

    /// A final line end starts no further line, and empty text has none.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// An offset past the end belongs to the last line.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset).max(1)
    }

    /// The line with its line end. Past the last line it is the empty range at the end.
    pub fn span(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.starts.get(index).copied().unwrap_or(self.len);
        start_of(line.saturating_sub(1))..start_of(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_lines_as_an_editor_does() {
        for (text, count) in [("", 0), ("a", 1), ("a\n", 1), ("\n\n", 2), ("a\r\nb", 2)] {
            assert_eq!(Lines::new(text).count(), count, "{text:?}");
        }
    }

    #[test]
    fn maps_offsets_and_lines() {
        let lines = Lines::new("a\r\n\nbc");
        assert_eq!([0, 2, 3, 4, 99].map(|at| lines.line_of(at)), [1, 1, 2, 3, 3]);
        assert_eq!([0, 1, 2, 3, 4].map(|line| lines.span(line)), [0..0, 0..3, 3..4, 4..6, 6..6]);
        assert_eq!(lines.span(usize::MAX), 6..6);
        assert_eq!(Lines::new("").line_of(0), 1);
    }
}
