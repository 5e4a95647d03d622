//! Duplicate suppression, delayed messages and last values, through restarts.

mod common;

use std::collections::BTreeMap;

use common::*;
use pillarbox_core::testing::TestBroker;
use pillarbox_core::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const WINDOW: &str = "x-deduplication-window";

impl Guest {
    fn exchange(&mut self, name: &str, kind: &str, arguments: &[(&str, Value)]) {
        let (name, kind, arguments) = (name.into(), kind.into(), arguments.iter().cloned().collect());
        self.session
            .declare_exchange(ExchangeSpec { name, kind, durable: true, arguments, ..Default::default() })
            .unwrap();
    }

    fn bound_queue(&mut self, name: &str, arguments: &[(&str, Value)], key: &str) {
        self.declare(name, arguments);
        let (destination, arguments) = (Destination::Queue(name.into()), Table::default());
        self.session.bind(BindingSpec { source: "x".into(), destination, key: key.into(), arguments }).unwrap();
    }

    /// Publishes to `x` and does not flush. The number is the message's id, body and receipt.
    fn send(&mut self, test: &TestBroker, key: &str, number: u64, persistent: bool, delay: i64) {
        let headers = Some(Table::from_iter([("x-delay", Value::I64(delay))]));
        let properties = Properties { headers, message_id: Some((&*number.to_string()).into()), ..Default::default() };
        let parts = Parts { exchange: b"x", key: key.as_bytes(), body: &number.to_le_bytes(), ..Parts::default() };
        let message =
            test.shard.compose(Envelope { received: test.now, persistent, ..Default::default() }, parts, &properties);
        self.session.begin(test.now).unwrap();
        self.session.publish(message, number).unwrap().ok();
    }

    fn drain(&mut self, test: &mut TestBroker, queue: &str) -> Vec<u64> {
        self.flush();
        test.advance(0);
        let all: Vec<_> = std::iter::from_fn(|| self.get(test, queue)).collect();
        let found = numbers(&all);
        self.settle(all, Outcome::Acknowledged);
        found
    }
}

/// Keeps the headers and the id, as JSON.
struct IdCodec;

impl Codec for IdCodec {
    fn format(&self) -> Format {
        Format(254)
    }

    fn decode(&self, bytes: &[u8]) -> Option<Properties> {
        let (headers, message_id) = serde_json::from_slice(bytes).ok()?;
        Some(Properties { headers, message_id, ..Properties::default() })
    }

    fn encode(&self, properties: &Properties) -> Vec<u8> {
        serde_json::to_vec(&(&properties.headers, &properties.message_id)).unwrap()
    }
}

fn start(kind: &str, arguments: &[(&str, Value)]) -> (TestBroker, Guest) {
    let test = TestBroker::new(&IdCodec, Limits::default());
    let mut guest = Guest::new(&test);
    guest.exchange("x", kind, arguments);
    (test, guest)
}

fn crash(test: &mut TestBroker) -> Guest {
    test.restart(false);
    Guest::new(test)
}

fn remembered(test: &TestBroker) -> Remembered {
    let topology = test.shard.topology();
    let vhost = topology.vhost("/").unwrap();
    vhost.ledger_stats(vhost.exchange("x").unwrap().id()).unwrap()
}

fn stored_records(test: &TestBroker) -> u64 {
    test.storage.live_records()
}

#[test]
fn a_duplicate_is_confirmed_only_once_the_original_is_safe() {
    let (mut test, mut first) = start("fanout", &[(WINDOW, Value::I32(1000))]);
    first.bound_queue("q", &[], "");
    let (mut second, appends) = (Guest::new(&test), test.storage.disk().log.len());
    first.send(&test, "", 1, true, 0);
    second.send(&test, "", 1, true, 0);
    let original = first.session.flush(&mut Vec::new()).messages;
    assert_eq!(original, Ticket(appends as u64 + 1));
    assert_eq!(test.storage.disk().log.len(), appends + 1, "the id and the message are one append");
    assert_eq!(second.session.flush(&mut Vec::new()).messages, original);
    assert_eq!(first.drain(&mut test, "q"), [1]);
}

#[test]
fn a_duplicate_of_a_recovered_message_waits_for_an_append_that_counts_as_a_message() {
    let (mut test, mut guest) = start("fanout", &[(WINDOW, Value::I32(1000))]);
    guest.bound_queue("q", &[], "");
    guest.send(&test, "", 1, true, 0);
    guest.flush();
    guest = crash(&mut test);
    let records = stored_records(&test);
    let appends = test.storage.disk().log.len();
    for _ in 0..2 {
        guest.send(&test, "", 1, true, 0);
        assert_eq!(guest.session.flush(&mut Vec::new()).messages, Ticket(appends as u64 + 1));
    }
    assert!(matches!(test.storage.disk().log[appends][..], [Change::Add { .. }]));
    assert_eq!((stored_records(&test), guest.drain(&mut test, "q")), (records, vec![1]));
}

#[test]
fn what_was_refused_or_unroutable_may_be_sent_again() {
    let full = [("x-max-length", Value::I32(1)), ("x-overflow", Value::text("reject-publish"))];
    let (mut test, mut guest) = start("direct", &[(WINDOW, Value::I32(1000))]);
    guest.bound_queue("q", &full, "k");
    [("k", 1), ("k", 2), ("k", 2), ("nowhere", 3)].into_iter().for_each(|(key, n)| guest.send(&test, key, n, true, 0));
    assert_eq!(guest.flush(), [2, 2]);
    guest = crash(&mut test);
    for (number, expected) in [(2, 1), (3, 2), (1, 3)] {
        assert_eq!(guest.drain(&mut test, "q"), [expected]);
        guest.send(&test, "k", number, true, 0);
    }
    assert_eq!(guest.drain(&mut test, "q"), [0; 0]);
}

#[test]
fn a_queue_keeps_its_own_window() {
    let window = (WINDOW, Value::I32(1000));
    let (mut test, mut guest) = start("fanout", &[]);
    guest.bound_queue("plain", &[], "");
    guest.bound_queue("wide", std::slice::from_ref(&window), "");
    guest.bound_queue(
        "narrow",
        &[window, ("x-max-length", Value::I32(1)), ("x-overflow", Value::text("reject-publish"))],
        "",
    );
    [1, 2].into_iter().for_each(|number| guest.send(&test, "", number, true, 0));
    assert_eq!(guest.flush(), [2]);
    assert_eq!(guest.drain(&mut test, "narrow"), [1]);
    guest = crash(&mut test);
    [1, 2].into_iter().for_each(|number| guest.send(&test, "", number, true, 0));
    let found = ["plain", "wide", "narrow"].map(|queue| guest.drain(&mut test, queue));
    assert_eq!(found, [vec![1, 2, 1, 2], vec![1, 2], vec![2]]);
}

#[test]
fn a_message_that_meets_no_ledger_does_not_overtake() {
    let (mut test, mut guest) = start("direct", &[]);
    guest.bound_queue("guarded", &[(WINDOW, Value::I32(1000))], "both");
    ["both", "one"].into_iter().for_each(|key| guest.bound_queue("q", &[], key));
    ["one", "both", "one", "one"]
        .into_iter()
        .zip(0..)
        .for_each(|(key, number)| guest.send(&test, key, number, false, 0));
    assert_eq!(guest.drain(&mut test, "q"), [0, 1, 2, 3]);
}

#[test]
fn a_value_published_while_a_binding_is_made_is_not_missed() {
    let (mut test, mut publisher) = start("x-last-value", &[]);
    publisher.send(&test, "k", 1, true, 0);
    publisher.flush();
    publisher.send(&test, "k", 2, true, 0);
    let mut reader = Guest::new(&test);
    reader.bound_queue("q", &[], "#");
    publisher.flush();
    assert_eq!(reader.drain(&mut test, "q"), [1, 2]);
}

#[test]
fn nothing_outlives_its_exchange() {
    let arguments = [("x-delayed-type", Value::text("fanout")), (WINDOW, Value::I32(1000))];
    let (mut test, mut guest) = start("x-delayed-message", &arguments);
    guest.send(&test, "", 1, true, 50);
    guest.flush();
    assert_eq!(stored_records(&test), 2);
    guest.session.delete_exchange("x", false).unwrap();
    assert_eq!((stored_records(&test), test.shard.totals(test.now).memory_used), (0, 0));

    let (kind, arguments) = ("x-delayed-message".into(), arguments.into_iter().collect());
    guest.session.declare_exchange(ExchangeSpec { name: "x".into(), kind, arguments, ..Default::default() }).unwrap();
    guest.send(&test, "", 1, true, 50);
    guest.flush();
    assert_eq!(stored_records(&test), 1);
    crash(&mut test);
    assert_eq!(stored_records(&test), 0);
}

const SMALL_MEMORY: u64 = 400_000;

fn with_little_memory() -> (TestBroker, Guest) {
    let test = TestBroker::new(&IdCodec, Limits { memory: SMALL_MEMORY, ..Limits::default() });
    let guest = Guest::new(&test);
    (test, guest)
}

#[test]
fn a_window_takes_an_eighth_of_the_memory_whatever_size_it_asks_for() {
    let (mut test, mut guest) = with_little_memory();
    guest.exchange("x", "fanout", &[(WINDOW, Value::I32(60_000)), ("x-deduplication-size", Value::I32(100_000_000))]);
    guest.bound_queue("q", &[], "");
    (0..700).for_each(|number| guest.send(&test, "", number, false, 0));
    assert_eq!(guest.drain(&mut test, "q").len(), 700);
    [74, 75].into_iter().for_each(|number| guest.send(&test, "", number, false, 0));
    assert_eq!((guest.drain(&mut test, "q"), remembered(&test).evicted), (vec![74], 75));
}

#[test]
fn windows_and_last_values_together_cannot_hold_the_alarm() {
    let (mut test, mut guest) = with_little_memory();
    let forgetful = [(WINDOW, Value::I32(60_000)), ("x-max-length", Value::I32(0))];
    guest.exchange("x", "x-last-value", &[]);
    guest.bound_queue("modest", &forgetful, "modest");
    (0..8).for_each(|number| guest.bound_queue(&format!("greedy{number}"), &forgetful, "greedy.*"));
    (0..10).for_each(|number| guest.send(&test, "modest", number, true, 0));
    (10..610).for_each(|number| guest.send(&test, &format!("greedy.{number}"), number, true, 0));
    guest.flush();
    test.shard.run_chores(test.now, std::task::Waker::noop());
    let used = test.shard.totals(test.now).memory_used;
    assert!((SMALL_MEMORY / 5..=SMALL_MEMORY / 4).contains(&used), "{used}");
    assert_eq!(test.shard.blocked(), None);

    // The journal has forgotten the same.
    crash(&mut test);
    assert_eq!(test.shard.totals(test.now).memory_used, used);
    let topology = test.shard.topology();
    let vhost = topology.vhost("/").unwrap();
    let ids = |name| vhost.ledger_stats(vhost.queue(name).unwrap().id()).unwrap().message_ids;
    assert_eq!((ids("modest"), ids("greedy0"), ids("greedy7")), (10, 137, 137));
}

#[test]
fn no_binding_is_given_last_values_while_there_is_no_room_for_them() {
    let (mut test, mut guest) = start("x-last-value", &[]);
    guest.send(&test, "k", 1, true, 0);
    guest.flush();
    guest.declare("q", &[]);
    let (destination, arguments) = (Destination::Queue("q".into()), Table::default());
    let spec = BindingSpec { source: "x".into(), destination, key: "k".into(), arguments };
    let (mut buffers, calm) = (test.shard.reservation(), Pressure::default());
    for (held, pressure) in
        [(1 << 30, calm), (0, Pressure { disk_low: true, ..calm }), (0, Pressure { unwritten_bytes: 1 << 29, ..calm })]
    {
        buffers.set(held);
        test.storage.disk().pressure = pressure;
        assert!(guest.session.bind(spec.clone()).unwrap_err().text.contains("no room for the last values of 'x'"));
    }
    test.storage.disk().pressure = calm;
    guest.session.bind(spec).unwrap();
    assert_eq!(guest.drain(&mut test, "q"), [1]);
}

#[derive(Clone, Debug)]
enum Step {
    /// Each message is a small number, and whether it is persistent.
    Batch(Vec<(u64, bool)>),
    Wait(u64),
    Crash,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let batch = prop::collection::vec((0..12u64, prop::bool::weighted(0.8)), 1..6).prop_map(Step::Batch);
    prop::collection::vec(prop_oneof![4 => batch, 2 => (0..700u64).prop_map(Step::Wait), 1 => Just(Step::Crash)], 0..25)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..Config::default() })]

    #[test]
    fn a_window_agrees_with_a_map(steps in steps()) {
        let (mut test, mut guest) = start("fanout", &[(WINDOW, Value::I32(1000))]);
        guest.bound_queue("q", &[], "");
        let (mut seen, mut clock) = (BTreeMap::new(), 0);
        for step in steps {
            match step {
                Step::Batch(batch) => {
                    seen.retain(|_, &mut (at, _)| at + 1000 > clock);
                    let mut expected = Vec::new();
                    for (number, persistent) in batch {
                        guest.send(&test, "", number, persistent, 0);
                        seen.entry(number).or_insert_with(|| {
                            expected.push(number);
                            (clock, persistent)
                        });
                    }
                    prop_assert_eq!(guest.drain(&mut test, "q"), expected);
                }
                Step::Wait(millis) => {
                    clock += millis;
                    test.advance(millis);
                }
                Step::Crash => {
                    seen.retain(|_, &mut (_, persistent)| persistent);
                    guest = crash(&mut test);
                }
            }
        }
        test.advance(2000);
        prop_assert_eq!((remembered(&test).message_ids, stored_records(&test)), (0, 0));
    }

    #[test]
    fn delays_agree_with_a_sorted_list(steps in steps()) {
        let (mut test, mut guest) = start("x-delayed-message", &[("x-delayed-type", Value::text("direct"))]);
        guest.bound_queue("q", &[], "k");
        let (mut waiting, mut clock, mut number) = (Vec::new(), 0, 0);
        for step in steps.into_iter().chain([Step::Wait(1200)]) {
            match step {
                Step::Batch(batch) => for (tenths, persistent) in batch {
                    number += 1;
                    guest.send(&test, "k", number, persistent, tenths as i64 * 100);
                    waiting.push((clock + tenths * 100, number));
                },
                Step::Wait(millis) => {
                    clock += millis;
                    test.advance(millis);
                }
                Step::Crash => guest = crash(&mut test),
            }
            waiting.sort_unstable();
            let expected: Vec<_> = waiting.extract_if(.., |(due, _)| *due <= clock).map(|(_, number)| number).collect();
            prop_assert_eq!(guest.drain(&mut test, "q"), expected);
            prop_assert_eq!((remembered(&test).delayed, stored_records(&test)), (waiting.len() as u64, waiting.len() as u64));
        }
    }

    #[test]
    fn last_values_agree_with_a_list(steps in steps()) {
        let (mut test, mut guest) = start("x-last-value", &[("x-max-keys", Value::I32(7))]);
        let (mut kept, mut number) = (Vec::<(u64, u64, bool)>::new(), 0);
        for (round, step) in (0..).zip(steps) {
            match step {
                Step::Batch(batch) => for (key, persistent) in batch {
                    number += 1;
                    guest.send(&test, &format!("{}.{key}", key % 2), number, persistent, 0);
                    kept.retain(|value| value.0 != key);
                    kept.push((key, number, persistent));
                    kept.drain(..kept.len().saturating_sub(7));
                },
                Step::Wait(millis) => test.advance(millis),
                Step::Crash => {
                    kept.retain(|value| value.2);
                    guest = crash(&mut test);
                }
            }
            guest.flush();
            guest.bound_queue("q", &[], &format!("{}.*", round % 2));
            let expected = kept.iter().filter(|value| value.0 % 2 == round % 2).map(|value| value.1);
            prop_assert_eq!(guest.drain(&mut test, "q"), Vec::from_iter(expected));
            guest.session.delete_queue("q", DeleteIf::default()).unwrap();
            prop_assert_eq!(stored_records(&test), kept.iter().filter(|value| value.2).count() as u64);
        }
    }
}

/// A follower that has kept up with the leader after each of so many steps, and was promoted without reading.
fn fail_over_warm(test: &mut TestBroker, steps: u64, mut step: impl FnMut(&mut TestBroker, u64)) -> Guest {
    let (follower, mut applied) = (test.server.new_shard(test.storage.clone()), 0);
    for number in 0..steps {
        step(test, number);
        test.catch_up(&follower, &mut applied);
        if number % 3 != 1 || number + 1 == steps {
            assert_eq!(follower.warm_up(test.now), Warmth::Warm);
        }
    }
    let (led, reads) = (remembered(test), test.storage.disk().reads.len());
    test.fail_over(follower);
    let kept = |it: Remembered| (it.message_ids, it.last_values, it.delayed);
    assert_eq!(kept(remembered(test)), kept(led));
    assert_eq!(test.storage.disk().reads.len(), reads);
    Guest::new(test)
}

#[test]
fn a_follower_keeps_its_window_current() {
    let (mut test, mut guest) = start("fanout", &[(WINDOW, Value::I32(1000)), ("x-deduplication-size", Value::I32(4))]);
    guest.bound_queue("earlier", &[], "");
    let mut guest = fail_over_warm(&mut test, 20, |test, number| {
        guest.send(test, "", number % 7, true, 0);
        guest.flush();
        test.advance(1);
    });
    let kept = remembered(&test).message_ids;
    guest.bound_queue("q", &[], "");
    (2..7).for_each(|number| guest.send(&test, "", number, true, 0));
    // A window is trimmed before each batch, so it also has the last batch's id.
    assert_eq!((kept, guest.drain(&mut test, "q")), (4 + 1, vec![6]));
}

#[test]
fn an_id_that_comes_again_outlives_the_removal_of_its_old_record() {
    let (mut test, mut guest) = start("fanout", &[(WINDOW, Value::I32(1000))]);
    guest.bound_queue("q", &[], "");
    guest.send(&test, "", 1, true, 0);
    assert_eq!(guest.drain(&mut test, "q"), [1]);
    let is_record = |change: &Change| matches!(change, Change::Add { lanes, .. } if lanes[0].priority == 2);
    let additions =
        Vec::from_iter(test.storage.disk().log.concat().into_iter().filter(|it| matches!(it, Change::Add { .. })));
    let old = additions.iter().position(is_record).unwrap();
    let Change::Add { message, lanes, .. } = &additions[old] else { unreachable!() };
    test.storage.append(&additions[old..=old]);

    let (follower, mut applied) = (test.server.new_shard(test.storage.clone()), 0);
    test.catch_up(&follower, &mut applied);
    assert_eq!(follower.warm_up(test.now), Warmth::Warm);
    test.storage.append(&[Change::Remove { lane: lanes[0], ids: vec![old as u64 + 1], bytes: message.size() }]);
    test.catch_up(&follower, &mut applied);
    assert_eq!(follower.owner_of(&[lanes[0].queue]), [Some(("/".into(), "exchange 'x'".into()))]);
    test.fail_over(follower);
    guest = Guest::new(&test);
    guest.send(&test, "", 1, true, 0);
    assert!(guest.drain(&mut test, "q").is_empty());
}

#[test]
fn a_follower_keeps_its_last_values_current() {
    let (mut test, mut guest) = start("x-last-value", &[("x-max-keys", Value::I32(3))]);
    let mut guest = fail_over_warm(&mut test, 20, |test, number| {
        guest.send(test, ["a", "b", "a", "c", "d"][number as usize % 5], number, true, 0);
        guest.flush();
    });
    assert_eq!(stored_records(&test), 3);
    guest.bound_queue("q", &[], "#");
    assert_eq!(guest.drain(&mut test, "q"), [17, 18, 19]);
}

#[test]
fn a_follower_keeps_its_delays_current() {
    let (mut test, mut guest) = start("x-delayed-message", &[("x-delayed-type", Value::text("fanout"))]);
    guest.bound_queue("q", &[], "");
    let mut guest = fail_over_warm(&mut test, 9, |test, number| {
        guest.send(test, "", number, true, if number % 2 == 0 { 1000 - 20 * number as i64 } else { 15 });
        guest.flush();
        test.advance(10);
    });
    test.advance(2000);
    assert_eq!(guest.drain(&mut test, "q"), [1, 3, 5, 7, 8, 6, 4, 2, 0]);
}

#[test]
fn unreadable_ids_make_a_follower_wait_and_are_left_out_at_its_promotion() {
    let (mut test, mut guest) = start("fanout", &[(WINDOW, Value::I32(10_000))]);
    guest.bound_queue("q", &[], "");
    (0..5).for_each(|number| guest.send(&test, "", number, true, 0));
    assert_eq!(guest.drain(&mut test, "q").len(), 5);
    let (repaired, follower) = (test.follower(), test.follower());
    test.storage.disk().reads.clear();
    assert_eq!(test.follower().warm_up(test.now), Warmth::Warm);
    let third = test.storage.disk().reads[0][2];

    test.storage.disk().damaged.insert(third);
    assert_eq!([&repaired, &follower].map(|shard| shard.warm_up(test.now)), [Warmth::Waiting; 2]);
    test.fail_over(follower);
    test.storage.disk().damaged.clear();
    test.advance(250);
    assert_eq!(repaired.warm_up(test.now), Warmth::Warm);
    guest = Guest::new(&test);
    (0..5).for_each(|number| guest.send(&test, "", number, true, 0));
    assert_eq!(guest.drain(&mut test, "q"), [2]);
}
