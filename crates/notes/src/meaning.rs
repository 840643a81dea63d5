//! Search by meaning: the model, and the vectors of the notes that it has read so far.
//!
//! `making` adds to them, `tidying` takes from them, and `store` keeps them for the next start and
//! for other servers. A search reads them through a `view`, which has only the notes of its snapshot.

mod making;
mod shared;
mod store;
mod table;
mod tidying;
mod view;

pub(crate) use making::{Maker, Round};
pub(crate) use shared::{Meaning, Vectors};
pub(crate) use table::{Table, passages_of};
