//! Deleting a note. Its content stays in the history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use crate::error::Result;
use crate::lookup::check_revision;
use crate::page::shorten;
use crate::snapshot::Snapshot;

#[derive(Deserialize, schemars::JsonSchema)]
pub struct DeleteRequest {
    /// Its path in the vault, or its name or alias as in a wikilink
    pub note: String,
    /// From read_note or describe_note
    pub revision: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Deleted {
    pub path: Arc<str>,
    /// The first of the notes that linked to it.
    pub broken_in: Vec<Arc<str>>,
    pub total_broken_in: usize,
}

impl Snapshot<'_> {
    pub(crate) fn delete(&self, request: &DeleteRequest, draft: &mut Draft) -> Result<Deleted> {
        let (note, loaded) = self.open_whole_note(&request.note)?;
        check_revision(&note.path, Some(loaded.revision()), &request.revision)?;
        draft.remove(&loaded.file, Some(&loaded.content()))?;
        let mut broken_in: Vec<_> =
            self.catalogue.links_to(note).into_iter().map(|(from, _)| from.path.clone()).collect();
        broken_in.dedup();
        broken_in.retain(|path| *path != note.path);
        let total_broken_in = shorten(&mut broken_in);
        Ok(Deleted { path: note.path.clone(), broken_in, total_broken_in })
    }
}
