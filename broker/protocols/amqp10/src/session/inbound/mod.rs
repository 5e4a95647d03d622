//! Links on which the client sends, and their credit.

mod transfer;

use std::time::Duration;

use pillarbox_core::Timestamp;

use self::transfer::InboundDelivery;
pub use self::transfer::max_message_size;
use super::{Context, LinkState};
use crate::address::Address;
use crate::fault::Result;

/// Enough that a fast sender never waits for more. The memory alarm, not this, bounds what it costs.
const CREDIT: u32 = 1 << 16;
/// A link without credit looks for room after the first of these, and then ever less often.
const CREDIT_CHECKS: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(50));

pub enum Target {
    Fixed(Address),
    /// A node that the link made. Its owner may have no right to send to it, so its room is not asked for.
    Dynamic(Address),
    /// The anonymous relay: each message gives its own address. The last one is kept, with its text.
    Relay(Option<(String, bool, Address)>),
    /// An exchange, for which each message's subject is the key. The last one is kept.
    BySubject(Address),
    Coordinator,
    /// The management node, with the name that this link shares with the one for replies.
    Management(String),
}

pub struct Inbound {
    target: Target,
    /// The receiver settles only after the sender has.
    settles_second: bool,
    delivery_count: u32,
    credit: u32,
    /// Credit that was taken back may have been used already, so only a sender past this is at fault.
    tolerance: u32,
    starved_since: Option<Timestamp>,
    unfinished: Option<Box<(InboundDelivery, Vec<u8>)>>,
}

impl Inbound {
    pub fn new(target: Target, delivery_count: u32, settles_second: bool) -> Self {
        Self { target, settles_second, delivery_count, credit: 0, tolerance: 0, starved_since: None, unfinished: None }
    }

    pub fn is_coordinator(&self) -> bool {
        matches!(self.target, Target::Coordinator)
    }

    pub fn is_for_management(&self) -> bool {
        matches!(self.target, Target::Management(_))
    }

    /// Whether what comes on it are commands, which can free memory.
    fn takes_commands(&self) -> bool {
        self.is_coordinator() || self.is_for_management()
    }

    pub fn is_starved(&self) -> bool {
        self.credit == 0
    }

    pub fn buffered(&self) -> u64 {
        self.unfinished.as_ref().map_or(0, |unfinished| unfinished.1.len() as u64)
    }

    pub(super) fn state(&self, handle: u32) -> LinkState {
        LinkState { handle, delivery_count: self.delivery_count, credit: self.credit, available: None, drain: false }
    }

    /// A sender may give up credit by moving its count on.
    pub fn on_flow(&mut self, delivery_count: Option<u32>) {
        let skipped = delivery_count.map_or(0, |count| count.wrapping_sub(self.delivery_count));
        if skipped <= self.credit {
            self.use_credit(skipped);
        }
    }

    /// Matches the credit to the room in the target. Returns what to tell the sender, if anything.
    pub(super) fn review_credit(&mut self, handle: u32, cx: &mut Context) -> Result<Option<LinkState>> {
        let room = match &self.target {
            _ if self.takes_commands() => u64::MAX,
            _ if cx.alarmed => 0,
            Target::Fixed(address) => {
                let (exchange, key) = address.route();
                cx.core.room(exchange.as_bytes(), key.as_bytes())?
            }
            _ => u64::MAX,
        };
        let wanted = room.min(CREDIT.into()) as u32;
        let is_news = wanted < self.credit || (wanted > self.credit && self.credit <= wanted / 2);
        if is_news {
            self.credit = wanted;
        }
        if self.credit > 0 {
            (self.tolerance, self.starved_since) = (2 * CREDIT, None);
        } else {
            let waited = cx.now - *self.starved_since.get_or_insert(cx.now);
            cx.next_credit_check = cx.next_credit_check.min(cx.now + waited.clamp(CREDIT_CHECKS.0, CREDIT_CHECKS.1));
        }
        Ok(is_news.then(|| self.state(handle)))
    }

    #[inline(always)]
    fn use_credit(&mut self, count: u32) {
        self.delivery_count = self.delivery_count.wrapping_add(count);
        self.credit = self.credit.saturating_sub(count);
        self.tolerance = self.tolerance.saturating_sub(count);
    }
}
