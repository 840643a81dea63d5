//! Saves a record, and reads it back.

use crate::record::{FORMAT, Record};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a record ({0}). Make one with `ringfence probe --json`")]
    NotARecord(serde_json::Error),
    #[error("it has format {0}, and this version reads format {FORMAT}. Make the record again")]
    Format(u64),
}

/// JSON in ASCII, which no shell's code page can garble and which cannot steer a terminal.
pub fn to_json(record: &Record) -> serde_json::Result<String> {
    let mut out = String::new();
    for c in serde_json::to_string_pretty(record)?.chars() {
        if c < '\u{7f}' {
            out.push(c);
        } else {
            out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    Ok(out + "\n")
}

pub fn from_json(text: &str) -> Result<Record, Error> {
    #[derive(serde::Deserialize)]
    struct Header {
        format: u64,
    }
    match serde_json::from_str::<Header>(text).map_err(Error::NotARecord)?.format {
        format if format == u64::from(FORMAT) => {
            serde_json::from_str(text).map_err(Error::NotARecord)
        }
        format => Err(Error::Format(format)),
    }
}
