//! Frames: a type, a channel, a sized payload and an end marker.

use std::time::Duration;

use pillarbox_core::{Codec, Heartbeat, Message, Server, Timestamp, Value};

use crate::exception::{Exception, Result, exception};
use crate::method::MethodId;
use crate::properties::{Amqp091Codec, FORMAT};
use crate::wire::Writer;

/// How the header of any version starts.
pub const MAGIC: &[u8] = b"AMQP";
pub const PROTOCOL_HEADER: &[u8; 8] = b"AMQP\x00\x00\x09\x01";
pub const HEARTBEAT_FRAME: &[u8; 8] = b"\x08\0\0\0\0\0\0\xce";

pub const METHOD: u8 = 1;
pub const HEADER: u8 = 2;
pub const BODY: u8 = 3;
pub const HEARTBEAT: u8 = 8;
pub const END: u8 = 0xce;

/// The bytes before the payload, and those around it.
pub const PREFIX: usize = 7;
pub const OVERHEAD: usize = PREFIX + 1;
/// In a header frame: the class, the weight and the body's size.
pub const BEFORE_PROPERTIES: usize = 12;
pub const BASIC_CLASS: u16 = 60;
/// What `frame_max` may be agreed as.
pub const MIN_FRAME_MAX: usize = 4096;
pub const FRAME_MAX: usize = 128 << 10;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub kind: u8,
    pub channel: u16,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// `None` until the whole frame is there. Like RabbitMQ, it does not count a client's framing against `max`.
    #[inline(always)]
    pub fn parse(input: &'a [u8], max: usize) -> Result<Option<Self>> {
        Self::whole(input, max).map_or_else(|| Self::check_start(input, max).map(|()| None), |frame| Ok(Some(frame)))
    }

    /// `None` also for what is no frame.
    #[inline(always)]
    pub fn whole(input: &'a [u8], max: usize) -> Option<Self> {
        let (kind, channel, size, rest) = read_prefix(input)?;
        (size <= max && *rest.get(size)? == END).then(|| Self { kind, channel, payload: &rest[..size] })
    }

    /// For input that does not start with a whole frame: whether it still may.
    fn check_start(input: &[u8], max: usize) -> Result {
        let Some((_, _, size, rest)) = read_prefix(input) else { return Ok(()) };
        if size > max {
            return Err(exception!(FrameError, "a frame of {size} bytes is larger than frame_max, {max}"));
        }
        rest.get(size)
            .map_or(Ok(()), |end| Err(exception!(FrameError, "a frame ends with {end:#04x}, not with {END:#04x}")))
    }

    /// Its length on the wire.
    #[inline]
    pub fn size(&self) -> usize {
        self.payload.len() + OVERHEAD
    }

    #[inline]
    pub fn method_id(&self) -> Option<MethodId> {
        self.payload.first_chunk().filter(|_| self.kind == METHOD).map(|id| MethodId(u32::from_be_bytes(*id)))
    }

    /// The error for a frame that is not a method, where only a method or a heartbeat may come.
    pub fn unexpected(&self) -> Exception {
        let Self { kind, channel, .. } = self;
        match *kind {
            METHOD => exception!(FrameError, "a method frame is too short to name its method"),
            HEADER | BODY => exception!(UnexpectedFrame, "expected a method on channel {channel}, but got content"),
            HEARTBEAT => exception!(UnexpectedFrame, "a heartbeat must be on channel 0, not {channel}"),
            _ => exception!(FrameError, "unknown frame type {kind}"),
        }
    }
}

/// That of the protocol header or the frame that `input` starts with, once its start has come.
pub fn length(input: &[u8]) -> Option<usize> {
    match input.starts_with(MAGIC) {
        true => Some(PROTOCOL_HEADER.len()),
        false => read_prefix(input).map(|(_, _, size, _)| size + OVERHEAD),
    }
}

/// Either side sends twice in the agreed time, and gives up after twice that time. 0 means none.
pub fn heartbeat(seconds: u16, now: Timestamp) -> Heartbeat {
    let agreed = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
    Heartbeat::periodic(agreed.map(|time| time / 2), agreed.map(|time| time * 2), now)
}

#[inline]
pub fn method<'a>(
    out: &'a mut Vec<u8>,
    channel: u16,
    id: MethodId,
    fields: impl for<'w> FnOnce(&'w mut Writer<'a>) -> &'w mut Writer<'a>,
) {
    let [c0, c1] = channel.to_be_bytes();
    Writer(out).bytes(&[METHOD, c0, c1]).sized(|writer| fields(writer.u32(id.0))).u8(END);
}

/// Writes `channel.close`, or on channel 0 `connection.close`.
pub fn close(out: &mut Vec<u8>, channel: u16, why: &Exception) {
    let close = if channel == 0 { MethodId::CONNECTION_CLOSE } else { MethodId::CHANNEL_CLOSE };
    let cause = why.method().map_or(0, |method| method.0);
    method(out, channel, close, |fields| fields.u16(why.code() as u16).short_text(why.text()).u32(cause));
}

/// Another protocol's headers can grow past a frame here, which would end the connection of one consumer after another.
fn convert_properties(message: &Message, frame_max: usize, server: &Server) -> Vec<u8> {
    let mut properties = server.properties(message);
    let encoded = Amqp091Codec.encode(&properties);
    if encoded.len() + BEFORE_PROPERTIES + OVERHEAD <= frame_max {
        return encoded;
    }
    properties.headers = Some([("x-headers-omitted", Value::Bool(true))].into_iter().collect());
    Amqp091Codec.encode(&properties)
}

/// Writes a message's header frame and body frames.
pub fn content(out: &mut Vec<u8>, channel: u16, message: &Message, frame_max: usize, server: &Server) {
    let converted;
    let properties = if message.format() == FORMAT {
        message.properties()
    } else {
        converted = convert_properties(message, frame_max, server);
        &converted
    };
    let body = message.body();
    let mut fixed = [0; PREFIX + BEFORE_PROPERTIES];
    fixed[..PREFIX].copy_from_slice(&prefix(HEADER, channel, BEFORE_PROPERTIES + properties.len()));
    fixed[PREFIX..PREFIX + 2].copy_from_slice(&BASIC_CLASS.to_be_bytes());
    fixed[PREFIX + 4..].copy_from_slice(&(body.len() as u64).to_be_bytes());
    let mut writer = Writer(out);
    writer.bytes(&fixed).bytes(properties).u8(END);
    let mut rest = body;
    while !rest.is_empty() {
        let (piece, later) = rest.split_at(rest.len().min(frame_max - OVERHEAD));
        writer.bytes(&prefix(BODY, channel, piece.len())).bytes(piece).u8(END);
        rest = later;
    }
}

#[inline]
pub fn prefix(kind: u8, channel: u16, size: usize) -> [u8; PREFIX] {
    let ([c0, c1], [s0, s1, s2, s3]) = (channel.to_be_bytes(), (size as u32).to_be_bytes());
    [kind, c0, c1, s0, s1, s2, s3]
}

/// The type, the channel and the payload's size, and what follows them.
#[inline(always)]
fn read_prefix(input: &[u8]) -> Option<(u8, u16, usize, &[u8])> {
    let (&[kind, c0, c1, s0, s1, s2, s3], rest) = input.split_first_chunk()?;
    Some((kind, u16::from_be_bytes([c0, c1]), u32::from_be_bytes([s0, s1, s2, s3]) as usize, rest))
}
