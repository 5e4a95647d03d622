//! When to look for deliveries whose acknowledgement is overdue.

use std::time::Duration;

use pillarbox_message::Timestamp;

/// A look goes through every unacknowledged delivery, so no two come closer than this.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// It hears nothing of acknowledgements, which so cost nothing here. Most looks therefore find none overdue.
#[derive(Clone, Copy, Debug)]
pub struct AckTimer(Timestamp);

impl Default for AckTimer {
    fn default() -> Self {
        Self(Timestamp::NEVER)
    }
}

impl AckTimer {
    #[inline]
    pub fn expect_by(&mut self, due: Timestamp) {
        self.0 = self.0.min(due);
    }

    #[inline]
    pub fn deadline(self) -> Timestamp {
        self.0
    }

    #[inline]
    pub fn is_due(self, now: Timestamp) -> bool {
        now >= self.0
    }

    /// Follows a look, with the earliest deadline that is left.
    pub fn restart(&mut self, earliest: Timestamp, now: Timestamp) {
        self.0 = earliest.max(now + CHECK_INTERVAL);
    }
}
