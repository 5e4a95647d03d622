//! An exchange's counters. Each producer has its own, so that those who share only an exchange share no cache line.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use slab::Slab;

use super::Exchange;

#[derive(Default)]
pub(super) struct Traffic(Mutex<Tallies>);

#[derive(Default)]
struct Tallies {
    open: Slab<Arc<Counts>>,
    /// The sum of those that have been dropped.
    closed: [u64; 2],
}

/// Messages received, and copies routed.
#[derive(Default)]
#[repr(align(64))]
struct Counts([AtomicU64; 2]);

/// One producer's part of an exchange's traffic.
pub(crate) struct Tally {
    exchange: Arc<Exchange>,
    key: usize,
    counts: Arc<Counts>,
}

impl Traffic {
    pub fn add_routed(&self, copies: u64) {
        self.0.lock().closed[1] += copies;
    }

    pub fn sum(&self) -> [u64; 2] {
        let tallies = self.0.lock();
        tallies.open.iter().fold(tallies.closed, |sum, (_, counts)| counts.added_to(sum))
    }
}

impl Counts {
    fn added_to(&self, sum: [u64; 2]) -> [u64; 2] {
        [0, 1].map(|which| sum[which] + self.0[which].load(Relaxed))
    }
}

impl Tally {
    pub fn open(exchange: Arc<Exchange>) -> Self {
        let counts = Arc::<Counts>::default();
        let key = exchange.identity.traffic.0.lock().open.insert(counts.clone());
        Self { exchange, key, counts }
    }

    /// Its owner is the only writer, so this needs no locked instruction.
    #[inline(always)]
    pub fn add(&mut self, routed: usize) {
        for (counter, count) in self.counts.0.iter().zip([1, routed as u64]) {
            counter.store(counter.load(Relaxed) + count, Relaxed);
        }
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let mut tallies = self.exchange.identity.traffic.0.lock();
        tallies.closed = tallies.open.remove(self.key).added_to(tallies.closed);
        if tallies.open.is_empty() {
            tallies.open = Slab::new();
        }
    }
}
