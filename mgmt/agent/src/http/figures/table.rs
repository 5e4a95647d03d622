//! A copy of one of the broker's lists, with each row's rates, and the recent past of the rows that matter.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillarbox_control::{CallError, Client};
use pillarbox_stats::{Kind, Statistic, Statistics};

use super::Chart;
use crate::broker::{Broker, PATIENCE};
use crate::host::unix_time;

/// Rates are taken over at least this long.
const WINDOW: Duration = Duration::from_secs(5);
/// A copy that is cheap enough to be kept for less than this is refreshed while a request waits.
const CHEAP: Duration = Duration::from_secs(1);
const LEAST_LIFETIME: Duration = Duration::from_millis(20);
const MOST_LIFETIME: Duration = Duration::from_secs(30);
/// A copy that costs more than this is let go stale once nobody has read it for a while.
const COSTLY: Duration = Duration::from_secs(10);
const UNREAD: Duration = Duration::from_secs(600);
/// So many rows have a past, each of half an hour.
const MAX_TRACKS: usize = 1000;
const TRACK_POINTS: usize = 360;

/// A row of one of the broker's lists.
pub trait Listed: Statistics + Clone {
    fn id(&self) -> u64;
    /// `mark` is the fetch's own, to remember where it was. `known` is the size of the copy.
    fn fetch(client: &mut Client, mark: &mut Option<String>, known: usize) -> Result<Update<Self>, CallError>;
}

#[derive(Default)]
pub struct Update<T> {
    /// Rows that are not among the changed ones are gone.
    pub is_whole: bool,
    pub changed: Vec<T>,
    pub removed: Vec<u64>,
    pub lifetime: Duration,
}

#[derive(Clone)]
pub struct Row<T> {
    pub info: T,
    /// When `info` was true.
    pub read: Instant,
    /// One for each of the [`rated`] statistics.
    trends: Vec<Trend>,
}

/// A statistic's value, and its change in a second.
pub struct Reading<T: 'static> {
    pub statistic: &'static Statistic<T>,
    pub value: u64,
    pub rate: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Trend {
    /// The value at the start of the window.
    base: u64,
    rate: f32,
}

pub struct Table<T> {
    broker: Arc<Broker>,
    /// Held through a refresh, during which the rows can still be read.
    mark: Mutex<Option<String>>,
    changed: AtomicBool,
    cache: Mutex<Cache<T>>,
}

struct Cache<T> {
    rows: HashMap<u64, Arc<Row<T>>>,
    tracks: HashMap<u64, Track>,
    /// `None` until the first refresh, and after one that failed.
    refreshed: Option<Instant>,
    lifetime: Duration,
    window_began: Instant,
    wanted: Instant,
}

#[derive(Default)]
struct Track {
    times: VecDeque<u32>,
    /// For each time, one for each statistic that has a chart.
    values: VecDeque<f32>,
    viewed: Option<Instant>,
}

impl<T: Listed> Table<T> {
    pub fn new(broker: Arc<Broker>) -> Self {
        let (rows, tracks, refreshed, lifetime) = Default::default();
        let cache = Mutex::new(Cache {
            rows,
            tracks,
            refreshed,
            lifetime,
            window_began: Instant::now(),
            wanted: Instant::now(),
        });
        Self { broker, mark: Mutex::default(), changed: AtomicBool::new(false), cache }
    }

    pub fn rows(&self) -> Result<Vec<Arc<Row<T>>>, CallError> {
        let is_due = |cache: &Cache<T>| {
            let most = if cache.lifetime < CHEAP { cache.lifetime } else { 2 * MOST_LIFETIME };
            cache.refreshed.is_none_or(|refreshed| refreshed.elapsed() >= most)
        };
        self.cache.lock().wanted = Instant::now();
        if self.changed.load(SeqCst) || is_due(&self.cache.lock()) {
            self.refresh(is_due)?;
        }
        Ok(self.cache.lock().rows.values().cloned().collect())
    }

    /// Adds the known rates to what has just been read from the broker.
    pub fn row_for(&self, info: T) -> Row<T> {
        let known = self.cache.lock().rows.get(&info.id()).map(|row| row.trends.clone());
        Row { trends: known.unwrap_or_else(|| level(&info)), info, read: Instant::now() }
    }

    /// Makes room to keep the row's past from now on, if it is not kept already.
    pub fn chart(&self, id: u64) -> Chart {
        let Cache { tracks, wanted, .. } = &mut *self.cache.lock();
        *wanted = Instant::now();
        if tracks.len() >= MAX_TRACKS && !tracks.contains_key(&id) {
            let least_wanted = tracks.iter().min_by_key(|(_, track)| track.viewed).map(|(id, _)| *id);
            least_wanted.and_then(|id| tracks.remove(&id));
        }
        let track = tracks.entry(id).or_default();
        track.viewed = Some(Instant::now());
        let names: Vec<_> = T::statistics().iter().filter_map(|statistic| statistic.names.chart).collect();
        let mut values = track.values.iter().copied().map(Some);
        let points = track.times.iter().map(|time| (*time, values.by_ref().take(names.len()).collect())).collect();
        Chart { now: unix_time(), names, points }
    }

    pub fn note_change(&self) {
        self.changed.store(true, SeqCst);
    }

    /// Refreshes the copy when a window is over.
    pub fn refresh_if_due(&self) {
        let is_due = |cache: &Cache<T>| {
            let is_wanted = cache.lifetime < COSTLY || cache.wanted.elapsed() < UNREAD;
            let is_stale = |refreshed: Instant| refreshed.elapsed() >= cache.lifetime;
            cache.refreshed.is_none_or(|at| is_wanted && is_stale(at) && cache.window_began.elapsed() >= WINDOW)
        };
        if is_due(&self.cache.lock()) {
            // The next request meets the same error, and reports it.
            self.refresh(is_due).ok();
        }
    }

    fn refresh(&self, is_due: impl Fn(&Cache<T>) -> bool) -> Result<(), CallError> {
        let mut mark = self.mark.lock();
        // Whoever held the mark may just have done it.
        if !self.changed.swap(false, SeqCst) && !is_due(&self.cache.lock()) {
            return Ok(());
        }
        let known = self.cache.lock().rows.len();
        let update = self.broker.connect(2 * PATIENCE).and_then(|mut client| T::fetch(&mut client, &mut mark, known));
        let mut cache = self.cache.lock();
        if update.is_err() {
            (*mark, cache.refreshed) = (None, None);
        }
        update.map(|update| cache.apply(update, Instant::now()))
    }
}

impl<T: Listed> Cache<T> {
    fn apply(&mut self, update: Update<T>, now: Instant) {
        let is_first = self.refreshed.replace(now).is_none();
        self.lifetime = update.lifetime.clamp(LEAST_LIFETIME, MOST_LIFETIME);
        let before = if update.is_whole { std::mem::take(&mut self.rows) } else { HashMap::new() };
        for info in update.changed {
            let known = self.rows.get(&info.id()).or(before.get(&info.id())).map(|row| row.trends.clone());
            let new = || rated::<T>().map(|_| Trend::default()).collect();
            let trends = if is_first { level(&info) } else { known.unwrap_or_else(new) };
            self.rows.insert(info.id(), Arc::new(Row { info, read: now, trends }));
        }
        update.removed.iter().for_each(|id| drop(self.rows.remove(id)));
        let window = now - self.window_began;
        if is_first || window >= WINDOW {
            self.window_began = now;
            self.end_window(window.max(WINDOW));
        }
    }

    fn end_window(&mut self, window: Duration) {
        self.tracks.retain(|id, _| self.rows.contains_key(id));
        let mut trends = Vec::new();
        for (id, row) in &mut self.rows {
            let follow = |(statistic, old): (&Statistic<T>, &Trend)| {
                let base = statistic.of(&row.info);
                let rate = (base as f64 - old.base as f64) / window.as_secs_f64();
                // A counter falls only when the broker has started again.
                Trend { base, rate: if statistic.kind == Kind::Counter { rate.max(0.0) } else { rate } as f32 }
            };
            trends.clear();
            trends.extend(rated().zip(&row.trends).map(follow));
            if trends != row.trends {
                Arc::make_mut(row).trends.copy_from_slice(&trends);
            }
            if trends.iter().any(|trend| trend.base != 0) && self.tracks.len() < MAX_TRACKS {
                self.tracks.entry(*id).or_default();
            }
        }
        let time = unix_time() as u32;
        for (row, track) in self.tracks.iter_mut().filter_map(|(id, track)| Some((self.rows.get(id)?, track))) {
            if track.times.len() == TRACK_POINTS {
                track.times.pop_front();
                track.values.drain(..track.values.len() / TRACK_POINTS);
            }
            track.times.push_back(time);
            track
                .values
                .extend(row.readings().filter(|own| own.statistic.names.chart.is_some()).map(|own| own.charted()));
        }
    }
}

impl<T: Statistics> Row<T> {
    pub fn readings(&self) -> impl Iterator<Item = Reading<T>> {
        let read = |(statistic, trend): (&'static Statistic<T>, &Trend)| Reading {
            statistic,
            value: statistic.of(&self.info),
            rate: trend.rate.into(),
        };
        rated().zip(&self.trends).map(read)
    }
}

impl<T> Reading<T> {
    /// A chart shows a counter's rate, and a gauge's value.
    pub fn charted(&self) -> f32 {
        if self.statistic.kind == Kind::Counter { self.rate as f32 } else { self.value as f32 }
    }
}

/// The statistics whose rates are kept: those in the management API or in a chart.
pub fn rated<T: Statistics>() -> impl Iterator<Item = &'static Statistic<T>> {
    T::statistics().iter().filter(|statistic| statistic.names.api.is_some() || statistic.names.chart.is_some())
}

/// As if nothing had changed.
fn level<T: Statistics>(info: &T) -> Vec<Trend> {
    rated().map(|statistic| Trend { base: statistic.of(info), rate: 0.0 }).collect()
}

#[cfg(test)]
mod tests {
    use pillarbox_control::api::QueueInfo;
    use pillarbox_stats::QueueCounters;

    use super::*;

    fn changes(ids: std::ops::Range<u64>, published: u64) -> Update<QueueInfo> {
        let counters = QueueCounters { published, ..QueueCounters::default() };
        let changed = ids.map(|id| QueueInfo { id, counters: counters.clone(), ..QueueInfo::default() }).collect();
        Update { changed, ..Update::default() }
    }

    fn publish_rate(cache: &Cache<QueueInfo>) -> f64 {
        cache.rows[&1].readings().find(|reading| reading.statistic.name == "published").unwrap().rate
    }

    #[test]
    fn a_rate_is_the_change_over_a_window_and_falls_to_nothing_when_no_change_comes() {
        let (mut cache, start) = (Table::new(Arc::new(Broker::new("".into()))).cache.into_inner(), Instant::now());
        cache.apply(changes(1..2, 1000), start);
        cache.apply(changes(1..2, 1100), start + WINDOW / 2);
        assert_eq!(publish_rate(&cache), 0.0);
        cache.apply(changes(1..2, 1500), start + 2 * WINDOW);
        assert_eq!(publish_rate(&cache), 50.0);
        cache.apply(Update::default(), start + 3 * WINDOW);
        assert_eq!(publish_rate(&cache), 0.0);
    }

    #[test]
    fn the_past_is_bounded() {
        let (mut cache, start) = (Table::new(Arc::new(Broker::new("".into()))).cache.into_inner(), Instant::now());
        cache.apply(changes(0..1100, 1), start);
        (1..400).for_each(|round| cache.apply(Update::default(), start + round * WINDOW));
        assert_eq!(cache.tracks.len(), MAX_TRACKS);
        assert!(cache.tracks.values().all(|track| track.times.len() == TRACK_POINTS));
        cache.apply(Update { is_whole: true, ..Update::default() }, start + 400 * WINDOW);
        assert!(cache.rows.is_empty() && cache.tracks.is_empty());
    }
}
