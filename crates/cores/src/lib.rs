//! Spreading one job over the cores.
//!
//! Each job has threads of its own, which end with it, so a stalled job holds up no other.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

/// More than this gains little on file work and costs memory.
const MAX_THREADS: usize = 8;

/// How many threads a job gets. The first call must come before confinement, which closes the
/// files that tell a container's share of the machine.
pub fn count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))
    });
    *COUNT
}

/// Runs `work` once on each core, this thread included. If threads cannot be had, fewer run it.
pub fn on_all<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..count()).filter_map(spawn).collect();
        let mut results = vec![work()];
        for other in others {
            results.push(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

/// Runs `work` on a thread of its own, and waits for it. None if no thread can be had.
pub fn aside<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    both(work, || ()).0
}

/// The same, while this thread runs `own`.
pub fn both<T: Send, U>(
    work: impl FnOnce() -> T + Send,
    own: impl FnOnce() -> U,
) -> (Option<T>, U) {
    thread::scope(|scope| {
        let (other, own) = (thread::Builder::new().spawn_scoped(scope, work).ok(), own());
        (other.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))), own)
    })
}

/// The result for each item, in the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let [only] = items {
        return vec![work(only)];
    }
    let next = AtomicUsize::new(0);
    let take_one = || {
        let position = next.fetch_add(1, Relaxed);
        Some((position, work(items.get(position)?)))
    };
    let shares = on_all(|| std::iter::from_fn(take_one).collect::<Vec<_>>());
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Performs `first` and every task that `perform` adds to its list, newest first, until none is
/// left or one breaks. Each thread has a state of its own, and those are returned.
pub fn drain<T: Send, S: Send>(
    first: T,
    state: impl Fn() -> S + Sync,
    perform: impl Fn(&mut S, T, &mut Vec<T>) -> ControlFlow<()> + Sync,
) -> Vec<S> {
    let backlog = Mutex::new(Backlog { tasks: vec![first], busy: 0, stopped: false });
    let queue = Queue { backlog, changed: Condvar::new() };
    on_all(|| {
        let mut state = state();
        while let Some((task, mut claim)) = queue.next() {
            claim.flow = perform(&mut state, task, &mut claim.added);
        }
        state
    })
}

struct Queue<T> {
    backlog: Mutex<Backlog<T>>,
    changed: Condvar,
}

struct Backlog<T> {
    tasks: Vec<T>,
    busy: usize,
    stopped: bool,
}

/// Hands a task's results back when dropped, so that a panic cannot leave the others waiting.
struct Claim<'a, T> {
    queue: &'a Queue<T>,
    added: Vec<T>,
    flow: ControlFlow<()>,
}

impl<T> Queue<T> {
    fn lock(&self) -> MutexGuard<'_, Backlog<T>> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next(&self) -> Option<(T, Claim<'_, T>)> {
        let idle = |now: &mut Backlog<T>| now.tasks.is_empty() && now.busy > 0 && !now.stopped;
        let mut backlog =
            self.changed.wait_while(self.lock(), idle).unwrap_or_else(PoisonError::into_inner);
        let task = backlog.tasks.pop().filter(|_| !backlog.stopped)?;
        backlog.busy += 1;
        Some((task, Claim { queue: self, added: Vec::new(), flow: ControlFlow::Break(()) }))
    }
}

impl<T> Drop for Claim<'_, T> {
    fn drop(&mut self) {
        let mut backlog = self.queue.lock();
        let was_empty = backlog.tasks.is_empty();
        backlog.tasks.append(&mut self.added);
        backlog.busy -= 1;
        backlog.stopped |= self.flow.is_break();
        if was_empty || backlog.stopped {
            self.queue.changed.notify_all();
        }
    }
}
