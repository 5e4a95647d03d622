//! What a few bytes from a client may cost, and what must go on in an alarm.

mod common;

use common::*;
use pillarbox_amqp10::Amqp10Codec;
use pillarbox_amqp10::types::descriptor::*;
use pillarbox_core::Limits;
use pillarbox_core::testing::TestBroker;

const LARGE: u32 = 1 << 20;

/// It holds `count` deliveries on link 1, and has a coordinator on link 2.
fn holder(test: &TestBroker, count: u32) -> Peer {
    let mut peer = Peer::connect(test, LARGE);
    peer.send(test, &[attach(0, false, "q"), attach(1, true, "q"), attach_coordinator(2)]);
    peer.send(test, &Vec::from_iter((0..count).map(|id| transfer(0, id, &data(b"m")))));
    assert_eq!(peer.send(test, &[flow(1, (0, 0), WIDE_WINDOW, count, false)]).len(), count as usize);
    peer
}

#[test]
fn one_disposition_adds_at_most_a_mebibyte_of_annotations_and_none_in_an_alarm() {
    for (alarmed, expected) in [(false, 20), (true, 0)] {
        let test = broker();
        let mut peer = holder(&test, 30);
        test.storage.disk().pressure.disk_low = alarmed;
        let modified = frame(DISPOSITION, |fields| {
            fields.boolean(true).uint(0).uint(29).boolean(true).composite(MODIFIED, |own| {
                own.boolean(false).boolean(false).map(|map| map.symbol("x-note").binary(&[0; 50_000]))
            })
        });
        let mut again = peer.send(&test, &[modified, flow(1, (30, 30), WIDE_WINDOW, 30, false)]);
        again.retain(|reply| reply.performative() == TRANSFER);
        assert_eq!((again.len(), again.iter().filter(|reply| reply.says("x-note")).count()), (30, expected));
    }
}

#[test]
fn a_turn_ends_after_rolling_back_many_deliveries() {
    const HELD: u32 = 5000;
    let test = broker();
    let mut peer = holder(&test, HELD);
    let round = |id: u32| {
        let retire = frame(DISPOSITION, |fields| {
            in_transaction(fields.boolean(true).uint(0).uint(HELD - 1).boolean(false), id.into())
        });
        [
            transfer(2, HELD + 2 * id - 2, &declare()),
            retire,
            transfer(2, HELD + 2 * id - 1, &discharge(id.into(), true)),
        ]
    };
    let input = [round(1), round(2), round(3)].concat().concat();
    let used = peer.0.driver.turn(&input, &mut Vec::new(), test.now);
    assert_eq!(used, round(1).concat().len() + round(2)[0].len(), "it stops before the second disposition");
    let last = peer.send(&test, &[input[used..].to_vec()]).pop().unwrap();
    assert_eq!((last.numbers([2]), last.field(4).described().unwrap().0), ([u64::from(HELD) + 5], ACCEPTED));
}

#[test]
fn a_transaction_can_be_discharged_in_a_memory_alarm() {
    for fail in [false, true] {
        let test = broker();
        let mut peer = Peer::connect(&test, LARGE);
        peer.send(&test, &[attach(0, false, "q"), attach_coordinator(2)]);
        let posted = frame(TRANSFER, |fields| in_transaction(fields.uint(0).uint(1).binary(b"t").uint(0).nulls(3), 1));
        peer.send(&test, &[transfer(2, 0, &declare()), with_payload(posted, &data(b"m"))]);
        let mut others = test.shard.reservation();
        others.set(1 << 30);
        let replies = peer.send(&test, &[transfer(2, 2, &discharge(1, fail))]);
        assert_eq!((replies[0].numbers([1]), replies[0].field(4).described().unwrap().0), ([2], ACCEPTED));
        assert_eq!(test.shard.totals(test.now).ready, u64::from(!fail));
        assert!(peer.send(&test, &[transfer(0, 3, &data(b"m"))]).is_empty(), "any other transfer waits");
    }
}

#[test]
fn links_and_sessions_count_against_the_share_of_channels_and_consumers() {
    let test = TestBroker::new(&Amqp10Codec, Limits { memory: 256 << 10, ..Limits::default() });
    let mut peer = Peer::connect(&test, LARGE);
    let replies = peer.send(&test, &Vec::from_iter((0..63).map(attach_coordinator)));
    assert!(replies.iter().all(|reply| matches!(reply.performative(), ATTACH | FLOW)));
    assert!(peer.send(&test, &[detach(0, true), attach_coordinator(0)])[1].performative() == ATTACH);
    let refusal = peer.send(&test, &[attach_coordinator(63)]).remove(0);
    assert!(refusal.says("amqp:resource-limit-exceeded") && refusal.says("65536 bytes for all channels"));
}
