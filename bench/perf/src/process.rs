//! What a process on this machine has used.

use std::time::Duration;

use anyhow::{Context, Result};
use nix::time::ClockId;
use nix::unistd::Pid;

#[derive(Clone, Copy)]
pub struct Process(Pid);

impl Process {
    pub fn new(pid: i32) -> Self {
        Self(Pid::from_raw(pid))
    }

    pub fn this() -> Self {
        Self(Pid::this())
    }

    /// User and system time of all its threads, also those that have ended.
    pub fn cpu_time(self) -> Result<Duration> {
        let time = ClockId::pid_cpu_clock_id(self.0).and_then(ClockId::now);
        Ok(time.with_context(|| format!("cannot read the CPU time of process {}", self.0))?.into())
    }

    pub fn resident_bytes(self) -> Result<i64> {
        // Unlike the figure in `status`, this one is counted on request, so it is exact.
        let path = format!("/proc/{}/smaps_rollup", self.0);
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
        let value = text.lines().find_map(|line| line.strip_prefix("Rss:")?.trim().strip_suffix(" kB"));
        Ok(value.with_context(|| format!("{path} has no Rss line"))?.parse::<i64>()? * 1024)
    }
}
