//! The memory budget: who holds how much, and what must give way.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

// The shares of the limit, in percent, leave room for the allocator, the store's index and the program.
const AMPLE_BELOW: u64 = 25;
const SPILL_FROM: u64 = 40;
const BLOCK_FROM: u64 = 70;
const UNBLOCK_BELOW: u64 = 60;
/// Past this share in unacknowledged deliveries, the consumers that hold the most get no more.
const HOARD_FROM: u64 = 25;

const SHARDS: usize = 16;
/// The shards are summed only when one of them crosses a multiple of this.
const STEP: i64 = 64 << 10;

pub(crate) struct Budget {
    limit: u64,
    shards: [Shard; SHARDS],
    spilling: AtomicBool,
    exhausted: AtomicBool,
    hoarded: AtomicBool,
}

/// On cache lines of its own, so that unrelated queues and connections seldom write to the same one.
#[derive(Default)]
#[repr(align(128))]
struct Shard([AtomicI64; 3]);

#[derive(Clone, Copy)]
pub(crate) enum Use {
    /// Queues, buffers, half-received messages and open transactions.
    General,
    Unacknowledged,
    /// The ids and last values in ledgers.
    Remembered,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        let [spilling, exhausted, hoarded] = Default::default();
        Self { limit, shards: Default::default(), spilling, exhausted, hoarded }
    }

    /// Notes that an owner which held `before` bytes now holds `after`.
    pub fn adjust(&self, owner: u64, kind: Use, before: u64, after: u64) {
        if before == after {
            return;
        }
        let change = after as i64 - before as i64;
        let old = self.shards[owner as usize % SHARDS].0[kind as usize].fetch_add(change, Relaxed);
        if old / STEP != (old + change) / STEP {
            self.review();
        }
    }

    pub fn used(&self) -> u64 {
        self.sum(Use::General) + self.sum(Use::Unacknowledged) + self.remembered()
    }

    pub fn remembered(&self) -> u64 {
        self.sum(Use::Remembered)
    }

    /// Whether an alarm would clear if these bytes were freed.
    pub fn has_room_apart_from(&self, bytes: u64) -> bool {
        self.used().saturating_sub(bytes) <= self.limit / 100 * UNBLOCK_BELOW
    }

    /// Pages may be read that nobody waits for.
    pub fn is_ample(&self) -> bool {
        self.used() < self.limit / 100 * AMPLE_BELOW
    }

    /// Queues should move to disk what they do not need at once.
    pub fn is_spilling(&self) -> bool {
        self.spilling.load(Relaxed)
    }

    /// Producers must wait.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted.load(Relaxed)
    }

    pub fn is_hoarded(&self) -> bool {
        self.hoarded.load(Relaxed)
    }

    /// Two threads may store their verdicts out of order, so the chores repeat this.
    pub fn review(&self) {
        let share = |percent| self.limit / 100 * percent;
        let used = self.used();
        let block_from = if self.is_exhausted() { UNBLOCK_BELOW } else { BLOCK_FROM };
        for (flag, raised) in [
            (&self.spilling, used > share(SPILL_FROM)),
            (&self.exhausted, used > share(block_from)),
            (&self.hoarded, self.sum(Use::Unacknowledged) > share(HOARD_FROM)),
        ] {
            // Every batch reads these flags, so write only a change.
            if flag.load(Relaxed) != raised {
                flag.store(raised, Relaxed);
            }
        }
    }

    fn sum(&self, kind: Use) -> u64 {
        self.shards.iter().map(|shard| shard.0[kind as usize].load(Relaxed)).sum::<i64>().max(0) as u64
    }
}

/// A claim on the memory budget, given back when dropped.
pub struct Reservation {
    budget: Arc<Budget>,
    owner: u64,
    kind: Use,
    bytes: u64,
}

impl Reservation {
    pub(crate) fn new(budget: Arc<Budget>, owner: u64, kind: Use) -> Self {
        Self { budget, owner, kind, bytes: 0 }
    }

    /// Says how much the owner holds now. Call it once per batch.
    pub fn set(&mut self, bytes: u64) {
        self.budget.adjust(self.owner, self.kind, self.bytes, bytes);
        self.bytes = bytes;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}
