//! Work that belongs to no connection: reading pages, timers, and making room in memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::Duration;

use parking_lot::Mutex;

use crate::ledger::{self, Ledger};
use crate::queue::Source;
use crate::{Broker, LaneId, Queue, Timestamp, dead_letter};

/// The longest sleep, and so how long memory may be over budget before idle queues give way.
const TICK: Duration = Duration::from_millis(100);
const RETRY_FAILED_READ: Duration = Duration::from_secs(5);
const WAIT_FOR_DISK: Duration = Duration::from_millis(2);
const READS_PER_TURN: usize = 8;
const TIMERS_PER_TURN: usize = 256;
/// Queues that hold this much give way before the small ones.
const LARGE_QUEUE: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Chores(Mutex<Agenda>);

#[derive(Default)]
struct Agenda {
    timers: BTreeMap<(Timestamp, u64), Weak<Queue>>,
    ledger_timers: BTreeMap<(Timestamp, u64), Weak<Ledger>>,
    reads: VecDeque<Read>,
    failed_reads: VecDeque<(Timestamp, Read)>,
    next_shed: Timestamp,
    /// Set while the chores sleep, with the time at which they will wake anyway.
    sleeper: Option<(Waker, Timestamp)>,
}

struct Read {
    queue: Arc<Queue>,
    lane: LaneId,
    source: Source,
}

impl Chores {
    /// Gives a way to have pages of a queue read.
    pub fn fetcher(&self, queue: &Arc<Queue>) -> impl FnMut(LaneId, Source) {
        move |lane, source| {
            let mut agenda = self.0.lock();
            agenda.reads.push_back(Read { queue: queue.clone(), lane, source });
            agenda.wake_by(Timestamp::EPOCH);
        }
    }

    pub fn move_timer(&self, queue: &Arc<Queue>, from: Timestamp, to: Timestamp) {
        let mut agenda = self.0.lock();
        agenda.timers.remove(&(from, queue.id()));
        agenda.timers.insert((to, queue.id()), Arc::downgrade(queue));
        agenda.wake_by(to);
    }

    pub fn move_ledger_timer(&self, ledger: &Arc<Ledger>, from: Timestamp, to: Timestamp) {
        let mut agenda = self.0.lock();
        agenda.ledger_timers.remove(&(from, ledger.id()));
        if to != Timestamp::NEVER {
            agenda.ledger_timers.insert((to, ledger.id()), Arc::downgrade(ledger));
            agenda.wake_by(to);
        }
    }

    pub fn cancel_timer(&self, queue: u64, at: Timestamp) {
        if at != Timestamp::NEVER {
            self.0.lock().timers.remove(&(at, queue));
        }
    }
}

impl Agenda {
    fn wake_by(&mut self, time: Timestamp) {
        if let Some((waker, _)) = self.sleeper.take_if(|(_, until)| time < *until) {
            waker.wake();
        }
    }

    fn next_read(&mut self, now: Timestamp) -> Option<Read> {
        self.reads.pop_front().or_else(|| Some(self.failed_reads.pop_front_if(|(retry, _)| *retry <= now)?.1))
    }
}

fn take_due<T>(timers: &mut BTreeMap<(Timestamp, u64), T>, now: Timestamp) -> Option<T> {
    Some(timers.first_entry().filter(|timer| timer.key().0 <= now)?.remove())
}

impl Broker {
    /// Takes one bounded turn, which may block on the disk. Call it again at the time returned, or when `waker` fires.
    pub fn run_chores(&self, now: Timestamp, waker: &Waker) -> Timestamp {
        let agenda = || self.chores.0.lock();
        // Queues take the agenda's lock while they hold their own, so it is never held across a call to one.
        for read in std::iter::from_fn(|| agenda().next_read(now)).take(READS_PER_TURN) {
            self.read_page(read, now);
        }
        for queue in std::iter::from_fn(|| take_due(&mut agenda().timers, now)).take(TIMERS_PER_TURN) {
            if let Some(queue) = queue.upgrade() {
                self.with_work(now, |cx| queue.on_timer(cx));
            }
        }
        // A ledger's step may read as much as all the pages above, so there is one in a turn.
        let ledger = take_due(&mut agenda().ledger_timers, now);
        if let Some(ledger) = ledger.and_then(|ledger| ledger.upgrade()) {
            ledger.on_timer(self, now);
        }
        if agenda().next_shed <= now {
            ledger::keep_to_share(self, now);
            let wait = self.make_room(now);
            let next_shed = now + if dead_letter::resume(self, now) { WAIT_FOR_DISK } else { wait };
            agenda().next_shed = next_shed;
        }
        let mut agenda = agenda();
        let firsts = [agenda.timers.keys().next(), agenda.ledger_timers.keys().next()];
        let next_timer = firsts.into_iter().flatten().min().map_or(Timestamp::NEVER, |(time, _)| *time);
        let until = if agenda.reads.is_empty() { next_timer.min(agenda.next_shed) } else { now };
        agenda.sleeper = Some((waker.clone(), until));
        until
    }

    fn read_page(&self, read: Read, now: Timestamp) {
        match read.source.read(self) {
            Ok(entries) => drop(self.with_work(now, |cx| read.queue.install(read.lane, &read.source, entries, cx))),
            Err(_) if read.queue.is_deleted() => {}
            Err(error) => {
                tracing::error!(queue = ?read.queue.name(), "cannot read messages from disk; will try again: {error}");
                self.chores.0.lock().failed_reads.push_back((now + RETRY_FAILED_READ, read));
            }
        }
    }

    /// Returns how long to wait before doing it again.
    fn make_room(&self, now: Timestamp) -> Duration {
        self.budget.review();
        let topology = self.topology();
        for threshold in [LARGE_QUEUE, 1] {
            let mut freed = false;
            for queue in topology.queues() {
                if !self.budget.is_spilling() {
                    return TICK;
                }
                if self.storage.pressure().unwritten_bytes > self.max_unwritten() {
                    return WAIT_FOR_DISK;
                }
                freed |= self.with_work(now, |cx| queue.shed(threshold, cx)).0;
            }
            if freed {
                return WAIT_FOR_DISK;
            }
        }
        TICK
    }
}
