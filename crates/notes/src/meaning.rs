//! Search by meaning: the model, and the vectors of the notes that it has read so far.
//!
//! `making` adds to them, and `store` keeps them for the next start and for other servers. A search
//! reads them through a `view`, which has only the notes of its own snapshot.

mod making;
mod shared;
mod store;
mod table;
mod view;

pub(crate) use making::{Maker, Round};
pub(crate) use shared::{Meaning, Vectors};
pub(crate) use table::{Table, passages_of};
