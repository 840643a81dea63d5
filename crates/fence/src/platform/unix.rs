//! Linux and macOS.

use std::ffi::OsStr;
use std::fs::{File, FileTimes};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::RenameFlags;
use rustix::io::Errno;
use xattr::FileExt;

use crate::{Attributes, Stamp};

pub(crate) fn stamp(meta: &Metadata) -> Stamp {
    let nanos =
        |seconds: i64, part: i64| seconds.saturating_mul(1_000_000_000).saturating_add(part);
    Stamp {
        len: meta.len(),
        inode: meta.ino(),
        modified: nanos(meta.mtime(), meta.mtime_nsec()),
        changed: nanos(meta.ctime(), meta.ctime_nsec()),
    }
}

/// Fills the buffer from an offset. Several threads can do so on one handle.
pub fn read_at(file: &std::fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

pub(crate) fn links(meta: &Metadata) -> u64 {
    meta.nlink()
}

pub(crate) fn is_at(dir: &Dir, path: &Path) -> io::Result<bool> {
    let (held, named) = (rustix::fs::fstat(dir)?, rustix::fs::stat(path)?);
    Ok((held.st_dev, held.st_ino) == (named.st_dev, named.st_ino))
}

pub(crate) fn same_path(a: &Path, b: &Path) -> bool {
    a == b
}

pub(crate) fn create_private_dirs(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn set_creation_mode(options: &mut OpenOptions, mode: u32) {
    options.mode(mode);
}

pub(crate) fn create_link(dir: &Dir, target: &Path, name: &OsStr) -> io::Result<()> {
    dir.symlink_contents(target, name)
}

pub(crate) fn rename_if_vacant(
    from_dir: &Dir,
    from: &OsStr,
    to_dir: &Dir,
    to: &OsStr,
) -> io::Result<()> {
    rustix::fs::renameat_with(from_dir, from, to_dir, to, RenameFlags::NOREPLACE)
        .map_err(flag_error)
}

pub(crate) fn exchange(from_dir: &Dir, from: &OsStr, to_dir: &Dir, to: &OsStr) -> io::Result<()> {
    rustix::fs::renameat_with(from_dir, from, to_dir, to, RenameFlags::EXCHANGE).map_err(flag_error)
}

fn flag_error(error: Errno) -> io::Error {
    match error {
        Errno::INVAL | Errno::NOSYS | Errno::NOTSUP => io::ErrorKind::Unsupported.into(),
        other => other.into(),
    }
}

/// The handle that we hold on a folder is good only for reaching its entries.
pub(crate) fn open_folder_as_file(dir: &Dir) -> io::Result<File> {
    Ok(dir.open(".")?.into_std())
}

pub(crate) fn flush_folder(dir: &Dir) -> io::Result<()> {
    match open_folder_as_file(dir)?.sync_all() {
        // Some network file systems have nothing to flush, and say it so.
        Err(error)
            if matches!(Errno::from_io_error(&error), Some(Errno::INVAL | Errno::NOTSUP)) =>
        {
            Ok(())
        }
        flushed => flushed,
    }
}

pub(crate) fn attributes(file: &File, meta: &std::fs::Metadata) -> io::Result<Attributes> {
    use std::os::unix::fs::MetadataExt;
    let mut extended = Vec::new();
    // The listing fails where the file system has none.
    for name in file.list_xattr().into_iter().flatten() {
        extended.extend(file.get_xattr(&name)?.map(|value| (name.into_vec(), value)));
    }
    Ok(Attributes {
        mode: Some(meta.mode() & 0o7777),
        owner: Some((meta.uid(), meta.gid())),
        extended,
        ..Attributes::default()
    })
}

pub(crate) fn set_attributes(file: &File, attributes: &Attributes) -> bool {
    let mut is_whole = true;
    if let Some((user, group)) = attributes.owner {
        // The group can often be kept where the user cannot.
        is_whole &= std::os::unix::fs::fchown(file, None, Some(group)).is_ok();
        is_whole &= std::os::unix::fs::fchown(file, Some(user), None).is_ok();
        // A list inherited from the folder could let in users whom the old file kept out.
        file.remove_xattr("system.posix_acl_access").ok();
    }
    let is_owned = is_whole;
    for (name, value) in &attributes.extended {
        is_whole &= file.set_xattr(OsStr::from_bytes(name), value).is_ok();
    }
    // Set-user and set-group bits must not pass to another owner.
    let mode = attributes.mode.map(|mode| if is_owned { mode } else { mode & 0o1777 });
    mode.is_none_or(|mode| file.set_permissions(PermissionsExt::from_mode(mode)).is_ok())
        && is_whole
}

/// Linux has no way to set it.
pub(crate) fn creation_time(_created: Option<SystemTime>) -> FileTimes {
    #[cfg(target_os = "macos")]
    if let Some(created) = _created {
        return std::os::macos::fs::FileTimesExt::set_created(FileTimes::new(), created);
    }
    FileTimes::new()
}
