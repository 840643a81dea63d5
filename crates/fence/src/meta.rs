//! What is known of an entry without reading it.

use std::time::SystemTime;

use cap_std::fs::FileType;

use crate::{Error, Place, Result, platform};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Folder,
    Link,
    Special,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_symlink() => Self::Link,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_file() => Self::File,
            _ => Self::Special,
        }
    }
}

/// Differs after any change to a file, even one that puts the modification time back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    pub len: u64,
    pub inode: u64,
    /// Nanoseconds since 1970.
    pub modified: i64,
    pub changed: i64,
}

#[derive(Clone, Debug)]
pub struct Meta(pub(crate) cap_std::fs::Metadata);

impl Meta {
    pub fn kind(&self) -> Kind {
        self.0.file_type().into()
    }

    pub fn size(&self) -> u64 {
        self.0.len()
    }

    pub fn stamp(&self) -> Stamp {
        platform::stamp(&self.0)
    }

    /// Whether its mode lets nobody write to it.
    pub fn is_read_only(&self) -> bool {
        self.0.permissions().readonly()
    }

    /// The nine permission bits. Windows has only the read-only flag to make them from.
    pub fn permissions(&self) -> u32 {
        #[cfg(unix)]
        return cap_std::fs::MetadataExt::mode(&self.0) & 0o777;
        #[cfg(not(unix))]
        return if self.is_read_only() { 0o444 } else { 0o666 };
    }

    /// When it was created, modified and accessed, where the file system records that.
    pub fn times(&self) -> [Option<SystemTime>; 3] {
        [self.0.created(), self.0.modified(), self.0.accessed()]
            .map(|time| Some(time.ok()?.into_std()))
    }

    /// How many names the file has.
    pub fn links(&self) -> u64 {
        platform::links(&self.0)
    }
}

impl Place {
    pub fn meta(&self) -> Result<Meta> {
        match self {
            Self::Top(folder) => folder.stat(".".as_ref()),
            Self::Found(child) => child.meta(),
            Self::Vacant(..) => Err(Error::NotFound),
        }
    }
}
