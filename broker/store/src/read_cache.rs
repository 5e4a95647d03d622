//! Frames that were read for one queue's page, kept for the pages of the other queues in them.

use std::time::{Duration, Instant};

use ahash::AHashMap;

use crate::collected::Collected;
use crate::header::Name;

/// What nobody has read from for between one and two of these is dropped.
const LIFETIME: Duration = Duration::from_secs(2);

/// A segment, and the offset of some frames in it.
pub(crate) type Key = (Name, u64);

/// A full cache takes nothing more. Pages pass over the same frames in turn, so evicting the oldest would never hit.
#[derive(Default)]
pub(crate) struct ReadCache {
    entries: AHashMap<Key, Entry>,
    pub bytes: u64,
    swept: Option<Instant>,
}

struct Entry {
    messages: Collected,
    /// Once each has been read, nobody is likely to come again.
    unread: usize,
    is_used: bool,
}

impl ReadCache {
    /// Visits `ids` if it has them all, and returns whether it did.
    pub fn serve(&mut self, key: Key, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> bool {
        let Some(entry) = self.entries.get_mut(&key) else { return false };
        if !ids.iter().all(|&id| entry.messages.find(id).is_some()) {
            return false;
        }
        ids.iter().filter_map(|&id| entry.messages.find(id)).for_each(|message| visit(message.id, message.payload));
        (entry.unread, entry.is_used) = (entry.unread.saturating_sub(ids.len()), true);
        if entry.unread == 0 {
            self.remove(key);
        }
        true
    }

    pub fn insert(&mut self, key: Key, messages: Collected, unread: usize) {
        self.remove(key);
        self.bytes += messages.footprint();
        self.entries.insert(key, Entry { messages, unread, is_used: true });
    }

    pub fn expire(&mut self, now: Instant) {
        if self.swept.is_none_or(|swept| now >= swept + LIFETIME) {
            self.entries.retain(|_, entry| std::mem::take(&mut entry.is_used));
            self.entries.shrink_to_fit();
            (self.bytes, self.swept) = (self.entries.values().map(|entry| entry.messages.footprint()).sum(), Some(now));
        }
    }

    fn remove(&mut self, key: Key) {
        self.bytes -= self.entries.remove(&key).map_or(0, |entry| entry.messages.footprint());
    }
}
