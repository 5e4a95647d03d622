//! Faults that a policy injects, for testing applications.

use std::time::Duration;

use pillarbox_message::Timestamp;

use super::{Backing, Entry};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Faults {
    pub loss_percent: u64,
    pub duplicate_percent: u64,
    pub delay: Option<Duration>,
}

impl Faults {
    pub fn are_on(&self) -> bool {
        *self != Self::default()
    }

    /// How many copies of the next message enter: none, one or two.
    pub(super) fn copies(&self, backing: &Backing) -> usize {
        let happens = |percent| percent > 0 && u128::from_le_bytes(backing.random_bytes()) % 100 < u128::from(percent);
        if happens(self.loss_percent) { 0 } else { 1 + usize::from(happens(self.duplicate_percent)) }
    }

    #[inline]
    pub(super) fn holds_back(&self, entry: &Entry, now: Timestamp) -> bool {
        self.delay.is_some_and(|delay| entry.message.received() + delay > now)
    }
}
