//! Reading a settings file that another program may be in the middle of saving.
//!
//! A save can leave the file missing, empty or partly written for a while. Through that, the last
//! finished version is given as well as what is there so far.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use foldhash::HashMap;

use crate::entries::read_rest;
use crate::{Meta, Stamp, read_small, with_writers_kept_out};

/// A file that is empty or missing for this long is meant to be so.
const GRACE: Duration = Duration::from_secs(2);
/// How long a file that looks cut short is given to go on, as it does when a script appends to it.
const PAUSE: Duration = Duration::from_millis(100);
/// Most saves end within this. Their result may hide more than the version that we last saw.
const BRIEF: Duration = Duration::from_millis(20);
/// From this many folders on, those that have been out of use for a minute are forgotten.
const MANY_FOLDERS: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("another program is writing it; try again when that has closed it")]
    Unfinished,
    #[error("it is closed to this server; if it is new or was replaced, start the server again")]
    Shut,
    /// The folder itself is closed, so nothing else in it can be read either.
    #[error(transparent)]
    Folder(io::Error),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What a file says. It is the same `Arc` for as long as nothing has changed.
pub struct Reading<T> {
    /// One, or during a save up to two.
    pub versions: Vec<Arc<T>>,
    pub is_finished: bool,
}

/// Files are known by their folder, their name, and a context that their meaning depends on.
pub struct Saves<T> {
    parse: Parse<T>,
    folders: Mutex<HashMap<FolderId, Folder<T>>>,
    /// Files that say the same share what is made of it, for as long as one of them says it.
    parsed: Mutex<HashMap<[Vec<u8>; 3], Weak<T>>>,
}

/// Takes a file's name, bytes and context.
type Parse<T> = fn(&str, &[u8], &str) -> Result<T, String>;

type FolderId = (OsString, String);

struct Folder<T> {
    files: HashMap<String, Arc<Mutex<Known<T>>>>,
    used: Instant,
}

struct Known<T> {
    finished: Option<(Vec<u8>, Arc<T>)>,
    /// The bytes that were last seen, and what was made of them.
    latest: Option<(Vec<u8>, Arc<Reading<T>>)>,
    /// When a stamp was first seen, which gives an age to one that lies in the future.
    seen: Option<(Stamp, Instant)>,
}

/// One look at the disk.
struct Look {
    bytes: Option<Vec<u8>>,
    /// The file's, or its folder's if it is missing.
    stamp: Stamp,
    /// None where the system cannot tell.
    has_writers: Option<bool>,
}

type Outcome<T> = Result<Option<Arc<Reading<T>>>, SaveError>;

impl<T> Saves<T> {
    pub fn new(parse: Parse<T>) -> Self {
        Self { parse, folders: Mutex::default(), parsed: Mutex::default() }
    }

    /// These names, and those of the files that were read in a folder and may be missing just now.
    pub fn with_remembered(
        &self,
        folder: &Path,
        context: &str,
        mut names: Vec<String>,
    ) -> Vec<String> {
        if let Some(folder) = lock(&self.folders).get(&(folder.into(), context.into())) {
            names.extend(folder.files.keys().cloned());
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Reads `name` in `dir`, which is at `folder`. None if there is no such file. A context is
    /// given for a file that the kernel lets us open only as long as it is the one of the start.
    pub fn read(&self, dir: &Dir, folder: &Path, context: &str, name: &str) -> Outcome<T> {
        let is_denied = |error: &io::Error| error.kind() == ErrorKind::PermissionDenied;
        self.read_as(dir, &(folder.into(), context.into()), name).map_err(|error| match error {
            SaveError::Io(cause) if is_denied(&cause) => match dir.symlink_metadata("-") {
                Err(closed) if is_denied(&closed) => SaveError::Folder(closed),
                _ if context.is_empty() => cause.into(),
                _ => SaveError::Shut,
            },
            other => other,
        })
    }

    fn parse(&self, name: &str, bytes: &[u8], context: &str) -> Result<Arc<T>, String> {
        let mut known = lock(&self.parsed);
        let source = [name.as_bytes(), bytes, context.as_bytes()].map(Vec::from);
        if let Some(parsed) = known.get(&source).and_then(Weak::upgrade) {
            return Ok(parsed);
        }
        let parsed = Arc::new((self.parse)(name, bytes, context)?);
        known.retain(|_, parsed| parsed.strong_count() > 0);
        known.insert(source, Arc::downgrade(&parsed));
        Ok(parsed)
    }

    fn read_as(&self, dir: &Dir, folder: &FolderId, name: &str) -> Outcome<T> {
        let found = present(read_small(dir, name.as_ref()))?.map(|(bytes, _)| bytes);
        let Some(known) = self.known(folder, name, found.is_some()) else { return Ok(None) };
        // Looks are taken in turn, so that an older one cannot be recorded after a newer one.
        let mut known = lock(&known);
        if let Some((bytes, reading)) = &known.latest
            && reading.is_finished
            && found.as_ref() == Some(bytes)
        {
            return Ok(Some(reading.clone()));
        }
        let reading = known.follow(dir, name.as_ref(), |it| self.parse(name, it, &folder.1))?;
        drop(known);
        if reading.is_none()
            && let Some(folder) = lock(&self.folders).get_mut(folder)
        {
            folder.files.retain(|other, known| other != name || Arc::strong_count(known) > 2);
        }
        Ok(reading)
    }

    fn known(&self, folder: &FolderId, name: &str, is_there: bool) -> Option<Arc<Mutex<Known<T>>>> {
        let mut folders = lock(&self.folders);
        if is_there && !folders.contains_key(folder) {
            if folders.len() >= MANY_FOLDERS && folders.len().is_multiple_of(MANY_FOLDERS / 4) {
                folders.retain(|_, it| it.used.elapsed() < Duration::from_secs(60));
            }
            folders
                .insert(folder.clone(), Folder { files: HashMap::default(), used: Instant::now() });
        }
        let Folder { files, used } = folders.get_mut(folder)?;
        *used = Instant::now();
        if is_there && !files.contains_key(name) {
            let known = Known { finished: None, latest: None, seen: None };
            files.insert(name.into(), Arc::new(Mutex::new(known)));
        }
        files.get(name).cloned()
    }
}

impl<T> Known<T> {
    /// Looks until it is clear whether a save is under way, and records the result.
    fn follow(
        &mut self,
        dir: &Dir,
        name: &Path,
        parse: impl Fn(&[u8]) -> Result<Arc<T>, String>,
    ) -> Outcome<T> {
        let began = Instant::now();
        let was_finished = self.latest.as_ref().is_some_and(|(_, it)| it.is_finished);
        loop {
            let Look { bytes, stamp, has_writers } = Look::at(dir, name)?;
            let age = self.age_of(stamp);
            let is_missing = bytes.is_none();
            let bytes = bytes.unwrap_or_default();
            let earlier = self.finished.as_ref();
            if let Some((_, same)) = earlier.filter(|(old, _)| !is_missing && *old == bytes) {
                return Ok(Some(self.finish(bytes, same.clone())));
            }
            if is_missing && (earlier.is_none() || age >= GRACE) {
                (self.finished, self.latest) = (None, None);
                return Ok(None);
            }
            let is_doubtful = is_blank(&bytes) || (has_writers.is_none() && earlier.is_some());
            let is_open = has_writers == Some(true) || (is_doubtful && age < GRACE);
            let has_shrunk = earlier.is_some_and(|(old, _)| lines(&bytes) < lines(old));
            let may_go_on = age < PAUSE && (has_shrunk || has_writers.is_none());
            let mut patience = match (is_open, earlier) {
                (true, None) => GRACE,
                (true, Some(_)) if was_finished => BRIEF,
                (false, _) if may_go_on => PAUSE,
                _ => Duration::ZERO,
            };
            let is_over = |patience| age.max(began.elapsed()) >= patience;
            if is_over(patience) {
                if is_open || may_go_on {
                    return self.hold(bytes, parse).map(Some);
                }
                match parse(&bytes) {
                    Ok(parsed) => return Ok(Some(self.finish(bytes, parsed))),
                    Err(cause) if is_over(PAUSE) => return Err(SaveError::Invalid(cause)),
                    Err(_) => patience = PAUSE,
                }
            }
            std::thread::sleep((patience / 50).min(Duration::from_millis(5)));
        }
    }

    fn age_of(&mut self, stamp: Stamp) -> Duration {
        self.seen.take_if(|(seen, _)| *seen != stamp);
        self.seen.get_or_insert((stamp, Instant::now())).1.elapsed().max(stamp.age())
    }

    fn finish(&mut self, bytes: Vec<u8>, parsed: Arc<T>) -> Arc<Reading<T>> {
        self.finished = Some((bytes.clone(), parsed.clone()));
        let reading = Arc::new(Reading { versions: vec![parsed], is_finished: true });
        self.latest.insert((bytes, reading)).1.clone()
    }

    /// The last finished version, with what can be read of the next.
    fn hold(
        &mut self,
        bytes: Vec<u8>,
        parse: impl Fn(&[u8]) -> Result<Arc<T>, String>,
    ) -> Result<Arc<Reading<T>>, SaveError> {
        let (_, earlier) = self.finished.as_ref().ok_or(SaveError::Unfinished)?;
        self.latest.take_if(|(seen, reading)| reading.is_finished || *seen != bytes);
        let (_, reading) = self.latest.get_or_insert_with(|| {
            let versions = [Some(earlier.clone()), parse(&bytes).ok()].into_iter().flatten();
            (bytes, Arc::new(Reading { versions: versions.collect(), is_finished: false }))
        });
        Ok(reading.clone())
    }
}

impl Look {
    fn at(dir: &Dir, name: &Path) -> io::Result<Self> {
        let Some((_, file)) = present(read_small(dir, name))? else {
            let folder = name.parent().and_then(|folder| dir.metadata(folder).ok());
            let stamp = Meta::from(folder.map_or_else(|| dir.dir_metadata(), Ok)?).stamp();
            return Ok(Self { bytes: None, stamp, has_writers: Some(false) });
        };
        let (read, has_writers) = with_writers_kept_out(&file, || -> io::Result<_> {
            (&file).rewind()?;
            let bytes = read_rest(&file)?;
            Ok((bytes, Meta::from(cap_std::fs::Metadata::from_file(&file)?).stamp()))
        });
        read.map(|(bytes, stamp)| Self { bytes: Some(bytes), stamp, has_writers })
    }
}

fn present<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(it) if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        read => read.map(Some),
    }
}

/// Nothing but white space and a byte-order mark.
fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| b" \t\r\n\0\xef\xbb\xbf\xfe\xff".contains(byte))
}

fn lines(bytes: &[u8]) -> usize {
    bytes.split_inclusive(|byte| *byte == b'\n').count()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
