//! The few AMQP 0-9-1 frames that the load generator writes and reads.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::{Messages, blank_body};
use crate::delivery_check::DeliveryCheck;
use crate::workload::Workload;

/// A class and a method, as they stand at the start of a method frame.
pub type MethodId = [u8; 4];

pub const fn method_id(class: u8, method: u8) -> MethodId {
    [0, class, 0, method]
}

pub const FRAME_MAX: u32 = 128 << 10;
pub const CHANNEL: u8 = 1;

pub const METHOD: u8 = 1;
const HEADER: u8 = 2;
const BODY: u8 = 3;
const FRAME_END: u8 = 0xce;

const CONNECTION_CLOSE: MethodId = method_id(10, 50);
const CHANNEL_CLOSE: MethodId = method_id(20, 40);
const CANCEL: MethodId = method_id(60, 30);
const PUBLISH: MethodId = method_id(60, 40);
const DELIVER: MethodId = method_id(60, 60);
const ACK: MethodId = method_id(60, 80);
const NACK: MethodId = method_id(60, 120);

/// Builds the payload of a frame, or a field table.
#[derive(Default)]
pub struct Fields(Vec<u8>);

impl Fields {
    pub fn method(id: MethodId) -> Self {
        Self(id.to_vec())
    }

    pub fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn short_string(self, text: &str) -> Self {
        self.raw(&[text.len() as u8]).raw(text.as_bytes())
    }

    pub fn long_string(self, bytes: &[u8]) -> Self {
        self.raw(&(bytes.len() as u32).to_be_bytes()).raw(bytes)
    }

    pub fn table(self, table: &Self) -> Self {
        self.long_string(&table.0)
    }

    /// A field of a table.
    pub fn text(self, name: &str, value: &str) -> Self {
        self.short_string(name).raw(b"S").long_string(value.as_bytes())
    }

    pub fn integer(self, name: &str, value: i32) -> Self {
        self.short_string(name).raw(b"I").raw(&value.to_be_bytes())
    }

    pub fn write_method(&self, out: &mut Vec<u8>, channel: u8) {
        write_frame(out, METHOD, channel, &self.0);
    }
}

fn write_frame(out: &mut Vec<u8>, kind: u8, channel: u8, payload: &[u8]) {
    write_frame_start(out, kind, channel, payload.len());
    out.extend_from_slice(payload);
    out.push(FRAME_END);
}

fn write_frame_start(out: &mut Vec<u8>, kind: u8, channel: u8, length: usize) {
    out.extend_from_slice(&[kind, 0, channel]);
    out.extend_from_slice(&(length as u32).to_be_bytes());
}

pub fn publishes(workload: &Workload, exchange: &str, keys: &[String], frame_max: u32) -> Messages {
    let body = blank_body(workload);
    let (first, rest) = body.split_at(body.len().min(frame_max as usize - 8));
    let mut framed = [first, &[FRAME_END]].concat();
    for part in rest.chunks(frame_max as usize - 8) {
        write_frame(&mut framed, BODY, CHANNEL, part);
    }
    let head = |out: &mut Vec<u8>, key: &str| {
        let publish = Fields::method(PUBLISH).raw(&[0, 0]).short_string(exchange).short_string(key).raw(&[0]);
        publish.write_method(out, CHANNEL);
        let header = Fields::default().raw(&[0, 60, 0, 0]).raw(&u64::from(workload.size).to_be_bytes());
        write_frame(out, HEADER, CHANNEL, &properties(header, workload, key).0);
        write_frame_start(out, BODY, CHANNEL, first.len());
    };
    Messages::new(keys, head, &framed)
}

fn properties(header: Fields, workload: &Workload, key: &str) -> Fields {
    const ID: &str = "1b4e28ba-2fa1-41d2-883f-0016d3cca427";
    if workload.properties {
        let headers = Fields::default()
            .text("tenant", "north")
            .text("trace", ID)
            .text("task", "orders.ship")
            .integer("retries", 0);
        // The content type, headers, delivery mode, correlation id, message id and timestamp.
        let start = header.raw(&[0b1011_0100, 0b1100_0000]).short_string("application/json").table(&headers);
        let ids = start.raw(&[1 + u8::from(workload.persistent)]).short_string(ID).short_string(ID);
        return ids.raw(&1_800_000_000_u64.to_be_bytes());
    }
    let headers = workload
        .matching
        .exchange_type()
        .map(|_| Fields::default().text("kind", "trade").text("symbol", key).integer("price", 42));
    let flags = header.raw(&[u8::from(headers.is_some()) << 5 | u8::from(workload.persistent) << 4, 0]);
    headers.iter().fold(flags, Fields::table).raw(if workload.persistent { &[2] } else { &[] })
}

pub struct Frame<'a> {
    pub kind: u8,
    pub payload: &'a [u8],
}

/// Takes one frame from the front of `input`, if it is whole.
#[inline]
pub fn next_frame<'a>(input: &mut &'a [u8]) -> Result<Option<Frame<'a>>> {
    let Some((&[kind, _, _, a, b, c, d], rest)) = input.split_first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes([a, b, c, d]);
    ensure!(length <= FRAME_MAX, "the broker's answer is not AMQP 0-9-1: is the scheme right for this port?");
    let Some((payload, [end, rest @ ..])) = rest.split_at_checked(length as usize) else { return Ok(None) };
    ensure!(*end == FRAME_END, "a frame from the broker lacks its end mark");
    *input = rest;
    Ok(Some(Frame { kind, payload }))
}

/// Turns the methods by which a broker gives up into errors.
pub fn refusal(method: &[u8]) -> Result<()> {
    match method.split_first_chunk() {
        Some((&(CONNECTION_CLOSE | CHANNEL_CLOSE), [high, low, length, text @ ..])) => {
            let text = String::from_utf8_lossy(text.get(..usize::from(*length)).unwrap_or(text));
            bail!("the broker refused with {}: {text}", u16::from_be_bytes([*high, *low]))
        }
        Some((&NACK, _)) => bail!("the broker refused a message with basic.nack"),
        Some((&CANCEL, _)) => bail!("the broker cancelled the consumer"),
        _ => Ok(()),
    }
}

/// Follows the frames of deliveries.
#[derive(Default)]
pub struct Deliveries {
    pub acknowledge: bool,
    tag: [u8; 8],
    size: u64,
    received: u64,
}

impl Deliveries {
    /// Returns the bytes used, and appends the acknowledgements to `acks`.
    pub fn read(&mut self, input: &[u8], check: &mut DeliveryCheck, acks: &mut Vec<u8>) -> Result<usize> {
        let mut rest = input;
        while let Some(Frame { kind, payload }) = next_frame(&mut rest)? {
            match kind {
                METHOD => match payload.split_first_chunk() {
                    Some((&DELIVER, [consumer_tag_length, fields @ ..])) => {
                        let tag = fields.get(usize::from(*consumer_tag_length)..).and_then(<[u8]>::first_chunk);
                        self.tag = *tag.context("basic.deliver is cut short")?;
                    }
                    _ => refusal(payload)?,
                },
                HEADER => {
                    let size = payload.get(4..).and_then(<[u8]>::first_chunk).context("a header is cut short")?;
                    (self.size, self.received) = (u64::from_be_bytes(*size), 0);
                    ensure!(self.size > 0, "an empty message arrived, which no producer of this run sent");
                }
                BODY => {
                    if self.received == 0 {
                        check.delivery(payload, self.size)?;
                    }
                    self.received += payload.len() as u64;
                    if self.acknowledge && self.received == self.size {
                        let mut ack = [0; 13];
                        ack[..4].copy_from_slice(&ACK);
                        ack[4..12].copy_from_slice(&self.tag);
                        write_frame(acks, METHOD, CHANNEL, &ack);
                    }
                }
                _ => {}
            }
        }
        Ok(input.len() - rest.len())
    }
}

/// Follows confirms, which may cover many messages and need not come in order.
#[derive(Default)]
pub struct Confirms {
    through: u64,
    later: BTreeSet<u64>,
}

impl Confirms {
    pub fn count(&self) -> u64 {
        self.through.saturating_add(self.later.len() as u64)
    }

    /// Returns the bytes used.
    pub fn read(&mut self, input: &[u8]) -> Result<usize> {
        let mut rest = input;
        while let Some(Frame { kind, payload }) = next_frame(&mut rest)? {
            match (kind, payload.split_first_chunk()) {
                (METHOD, Some((&ACK, [tag @ .., flags]))) => {
                    self.confirm(u64::from_be_bytes(tag.try_into().context("basic.ack is malformed")?), flags & 1 == 1);
                }
                (METHOD, _) => refusal(payload)?,
                _ => {}
            }
        }
        Ok(input.len() - rest.len())
    }

    fn confirm(&mut self, tag: u64, multiple: bool) {
        if multiple || tag <= self.through.saturating_add(1) {
            self.through = self.through.max(tag);
        } else {
            self.later.insert(tag);
        }
        while let Some(&first) = self.later.first().filter(|&&first| first <= self.through.saturating_add(1)) {
            self.later.remove(&first);
            self.through = self.through.max(first);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confirms_count_once_in_any_order() {
        let mut confirms = Confirms::default();
        for (tag, multiple, count) in [(3, false, 1), (1, false, 2), (6, false, 3), (4, true, 5), (5, false, 6)] {
            confirms.confirm(tag, multiple);
            assert_eq!(confirms.count(), count);
        }
        assert!(confirms.later.is_empty());
    }
}
