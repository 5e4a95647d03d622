//! What lets many members run on one thread, the same way each time. Only tests turn on the feature that builds this.

pub(crate) mod raft_runtime;

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;
use pillarbox_store::fake::{Bug, FakeDisk};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use tokio::task::{AbortHandle, JoinHandle};

use crate::journal::DiskJournal;
use crate::member::Member;
use crate::member::confirms::LogProgress;
use crate::metadata::BatchId;
use crate::view::State;

tokio::task_local! {
    static CURRENT: Process;
}

/// Tasks that freeze and die together. What they spawn belongs to it too. It stands still once its disk has halted.
#[derive(Clone)]
pub struct Process(Arc<(FakeDisk, Mutex<Tasks>, &'static str)>);

struct Tasks {
    rng: SmallRng,
    all: Vec<AbortHandle>,
    /// Set while it is frozen, to the tasks that would have run.
    held: Option<Vec<Waker>>,
    is_killed: bool,
}

/// What a simulation needs to know of a member, to choose faults that a cluster can survive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe {
    pub is_recovering: bool,
    /// The term and the index of the last batch on its disk.
    pub synced: (u64, u64),
    pub committed: (u64, u64),
    /// The index of the last batch that has left its log.
    pub purged: u64,
}

impl Process {
    pub fn new(name: &'static str, seed: u64, disk: FakeDisk) -> Self {
        let tasks = Tasks { rng: SmallRng::seed_from_u64(seed), all: Vec::new(), held: None, is_killed: false };
        Self(Arc::new((disk, Mutex::new(tasks), name)))
    }

    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    pub fn name(&self) -> &'static str {
        self.0.2
    }

    pub fn disk(&self) -> &FakeDisk {
        &self.0.0
    }

    pub fn random(&self) -> u32 {
        self.0.1.lock().rng.random()
    }

    pub fn spawn<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        let (process, task) = (self.clone(), Box::pin(task));
        let handle = tokio::spawn(CURRENT.scope(self.clone(), async move {
            let mut task = pin!(task);
            poll_fn(|cx| if process.may_run(cx.waker()) { task.as_mut().poll(cx) } else { Poll::Pending }).await
        }));
        let mut tasks = self.0.1.lock();
        if tasks.is_killed {
            handle.abort();
        }
        if tasks.all.len() == tasks.all.capacity() {
            tasks.all.retain(|task| !task.is_finished());
        }
        tasks.all.push(handle.abort_handle());
        handle
    }

    pub fn freeze(&self) {
        self.0.1.lock().held.get_or_insert_default();
    }

    pub fn thaw(&self) {
        let held = self.0.1.lock().held.take();
        held.into_iter().flatten().for_each(Waker::wake);
    }

    pub fn is_frozen(&self) -> bool {
        self.0.1.lock().held.is_some()
    }

    pub fn kill(&self) {
        let mut tasks = self.0.1.lock();
        tasks.is_killed = true;
        tasks.all.drain(..).for_each(|task| task.abort());
    }

    fn may_run(&self, waker: &Waker) -> bool {
        let mut tasks = self.0.1.lock();
        tasks.held.as_mut().map(|held| held.push(waker.clone())).is_none() && !self.disk().machine().halted
    }
}

impl Member {
    pub fn probe(&self) -> Probe {
        let (vote_state, marked) = (self.0.vote_state(), self.0.marks.lock().committed);
        let in_raft = self.0.instance().ok().map(|instance| {
            let synced = instance.log.slots.lock().id_at(instance.log.synced());
            (synced.unwrap_or_default(), instance.committed())
        });
        let (synced, committed) = in_raft.unwrap_or_else(|| (self.0.last(), marked));
        let [synced, committed] = [synced, committed].map(|BatchId(term, index)| (term, index));
        let purged = self.0.instance().map_or(0, |instance| instance.log.slots.lock().purged_index());
        Probe { is_recovering: vote_state.recovering, synced, committed, purged }
    }

    /// As in [`Self::view`], at less cost.
    pub fn state(&self) -> (State, Option<String>) {
        let view = &self.0.volatile.lock().view;
        (view.state, view.detail.clone())
    }

    pub fn journal(&self) -> &DiskJournal {
        &self.0.journal
    }

    /// Frees a member whose process was killed, and so never stopped it.
    pub fn discard(&self) {
        self.0.end_term("the process was killed");
        self.0.instance.lock().take();
    }
}

pub(crate) fn with_bugs(progress: LogProgress) -> LogProgress {
    if Bug::ConfirmEarly.is_injected() {
        LogProgress { committed: u64::MAX, standby: Some((u64::MAX, 0)), ..progress }
    } else if Bug::TrustTheCommit.is_injected() {
        LogProgress { standby: Some((progress.committed, 0)), ..progress }
    } else {
        progress
    }
}
