//! Finding the lines that hold a string or match a regular expression, with ripgrep's matcher.

use std::ops::Range;
use std::time::Duration;

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use unicode_normalization::UnicodeNormalization;

const MAX_PATTERN_BYTES: usize = 10_000;
const MAX_REGEX_BYTES: usize = 4 << 20;
/// A pattern may spend this long on matching, and a second more for each megabyte.
pub const MATCHING_GRACE: Duration = Duration::from_secs(2);

/// Each is the end of a sentence about the pattern.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("it must have 1 to {MAX_PATTERN_BYTES} bytes")]
    Length,
    #[error("it spans lines; search for one line of it")]
    SpansLines,
    #[error("{0}\nSimplify or correct it, or leave `regex` off to search for plain text")]
    Syntax(String),
}

/// Each thread should have a clone of its own.
#[derive(Clone)]
pub struct Pattern(RegexMatcher);

impl Pattern {
    pub fn new(text: &str, is_regex: bool, ignore_case: bool) -> Result<Self, PatternError> {
        if text.is_empty() || text.len() > MAX_PATTERN_BYTES {
            return Err(PatternError::Length);
        }
        // An accent may be stored with its letter or after it.
        let mut forms = vec![text.to_owned()];
        if !is_regex {
            forms.extend([text.nfc().collect(), text.nfd().collect()]);
            forms.sort_unstable();
            forms.dedup();
        }
        let built = RegexMatcherBuilder::new()
            .fixed_strings(!is_regex)
            .case_insensitive(ignore_case)
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_REGEX_BYTES)
            .dfa_size_limit(MAX_REGEX_BYTES)
            .build_many(&forms);
        built.map(Self).map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => PatternError::SpansLines,
            _ => PatternError::Syntax(crate::clip(&error.to_string(), 1000).into_owned()),
        })
    }

    /// For ripgrep's searcher, which reads a file of any size.
    pub fn into_matcher(self) -> RegexMatcher {
        self.0
    }

    /// Where the first match in a line starts.
    pub fn start_in(&self, line: &[u8]) -> Option<usize> {
        Some(self.0.find(line).ok()??.start())
    }

    /// The matching lines, without their line ends.
    pub fn lines<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut next = 0;
        std::iter::from_fn(move || {
            while let Some(rest) = bytes.get(next..).filter(|rest| !rest.is_empty()) {
                // A pattern with `\A` or `\z` has to be shown each line alone.
                let found = match self.0.line_terminator() {
                    Some(_) => self.0.find_candidate_line(rest).ok()??,
                    None => LineMatchKind::Candidate(0),
                };
                let (LineMatchKind::Confirmed(at) | LineMatchKind::Candidate(at)) = found;
                let start = next + memchr::memrchr(b'\n', &rest[..at]).map_or(0, |end| end + 1);
                let end =
                    next + memchr::memchr(b'\n', &rest[at..]).map_or(rest.len(), |it| at + it);
                next = end + 1;
                // What matched may have been the CR of the line end.
                let line = bytes[start..end].strip_suffix(b"\r").unwrap_or(&bytes[start..end]);
                let is_sure =
                    matches!(found, LineMatchKind::Confirmed(_)) && line.len() == end - start;
                if start < bytes.len() && (is_sure || self.0.is_match(line) == Ok(true)) {
                    return Some(start..start + line.len());
                }
            }
            None
        })
    }
}

/// At most about `room` bytes of a line around byte `at`, without the line end.
pub fn clip_line(line: &[u8], at: usize, room: usize) -> String {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let boundary = |at: usize| {
        let starts_char = |at: &usize| line.get(*at).is_none_or(|byte| byte & 0xC0 != 0x80);
        (at..at + 4).find(starts_char).unwrap_or(at).min(line.len())
    };
    let start = boundary(at.saturating_sub(room / 3).min(line.len().saturating_sub(room)));
    let end = boundary(start + room);
    let [head, tail] = [start > 0, end < line.len()].map(|is_cut| if is_cut { "…" } else { "" });
    format!("{head}{}{tail}", printable(&String::from_utf8_lossy(&line[start..end])))
}

pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}
