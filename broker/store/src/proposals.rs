//! The appends of a cluster's leader, between its broker and the replicated log.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Waker};

use parking_lot::Mutex;

use crate::batch::Batch;
use crate::changes::Changes;
use crate::error::Failed;
use crate::pending::{Appended, LargeBatch, Pending};
use crate::recover::IDS_SKIPPED_AFTER_CRASH;
use crate::waiters::{Waiters, block_on};

/// Numbers appends and gathers them into batches, as a store does. Another party takes the batches and confirms them.
pub struct Proposals {
    queue: Mutex<ProposalQueue>,
    waiters: Waiters,
    unconfirmed_bytes: AtomicU64,
    ended: OnceLock<Failed>,
}

#[derive(Default)]
struct ProposalQueue {
    pending: Pending,
    /// The last ticket in each of the pending batches.
    tickets: Vec<u64>,
    taken_ticket: u64,
    taker: Option<(Urgency, Waker)>,
}

/// How pressing the next batch is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It holds only changes that nobody waits for.
    Eventually,
    Wanted,
    /// It takes no more appends.
    Full,
}

impl Proposals {
    /// `next_id` follows the log. The ids that an earlier leader may have given out and lost are skipped.
    pub fn new(next_id: u64) -> Self {
        let mut queue = ProposalQueue::default();
        queue.pending.next_id = next_id + IDS_SKIPPED_AFTER_CRASH;
        let (waiters, unconfirmed_bytes, ended) = Default::default();
        Self { queue: Mutex::new(queue), waiters, unconfirmed_bytes, ended }
    }

    /// As [`Store::append`](crate::Store::append).
    pub fn append(&self, changes: &mut Changes) -> Appended {
        let large = LargeBatch::of_changes(changes);
        let mut queue = self.queue.lock();
        let appended = queue.pending.number(changes);
        if !changes.is_empty() && self.ended.get().is_none() {
            self.unconfirmed_bytes.fetch_add(queue.pending.push(changes, large, appended), Relaxed);
            let sealed = queue.pending.batches.len() - 1;
            queue.tickets.truncate(sealed);
            queue.tickets.push(appended.ticket);
            queue.wake_taker();
        }
        drop(queue);
        changes.clear();
        appended
    }

    /// Ready once the ticket is confirmed, or never will be.
    #[inline]
    pub fn poll_confirmed(&self, ticket: u64, waker: &Waker) -> Poll<Result<(), Failed>> {
        if self.waiters.has_reached(ticket) {
            return Poll::Ready(Ok(()));
        }
        let polled = self.waiters.poll(ticket, waker, || self.check_running());
        let mut queue = self.queue.lock();
        queue.pending.wanted_ticket = queue.pending.wanted_ticket.max(ticket);
        queue.wake_taker();
        polled
    }

    pub fn wait_confirmed(&self, ticket: u64) -> Result<(), Failed> {
        block_on(|waker| self.poll_confirmed(ticket, waker))
    }

    pub fn unconfirmed_bytes(&self) -> u64 {
        self.unconfirmed_bytes.load(Relaxed)
    }

    /// Ready once the next batch is at least this pressing. It serves one task.
    pub fn poll_urgency(&self, least: Urgency, waker: &Waker) -> Poll<Urgency> {
        let mut queue = self.queue.lock();
        queue.taker = Some((least, waker.clone()));
        queue.urgency().filter(|urgency| *urgency >= least).map_or(Poll::Pending, Poll::Ready)
    }

    /// The oldest batch, and the last ticket in it.
    pub fn take(&self) -> Option<(Batch, u64)> {
        let mut queue = self.queue.lock();
        queue.taken_ticket = *queue.tickets.first()?;
        queue.taker = None;
        Some((queue.pending.batches.remove(0), queue.tickets.remove(0)))
    }

    /// Confirms the batches up to `ticket`. `bytes` is the size of those that were not confirmed before.
    pub fn confirm(&self, ticket: u64, bytes: u64) {
        self.unconfirmed_bytes.fetch_sub(bytes, Relaxed);
        self.waiters.advance(ticket, || self.ended.get().is_none());
    }

    /// Fails every ticket that is not yet confirmed. The first cause is kept.
    pub fn end(&self, cause: &str) {
        self.ended.get_or_init(|| Failed(cause.into()));
        self.waiters.wake_all();
    }

    pub fn check_running(&self) -> Result<(), Failed> {
        self.ended.get().map_or(Ok(()), |failed| Err(failed.clone()))
    }
}

impl ProposalQueue {
    fn urgency(&self) -> Option<Urgency> {
        match self.tickets.len() {
            0 => None,
            1 if self.pending.wanted_ticket > self.taken_ticket => Some(Urgency::Wanted),
            1 => Some(Urgency::Eventually),
            _ => Some(Urgency::Full),
        }
    }

    fn wake_taker(&mut self) {
        let urgency = self.urgency();
        if let Some((_, waker)) = self.taker.take_if(|(least, _)| urgency >= Some(*least)) {
            waker.wake();
        }
    }
}
