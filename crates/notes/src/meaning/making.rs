//! Making the vectors that are missing, a short round at a time.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use embedding::Vector;
use foldhash::{HashMap, HashSet};
use markdown::Passage;

use super::shared::Meaning;
use super::store::{Busy, Turn};
use super::table::{Embedded, passages_of};
use super::tidying::Tidier;
use crate::catalogue::Catalogue;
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
    tidier: Tidier<'a>,
}

struct Reading {
    note: Arc<Note>,
    passages: Vec<(u64, Passage)>,
    is_whole: bool,
}

impl<'a> Maker<'a> {
    pub fn new(meaning: &'a Meaning, indexer: &'a Indexer, is_background: bool) -> Self {
        let (last_progress, tidier) = (Instant::now(), Tidier::new(meaning, is_background));
        Self { meaning, indexer, is_background, finished: None, last_progress, tidier }
    }

    pub fn round(&mut self) -> Result<Round> {
        let meaning = self.meaning;
        meaning.model().ok_or(Error::NoModel)?;
        // Before the store is locked, since the first call reads it.
        meaning.table();
        let is_news =
            |it: &Arc<Catalogue>| self.finished != Some(it.changes) || self.tidier.is_due();
        let Some(catalogue) = self.indexer.latest().filter(is_news) else {
            self.last_progress = Instant::now();
            return Ok(Round::Finished);
        };
        let turn = self.catch_up();
        self.tidier.forget_private(&catalogue);
        self.tidier.purge(&turn);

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
            self.tidier.forget_orphans(&catalogue);
            self.tidier.purge(&turn);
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

    /// Takes over what other servers have made, and the turn if it is free.
    fn catch_up(&mut self) -> Result<Turn, Busy> {
        let mut store = self.meaning.store.lock();
        let (turn, news) = (store.take_turn(), store.read_on());
        if turn.is_ok() || !news.is_empty() {
            self.last_progress = Instant::now();
        }
        if !news.is_empty() {
            self.meaning.update(|table| table.add(news));
        }
        turn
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
