//! What the command line says about a vault, and the fence that follows from it.

use std::path::{Path, PathBuf};

use fence::{Access, Fence, Follow, Grant, Rules};

use crate::error::{Error, Result};

#[derive(Default)]
pub struct Options {
    pub hide: Vec<String>,
    pub include: Vec<String>,
    /// Whether canvases, bases, pictures and documents are read too.
    pub attachments: bool,
    /// Whether to search by meaning too, if the model is installed.
    pub meaning: bool,
    /// Whether to listen for file events. A single answer does not need them.
    pub watch: bool,
    pub writable: Writable,
    /// Whether each change needs the user's approval.
    pub confirm: bool,
}

#[derive(Default)]
pub enum Writable {
    #[default]
    Nothing,
    All,
    /// Relative to the vault.
    Folders(Vec<PathBuf>),
}

/// The vault is the first grant.
pub(crate) fn open_fence(dir: &Path, options: &Options) -> Result<Fence> {
    let access =
        if matches!(options.writable, Writable::Nothing) { Access::Read } else { Access::Write };
    let fence = Fence::new(vec![Grant::open_ambient(dir, access)?], Rules::vault(&options.hide)?)?;
    let Writable::Folders(folders) = &options.writable else { return Ok(fence) };
    let mut writable = Vec::new();
    for folder in folders {
        let found = fence
            .resolve(&fence::expand_home(folder), Follow::All)
            .and_then(|place| place.folder());
        let found = found.map_err(|cause| Error::BadWritableFolder {
            folder: folder.display().to_string(),
            cause,
        })?;
        writable.push(found);
    }
    Ok(fence.writable_only_in(&writable))
}
