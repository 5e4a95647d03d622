//! The queues to which a connection's recent keys led, on one exchange.

use pillarbox_collections::same;
use smallvec::SmallVec;

use crate::routing::Route;
use crate::shard::{Slot, Work};

/// A new key replaces the one in its place, so a miss costs no allocation.
const CACHED_KEYS: usize = 64;

pub(super) struct RouteCache {
    entries: Vec<Entry>,
    current: usize,
    hasher: ahash::RandomState,
}

#[derive(Clone, Default)]
struct Entry {
    valid: bool,
    key: Vec<u8>,
    slots: SmallVec<[Slot; 4]>,
}

impl RouteCache {
    pub fn new() -> Self {
        Self { entries: vec![Entry::default()], current: 0, hasher: ahash::RandomState::new() }
    }

    /// Whether the current entry is this key's.
    #[inline(always)]
    pub fn holds(&self, key: &[u8]) -> bool {
        let entry = &self.entries[self.current];
        entry.valid && same(&entry.key, key)
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.entries[self.current].slots
    }

    /// Makes the entry in which this key belongs the current one.
    #[inline(always)]
    pub fn seek(&mut self, key: &[u8]) {
        // A connection that only ever uses one key never pays for the whole cache.
        if self.entries.len() > 1 || self.entries[0].valid {
            if self.entries.len() < CACHED_KEYS {
                self.entries.resize_with(CACHED_KEYS, Entry::default);
            }
            self.current = self.hasher.hash_one(key) as usize % CACHED_KEYS;
        }
    }

    /// Replaces the current entry. A route that depends on more than its key serves for one message only.
    #[inline(always)]
    pub fn fill(&mut self, key: &[u8], route: &Route<'_>, work: &mut Work) {
        let entry = &mut self.entries[self.current];
        entry.valid = route.by_key_alone;
        if entry.valid {
            key.clone_into(&mut entry.key);
        }
        entry.slots.clear();
        route.queues.iter().for_each(|queue| entry.slots.push(work.slot_for(queue)));
    }
}
