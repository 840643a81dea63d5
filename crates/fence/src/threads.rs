//! Spreading one job over the cores.

use std::sync::LazyLock;
use std::thread;

/// More than this gains little on file work and costs memory.
const MAX_THREADS: usize = 8;

/// Read before confinement closes the files that tell a container's share of the machine.
pub(crate) static CORES: LazyLock<usize> = LazyLock::new(|| {
    thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))
});

pub fn cores() -> usize {
    *CORES
}

/// Runs `work` once on each core, this thread included. If threads cannot be had, fewer run it.
pub fn on_all_cores<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..*CORES).filter_map(spawn).collect();
        let mut results = vec![work()];
        for other in others {
            results.push(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
