//! Notes by path, for a host's picker.

use std::sync::Arc;

use crate::vault::Need;
use crate::{Caller, Result, Vault};

pub struct Listed {
    pub path: Arc<str>,
    pub title: String,
    pub size: u64,
}

impl Vault {
    /// Up to `most` notes whose paths sort after `after`.
    pub fn list(&self, after: &str, most: usize, caller: &dyn Caller) -> Result<Vec<Listed>> {
        self.answer(Need::Catalogue, caller, |catalogue| {
            let notes =
                catalogue.entries_after(after).filter_map(|(_, entry)| entry.note()).take(most);
            Ok(notes
                .map(|note| Listed {
                    path: note.path.clone(),
                    title: note.summary().title.into(),
                    size: note.stamp.len,
                })
                .collect())
        })
    }

    /// The paths that contain what was typed, those where it starts a name first.
    pub fn complete(&self, typed: &str, caller: &dyn Caller) -> Result<Vec<String>> {
        let typed = text::fold(typed);
        self.answer(Need::Catalogue, caller, |catalogue| {
            let (mut starting, mut containing) = (Vec::new(), Vec::new());
            for note in catalogue.notes() {
                let folded = text::fold(&note.path);
                match folded.find(&typed) {
                    Some(at) if at == 0 || folded[..at].ends_with('/') => {
                        starting.push(note.path.to_string())
                    }
                    Some(_) => containing.push(note.path.to_string()),
                    None => {}
                }
            }
            starting.append(&mut containing);
            Ok(starting)
        })
    }
}
