//! One connection: who the client is, where each command starts, and the pings.

use std::task::Poll;
use std::time::Duration;

use pillarbox_core::{
    Blocked, Client, Credentials, Error, Name, OUTPUT_BATCH, Protocol, Role, Session, Status, Timestamp,
};

use crate::command::{self, Address, Command, Operation};
use crate::refusal::Refusal;
use crate::replies::Replies;
use crate::session::TextSession;

/// A silent client is pinged after this long, and closed after as long again.
const SILENCE: Duration = Duration::from_secs(60);
/// The commands, other than messages and acknowledgements, that one turn may handle.
const SLOW_COMMANDS_PER_TURN: usize = 256;
/// No input is taken while this much of the replies waits for the disk.
const MAX_HELD_REPLIES: usize = 2 * OUTPUT_BATCH;

pub struct TextProtocol {
    client: Client,
    worker: Option<Box<TextSession>>,
    replies: Replies,
    stall: Option<Stall>,
    /// What is left of a refused message's data. Its line end follows.
    skipping: Option<u64>,
    last_heard: Timestamp,
    pinged: bool,
    /// What was left of the last turn's input, to tell whether more has come.
    unused_input: usize,
    /// Set once no more input is taken. The connection ends when the replies so far have gone out.
    fault: Option<String>,
}

/// Why no more input is taken for now.
enum Stall {
    LoggingIn,
    Blocked {
        retry: Timestamp,
    },
    /// Replies must go out first.
    Syncing,
    Yielding,
}

/// A command was taken, or must be offered again.
enum Step {
    Took(usize),
    Later,
}

impl TextProtocol {
    pub fn new(client: Client, now: Timestamp) -> Self {
        client.connection().details().protocol = "text";
        Self {
            client,
            worker: None,
            replies: Replies::default(),
            stall: None,
            skipping: None,
            last_heard: now,
            pinged: false,
            unused_input: 0,
            fault: None,
        }
    }

    /// An error ends the connection at once.
    fn serve(&mut self, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result<(), Error> {
        self.client.close_requested().map_or(Ok(()), Err)?;
        if let Some(worker) = &mut self.worker {
            worker.session.begin(now)?;
        }
        self.release_replies(out)?;
        self.stall = None;
        self.read(input, now);
        if let Some(worker) = self.worker.as_mut().filter(|worker| now >= worker.next_ack_check && self.fault.is_none())
            && let Err(overdue) = worker.check_acks(now)
        {
            self.refuse(&overdue);
        }
        self.flush();
        self.release_replies(out)?;
        if let Some(worker) = &mut self.worker {
            if self.fault.is_none() {
                worker.deliver(out, now);
            }
            worker.session.end();
        }
        if matches!(self.stall, Some(Stall::Syncing)) && self.replies.held() == 0 {
            self.stall = Some(Stall::Yielding);
        }
        Ok(())
    }

    fn read(&mut self, input: &mut &[u8], now: Timestamp) {
        let (blocked, mut slow_commands) = (self.client.blocked(now), 0);
        while self.stall.is_none() && self.fault.is_none() && !input.is_empty() {
            if slow_commands >= SLOW_COMMANDS_PER_TURN || self.replies.held() > MAX_HELD_REPLIES {
                self.stall =
                    Some(if self.replies.held() > MAX_HELD_REPLIES { Stall::Syncing } else { Stall::Yielding });
                return;
            }
            let (step, head) = if self.skipping.is_some() {
                (self.skip(input), 0)
            } else {
                let Some((command, head)) = command::parse(input) else { return };
                slow_commands += usize::from(!matches!(
                    command,
                    Ok(Command::Message { .. } | Command::Operation(Operation::Received(_)))
                ));
                (command.and_then(|command| self.perform(command, &input[head..], blocked, now)), head)
            };
            match step {
                Ok(Step::Took(more)) => *input = &input[head + more..],
                Ok(Step::Later) => return,
                Err(refusal) => {
                    *input = &input[head..];
                    self.refuse(&refusal);
                }
            }
        }
    }

    fn perform(
        &mut self,
        command: Command<'_>,
        rest: &[u8],
        blocked: Option<Blocked>,
        now: Timestamp,
    ) -> Result<Step, Refusal> {
        match command {
            Command::Empty | Command::Pong => {}
            Command::Ping => {
                self.flush();
                self.replies.add(&[b"PONG\r\n"]);
            }
            Command::Login { user, password, vhost } => return self.log_in(user, password, vhost, now),
            Command::Message { to, length } => {
                let step = self.publish(to, length, rest, blocked, now);
                self.skipping = step.is_err().then_some(length);
                return step;
            }
            Command::Operation(operation) => {
                if self.worker.is_none() && !self.identify(now)? {
                    return Ok(Step::Later);
                }
                if !matches!(operation, Operation::Prefetch(_)) {
                    self.client.connection().endpoint.require(Role::Consumer, "use queues")?;
                }
                // Its deliveries must not overtake the replies before it, such as an UNSUBSCRIBED for the same queue.
                if matches!(operation, Operation::Subscribe { .. }) && self.replies.held() > 0 {
                    self.stall = Some(Stall::Syncing);
                    return Ok(Step::Later);
                }
                self.worker.as_mut().map_or(Ok(()), |worker| worker.perform(operation, &mut self.replies))?;
            }
        }
        Ok(Step::Took(0))
    }

    /// Most refusals come before the data is waited for, so that it is skipped and never held.
    fn publish(
        &mut self,
        to: Address<'_>,
        length: u64,
        rest: &[u8],
        blocked: Option<Blocked>,
        now: Timestamp,
    ) -> Result<Step, Refusal> {
        if self.worker.is_none() && !self.identify(now)? {
            return Ok(Step::Later);
        }
        self.client.connection().endpoint.require(Role::Producer, "publish")?;
        to.check()?;
        let limits = self.client.server().limits();
        let limit = limits.text_message_size.min(limits.message_size);
        if length > limit {
            return Err(Refusal::new("TOO_LARGE", format!("{length} bytes is more than the limit of {limit}")));
        }
        match blocked.or_else(|| self.worker.as_ref()?.session.throttled()) {
            None => {}
            // These may last, and an error is the only way to tell a text client.
            Some(lasting @ (Blocked::Disk | Blocked::StoreFailed)) => {
                let reason = lasting.reason().unwrap_or_default();
                return Err(Refusal::new("UNAVAILABLE", format!("the message was not taken: {reason}")));
            }
            Some(passing) => {
                self.stall = Some(Stall::Blocked { retry: passing.retry_at(now) });
                return Ok(Step::Later);
            }
        }
        let Some((data, after)) = rest.split_at_checked(length as usize) else { return Ok(Step::Later) };
        let Some(line_end) = command::end_of_data(after)? else { return Ok(Step::Later) };
        self.worker.as_mut().map_or(Ok(()), |worker| worker.publish(to, data, now))?;
        Ok(Step::Took(data.len() + line_end))
    }

    fn skip(&mut self, input: &[u8]) -> Result<Step, Refusal> {
        if let Some(left @ 1..) = &mut self.skipping {
            let skipped = (*left).min(input.len() as u64);
            *left -= skipped;
            return Ok(Step::Took(skipped as usize));
        }
        let Some(line_end) = command::end_of_data(input)? else { return Ok(Step::Later) };
        self.skipping = None;
        Ok(Step::Took(line_end))
    }

    fn log_in(&mut self, user: &[u8], password: &[u8], vhost: &str, now: Timestamp) -> Result<Step, Refusal> {
        if self.worker.is_some() {
            return Err(Refusal::bad_command("LOGIN must come once, before any other work"));
        }
        let credentials = match self.certificate_user() {
            // The certificate has proved who it is; LOGIN only chooses the vhost.
            Some(named) if named.as_bytes() == user => Credentials::External { user: named },
            Some(named) => {
                let why = format!("the client certificate names the user '{named}'");
                return Err(Refusal::new("ACCESS_REFUSED", why).fatal());
            }
            None => Credentials::password(user, password),
        };
        if !self.open(credentials, vhost, now).map_err(Refusal::fatal)? {
            return Ok(Step::Later);
        }
        self.replies.add(&[b"LOGGED_IN\r\n"]);
        Ok(Step::Took(0))
    }

    /// [`Self::open`] for a client that has sent no LOGIN.
    #[cold]
    fn identify(&mut self, now: Timestamp) -> Result<bool, Refusal> {
        let connection = self.client.connection();
        let named = self.certificate_user().or_else(|| connection.endpoint.text_user.clone());
        let Some(user) = named.or_else(|| connection.peer.certificate_user.clone()) else {
            return Err(Refusal::new(
                "ACCESS_REFUSED",
                "send LOGIN <user> <password> first, or use a client certificate",
            ));
        };
        self.open(Credentials::External { user }, "/", now)
    }

    /// Returns whether the session is open. If not, the login goes on when the same command is offered again.
    fn open(&mut self, credentials: Credentials, vhost: &str, now: Timestamp) -> Result<bool, Refusal> {
        if !self.client.is_logging_in() {
            self.client.start_login(credentials);
        }
        let Poll::Ready(user) = self.client.poll_login() else {
            self.stall = Some(Stall::LoggingIn);
            return Ok(false);
        };
        let session = user.and_then(|user| Session::open(&self.client, &user, vhost, now));
        let session = session.map_err(|error| Refusal::new("ACCESS_REFUSED", error.text))?;
        self.worker = Some(Box::new(TextSession::new(session)));
        Ok(true)
    }

    /// The user that the certificate names, if there is one.
    fn certificate_user(&self) -> Option<Name> {
        let name = self.client.connection().peer.certificate_user.clone();
        name.filter(|name| self.client.server().topology().user(name).is_some())
    }

    fn refuse(&mut self, refusal: &Refusal) {
        self.flush();
        self.replies.refuse(refusal);
        if refusal.fatal {
            self.fault = Some(refusal.explanation.clone());
        }
    }

    fn flush(&mut self) {
        if let Some(worker) = &mut self.worker {
            worker.flush(&mut self.replies);
        }
    }

    fn release_replies(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.replies.release(self.worker.as_ref().map(|worker| &worker.session), out)
    }

    /// Replies that still wait for the disk are dropped: the client must take their messages as not confirmed.
    fn abort(&mut self, refusal: Refusal, out: &mut Vec<u8>) {
        self.replies = Replies::default();
        refusal.write(out);
        self.fault = Some(refusal.explanation);
    }

    fn keep_alive(&mut self, out: &mut Vec<u8>, now: Timestamp) {
        if now < self.silence_deadline() || self.fault.is_some() {
            return;
        }
        if std::mem::replace(&mut self.pinged, true) {
            self.abort(Refusal::new("UNAVAILABLE", "closing: no answer to PING"), out);
        } else {
            out.extend_from_slice(b"PING\r\n");
            self.last_heard = now;
        }
    }

    fn silence_deadline(&self) -> Timestamp {
        self.last_heard + SILENCE
    }
}

impl Protocol for TextProtocol {
    fn turn(&mut self, input: &[u8], output: &mut Vec<u8>, now: Timestamp) -> usize {
        // A client cannot be blamed for silence while the broker does not read it.
        if input.len() > self.unused_input || self.stall.is_some() {
            (self.last_heard, self.pinged) = (now, false);
        }
        let mut rest = input;
        if !self.status().finished {
            if let Err(error) = self.serve(&mut rest, output, now) {
                self.abort(error.into(), output);
            }
            self.keep_alive(output, now);
        }
        if self.status().finished {
            self.disconnect(now);
        }
        self.unused_input = rest.len();
        input.len() - rest.len()
    }

    fn status(&self) -> Status {
        let session = self.worker.as_ref().map(|worker| &worker.session);
        let retry = if let Some(Stall::Blocked { retry }) = self.stall { retry } else { Timestamp::NEVER };
        let of_worker = self.worker.as_ref().map(|worker| worker.next_ack_check.min(worker.session.deadline()));
        let deadline = self.silence_deadline().min(retry).min(of_worker.unwrap_or(Timestamp::NEVER));
        let live = self.fault.is_none();
        Status {
            wants_input: live && self.stall.is_none(),
            has_output: live
                && (matches!(self.stall, Some(Stall::Yielding)) || session.is_some_and(Session::has_deliveries)),
            deadline: if live { deadline } else { Timestamp::NEVER },
            finished: !live && self.replies.held() == 0,
        }
    }

    fn rest(&mut self) {
        self.replies.shrink();
        if let Some(worker) = &mut self.worker {
            worker.rest();
        }
    }

    fn disconnect(&mut self, now: Timestamp) {
        if let Some(worker) = self.worker.take() {
            worker.close(now);
        }
    }

    fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }
}
