//! One connection: its requests, one at a time and in order.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use pillarbox_core::{
    Blocked, Client, Name, OUTPUT_BATCH, Principal, Protocol, Reservation, Session, Status, Timestamp,
};

use crate::Site;
use crate::body::Body;
use crate::consume::{EventStream, Fetch};
use crate::head::Head;
use crate::leases::LeaseState;
use crate::login::Login;
use crate::publish::PendingReply;
use crate::reply::{Code, Refusal, Reply, ReplyOptions};
use crate::request::{Effect, Request};
use crate::route::Operation;
use crate::site::Dispatch;

/// How long a client that has logged in may send nothing, between requests or within a body.
const IDLE: Duration = Duration::from_secs(60);
const STEPS_PER_TURN: usize = 256;
/// A refused request's body is read and dropped if it is no longer than this. Otherwise the connection ends.
const MAX_SKIPPED: u64 = 1 << 20;

pub struct Http {
    client: Client,
    site: Arc<Site>,
    login: Login,
    /// For the user and the vhost of the latest request.
    session: Option<(Name, Box<Session>)>,
    state: State,
    /// When the state began, or last made progress.
    since: Timestamp,
    options: ReplyOptions,
    /// What is still to come of the current request's body, if the client will send it unasked.
    unread: Option<Body>,
    memory: Reservation,
    /// A body that waits its turn in a memory alarm is read again then.
    paused_until: Option<Timestamp>,
    /// The last turn stopped with more to do.
    yielded: bool,
    fault: Option<String>,
}

enum State {
    /// Between requests.
    Idle,
    /// Part of a head has come.
    Heading,
    LoggingIn(Box<Request>),
    Admitting {
        request: Box<Request>,
        retry: Timestamp,
    },
    Reading(Box<Request>),
    Skipping(Body),
    Syncing(Box<PendingReply>),
    Fetching(Box<Fetch>),
    Streaming(Box<EventStream>),
    Finished,
}

/// The next state, and whether to act on it at once.
enum Step {
    Go(State),
    Wait(State),
}

impl Http {
    pub fn new(client: Client, site: Arc<Site>, now: Timestamp) -> Self {
        client.connection().details().protocol = "http";
        Self {
            memory: client.server().reservation(),
            client,
            site,
            login: Login::default(),
            session: None,
            state: State::Heading,
            since: now,
            options: ReplyOptions::default(),
            unread: None,
            yielded: false,
            paused_until: None,
            fault: None,
        }
    }

    fn step(&mut self, state: State, input: &mut &[u8], out: &mut Vec<u8>, now: Timestamp) -> Result<Step, Refusal> {
        Ok(match state {
            State::Finished => Step::Wait(state),
            State::Idle if input.is_empty() => Step::Wait(state),
            State::Idle => Step::Go(State::Heading),
            State::Heading => {
                (self.options, self.unread) = Default::default();
                let Some((head, length)) = Head::parse(input)? else { return Ok(Step::Wait(state)) };
                *input = &input[length..];
                Step::Go(self.receive(head, out)?)
            }
            State::LoggingIn(request) => {
                let header = request.head.headers.get("authorization")?;
                let Poll::Ready(user) = self.login.poll(&self.client, header, now) else {
                    return Ok(Step::Wait(State::LoggingIn(request)));
                };
                self.enter(&user?, &request, now)?;
                Step::Go(State::Admitting { request, retry: now })
            }
            State::Admitting { request, .. } => {
                if let Some(retry) =
                    request.admit(&self.client, session_of(&mut self.session, now)?, self.since, now)?
                {
                    return Ok(Step::Wait(State::Admitting { request, retry }));
                }
                if request.head.expects_continue && !request.head.body.is_done() {
                    out.extend_from_slice(b"HTTP/1.1 100 Continue\r\n\r\n");
                }
                Step::Go(State::Reading(request))
            }
            State::Reading(request) => self.read(request, input, out, now)?,
            State::Skipping(mut body) => {
                while body.next(input)?.is_some() {}
                if body.is_done() { Step::Go(State::Idle) } else { Step::Wait(State::Skipping(body)) }
            }
            State::Syncing(pending) => {
                let Some((_, session)) = &mut self.session else { return Ok(Step::Go(State::Finished)) };
                if session.poll_synced(pending.ticket)?.is_pending() {
                    return Ok(Step::Wait(State::Syncing(pending)));
                }
                session.counters().publishes.confirmed += pending.confirms;
                Step::Go(self.answer(&pending.reply, out))
            }
            State::Fetching(mut fetch) => {
                let (leases, lease) = (&self.site.leases, fetch.lease.clone());
                let polled = leases.with(&lease, now, |state| fetch.poll(state, now));
                let (reply, _) = polled.inspect_err(|_| leases.finish_with(&lease, now, LeaseState::give_up))?;
                let Some(reply) = reply else { return Ok(Step::Wait(State::Fetching(fetch))) };
                leases.finish_with(&lease, now, LeaseState::stop);
                Step::Go(self.answer(&reply, out))
            }
            State::Streaming(mut stream) => {
                *input = &[];
                let lease = stream.lease.clone();
                let Err(refusal) = self.site.leases.with(&lease, now, |state| stream.deliver(state, out, now)) else {
                    return Ok(Step::Wait(State::Streaming(stream)));
                };
                self.site.leases.finish_with(&lease, now, LeaseState::give_up);
                EventStream::write_end(&refusal, out);
                Step::Go(State::Finished)
            }
        })
    }

    fn receive(&mut self, head: Head, out: &mut Vec<u8>) -> Result<State, Refusal> {
        (self.options.keep_alive, self.options.omit_body) = (head.keep_alive, head.method == "HEAD");
        self.unread = (head.body.is_done() || !head.expects_continue).then_some(head.body);
        Ok(match self.site.receive(&head, &mut self.options)? {
            Dispatch::Answered(reply) => self.answer(&reply, out),
            Dispatch::Operation { vhost, operation } => {
                State::LoggingIn(Box::new(Request { head, vhost, operation, body: Vec::new() }))
            }
        })
    }

    /// Makes the session one of this user, in the request's vhost.
    fn enter(&mut self, user: &Principal, request: &Request, now: Timestamp) -> Result<(), Refusal> {
        let vhost = self.site.vhost_for(&request.operation, &request.vhost, user.name());
        if let Some((own, session)) = &mut self.session
            && (*own == vhost && session.principal().name() == user.name() && session.begin(now).is_ok())
        {
            return Ok(());
        }
        self.session.take().into_iter().for_each(|(_, session)| session.close(now));
        if let Operation::Settle { lease, .. } = &request.operation {
            self.client.connection().endpoint.require(request.operation.role().0, request.operation.role().1)?;
            self.site.leases.find(lease, user.name())?;
        }
        let session = Session::open(&self.client, user, &vhost, now)?;
        self.session = Some((vhost, Box::new(session)));
        Ok(())
    }

    fn read(
        &mut self,
        mut request: Box<Request>,
        input: &mut &[u8],
        out: &mut Vec<u8>,
        now: Timestamp,
    ) -> Result<Step, Refusal> {
        self.unread = None;
        let blocked = if request.body.is_empty() { None } else { self.client.blocked(now) };
        self.paused_until = blocked
            .filter(|why| *why == Blocked::Memory && !self.client.may_finish(*why, now))
            .map(|why| why.retry_at(now));
        if self.paused_until.is_some() {
            self.since = now;
            return Ok(Step::Wait(State::Reading(request)));
        }
        let (session, before) = (session_of(&mut self.session, now)?, request.body.len());
        request.read(session, input)?;
        if !request.head.body.is_done() {
            if request.body.len() > before {
                self.since = now;
            }
            return Ok(Step::Wait(State::Reading(request)));
        }
        self.unread = Some(request.head.body);
        Ok(Step::Go(match request.perform(&self.client, session, &self.site.leases, now)? {
            Effect::Reply(pending) => State::Syncing(Box::new(pending)),
            Effect::Fetch(fetch) => State::Fetching(Box::new(fetch)),
            Effect::Stream(stream) => {
                self.options.keep_alive = false;
                Reply::ok("text/event-stream", None).write(&self.options, out);
                State::Streaming(Box::new(stream))
            }
        }))
    }

    fn answer(&mut self, reply: &Reply, out: &mut Vec<u8>) -> State {
        let rest = self.unread.take().filter(|body| body.left().is_some_and(|left| left <= MAX_SKIPPED));
        self.options.keep_alive &= rest.is_some();
        reply.write(&self.options, out);
        rest.filter(|_| self.options.keep_alive).map_or(State::Finished, State::Skipping)
    }

    fn refuse(&mut self, refusal: Refusal, out: &mut Vec<u8>) -> State {
        self.options.keep_alive &= !refusal.fatal;
        let next = self.answer(&refusal.to_reply(), out);
        self.fault = refusal.fatal.then_some(refusal.reason);
        next
    }

    /// Ends the connection, with a reply if a request is waiting for one.
    fn abort(&mut self, refusal: Refusal, out: &mut Vec<u8>, now: Timestamp) {
        match &self.state {
            State::Idle | State::Skipping(_) | State::Finished => {}
            State::Streaming(_) => EventStream::write_end(&refusal, out),
            _ => _ = self.refuse(refusal.fatal(), out),
        }
        self.disconnect(now);
    }

    /// When the client must have sent more.
    fn request_deadline(&self) -> Timestamp {
        match self.state {
            State::Idle | State::Reading(_) | State::Skipping(_) if self.session.is_some() => self.since + IDLE,
            State::Idle | State::Heading | State::Skipping(_) => {
                self.since + self.client.server().limits().handshake_timeout
            }
            _ => Timestamp::NEVER,
        }
    }
}

impl Protocol for Http {
    fn turn(&mut self, input: &[u8], output: &mut Vec<u8>, now: Timestamp) -> usize {
        if let Some(error) = self.client.close_requested() {
            self.abort(error.into(), output, now);
        }
        let mut rest = input;
        self.yielded = true;
        for _ in 0..STEPS_PER_TURN {
            // A client that does not read its replies gets no more of them.
            if matches!(self.state, State::Idle) && !rest.is_empty() && output.len() >= OUTPUT_BATCH {
                break;
            }
            let state = std::mem::replace(&mut self.state, State::Finished);
            match self.step(state, &mut rest, output, now) {
                Ok(Step::Go(next)) => (self.state, self.since) = (next, now),
                Err(refusal) => (self.state, self.since) = (self.refuse(refusal, output), now),
                Ok(Step::Wait(same)) => {
                    (self.state, self.yielded) = (same, false);
                    break;
                }
            }
        }
        if now >= self.request_deadline() {
            self.abort(Refusal::new(Code::TIMEOUT, "the request did not arrive in time"), output, now);
        }
        self.memory.set(if let State::Reading(request) = &self.state { request.body.capacity() as u64 } else { 0 });
        self.session.iter_mut().for_each(|(_, session)| session.end());
        input.len() - rest.len()
    }

    fn status(&self) -> Status {
        let (deadline, has_more) = match &self.state {
            State::Admitting { retry, .. } => (*retry, false),
            State::Fetching(fetch) => (fetch.deadline, false),
            State::Streaming(stream) => (stream.deadline, stream.has_more),
            _ => (self.paused_until.unwrap_or(self.request_deadline()), false),
        };
        let waits = self.paused_until.is_some()
            || matches!(self.state, State::LoggingIn(_) | State::Admitting { .. } | State::Syncing(_));
        let finished = matches!(self.state, State::Finished);
        let has_output = !finished && (has_more || self.yielded);
        Status { wants_input: !(waits || finished || self.yielded), has_output, deadline, finished }
    }

    fn rest(&mut self) {
        self.session.iter_mut().for_each(|(_, session)| session.rest());
    }

    fn disconnect(&mut self, now: Timestamp) {
        match std::mem::replace(&mut self.state, State::Finished) {
            State::Fetching(fetch) => self.site.leases.finish_with(&fetch.lease, now, LeaseState::give_up),
            State::Streaming(stream) => self.site.leases.finish_with(&stream.lease, now, LeaseState::give_up),
            _ => {}
        }
        self.memory.set(0);
        self.session.take().into_iter().for_each(|(_, session)| session.close(now));
    }

    fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }
}

/// The session, as it is now.
fn session_of(slot: &mut Option<(Name, Box<Session>)>, now: Timestamp) -> Result<&mut Session, Refusal> {
    let (_, session) = slot.as_mut().ok_or_else(|| Refusal::new(Code::UNAVAILABLE, "the connection is closing"))?;
    // What earlier requests of this turn published counts against the rate.
    session.end();
    session.begin(now).map_err(|error| Refusal::new(Code::ACCESS_REFUSED, error.text))?;
    Ok(session)
}
