//! The files that one call is changing. Each is read once, takes any number of edits, and becomes
//! one step of the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fence::{Follow, Place};
use journal::Content;
use markdown::edits::Editor;
use text::Document;

use super::check::Rewritten;
use super::draft::Draft;
use crate::error::{Error, Result};
use crate::loaded::{Loaded, Revision};
use crate::page::MAX_LISTED;
use crate::rearrangement::{Rearrangement, Shift};
use crate::relink::{self, Redirect};
use crate::resolver::Resolver;
use crate::setting::{Origin, Setting};
use crate::snapshot::Snapshot;
use crate::target::{Target, name_hash};

/// Each file on the desk takes a few times its size in memory.
const MAX_BYTES: usize = journal::MAX_CHANGE_BYTES as usize / 2;

pub(super) struct Desk<'a> {
    pub snapshot: &'a Snapshot<'a>,
    /// By their paths before the change.
    sheets: BTreeMap<Arc<str>, Sheet>,
    shifts: Vec<Shift>,
    bytes: usize,
}

pub(super) struct Sheet {
    pub editor: Editor,
    pub setting: Setting,
    base: Base,
    /// Whether only links' targets were respelt, so that every link must lead where it led.
    is_only_respelt: bool,
    /// The hashes of the names that it links to, until it is next changed.
    linked_names: Option<Vec<u32>>,
}

enum Base {
    /// With no handle, since a change may touch more folders than a process can hold open.
    Read {
        content: Content,
        revision: Revision,
        text: String,
    },
    New(Place),
}

/// One file that the plan writes.
pub(super) struct Written<'a> {
    pub path: &'a Arc<str>,
    pub before: &'a str,
    pub after: &'a str,
}

impl<'a> Desk<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        Self { snapshot, sheets: BTreeMap::new(), shifts: Vec::new(), bytes: 0 }
    }

    pub fn has(&self, path: &str) -> bool {
        self.sheets.contains_key(path)
    }

    /// Lays a file on the desk, unless it is there.
    pub fn lay(&mut self, loaded: Loaded) -> Result<Arc<str>> {
        let (content, revision) = (loaded.content(), loaded.revision());
        let Loaded { path, setting, bytes, text, .. } = loaded;
        if !self.has(&path) {
            self.bytes += bytes.len();
            self.put(path.clone(), setting, bytes, Base::Read { content, revision, text });
        }
        if self.bytes > MAX_BYTES { Err(journal::Error::TooLarge.into()) } else { Ok(path) }
    }

    /// Adds a note, and respells the links that it would capture. Returns their files.
    pub fn create(&mut self, place: Place, target: Target, text: &str) -> Result<Vec<Arc<str>>> {
        let (path, setting) = (target.path.clone(), target.setting.clone());
        let updated = self.follow(vec![Shift { old: None, new: Some(target) }], None, None)?;
        self.put(path, setting, text.into(), Base::New(place));
        Ok(updated)
    }

    fn put(&mut self, path: Arc<str>, setting: Setting, bytes: Vec<u8>, base: Base) {
        let editor = Editor::new(Document::new(bytes), setting.dialect);
        self.sheets.insert(
            path,
            Sheet { editor, setting, base, is_only_respelt: true, linked_names: None },
        );
    }

    /// A file that is on the desk, to be edited.
    pub fn sheet(&mut self, path: &str) -> Result<&mut Sheet> {
        let sheet = self.sheets.get_mut(path).ok_or_else(|| Error::NoSuchNote(path.into()))?;
        (sheet.is_only_respelt, sheet.linked_names) = (false, None);
        Ok(sheet)
    }

    /// Takes a note off the desk for good. Returns what the disk must hold.
    pub fn take(&mut self, path: &str) -> Option<Content> {
        match self.sheets.remove(path)?.base {
            Base::Read { content, .. } => Some(content),
            Base::New(_) => None,
        }
    }

    /// The revision on the disk, or None for a new note.
    pub fn revision(&self, path: &str) -> Option<Revision> {
        match self.sheets.get(path)?.base {
            Base::Read { revision, .. } => Some(revision),
            Base::New(_) => None,
        }
    }

    pub fn target(&self, path: &Arc<str>) -> Target {
        let Some(Sheet { editor, setting, .. }) = self.sheets.get(path) else {
            return Target::default();
        };
        Target::of_text(path.clone(), setting.clone(), editor.text())
    }

    /// Respells every link that these shifts, or this redirect, would otherwise break or capture.
    /// `carried` is text on its way between the two notes of the redirect. Returns the files whose
    /// links change, by their paths afterwards and in order.
    pub fn follow(
        &mut self,
        shifts: Vec<Shift>,
        redirect: Option<(&Target, &Redirect)>,
        carried: Option<(&Target, &mut Document)>,
    ) -> Result<Vec<Arc<str>>> {
        let (snapshot, paths) = (self.snapshot, self.concerned(&shifts, redirect.map(|it| it.0)));
        let mut updated = Vec::new();
        if !paths.is_empty() || carried.is_some() {
            let now = self.resolver();
            let is_folder = |path: &str| {
                snapshot
                    .entry(path, Follow::Nothing)
                    .is_ok_and(|it| it.is_some_and(|it| it.kind() == fence::Kind::Folder))
            };
            let mut change = Rearrangement::new(&now, &shifts);
            change.is_folder = &is_folder;
            let mut folders = snapshot.source.fence.batch();
            for path in paths {
                let is_new_here = !self.has(&path);
                if is_new_here {
                    let Some(loaded) = snapshot.reread_linking(&mut folders, &path)? else {
                        continue;
                    };
                    self.lay(loaded)?;
                }
                let Some(sheet) = self.sheets.get_mut(&path) else { continue };
                let origin = Origin { path: &path, setting: &sheet.setting };
                let (origins, document) =
                    ([origin, change.origin_after(origin)], sheet.editor.document_mut());
                if relink::rewrite(&change, redirect.map(|it| it.1), origins, document)
                    .map_err(Error::Relink)?
                    > 0
                {
                    sheet.is_only_respelt &= redirect.is_none();
                    sheet.linked_names = None;
                    updated.push(change.path_after(&path).into());
                } else if is_new_here {
                    self.bytes -= self.take(&path).map_or(0, |content| content.len as usize);
                }
            }
            if let Some(((source, redirect), (to, text))) = redirect.zip(carried) {
                relink::rewrite(&change, Some(redirect), [source.origin(), to.origin()], text)
                    .map_err(Error::Relink)?;
            }
        }
        self.shifts.extend(shifts);
        updated.sort_unstable();
        Ok(updated)
    }

    /// The files whose links these shifts, or a redirect of sections from `source`, could affect.
    fn concerned(&mut self, shifts: &[Shift], source: Option<&Target>) -> BTreeSet<Arc<str>> {
        let mut concerning = shifts.to_vec();
        concerning.extend(source.map(|source| Shift { old: Some(source.clone()), new: None }));
        let mut paths: BTreeSet<_> =
            self.snapshot.catalogue.files_concerned(&concerning).into_iter().cloned().collect();
        let targets = concerning.iter().flat_map(|shift| shift.old.iter().chain(&shift.new));
        let names: foldhash::HashSet<_> = targets.flat_map(Target::name_hashes).collect();
        for (path, sheet) in &mut self.sheets {
            // A redirect alone concerns only links with a `#`, which follows other text.
            let is_source = source.is_some_and(|source| source.path == *path);
            if is_source && shifts.is_empty() && !may_have_fragments(sheet.editor.text()) {
                paths.remove(path);
            } else if is_source || sheet.linked_names(path).iter().any(|name| names.contains(name))
            {
                paths.insert(path.clone());
            }
        }
        paths
    }

    /// A file on the desk, as it reads now.
    pub fn parse(&self, path: &str) -> Option<markdown::Parsed> {
        let sheet = self.sheets.get(path)?;
        Some(Origin { path, setting: &sheet.setting }.parse(sheet.editor.text()))
    }

    /// The vault with the notes that this call has added so far.
    fn resolver(&self) -> Resolver {
        Rearrangement::new(self.snapshot.catalogue.resolver(), &self.shifts).after
    }

    pub fn written(&self) -> impl Iterator<Item = Written<'_>> {
        self.sheets.iter().filter_map(|(path, sheet)| {
            let after = sheet.editor.text();
            match &sheet.base {
                Base::Read { text, .. } => {
                    (text != after).then_some(Written { path, before: text, after })
                }
                Base::New(_) => Some(Written { path, before: "", after }),
            }
        })
    }

    /// Turns every file that differs into a step. Returns the new revisions.
    pub fn clear(self, draft: &mut Draft) -> Result<BTreeMap<Arc<str>, Revision>> {
        let (source, mut locked, mut revisions) =
            (self.snapshot.source, Vec::new(), BTreeMap::new());
        let mut folders = source.fence.batch();
        for (path, Sheet { editor, setting, base, is_only_respelt, .. }) in self.sheets {
            let document = editor.into_document();
            document
                .check_encoding()
                .map_err(|cause| Error::Encoding { path: path.to_string(), cause })?;
            let (kept, after) = (document.kept().clone(), document.into_bytes());
            revisions.insert(path.clone(), blake3::hash(&after).into());
            let (content, before) = match base {
                Base::Read { content, text, .. } => (content, text),
                Base::New(place) => {
                    draft.create(&place, path, setting, after)?;
                    continue;
                }
            };
            let file = source.find_in(&mut folders, &path, Follow::Nothing)?;
            let file = file.ok_or_else(|| journal::Error::Conflict(source.root.join(&*path)))?;
            let keeps_every_link = is_only_respelt;
            let rewritten =
                Rewritten { path: path.clone(), setting, before, after, kept, keeps_every_link };
            match draft.rewrite(&file, content, rewritten) {
                Err(Error::Journal(
                    journal::Error::ReadOnlyFile(_)
                    | journal::Error::At { cause: fence::Error::ReadOnly, .. },
                )) if is_only_respelt => locked.push(path.to_string()),
                other => other?,
            }
        }
        if !locked.is_empty() {
            let count = locked.len();
            locked.truncate(MAX_LISTED / 10);
            return Err(Error::LinkedFromReadOnly { count, some: locked });
        }
        draft.shift(self.shifts);
        Ok(revisions)
    }
}

impl Sheet {
    fn linked_names(&mut self, path: &str) -> &[u32] {
        self.linked_names.get_or_insert_with(|| {
            let parsed = Origin { path, setting: &self.setting }.parse(self.editor.text());
            parsed.links.iter().map(|link| name_hash(&link.target)).collect()
        })
    }
}

fn may_have_fragments(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'#', bytes).any(|at| at > 0 && !b"\n#".contains(&bytes[at - 1]))
}
