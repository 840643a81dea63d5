//! What a file or folder has besides its content, to be carried over when it is made anew.

use std::fs::File;

use serde::{Deserialize, Serialize};

use crate::{Child, Kind, Result, platform};

/// The history stores these, so fields may only be added, with a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attributes {
    pub mode: Option<u32>,
    /// User and group.
    pub owner: Option<(u32, u32)>,
    /// Names and values.
    pub extended: Vec<(Vec<u8>, Vec<u8>)>,
    /// Nanoseconds since 1970.
    pub created: Option<u64>,
    pub modified: Option<u64>,
}

impl Attributes {
    pub fn of(child: &Child) -> Result<Self> {
        let file = open(child)?;
        let meta = file.metadata()?;
        let nanos = |time: std::io::Result<std::time::SystemTime>| {
            time.ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
        };
        Ok(Self {
            created: nanos(meta.created()),
            modified: nanos(meta.modified()),
            ..platform::attributes(&file, &meta)?
        })
    }

    /// Returns false if the system did not allow all of them.
    pub fn give_to(&self, file: &File) -> bool {
        let time = |nanos| std::time::UNIX_EPOCH + std::time::Duration::from_nanos(nanos);
        let mut times = platform::creation_time(self.created.map(time));
        if let Some(modified) = self.modified {
            times = times.set_modified(time(modified));
        }
        file.set_times(times).ok();
        platform::set_attributes(file, self)
    }

    pub fn give_to_folder(&self, folder: &Child) -> bool {
        !cfg!(unix) || open(folder).is_ok_and(|folder| self.give_to(&folder))
    }
}

fn open(child: &Child) -> Result<File> {
    match child.kind() {
        Kind::Folder => Ok(platform::open_folder_as_file(&child.open_folder()?.0.dir)?),
        _ => Ok(child.open_file()?.0),
    }
}
