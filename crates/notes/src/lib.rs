//! A folder of Markdown notes: its catalogue, its links, and plans for changes. This crate knows
//! nothing of MCP.
//!
//! [`Vault`] is the way in. `source` reads notes through the fence, `catalogue` remembers them, and
//! `indexer` keeps the two in step and hands out a `snapshot` for each call. `answers` holds one
//! file for each kind of question, and `changes` one for each kind of change.

mod answers;
mod attachment;
mod cache;
mod caller;
mod canvas;
mod catalogue;
mod changes;
mod claims;
mod error;
pub mod filter;
mod graph;
mod indexer;
mod loaded;
mod lookup;
mod meaning;
mod mentions;
mod near;
mod note;
mod options;
mod page;
mod periodic;
mod preferences;
pub mod rearrangement;
pub mod relink;
pub mod resolver;
mod saving;
pub mod setting;
mod shelf;
mod snapshot;
mod source;
pub mod target;
mod trail;
mod vault;
mod watcher;

pub use answers::*;
pub use caller::Caller;
pub use catalogue::Change;
pub use changes::*;
pub use error::{Error, Result};
pub use options::{Options, Writable};
pub use source::MAX_NOTE_BYTES;
pub use vault::Vault;
