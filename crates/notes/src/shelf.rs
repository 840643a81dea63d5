//! What the catalogue remembers of an attachment that `--attachments` serves.
//!
//! In the index it has a [`Note`] of its own, with a title and no links or properties. That is
//! never among the catalogue's notes, so only a search meets it.

use std::sync::Arc;

use documents::Key;
use fence::{Child, Stamp};
use markdown::Parsed;

use crate::attachment::AtHand;
use crate::loaded::{Loaded, Revision};
use crate::note::{Layout, Note, is_settled};
use crate::setting::Setting;

impl Note {
    pub fn of_attachment(path: &Arc<str>, file: Child, stamp: Stamp, text: &AtHand) -> Self {
        let key = match text {
            AtHand::Text(key, _) | AtHand::Failed(Some(key), _) => key.0,
            _ => NO_KEY,
        };
        let (setting, bytes) = (Setting::default(), key.into());
        let (path, malformed) = (path.clone(), matches!(text, AtHand::Failed(..)));
        let (none, hash) = Default::default();
        let loaded = Loaded { path, setting, file, bytes, text: none, stamp, malformed, hash };
        let mut note =
            Self::new(loaded.path.clone(), &loaded, true, &Parsed::default(), &Layout::default());
        note.revision = Revision(key);
        note.saving = matches!(text, AtHand::Outstanding);
        // What failed by chance is tried again at the next start.
        note.settled = is_settled(stamp) && !matches!(text, AtHand::Failed(None, _));
        note
    }

    /// Whether an attachment is indexed by its name until its text has been extracted.
    pub fn is_outstanding(&self) -> bool {
        self.saving
    }

    /// Whether an attachment is indexed by its name because it gave no text.
    pub fn has_failed(&self) -> bool {
        self.malformed
    }

    pub fn key(&self) -> Option<Key> {
        (self.revision.0 != NO_KEY).then_some(Key(self.revision.0))
    }
}

const NO_KEY: [u8; 8] = [0; 8];
