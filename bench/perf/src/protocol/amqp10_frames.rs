//! The frames of AMQP 1.0 that carry the load.

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use pillarbox_amqp10::frame::{self, Frame};
use pillarbox_amqp10::types::descriptor::*;
use pillarbox_amqp10::types::{Fields, Malformed, Reader, Writer, code};

use super::{Messages, blank_body};
use crate::delivery_check::{DeliveryCheck, Stamp};
use crate::workload::Workload;

/// The session's windows, which each `flow` renews.
pub const WINDOW: u32 = 1 << 30;
/// A consumer that does not acknowledge keeps this much credit, and renews it after this many deliveries.
const PLENTY: (u32, u32) = (1 << 17, 1 << 13);
/// Where a first transfer frame has its delivery id, and the same number as its tag.
const NUMBER_AT: [usize; 2] = [16, 22];

pub fn malformed(Malformed(why): Malformed) -> Error {
    anyhow!("the broker's answer is not AMQP 1.0 ({why}): is the scheme right for this port?")
}

pub fn fields(body: &[u8]) -> Result<Fields<'_>> {
    Ok(Reader(body).composite().map_err(malformed)?.1)
}

/// Returns the messages, and the frames that each takes.
pub fn transfers(workload: &Workload, addresses: &[String], max_frame: usize) -> (Messages, u64) {
    let body = blank_body(workload);
    // The rest of a frame is room for the sections before the body.
    let pieces: Vec<_> = body.chunks(max_frame - 1024).collect();
    let start_frame = |out: &mut Vec<u8>, index: usize| {
        let start = frame::begin(out, frame::AMQP, 0);
        Writer::new(out).small_composite(TRANSFER, |transfer| {
            transfer.fixed(code::UINT0, &[]);
            if index == 0 {
                transfer.uint(0).binary(&[0; 4]).fixed(code::UINT0, &[])
            } else {
                transfer.nulls(3)
            };
            transfer.boolean(workload.confirms.is_none()).boolean(index + 1 < pieces.len())
        });
        start
    };
    let mut framed = pieces[0].to_vec();
    for (index, piece) in pieces.iter().enumerate().skip(1) {
        let start = start_frame(&mut framed, index);
        framed.extend_from_slice(piece);
        frame::end(&mut framed, start);
    }
    let head = |out: &mut Vec<u8>, address: &str| {
        let start = start_frame(out, 0);
        let mut sections = Writer::new(out);
        // RabbitMQ takes a message with no header to be durable.
        sections.small_composite(HEADER, |header| header.boolean(workload.persistent));
        if addresses.len() > 1 {
            sections.composite(PROPERTIES, |properties| properties.nulls(2).string(address));
        }
        sections.descriptor(DATA).size(code::BINARY8, body.len());
        let size = (out.len() - start + pieces[0].len()) as u32;
        out[start..start + 4].copy_from_slice(&size.to_be_bytes());
    };
    (Messages { number_at: &NUMBER_AT, ..Messages::new(addresses, head, &framed) }, pieces.len() as u64)
}

pub struct Performative<'a> {
    pub performative: u64,
    pub body: &'a [u8],
    fields: Fields<'a>,
    payload: &'a [u8],
}

/// Takes one frame from the front of `input`, if it is whole. Empty frames are skipped.
#[inline(always)]
pub fn next_frame<'a>(input: &mut &'a [u8]) -> Result<Option<Performative<'a>>> {
    while let Some(Frame { body, size, .. }) = Frame::parse(input, frame::MAX_SIZE).map_err(malformed)? {
        *input = &input[size..];
        if !body.is_empty() {
            let mut reader = Reader(body);
            let (performative, fields) = reader.composite().map_err(malformed)?;
            return Ok(Some(Performative { performative, body, fields, payload: reader.0 }));
        }
    }
    Ok(None)
}

impl Performative<'_> {
    /// Turns the frames by which a broker gives up into errors.
    pub fn refusal(&self) -> Result<()> {
        if !matches!(self.performative, DETACH | END | CLOSE) {
            return Ok(());
        }
        let error = self.fields.items().find_map(|field| field.composite().ok()).unwrap_or_default().1;
        let words: Vec<_> = error.items().filter_map(|field| field.text()).map(String::from_utf8_lossy).collect();
        bail!("the broker refused with {}", words.join(": "))
    }
}

/// Follows the frames of deliveries.
#[derive(Default)]
pub struct Deliveries {
    pub next_transfer: u32,
    count: u32,
    /// The count at the last `flow`.
    reported: u32,
    prefetch: Option<u16>,
    /// The id of a delivery that has more frames to come.
    unfinished: Option<u32>,
}

impl Deliveries {
    pub fn start(&mut self, count: u32, prefetch: Option<u16>, out: &mut Vec<u8>) {
        (self.count, self.prefetch) = (count, prefetch);
        self.give_credit(out);
    }

    /// Returns the bytes used, and appends the dispositions and new credit to `out`.
    pub fn read(&mut self, input: &[u8], check: &mut DeliveryCheck, out: &mut Vec<u8>) -> Result<usize> {
        let mut rest = input;
        while let Some(mut next) = next_frame(&mut rest)? {
            if next.performative != TRANSFER {
                next.refusal()?;
                continue;
            }
            self.next_transfer = self.next_transfer.wrapping_add(1);
            let mut read = || Ok((next.fields.skip(1)?.number()?, next.fields.skip(3)?.flag()?));
            let (id, more) = read().map_err(malformed)?;
            if self.unfinished.is_none() {
                let (start, size) = body(next.payload).map_err(malformed)?;
                check.delivery(&start[..start.len().min(Stamp::LENGTH)], size.into())?;
            }
            let id = self.unfinished.take().or(id).context("a delivery has no id")?;
            if more {
                self.unfinished = Some(id);
                continue;
            }
            self.count = self.count.wrapping_add(1);
            if self.prefetch.is_some() {
                let start = frame::begin(out, frame::AMQP, 0);
                Writer::new(out).small_composite(DISPOSITION, |disposition| {
                    disposition.boolean(true).uint(id).null().boolean(true).descriptor(ACCEPTED).fixed(code::LIST0, &[])
                });
                frame::end(out, start);
            }
        }
        if self.count.wrapping_sub(self.reported) >= if self.prefetch.is_some() { 1 } else { PLENTY.1 } {
            self.give_credit(out);
        }
        Ok(input.len() - rest.len())
    }

    fn give_credit(&mut self, out: &mut Vec<u8>) {
        self.reported = self.count;
        frame::write(out, 0, FLOW, |flow| {
            flow.uint(self.next_transfer).uint(WINDOW).uint(0).uint(WINDOW);
            flow.uint(0).uint(self.count).uint(self.prefetch.map_or(PLENTY.0, u32::from))
        });
    }
}

/// The start of the data in a delivery's first frame, and the size of all of it.
#[inline(always)]
fn body(payload: &[u8]) -> Result<(&[u8], u32), Malformed> {
    let mut reader = Reader(payload);
    while reader.descriptor()? != DATA {
        reader.item()?;
    }
    let size = reader.byte().and_then(|code| reader.size(code))?;
    Ok((reader.0, size))
}

/// Follows what a sender is told: its outcomes, its credit and the session's window.
#[derive(Default)]
pub struct Outcomes {
    pub accepted: u64,
    // The delivery count, and the transfer id, at which sending must stop.
    credit_end: u32,
    window_end: u32,
}

impl Outcomes {
    pub fn credit(&self, sent: u64, frames_per_message: u64) -> u64 {
        let left = |end: u32, used: u64| (end.wrapping_sub(used as u32) as i32).max(0) as u64;
        left(self.credit_end, sent).min(left(self.window_end, sent * frames_per_message) / frames_per_message)
    }

    /// Returns the bytes used.
    pub fn read(&mut self, input: &[u8]) -> Result<usize> {
        let mut rest = input;
        while let Some(next) = next_frame(&mut rest)? {
            match next.performative {
                FLOW => self.on_flow(next.fields).map_err(malformed)?,
                DISPOSITION => {
                    let (count, outcome) = read_disposition(next.fields).map_err(malformed)?;
                    ensure!(outcome == ACCEPTED, "the broker rejected or released a message");
                    self.accepted += count;
                }
                _ => next.refusal()?,
            }
        }
        Ok(input.len() - rest.len())
    }

    fn on_flow(&mut self, mut flow: Fields<'_>) -> Result<(), Malformed> {
        let end = |start: Option<u32>, room: u32| start.unwrap_or(0).wrapping_add(room.min(WINDOW));
        self.window_end = end(flow.number()?, flow.required()?);
        if flow.skip(2)?.number::<u32>()?.is_some() {
            self.credit_end = end(flow.number()?, flow.required()?);
        }
        Ok(())
    }
}

fn read_disposition(mut fields: Fields<'_>) -> Result<(u64, u64), Malformed> {
    let first: u32 = fields.skip(1)?.required()?;
    let last = fields.number()?.unwrap_or(first);
    Ok((u64::from(last.wrapping_sub(first)) + 1, fields.skip(1)?.item()?.described()?.0))
}
