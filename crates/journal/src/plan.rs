//! Planning a change. Nothing is touched, so a plan also serves as a dry run.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use fence::{Attributes, Child, Kind, Place};

use crate::error::At;
use crate::{Content, Error, MAX_CHANGE_BYTES, Node, Result, Step};

/// Larger files are moved without being read, so an undo cannot tell whether they have changed.
const MAX_FINGERPRINTED_BYTES: u64 = 16 << 20;

/// Where to get bytes that the history may not have yet.
pub(crate) enum Source {
    Memory(Vec<u8>),
    /// The start of a file. It is found again by its path, so that a plan holds no handles.
    File(PathBuf),
}

#[derive(Default)]
pub struct Plan {
    pub(crate) steps: Vec<Step>,
    pub(crate) sources: HashMap<Content, Source>,
    new_folders: HashSet<PathBuf>,
    bytes: u64,
}

impl Plan {
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Equal only for plans that do exactly the same.
    pub fn digest(&self) -> [u8; 32] {
        blake3::hash(format!("{:?}", self.steps).as_bytes()).into()
    }

    /// Makes a file, and the folders above it.
    pub fn create(&mut self, place: &Place, bytes: Vec<u8>) -> Result<()> {
        let path = self.prepare(place)?;
        let after = Node::file(self.keep(Content::of(&bytes), Source::Memory(bytes))?);
        self.steps.push(Step::Put { path, before: Node::Absent, after });
        Ok(())
    }

    /// Replaces a file that held `before` when the caller read it.
    pub fn replace(&mut self, file: &Child, before: Content, after: Vec<u8>) -> Result<()> {
        let path = writable_file(file)?;
        let content = Content::of(&after);
        if content != before {
            let before = Node::file(self.keep(before, Source::File(path.clone()))?);
            let after = Node::file(self.keep(content, Source::Memory(after))?);
            self.steps.push(Step::Put { path, before, after });
        }
        Ok(())
    }

    /// Removes a file, a link or an empty folder. With `expected`, only if it holds just that.
    pub fn remove(&mut self, child: &Child, expected: Option<&Content>) -> Result<()> {
        let path = writable(child)?;
        let before = self.observe(child)?;
        if expected.is_some_and(|expected| before.content() != Some(expected)) {
            return Err(Error::Conflict(path));
        }
        self.steps.push(Step::Put { path, before, after: Node::Absent });
        Ok(())
    }

    /// Gives an entry a vacant name on the same file system.
    pub fn rename(&mut self, child: &Child, to: &Place) -> Result<()> {
        let from = writable(child)?;
        let is_respelling = || Place::Found(child.clone()).slot()?.is_respelt_by(&to.slot()?);
        let to = match to {
            Place::Found(_) if is_respelling().at(&to.path())? => to.path(),
            _ => self.prepare(to)?,
        };
        let rewritten = self.steps.iter().rev().find_map(|step| match step {
            Step::Put { path, after, .. } if *path == from => after.content().cloned(),
            _ => None,
        });
        let is_small_file = child
            .meta()
            .is_ok_and(|meta| meta.kind() == Kind::File && meta.size() <= MAX_FINGERPRINTED_BYTES);
        let content = rewritten.or_else(|| is_small_file.then(|| fingerprint(child).ok())?);
        self.steps.push(Step::Rename { from, to, content });
        Ok(())
    }

    /// Checks that a place is vacant and writable, and plans the folders above it.
    pub(crate) fn prepare(&mut self, place: &Place) -> Result<PathBuf> {
        let path = place.path();
        place.check_writable().at(&path)?;
        let Place::Vacant(folder, rest) = place else { return Err(fence::Error::Taken).at(&path) };
        let mut above = folder.path().to_owned();
        for name in rest.parent().unwrap_or(Path::new("")) {
            above.push(name);
            self.make_folder(above.clone(), None);
        }
        Ok(path)
    }

    pub(crate) fn make_folder(&mut self, path: PathBuf, attributes: Option<Attributes>) {
        if self.new_folders.insert(path.clone()) {
            self.steps.push(Step::Put {
                path,
                before: Node::Absent,
                after: Node::Folder { attributes },
            });
        }
    }

    /// All that is needed to make an entry again.
    pub(crate) fn observe(&mut self, child: &Child) -> Result<Node> {
        let path = child.path();
        let attributes = || Attributes::of(child).map(Some).at(&path);
        Ok(match child.kind() {
            Kind::Link => Node::Link { target: child.link_target().at(&path)? },
            Kind::Folder => Node::Folder { attributes: attributes()? },
            Kind::File | Kind::Special => Node::File {
                content: self.keep(fingerprint(child)?, Source::File(path.clone()))?,
                attributes: attributes()?,
            },
        })
    }

    pub(crate) fn keep(&mut self, content: Content, source: Source) -> Result<Content> {
        if !self.sources.contains_key(&content) {
            self.bytes += content.len;
            self.sources.insert(content.clone(), source);
        }
        if self.bytes > MAX_CHANGE_BYTES { Err(Error::TooLarge) } else { Ok(content) }
    }
}

/// Refuses, without reading it, a file that the history could not hold.
pub(crate) fn fingerprint(file: &Child) -> Result<Content> {
    let (handle, meta) = file.open_file().at(&file.path())?;
    if meta.size() > MAX_CHANGE_BYTES {
        return Err(Error::TooLarge);
    }
    Content::read(std::io::Read::take(handle, MAX_CHANGE_BYTES + 1)).at(&file.path())
}

pub(crate) fn writable(child: &Child) -> Result<PathBuf> {
    let path = child.path();
    Place::Found(child.clone()).check_writable().at(&path)?;
    Ok(path)
}

/// A replace would get around the file's mode, so the mode is checked here.
pub(crate) fn writable_file(file: &Child) -> Result<PathBuf> {
    let path = writable(file)?;
    match file.meta().at(&path)?.is_read_only() {
        true => Err(Error::ReadOnlyFile(path)),
        false => Ok(path),
    }
}
