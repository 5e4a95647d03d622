//! An open connection: it hands frames to their channels, and sends what is due.

use std::task::Poll;

use pillarbox_core::{
    Blocked, Client, Deliveries, OUTPUT_BATCH, Reservation, Session, Status, Ticket, Tickets, Timestamp,
};

use crate::channel::{Channel, Context, FrameOutcome, Receipt};
use crate::exception::{Exception, Result, exception};
use crate::frame::{self, Frame};
use crate::handshake::Negotiated;
use crate::method::MethodId;

/// The methods, other than publishes and acknowledgements, that one turn may handle.
const SLOW_METHODS_PER_TURN: usize = 256;
/// No method that may need a long reply is handled while this much output waits.
const MAX_OUTPUT: usize = 8 * OUTPUT_BATCH;

pub enum Progress {
    Continues,
    ClosedByClient,
}

pub struct Open {
    session: Session,
    negotiated: Negotiated,
    /// By number.
    channels: Vec<Option<Box<Channel>>>,
    /// Channels that have changed in this turn, or that owe confirms.
    active: Vec<u16>,
    stall: Option<Stall>,
    /// Whether the client was last told that it is blocked.
    told_blocked: bool,
    next_ack_check: Timestamp,
    batch: Deliveries,
    refused: Vec<u64>,
    /// Half-received messages and open transactions.
    buffered: u64,
    reservation: Reservation,
}

/// Why no more input is taken for now.
enum Stall {
    /// The reply must wait for the disk.
    Syncing {
        ticket: Ticket,
        reply: Vec<u8>,
    },
    /// A get waits for its message to be read.
    Reading,
    Blocked {
        retry: Timestamp,
    },
    /// This turn has done its share, or the output is full.
    Yielding,
}

impl Open {
    pub fn new(session: Session, negotiated: Negotiated, client: &Client) -> Self {
        Self {
            session,
            negotiated,
            channels: Vec::new(),
            active: Vec::new(),
            stall: None,
            told_blocked: false,
            next_ack_check: Timestamp::NEVER,
            batch: Deliveries::default(),
            refused: Vec::new(),
            buffered: 0,
            reservation: client.server().reservation(),
        }
    }

    pub fn turn(&mut self, client: &Client, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result<Progress> {
        self.session.begin(now)?;
        let progress = if self.resume(out)? { self.read(client, input, out, now) } else { Ok(Progress::Continues) };
        // Also after an error: what came before it was good, and is confirmed.
        self.flush(out)?;
        if !matches!(progress, Ok(Progress::Continues)) {
            return progress;
        }
        self.deliver(out, now)?;
        if now >= self.next_ack_check {
            self.close_overdue_channels(out, now)?;
        }
        self.report(client);
        self.session.end();
        progress
    }

    pub fn status(&self) -> Status {
        let retry = if let Some(Stall::Blocked { retry }) = self.stall { retry } else { Timestamp::NEVER };
        Status {
            wants_input: self.stall.is_none(),
            has_output: self.session.has_deliveries() || matches!(self.stall, Some(Stall::Yielding)),
            deadline: retry.min(self.next_ack_check).min(self.session.deadline()),
            finished: false,
        }
    }

    pub fn rest(&mut self) {
        self.session.rest();
        self.batch = Deliveries::default();
        self.channels.iter_mut().flatten().for_each(|channel| channel.rest());
    }

    pub fn close(mut self, now: Timestamp) {
        // Every delivery is given back before any consumer goes, so none is dealt to another channel of this connection.
        self.channels.iter_mut().flatten().for_each(|channel| channel.requeue_all(&mut self.session));
        self.session.close(now);
    }

    /// Returns whether input may be taken.
    fn resume(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        if let Some(Stall::Syncing { ticket, reply }) = &self.stall {
            match self.session.poll_synced(*ticket)? {
                Poll::Ready(()) => out.extend_from_slice(reply),
                Poll::Pending => return Ok(false),
            }
        }
        self.stall = None;
        Ok(true)
    }

    fn read(&mut self, client: &Client, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result<Progress> {
        let blocked = if input.is_empty() { None } else { client.blocked(now) };
        if blocked.is_none() {
            self.tell_blocked(None, client, out);
        }
        let mut slow_methods = 0;
        while let Some(frame) = Frame::parse(input, self.negotiated.frame_max)? {
            let id = frame.method_id();
            if let (Some(MethodId::BASIC_PUBLISH), Some(blocked)) = (id, blocked.or(self.session.throttled())) {
                self.block(blocked, client, out, now);
                break;
            }
            if let Some(why) = blocked.filter(|&why| frame.kind == frame::BODY && !client.may_finish(why, now)) {
                self.block(why, client, out, now);
                break;
            }
            if id.is_some_and(|id| !Channel::is_batched(id)) {
                slow_methods += 1;
                if slow_methods > SLOW_METHODS_PER_TURN || out.len() > MAX_OUTPUT {
                    self.stall = Some(Stall::Yielding);
                    break;
                }
                // The method must see the effect of all that came before it.
                self.flush(out)?;
                self.deliver(out, now)?;
            }
            let handled = match (frame.channel, id) {
                (0, Some(MethodId::CONNECTION_CLOSE)) => return Ok(Progress::ClosedByClient),
                (0, _) => {
                    *input = &input[frame.size()..];
                    on_connection_frame(frame, out)
                }
                _ => self.on_channel_frame(frame, input, blocked.is_none(), out, now),
            };
            if let Err(exception) = handled {
                let exception = if let Some(id) = id { exception.during(id) } else { exception };
                self.fail_channel(frame.channel, exception, out)?;
            }
            if self.stall.is_some() {
                break;
            }
        }
        Ok(Progress::Continues)
    }

    /// `input` starts with `frame`, and is moved past what was used, also after an error.
    fn on_channel_frame(
        &mut self,
        frame: Frame<'_>,
        input: &mut &[u8],
        may_publish: bool,
        out: &mut Vec<u8>,
        now: Timestamp,
    ) -> Result {
        let (reply_start, before, after) = (out.len(), *input, &input[frame.size()..]);
        let Some((channel, mut cx)) = self.channel(frame.channel, out, now) else {
            *input = after;
            return self.open_channel(frame, out);
        };
        if channel.expects_method() && frame.method_id().is_some_and(Channel::is_batched) {
            return channel.take_run(input, may_publish, &mut cx);
        }
        *input = after;
        let ticket = match channel.on_frame(frame, &mut cx)? {
            FrameOutcome::Batched => return Ok(()),
            FrameOutcome::Retry => {
                (*input, self.stall) = (before, Some(Stall::Reading));
                return Ok(());
            }
            FrameOutcome::Closed => {
                self.channels[usize::from(frame.channel)] = None;
                Ticket::NONE
            }
            FrameOutcome::Done => self.session.take_definitions_ticket(),
            FrameOutcome::DoneAfter(ticket) => ticket,
        };
        if out.len() > reply_start && ticket != Ticket::NONE {
            self.stall = Some(Stall::Syncing { ticket, reply: out.split_off(reply_start) });
            if self.session.poll_synced(ticket).is_ready() {
                // Nothing will wake the connection for a sync that is over, so it wakes itself.
                self.session.wake();
            }
        }
        Ok(())
    }

    #[cold]
    fn open_channel(&mut self, frame: Frame<'_>, out: &mut Vec<u8>) -> Result {
        let (number, most) = (frame.channel, self.negotiated.channel_max);
        match frame.method_id() {
            Some(MethodId::CHANNEL_OPEN) if number > most => {
                Err(exception!(NotAllowed, "channel {number} is above channel_max, {most}"))
            }
            Some(MethodId::CHANNEL_OPEN) => {
                let claim = self.session.claim_channel().map_err(|error| exception!(NotAllowed, "{error}"))?;
                self.channels.resize_with(self.channels.len().max(usize::from(number) + 1), || None);
                // An earlier channel of this number may still be listed.
                self.active.retain(|&own| own != number);
                self.channels[usize::from(number)] = Some(Box::new(Channel::new(number, claim)));
                frame::method(out, number, MethodId::CHANNEL_OPEN_OK, |fields| fields.long(b""));
                self.channel(number, out, Timestamp::EPOCH);
                Ok(())
            }
            // Both sides closed it at once.
            Some(MethodId::CHANNEL_CLOSE_OK) => Ok(()),
            None if ![frame::HEADER, frame::BODY].contains(&frame.kind) => Err(frame.unexpected()),
            _ => Err(exception!(ChannelError, "expected 'channel.open' on channel {number}")),
        }
    }

    /// Finds a channel, and notes it as active.
    #[inline]
    fn channel<'a>(
        &'a mut self,
        number: u16,
        out: &'a mut Vec<u8>,
        now: Timestamp,
    ) -> Option<(&'a mut Channel, Context<'a>)> {
        let channel = self.channels.get_mut(usize::from(number))?.as_deref_mut()?;
        if !channel.active {
            channel.active = true;
            self.active.push(number);
        }
        let Self { session, negotiated, buffered, next_ack_check, .. } = self;
        let max_body = session.server().limits().message_size;
        Some((channel, Context { session, out, negotiated, buffered, next_ack_check, max_body, now }))
    }

    /// Closes the channel, or passes on an exception that ends the connection.
    #[cold]
    fn fail_channel(&mut self, number: u16, exception: Exception, out: &mut Vec<u8>) -> Result {
        if exception.code().ends_connection() {
            return Err(exception);
        }
        self.flush(out)?;
        let Some((channel, mut cx)) = self.channel(number, out, Timestamp::EPOCH) else { return Err(exception) };
        channel.fail(&exception, &mut cx);
        self.flush(out)
    }

    /// Sends the batch on to the queues and the journal, and writes the confirms that are due.
    fn flush(&mut self, out: &mut Vec<u8>) -> Result {
        let Tickets { messages, .. } = self.session.flush(&mut self.refused);
        self.refused.sort_unstable();
        self.refused.dedup();
        for Receipt { channel, sequence } in self.refused.drain(..).map(Receipt::from) {
            if let Some(Some(channel)) = self.channels.get_mut(usize::from(channel)) {
                channel.note_refused(sequence);
            }
        }
        for &number in &self.active {
            if let Some(channel) = &mut self.channels[usize::from(number)] {
                channel.confirm(messages, &mut self.session, out)?;
            }
        }
        Ok(())
    }

    fn deliver(&mut self, out: &mut Vec<u8>, now: Timestamp) -> Result {
        self.session.check_mailbox();
        let mut batch = std::mem::take(&mut self.batch);
        while out.len() < OUTPUT_BATCH && self.session.collect(&mut batch) {
            let number = self.session.subscription(batch.subscription).0.channel;
            let (channel, mut cx) =
                self.channel(number, out, now).expect("a channel cancels its consumers as it closes");
            if let Err(exception) = channel.deliver(&mut batch, &mut cx) {
                self.fail_channel(number, exception, out)?;
            }
        }
        self.batch = batch;
        Ok(())
    }

    fn close_overdue_channels(&mut self, out: &mut Vec<u8>, now: Timestamp) -> Result {
        self.next_ack_check = Timestamp::NEVER;
        for number in 0..self.channels.len() {
            match self.channels[number].as_ref().map(|channel| channel.next_ack_check(now)) {
                Some(Ok(next)) => self.next_ack_check = self.next_ack_check.min(next),
                Some(Err(exception)) => self.fail_channel(number as u16, exception, out)?,
                None => {}
            }
        }
        Ok(())
    }

    #[cold]
    fn block(&mut self, blocked: Blocked, client: &Client, out: &mut Vec<u8>, now: Timestamp) {
        self.stall = Some(Stall::Blocked { retry: blocked.retry_at(now) });
        if let Some(reason) = blocked.reason() {
            self.tell_blocked(Some(reason), client, out);
        }
    }

    fn tell_blocked(&mut self, reason: Option<&str>, client: &Client, out: &mut Vec<u8>) {
        if self.told_blocked == reason.is_some() {
            return;
        }
        self.told_blocked = reason.is_some();
        client.connection().details().blocked = self.told_blocked;
        match reason {
            _ if !self.negotiated.supports_blocked => {}
            Some(reason) => frame::method(out, 0, MethodId::CONNECTION_BLOCKED, |fields| fields.short_text(reason)),
            None => frame::method(out, 0, MethodId::CONNECTION_UNBLOCKED, |fields| fields),
        }
    }

    /// Brings up to date what administrators and the memory budget see.
    fn report(&mut self, client: &Client) {
        self.reservation.set(self.buffered);
        if self.active.is_empty() {
            return;
        }
        let listed = &mut client.connection().details().channels;
        self.active.retain(|&number| match &mut self.channels[usize::from(number)] {
            Some(channel) => {
                let details = channel.details();
                channel.active = details.unconfirmed > 0;
                listed.insert(number, details);
                channel.active
            }
            None => {
                listed.remove(&number);
                false
            }
        });
    }
}

fn on_connection_frame(frame: Frame<'_>, out: &mut Vec<u8>) -> Result {
    match frame.method_id() {
        None if frame.kind == frame::HEARTBEAT => Ok(()),
        None => Err(frame.unexpected()),
        Some(MethodId::CONNECTION_BLOCKED | MethodId::CONNECTION_UNBLOCKED) => Ok(()),
        Some(MethodId::CONNECTION_UPDATE_SECRET) => {
            // Only tokens expire. As in RabbitMQ, a connection that logged in by password needs no new one.
            frame::method(out, 0, MethodId::CONNECTION_UPDATE_SECRET_OK, |fields| fields);
            Ok(())
        }
        Some(id) if id.is_known() => {
            Err(exception!(ChannelError, "{id} is not allowed on channel 0 of an open connection"))
        }
        Some(id) => Err(exception!(FrameError, "unknown {id}")),
    }
}
