//! Ringfence's own folders: private to the user, and out of reach of every tool.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use etcetera::BaseStrategy;

use crate::{Error, Result, platform};

const NAME: &str = "ringfence";

/// A handle on one of them. Open it before confinement.
pub struct OwnDir {
    dir: Dir,
    path: PathBuf,
}

impl OwnDir {
    /// A folder for what can be made again.
    pub fn cache(name: &str) -> Result<Self> {
        Self::create(bases()?.cache.join(name))
    }

    /// A folder for what must be kept.
    pub fn state(name: &str) -> Result<Self> {
        Self::create(bases()?.state.join(name))
    }

    fn create(path: PathBuf) -> Result<Self> {
        let open = || {
            platform::create_private_dirs(&path)?;
            let path = dunce::canonicalize(&path)?;
            Ok(Self { dir: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
        };
        open().map_err(|cause| Error::Directory { path: path.clone(), cause })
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

    /// Makes the changes to the folder's names durable.
    pub fn flush(&self) -> io::Result<()> {
        platform::flush_folder(&self.dir)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

struct Bases {
    cache: PathBuf,
    state: PathBuf,
}

fn bases() -> Result<Bases> {
    let base = etcetera::choose_base_strategy().map_err(io::Error::other)?;
    let state = base.state_dir().unwrap_or_else(|| base.data_dir());
    Ok(Bases { cache: base.cache_dir().join(NAME), state: state.join(NAME) })
}

/// Where a path that the user gave really leads, even if the end of it does not exist.
pub fn real_path(given: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(crate::expand_home(given))?;
    let real = |top: &Path| Some(dunce::canonicalize(top).ok()?.join(path.strip_prefix(top).ok()?));
    Ok(crate::names::normalise(&path.ancestors().find_map(real).unwrap_or_else(|| path.clone())))
}

/// Where they really are, or will be once another server makes them.
pub(crate) fn locations() -> Vec<PathBuf> {
    let paths = bases().into_iter().flat_map(|bases| [bases.cache, bases.state]);
    paths.filter_map(|path| real_path(&path).ok()).collect()
}
