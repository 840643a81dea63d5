//! Dropping the vectors of notes that have gone or turned private, from memory and from the disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use embedding::WIDTH;
use foldhash::HashSet;

use super::shared::Meaning;
use super::store::{Busy, Turn};
use super::table::Embedded;
use crate::catalogue::{Catalogue, Entry};
use crate::note::short_hash;

/// A note that has gone may be back after a save, a sync or a checkout.
const ORPHANS_LAST: Duration = Duration::from_mins(10);

pub(super) struct Tidier<'a> {
    meaning: &'a Meaning,
    /// Whether it will run long enough to give an orphan its time.
    is_patient: bool,
    /// The paths with vectors and no file, and since when.
    orphans: (HashSet<Arc<str>>, Instant),
    /// The file has vectors that must not stay.
    must_purge: bool,
}

impl<'a> Tidier<'a> {
    pub fn new(meaning: &'a Meaning, is_patient: bool) -> Self {
        Self {
            meaning,
            is_patient,
            orphans: (HashSet::default(), Instant::now()),
            must_purge: false,
        }
    }

    /// Whether it has work although the vault has not changed.
    pub fn is_due(&self) -> bool {
        self.must_purge || self.orphans.1.elapsed() > ORPHANS_LAST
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
    pub fn forget_private(&mut self, catalogue: &Catalogue) {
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
    pub fn forget_orphans(&mut self, catalogue: &Catalogue) {
        if self.is_patient && self.orphans.1.elapsed() <= ORPHANS_LAST {
            return;
        }
        let is_orphan = |note: &Embedded| catalogue.get(&note.path).is_none();
        let is_old = |note: &Embedded| !self.is_patient || self.orphans.0.contains(&note.path);
        self.must_purge |= self.forget(|note| is_orphan(note) && is_old(note));
        let table = self.meaning.table();
        let orphans = table.0.values().filter(|note| is_orphan(note));
        self.orphans = (orphans.map(|note| note.path.clone()).collect(), Instant::now());
    }

    /// Writes the file anew if it must be, or if most of it is out of date.
    pub fn purge(&mut self, turn: &Result<Turn, Busy>) {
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
