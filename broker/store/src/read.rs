//! Finding messages by id.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::collected::Collected;
use crate::error::{Error, Malformed};
use crate::frame::{FRAME_TARGET, FrameReader};
use crate::header::HEADER_LEN;
use crate::segment::Segment;
use crate::shared::Shared;

/// Longer frames hold a large message, and few others.
const LONGEST_CACHED: u64 = 4 * FRAME_TARGET as u64;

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
        let mut file = None;
        each_stretch(segment, ids, |range, ids| {
            if self.cache.lock().serve((segment.name(), range.start), ids, visit) {
                return Ok(());
            }
            let file = match &file {
                Some(file) => file,
                None => file.insert(segment.open(&*self.disk)?),
            };
            self.read_frames(segment, FrameReader::new(file, segment.header.salt, range.end), range, ids, keep, visit)
        })
    }

    fn read_frames(
        &self,
        segment: &Segment,
        mut reader: FrameReader<'_>,
        range: Range<u64>,
        ids: &[u64],
        neighbours: Neighbours,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let len = range.end - range.start;
        let has_room = || len <= LONGEST_CACHED && self.cache.lock().bytes + len <= self.options.cache_bytes;
        let mut all = (neighbours == Neighbours::Wanted && has_room()).then(|| Collected::with_capacity(len));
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

/// Gives each stretch of frames with those of `ids` that may be in it.
fn each_stretch(
    segment: &Segment,
    mut ids: &[u64],
    mut read: impl FnMut(Range<u64>, &[u64]) -> Result<(), Error>,
) -> Result<(), Error> {
    if let Some(map) = segment.map.get() {
        let mut places = Vec::from_iter(ids.iter().filter_map(|&id| Some((map.locate(id)?, id))));
        places.sort_by_key(|(frame, _)| frame.start);
        let mut frames = places.chunk_by(|a, b| a.0 == b.0);
        return frames.try_for_each(|same| read(same[0].0.clone(), &Vec::from_iter(same.iter().map(|(_, id)| *id))));
    }
    if segment.is_grouped() {
        // Its map is damaged, until the compactor has written the pack anew.
        return read(HEADER_LEN as u64..segment.len(), ids);
    }
    while let Some(&id) = ids.first() {
        let (range, next_id) = segment.extent.read().locate(id);
        read(range, take_below(&mut ids, next_id))?;
    }
    Ok(())
}

/// Splits off the first id, and those after it that are below `bound`.
fn take_below<'a>(ids: &mut &'a [u64], bound: u64) -> &'a [u64] {
    let (taken, rest) = ids.split_at(ids.partition_point(|id| *id < bound).max(1));
    *ids = rest;
    taken
}
