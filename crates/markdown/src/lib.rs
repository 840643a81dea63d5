//! What a note says about itself: properties, headings, blocks, tags and links, with byte ranges.
//!
//! pulldown-cmark reads what is CommonMark, tables and footnotes, and
//! `body` adds each [`Dialect`]'s own syntax within the blocks that it found.

mod anchor;
mod boards;
mod body;
mod comparison;
mod dialect;
pub mod edits;
mod encoded;
mod fields;
pub mod frontmatter;
mod landings;
mod limits;
mod lines;
mod links;
mod note;
mod passages;
mod private;
mod section;
mod snippet;
mod spans;
mod structure;
mod tasks;
#[cfg(test)]
mod tests;
mod visible;
mod written;
mod yaml;

pub use anchor::github_slug;
pub use boards::{parse_base, parse_canvas};
pub use comparison::{Comparison, LinkPair, Misreading};
pub use dialect::Dialect;
pub use encoded::blanked;
pub use fields::add_value;
pub use landings::Landings;
pub use limits::excess;
pub use note::{outline, outline_of_body, outline_of_headings, parse};
pub use passages::Passage;
pub use private::{is_private, is_undecided};
pub use section::{Section, SectionError};
pub use snippet::snippet;
pub use structure::{
    Anchor, Block, Field, FrontmatterError, Heading, Link, LinkKind, Mark, Notation, Outline,
    Parsed, Progress, Stretch, StretchKind, Task, Tasks,
};
pub use visible::without_addresses;
