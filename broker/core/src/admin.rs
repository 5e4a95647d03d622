//! What an administrator may see and do, beyond changing definitions.

use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::error::refusal;
use crate::queue::{Entry, Settings, Settlement, Stretch};
use crate::work::{ADMITTED_ALWAYS, Work};
use crate::{
    Blocked, Broker, ClientCounters, Envelope, Error, Message, Outcome, Policy, Queue, QueueCounters, QueueSpec,
    Ticket, Timestamp,
};

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub queues: u64,
    pub ready: u64,
    pub ready_bytes: u64,
    pub unacknowledged: u64,
    pub consumers: u64,
    pub connections: u64,
    pub connections_opened: u64,
    pub channels: u64,
    /// What counts against the memory limit.
    pub memory_used: u64,
    /// Since the start, deleted queues included.
    pub messages: QueueCounters,
    /// Since the start, closed connections included.
    pub clients: ClientCounters,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alarms {
    pub memory: bool,
    pub disk: bool,
    pub store_failed: bool,
}

#[derive(Clone, Debug)]
pub struct Peeked {
    pub message: Message,
    pub redelivered: bool,
}

impl Broker {
    /// Whether any broker would take these arguments, so that a file can be checked without one.
    pub fn check_queue(vhost: &str, spec: &QueueSpec) -> Result<(), Error> {
        Settings::check_arguments(spec, vhost)
    }

    /// The same for a policy's definition.
    pub fn check_policy(policy: &Policy) -> Result<(), Error> {
        policy.check()
    }

    /// Visits every queue and connection, and locks each for a moment.
    pub fn totals(&self, now: Timestamp) -> Totals {
        let mut totals = Totals { memory_used: self.budget.used(), ..Totals::default() };
        // While this is held no queue hands its counts over, so none is counted twice or missed.
        let retired = self.retired_queues.lock();
        totals.messages = retired.clone();
        for queue in self.topology().queues() {
            let stats = queue.stats(now);
            totals.queues += u64::from(!queue.is_hidden());
            totals.ready += stats.ready;
            totals.ready_bytes += stats.ready_bytes;
            totals.unacknowledged += stats.unacknowledged;
            totals.consumers += stats.consumers;
            totals.messages += &stats.counters;
        }
        drop(retired);
        let connections = self.connections.lock();
        (totals.connections, totals.connections_opened) = (connections.open.len() as u64, connections.opened);
        totals.clients = connections.retired.clone();
        for connection in connections.open.values() {
            let details = connection.details();
            totals.channels += details.channels.len() as u64;
            totals.clients += &details.counters;
        }
        totals
    }

    pub fn alarms(&self) -> Alarms {
        let pressure = self.storage.pressure();
        Alarms { memory: self.budget.is_exhausted(), disk: pressure.disk_low, store_failed: pressure.failed }
    }

    /// Copies the first ready messages without disturbing them. It may block on the disk.
    pub fn peek(&self, queue: &Queue, count: usize) -> Result<Vec<Peeked>, Error> {
        let mut entries = Vec::new();
        for stretch in queue.front(count as u64) {
            match stretch {
                Stretch::One(entry) => entries.push(entry),
                Stretch::OnDisk(source) => entries.extend(source.read(&*self.storage)?),
            }
        }
        let peeked = |entry: Entry| Peeked { redelivered: entry.redelivered, message: entry.message };
        Ok(entries.into_iter().take(count).map(peeked).collect())
    }

    /// Discards the ready messages, and returns how many there were.
    pub fn purge(&self, queue: &Arc<Queue>, now: Timestamp) -> (u64, Ticket) {
        self.with_work(now, |cx| queue.purge(cx))
    }

    /// Moves up to `count` ready messages, but at most one batch, and returns how many: 0 once `from` is empty.
    /// Each is in exactly one of the two queues whenever the power fails. The length limit of `to` refuses none.
    /// `Pending` means that messages are being read from disk, or that the disk is catching up: ask again shortly.
    pub fn move_messages(
        &self,
        from: &Arc<Queue>,
        to: &Arc<Queue>,
        count: u64,
        now: Timestamp,
    ) -> Poll<Result<(u64, Ticket), Error>> {
        const BATCH: u64 = 512;
        match self.blocked() {
            Some(Blocked::Writing) => return Poll::Pending,
            Some(Blocked::StoreFailed) => return Poll::Ready(Err(refusal!(Unavailable, "the store has failed"))),
            _ if to.is_deleted() => return Poll::Ready(Err(to.not_found())),
            _ => {}
        }
        let (mut work, mut settlement, mut moved) = (Work::default(), Settlement::default(), 0);
        while moved < count.min(BATCH) {
            let entry = match from.get(Waker::noop(), &mut work.context(self, now)) {
                Poll::Ready(Some((entry, _))) => entry,
                Poll::Pending if moved == 0 => {
                    work.run(self, now);
                    return Poll::Pending;
                }
                _ => break,
            };
            let envelope = Envelope { received: now, ..entry.message.envelope() };
            work.send(Message::from_parts(envelope, entry.message.parts()), [to], ADMITTED_ALWAYS);
            settlement.add(from, entry, Outcome::Acknowledged);
            moved += 1;
        }
        from.settle(None, &mut settlement, &mut work.context(self, now));
        Poll::Ready(Ok((moved, work.run(self, now).everything)))
    }
}
