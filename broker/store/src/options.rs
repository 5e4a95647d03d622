//! The settings of a store.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::disk::{FileSystem, RealFileSystem};
use crate::findings::DamageLog;

/// How to run a store. Nothing here changes when a durable store syncs.
#[derive(Clone, Debug)]
pub struct Options {
    /// [`Pressure::disk_low`](crate::Pressure::disk_low) is set below this much free space, and cleared at a quarter
    /// more. The room that the next checkpoint needs does not count as free.
    pub min_free_bytes: u64,
    /// The size of a file that gives its room to the store when something else has filled the disk.
    pub reserve_bytes: u64,
    /// Makes a store for data that need not outlive the process: wiped at open, never synced.
    pub scratch: bool,
    /// The size at which a segment is sealed. Values under 256 count as 256.
    pub segment_bytes: u64,
    /// How much journal calls for a checkpoint, and so about how much a start replays.
    pub checkpoint_bytes: u64,
    /// How much data from before the checkpoint a start checks, newest first. The rest is checked when it is read.
    pub check_at_open_bytes: u64,
    /// The memory for frames that several queues read from.
    pub cache_bytes: u64,
    /// The time before the first check of every file, and the least between two.
    pub scrub_pause: Duration,
    /// While this file exists, the store begins no newer format than it has.
    pub keep_format: Option<PathBuf>,
    pub damage_log: DamageLog,
    pub file_system: Arc<dyn FileSystem>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            min_free_bytes: 256 << 20,
            reserve_bytes: 0,
            scratch: false,
            segment_bytes: 32 << 20,
            checkpoint_bytes: 64 << 20,
            check_at_open_bytes: 128 << 20,
            cache_bytes: 0,
            scrub_pause: Duration::from_secs(60),
            keep_format: None,
            damage_log: DamageLog::default(),
            file_system: Arc::new(RealFileSystem),
        }
    }
}
