//! Publisher confirms: one `basic.ack` for each batch, once the journal has synced it.

use std::collections::VecDeque;

use pillarbox_core::{Session, SyncQueue, Ticket};

use super::{Channel, Context, Mode};
use crate::exception::{Result, exception};
use crate::frame;
use crate::method::MethodId;
use crate::wire::Reader;

const SEQUENCE_BITS: u32 = 48;

/// Says whose message a queue refused. It travels through the core as one number.
pub struct Receipt {
    pub channel: u16,
    pub sequence: u64,
}

impl From<u64> for Receipt {
    fn from(packed: u64) -> Self {
        Self { channel: (packed >> SEQUENCE_BITS) as u16, sequence: packed & ((1 << SEQUENCE_BITS) - 1) }
    }
}

#[derive(Default)]
pub(super) struct Confirms {
    // The sequence numbers of the last message to be published, flushed and answered.
    published: u64,
    flushed: u64,
    answered: u64,
    /// The last sequence number of each batch that waits for the disk.
    waiting: SyncQueue<u64>,
    /// Ascending.
    refused: VecDeque<u64>,
}

impl Confirms {
    #[inline]
    pub fn next_receipt(&mut self, channel: u16) -> u64 {
        self.published += 1;
        u64::from(channel) << SEQUENCE_BITS | self.published
    }

    /// The last message was not taken after all, so no confirm may cover it.
    pub fn withdraw_receipt(&mut self) {
        self.published -= 1;
    }

    pub fn unconfirmed(&self) -> u64 {
        self.published - self.answered
    }

    fn answer(&mut self, id: MethodId, up_to: u64, channel: u16, out: &mut Vec<u8>) -> u64 {
        let count = up_to - self.answered;
        if count > 0 {
            frame::method(out, channel, id, |fields| fields.u64(up_to).u8((count > 1).into()));
        }
        self.answered = up_to;
        count
    }
}

impl Channel {
    pub fn note_refused(&mut self, sequence: u64) {
        if let Mode::Confirming(confirms) = &mut self.mode {
            confirms.refused.push_back(sequence);
        }
    }

    /// Follows each flush, whose persistent messages `ticket` covers.
    pub fn confirm(&mut self, ticket: Ticket, session: &mut Session, out: &mut Vec<u8>) -> Result {
        let Mode::Confirming(confirms) = &mut self.mode else { return Ok(()) };
        if confirms.flushed < confirms.published {
            session.counters().publishes.received_to_confirm += confirms.published - confirms.flushed;
            confirms.flushed = confirms.published;
            confirms.waiting.push(ticket, confirms.flushed);
        }
        let mut safe = confirms.answered;
        while let Some(last) = confirms.waiting.pop_synced(session)? {
            safe = last;
        }
        while let Some(refused) = confirms.refused.pop_front_if(|refused| *refused <= safe) {
            session.counters().publishes.confirmed +=
                confirms.answer(MethodId::BASIC_ACK, refused - 1, self.number, out);
            confirms.answer(MethodId::BASIC_NACK, refused, self.number, out);
        }
        session.counters().publishes.confirmed += confirms.answer(MethodId::BASIC_ACK, safe, self.number, out);
        Ok(())
    }

    pub(super) fn select_confirms(&mut self, fields: &mut Reader<'_>, cx: &mut Context<'_>) -> Result {
        let [no_wait] = fields.bits()?;
        match self.mode {
            Mode::Plain => self.mode = Mode::Confirming(Confirms::default()),
            Mode::Confirming(_) => {}
            Mode::Transactional(_) => {
                return Err(exception!(PreconditionFailed, "cannot switch from tx to confirm mode"));
            }
        }
        self.reply_unless(no_wait, cx, MethodId::CONFIRM_SELECT_OK);
        Ok(())
    }
}
