//! Readings of the machine. What cannot be read is left out, never made up.

mod interfaces;
pub mod netstat;
mod processors;
mod storage;

use std::time::{Duration, Instant, SystemTime};

pub use interfaces::{Address, Interface};
use parking_lot::Mutex;
pub use processors::Load;
pub use storage::Filesystem;

use crate::state::{RowNumbers, StateDir};

/// The readings that depend on earlier ones.
pub struct Host {
    started: Instant,
    interfaces: Mutex<interfaces::Interfaces>,
    history: Mutex<processors::History>,
    filesystems: Mutex<RowNumbers>,
    disks: Mutex<RowNumbers>,
}

impl Host {
    pub fn new(state: &StateDir) -> Self {
        Self {
            started: Instant::now(),
            interfaces: Mutex::new(interfaces::Interfaces::new(RowNumbers::load(state, "interfaces.json"))),
            history: Mutex::default(),
            filesystems: Mutex::new(RowNumbers::load(state, "filesystems.json")),
            disks: Mutex::new(RowNumbers::load(state, "disks.json")),
        }
    }

    /// How long the agent has been running.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn interfaces(&self) -> Vec<Interface> {
        self.interfaces.lock().read(self.uptime())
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
