//! The way in: each call takes a snapshot from the indexer, and answers or plans from it.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::Duration;

use documents::Reader;
use fence::{Fence, Patterns};
use journal::Journal;
use system::OwnDir;

use crate::answers::{
    self, Audited, DescribeRequest, Description, Excerpt, Excerpts, FindRequest, Found, Listed,
    Overview, ReadRequest, TaskList, TasksRequest, TextMatches, TextRequest,
};
use crate::cache::Cache;
use crate::caller::Caller;
use crate::catalogue::Change;
use crate::changes::{
    Changed, CreateRequest, Created, DeleteRequest, Deleted, EditRequest, Edited, MoveRequest,
    Moved, Pace, Subject, UndoRequest, Undone, Writer,
};
use crate::error::{Error, Result};
use crate::indexer::{Indexer, Need};
use crate::meaning::{Maker, Meaning, Round};
use crate::options::{Options, Writable, open_fence};
use crate::snapshot::Snapshot;
use crate::source::Source;
use crate::watcher::Watcher;

/// Between two looks for work in the background.
const PAUSE: Duration = Duration::from_millis(100);

pub struct Vault {
    indexer: Indexer,
    meaning: Option<Meaning>,
    journal: Option<Journal>,
    confirm: bool,
    pace: Pace,
}

impl Vault {
    /// Takes the handles and reads the top rules. It starts no thread, so confinement can follow.
    pub fn open(dir: &Path, options: &Options) -> Result<Self> {
        system::tune_allocator();
        let fence = open_fence(dir, options)?;
        let root = fence.grants()[0].path().to_owned();
        let journal = match options.writable {
            // A reading server only reports the changes that others left unfinished.
            Writable::Nothing => options.watch.then(Journal::open).and_then(Result::ok),
            _ => Some(Journal::open()?),
        };
        let include = Patterns::from_flag("--include", &options.include)?;
        let flag = if options.attachments { " attachments" } else { "" };
        let identity = format!("{root:?} {:?} {:?}{flag}", options.hide, options.include);
        let cache = Cache::open(&identity);
        let reader = options.attachments.then(|| Reader::start(Cache::folder(&identity)));
        let meaning = options.meaning.then(|| Meaning::open(|| Cache::folder(&identity)));
        let watcher = options.watch.then(Watcher::default);
        let indexer = Indexer::new(Source::new(fence, root, include, reader), cache, watcher);
        Ok(Self { indexer, meaning, journal, confirm: options.confirm, pace: Pace::default() })
    }

    pub fn fence(&self) -> &Fence {
        &self.indexer.source.fence
    }

    pub fn root(&self) -> &Path {
        &self.indexer.source.root
    }

    pub fn serves_attachments(&self) -> bool {
        self.indexer.source.attachments.is_some()
    }

    pub fn journal(&self) -> Option<&Journal> {
        self.journal.as_ref()
    }

    /// Relative to the vault, which itself is `.`.
    pub fn writable_folders(&self) -> Vec<String> {
        self.indexer.source.writable_folders()
    }

    /// What confinement must leave open besides the grants.
    pub fn own_dirs(&self) -> Vec<&OwnDir> {
        self.indexer.cache_folder().into_iter().chain(self.journal().map(Journal::folder)).collect()
    }

    /// Builds the index, then keeps it current between calls and tells `listener` what changed.
    /// Returns only when the vault cannot be served at all.
    pub fn maintain(&self, listener: impl Fn(&[Change]) + Send + Sync + 'static) -> Error {
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            if self.serves_attachments() {
                scope.spawn(move || {
                    while ended.recv_timeout(PAUSE) == Err(Timeout) {
                        // Failures show in the next call.
                        self.indexer.extract(&()).ok();
                    }
                });
            }
            let (_making, stopped) = mpsc::channel::<()>();
            if let Some(meaning) = &self.meaning {
                scope.spawn(move || {
                    let (mut maker, mut pause) =
                        (Maker::new(meaning, &self.indexer, true), Duration::ZERO);
                    while stopped.recv_timeout(pause) == Err(Timeout) {
                        pause = match maker.round() {
                            Ok(Round::Made(..)) => Duration::ZERO,
                            Err(Error::NoModel) => return,
                            // Other failures show in the next call.
                            _ => PAUSE,
                        };
                    }
                });
            }
            self.indexer.maintain(Box::new(listener))
        })
    }

    /// Extracts the text of all documents now, where a server does so in the background.
    pub fn extract(&self, caller: &dyn Caller) -> Result<()> {
        if !self.serves_attachments() {
            return Ok(());
        }
        self.index(caller)?;
        self.indexer.extract(caller)
    }

    /// Brings the index up to date, and says how many notes it has.
    pub fn index(&self, caller: &dyn Caller) -> Result<usize> {
        self.indexer.with_snapshot(Need::Index, caller, |it| Ok(it.catalogue.notes().count()))
    }

    /// Makes all vectors now, where a server does so in the background. The index has to be built.
    /// Returns the share of the notes that have them, which is less than 1 if some changed meanwhile.
    pub fn make_vectors(&self, caller: &dyn Caller) -> Result<f64> {
        let meaning = self.meaning.as_ref().ok_or(Error::NoModel)?;
        let mut maker = Maker::new(meaning, &self.indexer, false);
        loop {
            match maker.round()? {
                Round::Made(done, all) => caller.progress(done, all),
                Round::Following(done, all) => {
                    caller.progress(done, all);
                    std::thread::sleep(PAUSE);
                }
                Round::Finished => {
                    return self.answer(caller, |it| Ok(meaning.table().share(&it.catalogue)));
                }
            }
        }
    }

    /// Joins small shards. Calls go on meanwhile.
    pub fn compact(&self) -> Result<()> {
        self.indexer.compact()
    }

    pub fn find(&self, request: &FindRequest, caller: &dyn Caller) -> Result<Found> {
        let is_of_notes = request.is_listing() && !self.serves_attachments();
        let need = if is_of_notes { Need::Catalogue } else { Need::Index };
        let meaning = || self.meaning.as_ref().filter(|meaning| meaning.model().is_some());
        let search = || self.indexer.with_snapshot(need, caller, |it| it.find(request, meaning()));
        match self.meaning.as_ref().is_some_and(|it| !it.is_loaded()) {
            true => cores::both(|| meaning().map(Meaning::table), search).1,
            false => search(),
        }
    }

    pub fn find_text(&self, request: &TextRequest, caller: &dyn Caller) -> Result<TextMatches> {
        self.answer(caller, |snapshot| snapshot.find_text(request))
    }

    pub fn list_tasks(&self, request: &TasksRequest, caller: &dyn Caller) -> Result<TaskList> {
        self.answer(caller, |snapshot| snapshot.list_tasks(request))
    }

    pub fn read(&self, request: &ReadRequest, caller: &dyn Caller) -> Result<Excerpt> {
        // An exact path needs no catalogue, so it does not wait for one.
        let at_once =
            self.indexer.is_busy().then(|| answers::read_exact(&self.indexer.source, request));
        at_once.flatten().unwrap_or_else(|| self.answer(caller, |snapshot| snapshot.read(request)))
    }

    pub fn read_many(&self, request: &ReadRequest, caller: &dyn Caller) -> Result<Excerpts> {
        self.answer(caller, |snapshot| snapshot.read_many(request))
    }

    /// A whole note by its exact path, as a resource gives it.
    pub fn read_whole(&self, path: &str, caller: &dyn Caller) -> Result<String> {
        self.answer(caller, |snapshot| snapshot.read_whole(path))
    }

    pub fn describe(&self, request: &DescribeRequest, caller: &dyn Caller) -> Result<Description> {
        self.answer(caller, |snapshot| snapshot.describe(request))
    }

    pub fn overview(&self, cursor: Option<&str>, caller: &dyn Caller) -> Result<Overview> {
        self.answer(caller, |snapshot| snapshot.overview(cursor, self.journal()))
    }

    pub fn changes(
        &self,
        request: &answers::ChangesRequest,
        caller: &dyn Caller,
    ) -> Result<answers::Changes> {
        let journal = self.journal().ok_or(Error::NoHistory)?;
        self.answer(caller, |snapshot| snapshot.changes(request, journal))
    }

    /// Up to `most` notes whose paths sort after `after`.
    pub fn list(&self, after: &str, most: usize, caller: &dyn Caller) -> Result<Vec<Listed>> {
        self.answer(caller, |snapshot| Ok(snapshot.list(after, most)))
    }

    /// The paths that contain what was typed, those where it starts a name first.
    pub fn complete(&self, typed: &str, caller: &dyn Caller) -> Result<Vec<String>> {
        self.answer(caller, |snapshot| Ok(snapshot.complete(typed)))
    }

    /// Every entry with its standing, in the order of their paths. For the owner alone.
    pub fn audit(&self) -> Result<Vec<Audited>> {
        self.answer(&(), answers::audit)
    }

    /// False only if the change, when it lands, is sure to leave `note` as it is now. `texts` are
    /// all that it would write.
    pub fn may_change(
        &self,
        change: &Subject,
        texts: &[&str],
        note: &str,
        caller: &dyn Caller,
    ) -> bool {
        let name = text::fold(crate::lookup::split_link(note).0);
        let is_mentioned = texts.iter().any(|text| text::fold(text).contains(&name));
        self.answer(caller, |snapshot| Ok(snapshot.may_change(change, note, is_mentioned)))
            .unwrap_or(true)
    }

    /// What undoing a change would concern.
    pub fn subject_of_undo(&self, change: &str) -> Subject<'static> {
        let Some(Ok(change)) = self.journal().map(|it| it.change(change)) else {
            return Subject::Unknown;
        };
        let paths = change.steps.iter().flat_map(journal::Step::paths);
        Subject::Paths(paths.map(|path| self.indexer.source.relative(path)).collect())
    }

    /// Whether a change is running that is not worth waiting for.
    pub fn is_in_long_change(&self) -> bool {
        self.pace.is_long()
    }

    pub fn create(&self, request: &CreateRequest, caller: &dyn Caller) -> Result<Changed<Created>> {
        self.writer(caller)?.change("create_note", request.dry_run, |snapshot, draft| {
            snapshot.create(request, draft)
        })
    }

    pub fn edit(&self, request: &EditRequest, caller: &dyn Caller) -> Result<Changed<Edited>> {
        let writer = self.writer(caller)?;
        writer.change("edit_note", request.dry_run, |snapshot, draft| snapshot.edit(request, draft))
    }

    pub fn rename(&self, request: &MoveRequest, caller: &dyn Caller) -> Result<Changed<Moved>> {
        let writer = self.writer(caller)?;
        writer
            .change("move_note", request.dry_run, |snapshot, draft| snapshot.rename(request, draft))
    }

    pub fn delete(&self, request: &DeleteRequest, caller: &dyn Caller) -> Result<Changed<Deleted>> {
        self.writer(caller)?
            .change("delete_note", false, |snapshot, draft| snapshot.delete(request, draft))
    }

    pub fn undo(&self, request: &UndoRequest, caller: &dyn Caller) -> Result<Changed<Undone>> {
        let writer = self.writer(caller)?;
        writer.change("undo_change", false, |snapshot, draft| {
            snapshot.undo(request, writer.journal, draft)
        })
    }

    fn answer<T>(&self, caller: &dyn Caller, answer: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
        self.indexer.with_snapshot(Need::Catalogue, caller, answer)
    }

    fn writer<'a>(&'a self, caller: &'a dyn Caller) -> Result<Writer<'a>> {
        let read_only = || Error::NotWritable { path: ".".into(), writable: Vec::new() };
        let journal = self.journal().ok_or_else(read_only)?;
        Ok(Writer {
            indexer: &self.indexer,
            journal,
            confirm: self.confirm,
            pace: &self.pace,
            caller,
        })
    }
}
