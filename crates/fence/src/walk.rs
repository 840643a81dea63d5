//! The one walker: parallel, on handles, and never through a symlink.
//!
//! Each walk has threads of its own, so a stalled folder holds up no other call.

use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::{Child, Error, Folder, Kind, Reason};

/// Entries are handed out in batches, so that one huge folder is shared among the threads too.
const BATCH: usize = 128;
const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Continue,
    /// Do not go into this folder.
    Skip,
    /// End the whole walk.
    Stop,
}

/// One thread's view of a walk. Entries come in no fixed order.
pub trait Visitor: Send {
    fn visit(&mut self, child: &Child) -> Step;
    /// A folder could not be opened or listed.
    fn failed(&mut self, path: &Path, error: Error);
    /// Called just before a folder is listed.
    fn enter(&mut self, _folder: &Folder) {}
    fn hidden(&mut self, _folder: &Folder, _name: &Path, _kind: Kind, _reason: Reason) {}
}

enum Task {
    List(Folder),
    Open(Child),
    Visit(Vec<Child>),
}

#[derive(Default)]
struct Work {
    /// Newest first, which keeps the open handles few. The number is the depth.
    tasks: Vec<(Task, usize)>,
    busy: usize,
    stopped: bool,
}

#[derive(Default)]
struct Shared {
    work: Mutex<Work>,
    changed: Condvar,
}

/// Visits everything visible below `top`, and returns each thread's visitor.
pub fn walk<V: Visitor>(top: Folder, visitor: impl Fn() -> V + Sync) -> Vec<V> {
    let shared = Shared::default();
    shared.lock().tasks.push((Task::List(top), 0));
    crate::on_all_cores(|| {
        let mut visitor = visitor();
        while let Some((task, depth, mut turn)) = shared.next() {
            turn.step = perform(task, depth, &mut visitor, &mut turn.found);
        }
        visitor
    })
}

fn perform(
    task: Task,
    depth: usize,
    visitor: &mut impl Visitor,
    found: &mut Vec<(Task, usize)>,
) -> Step {
    let folder = match task {
        Task::Visit(children) => {
            for child in children {
                match visitor.visit(&child) {
                    Step::Stop => return Step::Stop,
                    Step::Continue if child.kind() == Kind::Folder => {
                        found.push((Task::Open(child), depth + 1))
                    }
                    Step::Continue | Step::Skip => {}
                }
            }
            return Step::Continue;
        }
        Task::List(folder) => Ok(folder),
        Task::Open(child) if depth > MAX_DEPTH => {
            Err((child.path(), Error::BadPath("it lies over 256 folders deep")))
        }
        Task::Open(child) => child.open_folder().map_err(|error| (child.path(), error)),
    };
    let listed = folder.and_then(|folder| {
        visitor.enter(&folder);
        let listed = folder.list_noting_hidden(|name, kind, reason| {
            visitor.hidden(&folder, name.as_ref(), kind, reason)
        });
        listed.map_err(|error| (folder.path().to_owned(), error))
    });
    match listed {
        Ok(mut children) => {
            while children.len() > BATCH {
                found.push((Task::Visit(children.split_off(children.len() - BATCH)), depth));
            }
            children.shrink_to_fit();
            found.push((Task::Visit(children), depth));
        }
        // Removed or swapped since its parent was listed.
        Err((_, Error::NotFound | Error::NotAFolder)) => {}
        Err((path, error)) => visitor.failed(&path, error),
    }
    Step::Continue
}

/// Hands a task's results back when dropped, so that a panic cannot leave the others waiting.
struct Turn<'a> {
    shared: &'a Shared,
    found: Vec<(Task, usize)>,
    step: Step,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Work> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next(&self) -> Option<(Task, usize, Turn<'_>)> {
        let idle = |work: &mut Work| work.tasks.is_empty() && work.busy > 0 && !work.stopped;
        let mut work =
            self.changed.wait_while(self.lock(), idle).unwrap_or_else(PoisonError::into_inner);
        let (task, depth) = work.tasks.pop().filter(|_| !work.stopped)?;
        work.busy += 1;
        Some((task, depth, Turn { shared: self, found: Vec::new(), step: Step::Stop }))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut work = self.shared.lock();
        let was_empty = work.tasks.is_empty();
        work.tasks.append(&mut self.found);
        work.busy -= 1;
        work.stopped |= self.step == Step::Stop;
        if was_empty || work.stopped {
            self.shared.changed.notify_all();
        }
    }
}
