//! Where a page's messages are while it is on disk, and all that the disk does not know about them.

use std::collections::VecDeque;

use super::id_runs::IdRuns;
use super::{Entry, Past};
use crate::{Message, SpillId, Storage, StorageError, StoredId};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Source {
    /// The persistent messages.
    pub(super) ids: IdRuns,
    /// A copy of the whole page and its length, if it has any transient message.
    spill: Option<(SpillId, u32)>,
    positions: IdRuns,
    /// How many neighbours share each past. Empty if none has been delivered.
    pasts: Box<[(u32, Past)]>,
}

impl Source {
    /// For messages that the journal holds, which stand side by side from `first_position`.
    pub(super) fn recovered(ids: &[StoredId], first_position: u64, past: impl Fn(StoredId) -> Past) -> Self {
        Self {
            ids: ids.iter().copied().collect(),
            spill: None,
            positions: (first_position..).take(ids.len()).collect(),
            pasts: runs_of(ids.iter().map(|&id| past(id))),
        }
    }

    /// Persistent messages are in the journal already. `None` if there are others, and nowhere to spill them.
    pub(super) fn write(entries: &VecDeque<Entry>, size_hint: u64, spill_to: Option<&dyn Storage>) -> Option<Self> {
        let spill = if entries.iter().all(|entry| entry.stored().is_some()) {
            None
        } else {
            let (storage, encoded) = (spill_to?, encode(entries, size_hint));
            Some((storage.spill(&encoded), encoded.len() as u32))
        };
        Some(Self {
            ids: entries.iter().filter_map(Entry::stored).collect(),
            spill,
            positions: entries.iter().map(|entry| entry.position).collect(),
            pasts: runs_of(entries.iter().map(|entry| entry.past)),
        })
    }

    /// Blocks. What has left the queue meanwhile may be missing.
    pub(crate) fn read(&self, storage: &dyn Storage) -> Result<Vec<Entry>, StorageError> {
        let found = match self.spill {
            Some((id, _)) => storage.read_spilled(id)?.map_or(Some(Vec::new()), |bytes| decode(&bytes)),
            None => self.read_journal(storage)?,
        };
        let found = found.ok_or_else(|| StorageError("a stored message has an unknown layout".into()))?;
        let mut pasts = self.pasts.iter().flat_map(|&(count, past)| std::iter::repeat_n(past, count as usize));
        let complete = |(entry, position): (Option<Entry>, u64)| {
            let past = pasts.next().unwrap_or_default();
            Some(Entry { position, past, ..entry? })
        };
        Ok(found.into_iter().zip(self.positions.iter()).filter_map(complete).collect())
    }

    pub(super) fn first_position(&self) -> u64 {
        self.positions.iter().next().unwrap_or_default()
    }

    pub(super) fn release(&self, storage: &dyn Storage) {
        if let Some((id, len)) = self.spill {
            storage.release_spilled(id, len);
        }
    }

    fn read_journal(&self, storage: &dyn Storage) -> Result<Option<Vec<Option<Entry>>>, StorageError> {
        let mut wanted: Vec<_> = self.ids.iter().collect();
        wanted.sort_unstable();
        let mut found = Vec::with_capacity(wanted.len());
        storage.read(&wanted, &mut |id, record| found.push((id, Message::from_record(record))))?;
        found.sort_unstable_by_key(|(id, _)| *id);
        // Two publishers may have reached the queue in another order than they reached the journal.
        let entry = |id| match found.binary_search_by_key(&id, |(id, _)| *id) {
            Ok(place) => Some(Some(Entry::new(found[place].1.take()?, id))),
            Err(_) => Some(None),
        };
        Ok(self.ids.iter().map(entry).collect())
    }
}

fn runs_of(pasts: impl Iterator<Item = Past>) -> Box<[(u32, Past)]> {
    let mut runs: Vec<(u32, Past)> = Vec::new();
    for past in pasts {
        match runs.last_mut() {
            Some((count, last)) if *last == past => *count += 1,
            _ => runs.push((1, past)),
        }
    }
    runs.pop_if(|(_, last)| *last == Past::default());
    runs.into()
}

fn encode(entries: &VecDeque<Entry>, size_hint: u64) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_hint as usize);
    for entry in entries {
        entry.message.with_record(|pieces| {
            bytes.extend_from_slice(&entry.stored.to_le_bytes());
            bytes.extend_from_slice(&(pieces.iter().map(|piece| piece.len() as u32).sum::<u32>()).to_le_bytes());
            pieces.iter().for_each(|piece| bytes.extend_from_slice(piece));
        });
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> Option<Vec<Option<Entry>>> {
    let mut entries = Vec::new();
    while let Some((stored, rest)) = bytes.split_first_chunk() {
        let (len, rest) = rest.split_first_chunk()?;
        let (record, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        entries.push(Some(Entry::new(Message::from_record(record)?, u64::from_le_bytes(*stored))));
        bytes = rest;
    }
    Some(entries)
}
