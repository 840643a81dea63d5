//! The vault on disk: which files are notes, and the one place where a note is read.

use std::io::Read;
use std::path::{Path, PathBuf};

use documents::Reader;
use fence::{Access, Batch, Child, Fence, Folder, Follow, Patterns, Stamp};
use parking_lot::Mutex;

use crate::attachment::{Attachments, Format};
use crate::claims::Claims;
use crate::loaded::Loaded;
use crate::setting::{Origin, Setting, without_extension};

pub const MAX_NOTE_BYTES: u64 = 16 << 20;
/// How much of an outsized note is read to see whether it is private.
const HEAD_BYTES: u64 = 1 << 20;
/// How much of one that is private is read for its links.
const CLAIMING_BYTES: u64 = 128 << 20;

pub(crate) struct Source {
    pub fence: Fence,
    pub root: PathBuf,
    /// None without `--attachments`.
    pub attachments: Option<Attachments>,
    pub claims: Claims,
    include: Patterns,
    /// The notes whose last whole version was private. They stay so through a save.
    private: Mutex<foldhash::HashSet<PathBuf>>,
}

pub(crate) enum Outcome {
    Note(Box<Loaded>),
    /// With its stamp, unless it may be in the middle of a save.
    Private(Option<Stamp>),
    Unreadable(String),
    Missing,
}

impl Source {
    pub fn new(fence: Fence, root: PathBuf, include: Patterns, reader: Option<Reader>) -> Self {
        let (attachments, (claims, private)) = (reader.map(Attachments::new), Default::default());
        Self { fence, root, attachments, claims, include, private }
    }

    /// Whether a file that is no note is read all the same.
    pub fn serves_attachment(&self, path: &str) -> bool {
        self.attachments.is_some() && Format::of(path).is_some() && !self.is_note(path)
    }

    pub fn is_note(&self, path: &str) -> bool {
        without_extension(path).is_some() || self.include.covers(path)
    }

    /// The form in which results give a path.
    pub fn relative(&self, path: &Path) -> String {
        fence::slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// Relative to the vault, which itself is `.`.
    pub fn writable_folders(&self) -> Vec<String> {
        let writable = self.fence.grants().iter().filter(|grant| grant.access() == Access::Write);
        writable
            .map(|grant| self.relative(grant.path()))
            .map(|path| if path.is_empty() { ".".into() } else { path })
            .collect()
    }

    /// The vault's own folder, under the rules as they are now.
    pub fn top(&self) -> fence::Result<Folder> {
        self.fence.resolve(&self.root, Follow::Nothing)?.folder()
    }

    /// The entry at a path, unless it is missing, hidden or outside, which all look the same.
    pub fn find(&self, path: &str, follow: Follow) -> fence::Result<Option<Child>> {
        self.find_in(&mut self.fence.batch(), path, follow)
    }

    pub fn find_in(
        &self,
        batch: &mut Batch,
        path: &str,
        follow: Follow,
    ) -> fence::Result<Option<Child>> {
        use fence::Error::*;
        match batch.resolve(&self.root.join(path), follow) {
            Ok(place) => Ok(place.child().ok().cloned()),
            Err(Outside | Hidden(_) | NotFound | NotAFolder | LinkLoop | BadName | BadPath(_)) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub fn setting(&self, home: Option<fence::Home>) -> Setting {
        Setting::of(home, &self.root)
    }

    /// Fails only when no note at all may be served. A note that has the stamp `fit` is not
    /// measured against the limits again.
    pub fn load(
        &self,
        batch: &mut Batch,
        path: &str,
        fit: Option<Stamp>,
    ) -> fence::Result<Outcome> {
        match self.find_in(batch, path, Follow::Nothing) {
            Ok(Some(child)) => self.read(&child, fit),
            Ok(None) => Ok(Outcome::Missing),
            Err(fence::Error::Io(error)) => Ok(Outcome::Unreadable(error.to_string())),
            Err(error) => Err(error),
        }
    }

    pub fn read(&self, child: &Child, fit: Option<Stamp>) -> fence::Result<Outcome> {
        Ok(match child.read(MAX_NOTE_BYTES) {
            Ok((bytes, meta)) => self.judge(child, bytes, meta.stamp(), fit),
            Err(fence::Error::NotFound | fence::Error::IsAFolder) => Outcome::Missing,
            Err(error @ fence::Error::Exhausted) => return Err(error),
            Err(error @ fence::Error::TooLarge { .. }) => match private_by_its_head(child)? {
                None => Outcome::Unreadable(error.to_string()),
                Some((text, stamp)) => self.keep_private(child, &text, stamp),
            },
            Err(_) if self.private.lock().contains(&child.path()) => Outcome::Private(None),
            Err(error) => Outcome::Unreadable(error.to_string()),
        })
    }

    /// What a tool has put at these paths is not a save of what was there.
    pub fn forget(&self, paths: &[PathBuf]) {
        paths.iter().for_each(|path| self.release(path));
    }

    fn release(&self, path: &Path) {
        if self.private.lock().remove(path) {
            self.claims.release(&self.relative(path));
        }
    }

    fn keep_private(&self, file: &Child, text: &str, stamp: Stamp) -> Outcome {
        let (path, setting) = (&self.relative(&file.path()), &self.setting(file.home()));
        self.private.lock().insert(file.path());
        let is_final = self
            .claims
            .renew(Origin { path, setting }, text, || crate::loaded::is_being_written(file, stamp));
        Outcome::Private(is_final.then_some(stamp))
    }

    fn judge(&self, file: &Child, bytes: Vec<u8>, stamp: Stamp, fit: Option<Stamp>) -> Outcome {
        let text::Decoded { text, malformed } = text::decode(&bytes);
        let (text, place) = (text::with_line_feeds(text).into_owned(), file.path());
        if markdown::is_private(&text) {
            return self.keep_private(file, &text, stamp);
        }
        let (path, setting) = (self.relative(&place).into(), self.setting(file.home()));
        let (hash, file) = (Default::default(), file.clone());
        let loaded = Loaded { path, setting, stamp, malformed, text, file, bytes, hash };
        if self.private.lock().contains(&place) {
            if markdown::is_undecided(&loaded.text) || loaded.is_being_written() {
                return Outcome::Private(None);
            }
            self.release(&place);
        }
        match (fit != Some(stamp)).then(|| unfitness(&loaded.text, malformed)).flatten() {
            Some(reason) => Outcome::Unreadable(reason.into()),
            None => Outcome::Note(loaded.into()),
        }
    }
}

/// Why a text cannot be served as a note. A stray NUL, or a tail of them from a crash, is no reason.
pub(crate) fn unfitness(text: &str, malformed: bool) -> Option<&'static str> {
    let head = text[..text.floor_char_boundary(8000)].trim_end_matches('\0');
    let allowed = if malformed { 1 } else { 1 + head.len() / 20 };
    if memchr::memchr_iter(0, head.as_bytes()).count() > allowed {
        Some("it is binary, not text: it has many NUL characters")
    } else {
        markdown::excess(text)
    }
}

/// The text and stamp of an outsized note, if it is private.
fn private_by_its_head(child: &Child) -> fence::Result<Option<(String, Stamp)>> {
    let (file, meta) = child.open_file()?;
    let decoded = |bytes: &[u8]| text::with_line_feeds(text::decode(bytes).text).into_owned();
    let mut bytes = Vec::new();
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    if !markdown::is_private(&decoded(&bytes)) {
        return Ok(None);
    }
    file.take(CLAIMING_BYTES).read_to_end(&mut bytes)?;
    Ok(Some((decoded(&bytes), meta.stamp())))
}
