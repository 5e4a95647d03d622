//! One connection's life: header, handshake, open, closing. It also keeps the heartbeats.

use std::time::Duration;

use pillarbox_core::{Client, OUTPUT_BATCH, Protocol, Status, Timestamp};

use crate::exception::{Code, Exception, Result, exception};
use crate::frame::{self, Frame, HEARTBEAT_FRAME, PROTOCOL_HEADER};
use crate::handshake::{Handshake, Negotiated};
use crate::method::MethodId;
use crate::open::{Open, Progress};
use crate::wire::Reader;

/// How long a client has to answer `connection.close`.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Amqp {
    client: Client,
    phase: Phase,
    negotiated: Negotiated,
    /// When the handshake, or the closing, has taken too long.
    phase_deadline: Timestamp,
    last_heard: Timestamp,
    next_heartbeat: Timestamp,
    /// What was left of the last turn's input, to tell whether more has come.
    unused_input: usize,
    fault: Option<String>,
}

enum Phase {
    Header,
    Handshake(Handshake),
    Open(Box<Open>),
    /// The broker has sent `connection.close`, and drops all but the answer.
    Closing,
    Finished,
}

impl Amqp {
    pub fn new(client: Client, now: Timestamp) -> Self {
        client.connection().details().protocol = "AMQP 0-9-1";
        Self {
            phase: Phase::Header,
            negotiated: Negotiated::default(),
            phase_deadline: now + client.server().limits().handshake_timeout,
            last_heard: now,
            next_heartbeat: now,
            unused_input: 0,
            fault: None,
            client,
        }
    }

    /// Goes through as many phases as the input allows.
    fn advance(&mut self, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result {
        if let Some(reason) = self.client.close_requested() {
            return Err(reason.into());
        }
        loop {
            match &mut self.phase {
                Phase::Header => match input.split_off(..PROTOCOL_HEADER.len()) {
                    None => return Ok(()),
                    Some(header) if header == PROTOCOL_HEADER => {
                        self.phase = Phase::Handshake(Handshake::start(&self.client, out))
                    }
                    Some(header) => {
                        out.extend_from_slice(PROTOCOL_HEADER);
                        self.finish(Some(format!("unsupported protocol header {}", header.escape_ascii())), now);
                    }
                },
                Phase::Handshake(handshake) => {
                    if !handshake.poll(&self.client, out)? {
                        return Ok(());
                    }
                    let Some(frame) = next_frame(input, self.negotiated.frame_max)? else { return Ok(()) };
                    self.on_handshake_frame(frame, out, now)?;
                }
                Phase::Open(open) => match open.turn(&self.client, input, out, now)? {
                    Progress::Continues => return Ok(()),
                    Progress::ClosedByClient => self.confirm_close(out, now),
                },
                Phase::Closing => match next_frame(input, self.negotiated.frame_max)?.map(|frame| frame.method_id()) {
                    None => return Ok(()),
                    Some(Some(MethodId::CONNECTION_CLOSE_OK)) => self.finish(None, now),
                    Some(Some(MethodId::CONNECTION_CLOSE)) => self.confirm_close(out, now),
                    Some(_) => {}
                },
                Phase::Finished => return Ok(()),
            }
        }
    }

    fn on_handshake_frame(&mut self, frame: Frame<'_>, out: &mut Vec<u8>, now: Timestamp) -> Result {
        let Phase::Handshake(handshake) = &mut self.phase else { return Ok(()) };
        match (frame.channel, frame.method_id()) {
            (0, None) if frame.kind == frame::HEARTBEAT => {}
            (_, None) => return Err(frame.unexpected()),
            (0, Some(MethodId::CONNECTION_CLOSE)) => self.confirm_close(out, now),
            (0, Some(id)) => {
                let method = (id, Reader(&frame.payload[4..]));
                let session = handshake.on_method(method, (&self.client, &mut self.negotiated), out, now);
                if let Some(session) = session.map_err(|exception| exception.during(id))? {
                    self.phase = Phase::Open(Box::new(Open::new(session, self.negotiated, &self.client)));
                    self.phase_deadline = Timestamp::NEVER;
                }
            }
            (channel, Some(id)) => {
                return Err(exception!(ChannelError, "{id} on channel {channel} before 'connection.open'"));
            }
        }
        Ok(())
    }

    fn fail(&mut self, exception: &Exception, out: &mut Vec<u8>, now: Timestamp) {
        let tells_client = match self.phase {
            Phase::Header | Phase::Closing | Phase::Finished => false,
            _ => exception.code() != Code::AccessRefused || self.negotiated.supports_login_failure_close,
        };
        self.finish(Some(exception.text().into()), now);
        if tells_client {
            exception.write_close(out, 0);
            (self.phase, self.phase_deadline) = (Phase::Closing, now + CLOSE_TIMEOUT);
        }
    }

    /// Exclusive queues are gone, and messages are back in their queues, before the client hears this.
    fn confirm_close(&mut self, out: &mut Vec<u8>, now: Timestamp) {
        self.finish(None, now);
        frame::method(out, 0, MethodId::CONNECTION_CLOSE_OK, |fields| fields);
    }

    fn finish(&mut self, fault: Option<String>, now: Timestamp) {
        if let Phase::Open(open) = std::mem::replace(&mut self.phase, Phase::Finished) {
            open.close(now);
        }
        self.fault = self.fault.take().or(fault);
    }

    fn keep_time(&mut self, out: &mut Vec<u8>, now: Timestamp) {
        if now >= self.phase_deadline {
            return self.finish(Some("the handshake took too long".into()), now);
        }
        let Some(interval) = self.heartbeat() else { return };
        if now >= self.last_heard + interval * 2 {
            return self.finish(Some(format!("missed heartbeats: silent for {} seconds", interval.as_secs() * 2)), now);
        }
        if now >= self.next_heartbeat {
            if out.is_empty() {
                out.extend_from_slice(HEARTBEAT_FRAME);
            }
            self.next_heartbeat = now + interval / 2;
        }
    }

    fn heartbeat(&self) -> Option<Duration> {
        let seconds = self.negotiated.heartbeat_seconds;
        (seconds > 0 && matches!(self.phase, Phase::Open(_))).then(|| Duration::from_secs(seconds.into()))
    }
}

impl Protocol for Amqp {
    fn turn(&mut self, input: &[u8], output: &mut Vec<u8>, now: Timestamp) -> usize {
        // A client cannot be blamed for silence while the broker does not read it.
        let not_reading = !self.status().wants_input && output.len() < OUTPUT_BATCH;
        if input.len() > self.unused_input || not_reading {
            self.last_heard = now;
        }
        let mut rest = input;
        while let Err(exception) = self.advance(&mut rest, output, now) {
            self.fail(&exception, output, now);
        }
        if !matches!(self.phase, Phase::Finished) {
            self.keep_time(output, now);
        }
        self.unused_input = rest.len();
        input.len() - rest.len()
    }

    fn status(&self) -> Status {
        let mut status = match &self.phase {
            Phase::Open(open) => open.status(),
            phase => Status {
                wants_input: !matches!(phase, Phase::Handshake(Handshake::LoggingIn) | Phase::Finished),
                has_output: false,
                deadline: self.phase_deadline,
                finished: matches!(phase, Phase::Finished),
            },
        };
        if let Some(interval) = self.heartbeat() {
            status.deadline = status.deadline.min(self.next_heartbeat).min(self.last_heard + interval * 2);
        }
        status
    }

    fn rest(&mut self) {
        if let Phase::Open(open) = &mut self.phase {
            open.rest();
        }
    }

    fn disconnect(&mut self, now: Timestamp) {
        self.finish(None, now);
    }

    fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }
}

fn next_frame<'a>(input: &mut &'a [u8], max: usize) -> Result<Option<Frame<'a>>> {
    let frame = Frame::parse(input, max)?;
    *input = &input[frame.map_or(0, |frame| frame.size())..];
    Ok(frame)
}
