//! Whether some program has a file open for writing.

use std::fs::File;
use std::os::fd::AsRawFd;

/// The same on every processor, but missing from the libc crate.
const F_SETSIG: libc::c_int = 10;

/// The kernel refuses a read lease on such a file. Where it gives no leases at all, as on
/// another user's file, the answer is false. `file` must be open for reading only.
#[expect(unsafe_code, reason = "no safe wrapper offers leases")]
pub fn has_writers(file: &File) -> bool {
    // SAFETY: the descriptor is open while `file` is borrowed, and these commands take an integer.
    let control = |command, argument: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } == 0;
    // A writer who arrives during the lease raises a signal, and the default one would end us.
    if !control(F_SETSIG, libc::SIGURG) {
        return false;
    }
    if control(libc::F_SETLEASE, libc::F_RDLCK) {
        control(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    // Network file systems give the same error whenever the server has delegated nothing.
    std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
        && super::watch::is_local(file)
}
