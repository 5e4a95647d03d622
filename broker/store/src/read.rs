//! Finding messages by id.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::Builder;

use crate::collected::Collected;
use crate::error::{Error, Malformed};
use crate::frame::{FRAME_TARGET, FrameReader};
use crate::header::HEADER_LEN;
use crate::read_cache::Stretch;
use crate::segment::Segment;
use crate::shared::Shared;

/// Longer frames hold a large message, and few others.
const LONGEST_CACHED: u64 = 4 * FRAME_TARGET as u64;
/// A page that lies in so many stretches of one segment has half of them read by a second thread.
const WORTH_A_THREAD: usize = 128;

/// Whether the other messages in the same frames are likely to be read soon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Neighbours {
    /// As by the queues that were filled at the same time.
    Wanted,
    Unwanted,
}

type Visit<'a> = &'a mut dyn FnMut(u64, &[u8]);

impl Shared {
    pub fn read(&self, ids: &[u64], neighbours: Neighbours, visit: Visit<'_>) -> Result<(), Error> {
        let mut ids = Cow::Borrowed(ids);
        if !ids.is_sorted() {
            ids.to_mut().sort_unstable();
        }
        let Some(&highest) = ids.last() else { return Ok(()) };
        self.wait_written(highest)?;
        let mut rest = &*ids;
        while let Some(&id) = rest.first() {
            let (segment, next_id) = self.segment_of(id);
            let here = take_below(&mut rest, next_id);
            if let Some(segment) = segment {
                self.read_segment(&segment, here, neighbours, visit)?;
            }
        }
        Ok(())
    }

    /// The segment that holds `id` if any does, and the first id after it.
    pub fn segment_of(&self, id: u64) -> (Option<Arc<Segment>>, u64) {
        let catalog = self.catalog.read();
        let after = catalog.partition_point(|segment| segment.header.first_id <= id);
        let segment = after.checked_sub(1).map(|index| catalog[index].clone());
        (segment, catalog.get(after).map_or(u64::MAX, |next| next.header.first_id))
    }

    fn read_segment(&self, segment: &Segment, ids: &[u64], keep: Neighbours, visit: Visit<'_>) -> Result<(), Error> {
        let mut by_frame = Vec::new();
        let mut stretches = stretches_of(segment, ids, &mut by_frame);
        self.cache.lock().serve(segment.name(), &mut stretches, visit);
        if keep == Neighbours::Wanted && stretches.len() >= WORTH_A_THREAD {
            let first_half = Vec::from_iter(stretches.drain(..stretches.len() / 2));
            std::thread::scope(|scope| {
                // Whatever it fails to cache is read below, where the failure is reported.
                let _ = Builder::new()
                    .name("store-read".into())
                    .spawn_scoped(scope, || self.cache_all(segment, &stretches));
                self.read_stretches(segment, first_half, keep, visit)
            })?;
            self.cache.lock().serve(segment.name(), &mut stretches, visit);
        }
        self.read_stretches(segment, stretches, keep, visit)
    }

    fn cache_all(&self, segment: &Segment, stretches: &[Stretch<'_>]) -> Result<(), Error> {
        let fitting = stretches.iter().filter(|stretch| self.may_cache(&stretch.range));
        let unasked = fitting.map(|stretch| Stretch { range: stretch.range.clone(), ids: &[] });
        self.read_stretches(segment, unasked, Neighbours::Wanted, &mut |_, _| {})
    }

    fn may_cache(&self, range: &Range<u64>) -> bool {
        let len = range.end - range.start;
        len <= LONGEST_CACHED && self.cache.lock().bytes + len <= self.options.cache_bytes
    }

    fn count_uncached(&self, segment: &Segment, bytes: u64) {
        let was_reread = segment.is_reread();
        segment.uncached_reads.fetch_add(bytes, Relaxed);
        if !was_reread && segment.is_reread() {
            self.wake_compactor.notify_one();
        }
    }

    fn read_stretches<'a>(
        &self,
        segment: &Segment,
        stretches: impl IntoIterator<Item = Stretch<'a>>,
        keep: Neighbours,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let mut stretches = stretches.into_iter().peekable();
        if stretches.peek().is_none() {
            return Ok(());
        }
        let file = segment.open(&*self.disk)?;
        let mut reader = FrameReader::new(&file, segment.header.salt, 0);
        stretches.try_for_each(|stretch| self.read_frames(segment, &mut reader, stretch, keep, visit))
    }

    fn read_frames(
        &self,
        segment: &Segment,
        reader: &mut FrameReader<'_>,
        Stretch { range, ids }: Stretch<'_>,
        neighbours: Neighbours,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        reader.set_limit(range.end);
        let is_kept = neighbours == Neighbours::Wanted && self.may_cache(&range);
        if neighbours == Neighbours::Wanted && !is_kept {
            self.count_uncached(segment, range.end - range.start);
        }
        let mut all = is_kept.then(|| Collected::with_capacity(range.end - range.start));
        let mut found = vec![false; ids.len()];
        let gaps = reader.walk(range.start, |frame| {
            let mut next = ids.partition_point(|id| *id < frame.header.first_id);
            segment.each_message(&*self.disk, frame, |message| {
                all.iter_mut().for_each(|all| all.push(message));
                while ids.get(next).is_some_and(|id| *id < message.id) {
                    next += 1;
                }
                if ids.get(next) == Some(&message.id) {
                    found[next] = true;
                    visit(message.id, message.payload);
                }
                Ok(())
            })
        })?;
        if let Some(gap) = gaps.first() {
            let missing = ids.iter().zip(found).filter(|(_, found)| !found).map(|(id, _)| *id);
            if !self.findings.lock().stand_in(segment.name(), missing, visit) {
                return Err(segment.damage(&*self.disk, gap.start, Malformed("a frame fails its checksum")));
            }
        } else if let Some(mut all) = all.filter(|all| all.len() > ids.len()) {
            let unread = all.len() - ids.len();
            all.sort();
            self.cache.lock().insert((segment.name(), range.start), all, unread);
        }
        Ok(())
    }
}

/// Each stretch of frames, with those of `ids` that may be in it. `by_frame` is room to put them in another order.
fn stretches_of<'a>(segment: &Segment, mut ids: &'a [u64], by_frame: &'a mut Vec<u64>) -> Vec<Stretch<'a>> {
    if let Some(map) = segment.map.get() {
        let mut places = Vec::from_iter(ids.iter().filter_map(|&id| Some((map.locate(id)?, id))));
        places.sort_by_key(|(frame, _)| frame.start);
        by_frame.extend(places.iter().map(|(_, id)| *id));
        let mut ids = &by_frame[..];
        let stretch = |same: &[(Range<u64>, u64)]| Stretch {
            range: same[0].0.clone(),
            ids: ids.split_off(..same.len()).unwrap_or_default(),
        };
        return places.chunk_by(|a, b| a.0 == b.0).map(stretch).collect();
    }
    if segment.is_grouped() {
        // Its map is damaged, until the compactor has written the pack anew.
        return vec![Stretch { range: HEADER_LEN as u64..segment.len(), ids }];
    }
    let (extent, mut stretches) = (segment.extent.read(), Vec::new());
    while let Some(&id) = ids.first() {
        let (range, next_id) = extent.locate(id);
        stretches.push(Stretch { range, ids: take_below(&mut ids, next_id) });
    }
    stretches
}

/// Splits off the first id, and those after it that are below `bound`.
fn take_below<'a>(ids: &mut &'a [u64], bound: u64) -> &'a [u64] {
    let (taken, rest) = ids.split_at(ids.iter().take_while(|id| **id < bound).count().max(1));
    *ids = rest;
    taken
}
