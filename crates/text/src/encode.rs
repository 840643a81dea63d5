//! From text back to the bytes of a file, in the encoding that the file has.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

/// `text` as the whole of a file that held `old_bytes`, with the same encoding and mark.
pub fn encode_like(old_bytes: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::of(old_bytes);
    let mut bytes = old_bytes[..mark].to_vec();
    let unmarked = text.strip_prefix('\u{FEFF}').filter(|_| mark > 0);
    encoding.write(unmarked.unwrap_or(text), &mut bytes);
    bytes
}

/// `text` as an addition to a file that starts with `head_bytes`.
pub fn encode_tail(head_bytes: &[u8], text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Encoding::of(head_bytes).0.write(text, &mut bytes);
    bytes
}

impl Encoding {
    /// With the length of the byte-order mark.
    pub(crate) fn of(bytes: &[u8]) -> (Self, usize) {
        match bytes {
            [0xFF, 0xFE, ..] => (Self::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, 2),
            [0xEF, 0xBB, 0xBF, ..] => (Self::Utf8, 3),
            _ => (Self::Utf8, 0),
        }
    }

    pub(crate) fn write(self, text: &str, bytes: &mut Vec<u8>) {
        match self {
            Self::Utf8 => bytes.extend_from_slice(text.as_bytes()),
            Self::Utf16Le => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf16Be => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        }
    }

    /// Where rising `offsets` of `text` lie in the `body` that it was decoded from.
    pub(crate) fn locate(self, body: &[u8], text: &str, offsets: &[usize]) -> Vec<usize> {
        match self {
            Self::Utf8 if body == text.as_bytes() => offsets.to_vec(),
            Self::Utf8 => locate_in_utf8(body, offsets),
            Self::Utf16Le | Self::Utf16Be => locate_in_utf16(body, text, offsets),
        }
    }
}

fn locate_in_utf8(body: &[u8], offsets: &[usize]) -> Vec<usize> {
    let mut chunks = body.utf8_chunks().peekable();
    let (mut in_text, mut in_body) = (0, 0);
    let place = |&offset: &usize| {
        while let Some(chunk) = chunks.next_if(|chunk| offset > in_text + chunk.valid().len()) {
            in_text += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
            in_body += chunk.valid().len() + chunk.invalid().len();
        }
        in_body + offset - in_text
    };
    offsets.iter().map(place).collect()
}

/// An odd last byte stays last, since text after it would be out of step.
fn locate_in_utf16(body: &[u8], text: &str, offsets: &[usize]) -> Vec<usize> {
    let (mut in_text, mut in_body) = (0, 0);
    let place = |&offset: &usize| {
        in_body += 2 * text[in_text..offset].encode_utf16().count();
        in_text = offset;
        in_body.min(body.len() & !1)
    };
    offsets.iter().map(place).collect()
}
