//! Linux and macOS.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use cap_std::fs::{Dir, Metadata, MetadataExt};

use crate::Stamp;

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
