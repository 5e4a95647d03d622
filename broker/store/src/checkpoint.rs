//! The checkpoint: the state at one position of the journal, and the segments before it.

use std::collections::BTreeMap;
use std::sync::Arc;

use pillarbox_collections::LaneIndex;
use roaring::RoaringTreemap;

use crate::disk::{Access, Disk, Forgiving};
use crate::error::{Damage, Error, Malformed};
use crate::header::{BadHeader, FileHeader, FileKind, HEADER_LEN, Name, version_for};
use crate::record::Lane;
use crate::segment::{Extent, MISSING, Position, Segment};
use crate::state::State;
use crate::usage::Usage;
use crate::wire::{Cursor, checksum, put_bytes, put_number, put_numbers};

pub(crate) const CHECKPOINT: &str = "checkpoint";
pub(crate) const TEMPORARY: &str = ".tmp";

/// The state machine, and how far it has followed the journal.
#[derive(Debug, PartialEq)]
pub(crate) struct StateMachine {
    pub state: State,
    pub position: Position,
    pub next_pack: u64,
    pub usage: BTreeMap<Name, Usage>,
}

impl Default for StateMachine {
    fn default() -> Self {
        Self { state: State::default(), position: Position::start_of(1), next_pack: 1, usage: BTreeMap::new() }
    }
}

impl StateMachine {
    /// Applies the journal up to `goal`, at a start and while running alike. Returns how many bytes that was.
    pub fn follow(&mut self, disk: &dyn Disk, catalog: &[Arc<Segment>], goal: Position) -> Result<u64, Error> {
        let mut applied = 0;
        let names = Name::journal(self.position.segment)..=Name::journal(goal.segment);
        for segment in catalog.iter().filter(|segment| names.contains(&segment.name())) {
            let number = segment.name().number;
            self.position = self.position.max(Position::start_of(number));
            let range = self.position.offset..if number == goal.segment { goal.offset } else { segment.len() };
            if range.is_empty() {
                continue;
            }
            let usage = self.usage.entry(segment.name()).or_default();
            segment.scan(disk, range.clone(), |frame| {
                let applied = self.state.apply(&frame.header, frame.body(), usage);
                applied.map_err(|bad| segment.damage(disk, frame.offset, bad))
            })?;
            applied += range.end - range.start;
            self.position.offset = range.end;
        }
        Ok(applied)
    }

    /// Whether all of the segment lies before the position.
    pub fn covers(&self, name: Name) -> bool {
        name.kind == FileKind::Pack || name.number < self.position.segment
    }

    pub fn usage_of(&self, name: Name) -> Usage {
        self.usage.get(&name).copied().unwrap_or_default()
    }

    /// The version of its checkpoint.
    pub fn version(&self) -> u32 {
        version_for(self.state.references().next().is_some())
    }

    /// The bytes of a checkpoint file that lists what this state machine covers of `catalog`.
    pub fn encode(&self, catalog: &[Arc<Segment>]) -> Vec<u8> {
        let mut out = FileHeader::plain(FileKind::Checkpoint, self.version()).encode();
        put_numbers(&mut out, [self.position.segment, self.position.offset, self.next_pack]);
        encode_usage(&mut out, self.usage_of(Name::journal(self.position.segment)));
        let covered = catalog.iter().filter(|segment| self.covers(segment.name()));
        put_number(&mut out, covered.clone().count() as u64);
        for segment in covered {
            out.extend(segment.header.encode());
            encode_usage(&mut out, self.usage_of(segment.name()));
            encode_extent(&mut out, &segment.extent.read());
        }
        encode_state(&mut out, &self.state);
        out.extend(checksum(&out[HEADER_LEN..]).to_le_bytes());
        out
    }

    /// About the length of [`Self::encode`], and rather more than less.
    pub fn estimate_size(&self, catalog: &[Arc<Segment>]) -> u64 {
        let State { definitions, queues, lanes, .. } = &self.state;
        let definitions = definitions.iter().map(|(key, value)| key.len() + value.len() + 8);
        let lanes = lanes.values().map(|lane| lane.ids.serialized_size() + 12 * lane.delivery_counts.len() + 32);
        let segments = catalog.iter().map(|segment| 6 * segment.extent.read().index.len() + 2 * HEADER_LEN);
        (definitions.chain(lanes).chain(segments).sum::<usize>() + 8 * queues.len() + 2 * HEADER_LEN) as u64
    }

    /// Parses a checkpoint file into the state machine and the segments that it covers.
    pub fn decode(bytes: &[u8]) -> Result<(Self, Vec<Segment>), BadHeader> {
        Self::decode_body(checked_body(bytes)?)
    }

    pub fn decode_body(body: &[u8]) -> Result<(Self, Vec<Segment>), BadHeader> {
        let cursor = &mut Cursor(body);
        let position = Position { segment: cursor.number()?, offset: cursor.number()? };
        let next_pack = cursor.number()?;
        let mut usage = BTreeMap::from([(Name::journal(position.segment), decode_usage(cursor)?)]);
        let mut segments = Vec::new();
        for _ in 0..cursor.number()? {
            let header = FileHeader::decode(&cursor.array::<HEADER_LEN>()?)?;
            usage.insert(header.name, decode_usage(cursor)?);
            segments.push(Segment::new(header, decode_extent(cursor)?));
        }
        Ok((Self { state: decode_state(cursor)?, position, next_pack, usage }, segments))
    }
}

fn checked_body(bytes: &[u8]) -> Result<&[u8], BadHeader> {
    if FileHeader::decode(bytes)?.name.kind != FileKind::Checkpoint {
        return Err(Malformed("the file is not a checkpoint").into());
    }
    match bytes[HEADER_LEN..].split_last_chunk() {
        Some((body, sum)) if checksum(body) == u32::from_le_bytes(*sum) => Ok(body),
        _ => Err(Malformed("the checkpoint fails its checksum").into()),
    }
}

/// `None` if the file is gone. What cannot be read comes as zeros.
pub(crate) fn read(disk: &dyn Disk, name: &str) -> Result<Option<Vec<u8>>, Error> {
    let file = Forgiving::open(disk, name)?;
    let mut bytes = file.size()?.map(|size| vec![0; size as usize]);
    bytes.iter_mut().try_for_each(|bytes| file.fill(bytes, 0)).map(|()| bytes)
}

/// In a checkpoint that this build has written.
pub(crate) fn find_damage(disk: &dyn Disk, name: &str) -> Result<Option<Damage>, Error> {
    let reason =
        read(disk, name)?.map_or(Some(MISSING), |bytes| checked_body(&bytes).err().map(|_| "it fails its checksum"));
    Ok(reason.map(|reason| disk.damage(name, 0, reason)))
}

/// Replaces each of the files `names` with `bytes`. After a crash each is whole, and old or new.
pub(crate) fn install(disk: &dyn Disk, names: &[&str], bytes: &[u8]) -> Result<(), Error> {
    stage(disk, names, bytes)?;
    activate(disk, names)
}

/// The first half of [`install`]. If it fails, nothing has changed.
pub(crate) fn stage(disk: &dyn Disk, names: &[&str], bytes: &[u8]) -> Result<(), Error> {
    let written = names.iter().try_for_each(|name| {
        let file = disk.open(&format!("{name}{TEMPORARY}"), Access::Create)?;
        file.write_at(bytes, 0)?;
        file.sync()
    });
    if written.is_err() {
        // Whatever stays is removed at the next start.
        names.iter().for_each(|name| _ = disk.remove(&format!("{name}{TEMPORARY}")));
    }
    written
}

pub(crate) fn activate(disk: &dyn Disk, names: &[&str]) -> Result<(), Error> {
    names.iter().try_for_each(|name| disk.rename(&format!("{name}{TEMPORARY}"), name))?;
    disk.sync_names()
}

fn encode_usage(out: &mut Vec<u8>, usage: Usage) {
    put_numbers(out, [usage.count, usage.bytes, usage.smallest, usage.largest, usage.packed]);
}

fn decode_usage(cursor: &mut Cursor<'_>) -> Result<Usage, Malformed> {
    let mut next = || cursor.number();
    Ok(Usage { count: next()?, bytes: next()?, smallest: next()?, largest: next()?, packed: next()? })
}

fn encode_extent(out: &mut Vec<u8>, extent: &Extent) {
    put_numbers(out, [extent.len, extent.index.len() as u64]);
    let mut previous = (0, 0);
    for &entry in &extent.index {
        put_numbers(out, [entry.0 - previous.0, entry.1 - previous.1]);
        previous = entry;
    }
}

fn decode_extent(cursor: &mut Cursor<'_>) -> Result<Extent, Malformed> {
    let len = cursor.number()?;
    let (mut index, mut entry) = (Vec::new(), (0u64, 0u64));
    for _ in 0..cursor.number()? {
        entry = (entry.0.saturating_add(cursor.number()?), entry.1.saturating_add(cursor.number()?));
        index.push(entry);
    }
    index.shrink_to_fit();
    Ok(Extent { len, size: len, index })
}

fn encode_state(out: &mut Vec<u8>, state: &State) {
    put_numbers(out, [state.term, state.index, state.next_id, state.clean.into()]);
    put_number(out, state.definitions.len() as u64);
    for (key, value) in &state.definitions {
        put_bytes(out, key.as_bytes());
        put_bytes(out, value);
    }
    put_number(out, state.queues.len() as u64);
    for &queue in &state.queues {
        put_number(out, queue);
    }
    put_number(out, state.lanes.len() as u64);
    for (id, lane) in &state.lanes {
        id.encode(out);
        put_numbers(out, [lane.bytes, lane.may_expire.into(), lane.delivered_up_to, lane.ids.serialized_size() as u64]);
        lane.ids.serialize_into(&mut *out).expect("a Vec takes every write");
        put_number(out, lane.delivery_counts.len() as u64);
        for (&id, &count) in &lane.delivery_counts {
            put_numbers(out, [id, count.into()]);
        }
    }
}

fn decode_state(cursor: &mut Cursor<'_>) -> Result<State, Malformed> {
    let (term, index, next_id, clean) = (cursor.number()?, cursor.number()?, cursor.number()?, cursor.number()? != 0);
    let definitions = list(cursor, |cursor| Ok((cursor.text()?.to_owned(), cursor.bytes()?.to_owned())))?;
    let queues = list(cursor, Cursor::number)?;
    let lanes = list(cursor, |cursor| {
        let lane = Lane::decode(cursor)?;
        let (bytes, may_expire, delivered_up_to) = (cursor.number()?, cursor.number()? != 0, cursor.number()?);
        let ids = RoaringTreemap::deserialize_from(cursor.bytes()?).map_err(|_| Malformed("a bitmap is not valid"))?;
        let delivery_counts = list(cursor, |cursor| Ok((cursor.number()?, cursor.number32()?)))?;
        Ok((lane, LaneIndex { ids, bytes, may_expire, delivered_up_to, delivery_counts }))
    })?;
    Ok(State { term, index, next_id, clean, definitions, queues, lanes })
}

/// Parses a count and that many items.
fn list<'a, T, C: FromIterator<T>>(
    cursor: &mut Cursor<'a>,
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<T, Malformed>,
) -> Result<C, Malformed> {
    (0..cursor.number()?).map(|_| item(cursor)).collect()
}
