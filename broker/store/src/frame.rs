//! Frames: the checksummed pieces of a segment. A batch is one or more of them.

use std::ops::Range;

use crate::disk::Forgiving;
use crate::error::Error;
use crate::wire::{Cursor, checksum};

pub(crate) const FRAME_HEADER_LEN: usize = 56;
/// A read fetches and checks whole frames, so they are cut at about this size. Tests cut them often.
pub(crate) const FRAME_TARGET: usize = if cfg!(test) { 256 } else { 64 << 10 };
const READ_AHEAD: u64 = 4 * FRAME_TARGET as u64;
const MAGIC: [u8; 4] = *b"\xb7PBF";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameKind {
    /// Records of a batch that goes on in the next frame.
    Part = 1,
    /// Records that end a batch.
    Last = 2,
    /// No body, like those below. It is written for its `synced` field, and at each open.
    Mark = 3,
    /// The store was closed in order.
    Closed = 4,
    /// The next journal segment exists.
    Continued = 5,
    /// Ends a grouped pack. Its body is a [`FrameMap`](crate::frame_map::FrameMap).
    Map = 6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameHeader {
    pub kind: FrameKind,
    /// With `index`, names the batch in a replicated log. A frame without records repeats those of the batch before.
    pub term: u64,
    pub index: u64,
    /// The id of the next message.
    pub first_id: u64,
    /// This file was durable up to here when the frame was written. That tells damage from a torn tail.
    pub synced: u64,
}

impl FrameHeader {
    /// Fills in the first [`FRAME_HEADER_LEN`] bytes of `frame`, which will be written at `offset`.
    pub fn seal(&self, frame: &mut [u8], salt: u32, offset: u64) {
        let (header, body) = frame.split_at_mut(FRAME_HEADER_LEN);
        header[8..12].copy_from_slice(&checksum(body).to_le_bytes());
        header[12..16].copy_from_slice(&[self.kind as u8, 0, 0, 0]);
        let numbers = [body.len() as u64, self.term, self.index, self.first_id, self.synced];
        for (field, number) in header[16..].chunks_exact_mut(8).zip(numbers) {
            field.copy_from_slice(&number.to_le_bytes());
        }
        let sum = header_checksum(header, offset) ^ salt;
        header[..4].copy_from_slice(&MAGIC);
        header[4..8].copy_from_slice(&sum.to_le_bytes());
    }
}

fn header_checksum(header: &[u8], offset: u64) -> u32 {
    let mut covered = [0; FRAME_HEADER_LEN];
    covered[..8].copy_from_slice(&offset.to_le_bytes());
    covered[8..].copy_from_slice(&header[8..]);
    checksum(&covered)
}

/// A frame header as found, before any of it is believed.
struct UncheckedFrame {
    header: FrameHeader,
    /// The salt under which the header's checksum holds.
    salt: u32,
    body_checksum: u32,
    body_len: u64,
}

impl UncheckedFrame {
    fn parse(bytes: &[u8], offset: u64) -> Option<Self> {
        use FrameKind::*;
        let mut cursor = Cursor(bytes.strip_prefix(&MAGIC)?);
        let salt = cursor.fixed32().ok()? ^ header_checksum(bytes, offset);
        let (body_checksum, kind) = (cursor.fixed32().ok()?, cursor.fixed32().ok()?);
        let kind = [Part, Last, Mark, Closed, Continued, Map].into_iter().find(|known| *known as u32 == kind)?;
        let mut next = || cursor.fixed64().ok();
        let body_len = next()?;
        let header = FrameHeader { kind, term: next()?, index: next()?, first_id: next()?, synced: next()? };
        Some(Self { header, salt, body_checksum, body_len })
    }
}

/// A frame that has passed both checksums.
pub(crate) struct Frame<'a> {
    pub header: FrameHeader,
    pub offset: u64,
    /// Header and body.
    pub bytes: &'a [u8],
}

impl<'a> Frame<'a> {
    pub fn body(&self) -> &'a [u8] {
        &self.bytes[FRAME_HEADER_LEN..]
    }

    /// Its body, if that is of records.
    pub fn records(&self) -> &'a [u8] {
        if self.header.kind == FrameKind::Map { &[] } else { self.body() }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}

/// Reads the frames of one file through a window.
pub(crate) struct FrameReader<'a> {
    file: &'a Forgiving,
    salt: u32,
    /// Nothing is read from here on. It must not lie past the end of the file.
    limit: u64,
    buffer: Vec<u8>,
    window: Range<u64>,
}

impl<'a> FrameReader<'a> {
    pub fn new(file: &'a Forgiving, salt: u32, limit: u64) -> Self {
        Self { file, salt, limit, buffer: Vec::new(), window: 0..0 }
    }

    /// Turns to another part of the file, with the same buffer.
    pub fn set_limit(&mut self, limit: u64) {
        (self.limit, self.window) = (limit, 0..0);
    }

    /// The frame at `offset`, if a whole and intact one is there.
    pub fn frame_at(&mut self, offset: u64) -> Result<Option<Frame<'_>>, Error> {
        match self.candidate_at(offset)? {
            Some(candidate) if candidate.salt == self.salt => self.with_body(&candidate, offset),
            _ => Ok(None),
        }
    }

    /// Whether a frame was at least begun at `offset`.
    pub fn has_header_at(&mut self, offset: u64) -> Result<bool, Error> {
        Ok(self.candidate_at(offset)?.is_some_and(|candidate| candidate.salt == self.salt))
    }

    /// Visits every intact frame from `offset` on, and returns the stretches that hold none.
    pub fn walk(
        &mut self,
        mut offset: u64,
        mut visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<Vec<Range<u64>>, Error> {
        let mut gaps: Vec<Range<u64>> = Vec::new();
        while offset < self.limit {
            if let Some(frame) = self.frame_at(offset)? {
                visit(&frame)?;
                offset = frame.end();
                continue;
            }
            let next = self.find_magic(offset + 1)?;
            match gaps.last_mut() {
                Some(gap) if gap.end == offset => gap.end = next,
                _ => gaps.push(offset..next),
            }
            offset = next;
        }
        Ok(gaps)
    }

    /// Works out the salt of a file whose header is lost, from the first frame with an intact body.
    pub fn infer_salt(&mut self) -> Result<u32, Error> {
        let mut offset = self.find_magic(0)?;
        while offset < self.limit {
            if let Some(candidate) = self.candidate_at(offset)?
                && self.with_body(&candidate, offset)?.is_some()
            {
                return Ok(candidate.salt);
            }
            offset = self.find_magic(offset + 1)?;
        }
        Ok(0)
    }

    fn candidate_at(&mut self, offset: u64) -> Result<Option<UncheckedFrame>, Error> {
        Ok(self.fetch(offset, FRAME_HEADER_LEN as u64)?.and_then(|bytes| UncheckedFrame::parse(bytes, offset)))
    }

    fn with_body(&mut self, candidate: &UncheckedFrame, offset: u64) -> Result<Option<Frame<'_>>, Error> {
        let bytes = self.fetch(offset, candidate.body_len.saturating_add(FRAME_HEADER_LEN as u64))?;
        let frame = bytes.map(|bytes| Frame { header: candidate.header, offset, bytes });
        Ok(frame.filter(|frame| checksum(frame.body()) == candidate.body_checksum))
    }

    /// The first place from `offset` on where a frame may start, or else the limit.
    fn find_magic(&mut self, mut offset: u64) -> Result<u64, Error> {
        while self.fetch(offset, FRAME_HEADER_LEN as u64)?.is_some() {
            let end = self.window.end.min(self.limit);
            let bytes = &self.buffer[(offset - self.window.start) as usize..(end - self.window.start) as usize];
            if let Some(found) = memchr::memmem::find(bytes, &MAGIC) {
                return Ok(offset + found as u64);
            }
            offset = end - (MAGIC.len() as u64 - 1);
        }
        Ok(self.limit)
    }

    fn fetch(&mut self, offset: u64, len: u64) -> Result<Option<&[u8]>, Error> {
        let Some(end) = offset.checked_add(len).filter(|end| *end <= self.limit) else { return Ok(None) };
        if offset < self.window.start || end > self.window.end {
            let wanted = len.max(READ_AHEAD).min(self.limit - offset) as usize;
            let mut kept = 0;
            if self.window.contains(&offset) {
                let from = (offset - self.window.start) as usize;
                kept = (self.window.end - offset) as usize;
                self.buffer.copy_within(from..from + kept, 0);
            }
            if self.buffer.len() < wanted {
                self.buffer.resize(wanted, 0);
            }
            self.window = 0..0;
            self.file.fill(&mut self.buffer[kept..wanted], offset + kept as u64)?;
            self.window = offset..offset + wanted as u64;
        }
        Ok(Some(&self.buffer[(offset - self.window.start) as usize..][..len as usize]))
    }
}
