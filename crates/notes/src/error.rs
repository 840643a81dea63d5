//! What can go wrong with a call, in words that say what to do next.

use crate::filter::FilterError;
use crate::markdown::SectionError;
use crate::search::IndexError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Also the answer for whatever is hidden, private or outside.
    #[error(
        "There is no note \"{0}\". Give a path relative to the vault, or a name; search_notes finds them."
    )]
    NoSuchNote(String),
    #[error("\"{name}\" could mean {count} notes. Give one of these paths: {}", .some.join(", "))]
    Ambiguous { name: String, count: usize, some: Vec<String> },
    #[error("{path} cannot be read: {reason}.")]
    Unreadable { path: String, reason: String },
    #[error("There is no folder \"{0}\" with notes in it. overview lists the folders.")]
    NoSuchFolder(String),
    #[error("offset {offset} is past the end: there are {lines} lines.")]
    PastTheEnd { offset: usize, lines: usize },
    #[error(
        "The cursor does not belong to these arguments, or the note has changed. Call again without it."
    )]
    BadCursor,
    #[error("The call was cancelled.")]
    Cancelled,
    #[error(transparent)]
    Section(#[from] SectionError),
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error(transparent)]
    Fence(#[from] fence::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
