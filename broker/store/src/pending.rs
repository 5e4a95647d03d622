//! Appends that wait in memory for the commit thread.

use std::mem;

use crate::batch::Batch;
use crate::changes::Changes;
use crate::frame::{FRAME_HEADER_LEN, FRAME_TARGET};

/// A batch takes no more appends past this size. That bounds a replicated entry, and a copy under the lock.
const BATCH_TARGET: usize = 32 * FRAME_TARGET;
const LARGE_APPEND: usize = 4 * BATCH_TARGET;
/// One buffer is being filled while the other is written.
const KEPT_BUFFERS: usize = 2;

/// What an append was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appended {
    /// The id of its first message. The others follow one by one.
    pub first_message: u64,
    /// Once this is synced, so is every earlier append.
    pub ticket: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// Write what is left, and mark the store as closed in order.
    Close,
    /// Write what is left, and a checkpoint.
    Pause,
    /// Write what is left.
    Abandon,
}

#[derive(Default)]
pub(crate) struct Pending {
    pub batches: Vec<Batch>,
    pub next_id: u64,
    pub ticket: u64,
    /// Someone waits, or soon will, for this ticket.
    pub wanted_ticket: u64,
    /// The compactor would like the open segment sealed, so that it can free or replace it.
    pub roll: bool,
    /// A replica is to lose the batches after this index.
    pub cut: Option<u64>,
    /// With the last ticket that was accepted.
    pub stop: Option<(Stop, u64)>,
    empty: Vec<Batch>,
}

/// The copy of an append that is too large to be copied under the lock, where heartbeats would wait for it.
pub(crate) struct LargeBatch(Option<Batch>);

impl LargeBatch {
    #[inline]
    pub fn of_changes(changes: &Changes) -> Self {
        Self((changes.len() > LARGE_APPEND).then(|| {
            let mut batch = Batch::default();
            batch.bytes.reserve(changes.len() + changes.len() / FRAME_TARGET * 4 * FRAME_HEADER_LEN);
            lay_out(changes, 0, &mut batch);
            batch
        }))
    }

    pub fn of_batch(batch: &Batch) -> Self {
        Self((batch.size() > LARGE_APPEND).then(|| batch.clone()))
    }
}

impl Pending {
    /// Numbers the append and its messages.
    pub fn number(&mut self, changes: &Changes) -> Appended {
        let first_message = self.next_id;
        self.next_id += changes.messages();
        self.ticket += u64::from(!changes.is_empty());
        Appended { first_message, ticket: self.ticket }
    }

    /// Queues the append that was numbered last. Returns how many more bytes there are to write.
    pub fn push(&mut self, changes: &Changes, large: LargeBatch, appended: Appended) -> u64 {
        let (mut batch, before) = match large.0 {
            Some(mut batch) => {
                batch.frames.iter_mut().for_each(|(_, first_id)| *first_id += appended.first_message);
                (batch, 0)
            }
            None => {
                let open = self.batches.pop_if(|batch| batch.bytes.len() < BATCH_TARGET);
                let mut batch = open.or_else(|| self.empty.pop()).unwrap_or_default();
                let before = batch.bytes.len();
                lay_out(changes, appended.first_message, &mut batch);
                (batch, before)
            }
        };
        batch.next_id = self.next_id;
        batch.refers |= changes.refers();
        let added = batch.bytes.len() - before;
        self.batches.push(batch);
        if changes.is_urgent() {
            self.wanted_ticket = appended.ticket;
        }
        added as u64
    }

    /// Queues a copy of a cluster's batch, under the newest ticket. Returns its size.
    pub fn push_batch(&mut self, term: u64, batch: &Batch, large: LargeBatch) -> u64 {
        let mut copy = large.0.unwrap_or_else(|| {
            let mut copy = self.empty.pop().unwrap_or_default();
            copy.bytes.extend_from_slice(&batch.bytes);
            copy.frames.extend_from_slice(&batch.frames);
            copy
        });
        // A batch with no messages may come from a member that does not know the next id.
        copy.frames.iter_mut().for_each(|(_, first_id)| *first_id = self.next_id.max(*first_id));
        self.next_id = self.next_id.max(batch.next_id);
        (copy.next_id, copy.term, self.wanted_ticket) = (self.next_id, Some(term), self.ticket);
        copy.refers = batch.refers;
        self.batches.push(copy);
        batch.size() as u64
    }

    /// Takes back the buffers of written batches, as far as they are worth keeping.
    pub fn reuse(&mut self, written: &mut Vec<Batch>) {
        while self.empty.len() < KEPT_BUFFERS
            && let Some(mut batch) = written.pop_if(|batch| batch.bytes.capacity() <= 2 * BATCH_TARGET)
        {
            batch.bytes.clear();
            batch.frames.clear();
            batch.refers = false;
            self.empty.push(batch);
        }
    }

    pub fn has_buffers(&self) -> bool {
        !self.empty.is_empty()
    }

    pub fn take_buffers(&mut self) -> Vec<Batch> {
        mem::take(&mut self.empty)
    }
}

#[inline]
fn lay_out(changes: &Changes, first_message: u64, batch: &mut Batch) {
    for (piece, messages_before) in changes.pieces() {
        if batch.frames.last().is_none_or(|&(start, _)| batch.bytes.len() - start + piece.len() > FRAME_TARGET) {
            batch.frames.push((batch.bytes.len(), first_message + messages_before));
            batch.bytes.extend_from_slice(&[0; FRAME_HEADER_LEN]);
        }
        batch.bytes.extend_from_slice(piece);
    }
}
