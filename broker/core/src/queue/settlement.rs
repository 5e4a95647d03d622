//! What a consumer decided about a batch of deliveries, gathered without the queue's lock.

use super::{DeliveryHistory, Entry, Queue, note_removal};
use crate::storage::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Acknowledged,
    /// Back to its place in the queue.
    Requeued,
    /// The same, but it does not count against a delivery limit.
    Released,
    /// Dead-lettered, or dropped if the queue has nowhere to send it.
    Rejected,
}

#[derive(Default)]
pub(crate) struct Settlement {
    pub(super) acknowledged: u32,
    pub(super) purged: u32,
    /// For the acknowledged and purged messages that were stored.
    pub(super) removals: Vec<Change>,
    pub(super) requeued: Vec<Entry>,
    pub released: Vec<Entry>,
    pub(super) rejected: Vec<Entry>,
    /// Its own requeues that another settlement carries, less those that it carries for others.
    pub(super) lent: i32,
}

impl Settlement {
    #[inline(always)]
    pub fn add(&mut self, queue: &Queue, entry: Entry, outcome: Outcome) {
        match outcome {
            Outcome::Acknowledged => {
                self.acknowledged += 1;
                note_removal(&mut self.removals, queue, &entry);
            }
            Outcome::Requeued => self.requeued.push(entry),
            Outcome::Released => {
                self.released.push(Entry { history: DeliveryHistory::new(entry.history.returns(), true), ..entry })
            }
            Outcome::Rejected => self.rejected.push(entry),
        }
    }

    /// For a message that an administrator discards.
    pub fn purge(&mut self, queue: &Queue, entry: Entry) {
        self.purged += 1;
        note_removal(&mut self.removals, queue, &entry);
    }

    /// The deliveries of its own subscription that it settles.
    #[inline]
    pub fn count(&self) -> u32 {
        let others = self.requeued.len() + self.released.len() + self.rejected.len();
        (self.acknowledged + self.purged + others as u32).wrapping_add_signed(self.lent)
    }

    pub fn has_requeues(&self) -> bool {
        !self.requeued.is_empty()
    }

    /// Takes over the requeues of another settlement for the same queue.
    pub fn carry_requeues_of(&mut self, other: &mut Self) {
        let count = other.requeued.len() as i32;
        self.requeued.append(&mut other.requeued);
        self.lent -= count;
        other.lent += count;
    }
}
