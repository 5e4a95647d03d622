//! The dispositions that the broker owes. Neighbours with one outcome share a frame, sent once the disk has them.

use pillarbox_core::{Session, SyncQueue, Ticket, Tickets};

use super::transaction::TransactionId;
use crate::fault::{Fault, Result, fault};
use crate::frame;
use crate::types::Writer;
use crate::types::descriptor::*;

/// The receipt of a message whose sender wants no answer. No channel has this number.
pub const NO_RECEIPT: u64 = 1 << 48;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeliveryState {
    Accepted,
    Released,
    Rejected(Fault),
    Declared(TransactionId),
    /// A commit, whose acknowledgements must be on disk too.
    Committed,
    /// What the outcome will be if the transaction commits.
    Provisional(TransactionId, Box<DeliveryState>),
    /// Settles the broker's own deliveries, with the receiver's outcome: the descriptor of one that has no fields.
    Applied(u64),
    /// Not a disposition: it ends the link with this handle.
    Detach(u32, Fault),
}

pub struct Dispositions {
    channel: u16,
    /// Since the last flush.
    open: Vec<Run>,
    sealed: SyncQueue<Run>,
}

struct Run {
    first: u32,
    last: u32,
    state: DeliveryState,
    settled: bool,
}

impl Dispositions {
    pub fn new(channel: u16) -> Self {
        Self { channel, open: Vec::new(), sealed: SyncQueue::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.sealed.is_empty()
    }

    pub fn unconfirmed(&self) -> u64 {
        self.sealed.iter().chain(&self.open).filter(|run| run.state == DeliveryState::Accepted).map(Run::len).sum()
    }

    /// What comes back from the core if a queue refuses this delivery.
    #[inline]
    pub fn receipt(&self, id: u32) -> u64 {
        u64::from(self.channel) << 32 | u64::from(id)
    }

    /// The same as [`Self::add`], without a [`DeliveryState`] to build and compare.
    #[inline(always)]
    pub fn accept(&mut self, id: u32, settled: bool) {
        match self.open.last_mut() {
            Some(run @ Run { state: DeliveryState::Accepted, .. }) if run.leads_to(id, settled) => run.last = id,
            _ => self.add(id, id, DeliveryState::Accepted, settled),
        }
    }

    pub fn add(&mut self, first: u32, last: u32, state: DeliveryState, settled: bool) {
        match self.open.last_mut() {
            Some(run) if run.leads_to(first, settled) && run.state == state => run.last = last,
            _ => self.open.push(Run { first, last, state, settled }),
        }
    }

    pub fn detach(&mut self, handle: u32, fault: Fault) {
        let state = DeliveryState::Detach(handle, fault);
        self.open.push(Run { first: 0, last: 0, state, settled: true });
    }

    /// Follows each flush. `refused` is sorted.
    #[inline]
    pub fn seal(&mut self, tickets: Tickets, refused: &[u64]) {
        if !refused.is_empty() {
            self.reject(refused);
        }
        for run in self.open.drain(..) {
            let ticket = match run.state {
                DeliveryState::Accepted => tickets.messages,
                DeliveryState::Committed | DeliveryState::Applied(_) => tickets.everything,
                _ => Ticket::NONE,
            };
            self.sealed.push(ticket, run);
        }
    }

    pub fn send(&mut self, core: &mut Session, out: &mut Vec<u8>) -> Result {
        while let Some(run) = self.sealed.pop_synced(core)? {
            match &run.state {
                DeliveryState::Accepted => core.counters().confirm_at_once(run.len()),
                DeliveryState::Released => core.counters().publishes.returned += run.len(),
                _ => {}
            }
            match &run.state {
                DeliveryState::Detach(handle, fault) => write_detach(out, self.channel, *handle, true, Some(fault)),
                state => frame::write(out, self.channel, DISPOSITION, |fields| {
                    let as_receiver = !matches!(state, DeliveryState::Applied(_));
                    state.write(fields.boolean(as_receiver).uint(run.first).uint(run.last).boolean(run.settled))
                }),
            }
        }
        Ok(())
    }

    #[cold]
    fn reject(&mut self, refused: &[u64]) {
        let full = DeliveryState::Rejected(fault!(
            ResourceLimitExceeded,
            "a queue is full, or an exchange failed on the message"
        ));
        for run in std::mem::take(&mut self.open) {
            if run.state != DeliveryState::Accepted {
                self.open.push(run);
                continue;
            }
            for id in (0..run.len()).map(|offset| run.first.wrapping_add(offset as u32)) {
                let state = if refused.binary_search(&self.receipt(id)).is_ok() { &full } else { &run.state };
                self.add(id, id, state.clone(), run.settled);
            }
        }
    }
}

impl Run {
    #[inline(always)]
    fn leads_to(&self, id: u32, settled: bool) -> bool {
        self.last.wrapping_add(1) == id && self.settled == settled
    }

    fn len(&self) -> u64 {
        u64::from(self.last.wrapping_sub(self.first)) + 1
    }
}

impl DeliveryState {
    pub fn of_publish(is_accepted: bool) -> Self {
        if is_accepted { Self::Accepted } else { Self::Released }
    }

    fn write<'w, 'b>(&self, writer: &'w mut Writer<'b>) -> &'w mut Writer<'b> {
        match self {
            Self::Accepted | Self::Committed => writer.small_composite(ACCEPTED, |fields| fields),
            Self::Released => writer.small_composite(RELEASED, |fields| fields),
            Self::Applied(outcome) => writer.small_composite(*outcome, |fields| fields),
            Self::Rejected(fault) => writer.composite(REJECTED, |fields| Fault::write(fields, fault)),
            Self::Declared(id) => writer.small_composite(DECLARED, |fields| fields.binary(&id.to_be_bytes())),
            Self::Provisional(id, outcome) => {
                writer.composite(TRANSACTIONAL_STATE, |fields| outcome.write(fields.binary(&id.to_be_bytes())))
            }
            Self::Detach(..) => writer.null(),
        }
    }
}

pub fn write_detach(out: &mut Vec<u8>, channel: u16, handle: u32, closed: bool, fault: Option<&Fault>) {
    frame::write(out, channel, DETACH, |fields| fields.uint(handle).boolean(closed).optional(fault, Fault::write));
}
