//! One connection's life: handshake, open, closing. It also keeps both idle timeouts.

use std::time::Duration;

use pillarbox_core::{Client, OUTPUT_BATCH, Protocol, Status, Timestamp};

use crate::fault::{Fault, Result};
use crate::frame;
use crate::handshake::{Handshake, IDLE_TIMEOUT};
use crate::open::{Open, Progress, next_frame};
use crate::types::Reader;
use crate::types::descriptor::CLOSE;

/// How long a client has to answer `close`.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Amqp10 {
    client: Client,
    phase: Phase,
    /// When the handshake or the closing has taken too long, or an open connection has been silent too long.
    deadline: Timestamp,
    /// When the client must next be sent something, and how often.
    keep_alive: Option<(Timestamp, Duration)>,
    /// What was left of the last turn's input, to tell whether more has come.
    unused_input: usize,
    fault: Option<String>,
}

enum Phase {
    Handshake(Handshake),
    Open(Box<Open>),
    /// The broker has sent `close`, and drops all but the answer.
    Closing,
    Finished,
}

impl Amqp10 {
    pub fn new(client: Client, now: Timestamp) -> Self {
        client.connection().details().protocol = "AMQP 1.0";
        let (phase, deadline) =
            (Phase::Handshake(Handshake::SaslHeader), now + client.server().limits().handshake_timeout);
        Self { client, phase, deadline, keep_alive: None, unused_input: 0, fault: None }
    }

    /// Goes through as many phases as the input allows.
    fn advance(&mut self, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result {
        if let Some(reason) = self.client.close_requested() {
            return Err(reason.into());
        }
        loop {
            match &mut self.phase {
                Phase::Finished => return Ok(()),
                Phase::Open(_) if now >= self.deadline => {
                    let seconds = IDLE_TIMEOUT.as_secs();
                    return Err(crate::fault::fault!(
                        ResourceLimitExceeded,
                        "idle timeout: silent for {seconds} seconds"
                    ));
                }
                _ if now >= self.deadline => self.finish(Some("the handshake took too long"), now),
                Phase::Handshake(handshake) => {
                    let Some((session, negotiated)) = handshake.advance(&self.client, input, out, now)? else {
                        return Ok(());
                    };
                    self.keep_alive = negotiated.idle_timeout.map(|time| (now + time / 2, time / 2));
                    self.deadline = now + IDLE_TIMEOUT;
                    self.phase = Phase::Open(Box::new(Open::new(session, negotiated, &self.client)));
                }
                Phase::Open(open) => match open.turn(&self.client, input, out, now)? {
                    Progress::Continues => return Ok(()),
                    // Temporary queues are gone, and messages are back in their queues, before the client hears this.
                    Progress::ClosedByClient => {
                        self.finish(None, now);
                        frame::write(out, 0, CLOSE, |fields| fields);
                    }
                },
                Phase::Closing => {
                    let Some(frame) = next_frame(input, frame::MAX_SIZE)? else { return Ok(()) };
                    *input = &input[frame.size..];
                    if Reader(frame.body).descriptor() == Ok(CLOSE) {
                        self.finish(None, now);
                    }
                }
            }
        }
    }

    fn fail(&mut self, fault: &Fault, out: &mut Vec<u8>, now: Timestamp) {
        let closes = match &self.phase {
            Phase::Handshake(handshake) => handshake.refuse(&self.client, out),
            phase => matches!(phase, Phase::Open(_)),
        };
        self.finish(Some(fault.text()), now);
        if closes {
            frame::write(out, 0, CLOSE, |fields| Fault::write(fields, fault));
            (self.phase, self.deadline) = (Phase::Closing, now + CLOSE_TIMEOUT);
        }
    }

    fn finish(&mut self, fault: Option<&str>, now: Timestamp) {
        if let Phase::Open(open) = std::mem::replace(&mut self.phase, Phase::Finished) {
            open.close(now);
        }
        self.keep_alive = None;
        self.fault = self.fault.take().or(fault.map(str::to_owned));
    }
}

impl Protocol for Amqp10 {
    fn turn(&mut self, input: &[u8], output: &mut Vec<u8>, now: Timestamp) -> usize {
        // A client cannot be blamed for silence while the broker does not read it.
        if let Phase::Open(open) = &self.phase
            && (input.len() > self.unused_input || (!open.wants_input() && output.len() < OUTPUT_BATCH))
        {
            self.deadline = now + IDLE_TIMEOUT;
        }
        let mut rest = input;
        while let Err(fault) = self.advance(&mut rest, output, now) {
            self.fail(&fault, output, now);
        }
        if let Some((due, interval)) = self.keep_alive.as_mut().filter(|(due, _)| now >= *due) {
            if output.is_empty() {
                output.extend_from_slice(frame::EMPTY);
            }
            *due = now + *interval;
        }
        self.unused_input = rest.len();
        input.len() - rest.len()
    }

    fn status(&self) -> Status {
        let status = match &self.phase {
            Phase::Open(open) => open.status(),
            phase => Status {
                wants_input: !matches!(phase, Phase::Handshake(Handshake::LoggingIn) | Phase::Finished),
                has_output: false,
                deadline: Timestamp::NEVER,
                finished: matches!(phase, Phase::Finished),
            },
        };
        let keep_alive = self.keep_alive.map_or(Timestamp::NEVER, |(due, _)| due);
        Status { deadline: status.deadline.min(self.deadline).min(keep_alive), ..status }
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
