//! Making the vectors that are missing, a short round at a time, and dropping those of no use.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use embedding::{Vector, WIDTH};
use foldhash::{HashMap, HashSet};
use markdown::Passage;

use super::shared::Meaning;
use super::store::{Busy, Turn};
use super::table::{Embedded, passages_of};
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::indexer::Indexer;
use crate::note::{Note, short_hash};
use crate::snapshot::Snapshot;

/// About half a second, for which a note that was just edited has to wait.
const PASSAGES_PER_CORE: usize = 32;
/// Notes whose passages are all known, as after a move, cost only their reading.
const MAX_NOTES: usize = 1024;
/// A server that holds the lock and adds nothing for this long has been stopped.
const PATIENCE: Duration = Duration::from_secs(20);
/// A note that has gone may be back after a save, a sync or a checkout.
const ORPHANS_LAST: Duration = Duration::from_mins(10);

pub(crate) enum Round {
    /// So many files are done, of so many.
    Made(u64, u64),
    /// Another server is at work, and this one takes over what it makes.
    Following(u64, u64),
    /// Until the vault changes.
    Finished,
}

pub(crate) struct Maker<'a> {
    meaning: &'a Meaning,
    indexer: &'a Indexer,
    is_background: bool,
    /// The catalogue's `changes` when nothing was left to do.
    finished: Option<u64>,
    /// When this server last had the lock, or saw its holder add something.
    last_progress: Instant,
    /// The paths with vectors and no file, and since when.
    orphans: (HashSet<Arc<str>>, Instant),
    /// The file has vectors that must not stay.
    must_purge: bool,
}

struct Reading {
    note: Arc<Note>,
    passages: Vec<(u64, Passage)>,
    is_whole: bool,
}

impl<'a> Maker<'a> {
    pub fn new(meaning: &'a Meaning, indexer: &'a Indexer, is_background: bool) -> Self {
        let (last_progress, orphans) = (Instant::now(), (HashSet::default(), Instant::now()));
        Self {
            meaning,
            indexer,
            is_background,
            finished: None,
            last_progress,
            orphans,
            must_purge: false,
        }
    }

    pub fn round(&mut self) -> Result<Round> {
        let meaning = self.meaning;
        meaning.model().ok_or(Error::NoModel)?;
        // Before the store is locked, since the first call reads it.
        meaning.table();
        let is_news = |it: &Arc<Catalogue>| {
            self.finished != Some(it.changes)
                || self.must_purge
                || self.orphans.1.elapsed() > ORPHANS_LAST
        };
        let Some(catalogue) = self.indexer.latest().filter(is_news) else {
            self.last_progress = Instant::now();
            return Ok(Round::Finished);
        };
        let turn = meaning.store.lock().take_turn();
        let news = meaning.store.lock().read_on();
        if turn.is_ok() || !news.is_empty() {
            self.last_progress = Instant::now();
        }
        if !news.is_empty() {
            meaning.update(|table| table.add(news));
        }

        self.forget_private(&catalogue);
        self.purge(&turn);

        let (table, changes) = (meaning.table(), catalogue.changes);
        let (done, mut missing): (Vec<_>, Vec<_>) = table.standing(&catalogue).partition(|it| it.1);
        let (done, all) = (done.len() as u64, (done.len() + missing.len()) as u64);
        if matches!(turn, Err(Busy::Taken)) && self.last_progress.elapsed() < PATIENCE {
            return Ok(Round::Following(done, all));
        }
        missing.sort_by_key(|(it, _)| (catalogue.is_shelved(&it.path), Reverse(it.stamp.modified)));
        let known: HashMap<u64, &Vector> = (table.0.values().filter(|_| !missing.is_empty()))
            .flat_map(|note| note.keys.iter().copied().zip(&*note.vectors))
            .collect();
        let snapshot = Snapshot::new(&self.indexer.source, catalogue.clone(), &());
        let readings = read(&snapshot, missing.iter().map(|(note, _)| *note), &known)?;
        self.indexer.suspect(snapshot.into_stale());
        if readings.is_empty() {
            drop(known);
            drop(table);
            self.forget_orphans(&catalogue);
            self.purge(&turn);
            self.finished = Some(changes);
            return Ok(Round::Finished);
        }
        // While it is held, the indexer has to copy it for each change.
        drop(catalogue);
        let made = self.embed(readings, &known)?;
        drop(known);
        drop(table);
        let stored = turn.map(|turn| meaning.store.lock().append(&turn, &made));
        let done = done + made.iter().filter(|note| note.is_whole).count() as u64;
        meaning.update(|table| table.add(made));
        match stored {
            Ok(Err(cause)) if !self.is_background => Err(Error::VectorsNotKept(cause)),
            Err(Busy::Unusable) if !self.is_background => {
                Err(Error::VectorsNotKept(std::io::Error::other("it cannot be written")))
            }
            _ => Ok(Round::Made(done, all)),
        }
    }

    fn embed(
        &self,
        readings: Vec<Reading>,
        known: &HashMap<u64, &Vector>,
    ) -> Result<Vec<Embedded>> {
        let passages = readings.iter().flat_map(|reading| &reading.passages);
        let mut new = Vec::from_iter(passages.filter(|(key, _)| !known.contains_key(key)));
        // The longest first, so that the cores end together.
        new.sort_unstable_by_key(|(key, passage)| (Reverse(passage.words.len()), *key));
        new.dedup_by_key(|(key, _)| *key);
        let embed = |(key, passage): &&(u64, Passage)| {
            if self.is_background {
                system::lower_thread_priority();
            }
            Some((*key, self.meaning.embed(&passage.words)?))
        };
        // This thread takes locks that calls wait for, so it has to keep its own priority.
        let made = cores::aside(|| cores::map(&new, embed)).into_iter().flatten();
        let made: HashMap<_, _> = made.collect::<Option<_>>().ok_or(Error::NoModel)?;
        let embedded = |Reading { note, passages, is_whole }: Reading| {
            let vector = |key: &u64| made.get(key).or(known.get(key).copied()).cloned();
            let keys: Arc<[_]> = passages.iter().map(|(key, _)| *key).collect();
            let spans = passages.into_iter().map(|(_, passage)| passage.span).collect();
            let vectors = keys.iter().map(vector).collect::<Option<_>>().ok_or(Error::NoModel)?;
            Ok(Embedded {
                path: note.path.clone(),
                revision: note.revision,
                is_whole,
                keys,
                spans,
                vectors,
            })
        };
        readings.into_iter().map(embedded).collect()
    }

    /// Says whether there were any.
    fn forget(&self, is_spent: impl Fn(&Embedded) -> bool) -> bool {
        let has_any = self.meaning.table().0.values().any(&is_spent);
        if has_any {
            self.meaning.update(|table| table.0.retain(|_, note| !is_spent(note)));
        }
        has_any
    }

    /// Vectors tell what a note says, also those that it left behind under an earlier name.
    fn forget_private(&mut self, catalogue: &Catalogue) {
        let is_hidden = |it: &Entry| matches!(it, Entry::Private(_) | Entry::Withheld { .. });
        let is_private = |note: &Embedded| catalogue.get(&note.path).is_some_and(is_hidden);
        let (table, hidden) =
            (self.meaning.table(), catalogue.entries().filter(|it| is_hidden(it.1)));
        let private = hidden.filter_map(|(path, _)| table.0.get(&short_hash(path)));
        let marks =
            |note: &Embedded| [&note.keys, &[u64::from_le_bytes(note.revision.0)][..]].concat();
        let telling = HashSet::from_iter(private.flat_map(marks));
        drop(table);
        let is_left_behind = |note: &Embedded| {
            catalogue.get(&note.path).is_none() && marks(note).iter().any(|it| telling.contains(it))
        };
        if !telling.is_empty() {
            self.must_purge |= self.forget(|note| is_private(note) || is_left_behind(note));
        }
    }

    /// Only when nothing is missing, since a moved note takes its vectors over from them.
    fn forget_orphans(&mut self, catalogue: &Catalogue) {
        if self.is_background && self.orphans.1.elapsed() <= ORPHANS_LAST {
            return;
        }
        let is_orphan = |note: &Embedded| catalogue.get(&note.path).is_none();
        let is_old = |note: &Embedded| !self.is_background || self.orphans.0.contains(&note.path);
        self.must_purge |= self.forget(|note| is_orphan(note) && is_old(note));
        let table = self.meaning.table();
        let orphans = table.0.values().filter(|note| is_orphan(note));
        self.orphans = (orphans.map(|note| note.path.clone()).collect(), Instant::now());
    }

    /// Writes the file anew if it must be, or if most of it is out of date.
    fn purge(&mut self, turn: &Result<Turn, Busy>) {
        let (table, mut store) = (self.meaning.table(), self.meaning.store.lock());
        let size = |note: &Embedded| 50 + note.path.len() + note.keys.len() * (WIDTH + 20);
        let is_wasteful =
            store.len() > 2 * table.0.values().map(size).sum::<usize>() as u64 + (1 << 20);
        if let Some(turn) = turn.as_ref().ok().filter(|_| self.must_purge || is_wasteful) {
            store.replace(turn, table.0.values()).ok();
        }
        self.must_purge &= matches!(turn, Err(Busy::Taken));
    }
}

/// The first notes, as far as they have a round's worth of new passages.
fn read<'n>(
    snapshot: &Snapshot,
    notes: impl Iterator<Item = &'n Arc<Note>>,
    known: &HashMap<u64, &Vector>,
) -> Result<Vec<Reading>> {
    let (mut readings, mut new) = (Vec::new(), HashSet::default());
    let most = PASSAGES_PER_CORE * cores::count();
    for note in notes {
        if new.len() == most || readings.len() == MAX_NOTES {
            break;
        }
        let Some(all) = passages_of(snapshot, note)? else { continue };
        let count = all.len();
        let keyed = all.into_iter().map(|passage| (short_hash(&passage.words), passage));
        let is_had = |(key, _): &(u64, Passage)| {
            known.contains_key(key) || new.contains(key) || new.len() < most && new.insert(*key)
        };
        let passages = Vec::from_iter(keyed.filter(is_had));
        readings.push(Reading { note: note.clone(), is_whole: passages.len() == count, passages });
    }
    Ok(readings)
}
