//! Replies go out in the order of their commands, so one that waits for the disk holds back those after it.

use std::collections::VecDeque;

use pillarbox_core::{Error, Session, Ticket};

use crate::refusal::Refusal;

#[derive(Default)]
pub struct Replies {
    bytes: Vec<u8>,
    /// Where the replies are cut: each ticket holds back all from its offset on.
    gates: VecDeque<(u64, Ticket)>,
    released: u64,
}

impl Replies {
    /// What is added from now on waits for the ticket.
    pub fn wait_for(&mut self, ticket: Ticket) {
        if ticket != Ticket::NONE {
            self.gates.push_back((self.released + self.bytes.len() as u64, ticket));
        }
    }

    pub fn add(&mut self, pieces: &[&[u8]]) {
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
    }

    pub fn refuse(&mut self, refusal: &Refusal) {
        refusal.write(&mut self.bytes);
    }

    pub fn shrink(&mut self) {
        self.bytes.shrink_to_fit();
    }

    pub fn held(&self) -> usize {
        self.bytes.len()
    }

    /// Moves to `out` all that is not held back.
    pub fn release(&mut self, session: Option<&Session>, out: &mut Vec<u8>) -> Result<(), Error> {
        while let (Some(session), Some(&(_, ticket))) = (session, self.gates.front())
            && session.poll_synced(ticket)?.is_ready()
        {
            self.gates.pop_front();
        }
        let free = self.gates.front().map_or(self.bytes.len(), |(offset, _)| (offset - self.released) as usize);
        out.extend(self.bytes.drain(..free));
        self.released += free as u64;
        Ok(())
    }
}
