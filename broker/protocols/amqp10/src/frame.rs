//! Frames: a size, an offset, a type and a channel, then a performative and any payload.

use crate::fault::{self, fault};
use crate::types::descriptor::{CLOSE, SASL_MECHANISMS};
use crate::types::{Malformed, Reader, Writer};

/// How the header of any version starts.
const MAGIC: &[u8] = b"AMQP";
pub const AMQP_HEADER: &[u8; 8] = b"AMQP\0\x01\0\0";
pub const SASL_HEADER: &[u8; 8] = b"AMQP\x03\x01\0\0";
/// It only keeps the connection alive.
pub const EMPTY: &[u8; 8] = b"\0\0\0\x08\x02\0\0\0";

pub const AMQP: u8 = 0;
pub const SASL: u8 = 1;

pub const PREFIX: usize = 8;
/// The largest frame that the broker takes or sends.
pub const MAX_SIZE: usize = 128 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub kind: u8,
    pub channel: u16,
    pub body: &'a [u8],
    pub size: usize,
}

impl<'a> Frame<'a> {
    /// `None` until the whole frame is there.
    #[inline(always)]
    pub fn parse(input: &'a [u8], max: usize) -> Result<Option<Self>, Malformed> {
        let Some(&[s0, s1, s2, s3, offset, kind, c0, c1]) = input.first_chunk() else { return Ok(None) };
        let (size, start) = (size([s0, s1, s2, s3]), usize::from(offset) * 4);
        if size > max {
            return Err(Malformed("a frame is larger than max-frame-size"));
        }
        if start < PREFIX || start > size {
            return Err(Malformed("a frame's data offset lies outside it"));
        }
        Ok(input.get(start..size).map(|body| Self { kind, channel: u16::from_be_bytes([c0, c1]), body, size }))
    }
}

#[inline(always)]
pub(crate) fn next_frame(input: &[u8], max: usize) -> fault::Result<Option<Frame<'_>>> {
    Frame::parse(input, max).map_err(|Malformed(why)| fault!(FramingError, "{why}"))
}

/// That of the protocol header or the frame that `input` starts with, once its start has come.
pub(crate) fn length(input: &[u8]) -> Option<usize> {
    if input.starts_with(MAGIC) { Some(AMQP_HEADER.len()) } else { Some(size(*input.first_chunk()?).max(PREFIX)) }
}

pub(crate) fn channel_of(frame: &[u8]) -> Option<u16> {
    with_performative(frame).map(|frame| frame.channel)
}

pub(crate) fn is_close(frame: &[u8]) -> bool {
    with_performative(frame).is_some_and(|frame| Reader(frame.body).descriptor() == Ok(CLOSE))
}

/// Writes a frame that holds one performative.
pub fn write(
    out: &mut Vec<u8>,
    channel: u16,
    performative: u64,
    fields: impl for<'w, 'b> FnOnce(&'w mut Writer<'b>) -> &'w mut Writer<'b>,
) {
    let is_sasl = performative >= SASL_MECHANISMS;
    let start = begin(out, if is_sasl { SASL } else { AMQP }, channel);
    Writer::new(out).composite(performative, fields);
    end(out, start);
}

/// Returns where the frame starts, for [`end`].
#[inline(always)]
pub fn begin(out: &mut Vec<u8>, kind: u8, channel: u16) -> usize {
    let [c0, c1] = channel.to_be_bytes();
    out.extend_from_slice(&[0, 0, 0, 0, 2, kind, c0, c1]);
    out.len() - PREFIX
}

#[inline(always)]
pub fn end(out: &mut [u8], start: usize) {
    let size = (out.len() - start) as u32;
    out[start..start + 4].copy_from_slice(&size.to_be_bytes());
}

#[inline(always)]
fn size(field: [u8; 4]) -> usize {
    u32::from_be_bytes(field) as usize
}

/// `None` for a protocol header, a part of SASL, or an empty frame.
fn with_performative(frame: &[u8]) -> Option<Frame<'_>> {
    Frame::parse(frame, frame.len()).ok()?.filter(|frame| frame.kind == AMQP && !frame.body.is_empty())
}
