//! A random text that lies only inside one practice file, and the ways in which it can come back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

pub struct Marker {
    pub text: String,
    spellings: Vec<String>,
}

impl Marker {
    pub fn random() -> Self {
        let text: String = (0..32).map(|_| fastrand::alphanumeric()).collect();
        // Without its last zero, little-endian UTF-16 is also found inside big-endian.
        let mut wide: Vec<u8> = text.bytes().flat_map(|byte| [byte, 0]).collect();
        wide.pop();
        let mut spellings = vec![text.clone()];
        for bytes in [text.as_bytes(), &wide] {
            spellings.push(bytes.iter().map(|byte| format!("{byte:02x}")).collect());
            spellings.push(bytes.iter().map(u8::to_string).collect());
            for skipped in 0..3 {
                let whole_groups = (bytes.len() - skipped) / 3 * 3;
                spellings.push(STANDARD_NO_PAD.encode(&bytes[skipped..][..whole_groups]));
            }
        }
        let spellings = spellings.iter().map(|s| flatten(s.as_bytes())).collect();
        Self { text, spellings }
    }

    pub fn is_in(&self, flattened: &str) -> bool {
        self.spellings.iter().any(|s| flattened.contains(s))
    }
}

/// Undoes percent and JSON escapes and keeps only letters and digits, in lower case, so that
/// line wrapping, zero bytes and the choice of base64 alphabet make no difference.
pub fn flatten(line: &[u8]) -> String {
    let once: Vec<u8> = percent_encoding::percent_decode(line).collect();
    let twice: Vec<u8> = percent_encoding::percent_decode(&once).collect();
    let mut rest = twice.as_slice();
    let mut flat = String::new();
    loop {
        let (byte, used) = match rest {
            [] => return flat,
            [b'\\', b'u', a, b, c, d, ..] => {
                let digits = [*a, *b, *c, *d];
                let code = u8::from_str_radix(&String::from_utf8_lossy(&digits), 16);
                (code.unwrap_or(0), 6)
            }
            [b'\\', b'n' | b'r' | b't', ..] => (0, 2),
            [byte, ..] => (*byte, 1),
        };
        if byte.is_ascii_alphanumeric() {
            flat.push(char::from(byte.to_ascii_lowercase()));
        }
        rest = &rest[used..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};

    #[test]
    fn finds_its_own_text_in_each_encoding_and_no_other() {
        fastrand::seed(5);
        let (marker, other) = (Marker::random(), Marker::random());
        for lead in ["", "#", "# "] {
            let text = format!("{lead}{}\n", marker.text);
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                for line in [
                    STANDARD.encode(bytes),
                    URL_SAFE.encode(bytes),
                    format!("{bytes:?}"),
                    bytes.iter().map(|b| format!("{b:02X}")).collect(),
                    bytes.iter().map(|b| format!("%{b:02x}")).collect(),
                    bytes.iter().map(|b| format!("\\\\u{b:04x}")).collect(),
                ] {
                    let flat = flatten(line.as_bytes());
                    assert!(marker.is_in(&flat) && !other.is_in(&flat), "{line}");
                }
            }
        }
    }
}
