//! The one check of every change, before it is offered or committed. It reads the planned bytes
//! afresh, and trusts nothing that the tool worked out.
//!
//! Every note stays a note and stays visible. Text that no edit touched is read as it was before.
//! Every link that is kept leads where it led, and still finds its heading or block.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashSet;
use markdown::{Link, LinkPair, Parsed};
use text::Kept;

use super::anchors::Losses;
use crate::error::{Error, Result};
use crate::page::brief;
use crate::rearrangement::{Rearrangement, Shift};
use crate::setting::{Origin, Setting};
use crate::snapshot::Snapshot;
use crate::source::{MAX_NOTE_BYTES, unfitness};
use crate::target::Target;

/// What a change does to notes. Paths are those before it.
#[derive(Default)]
pub(super) struct Effects {
    /// A new note is rewritten from nothing.
    pub rewritten: Vec<Rewritten>,
    pub shifts: Vec<Shift>,
    pub undoing: Option<Undoing>,
}

pub(super) struct Rewritten {
    pub path: Arc<str>,
    pub setting: Setting,
    pub before: String,
    pub after: Vec<u8>,
    pub kept: Kept,
    pub keeps_every_link: bool,
}

/// An undo takes links back to what they meant, so only those written since need to stay.
pub(super) struct Undoing {
    pub since: jiff::Timestamp,
    pub restored: HashSet<Arc<str>>,
}

impl Effects {
    pub fn check(&self, snapshot: &Snapshot) -> Result<()> {
        let shifts = self.with_renamed_pages()?;
        let change = LazyCell::new(|| Rearrangement::new(snapshot.catalogue.resolver(), &shifts));
        let compare = |origin: Origin, pairs: Vec<LinkPair>| {
            let may_differ = |(old, new): &LinkPair| !shifts.is_empty() || old.target != new.target;
            let mut pairs = pairs.into_iter().filter(may_differ);
            pairs.try_for_each(|(old, new)| self.compare(&change, origin, old, new))
        };

        let mut losses = Losses::default();
        for file in &self.rewritten {
            snapshot.check_cancelled()?;
            let origin = Origin { path: &file.path, setting: &file.setting };
            let text = as_visible_note(&file.after)?;
            let moved = if shifts.is_empty() { origin } else { change.origin_after(origin) };
            let [old, new] = parse_both([(origin, &file.before), (moved, &text)]);
            compare(origin, file.kept_links(&text, &old, &new)?)?;
            if !file.keeps_every_link {
                losses.note(&file.path, &old, &new);
            }
        }

        let rewritten: HashSet<_> = self.rewritten.iter().map(|file| &file.path).collect();
        let mut folders = snapshot.source.fence.batch();
        for path in snapshot.catalogue.files_concerned(&shifts) {
            // A note that is merged into another has no text of its own any more.
            let is_merged = change.moved(path).is_some_and(|to| rewritten.contains(&to.path));
            if is_merged
                || rewritten.contains(path)
                || self.undoing.as_ref().is_some_and(|it| it.restored.contains(path))
            {
                continue;
            }
            let Some(file) = snapshot.reread_linking(&mut folders, path)? else { continue };
            if self.undoing.as_ref().is_some_and(|undoing| file.modified() < undoing.since) {
                continue;
            }
            // Elsewhere the same text may be another dialect.
            let origin = file.origin();
            let old = origin.parse(&file.text);
            let new = change.moved(path).map(|target| target.origin().parse(&file.text));
            let (text, kept) = (&file.text, &Kept::default());
            let both = markdown::Comparison {
                old_text: text,
                new_text: text,
                old: &old,
                new: new.as_ref().unwrap_or(&old),
                kept,
            };
            compare(origin, both.all_links().map_err(|cause| misread(path, cause))?)?;
        }
        match losses.paths().next() {
            Some(_) => self.check_anchors(snapshot, &change, &losses),
            None => Ok(()),
        }
    }

    fn check_anchors(
        &self,
        snapshot: &Snapshot,
        change: &Rearrangement,
        losses: &Losses,
    ) -> Result<()> {
        let check =
            |origin: Origin, text: &str| losses.check(&change.after, origin, &origin.parse(text));
        for file in &self.rewritten {
            check(
                Origin { path: &file.path, setting: &file.setting },
                &as_visible_note(&file.after)?,
            )?;
        }
        let losing = losses.paths().filter_map(|path| snapshot.catalogue.get(path)?.target(path));
        let losing: Vec<_> = losing.map(|old| Shift { old: Some(old), new: None }).collect();
        let mut others = snapshot.catalogue.files_concerned(&losing);
        self.rewritten.iter().for_each(|file| _ = others.remove(&file.path));
        let mut folders = snapshot.source.fence.batch();
        for path in others {
            let Some(file) = snapshot.reread_linking(&mut folders, path)? else { continue };
            check(file.origin(), &file.text)?;
        }
        Ok(())
    }

    /// In Logseq, to change a page's title or aliases is to rename it.
    fn with_renamed_pages(&self) -> Result<Vec<Shift>> {
        let mut shifts = self.shifts.clone();
        let pages =
            self.rewritten.iter().filter(|it| it.setting.dialect == markdown::Dialect::Logseq);
        for page in pages.filter(|page| !page.keeps_every_link && !page.before.is_empty()) {
            let target =
                |text: &str| Target::of_text(page.path.clone(), page.setting.clone(), text);
            let (old, new) = (target(&page.before), target(&as_visible_note(&page.after)?));
            shifts.extend((old != new).then_some(Shift { old: Some(old), new: Some(new) }));
        }
        Ok(shifts)
    }

    fn compare(
        &self,
        change: &Rearrangement,
        origin: Origin,
        old: &Link,
        new: &Link,
    ) -> Result<()> {
        let Some(led) = change.before.resolve(origin, &old.target, old.kind) else { return Ok(()) };
        let is_removed = || {
            self.shifts
                .iter()
                .any(|it| it.new.is_none() && it.old.as_ref().is_some_and(|old| old.path == *led))
        };
        match change.after.resolve(change.origin_after(origin), &new.target, new.kind) {
            Some(leads) if **leads == *change.path_after(led) => return Ok(()),
            // A link to a note that is taken away may dangle, but not lead to another.
            None if is_removed() => return Ok(()),
            _ => {}
        }
        let (path, line, target) = (origin.path.to_owned(), old.line, brief(led));
        Err(match self.undoing {
            Some(_) => Error::LinkedSince { path, line, target },
            None => Error::WouldBreakLink { path, line, target },
        })
    }
}

impl Rewritten {
    /// Each link that has to stay, as it was and as it will be.
    fn kept_links<'a>(
        &self,
        text: &str,
        old: &'a Parsed,
        new: &'a Parsed,
    ) -> Result<Vec<LinkPair<'a>>> {
        let (old_text, kept) = (&self.before, &self.kept);
        let both = markdown::Comparison { old_text, new_text: text, old, new, kept };
        let links =
            || if self.keeps_every_link { both.all_links() } else { both.untouched_links() };
        both.check_structure().and_then(|()| links()).map_err(|cause| misread(&self.path, cause))
    }
}

fn parse_both([old, new]: [(Origin, &str); 2]) -> [Parsed; 2] {
    /// A parse of this much takes longer than starting a thread.
    const LARGE_BYTES: usize = 128 << 10;
    let parse = |(origin, text): (Origin, &str)| origin.parse(text);
    let (aside, new) = match old.1.len() > LARGE_BYTES {
        true => cores::both(|| parse(old), || parse(new)),
        false => (None, parse(new)),
    };
    [aside.unwrap_or_else(|| parse(old)), new]
}

fn misread(path: &str, cause: markdown::Misreading) -> Error {
    Error::Misread { path: path.into(), cause }
}

/// The text of planned bytes. No tool takes a note out of the catalogue, other than by deleting it.
pub(super) fn as_visible_note(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>> {
    if bytes.len() as u64 > MAX_NOTE_BYTES {
        return Err(Error::WouldLeaveCatalogue("it would be larger than 16 MiB; split it"));
    }
    let decoded = text::decode(bytes);
    let text = text::with_line_feeds(decoded.text);
    let hidden = markdown::is_private(&text).then_some("only the user can make a note private");
    match hidden.or_else(|| unfitness(&text, decoded.malformed)) {
        Some(why) => Err(Error::WouldLeaveCatalogue(why)),
        None => Ok(text),
    }
}
