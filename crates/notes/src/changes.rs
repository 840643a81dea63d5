//! Changing notes. A tool works on a `desk`, and only fills a `draft`. That becomes a plan by passing the one `check`, and
//! `writer` has the journal record and apply it.

mod anchors;
mod check;
mod create;
mod delete;
mod desk;
mod destination;
mod draft;
mod edit;
mod folder;
mod leftovers;
mod moved;
mod pace;
mod rename;
mod sections;
mod subject;
mod templates;
mod undo;
mod writer;

pub use create::{CreateRequest, Created};
pub use delete::{DeleteRequest, Deleted};
pub use edit::{EditRequest, Edited};
pub use moved::Moved;
pub(crate) use pace::Pace;
pub use rename::MoveRequest;
pub use subject::Subject;
pub use undo::{UndoRequest, Undone};
pub use writer::Changed;
pub(crate) use writer::Writer;
