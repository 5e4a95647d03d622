//! What the broker's clock read at some moment, kept in the journal so that the next run can go on from it.

use std::path::Path;
use std::time::{Duration, Instant};

use pillarbox_core::{Message, Timestamp};
use pillarbox_host::{Clock, wall_time};
use pillarbox_store::Recovered;
use serde::{Deserialize, Serialize};

use crate::journal::Journal;

/// Its definition in the journal.
pub const KEY: &str = "cluster/clock";
/// `systemd-timesyncd` makes this once it has set the machine's clock from a server.
const SYNCHRONIZED: &str = "/run/systemd/timesync/synchronized";
/// A machine that has just booted gets this long to reach its time server.
const SYNC_PATIENCE: Duration = Duration::from_secs(5);
/// That of `/proc/uptime`.
const UPTIME_RESOLUTION: Duration = Duration::from_millis(10);

/// The clock for a broker that starts from `found`. `followed` is the time by the last active, if a standby knows it.
///
/// Where it is not known how much time has passed, less is counted, so that nothing is ever early.
pub fn resume(journal: &Journal, found: &Recovered, followed: Option<u64>) -> Clock {
    let reading = found.definitions.get(KEY).and_then(|stored| serde_json::from_slice::<Reading>(stored).ok());
    let mut newest = None;
    let id = found.lanes.iter().filter_map(|lane| lane.ids.max()).max();
    // Damage is reported when its queue comes to it.
    let _ = journal.read(id.as_slice(), &mut |_, record| newest = Message::received_in(record));
    let at_least = newest.max(reading.as_ref().map(|reading| Timestamp::from_micros(reading.time)));
    let now = followed.map(Timestamp::from_micros).or_else(|| Some(reading?.carried_forward()));
    let clock = Clock::start();
    clock.set(now.unwrap_or_else(wall_time).max(at_least.unwrap_or_default()));
    clock
}

/// Times are in microseconds.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    time: u64,
    /// The kernel's id for this boot, and the time since then.
    boot: Option<(String, u64)>,
    /// By the machine's clock, if that was known to be right.
    date: Option<u64>,
}

impl Reading {
    pub fn take(clock: &Clock) -> Self {
        let time = clock.now().as_micros();
        Self { time, boot: boot(), date: synchronized_date() }
    }

    /// What that clock reads by now, counting only the time that is sure to have passed.
    fn carried_forward(&self) -> Timestamp {
        let passed = match self.boot.as_ref().zip(boot()) {
            Some(((id, then), (same, now))) if *id == same => now.checked_sub(*then),
            _ => self.date.and_then(|then| await_synchronized_date()?.checked_sub(then)),
        };
        Timestamp::from_micros(self.time) + Duration::from_micros(passed.unwrap_or(0)).saturating_sub(UPTIME_RESOLUTION)
    }
}

fn boot() -> Option<(String, u64)> {
    let id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let seconds: f64 = std::fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some((id.trim().into(), (seconds * 1e6) as u64))
}

fn synchronized_date() -> Option<u64> {
    Path::new(SYNCHRONIZED).exists().then(|| wall_time().as_micros())
}

fn await_synchronized_date() -> Option<u64> {
    let (began, has_service) = (Instant::now(), Path::new(SYNCHRONIZED).parent().is_some_and(Path::exists));
    while has_service && synchronized_date().is_none() && began.elapsed() < SYNC_PATIENCE {
        std::thread::sleep(Duration::from_millis(50));
    }
    synchronized_date()
}
