//! The broker's counters at one moment. Two samples give rates.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;
use pillarbox_control::api::{GetStatus, ListQueues, QueueInfo, Selection, Status};

use crate::context::Context;

#[derive(Clone)]
pub struct Sample {
    pub at: Instant,
    pub status: Status,
    /// By id.
    pub queues: HashMap<u64, QueueInfo>,
}

impl Sample {
    pub fn take(cx: &mut Context, queues: &Selection) -> Result<Self> {
        let (status, at) = (cx.call(&GetStatus {})?, Instant::now());
        let queues = cx.list(queues.clone(), ListQueues)?;
        Ok(Self { at, status, queues: queues.into_iter().map(|queue| (queue.id, queue)).collect() })
    }
}

/// What happened between two samples of one run.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    pub before: &'a Sample,
    pub after: &'a Sample,
}

impl Interval<'_> {
    pub fn seconds(&self) -> f64 {
        (self.after.at - self.before.at).as_secs_f64().max(0.001)
    }

    /// How fast one of the broker's counters rose, per second.
    pub fn rate(&self, counter: impl Fn(&Status) -> u64) -> f64 {
        counter(&self.after.status).saturating_sub(counter(&self.before.status)) as f64 / self.seconds()
    }

    /// The same for a queue of the later sample.
    pub fn queue_rate(&self, queue: &QueueInfo, counter: impl Fn(&QueueInfo) -> u64) -> f64 {
        counter(queue).saturating_sub(self.before.queues.get(&queue.id).map_or(0, &counter)) as f64 / self.seconds()
    }
}

/// Reads the seconds between two samples from the command line.
pub fn parse_interval(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds));
    seconds.map(std::time::Duration::from_secs_f64).ok_or("give a number of seconds from 0.1 to 3600")
}
