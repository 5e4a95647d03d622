//! A segment as the threads share it, and the sparse index that finds an id in it.

use std::ops::Range;

use parking_lot::RwLock;

use crate::disk::{Access, Disk, File};
use crate::error::{Error, Malformed};
use crate::frame::{FRAME_TARGET, Frame, FrameReader};
use crate::header::{FileHeader, HEADER_LEN, Name};
use crate::record::{Message, Records};

/// A place in the journal, between two batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub segment: u64,
    pub offset: u64,
}

impl Position {
    pub fn start_of(segment: u64) -> Self {
        Self { segment, offset: HEADER_LEN as u64 }
    }
}

/// Its file is neither deleted nor recycled while a reader holds an `Arc` of it.
#[derive(Debug)]
pub(crate) struct Segment {
    pub header: FileHeader,
    pub extent: RwLock<Extent>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    /// Where the frames end.
    pub len: u64,
    /// The size of the file, which is greater if it was recycled.
    pub size: u64,
    /// The first id and the offset of some frames, ascending.
    pub index: Vec<(u64, u64)>,
}

impl Default for Extent {
    fn default() -> Self {
        Self { len: HEADER_LEN as u64, size: HEADER_LEN as u64, index: Vec::new() }
    }
}

impl Extent {
    /// Notes a frame, which lies after all that were noted before.
    pub fn add(&mut self, first_id: u64, range: Range<u64>) {
        if self.index.last().is_none_or(|&(_, offset)| range.end - offset > FRAME_TARGET as u64) {
            // Of two entries with one id, the earlier leads to no message.
            self.index.pop_if(|last| last.0 == first_id);
            self.index.push((first_id, range.start));
        }
        self.len = range.end;
        self.size = self.size.max(range.end);
    }

    /// The frames that hold `id` if this segment does, and the first id that lies after them.
    pub fn locate(&self, id: u64) -> (Range<u64>, u64) {
        let after = self.index.partition_point(|&(first_id, _)| first_id <= id);
        let (next_id, end) = self.index.get(after).copied().unwrap_or((u64::MAX, self.len));
        let start = after.checked_sub(1).map_or(end, |entry| self.index[entry].1);
        (start..end, next_id)
    }
}

impl Segment {
    pub fn new(header: FileHeader, extent: Extent) -> Self {
        Self { header, extent: RwLock::new(extent) }
    }

    pub fn name(&self) -> Name {
        self.header.name
    }

    pub fn len(&self) -> u64 {
        self.extent.read().len
    }

    pub fn size(&self) -> u64 {
        self.extent.read().size
    }

    pub fn open(&self, disk: &dyn Disk) -> Result<Box<dyn File>, Error> {
        disk.open(&self.name().to_string(), Access::Read)
    }

    pub fn damage(&self, disk: &dyn Disk, offset: u64, Malformed(reason): Malformed) -> Error {
        disk.damage(&self.name().to_string(), offset, reason).into()
    }

    /// Visits the frames in `place`, all of which must be intact.
    pub fn each_frame(
        &self,
        disk: &dyn Disk,
        reader: &mut FrameReader<'_>,
        range: Range<u64>,
        mut visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        reader.set_limit(range.end);
        let mut offset = range.start;
        while offset < range.end {
            let Some(frame) = reader.frame_at(offset)? else {
                return Err(self.damage(disk, offset, Malformed("a frame fails its checksum")));
            };
            visit(&frame)?;
            offset = frame.end();
        }
        Ok(())
    }

    /// Opens the file for one [`Self::each_frame`].
    pub fn scan(
        &self,
        disk: &dyn Disk,
        range: Range<u64>,
        visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let file = self.open(disk)?;
        self.each_frame(disk, &mut FrameReader::new(&*file, self.header.salt, 0), range, visit)
    }

    /// Visits the messages in one frame of this segment.
    pub fn each_message(
        &self,
        disk: &dyn Disk,
        frame: &Frame<'_>,
        mut visit: impl FnMut(Message<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut records = Records::new(frame.body(), frame.header.first_id);
        while let Some(message) = records.next_message().map_err(|bad| self.damage(disk, frame.offset, bad))? {
            visit(message)?;
        }
        Ok(())
    }
}
