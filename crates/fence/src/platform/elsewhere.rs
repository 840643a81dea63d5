//! Systems where the boundary rests on handles alone, and changes are found by scanning.

use std::path::PathBuf;
use std::time::Duration;

use crate::{Folder, Grant, Layers, OwnDir, Result};

pub fn confine(_: Option<&[Grant]>, _: &[&OwnDir]) -> Result<Layers> {
    Ok(Layers::default())
}

pub fn has_writers(_: &std::fs::File) -> bool {
    false
}

#[derive(Default)]
pub struct Watcher(());

impl Watcher {
    pub fn add(&self, _: &Folder) -> bool {
        false
    }

    pub fn take(&self) -> Option<Vec<PathBuf>> {
        Some(Vec::new())
    }

    pub fn wait(&self, at_most: Duration) {
        std::thread::sleep(at_most);
    }
}

pub(crate) fn each_entry(
    dir: &cap_std::fs::Dir,
    mut visit: impl FnMut(&std::ffi::OsStr, crate::Kind),
) -> std::io::Result<()> {
    for entry in dir.entries()? {
        let entry = entry?;
        visit(&entry.file_name(), entry.file_type()?.into());
    }
    Ok(())
}
