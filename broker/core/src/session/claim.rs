//! The memory of channels, links and consumers. It cannot go to disk, and blocking producers would not free it, so it
//! has a bound of its own beside the budget.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pillarbox_message::{Error, Selector, refusal};

use crate::connection::Connection;
use crate::queue::{ConsumerOptions, Queue};
use crate::resources::Resources;

/// The bound is the memory limit divided by this.
const SHARE_DIVISOR: u64 = 4;
/// What a connection may have whatever the others hold, so that a greedy client locks no modest one out.
const ALWAYS_GRANTED: u64 = 16 << 10;
/// A channel, a session or a link. `bench/stress scale` shows about as much for a consumer.
pub(super) const EACH: u64 = 1 << 10;
/// A selective consumer or a browser notes how far it has searched each priority.
const CURSOR: u64 = 64;

/// Room for one channel, link or consumer, given back when dropped.
pub struct Claim {
    total: Arc<AtomicU64>,
    connection: Arc<Connection>,
    bytes: u64,
}

impl Claim {
    pub(crate) fn for_consumer(
        resources: &Resources,
        connection: &Arc<Connection>,
        queue: &Queue,
        options: &ConsumerOptions,
    ) -> Result<Self, Error> {
        let priorities = || queue.spec().arguments.get("x-max-priority")?.as_integer();
        let is_reader = options.browse || options.selector.is_some();
        let cursors = if is_reader { priorities().unwrap_or(0).clamp(0, 255) as u64 * CURSOR } else { 0 };
        let selector = options.selector.as_ref().map_or(0, |own| own.source().len() as u64 * Selector::BYTE_FOOTPRINT);
        Self::new(resources, connection, EACH + options.tag.len() as u64 + selector + cursors)
    }

    pub(super) fn new(resources: &Resources, connection: &Arc<Connection>, bytes: u64) -> Result<Self, Error> {
        let claim = Self { total: resources.claimed.clone(), connection: connection.clone(), bytes };
        let [total, own] =
            [&claim.total, &connection.claimed].map(|sum: &AtomicU64| sum.fetch_add(bytes, Relaxed) + bytes);
        let limit = resources.limits().memory / SHARE_DIVISOR;
        if total > limit && own > ALWAYS_GRANTED {
            let what = "bytes for all channels and consumers, a quarter of limits.memory,";
            return Err(refusal!(LimitReached, "the broker's limit of {limit} {what} has been reached"));
        }
        Ok(claim)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
        self.connection.claimed.fetch_sub(self.bytes, Relaxed);
    }
}
