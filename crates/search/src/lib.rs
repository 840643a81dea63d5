//! Forgiving full-text search over immutable shards, and its fusion with search by meaning. It opens
//! no file.
//!
//! A shard is a byte string: `build` writes one and `shard` reads it. The caller says which of its
//! documents are live, and no score, count or correction depends on any other.

mod build;
mod compounds;
mod error;
mod field;
mod fuse;
mod gather;
mod locate;
mod postings;
mod query;
mod rank;
mod shard;
mod spelling;
mod table;
#[cfg(test)]
mod tests;
mod words;

pub use build::{Document, ShardBuilder};
pub use error::{IndexError, QueryError};
pub use fuse::{Fused, Fusion, fuse};
pub use locate::{Located, Nearest, locate};
pub use query::{Gaps, Query};
pub use rank::{Scored, rank};
pub use shard::{Part, Shard};
pub use table::Storage;

/// Changes whenever the same notes would give different shard bytes.
pub const FORMAT: u32 = 3;
