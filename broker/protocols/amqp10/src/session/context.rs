//! What all the sessions of a connection share.

use std::collections::HashMap;

use pillarbox_core::{SubscriptionKey, Timestamp};

use super::Transactions;
use super::management::Request;
use crate::fault::{Result, fault};
use crate::frame;
use crate::handshake::Negotiated;
use crate::message::Preamble;

pub struct Context {
    pub core: pillarbox_core::Session,
    pub negotiated: Negotiated,
    pub now: Timestamp,
    /// Memory or the disk is short, so senders get no credit.
    pub alarmed: bool,
    /// The costly steps of this turn.
    pub slow_steps: usize,
    /// Half-received and half-sent messages, and open transactions.
    pub buffered: u64,
    pub next_credit_check: Timestamp,
    /// It has just come, and is answered before the next frame is read.
    pub request: Option<Box<Request>>,
    pub(super) transactions: Transactions,
    /// The link of each subscription.
    pub(super) handles: HashMap<SubscriptionKey, u32>,
    /// Numbers links, as handles are reused.
    pub(super) last_serial: u64,
    pub(super) links: usize,
    /// Where a message is put together on its way in.
    pub(super) scratch: Vec<u8>,
    pub(super) preamble: Preamble,
}

impl Context {
    pub fn new(core: pillarbox_core::Session, negotiated: Negotiated) -> Self {
        Self {
            core,
            negotiated,
            now: Timestamp::EPOCH,
            alarmed: false,
            slow_steps: 0,
            buffered: 0,
            next_credit_check: Timestamp::NEVER,
            request: None,
            transactions: Transactions::default(),
            handles: HashMap::new(),
            last_serial: 0,
            links: 0,
            scratch: Vec::new(),
            preamble: Preamble::default(),
        }
    }

    pub fn start_turn(&mut self, now: Timestamp, alarmed: bool) {
        (self.now, self.alarmed, self.slow_steps) = (now, alarmed, 0);
    }

    pub fn has_consumers(&self) -> bool {
        !self.handles.is_empty()
    }

    #[inline]
    pub fn has_discharge(&self) -> bool {
        self.transactions.discharge.is_some()
    }

    pub fn rest(&mut self) {
        (self.scratch, self.preamble) = Default::default();
    }

    /// Lets go of the room that one large message took.
    pub(super) fn trim_scratch(&mut self) {
        if self.scratch.capacity() > 2 * frame::MAX_SIZE {
            self.scratch = Vec::new();
        }
    }

    pub(super) fn check_buffered(&self) -> Result {
        let most = self.core.server().limits().most_buffered(frame::MAX_SIZE);
        if self.buffered > most {
            return Err(fault!(
                ResourceLimitExceeded,
                "open transactions and unfinished messages take over {most} bytes"
            ));
        }
        Ok(())
    }
}
