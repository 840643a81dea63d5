//! Runs one model, IBM's granite-embedding-97m-multilingual-r2: text in, a vector out. It opens no
//! file and starts no thread.
//!
//! `convert` turns the published files into one of our own, which `model` reads. `tokens` cuts the
//! text, and `encoder` takes it through the layers, with the products in 8-bit integers (`matrix`)
//! and the rest in floats (`attention`, `lanes`).

mod attention;
mod convert;
mod encoder;
mod error;
mod lanes;
mod matrix;
mod model;
mod shape;
mod source;
mod tokens;
mod vector;

pub use convert::convert;
pub use error::Error;
pub use model::{FILE, Model};
pub use shape::{MAX_TOKENS, WIDTH};
pub use source::{Published, REPOSITORY, REVISION, TOKENIZER, WEIGHTS};
pub use vector::Vector;
