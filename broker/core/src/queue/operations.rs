//! What the rest of the broker does to a queue. Each of these takes the lock once.

use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::state::{State, paging};
use super::{ConsumerKey, ConsumerOptions, DeleteIf, Entry, Queue, Settings, Settlement, Source, Stretch};
use crate::error::refusal;
use crate::work::{Context, note_removal};
use crate::{
    Change, Connection, Discard, Error, LaneId, Policy, QueueCounters, RecoveredLane, SubscriptionKey, Timestamp,
};

/// The memory that one call of [`Queue::shed`] frees, at most.
const SHED_PER_TURN: u64 = 2 << 20;
/// A queue that was read this recently keeps its first pages, however short memory is.
const IN_USE: Duration = Duration::from_secs(1);

/// What a consumer learns as it takes its inbox.
pub(crate) struct Taken {
    pub queue_deleted: bool,
    pub ack_timeout: Option<Duration>,
    pub footprint: u64,
}

impl Queue {
    /// Drains `entries`. The receipts of those that the queue refuses go to the context.
    pub(crate) fn enqueue(self: &Arc<Self>, entries: &mut Vec<Entry>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| if state.deleted { entries.clear() } else { state.admit(self, entries, cx) });
    }

    pub(crate) fn subscribe(
        self: &Arc<Self>,
        (connection, subscription): (&Arc<Connection>, SubscriptionKey),
        options: ConsumerOptions,
        cx: &mut Context<'_>,
    ) -> Result<ConsumerKey, Error> {
        self.update(cx, |state, _| {
            if state.deleted {
                return Err(self.not_found());
            }
            if options.exclusive && state.consumers.single_active {
                return Err(refusal!(AccessRefused, "{self} has a single active consumer, so none can be exclusive"));
            }
            if state.consumers.has_exclusive() || (options.exclusive && !state.consumers.is_empty()) {
                return Err(refusal!(AccessRefused, "{self} in exclusive use"));
            }
            Ok(state.consumers.add(connection.clone(), subscription, options))
        })
    }

    /// Swaps a consumer's inbox with the empty `into`, and deals it more.
    pub(crate) fn take(self: &Arc<Self>, key: ConsumerKey, into: &mut Vec<Entry>, cx: &mut Context<'_>) -> Taken {
        self.update(cx, |state, cx| {
            let consumer = state.consumers.get_mut(key);
            std::mem::swap(&mut consumer.inbox, into);
            let (footprint, acknowledges) =
                (std::mem::take(&mut consumer.inbox_footprint), consumer.options.acknowledges);
            state.inbox_footprint -= footprint;
            state.consumers.line_up(key);
            self.count_deliveries(state, into, cx.now);
            if !acknowledges && self.spec.is_stored() {
                into.iter().for_each(|entry| note_removal(&mut cx.effects.changes, self, entry));
            }
            Taken { queue_deleted: state.deleted, ack_timeout: state.settings.ack_timeout, footprint }
        })
    }

    /// Takes one message, which must be settled, and tells how many are left. Waits if it is on disk.
    pub(crate) fn get(self: &Arc<Self>, waker: &Waker, cx: &mut Context<'_>) -> Poll<Option<(Entry, u64)>> {
        self.update(cx, |state, cx| {
            state.last_used = cx.now;
            let Some(entry) = state.pop_live(self, cx) else {
                if state.ready().0 == 0 {
                    return Poll::Ready(None);
                }
                if !state.getters.iter().any(|getter| getter.will_wake(waker)) {
                    state.getters.push(waker.clone());
                }
                return Poll::Pending;
            };
            state.unacknowledged += 1;
            self.count_deliveries(state, std::slice::from_ref(&entry), cx.now);
            Poll::Ready(Some((entry, state.ready().0)))
        })
    }

    pub(crate) fn set_prefetch(self: &Arc<Self>, key: ConsumerKey, prefetch: u32, cx: &mut Context<'_>) {
        self.update(cx, |state, _| {
            state.consumers.get_mut(key).options.prefetch = prefetch;
            state.consumers.line_up(key);
        });
    }

    pub(crate) fn ack_timeout(&self) -> Option<Duration> {
        self.state.lock().settings.ack_timeout
    }

    /// Applies and empties a settlement. With nothing in it, it just offers the consumer messages again.
    pub(crate) fn settle(self: &Arc<Self>, by: Option<ConsumerKey>, settlement: &mut Settlement, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            if let Some(key) = by {
                state.consumers.get_mut(key).outstanding -= settlement.count();
                state.consumers.line_up(key);
            }
            self.apply(state, settlement, cx);
        });
    }

    /// Removes a consumer and applies its last settlement together, so that what it gives back keeps its order.
    /// Returns how many deliveries it had been charged for and never saw.
    pub(crate) fn cancel(self: &Arc<Self>, key: ConsumerKey, settlement: &mut Settlement, cx: &mut Context<'_>) -> u32 {
        self.update(cx, |state, cx| {
            let consumer = state.consumers.remove(key);
            let charged = if consumer.options.acknowledges { consumer.inbox.len() as u32 } else { 0 };
            state.unacknowledged -= u64::from(charged);
            state.inbox_footprint -= consumer.inbox_footprint;
            state.last_used = cx.now;
            self.apply(state, settlement, cx);
            if !state.deleted {
                consumer.inbox.into_iter().for_each(|entry| state.lane_mut(self, &entry).put_back(entry));
                if self.spec.auto_delete && state.consumers.is_empty() {
                    cx.effects.to_delete.push((self.clone(), DeleteIf { unused: true, ..DeleteIf::default() }));
                }
            }
            charged
        })
    }

    /// Notes a declare, and returns the numbers of ready messages and of consumers.
    pub(crate) fn touch(self: &Arc<Self>, cx: &mut Context<'_>) -> (u64, usize) {
        let mut state = self.state.lock();
        state.last_used = cx.now;
        state.tend(self, cx);
        (state.ready().0, state.consumers.len())
    }

    pub(crate) fn purge(self: &Arc<Self>, cx: &mut Context<'_>) -> u64 {
        self.update(cx, |state, cx| {
            let count = state.ready().0;
            state.counters.discard(Discard::Purged, count);
            cx.effects.changes.extend(state.lanes.iter_mut().filter_map(|lane| lane.clear(&*cx.broker.storage)));
            state.getters.drain(..).for_each(Waker::wake);
            count
        })
    }

    /// Returns the number of ready messages. If there are conditions and they hold, nothing enters from now on.
    pub(crate) fn seal_if(&self, conditions: DeleteIf, now: Timestamp) -> Result<u64, Error> {
        let mut state = self.state.lock();
        let ready = state.ready().0;
        if conditions.empty && ready > 0 {
            return Err(refusal!(Precondition, "{self} not empty"));
        }
        if (conditions.unused && !state.consumers.is_empty()) || (conditions.expired && state.unused_until() > now) {
            return Err(refusal!(Precondition, "{self} in use"));
        }
        state.deleted |= conditions.empty || conditions.unused || conditions.expired;
        Ok(ready)
    }

    /// Ends a queue that has left the topology, and adds its counts to `retired`.
    pub(crate) fn close(&self, retired: &mut QueueCounters, cx: &mut Context<'_>) {
        let state = &mut *self.state.lock();
        state.deleted = true;
        state.counters.discard(Discard::QueueDeleted, state.ready().0);
        *retired += &std::mem::take(&mut state.counters);
        // The journal drops the whole queue, so it needs no list of messages.
        state.lanes.iter_mut().for_each(|lane| drop(lane.clear(&*cx.broker.storage)));
        state.consumers.iter().for_each(|consumer| cx.effects.notify(&consumer.connection, consumer.subscription));
        state.getters.drain(..).for_each(Waker::wake);
        state.report_footprint(self, 0, cx);
        cx.broker.chores.cancel_timer(self.id, state.timer);
    }

    pub(crate) fn apply_policy(self: &Arc<Self>, policy: Option<Arc<Policy>>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            if state.policy != policy {
                state.settings = Settings::resolve(&self.spec.arguments, policy.as_deref());
                state.policy = policy;
                // A new `expires` counts from now: it must not delete an idle queue on the spot.
                state.last_used = cx.now;
            }
        });
    }

    pub(crate) fn on_timer(self: &Arc<Self>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            cx.broker.chores.cancel_timer(self.id, state.timer);
            state.timer = Timestamp::NEVER;
            if state.unused_until() <= cx.now {
                cx.effects.to_delete.push((self.clone(), DeleteIf { expired: true, ..DeleteIf::default() }));
            }
        });
    }

    pub(crate) fn install(self: &Arc<Self>, lane: LaneId, source: &Source, entries: Vec<Entry>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            let age = state.age(cx.now);
            if state.lanes[usize::from(lane.priority)].install(source, entries, age, paging(cx)) {
                source.release(&*cx.broker.storage);
            }
            state.next_sweep = Timestamp::EPOCH;
            state.getters.drain(..).for_each(Waker::wake);
        });
    }

    /// Moves messages to disk if the queue holds at least `threshold` bytes. Returns whether any moved.
    pub(crate) fn shed(self: &Arc<Self>, threshold: u64, cx: &mut Context<'_>) -> bool {
        let mut state = self.state.lock();
        let before = state.reported_footprint;
        if before >= threshold {
            let waits = state.consumers.any_in_line() || cx.now - state.last_used < IN_USE;
            let paging = paging(cx);
            let in_use = waits || (!state.consumers.is_empty() && !cx.broker.budget.is_exhausted());
            let keep = if in_use { paging.read_ahead() } else { 0 };
            state.lanes.iter_mut().for_each(|lane| lane.shed(keep, SHED_PER_TURN, paging));
            state.tend(self, cx);
        }
        state.reported_footprint < before
    }

    /// Enough of the front to hold `count` messages.
    pub(crate) fn front(&self, mut count: u64) -> Vec<Stretch> {
        let state = self.state.lock();
        let needed = |(len, stretch)| (count > 0).then(|| count = count.saturating_sub(len)).map(|()| stretch);
        state.lanes.iter().rev().flat_map(|lane| lane.stretches()).map_while(needed).collect()
    }

    pub(crate) fn count_discard(&self, reason: Discard) {
        self.state.lock().counters.discard(reason, 1);
    }

    pub(crate) fn recover(self: &Arc<Self>, found: RecoveredLane, clean_stop: bool, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            if let Some(lane) = state.lanes.get_mut(usize::from(found.lane.priority)) {
                lane.recover(found, clean_stop);
            }
            // The age of the oldest message is known only once its page has been read.
            state.fetch_front(self, 1, cx);
        });
    }

    pub(crate) fn record_deliveries(&self, cx: &mut Context<'_>) {
        let state = self.state.lock();
        let marks = state.lanes.iter().filter(|lane| lane.delivered_up_to > 0);
        cx.effects.changes.extend(marks.map(|lane| Change::Delivered { lane: lane.id, up_to: lane.delivered_up_to }));
    }

    #[inline]
    fn update<T>(self: &Arc<Self>, cx: &mut Context<'_>, change: impl FnOnce(&mut State, &mut Context<'_>) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state, cx);
        state.tend(self, cx);
        result
    }

    fn apply(self: &Arc<Self>, state: &mut State, settlement: &mut Settlement, cx: &mut Context<'_>) {
        state.unacknowledged -= u64::from(settlement.count());
        settlement.lent = 0;
        if state.deleted {
            *settlement = Settlement::default();
            return;
        }
        state.counters.acknowledged += u64::from(std::mem::take(&mut settlement.acknowledged));
        cx.effects.changes.append(&mut settlement.removals);
        for entry in std::mem::take(&mut settlement.rejected) {
            state.discard(self, entry, Discard::Rejected, true, cx);
        }
        for mut entry in std::mem::take(&mut settlement.requeued) {
            (entry.returns, entry.redelivered) = (entry.returns.saturating_add(1), true);
            match (state.settings.delivery_limit, entry.stored()) {
                (Some(limit), _) if u64::from(entry.returns) > limit => {
                    state.discard(self, entry, Discard::DeliveryLimit, true, cx);
                    continue;
                }
                (Some(_), Some(id)) => {
                    let lane = self.lane_of(&entry.message);
                    cx.effects.changes.push(Change::DeliveryCount { lane, id, count: entry.returns });
                }
                _ => {}
            }
            state.lane_mut(self, &entry).put_back(entry);
        }
    }

    fn count_deliveries(&self, state: &mut State, entries: &[Entry], now: Timestamp) {
        state.counters.delivered += entries.len() as u64;
        state.counters.redelivered += entries.iter().filter(|entry| entry.redelivered).count() as u64;
        // Messages of one batch arrived at the same reading of the clock.
        for batch in entries.chunk_by(|a, b| a.message.received() == b.message.received()) {
            state.counters.time_in_queue.record(now - batch[0].message.received(), batch.len());
        }
        if self.spec.is_stored() {
            for entry in entries {
                let lane = state.lane_mut(self, entry);
                lane.delivered_up_to = lane.delivered_up_to.max(entry.stored);
            }
        }
    }
}
