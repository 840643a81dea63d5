//! The catalogue: every visible file of the vault, and the index shards that cover its notes.
//!
//! Shards never change. A note that changes gets a document in a new shard, and its old document
//! stops being live, so a search can only ever see what the catalogue holds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use fence::Stamp;
use foldhash::HashSet;

use crate::attachment::weight;
use crate::cache::{Indexed, ShardFile};
use crate::graph::{Graph, LazyGraph};
use crate::mentions::Mentions;
use crate::note::{Link, Note, is_settled};
use crate::rearrangement::Shift;
use crate::resolver::Resolver;
use crate::saving::Saving;
use crate::setting::is_board;
use crate::target::Target;
use search::Shard;

/// A note's path, and its size.
pub(crate) type ToRead = (Arc<str>, u64);

/// Stands for every name, as the hash of one that canvases and bases mention: their links are not
/// kept. A real name with this hash only makes for more files to look at.
const ANY_NAME: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) enum Entry {
    Note(Arc<Note>, Option<Slot>),
    /// Not a note, but a link may point at it.
    Attachment,
    /// An attachment that a private note uses. Where attachments are not read, links still find it.
    Withheld {
        linkable: bool,
    },
    /// Remembered only so that it is not read again. None if the stamp has not settled.
    Private(Option<Stamp>),
    Unreadable(String),
}

/// Where a note's document is in the index.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    part: u64,
    doc: usize,
}

#[derive(Clone)]
pub(crate) struct Part {
    pub shard: Arc<Shard>,
    pub notes: Arc<[Arc<Note>]>,
    pub live: Vec<bool>,
    live_count: usize,
    pub file: Option<Arc<ShardFile>>,
}

/// An attachment that is searched.
#[derive(Clone)]
struct Shelved {
    stamp: Stamp,
    /// False if a later change could leave the stamp the same.
    settled: bool,
    indexed: Option<(Arc<Note>, Slot)>,
}

/// How a note differs from what was known before.
#[derive(Clone, Debug)]
pub enum Change {
    Added(Arc<str>),
    Edited(Arc<str>),
    Removed(Arc<str>),
}

#[derive(Clone, Default)]
pub(crate) struct Catalogue {
    entries: BTreeMap<Arc<str>, Entry>,
    parts: BTreeMap<u64, Part>,
    next_part: u64,
    unindexed: BTreeSet<Arc<str>>,
    saving: Saving,
    shelf: BTreeMap<Arc<str>, Shelved>,
    withheld: HashSet<Arc<str>>,
    /// Rises when a file that is no visible note comes or goes.
    pub arrangement: u64,
    /// Rises when the index loses or gains an attachment.
    pub shelf_changes: u64,
    /// Rises with every change to it.
    pub changes: u64,
    /// These three are built at first use, since a search does not need them.
    resolver: OnceLock<Resolver>,
    mentions: OnceLock<Mentions>,
    graph: LazyGraph,
}

impl Entry {
    pub fn note(&self) -> Option<&Arc<Note>> {
        match self {
            Self::Note(note, _) => Some(note),
            _ => None,
        }
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self, Self::Private(_) | Self::Withheld { linkable: false })
    }

    fn linked_names(&self, path: &str) -> &[u32] {
        match self {
            Self::Note(note, _) => &note.linked_names,
            Self::Attachment | Self::Withheld { linkable: true } if is_board(path) => &[ANY_NAME],
            _ => &[],
        }
    }

    pub fn target(&self, path: &Arc<str>) -> Option<Target> {
        match self {
            Self::Note(note, _) => Some(note.target()),
            _ if self.is_hidden() => None,
            _ => Some(Target { path: path.clone(), ..Target::default() }),
        }
    }
}

impl Catalogue {
    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    pub fn get_with_path(&self, path: &str) -> Option<(&Arc<str>, &Entry)> {
        self.entries.get_key_value(path)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Arc<str>, &Entry)> {
        self.entries.iter()
    }

    /// In the order of their paths.
    pub fn notes(&self) -> impl Iterator<Item = &Arc<Note>> {
        self.entries.values().filter_map(Entry::note)
    }

    pub fn entries_after(&self, path: &str) -> impl Iterator<Item = (&Arc<str>, &Entry)> + use<'_> {
        self.entries.range::<str, _>((Bound::Excluded(path), Bound::Unbounded))
    }

    /// The entry at a path and all below it. The empty path is the vault.
    pub fn at_or_below(&self, path: &str) -> impl Iterator<Item = &Arc<str>> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        let below =
            self.entries_after(&prefix).take_while(move |(other, _)| other.starts_with(&prefix));
        self.entries.get_key_value(path).into_iter().chain(below).map(|(path, _)| path)
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.values()
    }

    /// The notes that no sound shard covers.
    pub fn notes_to_index(&self) -> Vec<ToRead> {
        let is_damaged = |part: &&Part| part.file.as_ref().is_some_and(|file| !file.is_intact());
        let lost = self.parts().filter(is_damaged).flat_map(Part::live_notes);
        let new = self.unindexed.iter().filter_map(|path| match self.shelf.get(path) {
            Some(shelved) => Some((path.clone(), weight(path, shelved.stamp.len))),
            None => self.get(path)?.note().map(to_read),
        });
        new.chain(lost.map(to_read)).collect()
    }

    /// Whether a hit is an attachment.
    pub fn is_shelved(&self, path: &str) -> bool {
        self.shelf.contains_key(path)
    }

    pub fn has_shelved(&self, path: &str, stamp: Stamp) -> bool {
        self.shelf.get(path).is_some_and(|known| known.settled && known.stamp == stamp)
    }

    pub fn indexed_attachments(&self) -> impl Iterator<Item = &Arc<Note>> {
        self.shelf.values().filter_map(|shelved| Some(&shelved.indexed.as_ref()?.0))
    }

    /// Those that are withheld too.
    pub fn attachments(&self) -> impl Iterator<Item = &Arc<str>> {
        let is_one = |entry: &Entry| matches!(entry, Entry::Attachment | Entry::Withheld { .. });
        self.entries.iter().filter(move |(_, entry)| is_one(entry)).map(|(path, _)| path)
    }

    /// Has an attachment indexed as it is now.
    pub fn shelve(&mut self, path: Arc<str>, stamp: Stamp) {
        self.shelf
            .insert(path.clone(), Shelved { stamp, settled: is_settled(stamp), indexed: None })
            .into_iter()
            .for_each(|old| self.unshelve(old));
        if !self.withheld.contains(&path) {
            self.unindexed.insert(path);
        }
    }

    fn unshelve(&mut self, old: Shelved) {
        old.indexed.into_iter().for_each(|(_, slot)| retire(&mut self.parts, slot));
        self.shelf_changes += 1;
    }

    pub fn withheld(&self) -> &HashSet<Arc<str>> {
        &self.withheld
    }

    /// Hides these attachments, and shows all others.
    pub fn withhold(&mut self, paths: HashSet<Arc<str>>, linkable: bool) {
        let old = std::mem::replace(&mut self.withheld, paths.clone());
        for path in old.symmetric_difference(&paths) {
            let is_withheld = paths.contains(path);
            let entry = if is_withheld { Entry::Withheld { linkable } } else { Entry::Attachment };
            self.follow_in_links(path, Some(&entry));
            self.entries.insert(path.clone(), entry);
            self.unindexed.remove(path);
            if let Some(stamp) = self.shelf.get(path).map(|it| it.stamp) {
                self.shelve(path.clone(), stamp);
            }
        }
    }

    fn follow_in_links(&mut self, path: &Arc<str>, entry: Option<&Entry>) {
        let mut has_same_names = false;
        if let Some(resolver) = self.resolver.get_mut() {
            let [old, new] = [self.entries.get(path), entry].map(|it| it?.target(path));
            has_same_names = old == new;
            if !has_same_names {
                old.iter().for_each(|old| resolver.remove(old));
                new.iter().for_each(|new| resolver.insert(new));
            }
        }
        if let Some(mentions) = self.mentions.get_mut() {
            let both = [self.entries.get(path), entry];
            let [old, new] = both.map(|it| it.map_or(&[][..], |it| it.linked_names(path)));
            mentions.replace(path, old, new);
        }
        self.graph.outdate(has_same_names);
    }

    /// The files that have one of these names in a link.
    fn mentioning(&self, names: &[u32]) -> BTreeSet<&Arc<str>> {
        let all = || Mentions::of(self.entries().map(|(path, it)| (path, it.linked_names(path))));
        let mentions = self.mentions.get_or_init(all);
        names.iter().flat_map(|name| mentions.files(*name)).collect()
    }

    pub fn resolver(&self) -> &Resolver {
        self.resolver.get_or_init(|| {
            let mut resolver = Resolver::default();
            let targets = self.entries.iter().filter_map(|(path, entry)| entry.target(path));
            targets.for_each(|target| resolver.insert(&target));
            resolver
        })
    }

    pub fn graph(&self) -> &Graph {
        let files = self.entries.iter().filter(|(_, entry)| !entry.is_hidden());
        self.graph.get(files.map(|(path, entry)| (path, entry.note())), self.resolver())
    }

    /// The note at a path as its shard holds it, which may be another copy.
    pub fn as_indexed(&self, path: &str) -> Option<&Arc<Note>> {
        let Entry::Note(_, Some(slot)) = self.get(path)? else { return None };
        self.parts.get(&slot.part)?.notes.get(slot.doc)
    }

    /// The files whose links these shifts could affect, in order. Canvases and bases are not kept
    /// in the catalogue, so all of them are among these.
    pub fn files_concerned<'a>(&'a self, shifts: &'a [Shift]) -> BTreeSet<&'a Arc<str>> {
        if shifts.is_empty() {
            return BTreeSet::new();
        }
        let targets = shifts.iter().flat_map(|shift| shift.old.iter().chain(&shift.new));
        let mut names: Vec<_> = targets.flat_map(Target::name_hashes).chain([ANY_NAME]).collect();
        names.sort_unstable();
        names.dedup();
        let is_naming =
            |note: &Note| note.linked_names.iter().any(|it| names.binary_search(it).is_ok());
        let moved = shifts.iter().filter_map(|it| it.new.as_ref().and(it.old.as_ref()));
        let moved = moved
            .map(|old| &old.path)
            .filter(|path| self.get(path).and_then(Entry::note).is_some());
        let mut files = self.mentioning(&names);
        files.extend(self.saving.linking(is_naming).chain(moved));
        files
    }

    /// Whether the last whole version of a file is known, and not empty.
    pub fn had_text(&self, path: &str) -> bool {
        let note = self.saving.last_whole(path).or_else(|| self.get(path)?.note());
        note.is_some_and(|note| note.stamp.len > 0)
    }

    /// Every link that leads to a note, with the note that it stands in.
    pub fn links_to<'a>(&'a self, to: &'a Note) -> Vec<(&'a Arc<Note>, Link<'a>)> {
        let names: Vec<_> = to.target().name_hashes().collect();
        let mut found = Vec::new();
        for note in self.mentioning(&names).into_iter().filter_map(|it| self.get(it)?.note()) {
            let leads_here = |(link, hash): &(Link, &u32)| {
                names.contains(hash)
                    && self.resolver().resolve(note.origin(), link.target, link.kind)
                        == Some(&to.path)
            };
            let links = note.links().into_iter().zip(&note.linked_names);
            found.extend(links.filter(leads_here).map(|(link, _)| (note, link)));
        }
        found
    }

    /// Records what is at a path now. A note is not searchable until a shard is attached for it.
    pub fn set(&mut self, path: Arc<str>, mut entry: Option<Entry>) -> Option<Change> {
        let known = self.entries.get(&path).and_then(Entry::note);
        // A note that is not known to be open waits until its save has shown whether it is.
        if known.is_none() && entry.as_ref().and_then(Entry::note).is_some_and(|it| it.undecided) {
            entry = Some(Entry::Private(None));
        }
        self.saving.follow(&path, known, entry.as_ref().and_then(Entry::note));
        self.follow_in_links(&path, entry.as_ref());
        let is_other = |entry: Option<&Entry>| entry.is_some_and(|it| it.note().is_none());
        self.arrangement += u64::from(is_other(entry.as_ref()) || is_other(self.get(&path)));
        self.withheld.remove(&path);
        self.shelf.remove(&path).into_iter().for_each(|old| self.unshelve(old));
        let now = entry.as_ref().and_then(Entry::note).map(|note| note.revision);
        let old = match entry {
            Some(entry) => self.entries.insert(path.clone(), entry),
            None => self.entries.remove(&path),
        };
        if let Some(Entry::Note(_, Some(slot))) = old {
            retire(&mut self.parts, slot);
        }
        if now.is_some() {
            self.unindexed.insert(path.clone());
        } else {
            self.unindexed.remove(&path);
        }
        match (old.as_ref().and_then(Entry::note).map(|note| note.revision), now) {
            (before, now) if before == now => None,
            (None, _) => Some(Change::Added(path)),
            (_, None) => Some(Change::Removed(path)),
            _ => Some(Change::Edited(path)),
        }
    }

    /// Starts from cached shards, oldest first.
    pub fn restore(shards: Vec<Indexed>, is_note: impl Fn(&str) -> bool) -> Self {
        let mut shelf = BTreeMap::new();
        let entry = |note: &Arc<Note>| {
            let Note { path, stamp, settled, .. } = &**note;
            if is_note(path) {
                return (path.clone(), Entry::Note(note.clone(), None));
            }
            shelf.insert(path.clone(), Shelved { stamp: *stamp, settled: *settled, indexed: None });
            (path.clone(), Entry::Attachment)
        };
        let entries = shards.iter().flat_map(|shard| &shard.notes).map(entry).collect();
        let mut catalogue = Self { entries, shelf, ..Self::default() };
        shards.into_iter().for_each(|shard| catalogue.attach(shard));
        catalogue
    }

    /// Adds a shard. Its documents are live where the catalogue holds the very same text.
    pub fn attach(&mut self, Indexed { shard, notes, file }: Indexed) {
        let part = self.next_part;
        self.next_part += 1;
        let adopt = |(doc, indexed): (usize, &Arc<Note>)| match self.entries.get_mut(&indexed.path)
        {
            Some(Entry::Note(note, slot)) if note.revision == indexed.revision => {
                if note.stamp == indexed.stamp && note.setting == indexed.setting {
                    *note = indexed.clone();
                }
                match slot.replace(Slot { part, doc }) {
                    Some(old) => retire(&mut self.parts, old),
                    None => drop(self.unindexed.remove(&indexed.path)),
                }
                true
            }
            Some(Entry::Attachment) => {
                let shelved = self.shelf.get_mut(&indexed.path);
                let Some(shelved) = shelved.filter(|it| it.stamp == indexed.stamp) else {
                    return false;
                };
                match shelved.indexed.replace((indexed.clone(), Slot { part, doc })) {
                    Some((_, old)) => retire(&mut self.parts, old),
                    None => drop(self.unindexed.remove(&indexed.path)),
                }
                self.shelf_changes += 1;
                true
            }
            _ => false,
        };
        let live: Vec<bool> = notes.iter().enumerate().map(adopt).collect();
        let live_count = live.iter().filter(|live| **live).count();
        self.parts.insert(
            part,
            Part { shard: shard.into(), notes: notes.into(), live, live_count, file },
        );
    }

    /// Takes out the shards that no note needs any more.
    pub fn take_dead_parts(&mut self) -> Vec<Part> {
        self.parts.extract_if(.., |_, part| part.live_count == 0).map(|(_, part)| part).collect()
    }

    /// The notes to index again, so that shards stay few and mostly live. A shard is taken only
    /// along with as much other text, so a note is indexed again only a few times.
    pub fn notes_to_compact(&self) -> Vec<ToRead> {
        const TINY_BYTES: u64 = 32 << 10;
        const MAX_JOINED_BYTES: u64 = 8 << 20;
        let bytes = |part: &Part| part.live_notes().map(|note| to_read(note).1 + 100).sum::<u64>();
        let mut parts: Vec<_> = self.parts().map(|part| (bytes(part), part)).collect();
        parts.sort_by_key(|(bytes, _)| *bytes);
        let (wasted, sound): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|(_, part)| part.live_count * 2 < part.notes.len());
        let (mut total, mut merged) = (0, 0);
        for (index, (bytes, _)) in sound.iter().enumerate() {
            if total + bytes > MAX_JOINED_BYTES {
                break;
            }
            if index > 0 && *bytes <= total.max(TINY_BYTES) {
                merged = index + 1;
            }
            total += bytes;
        }
        let chosen = wasted.iter().chain(&sound[..merged]);
        chosen.flat_map(|(_, part)| part.live_notes()).map(to_read).collect()
    }
}

impl Part {
    pub fn live_notes(&self) -> impl Iterator<Item = &Arc<Note>> {
        self.notes.iter().zip(&self.live).filter(|(_, live)| **live).map(|(note, _)| note)
    }
}

fn to_read(note: &Arc<Note>) -> ToRead {
    (note.path.clone(), weight(&note.path, note.stamp.len))
}

fn retire(parts: &mut BTreeMap<u64, Part>, slot: Slot) {
    if let Some(part) = parts.get_mut(&slot.part) {
        part.live[slot.doc] = false;
        part.live_count -= 1;
    }
}
