//! Attachments in answers: finding one by name, reading it, and showing it as a hit.

use std::ops::Range;
use std::sync::Arc;

use documents::Document;
use fence::Follow;
use markdown::Dialect;
use search::{Nearest, Query};

use super::selection::Selection;
use crate::attachment::{AtHand, Content, Fault, Format};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::loaded::Revision;
use crate::lookup::{ambiguous, split_link};
use crate::note::Note;
use crate::page::{self, brief};
use crate::snapshot::Snapshot;

pub(super) struct Attached<'a> {
    pub path: Arc<str>,
    pub revision: Revision,
    pub content: Content,
    /// The section that its name gave.
    pub linked: Option<&'a str>,
}

/// Where in an attachment a query is answered.
#[derive(Default)]
pub(super) struct Passage {
    pub heading: Option<String>,
    pub line: Option<usize>,
    pub snippet: Option<String>,
}

impl Snapshot<'_> {
    /// None unless `name` means an attachment that this server reads.
    pub(super) fn open_attachment<'a>(&self, name: &'a str) -> Result<Option<Attached<'a>>> {
        let Some(attachments) = &self.source.attachments else { return Ok(None) };
        let Some((path, linked)) = self.attachment_meant(name)? else { return Ok(None) };
        let Some(file) = self.source.find(path, Follow::Nothing)? else { return Ok(None) };
        match attachments.read(path, &file) {
            Ok((key, content)) => Ok(Some(Attached {
                path: path.clone(),
                revision: Revision(key.0),
                content,
                linked,
            })),
            Err(Fault::Fence(fence::Error::NotFound)) => Ok(None),
            Err(fault) => {
                Err(Error::Unreadable { path: path.to_string(), reason: fault.to_string() })
            }
        }
    }

    /// None unless `name` means an attachment that is searched.
    pub(super) fn indexed_attachment(&self, name: &str) -> Result<Option<&Arc<Note>>> {
        let Some((path, _)) = self.attachment_meant(name)? else { return Ok(None) };
        Ok(self.catalogue.indexed_attachments().find(|it| it.path == *path))
    }

    /// What to say if a name means an attachment. `a.pdf` then does not stand for `a.pdf.md`.
    pub(crate) fn not_a_note(&self, name: &str) -> Option<Error> {
        Some(match self.attachment_meant(name) {
            Ok(found) if self.source.attachments.is_some() => {
                Error::IsAttachment(found?.0.to_string())
            }
            Ok(found) => Error::NeedsAttachments(found?.0.to_string()),
            Err(error) => error,
        })
    }

    fn attachment_meant<'a>(&self, name: &'a str) -> Result<Option<(&Arc<str>, Option<&'a str>)>> {
        // A file's own name may have `#` or brackets in it.
        for (name, section) in [(name, None), split_link(name)] {
            // A path that leaves the vault must not be mistaken for a namesake inside it.
            if Format::of(name).is_none() || name.split(['/', '\\']).any(|part| part == "..") {
                continue;
            }
            let mut found =
                self.catalogue.resolver().candidates(&self.source.relative(name.as_ref()));
            found.retain(|path| matches!(self.catalogue.get(path), Some(Entry::Attachment)));
            match found[..] {
                [] => {}
                [path] => return Ok(Some((path, section))),
                _ => return Err(ambiguous(name, found.iter().map(|it| &***it).collect())),
            }
        }
        Ok(None)
    }

    /// None if the file has gone. It never waits for extraction.
    pub(super) fn passage(
        &self,
        note: &Note,
        query: Option<&Query>,
        nearest: Option<&Nearest>,
    ) -> Result<Option<Passage>> {
        let file = self.source.find(&note.path, Follow::Nothing)?;
        let stamp = file.as_ref().and_then(|file| file.meta().ok()).map(|meta| meta.stamp());
        if stamp != Some(note.stamp) {
            self.distrust(&note.path);
        }
        let Some((file, stamp)) = file.zip(stamp) else { return Ok(None) };
        let Some((attachments, query)) = self.source.attachments.as_ref().zip(query) else {
            return Ok(Some(Passage::default()));
        };
        let locate = |text: &str, starts: &[usize]| {
            let located = search::locate(query, text, 0, starts, nearest);
            let before = &text.as_bytes()[..located.offset.min(text.len().saturating_sub(1))];
            let line = Some(1 + memchr::memchr_iter(b'\n', before).count());
            let snippet =
                markdown::snippet(text, located.passage, located.offset, &[], Dialect::Unmarked);
            let snippet = Some(snippet).filter(|it| !it.is_empty());
            (located.offset, Passage { heading: None, line, snippet })
        };
        Ok(Some(match attachments.at_hand(&note.path, &file, stamp) {
            AtHand::Text(_, Content::Plain(text)) => locate(&text, &[]).1,
            AtHand::Text(_, Content::Document(document)) => {
                let (offset, passage) = locate(document.text(), document.starts());
                let heading = format!("{}={}", document.unit(), document.page_at(offset).max(1));
                Passage { heading: Some(heading), ..passage }
            }
            AtHand::Failed(_, reason) => Passage {
                snippet: Some(brief(&format!("(Found by its name alone: {reason}.)"))),
                ..Passage::default()
            },
            _ => Passage::default(),
        }))
    }

    /// A listing is of notes, unless it asks for attachments: by an extension, as in `path~.pdf`,
    /// or by a folder that has nothing else.
    pub(super) fn listed_attachments(
        &self,
        conditions: &[String],
        selection: &Selection,
    ) -> impl Iterator<Item = &Arc<Note>> + use<'_> {
        let names_format = |it: &String| Format::of(it.trim()).is_some();
        let is_asked = self.source.attachments.is_some()
            && (selection.names_paths() && conditions.iter().any(names_format)
                || !self.catalogue.notes().any(|note| selection.is_in_folder(&note.path)));
        self.catalogue.indexed_attachments().take_while(move |_| is_asked)
    }

    /// What a search could not look at. Files that gave no text matter only if nothing was found.
    pub(super) fn unsearched(&self, selection: &Selection, has_hits: bool) -> Option<String> {
        let among = |is_wanted: fn(&Note) -> bool| {
            let all = self.catalogue.indexed_attachments();
            let wanted = all.filter(|note| is_wanted(note) && selection.is_in_folder(&note.path));
            Vec::from_iter(wanted.map(|note| note.path.clone()))
        };
        let (outstanding, failed) = (among(Note::is_outstanding), among(Note::has_failed));
        if !outstanding.is_empty() {
            return Some(format!(
                "The text of {} attachment(s) is still being extracted, so only their names were searched. Search again shortly.",
                outstanding.len()
            ));
        }
        (!has_hits && !failed.is_empty()).then(|| {
            format!(
                "{} attachment(s) gave no text, so only their names were searched; read_note says why: {}.",
                failed.len(),
                page::some_of(&failed)
            )
        })
    }
}

impl Attached<'_> {
    /// Its text, and the part of that which a section names.
    pub fn text(&self, section: Option<&str>) -> Result<(&str, Range<usize>)> {
        let refuse = |why: String| Error::Unreadable { path: self.path.to_string(), reason: why };
        let section = section.or(self.linked).filter(|name| !name.trim().is_empty());
        match (&self.content, section) {
            (Content::Picture(_), _) => {
                Err(refuse("it is a picture. Ask for it alone, as `note`".into()))
            }
            // A base's views and a canvas's cards are short, and come together.
            (Content::Plain(text), _) => Ok((text, 0..text.len())),
            (Content::Document(document), None) => Ok((document.text(), 0..document.text().len())),
            (Content::Document(document), Some(name)) => {
                Ok((document.text(), page_span(document, name, &self.path)?))
            }
        }
    }
}

fn page_span(document: &Document, name: &str, path: &str) -> Result<Range<usize>> {
    document.page_named(name).and_then(|page| document.span(page)).ok_or_else(|| {
        let (unit, count) = (document.unit(), document.starts().len());
        Error::NoSuchPage { path: path.into(), name: brief(name), unit, count }
    })
}
