//! What queues and ledgers have asked the chores to do, and when.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};
use std::task::Waker;

use parking_lot::Mutex;
use pillarbox_collections::LaneId;
use pillarbox_message::{Name, Timestamp};

use super::{PageLocation, Queue};

/// Queues take its lock while they hold their own, so it is never held across a call to one.
#[derive(Default)]
pub(crate) struct Schedule(Mutex<Pending>);

pub(crate) struct PageRead {
    pub queue: Arc<Queue>,
    pub lane: LaneId,
    pub location: PageLocation,
}

#[derive(Default)]
struct Pending {
    timers: BTreeMap<(Timestamp, u64), Weak<Queue>>,
    /// Each with its vhost.
    ledger_timers: BTreeMap<(Timestamp, u64), Name>,
    reads: VecDeque<PageRead>,
    failed_reads: VecDeque<(Timestamp, PageRead)>,
    /// Set while the chores sleep, with the time at which they will wake anyway.
    sleeper: Option<(Waker, Timestamp)>,
}

impl Schedule {
    /// Gives a way to have pages of a queue read.
    pub fn fetcher(&self, queue: &Arc<Queue>) -> impl FnMut(LaneId, PageLocation) {
        move |lane, location| {
            let mut pending = self.0.lock();
            pending.reads.push_back(PageRead { queue: queue.clone(), lane, location });
            pending.wake_by(Timestamp::EPOCH);
        }
    }

    pub fn move_timer(&self, queue: &Arc<Queue>, from: Timestamp, to: Timestamp) {
        let mut pending = self.0.lock();
        pending.timers.remove(&(from, queue.id()));
        pending.timers.insert((to, queue.id()), Arc::downgrade(queue));
        pending.wake_by(to);
    }

    pub fn move_ledger_timer(&self, vhost: &Name, ledger: u64, from: Timestamp, to: Timestamp) {
        let mut pending = self.0.lock();
        pending.ledger_timers.remove(&(from, ledger));
        if to != Timestamp::NEVER {
            pending.ledger_timers.insert((to, ledger), vhost.clone());
            pending.wake_by(to);
        }
    }

    pub fn cancel_timer(&self, queue: u64, at: Timestamp) {
        if at != Timestamp::NEVER {
            self.0.lock().timers.remove(&(at, queue));
        }
    }

    pub fn retry_read(&self, read: PageRead, at: Timestamp) {
        self.0.lock().failed_reads.push_back((at, read));
    }

    pub fn next_read(&self, now: Timestamp) -> Option<PageRead> {
        let Pending { reads, failed_reads, .. } = &mut *self.0.lock();
        reads.pop_front().or_else(|| Some(failed_reads.pop_front_if(|(retry, _)| *retry <= now)?.1))
    }

    pub fn next_queue(&self, now: Timestamp) -> Option<Weak<Queue>> {
        take_due(&mut self.0.lock().timers, now).map(|(_, queue)| queue)
    }

    /// Its id and its vhost.
    pub fn next_ledger(&self, now: Timestamp) -> Option<(u64, Name)> {
        take_due(&mut self.0.lock().ledger_timers, now)
    }

    /// When the next thing is due, or `latest`. `waker` is woken if something comes to be due sooner.
    pub fn sleep(&self, now: Timestamp, latest: Timestamp, waker: &Waker) -> Timestamp {
        let mut pending = self.0.lock();
        let firsts = [pending.timers.keys().next(), pending.ledger_timers.keys().next()];
        let next_timer = firsts.into_iter().flatten().min().map_or(Timestamp::NEVER, |(time, _)| *time);
        let until = if pending.reads.is_empty() { next_timer.min(latest) } else { now };
        pending.sleeper = Some((waker.clone(), until));
        until
    }
}

impl Pending {
    fn wake_by(&mut self, time: Timestamp) {
        if let Some((waker, _)) = self.sleeper.take_if(|(_, until)| time < *until) {
            waker.wake();
        }
    }
}

fn take_due<T>(timers: &mut BTreeMap<(Timestamp, u64), T>, now: Timestamp) -> Option<(u64, T)> {
    let ((_, id), owner) = timers.first_entry().filter(|timer| timer.key().0 <= now)?.remove_entry();
    Some((id, owner))
}
