//! Each queue and connection counts for itself; totals are summed when asked for. `pillarbox_stats` declares what.

use std::time::Duration;

pub use pillarbox_stats::{Discard, QueueCounters};
use pillarbox_stats::{PublishCounters, SocketCounters, Statistics};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClientCounters {
    pub publishes: PublishCounters,
    pub socket: SocketCounters,
    pub delivered: u64,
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
    }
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
