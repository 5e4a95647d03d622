//! What a client may hear only once the journal has synced.

use std::collections::VecDeque;

use pillarbox_message::Error;

use crate::session::Session;
use crate::storage::Ticket;

/// Items leave in the order in which they came, each once the disk has its ticket.
pub struct SyncQueue<T>(VecDeque<(Ticket, T)>);

impl<T> Default for SyncQueue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> SyncQueue<T> {
    #[inline]
    pub fn push(&mut self, ticket: Ticket, item: T) {
        self.0.push_back((ticket, item));
    }

    /// If the oldest item must still wait, the connection is woken when that is over.
    #[inline]
    pub fn pop_synced(&mut self, session: &Session) -> Result<Option<T>, Error> {
        match self.0.front() {
            Some(&(ticket, _)) if session.poll_synced(ticket)?.is_ready() => Ok(self.0.pop_front().map(|own| own.1)),
            _ => Ok(None),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }
}

/// Replies go out in the order of their commands, so one that waits for the disk holds back those after it.
#[derive(Default)]
pub struct Replies {
    bytes: Vec<u8>,
    /// Each ticket holds back all from this offset on. Offsets count from the connection's first reply.
    barriers: SyncQueue<u64>,
    released: u64,
}

impl Replies {
    /// What is added from now on waits for the ticket.
    #[inline]
    pub fn wait_for(&mut self, ticket: Ticket) {
        if ticket != Ticket::NONE {
            self.barriers.push(ticket, self.released + self.bytes.len() as u64);
        }
    }

    /// To append to.
    #[inline]
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    #[inline]
    pub fn add(&mut self, pieces: &[&[u8]]) {
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
    }

    /// The bytes that have yet to go out.
    #[inline]
    pub fn held(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn is_waiting(&self) -> bool {
        !self.barriers.is_empty()
    }

    pub(super) fn shrink(&mut self) {
        self.bytes.shrink_to_fit();
    }

    /// Moves to `out` all that is not held back.
    #[inline]
    pub(super) fn release(&mut self, session: Option<&Session>, out: &mut Vec<u8>) -> Result<(), Error> {
        if self.bytes.is_empty() && !self.is_waiting() {
            return Ok(());
        }
        while session.map_or(Ok(None), |session| self.barriers.pop_synced(session))?.is_some() {}
        let free = self.barriers.iter().next().map_or(self.bytes.len(), |offset| (offset - self.released) as usize);
        out.extend(self.bytes.drain(..free));
        self.released += free as u64;
        Ok(())
    }
}
