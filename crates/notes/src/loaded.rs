//! A note as it is on disk now.

use std::sync::{Arc, OnceLock};

use fence::{Child, Stamp};
use jiff::{SignedDuration, Timestamp};
use journal::Content;

use crate::setting::{Origin, Setting};

/// For so long after it was emptied, a file may yet get its new content.
const EMPTY_FOR: SignedDuration = SignedDuration::from_secs(1);

pub(crate) struct Loaded {
    pub path: Arc<str>,
    pub setting: Setting,
    pub file: Child,
    pub bytes: Vec<u8>,
    pub text: String,
    pub stamp: Stamp,
    pub malformed: bool,
    /// Of the bytes, once it was needed.
    pub hash: OnceLock<blake3::Hash>,
}

impl Loaded {
    fn hash(&self) -> blake3::Hash {
        *self.hash.get_or_init(|| blake3::hash(&self.bytes))
    }

    pub fn revision(&self) -> Revision {
        self.hash().into()
    }

    pub fn content(&self) -> Content {
        Content { hash: self.hash().to_string(), len: self.bytes.len() as u64 }
    }

    pub fn origin(&self) -> Origin<'_> {
        Origin { path: &self.path, setting: &self.setting }
    }

    pub fn modified(&self) -> Timestamp {
        time(self.stamp.modified)
    }

    /// Since the file last changed in any way.
    pub fn age(&self) -> SignedDuration {
        Timestamp::now().duration_since(time(self.stamp.changed)).abs()
    }

    /// Whether some program has the file open for writing, or has written since it was read.
    pub fn is_being_written(&self) -> bool {
        is_being_written(&self.file, self.stamp)
    }

    /// Whether what was read may be only a part of a save.
    pub fn is_being_saved(&self) -> bool {
        self.bytes.is_empty() && self.age() < EMPTY_FOR || self.is_being_written()
    }
}

pub(crate) fn is_being_written(file: &Child, read_at: Stamp) -> bool {
    // In this order, since a writer may finish between the two.
    file.open_file().is_ok_and(|(handle, _)| system::has_writers(&handle))
        || file.meta().is_ok_and(|meta| meta.stamp() != read_at)
}

pub(crate) fn time(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
}

/// Names a note's exact bytes.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Revision(pub [u8; 8]);

impl From<blake3::Hash> for Revision {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.as_bytes().first_chunk().copied().unwrap_or_default())
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}
