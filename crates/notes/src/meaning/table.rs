//! The vectors of each note, and which text they are made from.

use std::ops::Range;
use std::sync::Arc;

use embedding::Vector;
use markdown::{Dialect, Parsed, Passage};

use crate::attachment::{AtHand, Content};
use crate::catalogue::Catalogue;
use crate::error::Result;
use crate::loaded::Revision;
use crate::note::{Note, short_hash};
use crate::page::in_one_line;
use crate::setting::{name, stem};
use crate::snapshot::Snapshot;

/// Of one note: about a megabyte, and half a minute's work.
const MAX_PASSAGES: usize = 1000;
/// With less text than this, a note is a record, and its properties say what it is about.
const RECORD_BYTES: usize = 500;

/// By the hash of the path.
#[derive(Clone, Default)]
pub(crate) struct Table(pub(super) foldhash::HashMap<u64, Embedded>);

/// The passages of one version of a note.
#[derive(Clone)]
pub(crate) struct Embedded {
    pub(super) path: Arc<str>,
    pub(super) revision: Revision,
    /// A long note is made over several rounds.
    pub(super) is_whole: bool,
    /// The hash of each one's words, by which any note can take its vector over.
    pub(super) keys: Arc<[u64]>,
    pub spans: Arc<[Range<usize>]>,
    pub vectors: Arc<[Vector]>,
}

impl FromIterator<Embedded> for Table {
    fn from_iter<I: IntoIterator<Item = Embedded>>(notes: I) -> Self {
        let mut table = Self::default();
        table.add(notes);
        table
    }
}

impl Table {
    pub(super) fn add(&mut self, notes: impl IntoIterator<Item = Embedded>) {
        self.0.extend(notes.into_iter().map(|note| (short_hash(&note.path), note)));
    }

    /// Never those of another version, which may have said what this one no longer does.
    pub fn of(&self, note: &Note) -> Option<&Embedded> {
        self.0.get(&note.path_hash).filter(|it| it.revision == note.revision)
    }

    /// The files that have text, each with whether all its vectors are made.
    pub fn standing<'a>(
        &self,
        catalogue: &'a Catalogue,
    ) -> impl Iterator<Item = (&'a Arc<Note>, bool)> {
        let has_text =
            |it: &&Arc<Note>| it.is_outstanding() || it.key().is_some() && !it.has_failed();
        let files = catalogue.notes().chain(catalogue.indexed_attachments().filter(has_text));
        files.map(|note| (note, self.of(note).is_some_and(|it| it.is_whole)))
    }

    /// The share of them that are done, rounded down so that 1 means all.
    pub fn share(&self, catalogue: &Catalogue) -> f64 {
        let count = |(done, all), (_, is_done)| (done + u64::from(is_done), all + 1);
        let (done, all) = self.standing(catalogue).fold((0, 0), count);
        (done * 1000).checked_div(all).map_or(1.0, |thousandths| thousandths as f64 / 1000.0)
    }
}

/// Read through the fence. None if the file is no longer what the catalogue holds, or may yet turn
/// out to be private.
pub(crate) fn passages_of(snapshot: &Snapshot, note: &Note) -> Result<Option<Vec<Passage>>> {
    if snapshot.catalogue.is_shelved(&note.path) {
        let Some(text) = attachment_text(snapshot, note)? else { return Ok(None) };
        let title = name(&note.path).rsplit_once('.').unwrap_or_default().0;
        let passages =
            Parsed::default().passages(&text, Dialect::Unmarked).take(MAX_PASSAGES).collect();
        return Ok(Some(led_by(title, "", passages)));
    }
    let loaded = snapshot.reread(note)?.filter(|loaded| note.is(loaded) && !note.undecided);
    let Some(loaded) = loaded else { return Ok(None) };
    let parsed = loaded.origin().parse(&loaded.text);
    let passages =
        Vec::from_iter(parsed.passages(&loaded.text, note.setting.dialect).take(MAX_PASSAGES));
    let is_record = passages.iter().map(|it| it.words.len()).sum::<usize>() < RECORD_BYTES;
    let record = if is_record { in_one_line(&parsed.properties) } else { String::new() };
    // Every passage has the title that the text gives. A file's name goes only into the first, so
    // that a rename costs one.
    let title = match &parsed.title {
        Some(title) if passages.is_empty() => title,
        Some(_) => "",
        None => stem(&note.path),
    };
    Ok(Some(led_by(title, &record, passages)))
}

fn attachment_text(snapshot: &Snapshot, note: &Note) -> Result<Option<String>> {
    let file = snapshot.entry(&note.path, fence::Follow::Nothing)?;
    let file = file.filter(|file| file.meta().is_ok_and(|meta| meta.stamp() == note.stamp));
    let Some((attachments, file)) = snapshot.source.attachments.as_ref().zip(file) else {
        return Ok(None);
    };
    Ok(match attachments.at_hand(&note.path, &file, note.stamp) {
        AtHand::Text(_, Content::Plain(text)) => Some(text),
        AtHand::Text(_, Content::Document(document)) => Some(document.text().into()),
        _ => None,
    })
}

/// A name of digits, as of a day or a numbered note, says nothing.
fn led_by(title: &str, record: &str, mut passages: Vec<Passage>) -> Vec<Passage> {
    let lead = [title, record].into_iter().filter(|line| line.contains(char::is_alphabetic));
    let lead = Vec::from_iter(lead).join("\n");
    match passages.first_mut() {
        _ if lead.is_empty() => {}
        // A bare name is close to every short question.
        None if record.is_empty() => {}
        Some(first) => first.words = format!("{lead}\n{}", first.words),
        None => passages.push(Passage { span: 0..0, words: lead }),
    }
    passages
}
