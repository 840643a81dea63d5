//! From a tool's `note` argument to one note.

use std::sync::Arc;

use fence::Follow;

use super::page::brief;
use crate::catalogue::{Catalogue, Entry, Note};
use crate::source::Loaded;
use crate::{Error, Result, Vault};

const MAX_CANDIDATES: usize = 25;

/// The note of a wikilink such as `[[Note#Section|text]]`, and its section.
pub(crate) fn split_link(link: &str) -> (&str, Option<&str>) {
    let link = link.trim();
    let inner =
        link.trim_start_matches('!').strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]"));
    let target = inner.map_or(link, |inner| inner.split('|').next().unwrap_or(inner));
    target.split_once('#').map_or((target, None), |(note, section)| (note, Some(section)))
}

impl Vault {
    /// The note that an argument means, as it is on disk now, and the section if it names one too.
    pub(crate) fn open_note<'c, 'a>(
        &self,
        catalogue: &'c Catalogue,
        name: &'a str,
    ) -> Result<(&'c Arc<Note>, Loaded, Option<&'a str>)> {
        let missing = || super::hints::no_such_note(catalogue, name);
        let (linked, section) = split_link(name);
        // A file's own name may have `#` or brackets in it.
        let (note, section) = match self.lookup(catalogue, name)? {
            Some(note) => (note, None),
            None if linked != name => {
                (self.lookup(catalogue, linked)?.ok_or_else(missing)?, section)
            }
            None => return Err(missing()),
        };
        Ok((note, self.reread(note)?.ok_or_else(missing)?, section))
    }

    /// For a change, where overlooking a section in the name would do harm.
    pub(crate) fn open_whole_note<'c>(
        &self,
        catalogue: &'c Catalogue,
        name: &str,
    ) -> Result<(&'c Arc<Note>, Loaded)> {
        match self.open_note(catalogue, name)? {
            (note, loaded, None) => Ok((note, loaded)),
            _ => Err(Error::SectionInName(brief(name))),
        }
    }

    fn lookup<'c>(&self, catalogue: &'c Catalogue, name: &str) -> Result<Option<&'c Arc<Note>>> {
        let is_known = |path: &&str| {
            matches!(catalogue.get(path), Some(Entry::Note(..) | Entry::Unreadable(_)))
        };
        let real;
        let mut paths: Vec<&str> = [name].into_iter().filter(is_known).collect();
        if paths.is_empty() {
            let found = self.source.find(name, Follow::All).or_else(|error| match error {
                fence::Error::Io(_) => Ok(None),
                fatal => Err(fatal),
            })?;
            real = found.map(|child| self.source.relative(&child.path()));
            paths.extend(real.as_deref().filter(is_known));
        }
        // A path that leaves the vault must not be mistaken for a namesake inside it.
        if paths.is_empty() && !name.split(['/', '\\']).any(|part| part == "..") {
            paths.extend(
                catalogue
                    .resolver()
                    .candidates(name)
                    .into_iter()
                    .map(|path| &**path)
                    .filter(is_known),
            );
        }
        if paths.is_empty() {
            paths = by_alias_or_title(catalogue, name);
        }
        match paths[..] {
            [] => Ok(None),
            [path] => match catalogue.get(path) {
                Some(Entry::Unreadable(reason)) => {
                    Err(Error::Unreadable { path: path.into(), reason: reason.clone() })
                }
                entry => Ok(entry.and_then(Entry::note)),
            },
            _ => {
                paths.sort_unstable();
                let some = paths.iter().take(MAX_CANDIDATES).map(|path| path.to_string()).collect();
                Err(Error::Ambiguous { name: brief(name), count: paths.len(), some })
            }
        }
    }
}

fn by_alias_or_title<'c>(catalogue: &'c Catalogue, name: &str) -> Vec<&'c str> {
    let wanted = text::fold(name.trim());
    let (mut by_alias, mut by_title) = (Vec::new(), Vec::new());
    for note in catalogue.notes() {
        let summary = note.summary();
        if summary.aliases.iter().any(|alias| text::fold(alias) == wanted) {
            by_alias.push(&*note.path);
        } else if text::fold(summary.title) == wanted {
            by_title.push(&*note.path);
        }
    }
    if by_alias.is_empty() { by_title } else { by_alias }
}
