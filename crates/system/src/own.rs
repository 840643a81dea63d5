//! Ringfence's own folders: private to the user, and out of reach of every tool.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use etcetera::BaseStrategy;

use crate::platform;

const NAME: &str = "ringfence";

#[derive(Debug, thiserror::Error)]
pub enum OwnDirError {
    #[error("{0}")]
    NoHome(io::Error),
    #[error("cannot open {}: {cause}", .path.display())]
    Open { path: PathBuf, cause: io::Error },
}

/// A handle on one of them. Open it before confinement.
pub struct OwnDir {
    dir: Dir,
    path: PathBuf,
}

impl OwnDir {
    /// A folder for what can be made again.
    pub fn cache(name: &str) -> Result<Self, OwnDirError> {
        let [cache, ..] = bases().map_err(OwnDirError::NoHome)?;
        Self::create(&cache, name.as_ref())
    }

    /// A folder for what must be kept.
    pub fn state(name: &str) -> Result<Self, OwnDirError> {
        let [_, state, _] = bases().map_err(OwnDirError::NoHome)?;
        Self::create(&state, name.as_ref())
    }

    /// The folder of the language model.
    pub fn model() -> Result<Self, OwnDirError> {
        let [.., model] = bases().map_err(OwnDirError::NoHome)?;
        Self::create(&model, "".as_ref())
    }

    /// The same, without making it.
    pub fn existing_model() -> io::Result<Self> {
        let [.., path] = bases().map_err(|_| io::ErrorKind::NotFound)?;
        Ok(Self { dir: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
    }

    /// The folders that hold them all, whether or not they exist yet.
    pub fn locations() -> impl Iterator<Item = PathBuf> {
        bases().into_iter().flatten()
    }

    fn create(base: &Path, name: &Path) -> Result<Self, OwnDirError> {
        let path = base.join(name);
        let open = || {
            // `dir` opens anything below, so the name must not lead out to the user's files.
            if !name.components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(io::Error::other("it is not one of Ringfence's own folders"));
            }
            platform::create_private_dirs(&path)?;
            let path = dunce::canonicalize(&path)?;
            Ok(Self { dir: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
        };
        open().map_err(|cause| OwnDirError::Open { path: path.clone(), cause })
    }

    pub fn dir(&self) -> &Dir {
        &self.dir
    }

    /// The content of a file that only the user can read. If there is none yet, it becomes `fresh`.
    pub fn secret(&self, name: &str, fresh: &[u8]) -> io::Result<Vec<u8>> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true);
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let (mut file, mut kept) = (self.dir.open_with(name, &options)?.into_std(), Vec::new());
        // Servers that start together must agree.
        file.lock()?;
        if file.read_to_end(&mut kept)? > 0 {
            return Ok(kept);
        }
        file.write_all(fresh)?;
        file.sync_all()?;
        self.flush()?;
        Ok(fresh.to_vec())
    }

    /// Opens a file for an exclusive lock, which NFS gives only to one that is open for writing.
    pub fn open_to_lock(&self, name: impl AsRef<Path>) -> io::Result<std::fs::File> {
        Ok(self.dir.open_with(name, OpenOptions::new().write(true))?.into_std())
    }

    /// A handle, like a kernel rule, stays with the old folder when a new one takes its name.
    pub fn is_in_place(&self) -> bool {
        platform::is_at(&self.dir, &self.path)
    }

    /// Makes the changes to the folder's names durable.
    pub fn flush(&self) -> io::Result<()> {
        platform::flush_folder(&self.dir)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn bases() -> io::Result<[PathBuf; 3]> {
    let base = etcetera::choose_base_strategy().map_err(io::Error::other)?;
    let [cache, data] = [base.cache_dir(), base.data_dir()].map(|it| it.join(NAME));
    let state = base.state_dir().map_or(data.clone(), |it| it.join(NAME));
    Ok([cache, state, data.join("model")])
}
