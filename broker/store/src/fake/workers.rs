//! On a fake disk the committer and the compactor are tasks. A call that would wait for one runs it instead.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout, timeout_at};

use crate::commit::Committer;
use crate::compactor::{Compactor, TICK};
use crate::recover::Parts;
use crate::shared::Shared;

/// Wakes a task as well as a thread.
#[derive(Default)]
pub(crate) struct Condvar(parking_lot::Condvar, Notify);

/// Empty unless the store is running on tasks.
pub(crate) type Workers = Mutex<Option<(Committer, Compactor)>>;

impl Condvar {
    pub fn notify_one(&self) {
        self.0.notify_one();
        self.1.notify_one();
    }
}

impl Deref for Condvar {
    type Target = parking_lot::Condvar;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Whether the store's disk has tasks run it.
pub(crate) fn is_wanted(shared: &Shared) -> bool {
    shared.disk.as_fake().is_some_and(|disk| disk.spawn.is_some())
}

pub(crate) fn start(Parts { shared, committer, compactor }: Parts) -> Arc<Shared> {
    // Recovery has synced all that it found.
    note_synced(&shared, committer.next_id);
    *shared.workers.lock() = Some((committer, compactor));
    if let Some(spawn) = shared.disk.as_fake().and_then(|disk| disk.spawn) {
        spawn(Box::pin(run_committer(shared.clone())));
        spawn(Box::pin(run_compactor(shared.clone())));
    }
    shared
}

/// Gives the committer its last turn.
pub(crate) fn stop(shared: &Shared) -> Option<Compactor> {
    commit(shared);
    shared.workers.lock().take().map(|(_, compactor)| compactor)
}

/// Returns whether the store runs on tasks.
pub(crate) fn commit(shared: &Shared) -> bool {
    let mut workers = shared.workers.lock();
    let Some((committer, _)) = workers.as_mut() else { return false };
    match shared.failure().is_none().then(|| committer.step(Instant::now().into_std())) {
        Some(Err(error)) => shared.fail(&error),
        Some(Ok(_)) => note_synced(shared, committer.next_id),
        None => {}
    }
    true
}

fn note_synced(shared: &Shared, next_id: u64) {
    if let Some(disk) = shared.disk.as_fake().filter(|_| !shared.options.scratch) {
        let mut machine = disk.machine();
        machine.synced_ids = machine.synced_ids.max(next_id);
    }
}

async fn run_committer(shared: Arc<Shared>) {
    let due = || Some(shared.workers.lock().as_ref()?.0.due());
    while let Some((due, disk)) = due().zip(shared.disk.as_fake()).filter(|_| shared.failure().is_none()) {
        let woken = shared.wake_committer.1.notified();
        match due {
            Some(due) => _ = timeout_at(due.into(), woken).await,
            None => woken.await,
        }
        disk.delay(&disk.watch).await;
        commit(&shared);
    }
}

async fn run_compactor(shared: Arc<Shared>) {
    let mut pause = Duration::ZERO;
    loop {
        let _ = timeout(pause, shared.wake_compactor.1.notified()).await;
        let (mut workers, is_hung) = (shared.workers.lock(), shared.disk.as_fake().is_some_and(|disk| disk.is_hung()));
        let Some((_, compactor)) = workers.as_mut().filter(|_| shared.failure().is_none()) else { return };
        match if is_hung { Ok(false) } else { compactor.step(Instant::now().into_std()) } {
            Ok(has_more) => pause = if has_more { Duration::from_millis(1) } else { TICK },
            Err(error) => return shared.fail(&error),
        }
    }
}
