//! The journal as Raft's log.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Debug;
use std::io;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use openraft::async_runtime::watch::{WatchReceiver, WatchSender};
use openraft::storage::{IOFlushed, RaftLogStorage};
use openraft::type_config::TypeConfigExt;
use openraft::type_config::alias::{LogIdOf, VoteOf, WatchSenderOf};
use openraft::{EntryPayload, LogState, RaftLogReader};
use parking_lot::Mutex;
use pillarbox_store::{Batch, Outline};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::{Shared, Transition};
use crate::history::{History, TERMS};
use crate::metadata::{self, BatchId};
use crate::raft::{Entry, Proposal, Types, batch_of, entry, index_of};
use crate::runtime::{self, Task, work_on};

/// The newest batches stay in memory, up to this size, until every member has them.
const CACHE_BYTES: u64 = 16 << 20;
/// A request to a follower holds about this much, and at least one batch.
pub(super) const SEND_BYTES: u64 = 1 << 20;
/// A batch counts as at least this, so that a limit on bytes also bounds the memory for their slots.
const LEAST_BYTES: u64 = 512;

#[derive(Clone)]
pub(crate) struct Log {
    shared: Arc<Shared>,
    pub slots: Arc<Mutex<LogIndex>>,
    /// The last index that would survive a power cut here.
    pub synced: WatchSenderOf<Types, u64>,
    flushes: mpsc::UnboundedSender<(Task<()>, u64, IOFlushed<Types>)>,
}

/// What is known of the log without reading it.
#[derive(Default)]
pub(crate) struct LogIndex {
    /// The batch before the first, unless the member has nothing at all.
    purged: Option<BatchId>,
    purged_bytes: u64,
    /// The term of each batch, and the size of the log up to its end.
    slots: VecDeque<(u64, u64)>,
    notes: BTreeMap<u64, Arc<Batch>>,
    /// The last batches.
    cache: VecDeque<Arc<Batch>>,
    pub history: History,
}

impl Log {
    pub fn new(shared: Arc<Shared>, outline: &Outline) -> io::Result<Self> {
        let last = BatchId::last_of(outline).1;
        let (purged, history) = ((last > 0).then_some(BatchId(outline.term, outline.index)), History::of(outline)?);
        let mut slots = LogIndex { purged, history, ..LogIndex::default() };
        for summary in &outline.tail {
            let note = summary.note.as_ref().map(|(key, value)| Arc::new(Batch::of_note(key, value)));
            slots.push(summary.term, summary.size, note);
        }
        let (flushes, mut waiting) = mpsc::unbounded_channel::<(Task<()>, u64, IOFlushed<Types>)>();
        let (synced, _) = Types::watch_channel(last);
        let told = synced.clone();
        runtime::spawn(async move {
            while let Some((sync, index, callback)) = waiting.recv().await {
                callback.io_completed(sync.await.inspect(|()| _ = told.send_if_different(index)));
            }
        });
        Ok(Self { shared, slots: Arc::new(Mutex::new(slots)), synced, flushes })
    }

    pub fn synced(&self) -> u64 {
        *self.synced.borrow_watched()
    }

    /// Waits until every append so far is synced and reported.
    pub async fn settle(&self) -> io::Result<()> {
        let last = self.slots.lock().last_index();
        self.shared.journal.synced().await?;
        self.synced.subscribe().wait_until_ge(&last).await.map(drop).map_err(io::Error::other)
    }

    /// The journal has been replaced by one that ends with `last`.
    pub fn restart_after(&self, last: BatchId, history: History) {
        *self.slots.lock() = LogIndex { purged: Some(last), history, ..LogIndex::default() };
        self.synced.send_if_different(last.1);
    }
}

impl LogIndex {
    pub fn purged_index(&self) -> u64 {
        self.purged.map_or(0, |id| id.1)
    }

    pub fn last_index(&self) -> u64 {
        self.purged_index() + self.slots.len() as u64
    }

    pub fn last(&self) -> BatchId {
        self.id_at(self.last_index()).unwrap_or_default()
    }

    pub fn id_at(&self, index: u64) -> Option<BatchId> {
        match index.checked_sub(self.purged_index())? {
            0 => self.purged,
            after => self.slots.get(after as usize - 1).map(|&(term, _)| BatchId(term, index)),
        }
    }

    /// The size of the batches after `index`, as far as they are not purged.
    pub fn bytes_after(&self, index: u64) -> u64 {
        self.bytes_through(u64::MAX) - self.bytes_through(index)
    }

    /// The lowest index after which at most `bytes` follow.
    pub fn index_keeping(&self, bytes: u64) -> u64 {
        let start = self.bytes_through(u64::MAX).saturating_sub(bytes);
        let dropped = if start > self.purged_bytes { self.slots.partition_point(|slot| slot.1 < start) + 1 } else { 0 };
        self.purged_index() + dropped as u64
    }

    /// As many of the first of these batches as go into one request, and the batches themselves if they are cached.
    pub fn some_of(&self, Range { start: first, end }: Range<u64>) -> (Vec<BatchId>, Option<Vec<Arc<Batch>>>) {
        if first <= self.purged_index() {
            return (Vec::new(), None);
        }
        let (uncached, before) = (self.last_uncached(), self.bytes_through(first - 1));
        let end = if first <= uncached { end.min(uncached + 1) } else { end };
        let indexes = (first..end).take_while(|index| self.bytes_through(index - 1) - before < SEND_BYTES);
        let ids: Vec<_> = indexes.map_while(|index| self.id_at(index)).collect();
        let skipped = first.checked_sub(uncached + 1).map(|count| count as usize);
        let cached = skipped.map(|count| self.cache.iter().skip(count).take(ids.len()).cloned().collect());
        (ids, cached)
    }

    /// The batch for an entry that is to be appended. A term's first entry becomes the note of its start.
    fn next_batch(&self, entry: &Entry) -> io::Result<Arc<Batch>> {
        let BatchId(term, index) = entry.log_id.into();
        if index != self.last_index() + 1 || self.purged.is_none() {
            return Err(io::Error::other(format!("batch {index} does not follow the log")));
        }
        let begun = matches!(entry.payload, EntryPayload::Blank).then(|| self.history.beginning(term, self.last()));
        Ok(begun.flatten().map_or_else(|| batch_of(entry), |begun| Arc::new(metadata::note(TERMS, &begun))))
    }

    fn bytes_through(&self, index: u64) -> u64 {
        let count = index.min(self.last_index()).saturating_sub(self.purged_index()) as usize;
        count.checked_sub(1).map_or(self.purged_bytes, |last| self.slots[last].1)
    }

    fn push(&mut self, term: u64, size: u64, note: Option<Arc<Batch>>) {
        self.slots.push_back((term, self.bytes_through(u64::MAX) + size.max(LEAST_BYTES)));
        let index = self.last_index();
        self.notes.extend(note.map(|note| (index, note)));
    }

    fn last_uncached(&self) -> u64 {
        self.last_index() - self.cache.len() as u64
    }

    fn keep_cached(&mut self, count: u64) {
        self.cache.drain(..self.cache.len().saturating_sub(count as usize));
    }
}

impl RaftLogReader<Types> for Log {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<Entry>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let slots = self.slots.lock();
        let first = match range.start_bound() {
            Bound::Included(&index) | Bound::Excluded(&index) => index.max(slots.purged_index() + 1),
            Bound::Unbounded => slots.purged_index() + 1,
        };
        let indexes = (first..).skip_while(|index| *index == first && !range.contains(index));
        let ids = indexes.take_while(|index| range.contains(index)).map_while(|index| slots.id_at(index));
        ids.map(|id| match slots.notes.get(&id.1) {
            Some(note) => entry(id, note.clone()),
            None => Ok(Entry { log_id: id.into(), payload: EntryPayload::Normal(Proposal::default()) }),
        })
        .collect()
    }

    /// Only replication calls this, so only this gives the batches themselves.
    async fn limited_get_log_entries(&mut self, first: u64, end: u64) -> io::Result<Vec<Entry>> {
        let (ids, cached) = self.slots.lock().some_of(first..end);
        let batches: Vec<Arc<Batch>> = match (cached, ids.last()) {
            (Some(cached), _) => cached,
            (None, None) => Vec::new(),
            (None, Some(&last)) => {
                let read = self.shared.journal.batches(first, last.1).await;
                // The log may have been purged, cut or replaced during the read.
                let slots = self.slots.lock();
                if first <= slots.purged_index() || slots.id_at(last.1) != Some(last) {
                    return Ok(Vec::new());
                }
                read?.into_iter().map(Arc::new).collect()
            }
        };
        ids.into_iter().zip(batches).map(|(id, batch)| entry(id, batch)).collect()
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        Ok(Some(self.shared.vote_state().ballot.into()))
    }
}

impl RaftLogStorage<Types> for Log {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let slots = self.slots.lock();
        let last_log_id = slots.id_at(slots.last_index()).map(Into::into);
        Ok(LogState { last_purged_log_id: slots.purged.map(Into::into), last_log_id })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &VoteOf<Types>) -> io::Result<()> {
        // This comes before any batch of another leader, which the broker must never read as its own.
        self.shared.end_term("another member is taking the lead");
        self.shared.begin_voting(vote.leader_id.term);
        self.settle().await?;
        self.shared.change_vote_state(|vote_state| vote_state.ballot = vote.clone().into()).await?;
        self.shared.volatile.lock().candidacy.voted = Some(Instant::now());
        Ok(())
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = Entry> + Send,
        I::IntoIter: Send,
    {
        for entry in entries {
            let (BatchId(term, index), journal) = (entry.log_id.into(), self.shared.journal.clone());
            let batch = self.slots.lock().next_batch(&entry)?;
            let written = batch.clone();
            let write = move || {
                journal.append(term, &written);
                Ok(())
            };
            work_on(batch.size(), write).await?;
            let mut slots = self.slots.lock();
            if let Some((TERMS, value)) = batch.note() {
                slots.history = metadata::decode(value)?;
            }
            slots.push(term, batch.size() as u64, batch.note().is_some().then(|| batch.clone()));
            slots.cache.push_back(batch);
            if let EntryPayload::Normal(Proposal { placed: Some(placed), .. }) = entry.payload {
                // The term may have ended.
                let _ = placed.send(index);
            }
        }
        let mut slots = self.slots.lock();
        let recent = slots.last_index() - slots.index_keeping(CACHE_BYTES);
        slots.keep_cached(recent.max(1));
        let flush = (self.shared.journal.synced(), slots.last_index(), callback);
        self.flushes.send(flush).map_err(|_| io::Error::other("the member has stopped"))
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        self.settle().await?;
        let index = {
            let mut slots = self.slots.lock();
            let index = index_of(last).clamp(slots.purged_index(), slots.last_index());
            let committed = self.shared.marks.lock().committed;
            if index < committed.1 && slots.id_at(committed.1) == Some(committed) {
                self.shared.withdraw(Transition::SetAside(self.shared.vote_state().ballot.member));
                return Err(io::Error::other("the leader lacks a batch that was committed"));
            }
            slots.history = slots.history.through(index);
            let (kept, cached) = (index - slots.purged_index(), index.saturating_sub(slots.last_uncached()));
            slots.slots.truncate(kept as usize);
            slots.cache.truncate(cached as usize);
            slots.notes.split_off(&(index + 1));
            index
        };
        self.synced.send_if_different(index);
        self.shared.journal.cut_after(index).await
    }

    async fn purge(&mut self, last: LogIdOf<Types>) -> io::Result<()> {
        let mut slots = self.slots.lock();
        if last.index > slots.purged_index() {
            let count = (last.index - slots.purged_index()).min(slots.slots.len() as u64);
            slots.purged_bytes = slots.bytes_through(last.index);
            slots.slots.drain(..count as usize);
            slots.purged = Some(last.into());
            slots.notes = slots.notes.split_off(&(last.index + 1));
            let left = slots.slots.len() as u64;
            slots.keep_cached(left);
            self.shared.journal.release(last.index);
        }
        Ok(())
    }
}
