//! Tasks that wait for a ticket.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread};

use indexmap::IndexMap;
use indexmap::map::Entry;
use parking_lot::Mutex;

use crate::error::Failed;

#[derive(Default)]
pub(crate) struct Waiters {
    reached: AtomicU64,
    /// One entry for each task, with the lowest ticket that it waits for. They are woken in the order of arrival.
    tasks: Mutex<IndexMap<(usize, usize), (u64, Waker)>>,
}

impl Waiters {
    #[inline]
    pub fn has_reached(&self, ticket: u64) -> bool {
        self.reached.load(Acquire) >= ticket
    }

    /// Whoever makes `running` fail must call [`Self::wake_all`] afterwards.
    pub fn poll(
        &self,
        ticket: u64,
        waker: &Waker,
        running: impl FnOnce() -> Result<(), Failed>,
    ) -> Poll<Result<(), Failed>> {
        let mut tasks = self.tasks.lock();
        if self.has_reached(ticket) {
            return Poll::Ready(Ok(()));
        }
        running()?;
        match tasks.entry((waker.data().addr(), std::ptr::from_ref(waker.vtable()).addr())) {
            Entry::Occupied(mut entry) => entry.get_mut().0 = ticket.min(entry.get().0),
            Entry::Vacant(entry) => _ = entry.insert((ticket, waker.clone())),
        }
        Poll::Pending
    }

    /// `allowed` is asked under the lock, so a ticket that has failed once is never reached later.
    pub fn advance(&self, ticket: u64, allowed: impl FnOnce() -> bool) {
        let mut tasks = self.tasks.lock();
        if !allowed() {
            return;
        }
        self.reached.store(ticket, Release);
        let ready: Vec<_> = tasks.extract_if(.., |_, task| task.0 <= ticket).collect();
        drop(tasks);
        ready.into_iter().for_each(|(_, (_, waker))| waker.wake());
    }

    pub fn wake_all(&self) {
        let tasks = std::mem::take(&mut *self.tasks.lock());
        tasks.into_values().for_each(|(_, waker)| waker.wake());
    }
}

/// Parks the thread until `poll` is ready.
pub(crate) fn block_on<T>(mut poll: impl FnMut(&Waker) -> Poll<T>) -> T {
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match poll(&waker) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => thread::park(),
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
