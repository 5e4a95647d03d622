//! Finds an id in a grouped pack, whose frames are in the order of their lanes and not of their ids.

use std::ops::Range;

use crate::error::Malformed;
use crate::header::HEADER_LEN;
use crate::wire::{Cursor, put_number, put_numbers};

/// Stands for an id that the pack does not hold, so it also bounds the number of frames.
pub(crate) const ABSENT: u16 = u16::MAX;
/// Up to this many absent ids cost less within a run than a new run does.
const LONGEST_HOLE: u64 = 8;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct FrameMap {
    /// Where each frame starts, and last where they all end.
    offsets: Vec<u64>,
    /// The first id of each run, and its place in `frames`.
    runs: Vec<(u64, usize)>,
    frames: Vec<u16>,
}

impl FrameMap {
    /// `places` has each id, ascending, with the number of its frame.
    pub fn new(offsets: Vec<u64>, places: impl ExactSizeIterator<Item = (u64, u16)>) -> Self {
        let (mut runs, mut frames, mut next_id) = (Vec::new(), Vec::with_capacity(places.len()), 0);
        for (id, frame) in places {
            if runs.is_empty() || id - next_id > LONGEST_HOLE {
                runs.push((id, frames.len()));
            } else {
                frames.resize(frames.len() + (id - next_id) as usize, ABSENT);
            }
            frames.push(frame);
            next_id = id + 1;
        }
        frames.shrink_to_fit();
        Self { offsets, runs, frames }
    }

    /// The frame that holds `id`, if any does.
    pub fn locate(&self, id: u64) -> Option<Range<u64>> {
        let (first_id, frames) = self.run(self.runs.partition_point(|run| run.0 <= id).checked_sub(1)?);
        let frame = usize::from(*frames.get(usize::try_from(id - first_id).ok()?)?);
        Some(*self.offsets.get(frame)?..*self.offsets.get(frame + 1)?)
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        put_number(out, self.offsets.len() as u64 - 1);
        self.offsets.windows(2).for_each(|frame| put_number(out, frame[1] - frame[0]));
        let mut next_id = 0;
        for (first_id, frames) in (0..self.runs.len()).map(|index| self.run(index)) {
            put_numbers(out, [first_id - next_id, frames.len() as u64]);
            out.extend(frames.iter().flat_map(|frame| frame.to_le_bytes()));
            next_id = first_id + frames.len() as u64;
        }
    }

    pub fn decode(body: &[u8]) -> Result<Self, Malformed> {
        let add = |a: u64, b| a.checked_add(b).ok_or(Malformed("the map of a pack is out of range"));
        let (mut cursor, mut offsets) = (Cursor(body), vec![HEADER_LEN as u64]);
        for _ in 0..cursor.number()? {
            offsets.push(add(offsets[offsets.len() - 1], cursor.number()?)?);
        }
        let (mut runs, mut frames, mut next_id) = (Vec::new(), Vec::with_capacity(cursor.0.len() / 2), 0);
        while !cursor.is_empty() {
            let (first_id, count) = (add(next_id, cursor.number()?)?, cursor.number()?);
            runs.push((first_id, frames.len()));
            (0..count).try_for_each(|_| cursor.array().map(|frame| frames.push(u16::from_le_bytes(frame))))?;
            next_id = add(first_id, count)?;
        }
        Ok(Self { offsets, runs, frames })
    }

    fn run(&self, index: usize) -> (u64, &[u16]) {
        let ((first_id, start), next) = (self.runs[index], self.runs.get(index + 1));
        (first_id, &self.frames[start..next.map_or(self.frames.len(), |next| next.1)])
    }
}
