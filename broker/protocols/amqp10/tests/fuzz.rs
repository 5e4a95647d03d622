//! Fuzz targets. `cargo test` runs each briefly; `cargo bolero test NAME` runs one for as long as you like.

mod common;

use common::*;
use pillarbox_amqp10::frame::SASL_HEADER;
use pillarbox_amqp10::types::descriptor::*;
use pillarbox_amqp10::types::{Reader, code};
use pillarbox_amqp10::{Amqp10Codec, descriptor};
use pillarbox_core::testing::Wire;
use pillarbox_core::{Codec, Ticket};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn types() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let mut reader = Reader(bytes);
        if let Ok(item) = reader.item() {
            assert_eq!(encode(|writer| writer.item(item)), reader.since(Reader(bytes)));
            if item.check().is_ok() {
                passes_as_an_annotation(reader.since(Reader(bytes)));
            }
        }
    });
}

/// Any bytes: before the login, after it, and as a message.
#[test]
fn frames() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let test = broker();
        let mut fresh = Wire::new(&descriptor(), &test);
        fresh.exchange(&[SASL_HEADER, bytes].concat(), test.now);
        fresh.driver.disconnect(test.now);
        let (kind, fields) = bytes.split_first().unwrap_or((&0, &[]));
        let performative = frame(OPEN + u64::from(kind % 9), |list| list.encoded(u32::from(kind >> 4), fields));
        for input in [bytes.to_vec(), performative, transfer(0, 0, &[&[0, 0x53, 0x70 + kind % 9], fields].concat())] {
            let mut peer = Peer::connect(&test, 4096);
            peer.send(&test, &[attach(0, false, "q"), attach(1, true, "q"), flow(1, (0, 0), 9, 9, false)]);
            peer.send(&test, &[input]);
            peer.0.driver.disconnect(test.now);
        }
        drop(fresh);
        test.assert_nothing_is_held();
    });
}

/// Any path and body in a request to the management node. Each gets one reply, or ends only its link.
#[test]
fn management_requests() {
    const METHODS: [&str; 4] = ["GET", "PUT", "POST", "DELETE"];
    const PATHS: [&str; 6] = ["", "/queues/", "/exchanges/", "/bindings", "/bindings?src=", "/bindings/src="];
    bolero::check!().with_type().for_each(|(method, start, rest, body): &(u8, u8, String, Vec<u8>)| {
        let test = broker();
        let mut peer = Peer::connect(&test, 1 << 20);
        let links = [attach(0, false, "/management"), attach(1, true, "/management"), flow(1, (0, 0), 9, 9, false)];
        peer.send(&test, &links);
        let to = format!("{}{rest}", PATHS[usize::from(*start) % PATHS.len()]);
        let method = METHODS[usize::from(*method) % METHODS.len()];
        let request = encode(|sections| {
            sections.composite(PROPERTIES, |fields| fields.string("id").null().string(&to).string(method));
            sections.descriptor(AMQP_VALUE).encoded(1, if body.is_empty() { &[code::NULL] } else { body })
        });
        let replies = performatives(&peer.send(&test, &[transfer(0, 0, &request)]));
        assert!(!replies.contains(&CLOSE) && (replies.contains(&TRANSFER) || !body.is_empty()), "{replies:?}");
        peer.0.driver.disconnect(test.now);
        drop(peer);
        test.assert_nothing_is_held();
    });
}

#[test]
fn state_machine() {
    bolero::check!().for_each(run_script);
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn long_scripts_leave_nothing_behind(script in prop::collection::vec(any::<u8>(), 600)) {
        run_script(&script);
    }

    #[test]
    fn every_encoding_is_taken(value in value()) {
        prop_assert_eq!(Reader(&value).item().and_then(|item| item.check()), Ok(()));
        passes_as_an_annotation(&value);
    }
}

fn value() -> impl Strategy<Value = Vec<u8>> {
    let scalars: Vec<_> = (0..=255).filter(|&own| code::is_known(own) && own < code::LIST8).collect();
    let leaf = (prop::sample::select(scalars), any::<[u8; 16]>()).prop_map(|(own, bytes)| match own >> 4 {
        4 => vec![own],
        0xa => vec![own, 1, b'a'],
        0xb => vec![own, 0, 0, 0, 1, b'a'],
        width => [&[own], &bytes[..1 << (width - 5)]].concat(),
    });
    leaf.prop_recursive(4, 20, 3, |inner| {
        (0..7, inner.clone(), inner).prop_map(|(kind, a, b)| {
            let (own, members) = match kind {
                0 => return [&b"\0\xa3\x01d"[..], &a].concat(),
                1 | 2 => (code::LIST8, [a, b].concat()),
                3 | 4 => (code::MAP8, [&b"\xa1\x01k"[..], &a].concat()),
                _ if a[0] == code::DESCRIBED => return a,
                _ => (code::ARRAY8, [&a[..], &a[1..]].concat()),
            };
            match u8::try_from(members.len() + 1) {
                Ok(size) if kind % 2 == 0 => [&[own, size, 2], &members[..]].concat(),
                _ => [&[own | code::WIDE][..], &(members.len() as u32 + 4).to_be_bytes(), &[0, 0, 0, 2], &members]
                    .concat(),
            }
        })
    })
}

/// The value reaches a consumer as it was, and converts to headers that the core can hold and convert back.
fn passes_as_an_annotation(value: &[u8]) {
    let test = broker();
    let mut peer = Peer::connect(&test, 1 << 20);
    let pair = encode(|map| map.symbol("x-a").encoded(1, value));
    let annotations = encode(|sections| sections.descriptor(MESSAGE_ANNOTATIONS).map(|map| map.encoded(2, &pair)));
    peer.send(&test, &[attach(0, false, "q"), attach(1, true, "q"), flow(1, (0, 0), 9, 9, false)]);
    let replies = peer.send(&test, &[transfer(0, 0, &[DURABLE_HEADER, &annotations, &data(b"m")].concat())]);
    if replies[0].says("nest more than") || replies[0].says("beside its body") {
        return;
    }
    assert!(replies[1].payload().ends_with(&[pair, data(b"m")].concat()));
    let disk = test.storage.disk();
    let Some(pillarbox_core::Change::Add { message, .. }) = disk.log.last().unwrap().first() else { panic!() };
    let headers = Amqp10Codec.decode(message.properties()).unwrap().headers;
    assert!(headers.as_ref().is_none_or(|headers| headers.is_within_limits()));
    let again = Amqp10Codec
        .decode(&Amqp10Codec.encode(&pillarbox_core::Properties { headers: headers.clone(), ..Default::default() }));
    assert_eq!(again.unwrap().headers.is_some(), headers.is_some());
}

/// Well-formed frames in any order, from two connections that share a few queues.
fn run_script(script: &[u8]) {
    let mut test = broker();
    let start = |test: &_| {
        let mut peer = Peer::connect(test, 512);
        peer.send(test, &links());
        peer
    };
    let mut peers = [start(&test), start(&test)];
    for &[who, what, detail] in script.as_chunks().0 {
        let peer = &mut peers[usize::from(who & 1)];
        let replies = performatives(&peer.send(&test, &request(what, detail)));
        // Go on after a fault, so that the rest of the script is not wasted.
        if replies.contains(&CLOSE) {
            peer.0.driver.disconnect(test.now);
            *peer = start(&test);
        } else if replies.contains(&END) && what % 32 != 31 {
            peer.send(&test, &[&[frame(END, |fields| fields), begin(3)], &links()[..]].concat());
        }
        match who >> 3 {
            0 => peer.0.driver.rest(),
            1 => test.advance(30),
            2 => test.storage.disk().synced_up_to = Some(Ticket::NONE),
            3 => test.storage.disk().pressure.disk_low = true,
            _ => {
                let mut disk = test.storage.disk();
                (disk.synced_up_to, disk.pressure.disk_low) = (None, false);
            }
        }
    }
    peers.into_iter().for_each(|mut peer| peer.0.driver.disconnect(test.now));
    test.assert_nothing_is_held();
}

fn links() -> Vec<Vec<u8>> {
    vec![
        attach(0, false, "q"),
        attach(1, true, "q"),
        attach_coordinator(2),
        attach(3, true, "dead"),
        attach(4, false, "small"),
    ]
}

fn request(what: u8, detail: u8) -> Vec<Vec<u8>> {
    let (bit, small) = (|place: u8| detail >> place & 1 == 1, u32::from(detail >> 5));
    let (sending, receiving, transaction) = (u32::from(detail & 4), u32::from(detail & 2) + 1, u64::from(detail & 3));
    let message = [if bit(0) { DURABLE_HEADER } else { &[] }, &data(&vec![detail; usize::from(detail) * 4])].concat();
    let address = ["q", "small", "dead", "/exchanges/amq.fanout"][usize::from(detail >> 6)];
    match what % 32 {
        0..6 => vec![transfer(sending, small, &message)],
        6 | 7 => {
            let start = frame(TRANSFER, |own| {
                own.uint(sending).uint(0).nulls(2).boolean(bit(3)).boolean(bit(4)).nulls(3).boolean(small == 0)
            });
            vec![with_payload(start, &message)]
        }
        8 | 9 => {
            let posted =
                frame(TRANSFER, |fields| in_transaction(fields.uint(sending).uint(small).nulls(5), transaction));
            vec![with_payload(posted, &message)]
        }
        10..15 => vec![flow(receiving, (0, 0), if bit(0) { WIDE_WINDOW } else { small * 4 }, small * 8, bit(3))],
        15..20 => vec![disposition(small, small + u32::from(detail & 7), RECEIVED + u64::from(what % 5))],
        20 | 21 => vec![frame(DISPOSITION, |own| {
            in_transaction(own.boolean(true).uint(small).uint(small + 2).boolean(bit(3)), 1)
        })],
        22 => vec![frame(DISPOSITION, |fields| {
            fields.boolean(true).uint(0).uint(small * 9).boolean(bit(0));
            fields.composite(MODIFIED, |own| {
                own.boolean(bit(1)).boolean(bit(2)).map(|map| map.symbol("x-a").ubyte(detail))
            })
        })],
        23 | 24 => vec![transfer(2, small, &declare())],
        25 | 26 => vec![transfer(2, small, &discharge(transaction, bit(3)))],
        27 => vec![detach(sending, true), attach(sending, false, address)],
        28 | 29 => {
            let attach = frame(ATTACH, |fields| {
                fields.string("link").uint(receiving).boolean(true).ubyte(detail & 1).null();
                fields.composite(SOURCE, |source| {
                    source.string(address).uint(bit(2).into()).nulls(2).boolean(what >> 5 == 0).null();
                    source.symbol(if bit(3) { "copy" } else { "move" }).nulls(3).symbol(if bit(4) {
                        "shared"
                    } else {
                        ""
                    })
                })
            });
            vec![detach(receiving, bit(5)), attach]
        }
        30 => vec![detach(2, true), attach_coordinator(2)],
        _ => [&[frame(END, |fields| fields), begin(small)], &links()[..]].concat(),
    }
}
