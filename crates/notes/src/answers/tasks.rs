//! The tasks of all notes, from the catalogue. Only the notes on the page are looked at on disk.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use fence::Follow;
use foldhash::HashMap;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::selection::{Filters, Selection};
use super::task_settings::TaskSettings;
use crate::error::{Error, Result};
use crate::filter::{self, FilterError};
use crate::note::Note;
use crate::page::{self, Cursor, Room, brief};
use crate::snapshot::Snapshot;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TasksRequest {
    /// Default open. done includes cancelled
    pub status: Option<Status>,
    /// Due on or before: 2027-01-31, today, today+7d
    pub due_by: String,
    /// Words that the task contains
    pub text: String,
    /// As in search_notes
    pub folder: String,
    /// Of the task or its note
    pub tags: Vec<String>,
    /// On its note, as in search_notes
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// nextCursor of the last result; repeat the other arguments
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    Done,
    All,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskList {
    pub tasks: Vec<Task>,
    pub total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Task {
    pub path: Arc<str>,
    pub line: usize,
    pub text: String,
    /// Open or done.
    pub status: Status,
    /// Such as `in progress`, `cancelled`, `archived` or a custom status's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
}

struct Candidate<'a> {
    note: &'a Note,
    line: usize,
    heading: Option<&'a str>,
    text: &'a str,
    status: Status,
    state: Option<&'a str>,
    due: Option<Date>,
}

impl Snapshot<'_> {
    pub fn list_tasks(&self, request: &TasksRequest) -> Result<TaskList> {
        let TasksRequest { due_by, text, folder, tags, conditions, .. } = request;
        let wanted = request.status.unwrap_or(Status::Open);
        let last_day = Some(due_by).filter(|day| !day.trim().is_empty());
        let last_day = last_day
            .map(|day| filter::day(day).ok_or_else(|| FilterError::NotADate(brief(day))))
            .transpose()?;
        let filters = Filters { folder, tags, conditions, sort: "" };
        let cursor = Cursor::about((wanted, last_day, text, filters));
        let start = cursor.position(request.cursor.as_deref())?;
        let mut selection = Selection::new(self, filters)?;
        let words = text::fold(text);
        let has_words = |task: &str| {
            let task = text::fold(task);
            words.split_whitespace().all(|word| task.contains(word))
        };

        let may_have = |note: &Note| last_day.map_or(note.has_tasks(), |it| note.may_be_due_by(it));
        let notes: Vec<_> = self.catalogue.notes().filter(|note| may_have(note)).collect();
        let vaults = self.task_settings(&notes, selection.folder.as_deref())?;
        let (mut found, mut undated) = (Vec::new(), Vec::new());
        for note in notes {
            self.check_cancelled()?;
            let settings = &vaults[note.origin().top()];
            if settings.templates.has(&note.path) || selection.admit_with_any_tags(note).is_none() {
                continue;
            }
            let all = note.tasks();
            for task in &all.items {
                let Some((is_done, state)) = settings.standing(&all, task) else { continue };
                let status = if is_done { Status::Done } else { Status::Open };
                if wanted != status && wanted != Status::All
                    || !selection.has_tags(task.tags.iter().chain(&all.note_tags))
                    || !words.is_empty() && !has_words(task.text)
                {
                    continue;
                }
                let due = task.due.and_then(|written| settings.day(&all, written));
                if due.is_none() && task.due.is_some() {
                    undated.push(format!("{}:{}", note.path, task.line));
                }
                if last_day.is_none_or(|last| due.is_some_and(|due| due <= last)) {
                    let (line, text) = (task.line, task.text);
                    let heading = task.heading.and_then(|index| all.headings.get(index).copied());
                    found.push(Candidate { note, line, heading, text, status, state, due });
                }
            }
        }
        let warning = page::joined([
            (!undated.is_empty()).then(|| {
                let (count, some) = (undated.len(), page::some_of(&undated));
                format!("{count} task(s) count as not due, since their date is ambiguous or unreadable; write it as YYYY-MM-DD: {some}.")
            }),
            selection.warning(found.len())?,
        ]);
        let page = TaskList { total: found.len(), warning, ..TaskList::default() };
        self.fill_with_tasks(page, &found, start, &cursor)
    }

    /// Those of each vault that the notes lie in, by the way to its top.
    fn task_settings<'n>(
        &self,
        notes: &[&'n Arc<Note>],
        asked: Option<&str>,
    ) -> Result<HashMap<&'n str, TaskSettings>> {
        let mut vaults = HashMap::default();
        for way in notes.iter().map(|note| note.origin().top()) {
            if let Entry::Vacant(entry) = vaults.entry(way) {
                let top = self.source.fence.resolve(&self.source.root.join(way), Follow::Nothing);
                let mut settings = match top.and_then(|place| place.folder()) {
                    Ok(top) => TaskSettings::of(&top, way),
                    Err(error) if way.is_empty() => return Err(Error::from(error)),
                    Err(_) => TaskSettings::default(),
                };
                settings.templates = settings.templates.unless_in(asked);
                entry.insert(settings);
            }
        }
        Ok(vaults)
    }

    fn fill_with_tasks(
        &self,
        mut page: TaskList,
        found: &[Candidate],
        start: usize,
        cursor: &Cursor,
    ) -> Result<TaskList> {
        /// More than a page has room for.
        const MOST: usize = 400;
        let key = |(index, task): (usize, &Candidate)| (task.due.is_none(), task.due, index);
        let mut order: Vec<_> = found.iter().enumerate().map(key).collect();
        let end = start.saturating_add(MOST).min(order.len());
        if end < order.len() {
            order.select_nth_unstable(end);
        }
        order[..end].sort_unstable();

        let (mut room, mut notes) = (Room::of_page(), Vec::new());
        room.charge(&page);
        for &(.., index) in order.get(start..end).unwrap_or_default() {
            let Candidate { note, line, heading, text, status, state, due } = found[index];
            let task = Task {
                path: note.path.clone(),
                line,
                text: brief(text),
                status,
                state: state.map(brief),
                due: due.map(|due| due.to_string()),
                heading: heading.map(brief),
            };
            if !room.charge(&task) && !notes.is_empty() {
                break;
            }
            page.tasks.push(task);
            notes.push(note);
        }
        let next = start.saturating_add(notes.len());
        page.next_cursor = (next < page.total).then(|| cursor.at(next));
        let changed = self.changed_among(notes)?;
        page.tasks.retain(|task| !changed.contains(&&task.path));
        Ok(page)
    }

    /// What the catalogue knows of a note is shown only while the note on disk says the same.
    fn changed_among<'n>(&self, mut notes: Vec<&'n Note>) -> Result<Vec<&'n Arc<str>>> {
        /// Few enough that a batch keeps all their folders open.
        const NOTES_PER_BATCH: usize = 16;
        notes.sort_unstable_by_key(|note| &note.path);
        notes.dedup_by_key(|note| &note.path);
        let check = |notes: &&[&'n Note]| {
            let (mut batch, mut changed) = (self.source.fence.batch(), Vec::new());
            for &note in *notes {
                changed.extend((!self.is_unchanged(&mut batch, note)?).then_some(&note.path));
            }
            Ok(changed)
        };
        let changed = cores::map(&Vec::from_iter(notes.chunks(NOTES_PER_BATCH)), check);
        Ok(changed.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
