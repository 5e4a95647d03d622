//! A copy of one of the broker's lists, with each row's rates, and the recent past of the rows that matter.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillarbox_control::{CallError, Client};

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

pub trait Counted: Clone {
    const NAMES: &[&str];
    /// So many of the figures, from the first, go up and down. The others are counters.
    const LEVELS: usize;

    fn id(&self) -> u64;
    fn figures(&self) -> [u64; 6];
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
    /// For each of its figures, the change in a second.
    pub rates: [f32; 6],
    /// The figures at the start of the window.
    base: [u64; 6],
}

pub struct Table<T> {
    broker: Arc<Broker>,
    /// Held through a refresh, during which the rows can still be read.
    mark: Mutex<Option<String>>,
    changed: AtomicBool,
    copy: Mutex<Copy<T>>,
}

struct Copy<T> {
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
    points: VecDeque<(u32, [f32; 6])>,
    viewed: Option<Instant>,
}

impl<T: Counted> Table<T> {
    pub fn new(broker: Arc<Broker>) -> Self {
        let (rows, tracks, refreshed, lifetime) = Default::default();
        let copy = Mutex::new(Copy {
            rows,
            tracks,
            refreshed,
            lifetime,
            window_began: Instant::now(),
            wanted: Instant::now(),
        });
        Self { broker, mark: Mutex::default(), changed: AtomicBool::new(false), copy }
    }

    pub fn rows(&self) -> Result<Vec<Arc<Row<T>>>, CallError> {
        let is_due = |copy: &Copy<T>| {
            let most = if copy.lifetime < CHEAP { copy.lifetime } else { 2 * MOST_LIFETIME };
            copy.refreshed.is_none_or(|refreshed| refreshed.elapsed() >= most)
        };
        self.copy.lock().wanted = Instant::now();
        if self.changed.load(SeqCst) || is_due(&self.copy.lock()) {
            self.refresh(is_due)?;
        }
        Ok(self.copy.lock().rows.values().cloned().collect())
    }

    /// Adds the known rates to what has just been read from the broker.
    pub fn row_for(&self, info: T) -> Row<T> {
        let rates = self.copy.lock().rows.get(&info.id()).map(|row| row.rates).unwrap_or_default();
        Row { base: info.figures(), info, read: Instant::now(), rates }
    }

    /// Makes room to keep the row's past from now on, if it is not kept already.
    pub fn chart(&self, id: u64) -> Chart {
        let Copy { tracks, wanted, .. } = &mut *self.copy.lock();
        *wanted = Instant::now();
        if tracks.len() >= MAX_TRACKS && !tracks.contains_key(&id) {
            let least_wanted = tracks.iter().min_by_key(|(_, track)| track.viewed).map(|(id, _)| *id);
            least_wanted.and_then(|id| tracks.remove(&id));
        }
        let track = tracks.entry(id).or_default();
        track.viewed = Some(Instant::now());
        let point = |(time, values): &(u32, [f32; 6])| (*time, values.map(Some)[..T::NAMES.len()].to_vec());
        Chart { now: unix_time(), names: T::NAMES, points: track.points.iter().map(point).collect() }
    }

    pub fn note_change(&self) {
        self.changed.store(true, SeqCst);
    }

    /// Refreshes the copy when a window is over.
    pub fn tend(&self) {
        let is_due = |copy: &Copy<T>| {
            let is_wanted = copy.lifetime < COSTLY || copy.wanted.elapsed() < UNREAD;
            let is_stale = |refreshed: Instant| refreshed.elapsed() >= copy.lifetime;
            copy.refreshed.is_none_or(|at| is_wanted && is_stale(at) && copy.window_began.elapsed() >= WINDOW)
        };
        if is_due(&self.copy.lock()) {
            // The next request meets the same error, and reports it.
            self.refresh(is_due).ok();
        }
    }

    fn refresh(&self, is_due: impl Fn(&Copy<T>) -> bool) -> Result<(), CallError> {
        let mut mark = self.mark.lock();
        // Whoever held the mark may just have done it.
        if !self.changed.swap(false, SeqCst) && !is_due(&self.copy.lock()) {
            return Ok(());
        }
        let known = self.copy.lock().rows.len();
        let update = self.broker.connect(2 * PATIENCE).and_then(|mut client| T::fetch(&mut client, &mut mark, known));
        let mut copy = self.copy.lock();
        if update.is_err() {
            (*mark, copy.refreshed) = (None, None);
        }
        update.map(|update| copy.apply(update, Instant::now()))
    }
}

impl<T: Counted> Copy<T> {
    fn apply(&mut self, update: Update<T>, now: Instant) {
        let is_first = self.refreshed.replace(now).is_none();
        self.lifetime = update.lifetime.clamp(LEAST_LIFETIME, MOST_LIFETIME);
        let before = if update.is_whole { std::mem::take(&mut self.rows) } else { HashMap::new() };
        for info in update.changed {
            let known = self.rows.get(&info.id()).or(before.get(&info.id())).map(|row| (row.rates, row.base));
            let (rates, base) = if is_first { ([0.0; 6], info.figures()) } else { known.unwrap_or_default() };
            self.rows.insert(info.id(), Arc::new(Row { info, read: now, rates, base }));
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
        for (id, row) in &mut self.rows {
            let figures = row.info.figures();
            if figures != row.base || row.rates != [0.0; 6] {
                let row = Arc::make_mut(row);
                row.rates = std::array::from_fn(|index| {
                    let rate = (figures[index] as f64 - row.base[index] as f64) / window.as_secs_f64();
                    // A counter falls only when the broker has started again.
                    (if index < T::LEVELS { rate } else { rate.max(0.0) }) as f32
                });
                row.base = figures;
            }
            if figures != [0; 6] && self.tracks.len() < MAX_TRACKS {
                self.tracks.entry(*id).or_default();
            }
        }
        let time = unix_time() as u32;
        for (row, track) in self.tracks.iter_mut().filter_map(|(id, track)| Some((self.rows.get(id)?, track))) {
            if track.points.len() == TRACK_POINTS {
                track.points.pop_front();
            }
            let value = |index: usize| if index < T::LEVELS { row.base[index] as f32 } else { row.rates[index] };
            track.points.push_back((time, std::array::from_fn(value)));
        }
    }
}

#[cfg(test)]
mod tests {
    use pillarbox_control::api::QueueInfo;

    use super::*;

    fn changes(ids: std::ops::Range<u64>, published: u64) -> Update<QueueInfo> {
        let changed = ids.map(|id| QueueInfo { id, published, ..QueueInfo::default() }).collect();
        Update { changed, ..Update::default() }
    }

    #[test]
    fn a_rate_is_the_change_over_a_window_and_falls_to_nothing_when_no_change_comes() {
        let (mut copy, start) = (Table::new(Arc::new(Broker::new("".into()))).copy.into_inner(), Instant::now());
        copy.apply(changes(1..2, 1000), start);
        copy.apply(changes(1..2, 1100), start + WINDOW / 2);
        assert_eq!(copy.rows[&1].rates[2], 0.0);
        copy.apply(changes(1..2, 1500), start + 2 * WINDOW);
        assert_eq!(copy.rows[&1].rates[2], 50.0);
        copy.apply(Update::default(), start + 3 * WINDOW);
        assert_eq!(copy.rows[&1].rates[2], 0.0);
    }

    #[test]
    fn the_past_is_bounded() {
        let (mut copy, start) = (Table::new(Arc::new(Broker::new("".into()))).copy.into_inner(), Instant::now());
        copy.apply(changes(0..1100, 1), start);
        (1..400).for_each(|round| copy.apply(Update::default(), start + round * WINDOW));
        assert_eq!(copy.tracks.len(), MAX_TRACKS);
        assert!(copy.tracks.values().all(|track| track.points.len() == TRACK_POINTS));
        copy.apply(Update { is_whole: true, ..Update::default() }, start + 400 * WINDOW);
        assert!(copy.rows.is_empty() && copy.tracks.is_empty());
    }
}
