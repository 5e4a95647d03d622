//! The recent past of the figures on the screen.

use std::collections::{HashMap, VecDeque};

use crate::sample::{Interval, Sample};

const BROKER_POINTS: usize = 240;
/// There may be very many queues.
pub const QUEUE_POINTS: usize = 12;

pub struct History {
    pub latest: Sample,
    pub received: Series,
    pub delivered: Series,
    pub acknowledged: Series,
    pub ready: Series,
    /// By id.
    pub queues: HashMap<u64, QueueHistory>,
}

#[derive(Default)]
pub struct QueueHistory {
    pub rate_in: f64,
    pub rate_out: f64,
    pub ready: Series,
}

impl History {
    pub fn new(latest: Sample) -> Self {
        let [received, delivered, acknowledged, mut ready] = <[Series; 4]>::default();
        ready.push(latest.status.totals.ready as f64, BROKER_POINTS);
        Self { latest, received, delivered, acknowledged, ready, queues: HashMap::new() }
    }

    pub fn add(&mut self, sample: Sample) {
        if sample.status.started_at != self.latest.status.started_at {
            return *self = Self::new(sample);
        }
        let interval = Interval { before: &self.latest, after: &sample };
        self.received.push(interval.rate(|status| status.messages.publishes.received), BROKER_POINTS);
        self.delivered.push(interval.rate(|status| status.messages.queued.delivered), BROKER_POINTS);
        self.acknowledged.push(interval.rate(|status| status.messages.queued.acknowledged), BROKER_POINTS);
        self.ready.push(sample.status.totals.ready as f64, BROKER_POINTS);
        self.queues.retain(|id, _| sample.queues.contains_key(id));
        for queue in sample.queues.values() {
            let history = self.queues.entry(queue.id).or_default();
            history.rate_in = interval.queue_rate(queue, |queue| queue.counters.published);
            history.rate_out = interval.queue_rate(queue, |queue| queue.counters.delivered);
            history.ready.push(queue.ready as f64, QUEUE_POINTS);
        }
        self.latest = sample;
    }
}

/// Oldest first.
#[derive(Default)]
pub struct Series(VecDeque<f64>);

impl Series {
    fn push(&mut self, value: f64, most: usize) {
        if self.0.len() == most {
            self.0.pop_front();
        }
        self.0.push_back(value);
    }

    pub fn last(&self) -> Option<f64> {
        self.0.back().copied()
    }

    /// The newest `width` points, from zero to the highest of them. Only zero has the lowest bar.
    pub fn sparkline(&self, width: usize) -> String {
        const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let points = self.0.range(self.0.len().saturating_sub(width)..);
        let highest = points.clone().copied().fold(f64::MIN_POSITIVE, f64::max);
        points.map(|point| BARS[((point / highest * 7.0).ceil() as usize).min(7)]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparkline_is_scaled_to_what_it_shows() {
        let series = Series([9000.0, 0.0, 1.0, 400.0, 700.0].into());
        assert_eq!(series.sparkline(4), "▁▂▅█");
        assert_eq!(Series([0.0, 0.0].into()).sparkline(9), "▁▁");
    }
}
