//! A day of the whole broker's figures: the last hour in detail, and the rest by the minute.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillarbox_control::api::{Histogram, Status};
use pillarbox_stats::Statistics;
use serde::Serialize;

use super::table::Reading;
use crate::host::unix_time;
use crate::state::StateDir;

/// In the order of a point's values, which is part of the format of the file.
const NAMES: &[&str] = &[
    "published",
    "delivered",
    "acknowledged",
    "ready",
    "unacknowledged",
    "wait_median",
    "wait_99",
    "memory",
    "resident",
    "disk_used",
    "disk_free",
];
const FILE: &str = "history.json";
const MINUTE: u32 = 60;
const HOUR: u32 = 3600;
const DAY: u32 = 86_400;
/// In seconds. The file shares a disk with the journal, so it is written seldom.
const SAVE_EVERY: u32 = 5 * MINUTE;
const RATE_WINDOW: Duration = Duration::from_secs(5);
/// A chart has about this many points, whatever its span.
const CHART_POINTS: u32 = 300;

/// A time, and a value for each name. A value is missing while the broker is down, or had nothing to measure.
type Point = (u32, Vec<Option<f32>>);

#[derive(Serialize)]
pub struct Chart {
    pub now: u64,
    pub names: Vec<&'static str>,
    pub points: Vec<Point>,
}

pub struct History {
    state: StateDir,
    points: Mutex<Points>,
    /// The newest status last, and before it those of the rate's window.
    recent: Mutex<VecDeque<(Instant, Arc<Status>)>>,
}

#[derive(Default)]
struct Points {
    seconds: VecDeque<Point>,
    minutes: VecDeque<Point>,
}

impl History {
    pub fn load(state: StateDir) -> Self {
        let mut minutes: VecDeque<Point> = state.load(FILE).unwrap_or_default();
        minutes.retain(|(_, values)| values.len() == NAMES.len());
        Self { state, points: Mutex::new(Points { minutes, ..Points::default() }), recent: Mutex::default() }
    }

    /// `taken` is when the broker gave this status, which may be the same one as last time.
    pub fn record(&self, taken: Instant, status: Option<Arc<Status>>) {
        let mut recent = self.recent.lock();
        recent.retain(|(_, old)| status.as_ref().is_some_and(|new| new.started_at == old.started_at));
        if let Some(status) = status {
            if recent.back().is_some_and(|(_, last)| Arc::ptr_eq(last, &status)) {
                return;
            }
            while recent.get(1).is_some_and(|(second, _)| taken - *second >= RATE_WINDOW) {
                recent.pop_front();
            }
            recent.push_back((taken, status));
        }
        let values = match recent.make_contiguous() {
            [] => vec![None; NAMES.len()],
            [_] => return,
            [(began, old), .., (ended, new)] => measure(old, new, *ended - *began),
        };
        drop(recent);
        let to_save = self.points.lock().add((unix_time() as u32, values));
        to_save.inspect(|minutes| self.state.save_or_warn(FILE, minutes));
    }

    /// How fast a figure has been changing, by the second.
    pub fn rate(&self, figure: impl Fn(&Status) -> u64) -> f64 {
        match self.recent.lock().make_contiguous() {
            [(began, old), .., (ended, new)] => per_second(figure(old), figure(new), *ended - *began),
            _ => 0.0,
        }
    }

    /// The last `span` seconds, up to a day.
    pub fn chart(&self, span: u32) -> Chart {
        let now = unix_time();
        Chart { now, names: NAMES.into(), points: self.points.lock().last(now as u32, span.min(DAY)) }
    }
}

impl Points {
    /// Returns the minutes when it is time to save them.
    fn add(&mut self, point: Point) -> Option<VecDeque<Point>> {
        let (time, previous) = (point.0, self.seconds.back().map(|last| last.0));
        let crosses = |period| previous.is_some_and(|previous| previous / period < time / period);
        if crosses(MINUTE) {
            let minute = self.seconds.iter().filter(|point| Some(point.0 / MINUTE) == previous.map(|at| at / MINUTE));
            self.minutes.extend(averaged(minute, MINUTE));
        }
        // What is later than now goes too, or a clock that is set back would let these grow without bound.
        self.seconds.retain(|point| (time.saturating_sub(HOUR)..time).contains(&point.0));
        self.minutes.retain(|point| (time.saturating_sub(DAY)..time).contains(&point.0));
        self.seconds.push_back(point);
        crosses(SAVE_EVERY).then(|| self.minutes.clone())
    }

    fn last(&self, now: u32, span: u32) -> Vec<Point> {
        let detail_begins = self.seconds.front().map_or(u32::MAX, |first| first.0);
        let all = self.minutes.iter().filter(|point| point.0 < detail_begins).chain(&self.seconds);
        averaged(all.filter(|point| point.0 >= now.saturating_sub(span)), (span / CHART_POINTS).max(1))
    }
}

/// Makes one point of all those in each `step`, at the time of the last.
fn averaged<'a>(points: impl Iterator<Item = &'a Point>, step: u32) -> Vec<Point> {
    let points: Vec<_> = points.collect();
    let average = |chunk: &[&Point]| {
        let mean = |index: usize| {
            let values = || chunk.iter().filter_map(|point| point.1[index]);
            values().next().map(|_| values().sum::<f32>() / values().count() as f32)
        };
        (chunk[chunk.len() - 1].0, (0..NAMES.len()).map(mean).collect())
    };
    points.chunk_by(|a, b| a.0 / step == b.0 / step).map(average).collect()
}

fn per_second(old: u64, new: u64, span: Duration) -> f64 {
    (new as f64 - old as f64) / span.as_secs_f64().max(0.001)
}

fn measure(old: &Status, new: &Status, span: Duration) -> Vec<Option<f32>> {
    let value = |name: &&str| match *name {
        "wait_median" => quantile(&old.time_in_queue, &new.time_in_queue, 0.5),
        "wait_99" => quantile(&old.time_in_queue, &new.time_in_queue, 0.99),
        name => {
            let statistic = Status::statistics().iter().find(|statistic| statistic.names.chart == Some(name))?;
            let value = statistic.of(new);
            Some(Reading { statistic, value, rate: per_second(statistic.of(old), value, span) }.charted())
        }
    };
    NAMES.iter().map(value).collect()
}

/// Of what was counted between the two, taking the values in a bucket to be evenly spread.
fn quantile(old: &Histogram, new: &Histogram, share: f64) -> Option<f32> {
    let counts = || new.counts.iter().zip(&old.counts).map(|(new, old)| new.saturating_sub(*old) as f64);
    let (mut rank, mut lower) = (counts().sum::<f64>() * share, 0.0);
    for (index, count) in counts().enumerate() {
        let upper = new.bounds_seconds.get(index).copied().unwrap_or(lower);
        if count > 0.0 && rank <= count {
            return Some((lower + (upper - lower) * rank / count) as f32);
        }
        (rank, lower) = (rank - count, upper);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_is_kept_and_no_more_and_outlives_the_agent() {
        let (mut points, mut saved, start) = (Points::default(), None, 100 * DAY);
        for time in (start..=start + 2 * DAY).step_by(30) {
            saved = points.add((time, vec![Some((time % MINUTE) as f32); NAMES.len()])).or(saved);
        }
        assert_eq!((points.minutes.len(), points.seconds.len()), (1440, 121));

        let folder = tempfile::tempdir().unwrap();
        let state = StateDir::open(folder.path()).unwrap();
        state.save(FILE, &saved).unwrap();
        let day = History::load(state).points.lock().last(start + 2 * DAY, DAY);
        assert_eq!(day.len(), CHART_POINTS as usize);
        assert!(day.iter().all(|(_, values)| values[0] == Some(15.0)));
    }

    #[test]
    fn a_quantile_is_of_the_new_counts_alone() {
        let counted =
            |counts: [u64; 3]| Histogram { bounds_seconds: vec![1.0, 3.0], counts: counts.into(), sum_seconds: 0.0 };
        assert_eq!(quantile(&counted([900, 0, 0]), &counted([900, 10, 0]), 0.5), Some(2.0));
        assert_eq!(quantile(&counted([0, 0, 0]), &counted([1, 0, 9]), 0.99), Some(3.0));
        assert_eq!(quantile(&counted([5, 5, 5]), &counted([5, 5, 5]), 0.5), None);
    }
}
