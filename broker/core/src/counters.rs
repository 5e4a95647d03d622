//! Each queue and connection counts for itself; totals are summed when asked for. `pillarbox_stats` declares what.

use std::time::Duration;

pub use pillarbox_stats::{Discard, QueueCounters};
use pillarbox_stats::{PublishCounters, SocketCounters, Statistics};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClientCounters {
    pub publishes: PublishCounters,
    pub socket: SocketCounters,
    pub delivered: u64,
    pub channels_opened: u64,
    pub sizes: Sizes,
}

/// The bodies of the messages received.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    /// For each bound, those above it and within the next. Small ones, where each instruction tells, are the rest.
    pub above: [u64; Self::BOUNDS.len()],
    pub sum: u64,
}

/// What several queues have counted.
#[derive(Clone, Debug, Default)]
pub struct QueueTotals {
    pub counters: QueueCounters,
    pub time_in_queue: Histogram,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    /// One count for each bound, then one for all that is longer. They are not cumulative.
    pub counts: [u64; Self::BOUNDS_MICROS.len() + 1],
    pub sum: Duration,
}

impl ClientCounters {
    pub(crate) fn add(&mut self, other: &Self) {
        self.publishes.add(&other.publishes);
        self.socket.add(&other.socket);
        self.delivered += other.delivered;
        self.channels_opened += other.channels_opened;
        self.sizes.sum += other.sizes.sum;
        self.sizes.above.iter_mut().zip(other.sizes.above).for_each(|(total, more)| *total += more);
    }

    /// For a protocol that does not count its messages while they wait for their confirms.
    pub fn confirm_at_once(&mut self, count: u64) {
        self.publishes.received_to_confirm += count;
        self.publishes.confirmed += count;
    }

    #[inline(always)]
    pub(crate) fn receive(&mut self, size: u64) {
        self.publishes.received += 1;
        self.sizes.sum += size;
        if size > Sizes::BOUNDS[0] {
            self.sizes.above[Sizes::BOUNDS[1..].iter().take_while(|&&bound| size > bound).count()] += 1;
        }
    }
}

impl Sizes {
    /// RabbitMQ's.
    pub const BOUNDS: [u64; 8] = [100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 50_000_000, 100_000_000];
}

impl QueueTotals {
    pub(crate) fn add(&mut self, counters: &QueueCounters, time_in_queue: &Histogram) {
        self.counters.add(counters);
        self.time_in_queue.sum += time_in_queue.sum;
        self.time_in_queue.counts.iter_mut().zip(time_in_queue.counts).for_each(|(total, more)| *total += more);
    }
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
