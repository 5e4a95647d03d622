//! Keeps connections that move much from crowding the runtime's queue, where a quiet one would wait behind them all.

use std::num::NonZero;

use tokio::sync::{Semaphore, SemaphorePermit};

/// A connection whose last run read and wrote this many bytes lines up before its next.
pub const HEAVY_RUN: usize = 8 << 10;

pub struct HeavyLine(Semaphore);

impl Default for HeavyLine {
    /// One place more than there are threads, so that a thread that comes free finds work.
    fn default() -> Self {
        Self(Semaphore::new(std::thread::available_parallelism().map_or(1, NonZero::get) + 1))
    }
}

impl HeavyLine {
    /// Keep the place for one run.
    pub async fn wait(&self) -> Option<SemaphorePermit<'_>> {
        if let Ok(place) = self.0.try_acquire() {
            return Some(place);
        }
        let place = self.0.acquire().await.ok();
        // Places pass from task to task, and without this the thread would seldom look for sockets that are ready.
        tokio::task::yield_now().await;
        place
    }

    pub fn is_full(&self) -> bool {
        self.0.available_permits() == 0
    }
}
