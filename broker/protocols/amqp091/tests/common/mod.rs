//! Frames as a client writes them.

use pillarbox_amqp091::{Amqp091Codec, descriptor};
use pillarbox_core::Limits;
use pillarbox_core::testing::{TestBroker, Wire};

pub fn broker() -> TestBroker {
    TestBroker::new(&Amqp091Codec, Limits::default())
}

pub fn frame(kind: u8, channel: u8, payload: &[&[u8]]) -> Vec<u8> {
    let payload = payload.concat();
    [&[kind, 0, channel][..], &(payload.len() as u32).to_be_bytes(), &payload, &[0xce]].concat()
}

pub fn method(channel: u8, class: u8, method: u8, fields: &[&[u8]]) -> Vec<u8> {
    frame(1, channel, &[&[0, class, 0, method], &fields.concat()])
}

pub fn short(bytes: &[u8]) -> Vec<u8> {
    [&[bytes.len() as u8], bytes].concat()
}

pub fn publish(channel: u8, exchange: &[u8], key: &[u8], properties: &[u8], body: &[u8]) -> Vec<u8> {
    let header = frame(2, channel, &[&[0, 60, 0, 0], &(body.len() as u64).to_be_bytes(), properties]);
    let body = if body.is_empty() { Vec::new() } else { frame(3, channel, &[body]) };
    [method(channel, 60, 40, &[&[0, 0], &short(exchange), &short(key), &[0]]), header, body].concat()
}

/// A connection that has logged in, and opened channels 1 and 2.
pub fn connect(test: &TestBroker) -> Wire {
    let mut wire = Wire::new(&descriptor(), test);
    let opening = [
        b"AMQP\0\0\x09\x01".to_vec(),
        method(0, 10, 11, &[&[0; 4], &short(b"PLAIN"), b"\0\0\0\x0c\0guest\0guest", &short(b"en_US")]),
        method(0, 10, 31, &[&[0; 8]]),
        method(0, 10, 40, &[&short(b"/"), &[0, 0]]),
        method(1, 20, 10, &[&[0]]),
        method(2, 20, 10, &[&[0]]),
    ];
    assert!(wire.exchange(&opening.concat(), test.now).ends_with(&method(2, 20, 11, &[&[0; 4]])));
    wire
}
