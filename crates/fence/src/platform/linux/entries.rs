//! Reading a folder's names in few calls, with no allocation or lock for each.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{FileType, Mode, OFlags, RawDir};

use crate::Kind;

pub(crate) fn each_entry(
    dir: &cap_std::fs::Dir,
    mut visit: impl FnMut(&OsStr, Kind),
) -> std::io::Result<()> {
    let opened = rustix::fs::openat(
        dir,
        c".",
        OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    let mut buffer = [MaybeUninit::uninit(); 32 << 10];
    let mut entries = RawDir::new(opened, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        let kind = match entry.file_type() {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Special,
        };
        match entry.file_name().to_bytes() {
            b"." | b".." => {}
            name => visit(OsStr::from_bytes(name), kind),
        }
    }
    Ok(())
}
