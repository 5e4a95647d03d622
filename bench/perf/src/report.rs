//! Measuring a run, and showing its progress and result.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use hdrhistogram::Histogram;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::process::Process;

/// The result of a run. The names of the fields are those in the JSON.
#[derive(Serialize)]
pub struct Report {
    /// What was counted: deliveries, confirms, connections, queues or bindings.
    pub unit: &'static str,
    pub count: u64,
    pub seconds: f64,
    pub per_second: f64,
    pub own_cpu_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broker_cpu_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_broker_cpu_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broker_resident_bytes: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_connection: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_us: Option<Percentiles>,
}

#[derive(Serialize)]
pub struct Percentiles {
    p50: f64,
    p90: f64,
    p99: f64,
    p99_9: f64,
    p99_99: f64,
    max: f64,
}

impl Percentiles {
    pub fn of(nanoseconds: &Histogram<u64>) -> Option<Self> {
        let [p50, p90, p99, p99_9, p99_99, max] =
            [0.5, 0.9, 0.99, 0.999, 0.9999, 1.0].map(|quantile| nanoseconds.value_at_quantile(quantile) as f64 / 1e3);
        (!nanoseconds.is_empty()).then_some(Self { p50, p90, p99, p99_9, p99_99, max })
    }
}

/// Runs from the end of set-up to the last thing counted.
pub struct Meter {
    unit: &'static str,
    start: Instant,
    own_cpu: Duration,
    broker: Option<(Process, Duration)>,
    progress: ProgressBar,
}

impl Meter {
    pub fn start(unit: &'static str, broker: Option<Process>) -> Result<Self> {
        // It draws only on a terminal.
        let progress = ProgressBar::no_length().with_prefix(unit);
        progress.set_style(ProgressStyle::with_template("{spinner} {elapsed} {human_pos} {prefix}, {per_sec:0}")?);
        let broker = broker.map(|process| process.cpu_time().map(|time| (process, time))).transpose()?;
        Ok(Self { unit, broker, progress, own_cpu: Process::this().cpu_time()?, start: Instant::now() })
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn show(&self, count: u64) {
        self.progress.set_position(count);
    }

    pub fn finish(&self, count: u64) -> Result<Report> {
        let seconds = self.elapsed().as_secs_f64();
        let broker_cpu = self.broker.map(|(process, before)| process.cpu_time().map(|now| now - before)).transpose()?;
        self.progress.finish_and_clear();
        Ok(Report {
            unit: self.unit,
            count,
            seconds,
            per_second: count as f64 / seconds,
            own_cpu_seconds: (Process::this().cpu_time()? - self.own_cpu).as_secs_f64(),
            broker_cpu_seconds: broker_cpu.map(|time| time.as_secs_f64()),
            per_broker_cpu_second: broker_cpu.map(|time| count as f64 / time.as_secs_f64()),
            // Only its owner may read a process's memory map, and the rates are of use without it.
            broker_resident_bytes: self.broker.and_then(|(process, _)| process.resident_bytes().ok()),
            bytes_per_connection: None,
            latency_us: None,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = |rate: f64| HumanCount(rate as u64);
        writeln!(f, "Counted        {} {} in {:.2} s", HumanCount(self.count), self.unit, self.seconds)?;
        writeln!(f, "Rate           {} a second", whole(self.per_second))?;
        if let (Some(seconds), Some(rate)) = (self.broker_cpu_seconds, self.per_broker_cpu_second) {
            writeln!(f, "Broker CPU     {seconds:.2} s, or {} {} for each CPU second", whole(rate), self.unit)?;
        }
        if let Some(bytes) = self.broker_resident_bytes {
            writeln!(f, "Broker memory  {:.1} MB", bytes as f64 / 1e6)?;
        }
        if let Some(bytes) = self.bytes_per_connection {
            writeln!(f, "Per connection {:.1} kB", bytes as f64 / 1e3)?;
        }
        if let Some(Percentiles { p50, p90, p99, p99_9, p99_99, max }) = self.latency_us {
            write!(f, "Latency, µs    median {p50:.0}, 90% {p90:.0}, 99% {p99:.0}, ")?;
            writeln!(f, "99.9% {p99_9:.0}, 99.99% {p99_99:.0}, most {max:.0}")?;
        }
        writeln!(f, "Own CPU        {:.2} s", self.own_cpu_seconds)
    }
}

/// Parses a number of seconds on the command line.
pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
