//! The questions that a vault answers. Each answer is plain data, bounded in size.

mod attachments;
mod audit;
mod broken;
mod changes;
mod describe;
mod find;
mod find_text;
mod hints;
mod listing;
mod overview;
mod ranking;
mod read;
mod read_many;
mod selection;
mod task_settings;
mod tasks;
mod templates;

pub(crate) use audit::audit;
pub use audit::{Audited, Standing};
pub use changes::{Changes, ChangesRequest, PastChange};
pub use describe::{DescribeRequest, Description};
pub use find::{FindRequest, Found, Hit};
pub use find_text::{TextMatches, TextRequest};
pub use listing::Listed;
pub use overview::{Overview, Unreadable};
pub(crate) use read::read_exact;
pub use read::{Excerpt, ReadRequest};
pub use read_many::{Excerpts, Part};
pub use tasks::{Status, TaskList, TasksRequest};
