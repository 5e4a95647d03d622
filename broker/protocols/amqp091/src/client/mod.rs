//! The client's half of the protocol, for links to other brokers. It has one channel, and trusts nothing that it reads.

mod content;
mod request;

use std::collections::VecDeque;

use pillarbox_core::{Heartbeat, HeartbeatEvent, Message, Server, Table, Timestamp, Value};

use self::content::PartialMessage;
pub use self::request::{Answer, CONSUMER_TAG, Request};
use crate::exception::Exception;
use crate::frame::{self, FRAME_MAX, Frame, HEARTBEAT_FRAME, MIN_FRAME_MAX, PROTOCOL_HEADER};
use crate::handshake::FORWARDS;
use crate::method::MethodId;
use crate::wire::{Malformed, Reader};

pub const CHANNEL: u16 = 1;
const NOT_FOUND: u16 = 404;
const CAPABILITIES: [&str; 5] =
    ["authentication_failure_close", "basic.nack", "connection.blocked", "consumer_cancel_notify", FORWARDS];

/// It has no `Debug`, since it holds a password.
#[derive(Clone)]
pub struct Login {
    /// A user and a password. Without them, the TLS certificate says who this is.
    pub credentials: Option<(String, String)>,
    pub vhost: String,
    pub heartbeat_seconds: u16,
    /// What the other broker lists the connection as.
    pub name: String,
    pub max_message_size: u64,
}

pub enum Event {
    /// Requests may follow. It holds what the server says of itself.
    Opened(Table),
    /// To the oldest request that has had none.
    Answered(Answer),
    Delivered(u64, Message),
    /// No queue took it. Its confirm follows.
    Returned(Message),
    /// Messages are numbered from 1, in the order published.
    Confirmed {
        number: u64,
        and_older: bool,
        accepted: bool,
    },
    /// With the reason, or `None` once publishing may go on.
    Blocked(Option<String>),
}

/// Why the connection is over. It may quote the server, so escape it before it reaches a terminal or a log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

pub struct Client {
    login: Login,
    stage: Stage,
    server: Table,
    frame_max: usize,
    output: Vec<u8>,
    /// The reply that each request waits for, and whether it only asks if something exists.
    awaited: VecDeque<(MethodId, bool)>,
    incoming: Option<PartialMessage>,
    confirming: bool,
    consuming: bool,
    heartbeat: Heartbeat,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    Tune,
    OpenOk,
    Open,
    Closing,
    Closed,
}

impl Client {
    pub fn new(login: Login, now: Timestamp) -> Self {
        Self {
            heartbeat: frame::heartbeat(login.heartbeat_seconds.max(1), now),
            login,
            stage: Stage::Start,
            server: Table::default(),
            frame_max: FRAME_MAX,
            output: PROTOCOL_HEADER.to_vec(),
            awaited: VecDeque::new(),
            incoming: None,
            confirming: false,
            consuming: false,
        }
    }

    /// What is to be sent. The caller takes it.
    pub fn output(&mut self) -> &mut Vec<u8> {
        &mut self.output
    }

    /// Acts on the whole frames at the start of `input`, and returns how many bytes those were.
    pub fn receive(&mut self, input: &[u8], events: &mut Vec<Event>, now: Timestamp) -> Result<usize, Failure> {
        self.heartbeat.heard(now);
        if self.stage == Stage::Start && input.first().is_some_and(|first| *first != frame::METHOD) {
            return Err(Failure("the server does not speak AMQP 0-9-1 here: does the port expect TLS?".into()));
        }
        let mut used = 0;
        while let Some(frame) = Frame::parse(&input[used..], FRAME_MAX)? {
            used += frame.size();
            match (frame.method_id(), &mut self.incoming) {
                _ if frame.kind == frame::HEARTBEAT => {}
                (Some(id), _) if frame.channel == 0 => self.on_connection(id, Reader(&frame.payload[4..]), events)?,
                _ if self.stage == Stage::Closing => {}
                _ if self.stage != Stage::Open || frame.channel != CHANNEL => {
                    return Err(Failure(format!("the server used channel {}, which is not open", frame.channel)));
                }
                (_, Some(incoming)) => {
                    if let Some(delivered) = incoming.add(frame, self.login.max_message_size, now)? {
                        events.push(delivered);
                        self.incoming = None;
                    }
                }
                (Some(id), None) => self.on_channel(id, Reader(&frame.payload[4..]), events)?,
                (None, None) => return Err(frame.unexpected().into()),
            }
        }
        Ok(used)
    }

    /// Sends heartbeats and, if the caller `is_reading`, misses them. Returns when to call it again.
    pub fn tick(&mut self, is_reading: bool, now: Timestamp) -> Result<Timestamp, Failure> {
        if !is_reading {
            self.heartbeat.heard(now);
        }
        match self.heartbeat.poll(now, !self.output.is_empty()) {
            Some(HeartbeatEvent::Missed) => {
                let seconds = u32::from(self.login.heartbeat_seconds.max(1)) * 2;
                return Err(Failure(format!("the server has sent nothing for {seconds} seconds")));
            }
            Some(HeartbeatEvent::Send) if self.stage == Stage::Open => self.output.extend_from_slice(HEARTBEAT_FRAME),
            _ => {}
        }
        Ok(self.heartbeat.deadline())
    }

    /// A request that only asks whether something exists must come alone, and before any message.
    pub fn request(&mut self, request: &Request) {
        self.consuming |= matches!(request, Request::Consume { .. });
        let only_asks = matches!(request, Request::FindQueue(_) | Request::FindExchange(_));
        self.awaited.push_back((request.write(&mut self.output), only_asks));
    }

    /// It is mandatory, so it comes back if no queue takes it.
    pub fn publish(&mut self, message: &Message, server: &Server) {
        if !std::mem::replace(&mut self.confirming, true) {
            frame::method(&mut self.output, CHANNEL, MethodId::CONFIRM_SELECT, |fields| fields.u8(0));
        }
        frame::method(&mut self.output, CHANNEL, MethodId::BASIC_PUBLISH, |fields| {
            fields.u16(0).short(message.exchange()).short(message.key()).u8(1)
        });
        frame::content(&mut self.output, CHANNEL, message, self.frame_max, server);
    }

    pub fn acknowledge(&mut self, tag: u64) {
        frame::method(&mut self.output, CHANNEL, MethodId::BASIC_ACK, |fields| fields.u64(tag).u8(0));
    }

    /// Says goodbye. Keep receiving until [`Self::is_closed`].
    pub fn close(&mut self) {
        frame::method(&mut self.output, 0, MethodId::CONNECTION_CLOSE, |fields| fields.u16(200).short(b"").u32(0));
        self.stage = Stage::Closing;
    }

    pub fn is_closed(&self) -> bool {
        self.stage == Stage::Closed
    }

    fn on_connection(&mut self, id: MethodId, mut fields: Reader<'_>, events: &mut Vec<Event>) -> Result<(), Failure> {
        match (id, self.stage) {
            (MethodId::CONNECTION_CLOSE, _) => {
                frame::method(&mut self.output, 0, MethodId::CONNECTION_CLOSE_OK, |fields| fields);
                return Err(refusal(fields.u16()?, fields.short()?));
            }
            (MethodId::CONNECTION_START, Stage::Start) => {
                let (_version, server, mechanisms) = (fields.u16()?, fields.table()?, fields.long()?);
                self.log_in(mechanisms)?;
                (self.server, self.stage) = (server, Stage::Tune);
            }
            (MethodId::CONNECTION_TUNE, Stage::Tune) => {
                let (_channels, frame_max) = (fields.u16()?, fields.u32()? as usize);
                self.tune(frame_max)?;
                self.stage = Stage::OpenOk;
            }
            (MethodId::CONNECTION_OPEN_OK, Stage::OpenOk) => {
                self.open_channel();
                self.stage = Stage::Open;
                events.push(Event::Opened(std::mem::take(&mut self.server)));
            }
            (MethodId::CONNECTION_BLOCKED, Stage::Open) => {
                events.push(Event::Blocked(Some(String::from_utf8_lossy(fields.short()?).into())));
            }
            (MethodId::CONNECTION_UNBLOCKED, Stage::Open) => events.push(Event::Blocked(None)),
            (MethodId::CONNECTION_CLOSE_OK, Stage::Closing) => self.stage = Stage::Closed,
            (_, Stage::Closing) => {}
            _ => return Err(out_of_turn(id)),
        }
        Ok(())
    }

    fn on_channel(&mut self, id: MethodId, mut fields: Reader<'_>, events: &mut Vec<Event>) -> Result<(), Failure> {
        match id {
            MethodId::BASIC_DELIVER if self.consuming => self.incoming = Some(PartialMessage::delivered(fields)?),
            MethodId::BASIC_ACK | MethodId::BASIC_NACK if self.confirming => {
                let (number, [and_older]) = (fields.u64()?, fields.bits()?);
                events.push(Event::Confirmed { number, and_older, accepted: id == MethodId::BASIC_ACK });
            }
            MethodId::CHANNEL_OPEN_OK | MethodId::BASIC_QOS_OK | MethodId::CONFIRM_SELECT_OK => {}
            MethodId::BASIC_RETURN if self.confirming => self.incoming = Some(PartialMessage::returned(fields)?),
            MethodId::BASIC_CANCEL => return Err(Failure("the server ended the subscription to the queue".into())),
            MethodId::CHANNEL_CLOSE => {
                let (code, text) = (fields.u16()?, fields.short()?);
                frame::method(&mut self.output, CHANNEL, MethodId::CHANNEL_CLOSE_OK, |fields| fields);
                let was_a_question = self.awaited.pop_front().is_some_and(|(_, only_asks)| only_asks);
                if code != NOT_FOUND || !was_a_question || !self.awaited.is_empty() || self.confirming || self.consuming
                {
                    return Err(refusal(code, text));
                }
                self.open_channel();
                events.push(Event::Answered(Answer::Missing));
            }
            _ if self.awaited.pop_front().is_none_or(|(reply, _)| reply != id) => return Err(out_of_turn(id)),
            MethodId::QUEUE_DECLARE_OK => {
                let (_name, ready) = (fields.short()?, fields.u32()?.into());
                events.push(Event::Answered(Answer::Queue { ready }));
            }
            _ => events.push(Event::Answered(Answer::Done)),
        }
        Ok(())
    }

    fn log_in(&mut self, offered: &[u8]) -> Result<(), Failure> {
        let (mechanism, response) = match &self.login.credentials {
            Some((user, password)) => ("PLAIN", format!("\0{user}\0{password}")),
            None => ("EXTERNAL", String::new()),
        };
        if !offered.split(|byte| *byte == b' ').any(|own| own == mechanism.as_bytes()) {
            return Err(Failure(format!("the server does not offer the login mechanism {mechanism}")));
        }
        let about = Table::from_iter([
            ("capabilities", Value::Table(CAPABILITIES.into_iter().map(|name| (name, Value::Bool(true))).collect())),
            ("connection_name", Value::text(&*self.login.name)),
            ("product", Value::text("Pillarbox")),
            ("version", Value::text(env!("CARGO_PKG_VERSION"))),
        ]);
        frame::method(&mut self.output, 0, MethodId::CONNECTION_START_OK, |fields| {
            fields.table(&about).short_text(mechanism).long(response.as_bytes()).short(b"en_US")
        });
        Ok(())
    }

    fn tune(&mut self, frame_max: usize) -> Result<(), Failure> {
        self.frame_max = match frame_max {
            0 => FRAME_MAX,
            1..MIN_FRAME_MAX => return Err(Failure(format!("the server's frame_max, {frame_max}, is too small"))),
            _ => frame_max.min(FRAME_MAX),
        };
        let (frame_max, login) = (self.frame_max as u32, &self.login);
        frame::method(&mut self.output, 0, MethodId::CONNECTION_TUNE_OK, |fields| {
            fields.u16(CHANNEL).u32(frame_max).u16(login.heartbeat_seconds)
        });
        frame::method(&mut self.output, 0, MethodId::CONNECTION_OPEN, |fields| {
            fields.short_text(&login.vhost).short(b"").u8(0)
        });
        Ok(())
    }

    fn open_channel(&mut self) {
        frame::method(&mut self.output, CHANNEL, MethodId::CHANNEL_OPEN, |fields| fields.short(b""));
    }
}

fn refusal(code: u16, text: &[u8]) -> Failure {
    Failure(format!("{code} {}", String::from_utf8_lossy(text)))
}

fn out_of_turn(id: MethodId) -> Failure {
    Failure(format!("the server sent {id} out of turn"))
}

impl From<Exception> for Failure {
    fn from(exception: Exception) -> Self {
        Self(format!("the server broke the protocol: {}", exception.text()))
    }
}

impl From<Malformed> for Failure {
    fn from(malformed: Malformed) -> Self {
        Exception::from(malformed).into()
    }
}
