//! Filling gaps in the part of a closed replica's log that a start must replay, with another member's batches.
//!
//! A batch has the same frames on every member. Only the marks between batches differ, so those make up the rest.

use std::ops::Range;

use crate::batch::Batch;
use crate::disk::{Access, Disk};
use crate::donor::Wanted;
use crate::error::Error;
use crate::frame::{FRAME_HEADER_LEN, FrameHeader, FrameKind};
use crate::header::Name;
use crate::inspect::Inspection;
use crate::segment::Position;
use crate::tail::Boundary;
use crate::wire::Cursor;

/// Whole batches and marks, some of which are damaged.
#[derive(Clone, Debug)]
pub struct Gap {
    name: Name,
    salt: u32,
    range: Range<u64>,
    before: Boundary,
    /// The index of its last batch, and the least id that may follow.
    last: u64,
    next_id: u64,
    anchor: (u64, u64),
}

impl Gap {
    /// Those that intact frames enclose, oldest first. Other damage, such as a missing file, takes a whole copy.
    pub fn find_all(disk: &dyn Disk) -> Result<Vec<Self>, Error> {
        let Some(found) = Inspection::of(disk, 0)? else { return Ok(Vec::new()) };
        let (machine, state, mut gaps) = (&found.machine, &found.machine.state, Vec::new());
        let mut boundary = Boundary { term: state.term, index: state.index, next_id: state.next_id };
        // One that reaches the end of its segment is enclosed by the next.
        let mut open: Option<Self> = None;
        for segment in found.segments.iter().filter(|segment| !machine.covers(segment.name())) {
            let (name, salt) = (segment.name(), segment.header.salt);
            let start = machine.position.max(Position::start_of(name.number)).offset;
            let (mut batch_start, mut expected, mut is_whole) = (start, start, true);
            let gap = |range, before| Self { name, salt, range, before, last: 0, next_id: 0, anchor: (0, 0) };
            open.take_if(|gap| gap.name.number + 1 != name.number);
            segment.walk(disk, start..segment.len(), |frame| {
                let FrameHeader { kind, term, index, first_id, .. } = frame.header;
                if let Some(gap) = open.take().filter(|_| frame.offset == start) {
                    boundary.index = index - u64::from(matches!(kind, FrameKind::Part | FrameKind::Last));
                    gaps.push(Self {
                        last: boundary.index,
                        next_id: segment.header.first_id,
                        anchor: (term, index),
                        ..gap
                    });
                }
                is_whole &= std::mem::replace(&mut expected, frame.end()) == frame.offset;
                if kind != FrameKind::Part {
                    if !is_whole {
                        let gap = gap(batch_start..frame.end(), boundary);
                        gaps.push(Self { last: index, next_id: first_id, anchor: (term, index), ..gap });
                    }
                    let examined = crate::batch::examine(first_id, frame.body());
                    boundary = Boundary { term, index, next_id: examined.map_or(first_id, |it| it.next_id) };
                    (batch_start, is_whole) = (frame.end(), true);
                }
                Ok(())
            })?;
            open = (batch_start < segment.len()).then(|| gap(batch_start..segment.len(), boundary));
        }
        Ok(gaps)
    }

    /// `None` if it held only marks, and can be filled from an empty donation.
    pub fn wanted(&self) -> Option<Wanted> {
        let (first, last, anchor) = (self.before.index + 1, self.last, self.anchor);
        (first <= last).then_some(Wanted::Batches { first, last, anchor })
    }

    /// Returns whether the donation fitted. The store must be closed.
    pub fn fill(&self, disk: &dyn Disk, donation: &[u8]) -> Result<bool, Error> {
        let Some(bytes) = self.lay_out(donation) else { return Ok(false) };
        let file = disk.open(&self.name.to_string(), Access::Write)?;
        file.write_at(&bytes, self.range.start)?;
        file.sync().map(|()| true)
    }

    fn lay_out(&self, donation: &[u8]) -> Option<Vec<u8>> {
        let (mut cursor, mut out, mut at) = (Cursor(donation), Vec::new(), self.before);
        let add = |out: &mut Vec<u8>, kind, at: Boundary, first_id, body: &[u8]| {
            let (start, offset) = (out.len(), self.range.start + out.len() as u64);
            out.resize(start + FRAME_HEADER_LEN, 0);
            out.extend_from_slice(body);
            let header = FrameHeader { kind, term: at.term, index: at.index, first_id, synced: offset };
            header.seal(&mut out[start..], self.salt, offset);
        };
        while !cursor.is_empty() {
            let (term, batch) = (cursor.number().ok()?, Batch::decode(&mut cursor.0).ok()?);
            at = Boundary { term, index: at.index + 1, next_id: batch.next_id };
            for ((first_id, body), number) in batch.bodies().zip(1..) {
                add(
                    &mut out,
                    if number == batch.frames.len() { FrameKind::Last } else { FrameKind::Part },
                    at,
                    first_id,
                    body,
                );
            }
        }
        let len = (self.range.end - self.range.start) as usize;
        while out.len() < len && at.index == self.last {
            add(&mut out, FrameKind::Mark, at, at.next_id.max(self.next_id), &[]);
        }
        (out.len() == len && at.index == self.last).then_some(out)
    }
}
