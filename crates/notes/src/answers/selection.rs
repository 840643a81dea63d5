//! The `folder`, `tags`, `where` and `sort` of a request, applied to notes.

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde_json::{Map, Value};

use super::broken::Broken;
use super::hints;
use crate::error::{Error, Result};
use crate::filter::{self, Condition, Facts, File, Key, Outcome, Sort, SortKey};
use crate::graph::Graph;
use crate::lookup::{ambiguous, no_such_folder, split_link};
use crate::note::{Link, Note, Summary};
use crate::page::{self, bounded, brief};
use crate::setting::without_extension;
use crate::snapshot::Snapshot;
use crate::target::name_hash;

/// The arguments, as they were given.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Filters<'a> {
    pub folder: &'a str,
    pub tags: &'a [String],
    pub conditions: &'a [String],
    pub sort: &'a str,
}

pub(super) struct Selection<'a> {
    snapshot: &'a Snapshot<'a>,
    given: Filters<'a>,
    /// Folded, with `/` at the end.
    pub folder: Option<String>,
    conditions: Vec<Condition>,
    aims: Vec<Aim>,
    sort: Option<Sort>,
    gauge: Gauge<'a>,
    /// The notes that were left out only because a value can be read in two ways.
    doubtful: Vec<Arc<str>>,
}

/// A condition on `file.linksTo`.
struct Aim {
    name: String,
    /// None if no file has that name. Links that are written with it count then.
    path: Option<Arc<str>>,
    hashes: Vec<u32>,
    negated: bool,
}

/// Finds out about notes what some keys ask, and no more.
pub(super) struct Gauge<'a> {
    keys: Vec<Key>,
    graph: Option<&'a Graph>,
    broken: Option<Broken<'a>>,
    zone: TimeZone,
}

impl<'a> Gauge<'a> {
    pub fn new(snapshot: &'a Snapshot, keys: Vec<Key>) -> Result<Self> {
        let graph = keys.iter().any(Key::needs_links).then(|| snapshot.catalogue.graph());
        let broken = keys.contains(&Key::BrokenLinks).then(|| snapshot.broken()).transpose()?;
        let zone = if keys.is_empty() { TimeZone::UTC } else { TimeZone::system() };
        Ok(Self { keys, graph, broken, zone })
    }

    fn with_facts<T>(&self, note: &Note, read: impl FnOnce(&Facts) -> T) -> T {
        let needs_properties = self.keys.iter().any(Key::needs_properties);
        let summary = if needs_properties { note.summary() } else { Summary::default() };
        let properties =
            &if needs_properties { summary.properties_and_fields() } else { Map::new() };
        let (path, mut file) = (&*note.path, File { size: note.stamp.len, ..File::default() });
        for key in &self.keys {
            match (key, self.graph, self.broken) {
                (Key::Backlinks, Some(graph), _) => file.backlinks = graph.backlinks(path),
                (Key::Links | Key::LinksTo, Some(graph), _) => {
                    file.links_to = graph.leads(path).collect()
                }
                (Key::BrokenLinks, _, Some(broken)) => file.broken_links = broken.count(note),
                _ => {}
            }
        }
        let (title, modified, zone) = (summary.title, note.modified(), &self.zone);
        read(&Facts { path, title, modified, zone, properties, file })
    }

    /// The value of each key, where the note has one.
    pub fn values(&self, note: &Note) -> Vec<Option<Value>> {
        let value = |key: &Key, facts: &Facts| key.value(facts).as_ref().map(bounded);
        self.with_facts(note, |facts| self.keys.iter().map(|key| value(key, facts)).collect())
    }
}

impl<'a> Selection<'a> {
    pub fn new(snapshot: &'a Snapshot, given: Filters<'a>) -> Result<Self> {
        let folder = snapshot.source.relative(given.folder.trim().as_ref());
        let folder = folder.trim_start_matches("./").trim_matches('/');
        let folder = (!matches!(folder, "" | ".")).then(|| text::fold(folder) + "/");
        let (mut conditions, mut aims) = (Vec::new(), Vec::new());
        for written in given.conditions {
            let condition = Condition::parse(written)?;
            match condition.sought_link() {
                Some((name, negated)) => aims.push(Aim::new(snapshot, name, negated)?),
                None => conditions.push(condition),
            }
        }
        let sort =
            Some(given.sort.trim()).filter(|it| !it.is_empty()).map(Sort::parse).transpose()?;
        let keys = conditions.iter().map(Condition::key).chain(sort.iter().map(Sort::by));
        let gauge = Gauge::new(snapshot, keys.cloned().collect())?;
        Ok(Self { snapshot, given, folder, conditions, aims, sort, gauge, doubtful: Vec::new() })
    }

    /// Whether it has to look at a note at all.
    pub fn is_trivial(&self) -> bool {
        self.folder.is_none() && self.sort.is_none() && !self.has_tests()
    }

    pub fn is_sorted(&self) -> bool {
        self.sort.is_some()
    }

    pub fn has_tests(&self) -> bool {
        !self.given.tags.is_empty() || !self.given.conditions.is_empty()
    }

    /// Whether a condition asks for certain paths.
    pub fn names_paths(&self) -> bool {
        self.conditions.iter().any(Condition::names_paths)
    }

    pub fn is_in_folder(&self, path: &str) -> bool {
        self.folder.as_ref().is_none_or(|folder| text::fold(path).starts_with(folder))
    }

    /// Whether each wanted tag is among these.
    pub fn has_tags<'t>(&self, tags: impl Iterator<Item = &'t &'t str> + Clone) -> bool {
        self.given.tags.iter().all(|wanted| tags.clone().any(|it| filter::tag_matches(it, wanted)))
    }

    /// If the note passes, its place in the order that was asked for.
    pub fn admit(&mut self, note: &Note) -> Option<Option<SortKey>> {
        (self.given.tags.is_empty() || self.has_tags(note.summary().tags.iter())).then_some(())?;
        self.admit_with_any_tags(note)
    }

    pub fn admit_with_any_tags(&mut self, note: &Note) -> Option<Option<SortKey>> {
        let is_met = |aim: &Aim| aim.is_linked_from(self.snapshot, note) != aim.negated;
        (self.is_in_folder(&note.path) && self.aims.iter().all(is_met)).then_some(())?;
        if self.gauge.keys.is_empty() {
            return Some(None);
        }
        let (is_doubtful, key) = self.gauge.with_facts(note, |facts| {
            let mut is_doubtful = false;
            for condition in &self.conditions {
                match condition.matches(facts) {
                    Outcome::No => return None,
                    Outcome::Ambiguous => is_doubtful = true,
                    Outcome::Yes => {}
                }
            }
            Some((is_doubtful, self.sort.as_ref().map(|sort| sort.key(facts))))
        })?;
        self.doubtful.extend(is_doubtful.then(|| note.path.clone()));
        (!is_doubtful).then_some(key)
    }

    /// What to tell the caller about a result of `total` items. Fails if the folder has no notes.
    pub fn warning(&mut self, total: usize) -> Result<Option<String>> {
        let (catalogue, given) = (&*self.snapshot.catalogue, self.given);
        if total == 0
            && self.folder.is_some()
            && !catalogue
                .notes()
                .chain(catalogue.indexed_attachments())
                .any(|note| self.is_in_folder(&note.path))
        {
            return Err(no_such_folder(catalogue, given.folder));
        }
        self.doubtful.sort_unstable();
        let (count, some) = (self.doubtful.len(), page::some_of(&self.doubtful));
        let missing = self.aims.iter().find(|aim| aim.path.is_none());
        Ok(page::joined([
            (count > 0).then(|| format!("Left out {count} note(s) whose date or number is ambiguous or unreadable; write it as YYYY-MM-DD, or as 1234.5: {some}.")),
            missing.map(|aim| format!("There is no note \"{}\", so only broken links can lead there.", brief(&aim.name))),
            hints::unknown_names(catalogue, given.tags, &self.gauge.keys),
        ]))
    }
}

impl Aim {
    fn new(snapshot: &Snapshot, name: &str, negated: bool) -> Result<Self> {
        let (catalogue, name) = (&*snapshot.catalogue, split_link(name).0);
        let name = name.split('|').next().unwrap_or(name);
        let (path, hashes) = match snapshot.named(name) {
            Ok((note, _)) => (Some(note.path.clone()), note.target().name_hashes().collect()),
            Err(error @ (Error::Ambiguous { .. } | Error::BadPeriod(_) | Error::Fence(_))) => {
                return Err(error);
            }
            Err(_) => match catalogue.resolver().candidates(name)[..] {
                [] => (None, vec![name_hash(name)]),
                [file] => (Some(file.clone()), vec![name_hash(file)]),
                ref files => return Err(ambiguous(name, files.iter().map(|it| &***it).collect())),
            },
        };
        Ok(Self { name: name.into(), path, hashes, negated })
    }

    fn is_linked_from(&self, snapshot: &Snapshot, note: &Note) -> bool {
        let bare = |name: &str| text::fold(without_extension(name).unwrap_or(name));
        let leads_here = |(link, hash): (&Link, &u32)| {
            let resolver = snapshot.catalogue.resolver();
            self.hashes.contains(hash)
                && resolver.resolve(note.origin(), link.target, link.kind) == self.path.as_ref()
                && (self.path.is_some() || bare(link.target) == bare(&self.name))
        };
        self.hashes.iter().any(|hash| note.linked_names.contains(hash))
            && self.path.as_ref() != Some(&note.path)
            && note.links().iter().zip(&note.linked_names).any(leads_here)
    }
}
