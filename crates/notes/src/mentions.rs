//! Which files may link to a name, so that a call about one note does not pass over them all.

use std::collections::BTreeSet;
use std::sync::Arc;

/// Pairs of a [`name_hash`](crate::target::name_hash) and a file that has it in a link.
#[derive(Clone)]
pub(crate) struct Mentions(Arc<BTreeSet<(u32, Arc<str>)>>);

impl Mentions {
    pub fn of<'a>(files: impl Iterator<Item = (&'a Arc<str>, &'a [u32])>) -> Self {
        let pairs = files.flat_map(|(path, names)| names.iter().map(|name| (*name, path.clone())));
        // The files come in order, so this spares the set from comparing their paths at length.
        let mut pairs = Vec::from_iter(pairs);
        pairs.sort_by_key(|(name, _)| *name);
        Self(Arc::new(pairs.into_iter().collect()))
    }

    pub fn replace(&mut self, path: &Arc<str>, old: &[u32], new: &[u32]) {
        if old != new {
            let pairs = Arc::make_mut(&mut self.0);
            old.iter().for_each(|name| _ = pairs.remove(&(*name, path.clone())));
            pairs.extend(new.iter().map(|name| (*name, path.clone())));
        }
    }

    /// In the order of their paths.
    pub fn files(&self, name: u32) -> impl Iterator<Item = &Arc<str>> {
        let from_here = self.0.range((name, Arc::default())..);
        from_here.take_while(move |(other, _)| *other == name).map(|(_, path)| path)
    }
}
