//! What queues and ledgers have asked the chores to do, and when.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Weak};
use std::task::Waker;

use parking_lot::Mutex;
use pillarbox_collections::LaneId;
use pillarbox_message::{Name, Timestamp};

use super::page::{OnDisk, Page};
use super::{PageLocation, Queue};

/// Queues take its lock while they hold their own, so it is never held across a call to one.
#[derive(Default)]
pub(crate) struct Schedule(Mutex<Pending>);

pub(crate) struct PageRead {
    pub queue: Arc<Queue>,
    pub lane: LaneId,
    pub location: PageLocation,
    urgency: Urgency,
}

/// Why a page is read. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    /// A consumer or a getter has nothing until it comes.
    Awaited,
    Ahead,
    /// For expiry, conflation, or room in memory.
    Sweep,
}

/// A way to have pages of one queue read.
pub(super) struct Fetcher<'a> {
    schedule: &'a Schedule,
    queue: &'a Arc<Queue>,
}

/// A page's lane and first position.
type PageKey = (LaneId, u64);

#[derive(Default)]
struct Pending {
    timers: BTreeMap<(Timestamp, u64), Weak<Queue>>,
    /// Each with its vhost.
    ledger_timers: BTreeMap<(Timestamp, u64), Name>,
    reads: BTreeMap<PageKey, PageRead>,
    /// By urgency. A page that has become more urgent stands in two, and is read for the first.
    lines: [VecDeque<PageKey>; 3],
    failed_reads: VecDeque<(Timestamp, PageRead)>,
    /// The pages whose last read failed.
    failing: BTreeSet<PageKey>,
    /// Set while the chores sleep, with the time at which they will wake anyway.
    sleeper: Option<(Waker, Timestamp)>,
}

impl Schedule {
    #[inline]
    pub(super) fn fetcher<'a>(&'a self, queue: &'a Arc<Queue>) -> Fetcher<'a> {
        Fetcher { schedule: self, queue }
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

    /// Returns whether its queue had no failing read before.
    pub fn retry_read(&self, read: PageRead, at: Timestamp) -> bool {
        let (mut pending, queue) = (self.0.lock(), read.lane.queue);
        let next = pending.failing.range((LaneId { queue, priority: 0 }, 0)..).next();
        let is_first = next.is_none_or(|(lane, _)| lane.queue != queue);
        pending.failing.insert(read.key());
        // However many fail, they must not keep another queue's consumer waiting.
        pending.failed_reads.push_back((at, PageRead { urgency: Urgency::Ahead, ..read }));
        is_first
    }

    pub fn retry_reads_now(&self) {
        let mut pending = self.0.lock();
        pending.failed_reads.iter_mut().for_each(|(at, _)| *at = Timestamp::EPOCH);
        pending.wake_by(Timestamp::EPOCH);
    }

    /// For a read that is not tried again.
    pub fn end_read(&self, read: &PageRead) {
        self.0.lock().failing.remove(&read.key());
    }

    pub fn next_read(&self, now: Timestamp) -> Option<PageRead> {
        let pending = &mut *self.0.lock();
        while let Some((_, read)) = pending.failed_reads.pop_front_if(|(retry, _)| *retry <= now) {
            // A page that has been asked for anew has changed since.
            if !pending.reads.contains_key(&read.key()) {
                pending.add(read);
            }
        }
        let Pending { reads, lines, .. } = pending;
        lines.iter_mut().find_map(|line| std::iter::from_fn(|| line.pop_front()).find_map(|key| reads.remove(&key)))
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
        let next_retry = pending.failed_reads.front().map_or(Timestamp::NEVER, |(time, _)| *time);
        let until = if pending.reads.is_empty() { next_timer.min(next_retry).min(latest) } else { now };
        pending.sleeper = Some((waker.clone(), until));
        until
    }
}

impl Fetcher<'_> {
    /// Asks for a page if it is on disk, or hurries the read that has been asked for.
    #[inline]
    pub fn request(&self, lane: LaneId, page: &mut Page, urgency: Urgency) {
        if let Some(on_disk) = &mut page.on_disk
            && on_disk.loading.is_none_or(|asked| urgency < asked)
        {
            self.line_up(lane, on_disk, urgency);
        }
    }

    fn line_up(&self, lane: LaneId, on_disk: &mut OnDisk, urgency: Urgency) {
        let mut pending = self.schedule.0.lock();
        let is_new = on_disk.loading.replace(urgency).is_none();
        // Otherwise it is being read, or waits for another try.
        if is_new || pending.reads.contains_key(&(lane, on_disk.location.first_position())) {
            pending.add(PageRead { queue: self.queue.clone(), lane, location: on_disk.location.clone(), urgency });
            pending.wake_by(Timestamp::EPOCH);
        }
    }
}

impl PageRead {
    fn key(&self) -> PageKey {
        (self.lane, self.location.first_position())
    }
}

impl Pending {
    fn add(&mut self, read: PageRead) {
        self.lines[read.urgency as usize].push_back(read.key());
        self.reads.insert(read.key(), read);
    }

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
