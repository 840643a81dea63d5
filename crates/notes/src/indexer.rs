//! The owner of the one state that changes. It keeps the catalogue in step with the disk, and
//! hands it out in snapshots.
//!
//! Whoever asks for a snapshot first takes in the pending file events, so a change that was
//! finished before the call is always seen. Where events cannot be trusted, a scan replaces them.
//! The lock is held for that alone. A catalogue that some snapshot still holds is copied before it
//! is changed.

mod ingest;
mod scan;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use fence::{Folder, Follow, Kind};
use parking_lot::{Mutex, MutexGuard};
use system::OwnDir;

use crate::attachment::Known;
use crate::cache::Cache;
use crate::caller::Caller;
use crate::catalogue::{Catalogue, Change, Entry, ToRead};
use crate::error::{Error, Result};
use crate::near::with_near_names;
use crate::snapshot::Snapshot;
use crate::source::Source;
use crate::watcher::Watcher;
use ingest::{Batch, Ingest};

/// How old a scan may be when an answer rests on scans alone.
const SCAN_LASTS: Duration = Duration::from_millis(200);
/// Events are only hints, so an idle server also scans now and then.
const IDLE_SCAN: Duration = Duration::from_secs(30);
/// After this long without a call, the server counts as idle.
const QUIET: Duration = Duration::from_secs(1);
/// Past this, one scan is cheaper than looking at each path.
const MAX_TOUCHED: usize = 2_000;
/// Up to this many changed notes are indexed later, which keeps edits quick.
const MAX_DEFERRED: usize = 16;
/// Extracted text joins the index when there is this much of it, or it has waited this long.
const EXTRACTED_BYTES: usize = 4 << 20;
const EXTRACTED_WAITS: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Catalogue,
    /// Also a search index that covers every note.
    Index,
}

pub(crate) struct Indexer {
    pub source: Source,
    cache: Option<Cache>,
    watcher: Option<Watcher>,
    state: Mutex<State>,
    /// Held while deferred notes are indexed, so that it is done once.
    indexing: Mutex<()>,
    /// Paths that may have changed although no event said so.
    suspects: Mutex<Vec<PathBuf>>,
    /// The notes done and the notes to do, for those who wait.
    progress: [AtomicU64; 2],
    listener: OnceLock<Box<Listener>>,
    /// Whether a call has come since the background last looked.
    is_in_use: AtomicBool,
}

type Listener = dyn Fn(&[Change]) + Send + Sync;

#[derive(Default)]
struct State {
    catalogue: Arc<Catalogue>,
    has_loaded_cache: bool,
    /// False until the first scan has ended.
    is_ready: bool,
    /// When the last whole scan began, and the rules at the top then. None forces a scan.
    scanned: Option<(Instant, Folder)>,
    unwatched: bool,
    /// The catalogue's `shelf_changes` when extraction last had nothing left to do.
    extracted: Option<u64>,
}

impl Indexer {
    pub fn new(source: Source, cache: Option<Cache>, watcher: Option<Watcher>) -> Self {
        let (state, indexing, suspects, progress, listener, is_in_use) = Default::default();
        Self { source, cache, watcher, state, indexing, suspects, progress, listener, is_in_use }
    }

    pub fn cache_folder(&self) -> Option<&OwnDir> {
        self.cache.as_ref().map(|cache| &cache.own)
    }

    /// Runs `work` on a current snapshot, and again if it met a note that had changed unnoticed.
    pub fn with_snapshot<T>(
        &self,
        need: Need,
        caller: &dyn Caller,
        work: impl Fn(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        self.is_in_use.store(true, Relaxed);
        let mut is_last = false;
        loop {
            let snapshot = Snapshot::new(&self.source, self.current(need, caller)?, caller);
            let outcome = work(&snapshot).map_err(|it| with_near_names(it, &snapshot.catalogue));
            let stale = snapshot.into_stale();
            is_last |= stale.is_empty();
            self.suspect(stale);
            if std::mem::replace(&mut is_last, true) {
                return outcome;
            }
        }
    }

    /// Whether a snapshot would have to be waited for.
    pub fn is_busy(&self) -> bool {
        self.state.try_lock().is_none_or(|state| !state.is_ready)
    }

    /// The catalogue as it was last brought up to date. None before the first scan has ended.
    pub fn latest(&self) -> Option<Arc<Catalogue>> {
        let state = self.state.lock();
        state.is_ready.then(|| state.catalogue.clone())
    }

    /// Has the next snapshot look at these paths, whatever the events say.
    pub fn suspect(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.suspects.lock().extend(paths);
    }

    /// Builds the index, then keeps it current between calls and tells `listener` what changed.
    /// Returns only when the vault cannot be served at all.
    pub fn maintain(&self, listener: Box<Listener>) -> Error {
        self.listener.get_or_init(|| listener);
        match self.refresh(Need::Index, SCAN_LASTS, &()) {
            // A rule file may be half-saved. Calls fail and name it until it can be read.
            Err(Error::Fence(fence::Error::Rules { .. })) => {}
            Err(error @ Error::Fence(_)) => return error,
            _ => {}
        }
        system::release_memory();
        let (mut has_linked, mut last_used) = (false, Instant::now());
        loop {
            // Lets a burst of writes end, and their stamps settle.
            std::thread::sleep(Duration::from_millis(100));
            // Other failures show in the next call.
            if let Ok(catalogue) = self.refresh(Need::Catalogue, IDLE_SCAN / 10, &()) {
                if self.is_in_use.swap(false, Relaxed) {
                    last_used = Instant::now();
                }
                // The first question about links should find them resolved, at no other call's cost.
                if last_used.elapsed() > QUIET && !std::mem::replace(&mut has_linked, true) {
                    catalogue.graph();
                }
                drop(catalogue);
                self.index_deferred(&()).and_then(|()| self.compact()).ok();
            }
            if let Err(error @ fence::Error::Gone(_)) = self.source.fence.check_in_place() {
                return error.into();
            }
            match &self.watcher {
                Some(watcher) => watcher.wait(Duration::from_secs(1)),
                None => std::thread::sleep(Duration::from_secs(1)),
            }
            self.state.lock().scanned.take_if(|(began, _)| began.elapsed() > IDLE_SCAN);
        }
    }

    /// Joins small shards.
    pub fn compact(&self) -> Result<()> {
        let notes = self.state.lock().catalogue.notes_to_compact();
        self.index_aside(&notes, &|| {})
    }

    /// Extracts the text of the documents that are indexed by name so far. It holds no lock meanwhile.
    pub fn extract(&self, caller: &dyn Caller) -> Result<()> {
        let Some(attachments) = &self.source.attachments else { return Ok(()) };
        let outstanding: Vec<_> = {
            let state = self.state.lock();
            if !state.is_ready || state.extracted == Some(state.catalogue.shelf_changes) {
                return Ok(());
            }
            let all = state.catalogue.indexed_attachments();
            all.filter(|it| it.is_outstanding()).map(|it| it.path.clone()).collect()
        };
        let (mut done, mut since) = (Vec::<ToRead>::new(), Instant::now());
        for (count, path) in (1..).zip(&outstanding) {
            let is_shown = matches!(self.state.lock().catalogue.get(path), Some(Entry::Attachment));
            let file = self.source.find(path, Follow::Nothing).ok().flatten().filter(|_| is_shown);
            let length = file.and_then(|file| attachments.extract(path, &file).ok());
            done.extend(length.map(|length| (path.clone(), length as u64)));
            caller.progress(count as u64, outstanding.len() as u64);
            if count == outstanding.len()
                || since.elapsed() > EXTRACTED_WAITS
                || done.iter().map(|(_, length)| *length as usize).sum::<usize>() > EXTRACTED_BYTES
            {
                self.index_aside(&std::mem::take(&mut done), &|| {})?;
                since = Instant::now();
            }
        }
        let state = &mut *self.state.lock();
        let is_done = state.catalogue.notes_to_index().is_empty()
            && !state.catalogue.indexed_attachments().any(|it| it.is_outstanding());
        if is_done {
            state.extracted = Some(state.catalogue.shelf_changes);
            attachments.know_only(known_attachments(&state.catalogue));
            attachments.drop_unknown_text();
        }
        Ok(())
    }

    fn current(&self, need: Need, caller: &dyn Caller) -> Result<Arc<Catalogue>> {
        // A note is judged again when it is read, but only a scan tells who uses an attachment.
        let scan_lasts =
            if self.source.attachments.is_some() { Duration::ZERO } else { SCAN_LASTS };
        let catalogue = self.refresh(Need::Catalogue, scan_lasts, caller)?;
        if need == Need::Catalogue || catalogue.notes_to_index().is_empty() {
            return Ok(catalogue);
        }
        drop(catalogue);
        self.index_deferred(caller)?;
        // What changed meanwhile is indexed under the lock, so that a busy writer starves no search.
        self.refresh(Need::Index, SCAN_LASTS, caller)
    }

    fn index_deferred(&self, caller: &dyn Caller) -> Result<()> {
        let _alone = self.wait_for(&self.indexing, caller)?;
        let notes = self.wait_for(&self.state, caller)?.catalogue.notes_to_index();
        self.index_aside(&notes, &self.counting(&notes, caller))
    }

    /// Indexes without the lock. A note that changes meanwhile is not taken from the new shards.
    fn index_aside(&self, notes: &[ToRead], step: &(dyn Fn() + Sync)) -> Result<()> {
        for shard in self.read(notes, true, step)?.into_iter().filter_map(|batch| batch.indexed) {
            self.update(&mut self.state.lock(), |catalogue| catalogue.attach(shard));
        }
        Ok(())
    }

    fn wait_for<'a, T>(
        &self,
        lock: &'a Mutex<T>,
        caller: &dyn Caller,
    ) -> Result<MutexGuard<'a, T>> {
        loop {
            match lock.try_lock_for(Duration::from_millis(100)) {
                Some(guard) => return Ok(guard),
                None if caller.cancelled() => return Err(Error::Cancelled),
                None => {
                    caller.progress(self.progress[0].load(Relaxed), self.progress[1].load(Relaxed));
                }
            }
        }
    }

    fn refresh(
        &self,
        need: Need,
        scan_lasts: Duration,
        caller: &dyn Caller,
    ) -> Result<Arc<Catalogue>> {
        let state = &mut *self.wait_for(&self.state, caller)?;
        if !std::mem::replace(&mut state.has_loaded_cache, true) {
            let shards = self.cache.as_ref().map(Cache::load).unwrap_or_default();
            self.update(state, |catalogue| {
                let is_note = |path: &str| !self.source.serves_attachment(path);
                *catalogue = Catalogue::restore(shards, is_note);
                self.source
                    .attachments
                    .iter()
                    .for_each(|it| it.know_only(known_attachments(catalogue)));
            });
        }
        // Put back only on success: after a failure, the events that were taken are lost.
        let scanned = state.scanned.take();
        let touched = self.touched();
        let now = (Instant::now(), self.source.top()?);
        let holds = |(began, top): &(Instant, Folder)| {
            top.has_same_rules(&now.1) && !(state.unwatched && began.elapsed() > scan_lasts)
        };
        let (scanned, paths) = match scanned.filter(holds).zip(touched) {
            Some(partial) => partial,
            None => {
                state.unwatched = false;
                self.source.fence.catch_up();
                (now, vec![String::new()])
            }
        };
        if !paths.is_empty() {
            let found = scan::scan(&self.source, &state.catalogue, self.watcher.as_ref(), &paths)?;
            state.unwatched |= found.unwatched;
            self.suspect(found.in_flux);
            self.record(state, found.entries);
            for (path, stamp) in found.to_shelve {
                self.update(state, |catalogue| catalogue.shelve(path, stamp));
            }
            let with_index = need == Need::Index || found.to_read.len() > MAX_DEFERRED;
            self.take_in(state, &found.to_read, with_index, caller)?;
        }
        self.withhold(state);
        if need == Need::Index {
            self.take_in(state, &state.catalogue.notes_to_index(), true, caller)?;
            self.withhold(state);
        }
        (state.scanned, state.is_ready) = (Some(scanned), true);
        Ok(state.catalogue.clone())
    }

    /// Hides the attachments that private notes use, and no others.
    fn withhold(&self, state: &mut State) {
        let catalogue = &state.catalogue;
        let has_note = |path: &str| catalogue.get(path).is_some();
        let claimed =
            self.source.claims.review(catalogue.arrangement, has_note, catalogue.attachments());
        if let Some(claimed) = claimed.filter(|claimed| claimed != catalogue.withheld()) {
            self.update(state, |it| it.withhold(claimed, self.source.attachments.is_none()));
        }
    }

    /// The paths to look at again, or None for all.
    fn touched(&self) -> Option<Vec<String>> {
        let suspects = std::mem::take(&mut *self.suspects.lock());
        let mut events = self.watcher.as_ref().map_or(Some(Vec::new()), Watcher::take)?;
        events.extend(suspects.into_iter().map(|path| (path, Kind::File)));
        let mut has_new_rules = false;
        let affected = |(mut path, kind): (PathBuf, Kind)| {
            let governed = fence::governed_by(&path, kind);
            if let Some(folder) = governed {
                has_new_rules = true;
                let is_inside = folder.starts_with(&self.source.root);
                return Some(if is_inside { self.source.relative(folder) } else { String::new() });
            }
            let name = path.file_name().map(|name| name.to_str());
            if name.is_some_and(|name| name.is_none_or(|name| name.ends_with(".icloud"))) {
                path.pop();
            }
            // Settings folders are watched too, and nothing in them is a note.
            Some(self.source.relative(&path)).filter(|path| !path.starts_with('.'))
        };
        let mut paths: Vec<_> = events.into_iter().filter_map(affected).collect();
        if has_new_rules {
            self.source.fence.catch_up();
        }
        paths.sort_unstable();
        paths.dedup();
        (paths.len() <= MAX_TOUCHED).then_some(paths)
    }

    fn take_in(
        &self,
        state: &mut State,
        notes: &[ToRead],
        with_index: bool,
        caller: &dyn Caller,
    ) -> Result<()> {
        for batch in self.read(notes, with_index, &self.counting(notes, caller))? {
            self.record(state, batch.entries);
            if let Some(shard) = batch.indexed {
                self.update(state, |catalogue| catalogue.attach(shard));
            }
        }
        Ok(())
    }

    fn read(
        &self,
        notes: &[ToRead],
        with_index: bool,
        step: &(dyn Fn() + Sync),
    ) -> Result<Vec<Batch>> {
        Ingest { source: &self.source, cache: self.cache.as_ref(), with_index, step }.run(notes)
    }

    /// What to call after each of the notes, to report progress.
    fn counting(&self, notes: &[ToRead], caller: &dyn Caller) -> impl Fn() + Sync {
        let (count, [done, total]) = (notes.len() as u64, &self.progress);
        if count > 0 {
            done.store(0, Relaxed);
            total.store(count, Relaxed);
        }
        move || caller.progress(done.fetch_add(1, Relaxed) + 1, count)
    }

    fn record(&self, state: &mut State, entries: Vec<(Arc<str>, Option<Entry>)>) {
        if entries.is_empty() {
            return;
        }
        let changes: Vec<_> = self.update(state, |catalogue| {
            entries.into_iter().filter_map(|(path, entry)| catalogue.set(path, entry)).collect()
        });
        // The first scan's differences are from the cache, and may name notes that are now hidden.
        if let Some(listener) =
            self.listener.get().filter(|_| state.is_ready && !changes.is_empty())
        {
            listener(&changes);
        }
    }

    fn update<T>(&self, state: &mut State, change: impl FnOnce(&mut Catalogue) -> T) -> T {
        let catalogue = Arc::make_mut(&mut state.catalogue);
        let outcome = change(catalogue);
        catalogue.changes += 1;
        for file in catalogue.take_dead_parts().into_iter().filter_map(|part| part.file) {
            self.cache.iter().for_each(|cache| cache.discard(&file));
        }
        outcome
    }
}

fn known_attachments(catalogue: &Catalogue) -> impl Iterator<Item = Known> {
    catalogue.indexed_attachments().map(|it| (it.path.clone(), it.stamp, it.key()))
}
