//! Credit, selective consumers, conflation, missed counts and injected faults.

mod common;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use common::*;
use pillarbox_auth::Pattern;
use pillarbox_core::testing::{HeadersCodec, TestBroker};
use pillarbox_core::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn about(topic: i64, number: u64) -> Numbered {
    Numbered { number, topic: Some(topic), ..Numbered::default() }
}

fn with_queue(test: TestBroker, arguments: &[(&str, Value)]) -> (TestBroker, Guest) {
    let mut guest = Guest::new(&test);
    guest.declare("q", arguments);
    (test, guest)
}

fn conflating(memory: u64) -> (TestBroker, Guest) {
    with_queue(broker_with_memory(memory), &[("x-conflate-header", Value::text("topic"))])
}

fn inject(test: &TestBroker, key: &str, value: i64) {
    let (pattern, definition) = (Pattern::new("^q$").unwrap(), Table::from_iter([(key, Value::I64(value))]));
    let policy = Policy { name: "chaos".into(), pattern, apply_to: PolicyTarget::Queues, priority: 0, definition };
    test.shard.edit(test.now, |draft| draft.put_policy(&"/".into(), policy)).unwrap();
}

#[test]
fn a_consumer_on_credit_gets_no_more_than_it_and_none_after_a_drain() {
    let (mut test, mut guest) = with_queue(broker(), &[]);
    let key = guest.subscribe_with("q", ConsumerOptions { on_credit: true, ..Default::default() });
    guest.publish(&test, "q", transient(0..5));
    assert!(guest.collect(&mut test).is_empty());
    guest.session.set_credit(key, 2);
    assert_eq!(numbers(&guest.collect(&mut test)), [0, 1]);
    guest.session.set_credit(key, 10);
    assert!(!guest.session.drain(key));
    assert_eq!(numbers(&guest.collect(&mut test)), [2, 3, 4]);
    assert!(guest.session.drain(key));
    guest.publish(&test, "q", transient(5..6));
    assert!(guest.collect(&mut test).is_empty());
}

#[test]
fn selective_and_plain_consumers_take_turns() {
    let (mut test, mut producer) = with_queue(broker(), &[]);
    let mut guests = [(); 3].map(|()| Guest::new(&test));
    guests[0].subscribe_with("q", selecting(1, 0));
    guests[1].subscribe_with("q", selecting(1, 0));
    guests[2].subscribe("q", 0);
    producer.publish(&test, "q", (0..6).map(|number| about(1, number)).chain([about(2, 6), about(2, 7)]));
    let got = guests.each_mut().map(|guest| numbers(&guest.collect(&mut test)));
    assert_eq!(got, [vec![0, 3], vec![1, 4], vec![2, 5, 6, 7]]);
}

/// Counts how often the broker looks into a message.
struct CountingCodec(AtomicU64);

impl Codec for CountingCodec {
    fn format(&self) -> Format {
        HeadersCodec.format()
    }

    fn decode(&self, bytes: &[u8]) -> Option<Properties> {
        self.0.fetch_add(1, Relaxed);
        HeadersCodec.decode(bytes)
    }

    fn encode(&self, properties: &Properties) -> Vec<u8> {
        HeadersCodec.encode(properties)
    }
}

#[test]
fn a_backlog_is_searched_once_and_other_selectors_cost_nothing() {
    static LOOKS: CountingCodec = CountingCodec(AtomicU64::new(0));
    let (mut test, mut guest) = with_queue(TestBroker::new(&LOOKS, Limits::default()), &[]);
    let mut others = Guest::new(&test);
    (100..1100).for_each(|topic| _ = others.subscribe_with("q", selecting(topic, 1)));
    guest.publish(&test, "q", (0..5000).map(|number| about(2, number)));
    guest.subscribe_with("q", selecting(1, 1));
    assert!(guest.collect(&mut test).is_empty());
    assert_eq!(LOOKS.0.swap(0, Relaxed), 2 * 5000);

    guest.publish(&test, "q", (0..100).map(|number| about(1, number)));
    for (number, outcome) in (0..100).flat_map(|n| [(n, Outcome::Requeued), (n, Outcome::Acknowledged)]) {
        let got = guest.collect(&mut test);
        assert_eq!(numbers(&got), [number]);
        guest.settle(got, outcome);
    }
    assert!(LOOKS.0.load(Relaxed) <= 4 * 100);
}

#[test]
fn requeued_messages_leave_memory_and_keep_their_past() {
    let (mut test, mut guest) = with_queue(broker_with_memory(8 << 20), &[]);
    guest.publish(&test, "q", transient(0..400).map(|message| Numbered { padding: 4000, ..message }));
    let key = guest.subscribe("q", 0);
    let held = guest.collect(&mut test);
    guest.session.cancel(key);
    guest.settle(held, Outcome::Requeued);
    let mut buffers = test.shard.reservation();
    buffers.set(4 << 20);
    (0..3).for_each(|_| test.advance(1000));
    assert_eq!(stats(&test, "q").memory_bytes, 0);
    drop(buffers);
    guest.subscribe("q", 0);
    let again = guest.collect(&mut test);
    assert_eq!(numbers(&again), Vec::from_iter(0..400));
    assert!(again.iter().all(|delivery| delivery.redelivered() && delivery.returns() == 1));
}

#[test]
fn a_newer_message_takes_the_place_of_one_that_waits_or_comes_back() {
    let (mut test, mut guest) = conflating(1 << 30);
    guest.publish(&test, "q", [about(1, 0), about(2, 1), about(1, 2), Numbered { number: 3, ..Default::default() }]);
    let held = guest.get(&mut test, "q").unwrap();
    assert_eq!(number_of(held.message()), 2);
    guest.publish(&test, "q", [about(1, 4)]);
    guest.settle([held], Outcome::Requeued);
    guest.subscribe("q", 0);
    assert_eq!(numbers(&guest.collect(&mut test)), [1, 3, 4]);
    assert_eq!(stats(&test, "q").counters.discarded.of(Discard::Conflated), 2);
}

#[test]
fn the_last_message_of_each_key_arrives_last_through_paging_and_restarts() {
    for seed in 0..20 {
        let (random, is_roomy) = (&mut StdRng::seed_from_u64(seed), seed.is_multiple_of(2));
        let (mut test, mut guest) = conflating(if is_roomy { 1 << 30 } else { 2 << 20 });
        let (mut sent, mut topics) = (BTreeMap::new(), Vec::new());
        for _ in 0..20 {
            for _ in 0..40 {
                let (topic, number) = (random.random_range(0..200), topics.len() as u64);
                guest.publish(&test, "q", [Numbered { padding: 20_000, persistent: true, ..about(topic, number) }]);
                sent.insert(topic, number);
                topics.push(topic);
            }
            if random.random_bool(0.3) {
                test.restart(random.random());
                guest = Guest::new(&test);
            }
            test.advance(if random.random_bool(0.5) { 100 } else { 0 });
        }
        guest.subscribe_with("q", ConsumerOptions::default());
        let got = numbers(&guest.collect(&mut test));
        assert_eq!(
            BTreeMap::from_iter(got.iter().map(|&number| (topics[number as usize], number))),
            sent,
            "seed {seed}"
        );
        assert!(got.len() == sent.len() || !is_roomy, "seed {seed}");
        assert_eq!(test.storage.live_records(), 0);
        assert_eq!(test.shard.totals(test.now).memory_used, 0);
    }
}

#[test]
fn a_consumer_that_asks_is_told_once_how_many_it_missed() {
    let (mut test, mut guest) = with_queue(broker(), &[("x-max-length", Value::U8(2))]);
    let asks = || ConsumerOptions { reports_missed: true, ..Default::default() };
    for (first, missed) in [(0, 3), (10, 0), (20, 1)] {
        guest.publish(&test, "q", transient(first..first + missed + 2));
        let key = guest.subscribe_with("q", asks());
        let got = guest.collect(&mut test);
        assert_eq!(got.iter().map(Delivery::missed).collect::<Vec<_>>(), [missed as u32, 0]);
        guest.session.cancel(key);
    }
}

#[test]
fn a_policy_loses_doubles_or_delays_messages() {
    let (mut test, mut guest) = with_queue(broker(), &[]);
    guest.subscribe_with("q", ConsumerOptions::default());
    assert_eq!(test.shard.fault_policy(), None);

    inject(&test, "fault-loss", 30);
    assert_eq!(test.shard.fault_policy(), Some(("/".into(), "chaos".into())));
    guest.publish(&test, "q", persistent(0..1000));
    let lost = 1000 - guest.collect(&mut test).len() as u64;
    assert!((230..370).contains(&lost));
    assert_eq!(stats(&test, "q").counters.discarded.of(Discard::Injected), lost);

    inject(&test, "fault-duplicates", 100);
    guest.publish(&test, "q", persistent(0..2));
    assert_eq!(numbers(&guest.collect(&mut test)), [0, 0, 1, 1]);

    inject(&test, "fault-delay", 500);
    guest.publish(&test, "q", persistent(0..2));
    test.advance(499);
    assert!(guest.collect(&mut test).is_empty() && guest.get(&mut test, "q").is_none());
    test.advance(20);
    assert_eq!(numbers(&guest.collect(&mut test)), [0, 1]);
    assert_eq!(test.storage.live_records(), 0);
}

#[test]
fn extra_keys_are_limited() {
    let (_test, mut guest) = with_queue(broker(), &[]);
    let accepted = [256, 257].map(|count| {
        let parts = Parts { key: b"q", extra_keys: &vec![0; count], ..Parts::default() };
        guest.session.publish(Message::from_parts(Envelope::default(), parts), 0).is_ok()
    });
    assert_eq!(accepted, [true, false]);
    guest.flush();
}
