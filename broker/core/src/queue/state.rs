//! What is behind a queue's lock, and the rules that hold whenever the lock is released.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::consumers::{ConsumerKey, Consumers};
use super::lane::{Age, Lane, Paging};
use super::settings::{Overflow, Settings};
use super::{Entry, Queue};
use crate::dead_letter::DeadLetter;
use crate::memory::Use;
use crate::work::{ADMITTED_ALWAYS, Context, note_removal};
use crate::{Discard, LaneId, Policy, QueueCounters, Timestamp};

/// How much may wait in a consumer's inbox, when memory is plentiful and when it is not.
pub(super) const WINDOW: u64 = 256 << 10;
const WINDOW_WHEN_SHORT: u64 = 64 << 10;
/// The least time between two searches for expired messages, and so how late one may leave.
const SWEEP_INTERVAL: Duration = Duration::from_millis(20);
/// The most messages dropped under one hold of the lock when a limit is lowered. The timer does the rest.
const DROPS_PER_TURN: usize = 4096;

pub(super) struct State {
    pub settings: Settings,
    pub policy: Option<Arc<Policy>>,
    /// By rising priority.
    pub lanes: Vec<Lane>,
    pub consumers: Consumers,
    pub unacknowledged: u64,
    pub inbox_footprint: u64,
    pub reported_footprint: u64,
    pub counters: QueueCounters,
    pub deleted: bool,
    /// The last declare, get, or loss of a consumer.
    pub last_used: Timestamp,
    /// Those whose `get` waits for a page.
    pub getters: Vec<Waker>,
    /// When the chores will next visit.
    pub timer: Timestamp,
    pub next_sweep: Timestamp,
}

impl State {
    pub fn new(queue: u64, settings: Settings, policy: Option<Arc<Policy>>, now: Timestamp) -> Self {
        let mut consumers = Consumers::default();
        consumers.single_active = settings.single_active_consumer;
        Self {
            lanes: (0..=settings.max_priority).map(|priority| Lane::new(LaneId { queue, priority })).collect(),
            settings,
            policy,
            consumers,
            unacknowledged: 0,
            inbox_footprint: 0,
            reported_footprint: 0,
            counters: QueueCounters::default(),
            deleted: false,
            last_used: now,
            getters: Vec::new(),
            timer: Timestamp::NEVER,
            next_sweep: Timestamp::EPOCH,
        }
    }

    /// The number of ready messages, and the sum of their sizes.
    #[inline]
    pub fn ready(&self) -> (u64, u64) {
        self.lanes.iter().fold((0, 0), |(count, bytes), lane| (count + lane.count, bytes + lane.bytes))
    }

    pub fn lane_mut(&mut self, queue: &Queue, entry: &Entry) -> &mut Lane {
        &mut self.lanes[usize::from(queue.lane_of(&entry.message).priority)]
    }

    pub fn age(&self, now: Timestamp) -> Age {
        Age { now, queue_ttl: self.settings.message_ttl }
    }

    /// When the queue will have lain unused for too long.
    pub fn unused_until(&self) -> Timestamp {
        self.last_used.after(self.settings.expires.filter(|_| self.consumers.is_empty()))
    }

    /// Lets messages in one by one, as if each had come alone: a waiting consumer gets it before any limit applies.
    pub fn admit(&mut self, queue: &Arc<Queue>, entries: &mut Vec<Entry>, cx: &mut Context<'_>) {
        let (paging, window) = (paging(cx), window(cx));
        let limited = self.settings.has_length_limit();
        let refuses = limited && self.settings.overflow != Overflow::DropHead;
        let mut backlog = self.ready().0 > 0;
        for mut entry in entries.drain(..) {
            if refuses && self.refuse(&entry, cx) {
                let dead_letters = self.settings.overflow == Overflow::RejectAndDeadLetter;
                self.discard(queue, entry, Discard::Refused, dead_letters, cx);
                continue;
            }
            self.counters.published += 1;
            if !backlog && let Some(consumer) = self.consumers.next_with_room(window) {
                self.lane_mut(queue, &entry).give_position(&mut entry);
                self.deal(consumer, entry, cx);
            } else if entry.expires(self.settings.message_ttl) <= cx.now {
                self.discard(queue, entry, Discard::Expired, true, cx);
            } else {
                self.lane_mut(queue, &entry).push(entry, paging);
                backlog = true;
                if limited {
                    self.drop_excess(queue, cx);
                }
            }
        }
    }

    /// The next message to deliver. `None` if there is none, or if it is on disk.
    pub fn pop_live(&mut self, queue: &Arc<Queue>, cx: &mut Context<'_>) -> Option<Entry> {
        if self.skip_expired(queue, cx) { self.pop() } else { None }
    }

    /// Counts a message out, and has it dead-lettered if it may be and the queue says where to.
    pub fn discard(
        &mut self,
        queue: &Arc<Queue>,
        entry: Entry,
        reason: Discard,
        may_forward: bool,
        cx: &mut Context<'_>,
    ) {
        self.counters.discard(reason, 1);
        match self.settings.dead_letter.clone().filter(|_| may_forward) {
            Some(target) => {
                self.counters.dead_lettered += 1;
                cx.effects.dead_letters.push(DeadLetter { queue: queue.clone(), entry, reason, target });
            }
            None => note_removal(&mut cx.effects.changes, queue, &entry),
        }
    }

    /// Restores the rules after any change: nothing expired or over the limit stays, no consumer with room waits
    /// while a message is ready, pages are on their way, and the timer and the memory budget are up to date.
    pub fn tend(&mut self, queue: &Arc<Queue>, cx: &mut Context<'_>) {
        if self.deleted {
            return;
        }
        let mut due = self.unused_until();
        if self.ready().0 > 0 {
            if self.next_expiry() <= cx.now {
                self.sweep(queue, cx);
            }
            let too_long = self.drop_excess(queue, cx);
            if too_long {
                due = due.min(cx.now + SWEEP_INTERVAL);
            }
            let wanted = self.consumers.any_in_line();
            if wanted {
                self.deal_backlog(queue, cx);
            }
            if wanted || too_long || !self.getters.is_empty() {
                self.fetch_front(queue, paging(cx).read_ahead(), cx);
            }
            due = due.min(self.next_expiry());
        }
        if due < self.timer {
            cx.broker.chores.move_timer(queue, self.timer, due);
            self.timer = due;
        }
        self.report_footprint(
            queue,
            self.inbox_footprint + self.lanes.iter().map(|lane| lane.footprint).sum::<u64>(),
            cx,
        );
    }

    pub fn fetch_front(&mut self, queue: &Arc<Queue>, pages: usize, cx: &Context<'_>) {
        if let Some(lane) = self.lanes.iter_mut().rfind(|lane| lane.count > 0) {
            lane.fetch_front(pages, &mut |lane, source| cx.broker.chores.fetch(queue, lane, source));
        }
    }

    pub fn report_footprint(&mut self, queue: &Queue, footprint: u64, cx: &Context<'_>) {
        cx.broker.budget.adjust(queue.id, Use::General, self.reported_footprint, footprint);
        self.reported_footprint = footprint;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Entry> {
        self.lanes.iter_mut().rfind(|lane| lane.count > 0)?.pop()
    }

    /// Discards expired messages at the front, and returns whether a live one is there, in memory.
    #[inline(always)]
    fn skip_expired(&mut self, queue: &Arc<Queue>, cx: &mut Context<'_>) -> bool {
        while let Some(first) = self.lanes.iter().rfind(|lane| lane.count > 0).and_then(Lane::first) {
            if first.expires(self.settings.message_ttl) > cx.now {
                return true;
            }
            if let Some(expired) = self.pop() {
                self.discard(queue, expired, Discard::Expired, true, cx);
            }
        }
        false
    }

    fn refuse(&self, entry: &Entry, cx: &mut Context<'_>) -> bool {
        let (count, bytes) = self.ready();
        let full = self.settings.is_exceeded_by(count + 1, bytes + entry.message.size());
        let refused = full && entry.position != ADMITTED_ALWAYS;
        if refused {
            cx.effects.refused.push(entry.position);
        }
        refused
    }

    /// Returns whether the queue is still too long.
    fn drop_excess(&mut self, queue: &Arc<Queue>, cx: &mut Context<'_>) -> bool {
        for _ in 0..DROPS_PER_TURN {
            let (count, bytes) = self.ready();
            if self.settings.overflow != Overflow::DropHead || !self.settings.is_exceeded_by(count, bytes) {
                return false;
            }
            let Some(entry) = self.pop() else { break };
            self.discard(queue, entry, Discard::MaxLength, true, cx);
        }
        true
    }

    fn deal_backlog(&mut self, queue: &Arc<Queue>, cx: &mut Context<'_>) {
        let window = window(cx);
        // A consumer is charged as it is chosen, so there must be a live message first.
        while self.skip_expired(queue, cx)
            && let Some(consumer) = self.consumers.next_with_room(window)
            && let Some(entry) = self.pop()
        {
            self.deal(consumer, entry, cx);
        }
    }

    #[inline(always)]
    fn deal(&mut self, consumer: ConsumerKey, entry: Entry, cx: &mut Context<'_>) {
        let consumer = self.consumers.get_mut(consumer);
        if consumer.inbox.is_empty() {
            cx.effects.notify(&consumer.connection, consumer.subscription);
        }
        let footprint = entry.message.footprint();
        consumer.inbox_footprint += footprint;
        consumer.inbox.push(entry);
        self.inbox_footprint += footprint;
        self.unacknowledged += u64::from(consumer.options.acknowledges);
    }

    fn next_expiry(&self) -> Timestamp {
        let earliest = self.lanes.iter().map(|lane| lane.next_expiry(self.settings.message_ttl)).min();
        earliest.unwrap_or(Timestamp::NEVER).max(self.next_sweep)
    }

    fn sweep(&mut self, queue: &Arc<Queue>, cx: &mut Context<'_>) {
        let (age, paging, mut expired, mut unfinished) = (self.age(cx.now), paging(cx), Vec::new(), false);
        for lane in self.lanes.iter_mut().rev() {
            let fetch = &mut |lane, source| cx.broker.chores.fetch(queue, lane, source);
            unfinished |= lane.sweep(age, paging, &mut expired, fetch);
        }
        self.next_sweep = if unfinished { cx.now } else { cx.now + SWEEP_INTERVAL };
        expired.into_iter().for_each(|entry| self.discard(queue, entry, Discard::Expired, true, cx));
    }
}

pub(super) fn paging<'a>(cx: &Context<'a>) -> Paging<'a> {
    let (short_of_memory, storage) = (cx.broker.budget.is_spilling(), &*cx.broker.storage);
    let has_disk = || {
        let pressure = storage.pressure();
        // A spilled page stays in memory until it is written, so spilling faster than the disk frees nothing.
        !pressure.disk_low && !pressure.failed && pressure.unwritten_bytes <= cx.broker.max_unwritten()
    };
    Paging { short_of_memory, spill_to: (short_of_memory && has_disk()).then_some(storage) }
}

fn window(cx: &Context<'_>) -> u64 {
    if cx.broker.budget.is_spilling() { WINDOW_WHEN_SHORT } else { WINDOW }
}
