//! A segment as the threads share it, and the sparse index that finds an id in it.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

use crate::disk::{Disk, Forgiving};
use crate::error::{Damage, Error, Malformed};
use crate::frame::{FRAME_TARGET, Frame, FrameReader};
use crate::frame_map::FrameMap;
use crate::header::{FileHeader, GROUPED_VERSION, HEADER_LEN, Name};
use crate::record::{Message, Records};

pub(crate) const MISSING: &str = "the file is missing";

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
    /// Of a grouped pack, unless it is damaged.
    pub map: OnceLock<FrameMap>,
    /// The bytes that queues' pages have read from it, and that the cache had no room for.
    pub uncached_reads: AtomicU64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    /// Where the frames end.
    pub len: u64,
    /// The size of the file, which is greater if it was recycled.
    pub size: u64,
    /// The first id and the offset of some frames, ascending. A grouped pack has only the offset of its map.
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
            // Of entries with one id, the first ends the messages before, and only the last leads to any.
            if matches!(self.index[..], [.., (earlier, _), _] if earlier == first_id) {
                self.index.pop();
            }
            self.index.push((first_id, range.start));
        }
        self.len = range.end;
        self.size = self.size.max(range.end);
    }

    /// The frames that hold `id` if this segment does, and the first id that lies after them.
    pub fn locate(&self, id: u64) -> (Range<u64>, u64) {
        let after = self.index.partition_point(|&(first_id, _)| first_id <= id);
        let (next_id, end) = self.index.get(after).copied().unwrap_or((u64::MAX, self.len));
        let start = after.checked_sub(1).map_or(HEADER_LEN as u64, |entry| self.index[entry].1);
        (start..end, next_id)
    }
}

impl Segment {
    pub fn new(header: FileHeader, extent: Extent) -> Self {
        Self { header, extent: RwLock::new(extent), map: OnceLock::new(), uncached_reads: AtomicU64::new(0) }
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

    pub fn open(&self, disk: &dyn Disk) -> Result<Forgiving, Error> {
        Forgiving::open(disk, &self.name().to_string())
    }

    pub fn is_grouped(&self) -> bool {
        self.header.version == GROUPED_VERSION
    }

    pub fn is_reread(&self) -> bool {
        self.uncached_reads.load(Relaxed) / 2 > self.len()
    }

    /// Returns whether it could.
    pub fn load_map(&self, file: &Forgiving) -> Result<bool, Error> {
        let offset = self.extent.read().index.first().map_or(0, |entry| entry.1);
        let mut reader = FrameReader::new(file, self.header.salt, self.len());
        let map = reader.frame_at(offset)?.and_then(|frame| FrameMap::decode(frame.body()).ok());
        Ok(map.is_some_and(|map| self.map.set(map).is_ok()))
    }

    pub fn damage(&self, disk: &dyn Disk, offset: u64, Malformed(reason): Malformed) -> Error {
        disk.damage(&self.name().to_string(), offset, reason).into()
    }

    /// Visits the frames in `range`, all of which must be intact.
    pub fn scan(
        &self,
        disk: &dyn Disk,
        range: Range<u64>,
        mut visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let file = self.open(disk)?;
        let (mut reader, mut offset) = (FrameReader::new(&file, self.header.salt, range.end), range.start);
        while offset < range.end {
            let Some(frame) = reader.frame_at(offset)? else {
                let reason = if file.size()?.is_some() { "a frame fails its checksum" } else { MISSING };
                return Err(self.damage(disk, offset, Malformed(reason)));
            };
            visit(&frame)?;
            offset = frame.end();
        }
        Ok(())
    }

    /// Visits the intact frames in `range`, and returns the stretches that hold none.
    pub fn walk(
        &self,
        disk: &dyn Disk,
        range: Range<u64>,
        visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<Vec<Range<u64>>, Error> {
        FrameReader::new(&self.open(disk)?, self.header.salt, range.end).walk(range.start, visit)
    }

    /// As [`Self::walk`] for the first `len` bytes, with the header. Gives all that is wrong, each with where it ends.
    pub fn examine(
        &self,
        disk: &dyn Disk,
        len: u64,
        visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<Vec<(u64, Damage)>, Error> {
        let (file, mut header) = (self.open(disk)?, [0; HEADER_LEN]);
        let flaw =
            |range: Range<u64>, reason: &str| (range.end, disk.damage(&self.name().to_string(), range.start, reason));
        if file.size()?.is_none() {
            return Ok(vec![flaw(0..len, MISSING)]);
        }
        file.fill(&mut header, 0)?;
        let bad_header =
            (*header.as_slice() != *self.header.encode()).then(|| flaw(0..HEADER_LEN as u64, "its header is wrong"));
        let gaps = self.walk(disk, HEADER_LEN as u64..len, visit)?;
        Ok(bad_header.into_iter().chain(gaps.into_iter().map(|gap| flaw(gap.clone(), &gap_reason(&gap)))).collect())
    }

    /// Visits the messages in one frame of this segment.
    pub fn each_message(
        &self,
        disk: &dyn Disk,
        frame: &Frame<'_>,
        mut visit: impl FnMut(Message<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut records = Records::new(frame.records(), frame.header.first_id);
        while let Some(message) = records.next_message().map_err(|bad| self.damage(disk, frame.offset, bad))? {
            visit(message)?;
        }
        Ok(())
    }
}

pub(crate) fn gap_reason(gap: &Range<u64>) -> String {
    format!("{} bytes fail their checksum", gap.end - gap.start)
}
