//! The broker's time.

pub(crate) mod reading;

use std::time::{Instant, SystemTime};

use pillarbox_core::Timestamp;

/// A monotonic clock. A new broker sets it from the machine's, and each later run goes on from where it stood, on
/// whichever member. So no step of a machine's clock expires or releases anything, and it may drift from the date.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Instant,
    at_origin: Timestamp,
}

impl Clock {
    pub fn start() -> Self {
        Self::start_at(wall_time())
    }

    pub fn start_at(now: Timestamp) -> Self {
        Self { origin: Instant::now(), at_origin: now }
    }

    #[inline]
    pub fn now(&self) -> Timestamp {
        self.at_origin + self.origin.elapsed()
    }

    /// For timers. `time` must not be [`Timestamp::NEVER`].
    pub(crate) fn instant(&self, time: Timestamp) -> tokio::time::Instant {
        (self.origin + (time - self.at_origin)).into()
    }
}

/// What certificates are judged by, and dates are shown in.
pub fn wall_time() -> Timestamp {
    Timestamp::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
