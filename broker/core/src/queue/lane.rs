//! The ready messages of one priority, in order, wherever they are kept.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::Entry;
use super::page::{self, Body, Page, Source};
use crate::{Change, LaneId, RecoveredLane, Storage, StoredId, Timestamp};

/// Past this much memory, a lane's persistent messages are left to the journal.
const KEEP_IN_MEMORY: u64 = 8 << 20;
/// Pages at the front that are kept or fetched for consumers, when memory is plentiful and when it is not.
const READ_AHEAD: usize = 6;
const READ_AHEAD_WHEN_SHORT: usize = 2;
/// The pages that one search for expired messages may read or fetch, as the queue is locked meanwhile.
const SWEEP_PAGES: usize = 8;
/// A page whose next message expires within this time is not sent back to disk.
const SOON: Duration = Duration::from_secs(1);

pub(super) struct Lane {
    pub id: LaneId,
    /// Messages that came back, by their old position. All of them precede the pages.
    returned: BTreeMap<u64, Entry>,
    /// None is empty.
    pages: VecDeque<Page>,
    pub count: u64,
    pub bytes: u64,
    pub footprint: u64,
    /// The part of `bytes` in pages that have not been read since start-up.
    unmeasured_bytes: u64,
    /// No message's own time to live ends before this.
    own_expiry: Timestamp,
    last_position: u64,
    /// No stored message above this has been delivered.
    pub delivered_up_to: StoredId,
    /// What `delivered_up_to` and the delivery counts were at start-up.
    recovered: (StoredId, BTreeMap<StoredId, u32>),
}

/// What a lane may do about memory just now.
#[derive(Clone, Copy)]
pub(super) struct Paging<'a> {
    pub short_of_memory: bool,
    /// Absent unless transient messages should go to disk, and can.
    pub spill_to: Option<&'a dyn Storage>,
}

impl Paging<'_> {
    pub fn read_ahead(self) -> usize {
        if self.short_of_memory { READ_AHEAD_WHEN_SHORT } else { READ_AHEAD }
    }
}

/// What it takes to tell whether a message has expired.
#[derive(Clone, Copy)]
pub(super) struct Age {
    pub now: Timestamp,
    pub queue_ttl: Option<Duration>,
}

/// A view of one or more messages, for reading them without taking them.
pub(crate) enum Stretch {
    One(Entry),
    OnDisk(Source),
}

impl Lane {
    pub fn new(id: LaneId) -> Self {
        Self {
            id,
            returned: BTreeMap::new(),
            pages: VecDeque::new(),
            count: 0,
            bytes: 0,
            footprint: 0,
            unmeasured_bytes: 0,
            own_expiry: Timestamp::NEVER,
            last_position: 0,
            delivered_up_to: 0,
            recovered: Default::default(),
        }
    }

    /// After a crash any message may have been delivered.
    pub fn recover(&mut self, mut found: RecoveredLane, clean_stop: bool) {
        // Pages of large messages are shorter, so that reading one does not take too much memory.
        let mean_size = found.bytes / found.count.max(1);
        let per_page = ((256 << 10) / mean_size.max(1)).clamp(1, page::MAX_COUNT as u64) as usize;
        let (mut ids, mut last) = (Vec::with_capacity(per_page), 0);
        loop {
            ids.clear();
            ids.extend(found.ids.by_ref().take(per_page));
            let Some(&highest) = ids.last() else { break };
            last = highest;
            self.count += ids.len() as u64;
            self.pages.push_back(Page::recovered(&ids, found.may_expire));
        }
        (self.bytes, self.unmeasured_bytes) = (found.bytes, found.bytes);
        self.own_expiry = self.pages.front().map_or(Timestamp::NEVER, |page| page.expiry);
        self.delivered_up_to = if clean_stop { found.delivered_up_to } else { last };
        self.recovered = (self.delivered_up_to, found.delivery_counts);
    }

    #[inline]
    pub fn push(&mut self, entry: Entry, paging: Paging<'_>) {
        self.count_in(&entry);
        match self.pages.back_mut() {
            Some(page) if page.has_room() => page.push(entry),
            _ => self.start_page(entry, paging),
        }
    }

    /// `None` if the lane is empty, or its first message is on disk.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        let entry = if self.returned.is_empty() {
            let page = self.pages.front_mut()?;
            let mut entry = page.pop()?;
            if page.count() == 0 {
                self.pages.pop_front();
            }
            self.give_position(&mut entry);
            entry
        } else {
            self.returned.pop_first()?.1
        };
        self.count_out(&entry);
        Some(entry)
    }

    /// What [`Self::pop`] would give.
    #[inline(always)]
    pub fn first(&self) -> Option<&Entry> {
        if self.returned.is_empty() { self.pages.front()?.first() } else { self.returned.values().next() }
    }

    /// Notes where a message stood as it leaves, so that it can go back there.
    #[inline]
    pub fn give_position(&mut self, entry: &mut Entry) {
        self.last_position += 1;
        entry.position = self.last_position;
    }

    pub fn put_back(&mut self, entry: Entry) {
        self.count_in(&entry);
        self.returned.insert(entry.position, entry);
    }

    /// When the first message arrived, if that is known.
    pub fn first_arrival(&self) -> Option<Timestamp> {
        self.first().map(|entry| entry.message.received()).or_else(|| self.pages.front()?.oldest_if_known())
    }

    /// No message expires before this.
    pub fn next_expiry(&self, queue_ttl: Option<Duration>) -> Timestamp {
        if self.count == 0 {
            return Timestamp::NEVER;
        }
        let by_queue = queue_ttl.map(|ttl| self.first_arrival().unwrap_or(Timestamp::EPOCH) + ttl);
        self.own_expiry.min(by_queue.unwrap_or(Timestamp::NEVER))
    }

    /// Asks for those of the first pages that are on disk.
    pub fn fetch_front(&mut self, pages: usize, fetch: &mut impl FnMut(LaneId, Source)) {
        self.pages.iter_mut().take(pages).for_each(|page| request(self.id, page, fetch));
    }

    /// Takes a page that has been read, if it is still wanted. Returns whether it was.
    pub fn install(&mut self, source: &Source, mut entries: Vec<Entry>, age: Age, paging: Paging<'_>) -> bool {
        let is_wanted = |page: &Page| matches!(&page.body, Body::OnDisk(own) if own.loading && own.source == *source);
        let Some(index) = self.pages.iter().position(is_wanted) else { return false };
        let (redelivered_up_to, delivery_counts) = &self.recovered;
        for entry in entries.iter_mut().filter(|entry| entry.stored().is_some()) {
            entry.redelivered = entry.stored <= *redelivered_up_to;
            entry.returns = delivery_counts.get(&entry.stored).copied().unwrap_or(0);
        }
        let old = std::mem::replace(&mut self.pages[index], Page::new(entries));
        let new = &self.pages[index];
        if matches!(&old.body, Body::OnDisk(on_disk) if !on_disk.measured) {
            self.unmeasured_bytes = self.unmeasured_bytes.saturating_sub(new.bytes);
        } else {
            self.bytes = self.bytes - old.bytes + new.bytes;
        }
        self.count = self.count - old.count() + new.count();
        self.footprint += new.footprint();
        self.own_expiry = self.own_expiry.min(new.expiry);
        if new.count() == 0 {
            self.pages.remove(index);
        } else {
            self.footprint -= evict_unless_needed(&mut self.pages[index], index, age, paging);
        }
        true
    }

    /// Takes expired messages out, wherever they stand, and asks for the pages on disk that may hold more.
    /// Returns whether it stopped early and should go on at once.
    pub fn sweep(
        &mut self,
        age @ Age { now, queue_ttl }: Age,
        paging: Paging<'_>,
        expired: &mut Vec<Entry>,
        fetch: &mut impl FnMut(LaneId, Source),
    ) -> bool {
        let first_new = expired.len();
        let is_expired = |entry: &Entry| entry.expires(queue_ttl) <= now;
        expired.extend(self.returned.extract_if(.., |_, entry| is_expired(entry)).map(|(_, entry)| entry));
        let (mut room, mut swept) = (SWEEP_PAGES, 0);
        for (index, page) in self.pages.iter_mut().enumerate().filter(|(_, page)| page.due(queue_ttl) <= now) {
            if let Body::InMemory { entries, .. } = &mut page.body {
                let (gone, kept): (Vec<_>, Vec<_>) = entries.drain(..).partition(is_expired);
                expired.extend(gone);
                *page = Page::new(kept);
                swept += 1;
                self.footprint -= evict_unless_needed(page, index, age, paging);
            } else {
                request(self.id, page, fetch);
            }
            room -= 1;
            if room == 0 {
                break;
            }
        }
        expired[first_new..].iter().for_each(|entry| self.count_out(entry));
        self.pages.retain(|page| page.count() > 0);
        let returned = self.returned.values().map(|entry| entry.message.expires());
        self.own_expiry = returned.chain(self.pages.iter().map(|page| page.expiry)).min().unwrap_or(Timestamp::NEVER);
        room == 0 && swept > 0
    }

    /// Moves pages to disk, last first, until `goal` bytes are free or only the first `keep` are left.
    pub fn shed(&mut self, keep: usize, goal: u64, paging: Paging<'_>) {
        let enough = self.footprint.saturating_sub(goal);
        for page in self.pages.iter_mut().skip(keep).rev() {
            if self.footprint <= enough {
                return;
            }
            self.footprint -= page.evict(paging.spill_to);
        }
    }

    /// Empties the lane, and returns what the journal must forget.
    pub fn clear(&mut self, storage: &dyn Storage) -> Option<Change> {
        let (mut ids, mut bytes) = (Vec::new(), self.unmeasured_bytes);
        let mut in_memory = vec![std::mem::take(&mut self.returned).into_values().collect()];
        for page in std::mem::take(&mut self.pages) {
            match page.body {
                Body::InMemory { entries, .. } => in_memory.push(entries),
                Body::OnDisk(on_disk) => {
                    ids.extend(on_disk.source.ids.iter());
                    bytes += on_disk.stored_bytes;
                    on_disk.source.release(storage);
                }
            }
        }
        for entry in in_memory.into_iter().flatten().filter(|entry| entry.stored().is_some()) {
            ids.push(entry.stored);
            bytes += entry.message.size();
        }
        (self.count, self.bytes, self.footprint, self.unmeasured_bytes) = (0, 0, 0, 0);
        self.own_expiry = Timestamp::NEVER;
        (!ids.is_empty()).then_some(Change::Remove { lane: self.id, ids, bytes })
    }

    /// The lane from its front, each stretch with the number of messages in it.
    pub fn stretches(&self) -> impl Iterator<Item = (u64, Stretch)> {
        let one = |entry: &Entry| (1, Stretch::One(entry.clone()));
        let pages = self.pages.iter().flat_map(move |page| {
            let (entries, on_disk) = match &page.body {
                Body::InMemory { entries, .. } => (Some(entries), None),
                Body::OnDisk(on_disk) => (None, Some((on_disk.count, Stretch::OnDisk(on_disk.source.clone())))),
            };
            entries.into_iter().flatten().map(one).chain(on_disk)
        });
        self.returned.values().map(one).chain(pages)
    }

    #[cold]
    fn start_page(&mut self, entry: Entry, paging: Paging<'_>) {
        let over_share = paging.short_of_memory || self.footprint > KEEP_IN_MEMORY;
        if over_share
            && self.pages.len() > paging.read_ahead()
            && let Some(full) = self.pages.back_mut()
        {
            self.footprint -= full.evict(paging.spill_to);
        }
        self.pages.push_back(Page::new([entry]));
    }

    #[inline]
    fn count_in(&mut self, entry: &Entry) {
        self.count += 1;
        self.bytes += entry.message.size();
        self.footprint += entry.message.footprint();
        self.own_expiry = self.own_expiry.min(entry.message.expires());
    }

    #[inline]
    fn count_out(&mut self, entry: &Entry) {
        self.count -= 1;
        self.bytes = self.bytes.saturating_sub(entry.message.size());
        self.footprint -= entry.message.footprint();
    }
}

/// Sends back to disk a page that was read only to look for expired messages. Returns the memory freed.
fn evict_unless_needed(page: &mut Page, index: usize, age: Age, paging: Paging<'_>) -> u64 {
    let needed = index < READ_AHEAD || page.count() == 0 || page.due(age.queue_ttl) <= age.now + SOON;
    if needed { 0 } else { page.evict(paging.spill_to) }
}

fn request(lane: LaneId, page: &mut Page, fetch: &mut impl FnMut(LaneId, Source)) {
    if let Body::OnDisk(on_disk) = &mut page.body
        && !on_disk.loading
    {
        on_disk.loading = true;
        fetch(lane, on_disk.source.clone());
    }
}
