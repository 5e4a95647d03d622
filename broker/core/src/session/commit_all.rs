//! Publishing a batch that has been checked whole, for callers that report on each of its messages.

use super::{Prepared, Session};
use crate::storage::Ticket;

/// What became of one published message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    pub queues: usize,
    /// How many of those were full.
    pub refused: usize,
}

impl Session {
    /// Commits and flushes, so nothing else may be waiting for a flush. The ticket covers all the messages.
    pub fn commit_all(&mut self, messages: Vec<Prepared>) -> (Vec<Placed>, Ticket) {
        let mut placed = Vec::with_capacity(messages.len());
        for (message, receipt) in messages.into_iter().zip(0..) {
            placed.push(Placed { queues: message.queue_count(), refused: 0 });
            self.commit(message, receipt);
        }
        let mut refused = Vec::new();
        let ticket = self.flush(&mut refused).messages;
        refused.into_iter().for_each(|receipt| placed[receipt as usize].refused += 1);
        (placed, ticket)
    }
}
