//! Appends that wait in memory for the commit thread.

use std::mem;

use crate::batch::Batch;
use crate::changes::Changes;
use crate::frame::{FRAME_HEADER_LEN, FRAME_TARGET};

/// A batch takes no more appends past this size. That bounds a replicated entry, and a copy under the lock.
const BATCH_TARGET: usize = 32 * FRAME_TARGET;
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
    /// The keeper would like the open segment sealed, so that it can free it.
    pub roll: bool,
    /// A replica is to lose the batches after this index.
    pub cut: Option<u64>,
    /// With the last ticket that was accepted.
    pub stop: Option<(Stop, u64)>,
    empty: Vec<Batch>,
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
    pub fn push(&mut self, changes: &Changes, appended: Appended) -> u64 {
        let open = self.batches.pop_if(|batch| batch.bytes.len() < BATCH_TARGET);
        let mut batch = open.or_else(|| self.empty.pop()).unwrap_or_default();
        let before = batch.bytes.len();
        for (piece, messages_before) in changes.pieces() {
            if batch.frames.last().is_none_or(|&(start, _)| batch.bytes.len() - start + piece.len() > FRAME_TARGET) {
                batch.frames.push((batch.bytes.len(), appended.first_message + messages_before));
                batch.bytes.extend_from_slice(&[0; FRAME_HEADER_LEN]);
            }
            batch.bytes.extend_from_slice(piece);
        }
        batch.next_id = self.next_id;
        let added = batch.bytes.len() - before;
        self.batches.push(batch);
        if changes.is_urgent() {
            self.wanted_ticket = appended.ticket;
        }
        added as u64
    }

    /// Queues a copy of a group's batch, under the newest ticket. Returns its size.
    pub fn push_batch(&mut self, term: u64, batch: &Batch) -> u64 {
        let mut copy = self.empty.pop().unwrap_or_default();
        copy.bytes.extend_from_slice(&batch.bytes);
        // A batch with no messages may come from a member that does not know the next id.
        copy.frames.extend(batch.frames.iter().map(|&(start, first_id)| (start, first_id.max(self.next_id))));
        self.next_id = self.next_id.max(batch.next_id);
        (copy.next_id, copy.term, self.wanted_ticket) = (self.next_id, Some(term), self.ticket);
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
