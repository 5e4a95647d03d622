//! What one member asks of another to mend its store, and how that is found.
//!
//! A donor works from the files alone, as its own store may be too damaged to open. It gives only intact frames.

use std::collections::BTreeMap;

use roaring::RoaringTreemap;

use crate::batch::Batch;
use crate::disk::{Disk, Forgiving};
use crate::error::{Error, Malformed};
use crate::frame::{Frame, FrameKind, FrameReader};
use crate::header::{FileHeader, FileKind, HEADER_LEN, Name};
use crate::record::{Message, Records};
use crate::state::ids_in;
use crate::wire::{Cursor, put_bytes, put_numbers};

/// A donation of messages ends with the one that takes it past this.
const MOST_BYTES: usize = 8 << 20;
const START: u64 = HEADER_LEN as u64;

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Messages(RoaringTreemap),
    /// From a log that has the batch with the term and index of `anchor`, and so the same ones before it.
    Batches {
        first: u64,
        last: u64,
        anchor: (u64, u64),
    },
}

struct Source {
    file: Forgiving,
    size: u64,
    salt: u32,
    /// Unknown if its header is damaged.
    first_id: Option<u64>,
}

impl Wanted {
    pub fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Messages(ids) => {
                out.push(1);
                ids.serialize_into(out).expect("a Vec takes every write");
            }
            &Self::Batches { first, last, anchor: (term, index) } => put_numbers(out, [2, first, last, term, index]),
        }
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (1, ids) => RoaringTreemap::deserialize_from(ids).ok().map(Self::Messages),
            (2, numbers) => {
                let mut cursor = Cursor(numbers);
                let mut next = || cursor.number().ok();
                Some(Self::Batches { first: next()?, last: next()?, anchor: (next()?, next()?) })
            }
            _ => None,
        }
    }

    /// What `disk` has of it. A batch after the index `committed` may have other messages under the same ids.
    pub fn donate(&self, disk: &dyn Disk, committed: u64) -> Result<Vec<u8>, Error> {
        let mut names = Vec::from_iter(disk.list()?.iter().filter_map(|name| Name::parse(name)));
        names.sort_unstable();
        match *self {
            Self::Messages(ref ids) => messages(disk, &names, ids.clone(), committed),
            Self::Batches { first, last, anchor } => batches(disk, &names, first, last, anchor),
        }
    }
}

pub(crate) fn each_donated(bytes: &[u8], mut visit: impl FnMut(Message<'_>)) -> Result<(), Malformed> {
    let mut cursor = Cursor(bytes);
    while !cursor.is_empty() {
        visit(Message { id: cursor.number()?, weight: cursor.number32()?, payload: cursor.bytes()? });
    }
    Ok(())
}

fn messages(disk: &dyn Disk, names: &[Name], mut ids: RoaringTreemap, committed: u64) -> Result<Vec<u8>, Error> {
    let starts = names.iter().map(|&name| Ok((name.kind, Source::open(disk, name)?.first_id, name)));
    let (mut starts, mut out) = (starts.collect::<Result<Vec<_>, Error>>()?, Vec::new());
    starts.sort_unstable();
    for (index, &(kind, first_id, name)) in starts.iter().enumerate() {
        // A file that is about to be deleted may stand among the others, but only among those of the other kind.
        let later = starts[index..].iter().filter(|next| next.0 == kind && next.1 > first_id && first_id.is_some());
        let end = later.filter_map(|next| next.1).next().unwrap_or(u64::MAX);
        if out.len() >= MOST_BYTES || ids_in(&ids, first_id.unwrap_or(0)..end).next().is_none() {
            continue;
        }
        Source::open(disk, name)?.walk(|frame| {
            let mut records = Records::new(frame.records(), frame.header.first_id);
            while let Ok(Some(message)) = records.next_message() {
                if frame.header.index <= committed && out.len() < MOST_BYTES && ids.remove(message.id) {
                    put_numbers(&mut out, [message.id, message.weight.into()]);
                    put_bytes(&mut out, message.payload);
                }
            }
        })?;
    }
    Ok(out)
}

/// All of them, or nothing.
fn batches(disk: &dyn Disk, names: &[Name], first: u64, last: u64, anchor: (u64, u64)) -> Result<Vec<u8>, Error> {
    let (mut found, mut is_anchored) = (BTreeMap::new(), false);
    for &name in names.iter().rev().filter(|name| name.kind == FileKind::Journal) {
        // After a gap it is not known where a batch begins, until one has ended.
        let (mut expected, mut batch, mut lowest) = (START, Some(Batch::default()), u64::MAX);
        Source::open(disk, name)?.walk(|frame| {
            let header = frame.header;
            is_anchored |= (header.term, header.index) == anchor;
            lowest = lowest.min(header.index);
            let is_wanted = (first..=last).contains(&header.index);
            batch.take_if(|batch| {
                frame.offset != expected || (is_wanted && batch.add_frame(header.first_id, frame.body()).is_err())
            });
            expected = frame.end();
            if header.kind != FrameKind::Part
                && let Some(whole) = batch.replace(Batch::default())
                && header.kind == FrameKind::Last
                && is_wanted
            {
                found.insert(header.index, (header.term, whole));
            }
        })?;
        if lowest < first {
            break;
        }
    }
    let mut out = Vec::new();
    if is_anchored && Some(found.len() as u64) == last.checked_sub(first).map(|more| more.saturating_add(1)) {
        for (term, batch) in found.into_values() {
            put_numbers(&mut out, [term]);
            batch.encode(&mut out);
        }
    }
    Ok(out)
}

impl Source {
    fn open(disk: &dyn Disk, name: Name) -> Result<Self, Error> {
        let (file, mut bytes) = (Forgiving::open(disk, &name.to_string())?, [0; HEADER_LEN]);
        file.fill(&mut bytes, 0)?;
        let (size, header) = (file.size()?.unwrap_or(0), FileHeader::decode(&bytes).ok());
        let salt = header.map_or_else(|| FrameReader::new(&file, 0, size).infer_salt(), |header| Ok(header.salt))?;
        // A spare segment has a new header before it gets its new name.
        let size = if header.is_some_and(|header| header.name != name) { 0 } else { size };
        Ok(Self { file, size, salt, first_id: header.map(|header| header.first_id) })
    }

    fn walk(&self, mut visit: impl FnMut(&Frame<'_>)) -> Result<(), Error> {
        let walked = FrameReader::new(&self.file, self.salt, self.size).walk(START, |frame| {
            visit(frame);
            Ok(())
        });
        walked.map(drop)
    }
}
