//! Reading a note, a section or a range of lines.

use std::ops::Range;
use std::sync::Arc;

use fence::Follow;
use serde::{Deserialize, Serialize};
use text::Lines;

use crate::attachment::Content;
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::loaded::{Loaded, Revision};
use crate::note::Note;
use crate::page::{Cursor, brief, first_page};
use crate::snapshot::Snapshot;
use crate::source::{Outcome, Source};

#[derive(Deserialize, schemars::JsonSchema)]
pub struct ReadRequest {
    /// Its path in the vault, or its name or alias as in a wikilink; or daily:today, daily:yesterday,
    /// daily:2027-01-04, weekly:today, monthly:today
    pub note: Option<String>,
    /// In place of note, to read several. Each may end in #Section
    #[serde(default)]
    pub notes: Vec<String>,
    /// A heading, Parent#Child or ^block-id; page=3 in a PDF or office file
    pub section: Option<String>,
    /// First line, from 1; within the section if one is given
    pub offset: Option<usize>,
    /// How many lines
    pub limit: Option<usize>,
    /// nextCursor of the last result; repeat the other arguments
    pub cursor: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    pub path: Arc<str>,
    pub revision: String,
    pub text: String,
    pub first_line: usize,
    pub last_line: usize,
    pub total_lines: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// In place of text.
    #[serde(skip)]
    pub picture: Option<documents::Picture>,
}

impl Snapshot<'_> {
    pub fn read(&self, request: &ReadRequest) -> Result<Excerpt> {
        let name = request.note.as_deref().ok_or(Error::NoNoteNamed)?;
        if let Some(attached) = self.open_attachment(name)? {
            let path = attached.path.clone();
            if let Content::Picture(picture) = attached.content {
                return Ok(Excerpt { path, picture: Some(picture), ..Excerpt::default() });
            }
            let (text, section) = attached.text(request.section.as_deref())?;
            return page_of(
                path,
                attached.revision,
                text,
                lines_of(text, section, request)?,
                request,
            );
        }
        let (note, loaded, linked) = self.open_note(name)?;
        excerpt(Some(note), loaded, linked, request)
    }

    /// The path and revision of a note or attachment, and all the text that a request asks of it.
    pub(super) fn asked_text(
        &self,
        name: &str,
        request: &ReadRequest,
    ) -> Result<(Arc<str>, Revision, String)> {
        if let Some(attached) = self.open_attachment(name)? {
            let (text, section) = attached.text(request.section.as_deref())?;
            let text = text[lines_of(text, section, request)?].to_owned();
            return Ok((attached.path, attached.revision, text));
        }
        let (note, loaded, linked) = self.open_note(name)?;
        let text = loaded.text[span_of(Some(note), &loaded, linked, request)?].to_owned();
        Ok((loaded.path.clone(), loaded.revision(), text))
    }

    pub fn read_whole(&self, path: &str) -> Result<String> {
        let loaded = match self.catalogue.get(path) {
            Some(Entry::Note(note, _)) => self.reread(note)?,
            Some(Entry::Unreadable(reason)) => {
                return Err(Error::Unreadable { path: path.into(), reason: reason.clone() });
            }
            _ => None,
        };
        loaded.map(|loaded| loaded.text).ok_or_else(|| Error::NoSuchNote(brief(path)))
    }
}

/// None unless the request gives the exact path of a note that can be served.
pub(crate) fn read_exact(source: &Source, request: &ReadRequest) -> Option<Result<Excerpt>> {
    let child = source.find(request.note.as_deref()?, Follow::Nothing).ok()??;
    let path = source.relative(&child.path());
    match source.is_note(&path).then(|| source.read(&child, None))?.ok()? {
        Outcome::Note(loaded) if !markdown::is_undecided(&loaded.text) => {
            Some(excerpt(None, *loaded, None, request))
        }
        _ => None,
    }
}

fn excerpt(
    known: Option<&Note>,
    loaded: Loaded,
    linked: Option<&str>,
    request: &ReadRequest,
) -> Result<Excerpt> {
    let (path, span) = (loaded.path.clone(), span_of(known, &loaded, linked, request)?);
    let warning = loaded.malformed.then_some(
        "The note is not valid UTF-8. Each \u{fffd} stands for bytes that could not be read.",
    );
    Ok(Excerpt { warning, ..page_of(path, loaded.revision(), &loaded.text, span, request)? })
}

fn page_of(
    path: Arc<str>,
    revision: Revision,
    text: &str,
    span: Range<usize>,
    request: &ReadRequest,
) -> Result<Excerpt> {
    let lines = Lines::new(text);
    let cursor = Cursor::about((revision.to_string(), &span));
    let start = cursor.position(request.cursor.as_deref())?.max(span.start);
    let page = first_page(text.get(start..span.end).ok_or(Error::BadCursor)?);
    let end = start + page.len();
    Ok(Excerpt {
        path,
        revision: revision.to_string(),
        text: page.to_owned(),
        first_line: lines.line_of(start),
        last_line: lines.line_of(end.saturating_sub(1).max(start)),
        total_lines: lines.count(),
        next_cursor: (end < span.end).then(|| cursor.at(end)),
        ..Excerpt::default()
    })
}

/// What a request asks for. `linked` is the section that the note's name gave.
fn span_of(
    known: Option<&Note>,
    loaded: &Loaded,
    linked: Option<&str>,
    request: &ReadRequest,
) -> Result<Range<usize>> {
    let Loaded { text, setting, .. } = loaded;
    let section = request.section.as_deref().or(linked).filter(|name| !name.trim().is_empty());
    // The catalogue knows where the headings are. Blocks, and what to say of a miss, take a parse.
    let by_layout = |name: &str| {
        let note = known.filter(|_| !name.contains('^'))?;
        markdown::outline_of_headings(text, &note.layout(loaded).headings)?.section(name).ok()
    };
    let span = match section {
        Some(name) if let Some(section) = by_layout(name) => section.span,
        Some(name) => markdown::outline(text, setting.dialect).section(name)?.span,
        None => 0..text.len(),
    };
    lines_of(text, span, request)
}

/// The lines that a request asks for, within a section.
fn lines_of(text: &str, mut span: Range<usize>, request: &ReadRequest) -> Result<Range<usize>> {
    if request.offset.is_none() && request.limit.is_none() {
        return Ok(span);
    }
    let lines = Lines::new(text);
    let (top, offset) = (lines.line_of(span.start), request.offset.unwrap_or(1).max(1));
    let first = top.saturating_add(offset - 1);
    if offset > 1 {
        span.start = lines.span(first).start;
        if span.is_empty() {
            return Err(Error::PastTheEnd {
                offset,
                lines: lines.line_of(span.end.saturating_sub(1)) + 1 - top,
            });
        }
    }
    if let Some(limit) = request.limit.filter(|limit| *limit > 0) {
        span.end = lines.span(first.saturating_add(limit)).start.clamp(span.start, span.end);
    }
    Ok(span)
}
