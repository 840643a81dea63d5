//! A few names of interest in each folder, remembered so that it is not listed at every look.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use foldhash::HashMap;

use crate::{Kind, Meta, Stamp, each_entry};

const MAX_FOLDERS: usize = 1 << 16;
/// The coarsest file times. A younger stamp may stay the same through another change.
const TICK: Duration = Duration::from_secs(2);
/// A folder of more entries is not listed again for each file that is saved in it.
const LARGE: usize = 128;
const LARGE_LASTS: Duration = Duration::from_millis(200);

pub struct Landmarks {
    is_wanted: fn(&str, Kind) -> bool,
    /// What is given for a folder that can be entered but not listed.
    usual: &'static [&'static str],
    folders: Mutex<HashMap<OsString, Listing>>,
}

struct Listing {
    names: Arc<[String]>,
    stamp: Stamp,
    is_settled: bool,
    /// Most file systems count a folder's subfolders in this.
    links: u64,
    /// When it was made, if the folder is large.
    large_at: Option<Instant>,
}

impl Landmarks {
    pub fn new(is_wanted: fn(&str, Kind) -> bool, usual: &'static [&'static str]) -> Self {
        Self { is_wanted, usual, folders: Mutex::default() }
    }

    /// The wanted names in a folder, sorted. In a large one, a name can be 200 ms late.
    pub fn of(&self, dir: &Dir, path: &Path) -> io::Result<Arc<[String]>> {
        let meta = Meta::from(dir.dir_metadata()?);
        let (stamp, links) = (meta.stamp(), meta.links());
        let holds = |known: &&Listing| {
            let is_recent = || known.large_at.is_some_and(|at| at.elapsed() < LARGE_LASTS);
            (known.is_settled && known.stamp == stamp)
                || ((known.stamp.inode, known.links) == (stamp.inode, links) && is_recent())
        };
        if let Some(known) = self.folders().get(path.as_os_str()).filter(holds) {
            return Ok(known.names.clone());
        }
        let (is_settled, began) = (stamp.age() > TICK, Instant::now());
        let (mut names, mut count) = (Vec::new(), 0);
        let listed = each_entry(dir, |name, kind| {
            count += 1;
            names.extend(name.to_str().filter(|name| (self.is_wanted)(name, kind)).map(Into::into));
        });
        if listed.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            return Ok(self.usual.iter().map(|name| name.to_string()).collect());
        }
        listed?;
        names.sort_unstable();
        let (names, large_at) = (Arc::<[String]>::from(names), (count > LARGE).then_some(began));
        let listing = Listing { names: names.clone(), stamp, is_settled, links, large_at };
        let mut folders = self.folders();
        if folders.len() >= MAX_FOLDERS {
            folders.clear();
        }
        folders.insert(path.into(), listing);
        Ok(names)
    }

    /// Lets no name be late that is there by now.
    pub fn catch_up(&self) {
        self.folders().values_mut().for_each(|listing| listing.large_at = None);
    }

    fn folders(&self) -> MutexGuard<'_, HashMap<OsString, Listing>> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
