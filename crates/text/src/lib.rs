//! Pure functions on text: decoding, line ranges, and forms for comparing and showing.

mod decode;
mod forms;
mod lines;

pub use decode::{Decoded, decode, is_binary};
pub use forms::{clip, fold};
pub use lines::Lines;
