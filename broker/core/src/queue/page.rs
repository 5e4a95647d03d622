//! A page: a few hundred neighbouring messages, which move between memory and disk together.

use std::collections::VecDeque;
use std::time::Duration;

use super::Entry;
use super::id_runs::IdRuns;
use crate::{Message, SpillId, Storage, StorageError, StoredId, Timestamp};

pub(super) const MAX_COUNT: usize = 512;
const MAX_FOOTPRINT: u64 = 256 << 10;

pub(super) struct Page {
    /// The sum of the messages' sizes.
    pub bytes: u64,
    /// No message here arrived before this.
    pub oldest: Timestamp,
    /// No message's own time to live ends before this.
    pub expiry: Timestamp,
    pub body: Body,
}

pub(super) enum Body {
    InMemory { entries: VecDeque<Entry>, footprint: u64 },
    OnDisk(OnDisk),
}

pub(super) struct OnDisk {
    pub source: Source,
    pub count: u64,
    /// The part of the page's bytes that is in the journal.
    pub stored_bytes: u64,
    /// False for a page found at start-up, whose bytes are known only as part of its lane's.
    pub measured: bool,
    pub loading: bool,
}

/// Where a page's messages are. No two pages have the same source, so it also names the page.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Source {
    /// The persistent messages.
    pub(super) ids: IdRuns,
    /// A copy of the whole page and its length, if it has any transient message.
    pub(super) spill: Option<(SpillId, u32)>,
}

impl Page {
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Self {
        let body = Body::InMemory { entries: VecDeque::new(), footprint: 0 };
        let mut page = Self { bytes: 0, oldest: Timestamp::NEVER, expiry: Timestamp::NEVER, body };
        entries.into_iter().for_each(|entry| page.push(entry));
        page
    }

    /// A page found at start-up. With `may_expire` it is read soon, to learn when its messages do.
    pub fn recovered(ids: &[StoredId], may_expire: bool) -> Self {
        let source = Source { ids: ids.iter().copied().collect(), spill: None };
        let on_disk = OnDisk { source, count: ids.len() as u64, stored_bytes: 0, measured: false, loading: false };
        let expiry = if may_expire { Timestamp::EPOCH } else { Timestamp::NEVER };
        Self { bytes: 0, oldest: Timestamp::EPOCH, expiry, body: Body::OnDisk(on_disk) }
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        matches!(&self.body, Body::InMemory { entries, footprint } if entries.len() < MAX_COUNT && *footprint < MAX_FOOTPRINT)
    }

    /// The page must be in memory.
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        let Body::InMemory { entries, footprint } = &mut self.body else { unreachable!("a page on disk is sealed") };
        self.bytes += entry.message.size();
        self.oldest = self.oldest.min(entry.message.received());
        self.expiry = self.expiry.min(entry.message.expires());
        *footprint += entry.message.footprint();
        entries.push_back(entry);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Entry> {
        let Body::InMemory { entries, footprint } = &mut self.body else { return None };
        let entry = entries.pop_front()?;
        self.bytes -= entry.message.size();
        *footprint -= entry.message.footprint();
        Some(entry)
    }

    #[inline]
    pub fn count(&self) -> u64 {
        match &self.body {
            Body::InMemory { entries, .. } => entries.len() as u64,
            Body::OnDisk(on_disk) => on_disk.count,
        }
    }

    pub fn footprint(&self) -> u64 {
        match &self.body {
            Body::InMemory { footprint, .. } => *footprint,
            Body::OnDisk(_) => 0,
        }
    }

    /// No message here expires before this.
    pub fn due(&self, queue_ttl: Option<Duration>) -> Timestamp {
        self.expiry.min(self.oldest.after(queue_ttl))
    }

    #[inline]
    pub fn first(&self) -> Option<&Entry> {
        if let Body::InMemory { entries, .. } = &self.body { entries.front() } else { None }
    }

    pub fn oldest_if_known(&self) -> Option<Timestamp> {
        (!matches!(self.body, Body::OnDisk(OnDisk { measured: false, .. }))).then_some(self.oldest)
    }

    /// Lets go of the messages, and returns the memory that they took. Persistent ones are in the journal already;
    /// a page with transient ones stays, unless there is somewhere to spill it.
    pub fn evict(&mut self, spill_to: Option<&dyn Storage>) -> u64 {
        let Body::InMemory { entries, footprint } = &self.body else { return 0 };
        let spill = match spill_to {
            _ if entries.iter().all(|entry| entry.stored().is_some()) => None,
            Some(storage) => {
                let encoded = encode(entries, *footprint);
                Some((storage.spill(&encoded), encoded.len() as u32))
            }
            None => return 0,
        };
        let stored_sizes = entries.iter().filter(|entry| entry.stored().is_some()).map(|entry| entry.message.size());
        let freed = *footprint;
        self.body = Body::OnDisk(OnDisk {
            source: Source { ids: entries.iter().filter_map(Entry::stored).collect(), spill },
            count: entries.len() as u64,
            stored_bytes: stored_sizes.sum(),
            measured: true,
            loading: false,
        });
        freed
    }
}

impl Source {
    /// Blocks. What has left the queue meanwhile may be missing.
    pub(crate) fn read(&self, storage: &dyn Storage) -> Result<Vec<Entry>, StorageError> {
        let unreadable = || StorageError("a stored message has an unknown layout".into());
        if let Some((id, _)) = self.spill {
            return storage.read_spilled(id)?.map_or(Ok(Vec::new()), |bytes| decode(&bytes).ok_or_else(unreadable));
        }
        let ids: Vec<_> = self.ids.iter().collect();
        let mut wanted = ids.clone();
        wanted.sort_unstable();
        let mut found = Vec::with_capacity(ids.len());
        storage.read(&wanted, &mut |id, record| found.push((id, Message::from_record(record))))?;
        found.sort_unstable_by_key(|(id, _)| *id);
        // Two publishers may have reached the queue in another order than they reached the journal.
        let places: Vec<_> = ids.iter().filter_map(|id| found.binary_search_by_key(id, |(id, _)| *id).ok()).collect();
        let entry = |place: usize| Some(Entry::new(found[place].1.take()?, found[place].0));
        places.into_iter().map(entry).collect::<Option<_>>().ok_or_else(unreadable)
    }

    pub(super) fn release(&self, storage: &dyn Storage) {
        if let Some((id, len)) = self.spill {
            storage.release_spilled(id, len);
        }
    }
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

fn decode(mut bytes: &[u8]) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    while let Some((stored, rest)) = bytes.split_first_chunk() {
        let (len, rest) = rest.split_first_chunk()?;
        let (record, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        entries.push(Entry::new(Message::from_record(record)?, u64::from_le_bytes(*stored)));
        bytes = rest;
    }
    Some(entries)
}
