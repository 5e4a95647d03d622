//! The memory budget: who holds how much, and what must give way.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize};

use pillarbox_message::Footprint;

// The shares of the limit, in percent, leave room for the allocator, the store's index and the program.
const AMPLE_BELOW: u64 = 25;
const SPILL_FROM: u64 = 40;
const BLOCK_FROM: u64 = 70;
const UNBLOCK_BELOW: u64 = 60;
/// Past this share in unacknowledged deliveries, the consumers that hold the most get no more.
const HOARD_FROM: u64 = 25;

/// Threads beyond this many share stripes.
const STRIPES: usize = 64;
/// The stripes are summed only when one has moved by this part of the limit, or by [`LEAST_STEP`].
const STEPS: u64 = 1024;
const LEAST_STEP: u64 = 64 << 10;

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_STRIPE: usize = THREADS.fetch_add(1, Relaxed) % STRIPES;
}

pub(crate) struct Budget {
    limit: u64,
    step: u64,
    stripes: [Stripe; STRIPES],
    spilling: AtomicBool,
    exhausted: AtomicBool,
    hoarded: AtomicBool,
}

/// One thread's changes for each [`Use`], on cache lines that no other thread writes.
#[derive(Default)]
#[repr(align(128))]
struct Stripe {
    bytes: [AtomicI64; 5],
    when_reviewed: [AtomicI64; 5],
}

#[derive(Clone, Copy)]
pub(crate) enum Use {
    /// Queues, buffers, half-received messages, open transactions, delayed messages and waiting dead letters.
    General,
    Unacknowledged,
    /// The ids and last values in ledgers.
    Remembered,
    /// Each once, however many queues and clients hold it.
    SharedBodies,
    /// The shared bodies of unacknowledged deliveries, once for each delivery. It is no part of what is used.
    SharedUnacknowledged,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        let [spilling, exhausted, hoarded] = Default::default();
        let (step, stripes) = (LEAST_STEP.max(limit / STEPS), std::array::from_fn(|_| Stripe::default()));
        Self { limit, step, stripes, spilling, exhausted, hoarded }
    }

    /// Notes that an owner which held `before` bytes now holds `after`.
    pub fn adjust(&self, kind: Use, before: u64, after: u64) {
        if before == after {
            return;
        }
        let (stripe, change) = (&self.stripes[OWN_STRIPE.with(|own| *own)], after as i64 - before as i64);
        let bytes = stripe.bytes[kind as usize].fetch_add(change, Relaxed) + change;
        if bytes.abs_diff(stripe.when_reviewed[kind as usize].load(Relaxed)) >= self.step {
            stripe.when_reviewed[kind as usize].store(bytes, Relaxed);
            self.review();
        }
    }

    pub fn used(&self) -> u64 {
        self.sum(Use::General) + self.sum(Use::Unacknowledged) + self.remembered() + self.shared_bodies()
    }

    pub fn shared_bodies(&self) -> u64 {
        self.sum(Use::SharedBodies)
    }

    pub fn remembered(&self) -> u64 {
        self.sum(Use::Remembered)
    }

    /// Whether an alarm would clear if these messages were freed.
    pub fn has_room_apart_from(&self, messages: Footprint) -> bool {
        self.used().saturating_sub(self.at_most(messages)) <= self.limit / 100 * UNBLOCK_BELOW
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
        let held = Footprint { own: self.sum(Use::Unacknowledged), shared: self.sum(Use::SharedUnacknowledged) };
        let block_from = if self.is_exhausted() { UNBLOCK_BELOW } else { BLOCK_FROM };
        for (flag, raised) in [
            (&self.spilling, used > share(SPILL_FROM)),
            (&self.exhausted, used > share(block_from)),
            (&self.hoarded, self.at_most(held) > share(HOARD_FROM)),
        ] {
            // Every batch reads these flags, so write only a change.
            if flag.load(Relaxed) != raised {
                flag.store(raised, Relaxed);
            }
        }
    }

    /// The most of the budget that these messages can account for.
    fn at_most(&self, messages: Footprint) -> u64 {
        messages.own + messages.shared.min(self.shared_bodies())
    }

    fn sum(&self, kind: Use) -> u64 {
        let in_use = self.stripes.iter().take(THREADS.load(Relaxed));
        in_use.map(|stripe| stripe.bytes[kind as usize].load(Relaxed)).sum::<i64>().max(0) as u64
    }
}

/// A claim on the memory budget, given back when dropped.
pub struct Reservation {
    budget: Arc<Budget>,
    kind: Use,
    bytes: u64,
}

impl Reservation {
    pub(crate) fn new(budget: Arc<Budget>, kind: Use) -> Self {
        Self { budget, kind, bytes: 0 }
    }

    /// Says how much the owner holds now. Call it once per batch.
    pub fn set(&mut self, bytes: u64) {
        self.budget.adjust(self.kind, self.bytes, bytes);
        self.bytes = bytes;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}
