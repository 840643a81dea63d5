//! A folder of Markdown notes: its model, catalogue and index. This crate knows nothing of MCP.
//!
//! [`Vault`] is the way in. `source` reads notes through the fence, `catalogue` remembers them,
//! `vault` keeps the two in step, and `answers` holds one file for each kind of question.

mod answers;
mod catalogue;
pub mod edits;
mod error;
pub mod filter;
pub mod markdown;
pub mod relink;
pub mod resolver;
pub mod search;
mod source;
mod vault;

pub use answers::*;
pub use catalogue::Change;
pub use error::{Error, Result};
pub use source::MAX_NOTE_BYTES;
pub use vault::{Caller, Options, Vault};
