//! Why a change was not made.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{ChangeId, MAX_CHANGE_BYTES};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot change {}: {cause}. Nothing was changed.", .path.display())]
    At { path: PathBuf, cause: fence::Error },
    #[error("{} is read-only (by its file mode). Nothing was changed.", .0.display())]
    ReadOnlyFile(PathBuf),
    #[error("Another program changed {} at the same moment. Nothing was changed: read it again, then retry.", .0.display())]
    Conflict(PathBuf),
    #[error(
        "Another program saved {} at the same moment, and this change was not made. That program's \
         versions are kept in the history (`ringfence show {change}`). Read the file again, then retry.",
        .path.display()
    )]
    Rescued { path: PathBuf, change: ChangeId },
    #[error(
        "Another program has {} open for writing, and what it writes next would be lost. Nothing \
         was changed; retry when it has closed the file.",
        .0.display()
    )]
    InUse(PathBuf),
    #[error(
        "Another Ringfence server is still changing these files. Nothing was changed; retry shortly."
    )]
    Busy,
    #[error(
        "The change needs over {} MiB in the history, so it could not be undone. Nothing was changed; work on less at a time.",
        MAX_CHANGE_BYTES >> 20
    )]
    TooLarge,
    #[error("The folder holds over {0} entries. Nothing was changed; work on less at a time.")]
    TooManyEntries(usize),
    #[error(
        "The change failed part-way ({}) and could not be rolled back yet, so some files have it and some do not. Remove the cause, then run `ringfence undo {change}`.",
        .cause.reason()
    )]
    Stuck { change: ChangeId, cause: Box<Error> },
    /// Also the answer for a change that lies outside what the caller may write.
    #[error(
        "There is no change \"{0}\" that can be undone here. Give the id of one from an earlier result or `ringfence log`, or at least its first four characters."
    )]
    NoSuchChange(String),
    #[error("Several changes start with {start}: {}. Give more of the id.", listed(.changes))]
    AmbiguousChange { start: String, changes: Vec<ChangeId> },
    #[error("Change {change} is undone already, by {by}. Undo {by} to put it back.")]
    AlreadyUndone { change: ChangeId, by: ChangeId },
    #[error("Change {0} did not land, so there is nothing to undo.")]
    NotLanded(ChangeId),
    #[error("{0}")]
    ChangedSince(Obstacle),
    #[error("The history has format {0}, which only a newer Ringfence can open. Upgrade it.")]
    NewerFormat(u32),
    #[error(
        "The history is damaged, and no change is made without it. The user can empty it with `ringfence log --clear`."
    )]
    Damaged,
    #[error(
        "The history's folder was removed or replaced, and no change is made without it. The user must start this server again."
    )]
    FolderGone,
    #[error(
        "The history cannot be used ({0}), and no change is made without it. Check the free space and the folder that `ringfence log` names."
    )]
    History(Box<dyn std::error::Error + Send + Sync>),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is in the way of an undo. A caller takes out what its client may not know.
#[derive(Debug)]
pub struct Obstacle {
    pub change: ChangeId,
    pub path: Option<PathBuf>,
    /// Newest first.
    pub later: Vec<ChangeId>,
    /// Whether the history cannot account for what `path` holds.
    pub is_outside_edit: bool,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { change, path, later, is_outside_edit } = self;
        let file = path.as_ref().map_or("A file".into(), |path| path.to_string_lossy());
        write!(f, "{file} has changed since {change}, so nothing was undone.")?;
        if *is_outside_edit {
            write!(f, " Another program edited, moved or removed it, outside this history.")?;
        }
        match (later.is_empty(), is_outside_edit) {
            (true, _) => {}
            (_, true) => write!(f, " Later changes are in the way too: {}.", listed(later))?,
            (_, false) => {
                write!(f, " First undo the later changes, in this order: {}.", listed(later))?
            }
        }
        write!(f, " `ringfence show {change}` prints the old content.")
    }
}

/// For a message, so only the first few.
pub fn listed(changes: &[ChangeId]) -> String {
    const MOST: usize = 50;
    let first = Vec::from_iter(changes.iter().take(MOST).map(ChangeId::to_string)).join(", ");
    match changes.len().saturating_sub(MOST) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

impl Error {
    /// Takes the id as it was given, since the rest of it may be a secret.
    pub fn no_such_change(given: &str) -> Self {
        Self::NoSuchChange(text::clip(given.trim(), 40).into())
    }

    /// The path that the message names, for a caller that spells paths in its own way.
    pub fn path_mut(&mut self) -> Option<&mut PathBuf> {
        match self {
            Self::At { path, .. } | Self::Rescued { path, .. } => Some(path),
            Self::ChangedSince(obstacle) => obstacle.path.as_mut(),
            Self::ReadOnlyFile(path) | Self::Conflict(path) | Self::InUse(path) => Some(path),
            Self::Stuck { cause, .. } => cause.path_mut(),
            _ => None,
        }
    }

    /// What went wrong, with no word of what became of the change.
    fn reason(&self) -> String {
        match self {
            Self::At { path, cause } => format!("{}: {cause}", path.display()),
            Self::Conflict(path) | Self::InUse(path) => {
                format!("another program was writing {}", path.display())
            }
            Self::Busy => "another server was changing these files".into(),
            Self::TooLarge => "another program saved a file too large for the history".into(),
            Self::History(cause) => format!("the history cannot be used: {cause}"),
            _ => "the history cannot be used".into(),
        }
    }

    pub(crate) fn history(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::History(cause.into())
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged,
            _ => Self::history(error),
        }
    }
}

/// Names the path that a failure is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<fence::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::At { path: path.to_owned(), cause: cause.into() })
    }
}
