//! Searching and listing: rank, filter, sort, then look at each hit on disk.

use std::sync::Arc;

use fence::Follow;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::attachments::Passage;
use super::hints;
use super::ranking::{Candidate, Ranked};
use super::selection::{Filters, Gauge, Selection};
use super::templates::Templates;
use crate::catalogue::Entry;
use crate::error::Result;
use crate::filter::Key;
use crate::meaning::Meaning;
use crate::note::Note;
use crate::page::{self, Cursor, Room, brief, in_one_line};
use crate::preferences::Preferences;
use crate::setting::{name, stem, without_extension};
use crate::snapshot::Snapshot;
use search::{Nearest, Query};

const DEFAULT_HITS: usize = 10;
const MAX_HITS: usize = 100;
/// On the first page, when no note is near the question.
const WEAK_HITS: usize = 5;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct FindRequest {
    /// Words, a whole question, a title or an "exact phrase". Not every word has to match, and typos are
    /// corrected
    pub query: String,
    /// A note: find others like it
    pub like: String,
    /// Only notes in or below this folder
    pub folder: String,
    /// Only notes with all these tags, or tags nested in them
    pub tags: Vec<String>,
    /// Conditions on properties or inline fields that must all hold: status=open, rating>=4,
    /// due<2027-02-01, due<=today+7d, modified>=today-2w, author~ann (contains), status!=done,
    /// path!~Old/, due (is set), !due, file.linksTo=Note. Counts: file.backlinks=0 (nothing links
    /// to it), file.links, file.brokenLinks, file.size
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// Properties to return with each hit, modified or file.backlinks and its like
    pub fields: Vec<String>,
    /// path, modified, a property or a count; put - in front for descending. Default: relevance
    pub sort: String,
    /// Hits to return: default 10, at most 100, and fewer if the page is full
    pub limit: Option<usize>,
    /// nextCursor of the last result; repeat the other arguments
    pub cursor: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    pub hits: Vec<Hit>,
    pub total: usize,
    /// The share of the notes that have vectors. None with no model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meaning: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<Correction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Hit {
    pub path: Arc<str>,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Map<String, Value>>,
}

#[derive(Serialize)]
pub struct Correction {
    pub typed: String,
    pub corrected: String,
}

impl FindRequest {
    pub(crate) fn is_listing(&self) -> bool {
        self.query.trim().is_empty() && self.like.trim().is_empty()
    }
}

impl Snapshot<'_> {
    pub(crate) fn find(&self, request: &FindRequest, meaning: Option<&Meaning>) -> Result<Found> {
        let FindRequest { folder, tags, conditions, sort, .. } = request;
        let filters = Filters { folder, tags, conditions, sort };
        let mut selection = Selection::new(self, filters)?;
        let (catalogue, is_listing) = (&*self.catalogue, request.is_listing());
        let cursor = Cursor::about((&request.query, &request.like, filters));
        let start = cursor.position(request.cursor.as_deref())?;

        let mut question = self.question(&request.query, &request.like)?;
        let meaning = meaning.map(|meaning| meaning.of(catalogue));
        let Ranked { mut candidates, is_by_meaning, is_weak } = if is_listing {
            let notes = catalogue.notes().chain(self.listed_attachments(conditions, &selection));
            let candidates =
                notes.filter_map(|it| Candidate::admit(it, 0.0, &mut selection)).collect();
            Ranked { candidates, ..Ranked::default() }
        } else {
            self.rank(&mut question, &mut selection, meaning.as_ref())?
        };
        let query = question.query;
        let most = if is_weak && start == 0 { WEAK_HITS } else { MAX_HITS };
        let limit = request.limit.unwrap_or(DEFAULT_HITS).clamp(1, most);
        // The words of a question in another language are neither missed nor misspelt.
        let is_translated = is_by_meaning && !is_weak && query.is_strange();
        let mut batch = self.source.fence.batch();
        let total = candidates.len();
        let warning = page::joined([
            (is_weak && total > 0).then(|| {
                "No note is close to the question, in words or in meaning. These may not answer it.".into()
            }),
            hints::gaps(query.gaps(), is_by_meaning).filter(|_| !is_translated),
            hints::malformed_notes(catalogue, &request.query, |it| {
                selection.is_in_folder(&it.path)
            }),
            selection.warning(total)?,
            (!is_listing).then(|| self.unsearched(&selection, total > 0)).flatten(),
            self.leave_out_templates(&mut batch, request, &selection, &mut candidates)?,
        ]);
        let mut found = Found {
            warning,
            meaning: meaning.as_ref().map(|it| it.view.share),
            total: candidates.len(),
            ..Found::default()
        };
        let end = start.saturating_add(limit).min(found.total);
        put_first(&mut candidates, end);
        let query = (!is_listing).then_some(&query);
        let fields = &request.fields;
        let gauge = Gauge::new(self, fields.iter().map(|name| Key::of_field(name)).collect())?;
        let corrections = query
            .filter(|_| !is_translated)
            .map(Query::corrections)
            .unwrap_or_default()
            .iter()
            .cloned();
        found.corrections =
            corrections.map(|(typed, corrected)| Correction { typed, corrected }).collect();
        let (mut room, mut next) = (Room::of_page(), start);
        room.charge(&found);
        while next < end {
            let note = candidates[next].note;
            let nearest = meaning.as_ref().and_then(|it| candidates[next].nearest(&it.table));
            let mut hit = self.hit(&mut batch, note, query, nearest.as_ref())?;
            if let Some(hit) = hit.as_mut().filter(|_| !fields.is_empty()) {
                let values = fields.iter().zip(gauge.values(note));
                let values = values.filter_map(|(name, value)| Some((name.clone(), value?)));
                hit.properties = Some(page::some_properties(values));
            }
            if !room.charge(&hit) && next > start {
                break;
            }
            found.hits.extend(hit);
            next += 1;
        }
        found.next_cursor = (next < found.total).then(|| cursor.at(next));
        Ok(found)
    }

    /// Keeps those that were asked for by folder, path or name, and all in a plain listing.
    fn leave_out_templates(
        &self,
        batch: &mut fence::Batch,
        request: &FindRequest,
        selection: &Selection,
        candidates: &mut Vec<Candidate>,
    ) -> Result<Option<String>> {
        if request.is_listing() && !selection.has_tests() || selection.names_paths() {
            return Ok(None);
        }
        let top = batch.resolve(&self.source.root, Follow::Nothing)?.folder()?;
        let templates =
            Templates::of(&Preferences::of(&top), "").unless_in(selection.folder.as_deref());
        let (catalogue, asked) =
            (&*self.catalogue, text::fold(request.query.trim().trim_matches('"')));
        let is_named = |note: &Note| {
            let (path, summary) = (&*note.path, note.summary());
            let names = [
                path,
                without_extension(path).unwrap_or(path),
                name(path),
                stem(path),
                summary.title,
            ];
            names.iter().chain(&summary.aliases).any(|name| text::fold(name) == asked)
        };
        // By address, so that no other candidate has to be followed.
        let paths = templates.0.iter().flat_map(|path| catalogue.at_or_below(path));
        let copies = paths
            .flat_map(|it| [catalogue.get(it).and_then(Entry::note), catalogue.as_indexed(it)]);
        let addresses: foldhash::HashSet<_> = copies.flatten().map(Arc::as_ptr).collect();
        let mut left_out = Vec::new();
        if !addresses.is_empty() {
            candidates.retain(|Candidate { note, .. }| {
                let stays = !addresses.contains(&Arc::as_ptr(note)) || is_named(note);
                left_out.extend((!stays).then_some(&*note.path));
                stays
            });
        }
        Ok(left_out.iter().min().map(|first| {
            format!(
                "Left out {} template(s), such as {}. Their folder or name finds them.",
                left_out.len(),
                brief(first)
            )
        }))
    }

    /// None if the note has gone or turned private since it was indexed.
    fn hit(
        &self,
        batch: &mut fence::Batch,
        note: &Note,
        query: Option<&Query>,
        nearest: Option<&Nearest>,
    ) -> Result<Option<Hit>> {
        if self.catalogue.is_shelved(&note.path) {
            return Ok(self.passage(note, query, nearest)?.map(
                |Passage { heading, line, snippet }| {
                    let (path, title) = (note.path.clone(), note.summary().title.into());
                    Hit { path, title, heading, line, snippet, properties: None }
                },
            ));
        }
        let Some(loaded) = self.reread_in(batch, note)? else { return Ok(None) };
        let summary = note.summary();
        let mut hit = Hit {
            path: note.path.clone(),
            title: summary.title.into(),
            heading: None,
            line: None,
            snippet: None,
            properties: None,
        };
        if let Some(query) = query {
            let (mut layout, dialect) = (note.layout(&loaded), note.setting.dialect);
            let text = &*markdown::blanked(&loaded.text, &layout.encoded);
            let starts: Vec<_> = layout.headings.iter().map(|span| span.start).collect();
            let body_start = markdown::frontmatter::split(&loaded.text, dialect).body_start;
            let located = search::locate(query, text, body_start, &starts, nearest);
            layout.fences.push(0..body_start);
            let mut snippet =
                markdown::snippet(text, located.passage, located.offset, &layout.fences, dialect);
            // In a note that is a record, the answer is among the properties beside the match.
            if located.offset < body_start || snippet.is_empty() {
                let rest = text.get(located.offset..).unwrap_or_default();
                let matched = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
                let record = in_one_line(&summary.properties());
                if !record.is_empty() && record.contains(matched) {
                    snippet = record;
                }
            }
            hit.heading = layout.heading_above(&loaded.text, located.offset);
            hit.line = Some(
                1 + memchr::memchr_iter(
                    b'\n',
                    &text.as_bytes()[..located.offset.min(text.len().saturating_sub(1))],
                )
                .count(),
            );
            hit.snippet = Some(snippet).filter(|snippet| !snippet.is_empty());
        }
        Ok(Some(hit))
    }
}

/// Sorts the best `count` to the front, and leaves the rest in no order.
fn put_first(candidates: &mut [Candidate], count: usize) {
    let order = |a: &Candidate, b: &Candidate| a.key.cmp(&b.key).then_with(|| a.by_score(b));
    if count < candidates.len() {
        candidates.select_nth_unstable_by(count, order);
    }
    candidates[..count].sort_unstable_by(order);
}
