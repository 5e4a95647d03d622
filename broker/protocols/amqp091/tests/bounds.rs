//! How a client hears that channels and consumers have taken their share of the memory.
#![allow(dead_code, reason = "this uses a part of the common client")]

mod common;

use common::*;
use pillarbox_amqp091::Amqp091Codec;
use pillarbox_core::Limits;
use pillarbox_core::testing::TestBroker;

#[test]
fn a_consumer_too_many_closes_its_channel_and_a_channel_too_many_the_connection() {
    let test = TestBroker::new(&Amqp091Codec, Limits { memory: 256 << 10, ..Limits::default() });
    let mut wire = connect(&test);
    // The method, its code, and then the text.
    let refusal = |output: &[u8]| {
        assert!(String::from_utf8_lossy(output).contains("65536 bytes for all channels and consumers"));
        [7, 9, 11].map(|at| u16::from_be_bytes([output[at], output[at + 1]]))
    };
    let consume = method(1, 60, 20, &[&[0, 0], &short(b"q"), &short(b""), &[0b1000], &[0; 4]]);
    wire.exchange(&method(1, 50, 10, &[&[0, 0], &short(b"q"), &[0], &[0; 4]]), test.now);
    assert_eq!(refusal(&wire.exchange(&consume.repeat(64), test.now)), [20, 40, 406]);
    for channel in 3..=64 {
        assert_eq!(wire.exchange(&method(channel, 20, 10, &[&[0]]), test.now), method(channel, 20, 11, &[&[0; 4]]));
    }
    assert_eq!(refusal(&wire.exchange(&method(65, 20, 10, &[&[0]]), test.now)), [10, 50, 530]);
}
