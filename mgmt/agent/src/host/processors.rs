use std::collections::VecDeque;
use std::time::{Duration, Instant};

use procfs::{CpuTime, CurrentSI, KernelStats};

const SPACING: Duration = Duration::from_secs(5);
const WINDOW: Duration = Duration::from_secs(60);

/// How the processors spent the last minute, in percent.
pub struct Load {
    pub user: u64,
    pub system: u64,
    pub idle: u64,
    pub busy_by_processor: Vec<u64>,
}

#[derive(Default)]
pub struct History(VecDeque<(Instant, KernelStats)>);

impl History {
    pub fn sample(&mut self) {
        if self.0.back().is_none_or(|(taken, _)| taken.elapsed() >= SPACING) {
            self.0.retain(|(taken, _)| taken.elapsed() <= WINDOW);
            self.0.extend(KernelStats::current().map(|stats| (Instant::now(), stats)));
        }
    }

    pub fn load(&self) -> Option<Load> {
        let ((_, then), now) = (self.0.front()?, KernelStats::current().ok()?);
        let overall = |part| share(&then.total, &now.total, part);
        let processors = then.cpu_time.iter().zip(&now.cpu_time);
        Some(Load {
            user: overall(|time| time.user + time.nice),
            system: overall(system),
            idle: 100 - overall(|time| total(time) - time.idle),
            busy_by_processor: processors.map(|(then, now)| share(then, now, busy)).collect(),
        })
    }
}

fn share(then: &CpuTime, now: &CpuTime, part: fn(&CpuTime) -> u64) -> u64 {
    let spent = |part: fn(&CpuTime) -> u64| part(now).saturating_sub(part(then));
    (spent(part) * 100).checked_div(spent(total)).unwrap_or(0).min(100)
}

fn system(time: &CpuTime) -> u64 {
    time.system + time.irq.unwrap_or(0) + time.softirq.unwrap_or(0)
}

fn busy(time: &CpuTime) -> u64 {
    time.user + time.nice + system(time) + time.steal.unwrap_or(0)
}

fn total(time: &CpuTime) -> u64 {
    busy(time) + time.idle + time.iowait.unwrap_or(0)
}
