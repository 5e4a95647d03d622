//! The shard that workers serve, and the tasks that must end with its term.

use std::sync::Arc;

use pillarbox_core::{Server, Shard};
use pillarbox_host::Clock;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub struct Context {
    pub server: Arc<Server>,
    pub shard: Arc<Shard>,
    pub clock: Clock,
    tasks: TaskTracker,
    stopped: CancellationToken,
}

impl Context {
    pub fn new(server: Arc<Server>, clock: Clock) -> Self {
        Self { shard: server.shard(), server, clock, tasks: TaskTracker::new(), stopped: CancellationToken::new() }
    }

    /// The runtime outlives a term, so every task of this crate starts here, or is [`Self::tracked`].
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<Option<()>> {
        self.tasks.spawn(self.stopped.clone().run_until_cancelled_owned(task))
    }

    /// For a task that its parent aborts: [`Self::stop`] only waits for it.
    pub fn tracked<F: Future>(&self, task: F) -> impl Future<Output = F::Output> + use<F> {
        self.tasks.track_future(task)
    }

    pub async fn stop(&self) {
        self.stopped.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// What tells this broker or cluster from others.
    pub fn site(&self) -> String {
        self.shard.topology().site().unwrap_or_default().into()
    }
}
