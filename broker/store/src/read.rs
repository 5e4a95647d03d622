//! Finding messages by id.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::Error;
use crate::frame::FrameReader;
use crate::segment::Segment;
use crate::shared::Shared;

impl Shared {
    pub fn read(&self, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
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
                self.read_segment(&segment, here, visit)?;
            }
        }
        Ok(())
    }

    /// The segment that holds `id` if any does, and the first id after it.
    fn segment_of(&self, id: u64) -> (Option<Arc<Segment>>, u64) {
        let catalog = self.catalog.read();
        let after = catalog.partition_point(|segment| segment.header.first_id <= id);
        let segment = after.checked_sub(1).map(|index| catalog[index].clone());
        (segment, catalog.get(after).map_or(u64::MAX, |next| next.header.first_id))
    }

    fn read_segment(&self, segment: &Segment, mut ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
        let disk = &*self.disk;
        let file = segment.open(disk)?;
        let mut reader = FrameReader::new(&*file, segment.header.salt, 0);
        while let Some(&id) = ids.first() {
            let (range, next_id) = segment.extent.read().locate(id);
            let mut wanted = take_below(&mut ids, next_id).iter().copied().peekable();
            segment.each_frame(disk, &mut reader, range, |frame| {
                segment.each_message(disk, frame, |message| {
                    while wanted.next_if(|id| *id < message.id).is_some() {}
                    if wanted.next_if_eq(&message.id).is_some() {
                        visit(message.id, message.payload);
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }
}

/// Splits off the first id, and those after it that are below `bound`.
fn take_below<'a>(ids: &mut &'a [u64], bound: u64) -> &'a [u64] {
    let (taken, rest) = ids.split_at(ids.partition_point(|id| *id < bound).max(1));
    *ids = rest;
    taken
}
