//! From the bytes of a file to its text.

use std::borrow::Cow;

/// How far into a file a NUL marks it as binary. Git looks as far.
const BINARY_WINDOW: usize = 8000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decoded<'a> {
    /// The text, without its byte-order mark.
    pub text: Cow<'a, str>,
    /// Some bytes were invalid and read as U+FFFD.
    pub malformed: bool,
}

/// Reads UTF-8, or UTF-16 when a byte-order mark says so.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text, malformed }
}

/// Whether there is a NUL near the start that UTF-16 does not explain.
pub fn is_binary(bytes: &[u8]) -> bool {
    !matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
        && memchr::memchr(0, &bytes[..bytes.len().min(BINARY_WINDOW)]).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_picks_the_encoding_and_is_dropped() {
        for bytes in [
            &b"\xC3\xA9a"[..],
            b"\xEF\xBB\xBF\xC3\xA9a",
            b"\xFF\xFE\xE9\0a\0",
            b"\xFE\xFF\0\xE9\0a",
        ] {
            assert_eq!(decode(bytes), Decoded { text: "éa".into(), malformed: false });
            assert!(!is_binary(bytes));
        }
    }

    #[test]
    fn bad_bytes_are_reported() {
        assert_eq!(decode(b"caf\xE9\n"), Decoded { text: "caf\u{FFFD}\n".into(), malformed: true });
        assert!(is_binary(b"\x89PNG\r\n\x1A\n\0\0"));
        assert!(!is_binary(b""));
    }
}
