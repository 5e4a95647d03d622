//! Messages that are routed in groups go where, and in the order in which, they would have gone one at a time.

mod common;

use common::*;
use pillarbox_core::testing::TestBroker;
use pillarbox_core::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Enough for an exchange to route in groups.
const BINDINGS: u64 = 4200;
const KINDS: [&str; 4] = ["direct", "topic", "headers", "fanout"];
const QUEUES: [&str; 3] = ["a", "b", "full"];

fn bind_many(guest: &mut Guest, kind: &str) {
    for number in 0..BINDINGS {
        let (key, argument) = match kind {
            "direct" => (format!("k.{number}.end"), None),
            "topic" => (format!("k.{number}.*"), None),
            "headers" => (String::new(), Some(("n", Value::I64(number as i64)))),
            _ => (String::new(), Some(("x-selector", Value::text(&*format!("n = {number}"))))),
        };
        let (source, destination) = (format!("amq.{kind}").into(), QUEUES[number as usize % 3].into());
        let (destination, key) = (Destination::Queue(destination), key.as_str().into());
        guest.session.bind(BindingSpec { source, destination, key, arguments: Table::from_iter(argument) }).unwrap();
    }
}

/// Some match no binding.
fn message(test: &TestBroker, kind: &str, target: u64, number: u64) -> Message {
    let (exchange, key) = (format!("amq.{kind}"), format!("k.{target}.end"));
    let body = &number.to_le_bytes();
    let parts = Parts { exchange: exchange.as_bytes(), key: key.as_bytes(), body, ..Parts::default() };
    let headers = Some(Table::from_iter([("n", Value::I64(target as i64))]));
    let envelope = Envelope { received: test.now, persistent: number.is_multiple_of(2), ..Envelope::default() };
    test.shard.compose(envelope, parts, &Properties { headers, ..Properties::default() })
}

#[test]
fn posting_mixes_with_every_other_way_to_publish() {
    const ROOM: usize = 500;
    let (mut test, mut random) = (broker(), StdRng::seed_from_u64(1));
    let mut guest = Guest::new(&test);
    guest.declare("a", &[]);
    guest.declare("b", &[]);
    guest.declare("full", &[("x-max-length", Value::I32(ROOM as i32)), ("x-overflow", Value::text("reject-publish"))]);
    KINDS.into_iter().for_each(|kind| bind_many(&mut guest, kind));
    guest.session.begin(test.now).unwrap();

    let (mut expected, mut refused, mut unroutable) = ([const { Vec::new() }; 3], Vec::new(), 0);
    let (mut kind, mut target, count) = (KINDS[0], 0, 5000);
    for number in 0..count {
        match random.random_range(0..100) {
            0..3 => kind = KINDS[random.random_range(0..KINDS.len())],
            3..30 => {}
            30..33 => target = random.random_range(0..4),
            _ => target = random.random_range(0..BINDINGS + 400),
        }
        let (message, is_routed) = (message(&test, kind, target, number), target < BINDINGS);
        match random.random_range(0..100) {
            0..2 => assert_eq!(guest.session.publish(message, number).unwrap().is_ok(), is_routed),
            2..4 => {
                let prepared = guest.session.prepare(message).unwrap();
                guest.session.commit(prepared, number);
            }
            _ => guest.session.post(message, number).unwrap(),
        }
        if is_routed {
            expected[target as usize % 3].push(number)
        } else {
            unroutable += 1
        }
        if random.random_bool(0.01) {
            guest.session.flush(&mut refused);
        }
    }
    guest.session.flush(&mut refused);
    let counters = guest.session.counters();
    assert_eq!((counters.publishes.received, counters.publishes.unroutable), (count, unroutable));
    assert_eq!(refused, expected[2].split_off(ROOM));
    for (queue, expected) in QUEUES.into_iter().zip(expected) {
        assert_eq!(numbers(&Vec::from_iter(std::iter::from_fn(|| guest.get(&mut test, queue)))), expected);
    }
}

#[test]
fn a_group_forms_only_when_keys_do_not_repeat() {
    let test = broker();
    let mut guest = Guest::new(&test);
    QUEUES.into_iter().for_each(|queue| guest.declare(queue, &[]));
    bind_many(&mut guest, "direct");
    // None has a binding, so each is counted as soon as it is routed.
    let mut held_back = |keys: u64| {
        guest.session.begin(test.now).unwrap();
        *guest.session.counters() = ClientCounters::default();
        for number in 0..20 {
            guest.session.post(message(&test, "direct", BINDINGS + number % keys, number), number).unwrap();
        }
        20 - guest.session.counters().publishes.unroutable
    };
    assert_eq!(held_back(1), 0);
    assert!(held_back(20) > 0);
    guest.session.flush(&mut Vec::new());
    assert_eq!(guest.session.counters().publishes.unroutable, 20);
}
