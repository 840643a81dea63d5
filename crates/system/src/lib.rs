//! What Ringfence needs of the system besides a boundary. Nothing here takes a client's path, or
//! decides what a client can reach.

mod attributes;
pub mod calls;
pub mod edn;
mod entries;
mod folder_lock;
mod frozen;
mod landmarks;
mod memory;
mod meta;
#[cfg(target_os = "linux")]
mod orphans;
mod own;
mod paths;
pub mod pem;
mod platform;
mod priority;
mod saves;
#[cfg(unix)]
mod signals;
#[cfg(target_os = "linux")]
mod watches;
#[cfg(target_os = "linux")]
mod writers;

pub use attributes::Attributes;
pub use entries::{each_entry, open_plainly, read_small, read_whole};
pub use folder_lock::FolderLock;
pub use frozen::frozen;
pub use landmarks::Landmarks;
pub use memory::{release_memory, tune_allocator};
pub use meta::{Kind, Meta, Stamp};
#[cfg(target_os = "linux")]
pub use orphans::Orphans;
pub use own::{OwnDir, OwnDirError};
pub use paths::{Root, expand_home, normalise, real_path, slashed};
pub use platform::{flush_folder, open_folder_as_file, read_at};
pub use priority::lower_thread_priority;
pub use saves::{Reading, SaveError, Saves};
#[cfg(unix)]
pub use signals::stop_signals;
#[cfg(target_os = "linux")]
pub use watches::watch;
#[cfg(target_os = "linux")]
pub use writers::{has_writers, is_local, with_writers_kept_out};

/// This system cannot tell whether a program has a file open for writing.
#[cfg(not(target_os = "linux"))]
pub fn has_writers(_: &std::fs::File) -> bool {
    false
}

/// Nor can it keep them out.
#[cfg(not(target_os = "linux"))]
pub fn with_writers_kept_out<T>(_: &std::fs::File, work: impl FnOnce() -> T) -> (T, Option<bool>) {
    (work(), None)
}
