//! Pauses between attempts.

use std::time::Duration;

/// Each pause is twice the last, up to a limit.
pub struct Backoff {
    first: Duration,
    longest: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, next: first }
    }

    pub fn next_pause(&mut self) -> Duration {
        let doubled = (self.next * 2).min(self.longest);
        std::mem::replace(&mut self.next, doubled)
    }

    pub fn reset(&mut self) {
        self.next = self.first;
    }
}
