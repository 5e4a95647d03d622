//! What the broker's clock read at some moment, kept in the journal so that the next leader can go on from it.

use std::path::Path;
use std::time::{Duration, Instant};

use pillarbox_core::Timestamp;
use pillarbox_host::wall_time;
use serde::{Deserialize, Serialize};

/// Its definition in the journal.
pub(crate) const KEY: &str = "cluster/clock";
/// `systemd-timesyncd` makes this once it has set the machine's clock from a server.
const SYNCHRONIZED: &str = "/run/systemd/timesync/synchronized";
/// A machine that has just booted gets this long to reach its time server.
const SYNC_PATIENCE: Duration = Duration::from_secs(5);
/// That of `/proc/uptime`.
const UPTIME_RESOLUTION: Duration = Duration::from_millis(10);

/// What a machine knows of the time, beside the broker's own clock.
pub trait MachineTime {
    /// It may be wrong, and it may step.
    fn date(&self) -> Timestamp;
    /// The kernel's id for this boot, and the microseconds since then.
    fn boot(&self) -> Option<(String, u64)>;
    /// Whether a time server vouches for the date. It may wait for one for so long.
    fn is_synchronized(&self, patience: Duration) -> bool;
}

pub struct ThisMachine;

/// Times are in microseconds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reading {
    time: u64,
    boot: Option<(String, u64)>,
    /// By the machine's clock, if that was known to be right.
    date: Option<u64>,
}

impl Reading {
    pub fn take(now: Timestamp, machine: &dyn MachineTime) -> Self {
        Self { time: now.as_micros(), boot: machine.boot(), date: synchronized_date(machine, Duration::ZERO) }
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_micros(self.time)
    }

    /// What that clock reads by now, counting only the time that is sure to have passed.
    pub fn carried_forward(&self, machine: &dyn MachineTime) -> Timestamp {
        let passed = match self.boot.as_ref().zip(machine.boot()) {
            Some(((id, then), (same, now))) if *id == same => now.checked_sub(*then),
            _ => self.date.and_then(|then| synchronized_date(machine, SYNC_PATIENCE)?.checked_sub(then)),
        };
        self.time() + Duration::from_micros(passed.unwrap_or(0)).saturating_sub(UPTIME_RESOLUTION)
    }
}

fn synchronized_date(machine: &dyn MachineTime, patience: Duration) -> Option<u64> {
    machine.is_synchronized(patience).then(|| machine.date().as_micros())
}

impl MachineTime for ThisMachine {
    fn date(&self) -> Timestamp {
        wall_time()
    }

    fn boot(&self) -> Option<(String, u64)> {
        let id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let seconds: f64 = std::fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
        Some((id.trim().into(), (seconds * 1e6) as u64))
    }

    fn is_synchronized(&self, patience: Duration) -> bool {
        let (began, flag) = (Instant::now(), Path::new(SYNCHRONIZED));
        while flag.parent().is_some_and(Path::exists) && !flag.exists() && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(50));
        }
        flag.exists()
    }
}
