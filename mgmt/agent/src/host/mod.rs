//! Readings of the machine. What cannot be read is left out, never made up.

mod links;
pub mod netstat;
mod processors;
mod storage;

use std::time::{Duration, Instant, SystemTime};

pub use links::{Address, Link};
use parking_lot::Mutex;
pub use processors::Load;
pub use storage::Filesystem;

use crate::state::{Numbering, StateDir};

/// The readings that depend on earlier ones.
pub struct Host {
    started: Instant,
    links: Mutex<links::Links>,
    history: Mutex<processors::History>,
    filesystems: Mutex<Numbering>,
    disks: Mutex<Numbering>,
}

impl Host {
    pub fn new(state: &StateDir) -> Self {
        Self {
            started: Instant::now(),
            links: Mutex::new(links::Links::new(Numbering::load(state, "interfaces.json"))),
            history: Mutex::default(),
            filesystems: Mutex::new(Numbering::load(state, "filesystems.json")),
            disks: Mutex::new(Numbering::load(state, "disks.json")),
        }
    }

    /// How long the agent has been running.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn links(&self) -> Vec<Link> {
        self.links.lock().read(self.uptime())
    }

    /// Call this every second or so: [`load`](Self::load) compares with a sample from a minute ago.
    pub fn sample_processors(&self) {
        self.history.lock().sample();
    }

    pub fn load(&self) -> Option<Load> {
        self.history.lock().load()
    }

    pub fn filesystems(&self) -> Vec<Filesystem> {
        storage::filesystems(&mut self.filesystems.lock())
    }

    pub fn disks(&self) -> Vec<(u32, procfs::DiskStat)> {
        storage::disks(&mut self.disks.lock())
    }
}

pub fn name() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn unix_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
