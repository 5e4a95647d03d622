//! The broker's time.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime};

use pillarbox_message::Timestamp;

/// A monotonic clock, which its clones share. A new broker sets it from the machine's, and each later run goes on from
/// where it stood, on whichever member. So no step of a machine's clock expires or releases anything, and it may drift
/// from the date.
#[derive(Clone, Debug)]
pub struct Clock {
    origin: Instant,
    /// What it read at the origin, in microseconds.
    at_origin: Arc<AtomicU64>,
}

impl Clock {
    pub fn start() -> Self {
        Self { origin: Instant::now(), at_origin: Arc::new(wall_time().as_micros().into()) }
    }

    /// For when a shard is about to lead, and so has no client yet.
    pub fn set(&self, now: Timestamp) {
        self.at_origin.store(now.as_micros().saturating_sub(self.origin.elapsed().as_micros() as u64), Relaxed);
    }

    #[inline]
    pub fn now(&self) -> Timestamp {
        self.at_origin() + self.origin.elapsed()
    }

    /// For timers. `time` must not be [`Timestamp::NEVER`].
    #[inline]
    pub fn instant(&self, time: Timestamp) -> tokio::time::Instant {
        (self.origin + (time - self.at_origin())).into()
    }

    #[inline]
    fn at_origin(&self) -> Timestamp {
        Timestamp::from_micros(self.at_origin.load(Relaxed))
    }
}

/// What certificates are judged by, and dates are shown in.
pub fn wall_time() -> Timestamp {
    Timestamp::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
