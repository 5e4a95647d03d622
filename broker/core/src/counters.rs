//! What the broker counts. Each queue and connection counts for itself; totals are summed when asked for.

use std::ops::AddAssign;
use std::time::Duration;

/// Why a message left a queue, or never entered it, without being acknowledged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discard {
    Expired,
    /// Dropped from the head to keep the queue within its length.
    MaxLength,
    Rejected,
    DeliveryLimit,
    /// Not let into a full queue.
    Refused,
    Purged,
    QueueDeleted,
    DeadLetterCycle,
    /// Dead-lettered to an exchange that is missing, or that routes it nowhere.
    DeadLetterUnroutable,
    /// Replaced by a newer message with the same key.
    Conflated,
    /// Lost on purpose, by a policy that injects faults.
    Injected,
}

impl Discard {
    pub const ALL: [Self; 11] = [
        Self::Expired,
        Self::MaxLength,
        Self::Rejected,
        Self::DeliveryLimit,
        Self::Refused,
        Self::Purged,
        Self::QueueDeleted,
        Self::DeadLetterCycle,
        Self::DeadLetterUnroutable,
        Self::Conflated,
        Self::Injected,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Expired => "expired",
            Self::MaxLength => "max_length",
            Self::Rejected => "rejected",
            Self::DeliveryLimit => "delivery_limit",
            Self::Refused => "refused",
            Self::Purged => "purged",
            Self::QueueDeleted => "queue_deleted",
            Self::DeadLetterCycle => "dead_letter_cycle",
            Self::DeadLetterUnroutable => "dead_letter_unroutable",
            Self::Conflated => "conflated",
            Self::Injected => "injected",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QueueCounters {
    pub published: u64,
    pub delivered: u64,
    pub redelivered: u64,
    pub acknowledged: u64,
    /// Of the discarded messages, those that were sent to a dead-letter exchange.
    pub dead_lettered: u64,
    pub time_in_queue: Histogram,
    discarded: [u64; Discard::ALL.len()],
}

impl QueueCounters {
    pub fn discarded(&self, reason: Discard) -> u64 {
        self.discarded[reason as usize]
    }

    /// The messages that no consumer will get, and none chose to give up.
    pub(crate) fn lost(&self) -> u64 {
        use Discard::*;
        [Expired, MaxLength, Refused, Purged, Conflated, Injected]
            .into_iter()
            .map(|reason| self.discarded(reason))
            .sum()
    }

    pub(crate) fn discard(&mut self, reason: Discard, count: u64) {
        self.discarded[reason as usize] += count;
    }
}

impl AddAssign<&Self> for QueueCounters {
    fn add_assign(&mut self, other: &Self) {
        self.published += other.published;
        self.delivered += other.delivered;
        self.redelivered += other.redelivered;
        self.acknowledged += other.acknowledged;
        self.dead_lettered += other.dead_lettered;
        self.time_in_queue.sum += other.time_in_queue.sum;
        add_each(&mut self.time_in_queue.counts, &other.time_in_queue.counts);
        add_each(&mut self.discarded, &other.discarded);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClientCounters {
    pub received: u64,
    pub confirmed: u64,
    /// Reached no queue, whether dropped or returned.
    pub unroutable: u64,
    pub returned: u64,
    pub delivered: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub failed_logins: u64,
}

impl AddAssign<&Self> for ClientCounters {
    fn add_assign(&mut self, other: &Self) {
        self.received += other.received;
        self.confirmed += other.confirmed;
        self.unroutable += other.unroutable;
        self.returned += other.returned;
        self.delivered += other.delivered;
        self.bytes_in += other.bytes_in;
        self.bytes_out += other.bytes_out;
        self.failed_logins += other.failed_logins;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    /// One count for each bound, then one for all that is longer. They are not cumulative.
    pub counts: [u64; Self::BOUNDS_MICROS.len() + 1],
    pub sum: Duration,
}

impl Histogram {
    pub const BOUNDS_MICROS: [u64; 11] =
        [100, 1_000, 5_000, 25_000, 100_000, 500_000, 2_500_000, 10_000_000, 60_000_000, 600_000_000, 3_600_000_000];

    pub(crate) fn record(&mut self, span: Duration, count: usize) {
        let bucket = Self::BOUNDS_MICROS.partition_point(|&bound| u128::from(bound) < span.as_micros());
        self.counts[bucket] += count as u64;
        self.sum = self.sum.saturating_add(span.saturating_mul(count as u32));
    }
}

fn add_each(totals: &mut [u64], more: &[u64]) {
    totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
}
