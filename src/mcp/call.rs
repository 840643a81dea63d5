//! The life of one call: its turn, progress, cancellation and deadline.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fence::Fence;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{RoleServer, service::RequestContext};
use tokio::sync::{RwLock, RwLockWriteGuard, mpsc, oneshot};

use super::approval::{Digest, Question, Unapproved};
use super::roots::{Boundary, InForce, NoDirectories};
use super::{Effect, jobs::Jobs};

/// How long a call may go without progress.
pub(super) const DEADLINE: Duration = Duration::from_secs(60);
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// A running call's line to its client.
pub struct Call {
    fence: InForce,
    approved: Mutex<Option<Digest>>,
    question: Mutex<Option<Question>>,
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
    reports: Option<(ProgressToken, mpsc::Sender<ProgressNotificationParam>)>,
}

struct Progress {
    done: Option<u64>,
    moved: Instant,
    reported: Option<(u64, Instant)>,
}

impl Call {
    /// The fence that was in force when this call began to run.
    pub fn fence(&self) -> Result<&Fence, NoDirectories> {
        self.fence.as_ref().map_err(|why| *why)
    }

    /// Tells a client that asked how far the work is. A new `done` also restarts the deadline.
    pub fn progress(&self, done: u64, total: Option<u64>, message: &str) {
        let now = Instant::now();
        let mut progress = lock(&self.progress);
        if progress.done.replace(done) != Some(done) {
            progress.moved = now;
        }
        let Some((token, reports)) = &self.reports else { return };
        if progress.reported.is_some_and(|(last, at)| done <= last || now < at + REPORT_INTERVAL) {
            return;
        }
        let mut report = ProgressNotificationParam::new(token.clone(), done as f64);
        report.total = total.map(|total| total as f64);
        if reports.try_send(report.with_message(message)).is_ok() {
            progress.reported = Some((done, now));
        }
    }

    /// Whether the client has cancelled or the deadline has passed, so that work should stop.
    pub fn cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Succeeds, once, if this call carries the user's approval of the change with this digest.
    /// Otherwise the tool must fail without changing anything: the user is shown `message`, and
    /// the tool runs again if they agree.
    pub fn approve(
        &self,
        digest: [u8; 32],
        message: impl FnOnce() -> String,
    ) -> Result<(), Unapproved> {
        if lock(&self.approved).take() == Some(digest) {
            return Ok(());
        }
        *lock(&self.question) = Some(Question { digest, message: message() });
        Err(Unapproved)
    }

    /// Runs `work` with this approval. If it needed another, the question replaces its result.
    pub(super) fn carrying<T>(
        &self,
        approved: Option<Digest>,
        work: impl FnOnce() -> T,
    ) -> Result<T, Question> {
        *lock(&self.approved) = approved;
        let result = work();
        lock(&self.question).take().map_or(Ok(result), Err)
    }
}

/// Why a call has no result.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stopped {
    #[error("The call was cancelled.")]
    Cancelled,
    #[error(
        "The call passed its deadline: no progress for {0:?}. The disk or network folder may be \
         stalled; try again, or ask for less. A change may still land, so read before repeating it."
    )]
    Deadline(Duration),
    #[error("The call hit a bug in Ringfence. Other calls still work; the server's log has more.")]
    Panicked,
}

/// A change holds this while it runs. The lock is first come, first served, and the
/// single-threaded runtime starts handlers in arrival order.
pub(super) type Turn = tokio::sync::Mutex<()>;

/// Runs the blocking calls of all connections.
pub(super) struct Scheduler {
    jobs: Jobs,
    deadline: Duration,
    /// Orders the changes of all clients. Reads pass only through their own client's turn.
    changing: Turn,
    /// Shared by the changes that wait or run.
    unfinished: RwLock<()>,
}

impl Scheduler {
    pub fn new(jobs: Jobs, deadline: Duration) -> Self {
        Self { jobs, deadline, changing: Turn::default(), unfinished: RwLock::default() }
    }

    /// Waits for the changes that have arrived. No other starts while the guard lives.
    pub async fn close(&self) -> RwLockWriteGuard<'_, ()> {
        self.unfinished.write().await
    }

    /// To keep its place in the order, a handler must await nothing before this.
    pub async fn run<T: Send + 'static>(
        &self,
        effect: Effect,
        (own, boundary): (&Turn, Option<&Boundary>),
        context: &RequestContext<RoleServer>,
        work: impl FnOnce(&Call) -> T + Send + 'static,
    ) -> Result<T, Stopped> {
        let changes = effect != Effect::Reads;
        let _unfinished = if changes { Some(self.unfinished.read().await) } else { None };
        let turns = || async {
            let own = own.lock().await;
            if changes { Some((own, self.changing.lock().await)) } else { None }
        };
        let enter = async {
            match boundary {
                Some(boundary) => boundary.enter(turns).await,
                None => (turns().await, Err(NoDirectories::NotGiven)),
            }
        };
        let (_turns, fence) =
            context.ct.run_until_cancelled(enter).await.ok_or(Stopped::Cancelled)?;

        let (reporter, mut reports) = mpsc::channel(1);
        let call = Arc::new(Call {
            fence,
            approved: Mutex::default(),
            question: Mutex::default(),
            cancelled: AtomicBool::new(false),
            progress: Mutex::new(Progress { done: None, moved: Instant::now(), reported: None }),
            reports: context.meta.get_progress_token().map(|token| (token, reporter)),
        });
        let (finish, mut finished) = oneshot::channel();
        let running = Arc::clone(&call);
        self.jobs.submit(move || {
            let _ = finish.send(match running.cancelled() {
                true => Err(Stopped::Cancelled),
                false => {
                    catch_unwind(AssertUnwindSafe(|| work(&running))).or(Err(Stopped::Panicked))
                }
            });
        });

        // A cancelled change keeps its turn until it has really stopped.
        loop {
            let moved = lock(&call.progress).moved;
            tokio::select! {
                biased;
                Some(report) = reports.recv() => {
                    let _ = context.peer.notify_progress(report).await;
                }
                result = &mut finished => return result.unwrap_or(Err(Stopped::Cancelled)),
                () = context.ct.cancelled(), if !call.cancelled() => {
                    call.cancelled.store(true, Relaxed);
                }
                () = tokio::time::sleep_until((moved + self.deadline).into()) => {
                    if lock(&call.progress).moved == moved {
                        call.cancelled.store(true, Relaxed);
                        return Err(Stopped::Deadline(self.deadline));
                    }
                }
            }
        }
    }
}

/// Locks state that is valid after every single write, so that poisoning means nothing.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
