//! A batch: what one step of the journal holds, and what travels between the members of a cluster.

use std::collections::BTreeMap;

use pillarbox_collections::Committed;

use crate::ID_LIMIT;
use crate::changes::Changes;
use crate::error::Malformed;
use crate::frame::FRAME_HEADER_LEN;
use crate::record::{Lane, Record, Records};
use crate::steps::each_step;
use crate::wire::{Cursor, put_bytes, put_number};

/// Definitions whose keys start so are notes: what a cluster records about itself.
pub const NOTE_PREFIX: &str = "cluster/";

/// Notes by their whole key.
pub type Notes = BTreeMap<String, Vec<u8>>;

/// Whole appends, laid out as frames whose headers are still blank.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    pub(crate) bytes: Vec<u8>,
    /// The start and the first id of each frame.
    pub(crate) frames: Vec<(usize, u64)>,
    /// The id after its last message.
    pub(crate) next_id: u64,
    /// Known only of a batch that was decoded or read back.
    pub(crate) refers: bool,
    /// The term that a cluster gave it.
    pub(crate) term: Option<u64>,
}

impl Batch {
    /// A batch with no records.
    pub fn blank() -> Self {
        Self { bytes: vec![0; FRAME_HEADER_LEN], frames: vec![(0, 0)], ..Self::default() }
    }

    /// A batch that sets one note.
    pub fn of_note(key: &str, value: &[u8]) -> Self {
        let (mut changes, mut batch) = (Changes::default(), Self::blank());
        changes.put(key, value);
        changes.pieces().for_each(|(piece, _)| batch.bytes.extend_from_slice(piece));
        batch
    }

    /// The note that the batch starts with.
    pub fn note(&self) -> Option<(&str, &[u8])> {
        note_in(self.bodies().next()?.1)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn has_messages(&self) -> bool {
        self.frames.first().is_some_and(|&(_, first_id)| first_id < self.next_id)
    }

    /// Whether it adds a message to a lane of [`Lane::referring_to`].
    pub fn refers(&self) -> bool {
        self.refers
    }

    /// Shows what it does, in order. Like a recovery it leaves out the lanes of [`Lane::referring_to`].
    pub fn each_step<'a>(&'a self, mut see: impl FnMut(Committed<'a>)) {
        for (first_id, body) in self.bodies() {
            let see = |step| match step {
                Committed::Lane(lane, _) if Lane::from(lane).referent().is_some() => {}
                step => see(step),
            };
            each_step(body, first_id, |_| {}, see).expect("a batch is checked when it is made");
        }
    }

    /// Calls `visit` with the id and payload of each message.
    pub fn each_message(&self, mut visit: impl FnMut(u64, &[u8])) {
        for (first_id, body) in self.bodies() {
            let mut records = Records::new(body, first_id);
            while let Ok(Some(message)) = records.next_message() {
                visit(message.id, message.payload);
            }
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        put_number(out, self.frames.len() as u64);
        for (first_id, body) in self.bodies() {
            put_number(out, first_id);
            put_bytes(out, body);
        }
    }

    /// Takes one batch off the front of `input`. Every record is checked, so that it can be applied later.
    pub fn decode(input: &mut &[u8]) -> Result<Self, &'static str> {
        let (mut cursor, mut batch) = (Cursor(input), Self::default());
        let mut parse = || (0..cursor.number()?).try_for_each(|_| batch.add_frame(cursor.number()?, cursor.bytes()?));
        parse().map_err(|Malformed(reason)| reason)?;
        *input = cursor.0;
        if batch.frames.is_empty() { Err("a batch has no frame") } else { Ok(batch) }
    }

    pub(crate) fn add_frame(&mut self, first_id: u64, body: &[u8]) -> Result<(), Malformed> {
        if !self.frames.is_empty() && first_id != self.next_id {
            return Err(Malformed("message ids are out of order"));
        }
        let Examined { next_id, refers } = examine(first_id, body)?;
        (self.next_id, self.refers) = (next_id, self.refers || refers);
        self.frames.push((self.bytes.len(), first_id));
        self.bytes.extend_from_slice(&[0; FRAME_HEADER_LEN]);
        self.bytes.extend_from_slice(body);
        Ok(())
    }

    pub(crate) fn bodies(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let ends = self.frames.iter().skip(1).map(|frame| frame.0).chain([self.bytes.len()]);
        self.frames.iter().zip(ends).map(|(&(start, id), end)| (id, &self.bytes[start + FRAME_HEADER_LEN..end]))
    }
}

pub(crate) fn note_in(body: &[u8]) -> Option<(&str, &[u8])> {
    match Records::new(body, 0).next() {
        Ok(Some(Record::Put { key, value })) if key.starts_with(NOTE_PREFIX) => Some((key, value)),
        _ => None,
    }
}

pub(crate) struct Examined {
    /// The id that follows the records.
    pub next_id: u64,
    refers: bool,
}

/// Checks the records of a frame.
pub(crate) fn examine(first_id: u64, body: &[u8]) -> Result<Examined, Malformed> {
    let (mut records, mut refers) = (Records::new(body, first_id), false);
    while let Some(record) = records.next()? {
        match record {
            Record::Target(mut target) => {
                while !target.lanes.is_empty() {
                    refers |= Lane::decode(&mut target.lanes)?.referent().is_some();
                }
            }
            Record::Remove { mut runs, .. } => while runs.next()?.is_some() {},
            _ => {}
        }
    }
    if records.next_id > ID_LIMIT {
        Err(Malformed("a message id is out of range"))
    } else {
        Ok(Examined { next_id: records.next_id, refers })
    }
}
