//! A client that writes frames one by one.
#![allow(dead_code, reason = "each test program uses a part")]

use pillarbox_amqp10::frame::{self, AMQP_HEADER, Frame, SASL_HEADER};
use pillarbox_amqp10::types::descriptor::*;
use pillarbox_amqp10::types::{Item, Reader, Writer};
use pillarbox_amqp10::{Amqp10Codec, descriptor};
use pillarbox_core::testing::{TestBroker, Wire};
use pillarbox_core::{Limits, QueueSpec, Table, Value};

pub const WIDE_WINDOW: u32 = 1 << 20;
pub const DURABLE_HEADER: &[u8] = b"\0\x53\x70\xc0\x02\x01\x41";

/// Has the queue `q`, whose dead letters go to `dead`, and `small`, which takes two messages.
pub fn broker() -> TestBroker {
    let test = TestBroker::new(&Amqp10Codec, Limits::default());
    let to_dead = [("x-dead-letter-exchange", Value::text("")), ("x-dead-letter-routing-key", Value::text("dead"))];
    let small = [("x-max-length", Value::I64(2)), ("x-overflow", Value::text("reject-publish"))];
    for (name, arguments) in
        [("q", Table::from_iter(to_dead)), ("small", Table::from_iter(small)), ("dead", Table::default())]
    {
        let spec = QueueSpec { name: name.into(), durable: true, arguments, ..QueueSpec::default() };
        test.shard.edit(test.now, |draft| draft.declare_queue(&"/".into(), spec, None)).unwrap();
    }
    test
}

pub fn encode(fill: impl for<'w, 'b> FnOnce(&'w mut Writer<'b>) -> &'w mut Writer<'b>) -> Vec<u8> {
    let mut bytes = Vec::new();
    fill(&mut Writer::new(&mut bytes));
    bytes
}

pub fn frame(performative: u64, fields: impl for<'w, 'b> FnOnce(&'w mut Writer<'b>) -> &'w mut Writer<'b>) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::write(&mut bytes, 0, performative, fields);
    bytes
}

pub fn with_payload(mut frame: Vec<u8>, payload: &[u8]) -> Vec<u8> {
    frame.extend_from_slice(payload);
    frame::end(&mut frame, 0);
    frame
}

pub fn data(body: &[u8]) -> Vec<u8> {
    encode(|sections| sections.descriptor(DATA).binary(body))
}

pub fn begin(window: u32) -> Vec<u8> {
    frame(BEGIN, |fields| fields.null().uint(0).uint(window).uint(WIDE_WINDOW))
}

pub fn attach(handle: u32, receives: bool, address: &str) -> Vec<u8> {
    frame(ATTACH, |fields| {
        fields.string("link").uint(handle).boolean(receives).nulls(2);
        fields.composite(SOURCE, |source| source.string(address)).composite(TARGET, |target| target.string(address))
    })
}

pub fn attach_coordinator(handle: u32) -> Vec<u8> {
    frame(ATTACH, |fields| {
        fields.string("control").uint(handle).boolean(false).nulls(3).composite(COORDINATOR, |own| own)
    })
}

/// `seen` counts both the transfers and the deliveries that the client has had.
pub fn flow(handle: u32, seen: (u32, u32), window: u32, credit: u32, drain: bool) -> Vec<u8> {
    frame(FLOW, |fields| {
        fields
            .uint(seen.0)
            .uint(window)
            .uint(0)
            .uint(WIDE_WINDOW)
            .uint(handle)
            .uint(seen.1)
            .uint(credit)
            .null()
            .boolean(drain)
    })
}

pub fn transfer(handle: u32, id: u32, payload: &[u8]) -> Vec<u8> {
    with_payload(frame(TRANSFER, |fields| fields.uint(handle).uint(id).binary(b"tag").uint(0)), payload)
}

pub fn in_transaction<'w, 'b>(writer: &'w mut Writer<'b>, id: u64) -> &'w mut Writer<'b> {
    writer.composite(TRANSACTIONAL_STATE, |state| state.binary(&id.to_be_bytes()).composite(ACCEPTED, |own| own))
}

pub fn declare() -> Vec<u8> {
    encode(|sections| sections.descriptor(AMQP_VALUE).composite(DECLARE, |fields| fields))
}

pub fn discharge(id: u64, fail: bool) -> Vec<u8> {
    encode(|sections| {
        sections.descriptor(AMQP_VALUE).composite(DISCHARGE, |own| own.binary(&id.to_be_bytes()).boolean(fail))
    })
}

pub fn disposition(first: u32, last: u32, outcome: u64) -> Vec<u8> {
    frame(DISPOSITION, |fields| fields.boolean(true).uint(first).uint(last).boolean(true).composite(outcome, |own| own))
}

pub fn detach(handle: u32, closed: bool) -> Vec<u8> {
    frame(DETACH, |fields| fields.uint(handle).boolean(closed))
}

/// The body of a frame from the broker.
#[derive(Debug)]
pub struct Reply(pub Vec<u8>);

impl Reply {
    pub fn performative(&self) -> u64 {
        Reader(&self.0).descriptor().unwrap_or(UNKNOWN)
    }

    pub fn field(&self, place: usize) -> Item<'_> {
        Reader(&self.0).composite().unwrap().1.skip(place).unwrap().item().unwrap()
    }

    pub fn numbers<const N: usize>(&self, places: [usize; N]) -> [u64; N] {
        places.map(|place| self.field(place).unsigned().unwrap())
    }

    pub fn payload(&self) -> &[u8] {
        let mut reader = Reader(&self.0);
        reader.item().unwrap();
        reader.0
    }

    pub fn says(&self, words: &str) -> bool {
        self.0.windows(words.len()).any(|bytes| bytes == words.as_bytes())
    }
}

pub fn performatives(replies: &[Reply]) -> Vec<u64> {
    replies.iter().map(Reply::performative).collect()
}

pub struct Peer(pub Wire);

impl Peer {
    /// Logs in, and begins a session on channel 0.
    pub fn connect(test: &TestBroker, max_frame: u32) -> Self {
        let mut wire = Wire::new(&descriptor(), test);
        let login = frame(SASL_INIT, |fields| fields.symbol("PLAIN").binary(b"\0guest\0guest"));
        assert!(wire.exchange(&[SASL_HEADER, &login[..], AMQP_HEADER].concat(), test.now).ends_with(AMQP_HEADER));
        let (mut peer, open) = (Self(wire), frame(OPEN, |fields| fields.string("test").null().uint(max_frame)));
        assert_eq!(performatives(&peer.send(test, &[open, begin(WIDE_WINDOW)])), [OPEN, BEGIN]);
        peer
    }

    /// Every frame that the broker sends must be well formed.
    pub fn send(&mut self, test: &TestBroker, frames: &[Vec<u8>]) -> Vec<Reply> {
        let output = self.0.exchange(&frames.concat(), test.now);
        let (mut rest, mut replies) = (&output[..], Vec::new());
        while let Some(frame) = Frame::parse(rest, frame::MAX_SIZE).unwrap() {
            if !frame.body.is_empty() {
                Reader(frame.body).item().unwrap();
            }
            replies.push(Reply(frame.body.into()));
            rest = &rest[frame.size..];
        }
        assert!(rest.is_empty());
        replies
    }
}
