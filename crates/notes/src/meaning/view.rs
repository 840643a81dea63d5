//! The vectors of one catalogue, laid out by its documents. To look each note up takes a large vault
//! longer than to compare them all, so searches share this until either side changes.

use std::sync::{Arc, Weak};

use embedding::Vector;

use super::table::Table;
use crate::catalogue::Catalogue;
use crate::note::Note;

pub(crate) struct View {
    changes: u64,
    /// Weak, so that the table need not be copied to be changed. A change then gives it a new address.
    table: Weak<Table>,
    /// For each part and each of its live documents.
    pub vectors: Vec<Vec<Option<Arc<[Vector]>>>>,
    /// As [`Table::share`].
    pub share: f64,
}

impl View {
    pub(super) fn new(table: &Arc<Table>, catalogue: &Catalogue) -> Self {
        let vectors = |(note, is_live): (&Arc<Note>, &bool)| {
            Some(table.of(note).filter(|_| *is_live)?.vectors.clone())
        };
        let parts =
            catalogue.parts().map(|it| it.notes.iter().zip(&it.live).map(vectors).collect());
        let (vectors, share) = (parts.collect(), table.share(catalogue));
        Self { changes: catalogue.changes, table: Arc::downgrade(table), vectors, share }
    }

    pub(super) fn is_of(&self, table: &Arc<Table>, catalogue: &Catalogue) -> bool {
        self.changes == catalogue.changes && self.table.as_ptr() == Arc::as_ptr(table)
    }
}
