//! A move must not change what the rules say about anything that it carries along.

use std::path::Path;

use crate::{Child, Error, Folder, Kind, Place, Result};

impl Child {
    /// Fails if some entry would be hidden or protected in one place and not in the other.
    pub fn check_move(&self, to: &Place) -> Result<()> {
        let (parent, below) = to.split()?;
        refuse_link(self, parent, below)?;
        if self.kind != Kind::Folder {
            return Ok(());
        }
        // Each folder is looked at twice through one handle: where it is, and as if it had moved.
        let top = self.open_folder()?;
        let mut pending = Vec::new();
        let mut pair = Some((top.clone(), parent.as_if_below(below, &top)?));
        while let Some((here, there)) = pair {
            let [mut before, mut after] = [here.list()?, there.list()?];
            for children in [&mut before, &mut after] {
                children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
            }
            let status = |child: &Child| {
                (child.name.clone(), child.folder.protecting(child.name.as_ref()).is_some())
            };
            if !before.iter().map(status).eq(after.iter().map(status)) {
                return Err(Error::ChangesRules);
            }
            for (old, new) in before.into_iter().zip(after) {
                if refuse_link(&old, &here, old.name.as_ref()).is_ok() {
                    refuse_link(&new, &there, new.name.as_ref())?;
                }
                pending.extend((old.kind == Kind::Folder).then_some((old, new)));
            }
            pair = pending
                .pop()
                .map(|(old, new)| Ok::<_, Error>((old.open_folder()?, new.open_folder()?)))
                .transpose()?;
        }
        Ok(())
    }
}

fn refuse_link(child: &Child, folder: &Folder, below: &Path) -> Result<()> {
    let is_way =
        || folder.0.fence.rules.is_way_to_protected(&folder.0.scope, &folder.key_of(below));
    if child.kind == Kind::Link && is_way() { Err(Error::ChangesRules) } else { Ok(()) }
}
