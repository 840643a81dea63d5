//! What the catalogue remembers of a note, packed so that 100,000 of them load fast and stay small.

use std::ops::Range;
use std::sync::Arc;

use fence::Stamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::loaded::{self, Loaded, Revision};
use crate::page::brief;
use crate::setting::{Origin, Setting, stem};
use crate::target::{Target, name_hash};
use markdown::{LinkKind, Parsed, StretchKind, Tasks};

const MAX_TITLE_CHARS: usize = 200;

#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    pub path: Arc<str>,
    /// Stands for the path where a look-up for every note should not have to follow it.
    pub path_hash: u64,
    pub setting: Setting,
    pub stamp: Stamp,
    /// False if a later change could leave the stamp the same, so the note must be read again.
    pub settled: bool,
    /// Whether another program was still saving it.
    pub saving: bool,
    /// Whether the rest of that save may make it private.
    pub undecided: bool,
    pub revision: Revision,
    /// Some of its bytes could not be read as text.
    pub malformed: bool,
    /// The [`name_hash`] of each link's target, to find backlinks without unpacking every note.
    /// Those of the links in comments come last: only a move looks for them.
    pub linked_names: Box<[u32]>,
    #[serde(with = "serde_bytes")]
    summary: Box<[u8]>,
    #[serde(with = "serde_bytes")]
    links: Box<[u8]>,
    #[serde(with = "serde_bytes")]
    layout: Box<[u8]>,
    /// Empty if it has none.
    #[serde(with = "serde_bytes")]
    tasks: Box<[u8]>,
    /// No task of it is due before this [`day_number`], whatever the vault's settings.
    due_from: i32,
}

/// Where things are in a note's text. A hit in a long note is not worth a parse.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub headings: Vec<Range<usize>>,
    pub fences: Vec<Range<usize>>,
    /// What is not indexed.
    pub encoded: Vec<Range<usize>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Summary<'a> {
    pub title: &'a str,
    pub aliases: Vec<&'a str>,
    pub tags: Vec<&'a str>,
    /// The line at which the frontmatter stops being valid YAML.
    pub broken_yaml: Option<usize>,
    pages: Vec<&'a str>,
    properties: &'a str,
    /// The inline ones, as JSON. Empty if it has none.
    fields: &'a str,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Link<'a> {
    pub kind: LinkKind,
    pub target: &'a str,
    pub fragment: &'a str,
    pub line: usize,
    /// The offset at which it ends, which orders the links of a note.
    pub end: usize,
}

/// Clocks give file times in steps, and two writes within one step get the same stamp.
pub(crate) fn is_settled(stamp: Stamp) -> bool {
    const MILLISECOND: i128 = 1_000_000;
    let is_coarse = i128::from(stamp.changed) % (10 * MILLISECOND) == 0;
    let step = if is_coarse { 2_100 * MILLISECOND } else { 20 * MILLISECOND };
    (jiff::Timestamp::now().as_nanosecond() - i128::from(stamp.changed)).abs() > step
}

/// The same in every release.
pub(crate) fn short_hash(text: &str) -> u64 {
    u64::from_le_bytes(Revision::from(blake3::hash(text.as_bytes())).0)
}

pub(crate) fn title<'a>(path: &'a str, parsed: &'a Parsed) -> std::borrow::Cow<'a, str> {
    text::clip(parsed.title.as_deref().unwrap_or(stem(path)), MAX_TITLE_CHARS)
}

impl Note {
    /// For a note that has changed since the catalogue read it.
    pub fn afresh(loaded: &Loaded) -> Self {
        let parsed = loaded.origin().parse(&loaded.text);
        Self::new(loaded.path.clone(), loaded, false, &parsed, &Layout::of(&loaded.text, &parsed))
    }

    pub fn new(
        path: Arc<str>,
        loaded: &Loaded,
        settled: bool,
        parsed: &Parsed,
        layout: &Layout,
    ) -> Self {
        // Asking about writers takes several system calls, and most notes are old.
        let is_fresh =
            loaded.bytes.is_empty() || loaded.age() < jiff::SignedDuration::from_secs(10);
        let saving = is_fresh && loaded.is_being_saved();
        let Target { setting, pages, .. } =
            Target::new(path.clone(), loaded.setting.clone(), parsed);
        let fields = Some(parsed.field_values(&loaded.text)).filter(|fields| !fields.is_empty());
        let summary = Summary {
            title: &title(&path, parsed),
            aliases: parsed.aliases.iter().map(String::as_str).collect(),
            tags: parsed.tags.iter().map(String::as_str).collect(),
            broken_yaml: parsed.error.as_ref().map(|error| error.line),
            pages: pages.iter().map(String::as_str).collect(),
            properties: &serde_json::to_string(&parsed.properties).unwrap_or_default(),
            fields: &fields.map(|fields| Value::Object(fields).to_string()).unwrap_or_default(),
        };
        let links = parsed.links.iter().filter(|link| !link.target.is_empty());
        let (commented, links): (Vec<_>, Vec<_>) = links.partition(|link| link.in_comment);
        let linked_names = links.iter().chain(&commented).map(|link| name_hash(&link.target));
        let within = parsed.links.iter().filter(|link| link.target.is_empty() && !link.in_comment);
        let links: Vec<_> = (links.iter().copied().chain(within))
            .map(|markdown::Link { kind, target, fragment, line, span, .. }| Link {
                kind: *kind,
                target,
                fragment: fragment.as_deref().unwrap_or_default(),
                line: *line,
                end: span.end,
            })
            .collect();
        Self {
            stamp: loaded.stamp,
            settled: settled && !saving,
            saving,
            undecided: saving && markdown::is_undecided(&loaded.text) && loaded.is_being_written(),
            setting,
            layout: pack(layout),
            tasks: if parsed.tasks.items.is_empty() { Box::default() } else { pack(&parsed.tasks) },
            due_from: due_from(&parsed.tasks),
            revision: loaded.revision(),
            malformed: loaded.malformed,
            linked_names: linked_names.collect(),
            summary: pack(&summary),
            links: pack(&links),
            path_hash: short_hash(&path),
            path: path.clone(),
        }
    }

    pub fn modified(&self) -> jiff::Timestamp {
        loaded::time(self.stamp.modified)
    }

    pub fn origin(&self) -> Origin<'_> {
        Origin { path: &self.path, setting: &self.setting }
    }

    pub fn target(&self) -> Target {
        let mut target =
            Target { path: self.path.clone(), setting: self.setting.clone(), pages: Vec::new() };
        if self.setting.dialect == markdown::Dialect::Logseq {
            target.pages.extend(self.summary().pages.into_iter().map(str::to_owned));
        }
        target
    }

    /// Whether this is what was read.
    pub fn is(&self, loaded: &Loaded) -> bool {
        (self.settled && loaded.stamp == self.stamp) || loaded.revision() == self.revision
    }

    pub fn layout(&self, loaded: &Loaded) -> Layout {
        match self.is(loaded) {
            true => postcard::from_bytes(&self.layout).unwrap_or_default(),
            false => Layout::of(&loaded.text, &loaded.origin().parse(&loaded.text)),
        }
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    /// False only if every date of its tasks is plain to read, and later.
    pub fn may_be_due_by(&self, day: Date) -> bool {
        self.due_from <= day_number(day)
    }

    pub fn tasks(&self) -> Tasks<&str> {
        postcard::from_bytes(&self.tasks).unwrap_or_default()
    }

    pub fn summary(&self) -> Summary<'_> {
        postcard::from_bytes(&self.summary).unwrap_or_default()
    }

    /// The links to other notes and files, without those in comments.
    pub fn links(&self) -> Vec<Link<'_>> {
        let mut links = self.all_links();
        links.retain(|link| !link.target.is_empty());
        links
    }

    /// Those, and then the links within the note.
    pub fn all_links(&self) -> Vec<Link<'_>> {
        postcard::from_bytes(&self.links).unwrap_or_default()
    }
}

impl Layout {
    pub fn of(text: &str, parsed: &Parsed) -> Self {
        let fences = parsed.stretches.iter().filter(|it| it.kind == StretchKind::Fence);
        Self {
            headings: parsed.headings.iter().map(|it| it.span.clone()).collect(),
            fences: fences.map(|it| it.span.clone()).collect(),
            encoded: parsed.encoded_spans(text),
        }
    }

    /// The words of the last heading that starts at or before `at`.
    pub fn heading_above(&self, text: &str, at: usize) -> Option<String> {
        let above = self.headings.partition_point(|it| it.start <= at).checked_sub(1)?;
        let mut alone = markdown::outline_of_headings(text, &self.headings[above..=above])?;
        Some(brief(&alone.headings.pop()?.text))
    }
}

impl Summary<'_> {
    pub fn properties(&self) -> Map<String, Value> {
        serde_json::from_str(self.properties).unwrap_or_default()
    }

    pub fn fields(&self) -> Map<String, Value> {
        serde_json::from_str(self.fields).unwrap_or_default()
    }

    /// A key that is both has all its values, the frontmatter's first.
    pub fn properties_and_fields(&self) -> Map<String, Value> {
        let mut all = self.properties();
        if !self.fields.is_empty() {
            let spellings: foldhash::HashMap<_, _> =
                all.keys().map(|key| (text::fold(key), key.clone())).collect();
            for (key, value) in self.fields() {
                let key = spellings.get(&text::fold(&key)).unwrap_or(&key);
                markdown::add_value(&mut all, key, value);
            }
        }
        all
    }
}

fn day_number(day: Date) -> i32 {
    i32::from(day.year()) * 400 + i32::from(day.day_of_year())
}

fn due_from(tasks: &Tasks<String>) -> i32 {
    let day = |written: &String| written.parse().ok().filter(|_| !tasks.is_board);
    let dates = tasks.items.iter().filter_map(|task| task.due.as_ref());
    dates.map(|written| day(written).map_or(i32::MIN, day_number)).min().unwrap_or(i32::MAX)
}

fn pack(value: &impl Serialize) -> Box<[u8]> {
    postcard::to_stdvec(value).unwrap_or_default().into()
}
