//! Why a file gave nothing, and the limits.

use sandbox::{ISOLATED_MEMORY_BYTES, Mishap};
use serde::{Deserialize, Serialize};

pub const MAX_FILE_BYTES: u64 = 128 << 20;
pub(crate) const MAX_UNPACKED_BYTES: u64 = 256 << 20;
pub(crate) const MAX_TEXT_BYTES: usize = 16 << 20;
pub(crate) const SECONDS: u8 = 20;

/// Each message follows the file's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error(
        "it is damaged, or is not what its name says. Open it in its program and save it again"
    )]
    Damaged,
    #[error("it is encrypted. Save a copy without the password")]
    Encrypted,
    #[error("it has no text, only pictures, as a scan does. Run it through OCR first")]
    Scanned,
    #[error("its fonts do not say which letters they show. Run it through OCR first")]
    UnknownLetters,
    #[error("it is in the old binary format of Word or PowerPoint. Save it as .docx or .pptx")]
    OldFormat,
    #[error(
        "it is damaged, or is no PNG, JPEG, GIF, WebP or BMP picture. Convert it to one of them"
    )]
    UnknownPicture,
    #[error("it unpacks to more than the limit of {} MiB. Split it", MAX_UNPACKED_BYTES >> 20)]
    UnpacksTooLarge,
    #[error("it has more than the limit of {} MiB of text. Split it", MAX_TEXT_BYTES >> 20)]
    TooMuchText,
    #[error("reading it takes more than the limit of {} GiB of memory. It is damaged, or too large", ISOLATED_MEMORY_BYTES >> 30)]
    OutOfMemory,
    #[error(
        "reading it takes more than the limit of {SECONDS} seconds. It is damaged, or too large"
    )]
    OutOfTime,
    #[error("the process that reads such files could not be started: {0}")]
    NotStarted(String),
}

impl Failure {
    /// Whether the machine may be to blame, so that another day may go better.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::OutOfTime | Self::NotStarted(_))
    }
}

impl From<Mishap> for Failure {
    fn from(mishap: Mishap) -> Self {
        match mishap {
            Mishap::NotStarted(cause) => Self::NotStarted(cause),
            Mishap::OutOfTime => Self::OutOfTime,
            Mishap::OutOfMemory => Self::OutOfMemory,
            Mishap::Crashed => Self::Damaged,
        }
    }
}

pub(crate) fn damaged<E>(_: E) -> Failure {
    Failure::Damaged
}
