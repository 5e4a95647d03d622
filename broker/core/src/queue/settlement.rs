//! What a consumer decided about a batch of deliveries, gathered without the queue's lock.

use super::{Entry, Queue};
use crate::Change;
use crate::work::note_removal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Acknowledged,
    /// Back to its place in the queue.
    Requeued,
    /// Dead-lettered, or dropped if the queue has nowhere to send it.
    Rejected,
}

#[derive(Default)]
pub(crate) struct Settlement {
    pub(super) acknowledged: u32,
    /// For the acknowledged messages that were stored.
    pub(super) removals: Vec<Change>,
    pub(super) requeued: Vec<Entry>,
    pub(super) rejected: Vec<Entry>,
}

impl Settlement {
    #[inline]
    pub fn add(&mut self, queue: &Queue, entry: Entry, outcome: Outcome) {
        match outcome {
            Outcome::Acknowledged => {
                self.acknowledged += 1;
                note_removal(&mut self.removals, queue, &entry);
            }
            Outcome::Requeued => self.requeued.push(entry),
            Outcome::Rejected => self.rejected.push(entry),
        }
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.acknowledged + (self.requeued.len() + self.rejected.len()) as u32
    }
}
