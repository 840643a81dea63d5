//! Ringfence's own folders: private to the user, and out of reach of every tool.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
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

/// Where they really are, or will be once another server makes them.
pub(crate) fn locations() -> Vec<PathBuf> {
    let real = |path: PathBuf| {
        path.ancestors()
            .find_map(|top| Some(dunce::canonicalize(top).ok()?.join(path.strip_prefix(top).ok()?)))
    };
    bases().into_iter().flat_map(|bases| [bases.cache, bases.state]).filter_map(real).collect()
}
