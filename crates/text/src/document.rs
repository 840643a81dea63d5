//! A file's bytes seen as text, and changed only where the text changes.

use std::borrow::Cow;
use std::ops::Range;

use crate::decode;
use crate::encode::Encoding;

#[derive(Debug, Clone)]
pub struct Document {
    bytes: Vec<u8>,
    text: String,
    /// The file ends its lines with CR alone, which `text` shows as LF.
    pub(crate) lone_cr: bool,
}

/// Shows a text whose only line ends are lone CRs with LF, at the same offsets.
pub fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if has_only_cr(&text) { text.replace('\r', "\n").into() } else { text }
}

fn has_only_cr(text: &str) -> bool {
    !text.contains('\n') && text.contains('\r')
}

impl Document {
    pub fn new(bytes: Vec<u8>) -> Self {
        let decoded = decode(&bytes).text;
        let lone_cr = has_only_cr(&decoded);
        let text = with_line_feeds(decoded).into_owned();
        Self { bytes, text, lone_cr }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Replaces ranges of [`Self::text`] that do not overlap. New text takes the file's encoding
    /// and the line end in use at its place. An offset inside a character or a CRLF counts as
    /// its start.
    pub fn splice(&mut self, mut changes: Vec<(Range<usize>, String)>) {
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (encoding, mark) = Encoding::of(&self.bytes);
        let (mark, body) = self.bytes.split_at(mark);
        let offsets = changes.iter().flat_map(|(range, _)| [range.start, range.end]);
        let offsets: Vec<_> = offsets
            .scan(0, |reached, at| {
                *reached = self.boundary(at).max(*reached);
                Some(*reached)
            })
            .collect();
        let places = encoding.locate(body, &self.text, &offsets);

        let added: usize = changes.iter().map(|(_, new)| new.len()).sum();
        let mut bytes = Vec::with_capacity(self.bytes.len() + added);
        bytes.extend_from_slice(mark);
        let mut copied = 0;
        let mut line_end = self.line_end_from(0);
        for (index, (_, new)) in changes.iter().enumerate() {
            let start = offsets[2 * index];
            if start > line_end.0 {
                line_end = self.line_end_from(start);
            }
            bytes.extend_from_slice(&body[copied..places[2 * index]]);
            encoding.write(&new.replace("\r\n", "\n").replace('\n', line_end.1), &mut bytes);
            copied = places[2 * index + 1];
        }
        bytes.extend_from_slice(&body[copied..]);
        *self = Self::new(bytes);
    }

    fn boundary(&self, at: usize) -> usize {
        let at = self.text.floor_char_boundary(at);
        at - usize::from(self.text[..at].ends_with('\r') && self.text[at..].starts_with('\n'))
    }

    /// Where the line that holds `at` ends, and how. An open last line follows the one before it.
    fn line_end_from(&self, at: usize) -> (usize, &'static str) {
        let next = self.text[at..].find('\n').map(|found| at + found);
        let style = match next.or_else(|| self.text.rfind('\n')) {
            _ if self.lone_cr => "\r",
            Some(feed) if self.text[..feed].ends_with('\r') => "\r\n",
            _ => "\n",
        };
        (next.unwrap_or(self.text.len()), style)
    }
}
