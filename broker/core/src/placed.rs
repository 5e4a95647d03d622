//! Publishing a batch that has been checked whole, for callers that report on each of its messages.

use crate::{Error, Message, Prepared, Session, Ticket};

/// What became of one published message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    pub queues: usize,
    /// How many of those were full.
    pub refused: usize,
}

impl Session {
    /// [`Self::prepare`] for a link. A dead letter that it brings may be back to be retried, so it is no duplicate.
    pub fn prepare_forwarded(&mut self, message: Message) -> Result<Prepared, Error> {
        let mut prepared = self.prepare(message)?;
        if self.broker().view(&prepared.message).has_died() && !self.is_kept(&prepared.message) {
            prepared.keep_to(|_| true);
        }
        Ok(prepared)
    }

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
