//! The agent's threads, and whether each still runs.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A thread's sign of life.
pub struct Heartbeat(Mutex<Instant>);

impl Heartbeat {
    /// Longer than a few waits for a stuck broker, which is not the agent's fault.
    const LONGEST_PAUSE: Duration = Duration::from_secs(20);

    pub fn beat(&self) {
        *self.0.lock() = Instant::now();
    }

    pub fn is_beating(&self) -> bool {
        self.0.lock().elapsed() < Self::LONGEST_PAUSE
    }
}

pub struct Worker {
    pub thread: JoinHandle<()>,
    pub heartbeat: Arc<Heartbeat>,
}

impl Worker {
    pub fn spawn(name: &str, work: impl FnOnce(&Heartbeat) + Send + 'static) -> anyhow::Result<Self> {
        let heartbeat = Arc::new(Heartbeat(Mutex::new(Instant::now())));
        let shared = heartbeat.clone();
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || work(&shared))?;
        Ok(Self { thread, heartbeat })
    }
}
