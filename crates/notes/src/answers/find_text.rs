//! Every line that holds a string or matches a pattern. A parallel walk counts the lines of each
//! note, and then only the notes on the page are read again to be quoted.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fence::{Child, Kind, Step, Visitor};
use serde::{Deserialize, Serialize};
use text::{Lines, Pattern, clip_line};

use super::hints;
use super::selection::{Filters, Selection};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::note::Note;
use crate::page::{self, Cursor, Room};
use crate::snapshot::Snapshot;
use crate::source::MAX_NOTE_BYTES;

/// With these, one match fits a page whatever its lines hold.
const MAX_CONTEXT: usize = 10;
const LINE_BYTES: usize = 300;
const CONTEXT_BYTES: usize = 200;
/// The time that matching takes is looked at after each block.
const BLOCK_BYTES: usize = 64 << 10;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TextRequest {
    /// Within one line
    pub text: String,
    /// text is a regular expression
    #[serde(default)]
    pub regex: bool,
    /// Default false
    #[serde(default)]
    pub match_case: bool,
    /// Lines before and after, at most 10
    #[serde(default)]
    pub context: usize,
    /// As in search_notes
    #[serde(default)]
    pub folder: String,
    /// As in search_notes
    #[serde(default)]
    pub tags: Vec<String>,
    /// As in search_notes
    #[serde(default, rename = "where")]
    pub conditions: Vec<String>,
    /// nextCursor of the last result; repeat the other arguments
    pub cursor: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TextMatches {
    pub matches: Vec<TextMatch>,
    pub total: usize,
    /// How many notes have some.
    pub notes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct TextMatch {
    pub path: Arc<str>,
    pub line: usize,
    pub text: String,
    /// The lines next to it, as far as no neighbouring match has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

impl Snapshot<'_> {
    pub fn find_text(&self, request: &TextRequest) -> Result<TextMatches> {
        let TextRequest { text, regex, match_case, folder, tags, conditions, .. } = request;
        let pattern = Pattern::new(text, *regex, !match_case).map_err(crate::Error::Pattern)?;
        let filters = Filters { folder, tags, conditions, sort: "" };
        let cursor = Cursor::about((text, regex, match_case, filters));
        let start = cursor.position(request.cursor.as_deref())?;
        let mut selection = Selection::new(self, filters)?;
        let (mut notes, mut unread, mut attachments) = (Vec::new(), Vec::new(), 0);
        for (path, entry) in self.catalogue.entries() {
            match entry {
                Entry::Note(note, _)
                    if selection.is_trivial() || selection.admit(note).is_some() =>
                {
                    notes.push((&**path, &**note));
                }
                Entry::Unreadable(_) if selection.is_in_folder(path) => {
                    unread.push(path.to_string())
                }
                Entry::Attachment
                    if self.source.serves_attachment(path) && selection.is_in_folder(path) =>
                {
                    attachments += 1;
                }
                _ => {}
            }
        }

        let mut counts = Vec::new();
        for counter in fence::walk(self.source.top()?, || Counter::new(self, &notes, &pattern)) {
            counter.fatal.map_or(Ok(()), Err)?;
            counts.extend(counter.counts);
            unread.extend(counter.unread);
        }
        counts.sort_unstable();
        unread.sort_unstable();
        let total = counts.iter().map(|(_, count)| count).sum();
        let warning = page::joined([
            hints::malformed_notes(&self.catalogue, text, |note| {
                selection.is_in_folder(&note.path)
            }),
            (!unread.is_empty()).then(|| {
                format!("Not searched, since they cannot be read: {}.", page::some_of(&unread))
            }),
            (attachments > 0).then(|| {
                format!("{attachments} attachment(s) were not searched; search_notes covers them.")
            }),
            (request.context > MAX_CONTEXT).then(|| format!("context is at most {MAX_CONTEXT}.")),
            selection.warning(total)?,
        ]);
        let mut page =
            TextMatches { total, notes: counts.len(), warning, next_cursor: None, matches: vec![] };

        let (mut room, mut batch, mut passed) = (Room::of_page(), self.source.fence.batch(), 0);
        room.charge(&page);
        for (index, count) in counts {
            let (first, note) = (passed, notes[index].1);
            passed += count;
            let loaded = (passed > start).then(|| self.reread_in(&mut batch, note));
            let Some(loaded) = loaded.transpose()?.flatten() else { continue };
            let (skipped, context) =
                (start.saturating_sub(first), request.context.min(MAX_CONTEXT));
            let quoted = quotes(&note.path, &loaded.text, &pattern, skipped, context);
            for (position, found) in (first + skipped..passed).zip(quoted) {
                if !room.charge(&found) && position > start {
                    return Ok(TextMatches { next_cursor: Some(cursor.at(position)), ..page });
                }
                page.matches.push(found);
            }
        }
        Ok(page)
    }
}

fn quotes<'a>(
    path: &'a Arc<str>,
    text: &'a str,
    pattern: &'a Pattern,
    skipped: usize,
    context: usize,
) -> impl Iterator<Item = TextMatch> {
    let (bytes, lines, mut shown) = (text.as_bytes(), Lines::new(text), 0);
    let mut spans = pattern.lines(bytes).skip(skipped).peekable();
    std::iter::from_fn(move || {
        let span = spans.next()?;
        let line = lines.line_of(span.start);
        let next = spans.peek().map_or(lines.count() + 1, |next| lines.line_of(next.start));
        let quote = |line| clip_line(&bytes[lines.span(line)], 0, CONTEXT_BYTES);
        let before = (line.saturating_sub(context).max(shown + 1)..line).map(quote).collect();
        shown = (line + context).min(next - 1);
        let at = pattern.start_in(&bytes[span.clone()]).unwrap_or(0);
        let text = clip_line(&bytes[span], at, LINE_BYTES);
        let after = (line + 1..=shown).map(quote).collect();
        Some(TextMatch { path: path.clone(), line, text, before, after })
    })
}

/// One thread's share of the walk.
struct Counter<'a> {
    snapshot: &'a Snapshot<'a>,
    /// In the order of their paths.
    notes: &'a [(&'a str, &'a Note)],
    pattern: Pattern,
    /// How much more time may go into matching.
    allowance: Duration,
    /// The latest folder, and the start of its entries' paths in the vault.
    folder: (std::ffi::OsString, String),
    /// A place in `notes`, and its number of matching lines.
    counts: Vec<(usize, usize)>,
    unread: Vec<String>,
    fatal: Option<Error>,
}

impl<'a> Counter<'a> {
    fn new(snapshot: &'a Snapshot, notes: &'a [(&'a str, &'a Note)], pattern: &Pattern) -> Self {
        let (folder, counts, unread, fatal) = Default::default();
        let (pattern, allowance) = (pattern.clone(), text::MATCHING_GRACE);
        Self { snapshot, notes, pattern, allowance, folder, counts, unread, fatal }
    }

    fn path_of(&mut self, child: &Child) -> Option<String> {
        if self.folder.0 != child.parent().as_os_str() {
            let way = self.snapshot.source.relative(child.parent());
            self.folder = (child.parent().into(), if way.is_empty() { way } else { way + "/" });
        }
        Some([&self.folder.1, child.name().to_str()?].concat())
    }

    fn has_notes_below(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let first = self.notes.partition_point(|(path, _)| **path < *prefix);
        self.notes.get(first).is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    fn count_in(&mut self, child: &Child, note: &Note) -> Result<usize> {
        let (bytes, stamp) = match child.read(MAX_NOTE_BYTES) {
            Ok((bytes, meta)) => (bytes, Some(meta.stamp())),
            Err(_) => Default::default(),
        };
        if !note.settled || stamp != Some(note.stamp) {
            let loaded = self.snapshot.reread(note)?;
            return loaded.map_or(Ok(0), |loaded| self.count(loaded.text.as_bytes()));
        }
        let decoded = || text::with_line_feeds(text::decode(&bytes).text);
        // No byte-order mark starts below this.
        let is_plain = !note.malformed
            && bytes.first().is_some_and(|byte| *byte < 0xEF)
            && memchr::memchr(b'\n', &bytes).is_some();
        let text: Option<Cow<str>> = (!is_plain).then(decoded);
        let count = self.count(text.as_deref().map_or(&bytes, str::as_bytes))?;
        // A save may have begun between the stamp and the read.
        let is_private = count > 0 && markdown::is_private(&text.unwrap_or_else(decoded));
        Ok(if is_private { 0 } else { count })
    }

    fn count(&mut self, mut bytes: &[u8]) -> Result<usize> {
        let mut count = 0;
        while !bytes.is_empty() {
            self.snapshot.check_cancelled()?;
            let least = BLOCK_BYTES.min(bytes.len());
            let end =
                memchr::memchr(b'\n', &bytes[least..]).map_or(bytes.len(), |it| least + it + 1);
            let began = Instant::now();
            count += self.pattern.lines(&bytes[..end]).count();
            let allowance = self.allowance + Duration::from_micros(end as u64);
            self.allowance = allowance.checked_sub(began.elapsed()).ok_or(Error::SlowPattern)?;
            bytes = &bytes[end..];
        }
        Ok(count)
    }
}

impl Visitor for Counter<'_> {
    fn visit(&mut self, child: &Child) -> Step {
        let Some(path) = self.path_of(child) else { return Step::Skip };
        if child.kind() == Kind::Folder {
            return if self.has_notes_below(&path) { Step::Continue } else { Step::Skip };
        }
        if let Ok(index) = self.notes.binary_search_by_key(&&*path, |(path, _)| path) {
            match self.count_in(child, self.notes[index].1) {
                Ok(0) => {}
                Ok(count) => self.counts.push((index, count)),
                Err(error) => self.fatal = Some(error),
            }
        }
        if self.fatal.is_some() { Step::Stop } else { Step::Continue }
    }

    fn failed(&mut self, path: &Path, error: fence::Error) {
        match error {
            fence::Error::Io(_) => self.unread.push(self.snapshot.source.relative(path) + "/"),
            fatal => self.fatal = Some(fatal.into()),
        }
    }
}
