//! The server and every process that descends from it, wherever it has moved since.

use std::io;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, set_child_subreaper,
    wait, waitid,
};

/// How long a server whose input has closed may take to leave by itself.
const GRACE: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_millis(1);

/// Orphans become children of this process, so having no child means that nobody is left.
pub struct Family {
    /// Forgotten once reaped, when the number may go to another process.
    server: Option<Pid>,
}

impl Family {
    pub fn new() -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        // Without this list nobody could be ended, so nobody is started.
        children()?.next();
        Ok(Self { server: None })
    }

    /// Starts the server, on pipes that never block this process.
    pub fn start(&mut self, mut command: Command) -> io::Result<(ChildStdin, ChildStdout)> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        self.server = Some(Pid::from_child(&child));
        let pipes = child.stdin.take().zip(child.stdout.take()).ok_or(Errno::PIPE)?;
        ioctl_fionbio(&pipes.0, true)?;
        ioctl_fionbio(&pipes.1, true)?;
        Ok(pipes)
    }

    /// Says whether there was a server to receive it.
    pub fn signal(&self, signal: Signal) -> bool {
        self.server.is_some_and(|server| kill_process(server, signal).is_ok())
    }

    /// Collects the dead. Gives the server's status, as a shell would, if it is among them.
    pub fn reap(&mut self) -> Option<u8> {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if self.server.take_if(|server| *server == pid).is_some() {
                let code = status.exit_status().or(status.terminating_signal().map(|n| 128 + n));
                return Some(code.unwrap_or(1) as u8);
            }
        }
        None
    }

    /// Returns only when nobody is left.
    pub fn end(&mut self) -> io::Result<()> {
        let start = Instant::now();
        while self.server.is_some() && self.reap().is_none() && start.elapsed() < GRACE {
            sleep(PAUSE);
        }
        self.server = None;
        loop {
            match wait(WaitOptions::NOHANG) {
                Err(Errno::CHILD) => return Ok(()),
                Ok(Some(_)) => {}
                _ => {
                    for child in children()? {
                        let _ = kill_process(child, Signal::KILL);
                    }
                    sleep(PAUSE);
                }
            }
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Direct children only: their numbers cannot be reused before this process reaps them.
#[expect(clippy::disallowed_methods, reason = "the kernel's list of processes is no user's file")]
fn children() -> io::Result<impl Iterator<Item = Pid>> {
    let pids = std::fs::read_dir("/proc")?.flatten();
    let pids = pids.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    // Only a parent may wait, and asking this way reaps nobody.
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Ok(pids.filter(move |pid| waitid(WaitId::Pid(*pid), peek).is_ok()))
}
