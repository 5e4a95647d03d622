//! Messages that wait for their time. They wait in the journal; memory holds only when each is due.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::{DELAYS, Ledger, LedgerStats, Removals, Routed};
use crate::routing::route;
use crate::work::{ADMITTED_ALWAYS, Origin, Work};
use crate::{
    Blocked, Broker, Envelope, Error, LaneId, Message, MessageView, RecoveredLane, Scalar, StoredId, Timestamp, Value,
};

const HEADER: &str = "x-delay";
const TEN_YEARS_MS: f64 = crate::Properties::MAX_EXPIRATION_MS as f64;
/// What one visit reads, at most, unless one message is larger. Messages that are due may lie far apart.
const RELEASED_PER_TURN: usize = 512;
const SCANNED_PER_TURN: u64 = 8192;
const BYTES_PER_TURN: u64 = 4 << 20;
const RETRY_FAILED_READ: Duration = Duration::from_secs(5);
const RETRY_FULL_DISK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Delays {
    waiting: BinaryHeap<Reverse<Waiting>>,
    /// This batch's, until they are appended.
    fresh: Vec<Waiting>,
    /// Found at start-up, and still to be read for their times. None is released before all have been, to keep order.
    unscanned: VecDeque<StoredId>,
    scanned_per_turn: usize,
    not_before: Timestamp,
    unroutable: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    due: Timestamp,
    stored: StoredId,
    size: u64,
}

/// When a message is to be routed, if that is not at once.
pub(crate) fn due(message: &MessageView<'_>) -> Option<Timestamp> {
    let millis = match message.header(HEADER.as_bytes())? {
        Scalar::Bytes(digits) => str::from_utf8(digits).ok()?.trim().parse().ok()?,
        number => number.as_float()?,
    };
    (millis >= 1.0).then(|| message.message().received() + Duration::from_millis(millis.min(TEN_YEARS_MS) as u64))
}

impl Delays {
    pub fn hold(&mut self, message: &Message, due: Timestamp, lane: LaneId, work: &mut Work) {
        self.fresh.push(Waiting { due, stored: work.add_record(message.clone(), lane), size: message.size() });
    }

    /// Ends a batch that has been appended.
    pub fn settle(&mut self, before_first_id: u64) {
        let fresh = std::mem::take(&mut self.fresh).into_iter();
        self.waiting.extend(fresh.map(|one| Reverse(Waiting { stored: one.stored + before_first_id, ..one })));
    }

    pub fn recover(&mut self, found: RecoveredLane) {
        let mean_size = found.bytes / found.count.max(1);
        self.scanned_per_turn = (BYTES_PER_TURN / mean_size.max(1)).clamp(1, SCANNED_PER_TURN) as usize;
        self.unscanned = found.ids.collect();
    }

    pub fn next_visit(&self) -> Timestamp {
        let next_due = self.waiting.peek().map_or(Timestamp::NEVER, |first| first.0.due);
        if self.unscanned.is_empty() { next_due.max(self.not_before) } else { self.not_before }
    }

    pub fn footprint(&self) -> u64 {
        (self.waiting.len() * size_of::<Waiting>() + self.unscanned.len() * size_of::<StoredId>()) as u64
    }

    pub fn report(&self, stats: &mut LedgerStats) {
        stats.delayed = (self.waiting.len() + self.unscanned.len()) as u64;
        stats.delayed_unroutable = self.unroutable;
    }

    fn take_due(&mut self, now: Timestamp) -> Vec<Waiting> {
        let (mut due, mut bytes) = (Vec::new(), 0);
        while due.len() < RELEASED_PER_TURN
            && bytes < BYTES_PER_TURN
            && let Some(&Reverse(first)) = self.waiting.peek().filter(|first| first.0.due <= now)
        {
            self.waiting.pop();
            bytes += first.size;
            due.push(first);
        }
        if self.waiting.len() < self.waiting.capacity() / 4 {
            self.waiting.shrink_to(self.waiting.len() * 2);
        }
        due
    }
}

impl Ledger {
    /// Takes one bounded step. Only the chores call it, and no lock is held while it reads.
    pub(super) fn release_delayed(self: &Arc<Self>, broker: &Broker, work: &mut Work, now: Timestamp) {
        let mut state = self.state.lock();
        let delays = &mut state.delays;
        if delays.next_visit() > now {
            return;
        }
        let step = if delays.unscanned.is_empty() {
            let blocked = broker.blocked();
            // Releasing is what frees a ledger's memory and disk, so a shortage only slows it.
            delays.not_before = blocked.map_or(now, |blocked| blocked.retry_at(now));
            if matches!(blocked, Some(Blocked::Writing | Blocked::StoreFailed)) {
                return;
            }
            let due = delays.take_due(now);
            drop(state);
            let released = self.release(&due, broker, work, now);
            released.inspect_err(|_| self.state.lock().delays.waiting.extend(due.into_iter().map(Reverse)))
        } else {
            let ids: Vec<_> = delays.unscanned.iter().take(delays.scanned_per_turn).copied().collect();
            drop(state);
            self.scan(&ids, broker)
        };
        if let Err(error) = step {
            tracing::error!(exchange = ?self.owner, "cannot read delayed messages; will try again: {error}");
            self.state.lock().delays.not_before = now + RETRY_FAILED_READ;
        }
    }

    fn scan(&self, ids: &[StoredId], broker: &Broker) -> Result<(), Error> {
        let waiting = |(stored, message): (StoredId, Message)| {
            let due = due(&broker.view(&message)).unwrap_or(Timestamp::EPOCH);
            Reverse(Waiting { due, stored, size: message.size() })
        };
        let found: Vec<_> = broker.bodies.read(ids)?.into_iter().map(waiting).collect();
        let state = &mut *self.state.lock();
        if !state.closed {
            state.delays.waiting.extend(found);
            state.delays.unscanned.drain(..ids.len());
            if state.delays.unscanned.is_empty() {
                state.delays.unscanned = VecDeque::new();
            }
        }
        Ok(())
    }

    /// Each message leaves the ledger in the append in which it reaches its queues.
    fn release(
        self: &Arc<Self>,
        due: &[Waiting],
        broker: &Broker,
        work: &mut Work,
        now: Timestamp,
    ) -> Result<(), Error> {
        let found = broker.bodies.read(&Vec::from_iter(due.iter().map(|one| one.stored)))?;
        let topology = broker.topology();
        let Some((vhost, exchange)) = self.exchange(&topology) else { return Ok(()) };
        let (mut removals, mut copies, mut unroutable) = (Removals::default(), 0, 0);
        for (index, one) in due.iter().enumerate() {
            let Ok(place) = found.binary_search_by_key(&one.stored, |(id, _)| *id) else {
                removals.add(one.stored, one.size);
                continue;
            };
            let message = mark_released(&found[place].1, one.due, broker, now);
            let route = route(broker, vhost, exchange, &message);
            let ran_out_of_steps = route.failed_at.is_some();
            let routed = Routed::new(message, route).check(broker, vhost, None);
            let record = routed.message.shared_body().and_then(|body| body.record_kept_by(one.stored));
            if !work.disk_grant.add(broker, routed.journal_bytes(record.is_some())) {
                let delays = &mut self.state.lock().delays;
                delays.waiting.extend(due[index..].iter().copied().map(Reverse));
                delays.not_before = now + RETRY_FULL_DISK;
                break;
            }
            removals.add(one.stored, one.size);
            copies += routed.queues.len() as u64;
            unroutable += u64::from(!routed.is_routed() || ran_out_of_steps);
            work.reuse_body(Origin::Ledger(self.clone()), &routed.message, record);
            work.dispatch(broker, routed, ADMITTED_ALWAYS);
        }
        removals.write(self.lane(DELAYS), work);
        exchange.add_routed(copies);
        self.state.lock().delays.unroutable += unroutable;
        Ok(())
    }
}

/// The delay turns negative, as in RabbitMQ, so the message is not held again. Its time to live starts now.
fn mark_released(message: &Message, due: Timestamp, broker: &Broker, now: Timestamp) -> Message {
    let mut properties = broker.properties(message);
    let delay = (due - message.received()).as_millis() as i64;
    let negated = i32::try_from(-delay).map_or(Value::I64(-delay), Value::I32);
    properties.headers.get_or_insert_default().set(HEADER, negated);
    broker.revise(message, Envelope { received: now, ..message.envelope() }, message.parts(), &properties)
}
