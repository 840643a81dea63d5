//! The vault as one call sees it. Every answer and every plan is a method of this.

use std::path::PathBuf;
use std::sync::Arc;

use fence::{Batch, Child, Follow, Place, Stamp};
use parking_lot::Mutex;

use crate::caller::Caller;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::loaded::Loaded;
use crate::note::Note;
use crate::source::{Outcome, Source};

/// Holds no lock, and stays the same however long it is kept.
pub(crate) struct Snapshot<'a> {
    pub source: &'a Source,
    pub catalogue: Arc<Catalogue>,
    pub caller: &'a dyn Caller,
    /// The notes that turned out to differ from the catalogue.
    stale: Mutex<Vec<PathBuf>>,
    /// The folders that this call has opened, so that many notes in one cost one reading of its rules.
    folders: Mutex<Batch>,
}

impl<'a> Snapshot<'a> {
    pub fn new(source: &'a Source, catalogue: Arc<Catalogue>, caller: &'a dyn Caller) -> Self {
        Self {
            source,
            catalogue,
            caller,
            stale: Mutex::default(),
            folders: Mutex::new(source.fence.batch()),
        }
    }

    pub fn into_stale(self) -> Vec<PathBuf> {
        self.stale.into_inner()
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.caller.cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn resolve(&self, path: &str, follow: Follow) -> fence::Result<Place> {
        self.folders.lock().resolve(&self.source.root.join(path), follow)
    }

    /// As [`Source::find`].
    pub fn entry(&self, path: &str, follow: Follow) -> fence::Result<Option<Child>> {
        self.source.find_in(&mut self.folders.lock(), path, follow)
    }

    /// A catalogued note as it is on disk now. None if it is no longer to be shown.
    pub fn reread(&self, note: &Note) -> Result<Option<Loaded>> {
        self.reread_in(&mut self.folders.lock(), note)
    }

    pub fn reread_in(&self, batch: &mut Batch, note: &Note) -> Result<Option<Loaded>> {
        let loaded = self.load(batch, &note.path, note.settled.then_some(note.stamp))?;
        if !loaded.as_ref().is_some_and(|loaded| note.is(loaded) && note.setting == loaded.setting)
        {
            self.distrust(&note.path);
        }
        Ok(loaded)
    }

    /// Whether a note on disk is still what the catalogue holds, so that what is known may be shown.
    pub fn is_unchanged(&self, batch: &mut Batch, note: &Note) -> Result<bool> {
        let file = self.source.find_in(batch, &note.path, Follow::Nothing).ok().flatten();
        let has_same_stamp = |file: Child| {
            file.meta().is_ok_and(|meta| meta.stamp() == note.stamp)
                && self.source.setting(file.home()) == note.setting
        };
        Ok(note.settled && file.is_some_and(has_same_stamp)
            || self.reread_in(batch, note)?.is_some_and(|loaded| note.is(&loaded)))
    }

    /// Has the call run again, after a look at this path.
    pub fn distrust(&self, path: &str) {
        self.stale.lock().push(self.source.root.join(path));
    }

    /// A note, canvas or base whose links matter to a change, so that a part of it will not do.
    pub fn reread_linking(&self, batch: &mut Batch, path: &str) -> Result<Option<Loaded>> {
        let loaded = match self.catalogue.get(path).and_then(Entry::note) {
            Some(note) => self.reread_in(batch, note)?,
            None => self.load(batch, path, None)?,
        };
        let was_whole = |loaded: &Loaded| {
            // An empty note that has just been made is being saved by nobody.
            loaded.bytes.is_empty() && !self.catalogue.had_text(path) && !loaded.is_being_written()
                || !loaded.is_being_saved()
        };
        match loaded {
            Some(loaded) if !was_whole(&loaded) => Err(Error::BeingSaved(path.into())),
            whole => Ok(whole),
        }
    }

    fn load(&self, batch: &mut Batch, path: &str, fit: Option<Stamp>) -> Result<Option<Loaded>> {
        self.check_cancelled()?;
        Ok(match self.source.load(batch, path, fit)? {
            Outcome::Note(loaded) => Some(*loaded),
            _ => None,
        })
    }
}
