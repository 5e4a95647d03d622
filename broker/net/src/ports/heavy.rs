//! Keeps connections that move much from crowding the runtime's queue, where a quiet one would wait behind them all.

use std::num::NonZero;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::{Semaphore, SemaphorePermit};

/// A connection is heavy if its last run read and wrote this many bytes.
pub const HEAVY_RUN: usize = 8 << 10;

pub struct HeavyQueue {
    permits: Semaphore,
    /// With no more heavy connections than this, none lines up.
    few: usize,
    heavy: AtomicUsize,
}

/// Counts one connection as heavy.
pub struct Heavy<'a>(&'a HeavyQueue);

impl Default for HeavyQueue {
    /// One permit more than there are threads, so that a thread that comes free finds work.
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { permits: Semaphore::new(threads + 1), few: 8 * threads, heavy: AtomicUsize::new(0) }
    }
}

impl HeavyQueue {
    pub fn join(&self) -> Heavy<'_> {
        self.heavy.fetch_add(1, Relaxed);
        Heavy(self)
    }

    pub fn is_crowded(&self) -> bool {
        self.heavy.load(Relaxed) > self.few
    }

    /// Keep the permit for one run.
    pub async fn wait(&self) -> Option<SemaphorePermit<'_>> {
        self.permits.acquire().await.ok()
    }
}

impl Drop for Heavy<'_> {
    fn drop(&mut self) {
        self.0.heavy.fetch_sub(1, Relaxed);
    }
}
