//! For the vault's owner alone: what an assistant sees, what it does not, and why.

use std::path::Path;

use fence::{Child, Folder, Kind, Reason, Step, Visitor};
use serde::Serialize;

use crate::attachment::Format;
use crate::catalogue::{Catalogue, Entry};
use crate::error::Result;
use crate::snapshot::Snapshot;
use crate::source::Source;

#[derive(Serialize)]
pub struct Audited {
    /// A folder's ends in `/`, and stands for all in it.
    pub path: String,
    pub standing: Standing,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Visible,
    Hidden,
    Unreadable,
    /// Not a note.
    Other,
}

struct Auditor<'a> {
    source: &'a Source,
    catalogue: &'a Catalogue,
    found: Vec<Audited>,
    fatal: Option<fence::Error>,
}

/// In the order of their paths.
pub(crate) fn audit(snapshot: &Snapshot) -> Result<Vec<Audited>> {
    let (source, catalogue) = (snapshot.source, &*snapshot.catalogue);
    let top = source.top()?;
    let mut all = Vec::new();
    for auditor in
        fence::walk(top, || Auditor { source, catalogue, found: Vec::new(), fatal: None })
    {
        auditor.fatal.map_or(Ok(()), Err)?;
        all.extend(auditor.found);
    }
    all.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(all)
}

impl Auditor<'_> {
    fn attachment(&self, file: &Child) -> (Standing, String) {
        let path = self.source.relative(&file.path());
        match (&self.source.attachments, Format::of(&path)) {
            _ if self.catalogue.withheld().contains(&*path) => {
                (Standing::Hidden, "a private note links to it or embeds it".into())
            }
            (_, None) => (Standing::Other, "not Markdown; --include adds it".into()),
            (None, _) => (Standing::Other, "an attachment; --attachments adds it".into()),
            (_, Some(Format::Picture)) => (Standing::Visible, String::new()),
            (Some(attachments), _) => match attachments.read(&path, file) {
                Ok(_) => (Standing::Visible, String::new()),
                Err(fault) => (Standing::Unreadable, fault.to_string()),
            },
        }
    }

    fn add(&mut self, path: &Path, kind: Kind, standing: Standing, reason: impl Into<String>) {
        let path = self.source.relative(path) + if kind == Kind::Folder { "/" } else { "" };
        self.found.push(Audited { path, standing, reason: reason.into() });
    }
}

impl Visitor for Auditor<'_> {
    fn visit(&mut self, child: &Child) -> Step {
        let path = child.path();
        let relative = self.source.relative(&path);
        let (standing, reason) = match child.kind() {
            Kind::Folder if child.name().to_str().is_some() => return Step::Continue,
            Kind::Link => (
                Standing::Hidden,
                "a symlink; what it leads to counts only under its own name".into(),
            ),
            _ if child.name().to_str().is_none() => {
                (Standing::Unreadable, "its name is not valid Unicode".into())
            }
            _ if !self.source.is_note(&relative) => self.attachment(child),
            _ => match self.catalogue.get(&relative) {
                Some(Entry::Note(..)) => (Standing::Visible, String::new()),
                Some(Entry::Private(_)) => (Standing::Hidden, "it is marked private: true".into()),
                Some(Entry::Unreadable(reason)) => (Standing::Unreadable, reason.clone()),
                // It has only just come.
                _ => return Step::Skip,
            },
        };
        self.add(&path, child.kind(), standing, reason);
        Step::Skip
    }

    fn hidden(&mut self, folder: &Folder, name: &Path, kind: Kind, reason: Reason) {
        let reason = match reason {
            Reason::File { file, pattern } => {
                Reason::File { file: self.source.relative(&file).into(), pattern }
            }
            other => other,
        };
        self.add(&folder.path().join(name), kind, Standing::Hidden, reason.to_string());
    }

    fn failed(&mut self, path: &Path, error: fence::Error) {
        match error {
            fence::Error::Rules { .. } => self.fatal = Some(error),
            _ => self.add(path, Kind::Folder, Standing::Unreadable, error.to_string()),
        }
    }
}
