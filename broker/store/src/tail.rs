//! The tail of a replica's journal: the batches that the compactor may not yet apply, which can be read back and cut.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::batch::{Notes, examine, note_in};
use crate::checkpoint::StateMachine;
use crate::disk::Disk;
use crate::error::Error;
use crate::frame::{Frame, FrameKind};
use crate::header::Name;
use crate::segment::{Position, Segment};
use crate::{ID_LIMIT, NOTE_PREFIX};

/// What a replica held when it was opened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The last batch that is applied for good, and the notes as of it.
    pub term: u64,
    pub index: u64,
    pub notes: Notes,
    /// The batches after it.
    pub tail: Vec<Summary>,
    /// It was last closed by a single broker, in order.
    pub clean: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub term: u64,
    pub size: u64,
    /// As [`Batch::note`](crate::Batch::note).
    pub note: Option<(String, Vec<u8>)>,
}

/// Where the journal stands between two batches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boundary {
    pub term: u64,
    pub index: u64,
    pub next_id: u64,
}

#[derive(Default)]
pub(crate) struct Tail {
    /// The index before the first batch here.
    pub released: u64,
    /// Where each batch starts, and how the journal stood before it.
    pub batches: VecDeque<(Position, Boundary)>,
}

impl Tail {
    /// Indexes the journal from the state machine's position on. Also gives how it stands at its end.
    pub fn scan(
        disk: &dyn Disk,
        machine: &StateMachine,
        catalog: &[Arc<Segment>],
    ) -> Result<(Self, Outline, Boundary), Error> {
        let state = &machine.state;
        let notes = state.definitions.iter().filter(|(key, _)| key.starts_with(NOTE_PREFIX));
        let notes = notes.map(|(key, value)| (key.clone(), value.clone())).collect();
        let mut outline = Outline { term: state.term, index: state.index, notes, tail: Vec::new(), clean: state.clean };
        let mut tail = Self { released: state.index, batches: VecDeque::new() };
        let mut boundary = Boundary { term: state.term, index: state.index, next_id: state.next_id };
        each_frame(disk, catalog, machine.position, Position::start_of(ID_LIMIT), |segment, frame| {
            let header = &frame.header;
            if header.index != boundary.index {
                tail.batches.push_back((Position { segment: segment.name().number, offset: frame.offset }, boundary));
                let note = note_in(frame.body()).map(|(key, value)| (key.to_owned(), value.to_owned()));
                outline.tail.push(Summary { term: header.term, size: 0, note });
            }
            if let (FrameKind::Part | FrameKind::Last, Some(summary)) = (header.kind, outline.tail.last_mut()) {
                summary.size += frame.bytes.len() as u64;
            }
            let examined = examine(header.first_id, frame.body());
            let next_id = examined.map_err(|bad| segment.damage(disk, frame.offset, bad))?.next_id;
            boundary = Boundary { term: header.term, index: header.index, next_id };
            outline.clean = header.kind == FrameKind::Closed;
            Ok(())
        })?;
        Ok((tail, outline, boundary))
    }

    /// The start of the batch that follows `index`, if that is written and not released.
    pub fn after(&self, index: u64) -> Option<(Position, Boundary)> {
        self.batches.get(usize::try_from(index.checked_sub(self.released)?).ok()?).copied()
    }

    /// Lets go of the written batches up to `index`.
    pub fn release(&mut self, index: u64) {
        while self.released < index && self.batches.pop_front().is_some() {
            self.released += 1;
        }
    }
}

/// Visits the journal's frames from `start` to `end`.
pub(crate) fn each_frame(
    disk: &dyn Disk,
    catalog: &[Arc<Segment>],
    start: Position,
    end: Position,
    mut visit: impl FnMut(&Segment, &Frame<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let names = Name::journal(start.segment)..=Name::journal(end.segment);
    catalog.iter().filter(|segment| names.contains(&segment.name())).try_for_each(|segment| {
        let number = segment.name().number;
        let from = start.max(Position::start_of(number)).offset;
        let to = if number == end.segment { end.offset } else { segment.len() };
        segment.scan(disk, from..to, |frame| visit(segment, frame))
    })
}
