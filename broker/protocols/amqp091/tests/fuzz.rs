//! Fuzz targets. `cargo test` runs each briefly; `cargo bolero test NAME` runs one for as long as you like.

mod common;

use common::*;
use pillarbox_amqp091::{Amqp091Codec, descriptor};
use pillarbox_core::Codec;
use pillarbox_core::testing::Wire;

#[test]
fn properties() {
    bolero::check!().for_each(|bytes: &[u8]| {
        if let Some(properties) = Amqp091Codec.decode(bytes) {
            assert_eq!(Amqp091Codec.decode(&Amqp091Codec.encode(&properties)), Some(properties));
        }
    });
}

/// Any bytes, before the login and after it.
#[test]
fn frames() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let test = broker();
        let mut fresh = Wire::new(&descriptor(), &test);
        fresh.exchange(b"AMQP\0\0\x09\x01", test.now);
        for mut wire in [fresh, connect(&test)] {
            wire.exchange(bytes, test.now);
            wire.driver.disconnect(test.now);
        }
        test.assert_nothing_is_held();
    });
}

/// Well-formed methods in any order, from two connections that share a few names.
#[test]
fn state_machine() {
    bolero::check!().for_each(|script: &[u8]| {
        let mut test = broker();
        let mut wires = [connect(&test), connect(&test)];
        for &[who, what, detail] in script.as_chunks().0 {
            let (wire, channel) = (&mut wires[usize::from(who & 1)], 1 + (who >> 1 & 1));
            let output = wire.exchange(&request(channel, what, detail), test.now);
            // Answer a channel error and open the channel again, so that the script goes on.
            if output.windows(11).any(|bytes| bytes[..3] == [1, 0, channel] && bytes[7..] == [0, 20, 0, 40]) {
                wire.exchange(&[method(channel, 20, 41, &[]), method(channel, 20, 10, &[&[0]])].concat(), test.now);
            }
            if who >> 5 == 0 {
                wire.driver.rest();
                test.advance(30);
            }
        }
        wires.into_iter().for_each(|mut wire| wire.driver.disconnect(test.now));
        test.assert_nothing_is_held();
    });
}

fn request(channel: u8, what: u8, detail: u8) -> Vec<u8> {
    let (name, flags) = ([b'a' + (detail & 1)], detail >> 1);
    let (queue, tag, no_table) = ([&[0, 0][..], &short(&name)].concat(), u64::from(detail >> 5).to_be_bytes(), [0; 4]);
    // Each queue has arguments of its own, so that declaring it again agrees.
    let arguments: &[u8] = match name[0] {
        b'a' => b"\x0cx-max-lengthb\x02\x16x-dead-letter-exchangeS\0\0\0\x0aamq.fanout\x10x-delivery-limitb\x01",
        _ => b"\x0dx-message-ttlb\x32\x0ex-max-priorityb\x02\x16x-dead-letter-exchangeS\0\0\0\x0aamq.fanout",
    };
    let fields = |class, id, fields: &[&[u8]]| method(channel, class, id, fields);
    match what % 24 {
        0..3 => fields(
            50,
            10,
            &[&queue, &[[2, 2, 2, 4, 8][usize::from(flags % 5)]], &(arguments.len() as u32).to_be_bytes(), arguments],
        ),
        3 => fields(50, 20, &[&queue, &short(b"amq.fanout"), &[0, 0], &no_table]),
        4 => fields(50, 30, &[&queue, &[0]]),
        5 => fields(50, 40, &[&queue, &[flags & 7]]),
        6..11 => publish(channel, b"", &name, &[0x18, 0, flags & 3, flags >> 5], &[detail]),
        11 | 12 => fields(60, 20, &[&queue, &short(&[]), &[flags & 0b1010], &no_table]),
        13 => {
            [fields(60, 30, &[&short(&name), &[0]]), fields(60, 20, &[&queue, &short(&name), &[0], &no_table])].concat()
        }
        14 | 15 => fields(60, 70, &[&queue, &[flags & 1]]),
        16 => fields(60, 80, &[&tag, &[flags & 1]]),
        17 => fields(60, 120, &[&tag, &[flags & 3]]),
        18 => fields(60, 10, &[&[0; 5], &[flags & 3, detail & 1]]),
        19 => fields(60, 110, &[&[1]]),
        20 => fields(85, 10, &[&[0]]),
        21 | 22 => [fields(90, 10, &[]), fields(90, 20 + (detail & 1) * 10, &[])].concat(),
        _ => [fields(20, 40, &[&[0; 7]]), fields(20, 10, &[&[0]])].concat(),
    }
}
