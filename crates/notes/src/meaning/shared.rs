//! What searches and the maker of vectors share. Each part is loaded by whoever needs it first.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use embedding::{Model, Vector};
use parking_lot::Mutex;
use system::OwnDir;

use super::store::Store;
use super::table::Table;
use super::view::View;
use crate::catalogue::Catalogue;

pub(crate) struct Meaning {
    file: Mutex<Option<io::Result<File>>>,
    model: OnceLock<Option<Model>>,
    has_failed: AtomicBool,
    /// Held while the file is read or written, so a search never takes it.
    pub(super) store: Mutex<Store>,
    table: OnceLock<Mutex<Arc<Table>>>,
    view: Mutex<Option<Arc<View>>>,
}

/// What one search goes by.
pub(crate) struct Vectors<'a> {
    pub model: &'a Meaning,
    pub table: Arc<Table>,
    pub view: Arc<View>,
}

impl Meaning {
    /// Only takes the handles, and says nothing yet.
    pub fn open(cache: impl FnOnce() -> Option<OwnDir>) -> Self {
        let file = OwnDir::existing_model().and_then(|own| own.dir().open(embedding::FILE));
        let store = Mutex::new(Store::new(file.is_ok().then(cache).flatten()));
        let (model, has_failed, table, view) = Default::default();
        Self {
            file: Mutex::new(Some(file.map(|it| it.into_std()))),
            model,
            has_failed,
            store,
            table,
            view,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.model.get().is_some()
    }

    /// Waits until it is loaded. None if it cannot be used.
    pub fn model(&self) -> Option<&Model> {
        let load = || {
            let file = self.file.lock().take()?.map_err(embedding::Error::Io);
            file.and_then(Model::load).inspect_err(complain).ok()
        };
        self.model.get_or_init(load).as_ref().filter(|_| !self.has_failed.load(Relaxed))
    }

    pub fn embed(&self, text: &str) -> Option<Vector> {
        let fail = |error: &embedding::Error| {
            if !self.has_failed.swap(true, Relaxed) {
                complain(error);
            }
        };
        self.model()?.embed(text).inspect_err(fail).ok().map(Vector::new)
    }

    /// The vectors as they are now. The first call reads them from the disk.
    pub fn table(&self) -> Arc<Table> {
        self.shared_table().lock().clone()
    }

    pub fn of(&self, catalogue: &Catalogue) -> Vectors<'_> {
        let (table, mut latest) = (self.table(), self.view.lock());
        latest.take_if(|view| !view.is_of(&table, catalogue));
        let view = latest.get_or_insert_with(|| View::new(&table, catalogue).into()).clone();
        Vectors { model: self, table, view }
    }

    fn shared_table(&self) -> &Mutex<Arc<Table>> {
        let stored = || Table::from_iter(self.store.lock().read_on());
        self.table.get_or_init(|| Mutex::new(stored().into()))
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Table)) {
        change(Arc::make_mut(&mut self.shared_table().lock()));
    }
}

fn complain(cause: &embedding::Error) {
    match cause {
        embedding::Error::Io(cause) if cause.kind() == io::ErrorKind::NotFound => log::info!(
            "search is by words alone. To search by meaning too, run `ringfence model fetch`"
        ),
        _ => log::warn!(
            "search is by words alone, since the model cannot be used: {cause}. Run `ringfence model fetch`"
        ),
    }
}
