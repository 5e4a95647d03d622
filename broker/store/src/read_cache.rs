//! Frames that were read for one queue's page, kept for the pages of the other queues in them.

use std::hint::black_box;
use std::ops::Range;
use std::time::{Duration, Instant};

use ahash::AHashMap;

use crate::collected::Collected;
use crate::header::Name;

/// What nobody has read from for between one and two of these is dropped.
const LIFETIME: Duration = Duration::from_secs(2);

/// A segment, and the offset of some frames in it.
pub(crate) type Key = (Name, u64);

/// Some frames of a segment, and the ids that are wanted from them.
pub(crate) struct Stretch<'a> {
    pub range: Range<u64>,
    pub ids: &'a [u64],
}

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
    /// Visits the messages of the stretches that it has, and takes those off the list.
    pub fn serve(&mut self, name: Name, stretches: &mut Vec<Stretch<'_>>, visit: &mut dyn FnMut(u64, &[u8])) {
        if self.entries.is_empty() {
            return;
        }
        // A page's messages lie far apart. Short loops let the processor wait for many of them at once.
        let entries = Vec::from_iter(stretches.iter().map(|it| self.entries.get(&(name, it.range.start))));
        let (mut found, mut served) = (Vec::new(), Vec::with_capacity(stretches.len()));
        for (stretch, entry) in stretches.iter().zip(entries) {
            let before = found.len();
            found.extend(stretch.ids.iter().map_while(|&id| entry?.messages.find(id)));
            let is_whole = found.len() - before == stretch.ids.len();
            if !is_whole {
                found.truncate(before);
            }
            served.push(is_whole);
        }
        found.iter().for_each(|message| touch(message.payload));
        found.iter().for_each(|message| visit(message.id, message.payload));
        let mut served = served.into_iter();
        for stretch in stretches.extract_if(.., |_| served.next() == Some(true)) {
            self.count_read((name, stretch.range.start), stretch.ids.len());
        }
    }

    fn count_read(&mut self, key: Key, count: usize) {
        let Some(entry) = self.entries.get_mut(&key) else { return };
        (entry.unread, entry.is_used) = (entry.unread.saturating_sub(count), true);
        if entry.unread == 0 {
            self.remove(key);
        }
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

/// Brings the start of a payload into the processor's cache. It fetches the rest of a long one by itself.
#[inline]
fn touch(payload: &[u8]) {
    let last = payload.len().saturating_sub(1);
    black_box([0, 64, 128, 192].map(|offset| payload.get(offset.min(last)).copied()));
}
