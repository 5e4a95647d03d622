//! An open connection: it hands frames to their sessions, and sends what is due.

use pillarbox_core::{Blocked, Client, Deliveries, OUTPUT_BATCH, Reservation, Status, Ticket, Timestamp};

use crate::fault::{Result, fault};
use crate::frame::{self, Frame};
use crate::handshake::Negotiated;
use crate::session::{Context, Session, Transactions, doom_transaction_of};
use crate::types::descriptor::*;
use crate::types::{Fields, Malformed, Reader};

/// The frames, other than transfers and plain dispositions, that one turn may handle.
const SLOW_FRAMES_PER_TURN: usize = 256;
/// No frame that may need a long reply is handled while this much output waits.
const MAX_OUTPUT: usize = 8 * OUTPUT_BATCH;
/// An alarm takes back credit, but transfers may be on their way. A connection that also consumes is read for this
/// many more bytes of them, so that they do not hold up its acknowledgements.
const BYTES_DURING_ALARM: usize = 256 << 10;

pub enum Progress {
    Continues,
    ClosedByClient,
}

pub struct Open {
    cx: Context,
    /// By channel. The broker answers on the channel that the client chose.
    sessions: Vec<Option<Box<Session>>>,
    /// Channels that have changed in this turn, or that wait for the disk or for room in a queue.
    active: Vec<u16>,
    stall: Option<Stall>,
    bytes_during_alarm: usize,
    batch: Deliveries,
    reservation: Reservation,
}

/// Why no more input is taken for now.
enum Stall {
    /// The reply must wait until a definition is on disk.
    Syncing {
        ticket: Ticket,
        reply: Vec<u8>,
    },
    /// The next frame ends something whose outcomes still wait for the disk.
    Settling(u16),
    Blocked {
        retry: Timestamp,
    },
    /// This turn has done its share, or the output is full.
    Yielding,
}

impl Open {
    pub fn new(core: pillarbox_core::Session, negotiated: Negotiated, client: &Client) -> Self {
        Self {
            cx: Context::new(core, negotiated),
            sessions: Vec::new(),
            active: Vec::new(),
            stall: None,
            bytes_during_alarm: 0,
            batch: Deliveries::default(),
            reservation: client.server().reservation(),
        }
    }

    pub fn turn(&mut self, client: &Client, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result<Progress> {
        self.cx.core.begin(now)?;
        let blocked = client.blocked(now);
        self.cx.start_turn(now, blocked.is_some_and(|why| why.reason().is_some()));
        let progress = if self.resume(out)? { self.read(client, blocked, input, out) } else { Ok(Progress::Continues) };
        // Also after an error: what came before it was good, and is accepted.
        self.flush(out)?;
        if !matches!(progress, Ok(Progress::Continues)) {
            return progress;
        }
        self.deliver(out);
        if now >= self.cx.next_ack_check {
            self.detach_overdue_links();
        }
        self.flush(out)?;
        self.update_flow(client, out)?;
        self.cx.core.end();
        progress
    }

    pub fn wants_input(&self) -> bool {
        self.stall.is_none()
    }

    pub fn status(&self) -> Status {
        let retry = if let Some(Stall::Blocked { retry }) = self.stall { retry } else { Timestamp::NEVER };
        Status {
            wants_input: self.wants_input(),
            has_output: self.cx.core.has_deliveries() || matches!(self.stall, Some(Stall::Yielding)),
            deadline: retry.min(self.cx.deadline()),
            finished: false,
        }
    }

    pub fn rest(&mut self) {
        self.cx.rest();
        self.batch = Deliveries::default();
        self.sessions.iter_mut().flatten().for_each(|session| session.rest());
    }

    pub fn close(mut self, now: Timestamp) {
        // Every delivery is given back before any consumer goes, so none is dealt to another link of this connection.
        self.sessions.iter_mut().flatten().for_each(|session| session.requeue_all(&mut self.cx));
        Transactions::abandon_all(&mut self.cx);
        self.cx.core.close(now);
    }

    /// Returns whether input may be taken.
    fn resume(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        if let Some(Stall::Syncing { ticket, reply }) = &self.stall {
            if self.cx.core.poll_synced(*ticket)?.is_pending() {
                return Ok(false);
            }
            out.extend_from_slice(reply);
        }
        self.stall = None;
        Ok(true)
    }

    fn read(
        &mut self,
        client: &Client,
        blocked: Option<Blocked>,
        input: &mut &[u8],
        out: &mut Vec<u8>,
    ) -> Result<Progress> {
        if !self.cx.alarmed {
            self.bytes_during_alarm = 0;
        }
        while let Some(frame) = next_frame(input, frame::MAX_SIZE)? {
            if frame.kind != frame::AMQP {
                return Err(fault!(FramingError, "unexpected frame type {}", frame.kind));
            }
            if frame.body.is_empty() {
                *input = &input[frame.size..];
                continue;
            }
            if self.take_plain_frames(frame.channel, blocked.is_none(), input) {
                continue;
            }
            let mut payload = Reader(frame.body);
            let (performative, fields) = payload.composite()?;
            if performative == TRANSFER {
                if let Some(why) = blocked.or(self.cx.core.throttled())
                    && self.must_wait(why, frame, fields, client)
                {
                    break;
                }
            } else if (performative != DISPOSITION || self.cx.slow_steps > SLOW_FRAMES_PER_TURN)
                && !self.get_ready_for(performative, frame.channel, out)?
            {
                break;
            }
            *input = &input[frame.size..];
            match performative {
                TRANSFER | DISPOSITION => self.on_batched_frame(frame.channel, performative, fields, payload.0, out)?,
                CLOSE => return Ok(Progress::ClosedByClient),
                _ => self.on_slow_frame(frame.channel, performative, fields, out)?,
            }
            if self.stall.is_some() {
                break;
            }
        }
        Ok(Progress::Continues)
    }

    /// Returns whether there were any. The frame that makes a session active is never among them.
    fn take_plain_frames(&mut self, channel: u16, may_publish: bool, input: &mut &[u8]) -> bool {
        let before = input.len();
        if let Some(Some(session)) = self.sessions.get_mut(usize::from(channel))
            && session.active
        {
            *input = session.take_acceptances(input, &mut self.cx);
            if may_publish {
                *input = session.take_transfers(input, &mut self.cx);
            }
        }
        input.len() < before
    }

    #[cold]
    fn must_wait(&mut self, why: Blocked, frame: Frame<'_>, fields: Fields<'_>, client: &Client) -> bool {
        let session = self.sessions.get_mut(usize::from(frame.channel)).and_then(Option::as_deref_mut);
        if session.is_some_and(|session| session.continues(fields)) && client.may_finish(why, self.cx.now) {
            return false;
        }
        if why.reason().is_some() && self.cx.has_consumers() && self.bytes_during_alarm < BYTES_DURING_ALARM {
            self.bytes_during_alarm += frame.size;
            return false;
        }
        self.stall = Some(Stall::Blocked { retry: why.retry_at(self.cx.now) });
        true
    }

    /// A slow frame must see the effect of all that came before it. Returns whether it can be handled now.
    fn get_ready_for(&mut self, performative: u64, channel: u16, out: &mut Vec<u8>) -> Result<bool> {
        self.cx.slow_steps += 1;
        if self.cx.slow_steps > SLOW_FRAMES_PER_TURN || out.len() > MAX_OUTPUT {
            self.stall = Some(Stall::Yielding);
            return Ok(false);
        }
        self.flush(out)?;
        let ending: &[u16] = match performative {
            DETACH | END => &[channel],
            CLOSE => &self.active,
            _ => &[],
        };
        self.stall = ending.iter().copied().find(|&channel| self.owes_dispositions(channel)).map(Stall::Settling);
        Ok(self.stall.is_none())
    }

    fn owes_dispositions(&self, channel: u16) -> bool {
        matches!(self.sessions.get(usize::from(channel)), Some(Some(session)) if !session.dispositions.is_empty())
    }

    fn on_batched_frame(
        &mut self,
        channel: u16,
        performative: u64,
        fields: Fields<'_>,
        payload: &[u8],
        out: &mut Vec<u8>,
    ) -> Result {
        let (session, cx) = self.session(channel)?;
        let handled = match performative {
            _ if session.is_ending() => {
                Err(fault!(UnattachedHandle, "some of its work came on a session that had ended"))
            }
            TRANSFER => session.on_transfer(fields, payload, cx),
            _ => session.on_disposition(fields, cx),
        };
        if let Err(fault) = handled {
            doom_transaction_of(performative, fields, &fault, cx);
            session.fail(fault, cx, out)?;
        }
        if self.cx.has_discharge() {
            self.discharge(out)?;
        }
        Ok(())
    }

    fn on_slow_frame(&mut self, channel: u16, performative: u64, fields: Fields<'_>, out: &mut Vec<u8>) -> Result {
        if performative == BEGIN {
            return self.begin(channel, fields, out);
        }
        let (reply_start, (session, cx)) = (out.len(), self.session(channel)?);
        let handled = match performative {
            END => {
                session.end(None, cx, out);
                self.sessions[usize::from(channel)] = None;
                Ok(())
            }
            _ if session.is_ending() => Ok(()),
            ATTACH => session.on_attach(fields, cx, out),
            FLOW => session.on_flow(fields, cx, out),
            DETACH => session.on_detach(fields, cx, out),
            _ => Err(fault!(IllegalState, "performative {performative:#x} is not allowed on an open connection")),
        };
        if let Err(fault) = handled {
            let (session, cx) = self.session(channel)?;
            session.fail(fault, cx, out)?;
        }
        let ticket = self.cx.core.take_definitions_ticket();
        if performative != FLOW && self.cx.core.poll_synced(ticket)?.is_pending() {
            self.stall = Some(Stall::Syncing { ticket, reply: out.split_off(reply_start) });
        }
        Ok(())
    }

    fn begin(&mut self, channel: u16, fields: Fields<'_>, out: &mut Vec<u8>) -> Result {
        let (index, most) = (usize::from(channel), self.cx.negotiated.channel_max);
        if channel > most {
            return Err(fault!(FramingError, "channel {channel} is above channel-max, {most}"));
        }
        self.sessions.resize_with(self.sessions.len().max(index + 1), || None);
        if self.sessions[index].is_some() {
            return Err(fault!(IllegalState, "channel {channel} has a session already"));
        }
        // An earlier session on this channel may still be listed.
        self.active.retain(|&own| own != channel);
        Transactions::forget_channel(channel, &mut self.cx);
        self.sessions[index] = Some(Box::new(Session::begin(channel, self.cx.core.claim_channel()?, fields, out)?));
        self.session(channel).map(drop)
    }

    /// Finds a session, and notes it as active.
    #[inline(always)]
    fn session(&mut self, channel: u16) -> Result<(&mut Session, &mut Context)> {
        let Some(Some(session)) = self.sessions.get_mut(usize::from(channel)) else {
            return Err(fault!(IllegalState, "channel {channel} has no session"));
        };
        if !session.active {
            session.active = true;
            self.active.push(channel);
        }
        Ok((session, &mut self.cx))
    }

    /// A transaction may span sessions, and must reach the journal by itself.
    #[cold]
    fn discharge(&mut self, out: &mut Vec<u8>) -> Result {
        self.flush(out)?;
        for channel in Transactions::discharge(&mut self.sessions, &mut self.cx) {
            self.session(channel)?;
        }
        Ok(())
    }

    /// Sends the batch on to the queues and the journal, and writes the outcomes that are due.
    fn flush(&mut self, out: &mut Vec<u8>) -> Result {
        let mut refused = Vec::new();
        let tickets = self.cx.core.flush(&mut refused);
        refused.sort_unstable();
        // Nothing may overtake a reply that is held back.
        let is_held = matches!(self.stall, Some(Stall::Syncing { .. }));
        for &channel in &self.active {
            if let Some(session) = &mut self.sessions[usize::from(channel)] {
                session.dispositions.seal(tickets, &refused);
                if !is_held {
                    session.dispositions.send(&mut self.cx.core, out)?;
                }
            }
        }
        Ok(())
    }

    fn deliver(&mut self, out: &mut Vec<u8>) {
        self.cx.core.check_mailbox();
        let mut batch = std::mem::take(&mut self.batch);
        while out.len() < OUTPUT_BATCH && self.cx.core.collect(&mut batch) {
            let channel = self.cx.core.subscription(batch.subscription).0.channel;
            let (session, cx) = self.session(channel).expect("a session cancels its consumers as it ends");
            session.deliver(&mut batch, cx, out);
        }
        self.batch = batch;
    }

    fn detach_overdue_links(&mut self) {
        self.cx.next_ack_check = Timestamp::NEVER;
        for channel in 0..self.sessions.len() {
            if self.sessions[channel].is_some()
                && let Ok((session, cx)) = self.session(channel as u16)
            {
                session.detach_overdue_links(cx);
            }
        }
    }

    /// Gives credit, ends drains, and brings up to date what administrators and the memory budget see.
    fn update_flow(&mut self, client: &Client, out: &mut Vec<u8>) -> Result {
        self.reservation.set(self.cx.buffered);
        self.cx.next_credit_check = Timestamp::NEVER;
        if self.active.is_empty() || matches!(self.stall, Some(Stall::Syncing { .. })) {
            return Ok(());
        }
        for &channel in &self.active {
            if let Some(session) = &mut self.sessions[usize::from(channel)] {
                session.update_flow(&mut self.cx, out);
            }
        }
        self.flush(out)?;
        // The sync that the next frame waits for may have ended since, and then nothing would wake the connection.
        if matches!(self.stall, Some(Stall::Settling(channel)) if !self.owes_dispositions(channel)) {
            self.stall = Some(Stall::Yielding);
        }
        let mut details = client.connection().details();
        details.blocked = self.cx.alarmed && self.cx.next_credit_check != Timestamp::NEVER;
        self.active.retain(|&channel| match &mut self.sessions[usize::from(channel)] {
            Some(session) => {
                details.channels.insert(channel, session.details());
                session.active = session.is_waiting();
                session.active
            }
            None => {
                details.channels.remove(&channel);
                false
            }
        });
        Ok(())
    }
}

#[inline(always)]
pub fn next_frame(input: &[u8], max: usize) -> Result<Option<Frame<'_>>> {
    Frame::parse(input, max).map_err(|Malformed(why)| fault!(FramingError, "{why}"))
}

#[cfg(test)]
mod tests;
