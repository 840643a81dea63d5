//! Windows.

use std::ffi::OsStr;
use std::fs::{File, FileTimes};
use std::io;
use std::os::windows::fs::FileTimesExt;
use std::path::Path;
use std::time::SystemTime;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions};

use crate::names::folder_key;
use crate::{Attributes, Stamp};

pub(crate) fn stamp(meta: &Metadata) -> Stamp {
    // File times count 100 ns steps from 1601.
    const STEPS_TO_1970: i64 = 116_444_736_000_000_000;
    let modified =
        (meta.last_write_time() as i64).saturating_sub(STEPS_TO_1970).saturating_mul(100);
    Stamp { len: meta.len(), inode: meta.creation_time(), modified, changed: modified }
}

/// Fills the buffer from an offset. Several threads can do so on one handle.
pub fn read_at(file: &std::fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
    if read == buffer.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// The count is known only for an open file, and cap-std opens one for every `Meta` that we make.
pub(crate) fn links(meta: &Metadata) -> u64 {
    cap_fs_ext::MetadataExt::nlink(meta)
}

/// Windows does not let a folder be removed or renamed while we hold it.
pub(crate) fn is_at(_: &Dir, _: &Path) -> io::Result<bool> {
    Ok(true)
}

pub(crate) fn same_path(a: &Path, b: &Path) -> bool {
    folder_key(a) == folder_key(b)
}

/// Folders in the user's profile inherit its private access list.
pub(crate) fn create_private_dirs(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).create(path)
}

pub(crate) fn set_creation_mode(_: &mut OpenOptions, _: u32) {}

pub(crate) fn create_link(dir: &Dir, target: &Path, name: &OsStr) -> io::Result<()> {
    cap_fs_ext::DirExt::symlink(dir, target, name)
}

pub(crate) fn rename_if_vacant(_: &Dir, _: &OsStr, _: &Dir, _: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn exchange(_: &Dir, _: &OsStr, _: &Dir, _: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn open_folder_as_file(dir: &Dir) -> io::Result<File> {
    Ok(dir.try_clone()?.into_std_file())
}

/// NTFS journals names itself, and a folder cannot be flushed.
pub(crate) fn flush_folder(_: &Dir) -> io::Result<()> {
    Ok(())
}

/// A new file takes its access list from its folder.
pub(crate) fn attributes(_: &File, _: &std::fs::Metadata) -> io::Result<Attributes> {
    Ok(Attributes::default())
}

pub(crate) fn set_attributes(_: &File, _: &Attributes) -> bool {
    true
}

pub(crate) fn creation_time(created: Option<SystemTime>) -> FileTimes {
    created.into_iter().fold(FileTimes::new(), FileTimes::set_created)
}
