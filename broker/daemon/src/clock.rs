//! The broker's time.

use std::time::{Instant, SystemTime};

use pillarbox_core::Timestamp;

/// A monotonic clock, set to the wall clock once. A step of the wall clock then expires no message or heartbeat.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    origin: Instant,
    at_origin: Timestamp,
}

impl Clock {
    pub fn start() -> Self {
        Self { origin: Instant::now(), at_origin: wall_time() }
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

/// What certificates are judged by.
pub fn wall_time() -> Timestamp {
    Timestamp::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
