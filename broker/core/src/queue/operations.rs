//! What the rest of the broker does to a queue. Each of these takes the lock once.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::state::State;
use super::{DeleteIf, Entry, Queue, Settings, Source};
use crate::error::refusal;
use crate::work::{ADMITTED_ALWAYS, Context};
use crate::{Change, Discard, Error, LaneId, Policy, QueueCounters, RecoveredLane, Timestamp};

/// The memory that one call of [`Queue::shed`] frees, at most.
const SHED_PER_TURN: u64 = 2 << 20;
/// A queue that was read this recently keeps its first pages, however short memory is.
const IN_USE: Duration = Duration::from_secs(1);

impl Queue {
    /// Drains `entries`. The receipts of those that the queue refuses go to the context.
    pub(crate) fn enqueue(self: &Arc<Self>, entries: &mut Vec<Entry>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            if !state.deleted {
                return state.admit(self, entries, cx);
            }
            let receipts = entries.drain(..).map(|entry| entry.position);
            cx.effects.refused.extend(receipts.filter(|&receipt| state.sealed_empty && receipt != ADMITTED_ALWAYS));
        });
    }

    pub(crate) fn was_deleted_as_empty(&self) -> bool {
        self.state.lock().sealed_empty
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
        state.sealed_empty |= conditions.empty;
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
        state.report_footprint(0, cx);
        cx.broker.chores.cancel_timer(self.id, state.timer);
    }

    pub(crate) fn apply_policy(self: &Arc<Self>, policy: Option<Arc<Policy>>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            if state.policy != policy {
                let settings = Settings::resolve(&self.spec.arguments, policy.as_deref());
                if settings.conflate_by != state.settings.conflate_by {
                    state.newest = Default::default();
                }
                state.settings = settings;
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
            state.getters.drain(..).for_each(Waker::wake);
            if state.unused_until() <= cx.now {
                cx.effects.to_delete.push((self.clone(), DeleteIf { expired: true, ..DeleteIf::default() }));
            }
        });
    }

    pub(crate) fn install(self: &Arc<Self>, lane: LaneId, source: &Source, entries: Vec<Entry>, cx: &mut Context<'_>) {
        self.update(cx, |state, cx| {
            state.install(self, lane, source, entries, cx);
            state.next_sweep = Timestamp::EPOCH;
            state.getters.drain(..).for_each(Waker::wake);
        });
    }

    /// Moves messages to disk if the queue holds at least `threshold` bytes. Returns whether any moved.
    pub(crate) fn shed(self: &Arc<Self>, threshold: u64, cx: &mut Context<'_>) -> bool {
        let mut state = self.state.lock();
        let before = state.reported_footprint;
        if before + state.lanes_footprint().shared >= threshold {
            let waits = state.consumers.any_in_line() || cx.now - state.last_used < IN_USE;
            let paging = state.turn(cx).paging;
            let in_use = waits || (!state.consumers.is_empty() && !cx.broker.budget.is_exhausted());
            let keep = if in_use { paging.read_ahead() } else { 0 };
            state
                .lanes
                .iter_mut()
                .for_each(|lane| lane.shed(keep, SHED_PER_TURN, paging, &mut cx.broker.chores.fetcher(self)));
            state.tend(self, cx);
        }
        state.reported_footprint < before
    }

    pub(crate) fn count_discards(&self, reason: Discard, count: u64) {
        self.state.lock().counters.discard(reason, count);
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
    pub(super) fn update<T>(
        self: &Arc<Self>,
        cx: &mut Context<'_>,
        change: impl FnOnce(&mut State, &mut Context<'_>) -> T,
    ) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state, cx);
        state.tend(self, cx);
        result
    }
}
