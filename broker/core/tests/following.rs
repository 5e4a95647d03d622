//! A shard that follows, and one that recovers, against the leader whose journal they were given.

mod common;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use common::*;
use pillarbox_auth::{Pattern, Permissions, User};
use pillarbox_core::testing::{TestBroker, durable_contents};
use pillarbox_core::*;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// Few names, so that each is deleted and comes back in another form. A step may well be refused.
fn edit(draft: &mut Draft<'_>, random: &mut StdRng) -> Result<(), Error> {
    let mut name = |names: &[&str]| Name::from(*names.choose(random).unwrap());
    let (vhost, queue, exchange) = (name(&["/", "/", "a/b"]), name(&["q", "r", "s"]), name(&["x", "y"]));
    let (kind, other) = (name(&["fanout", "topic", "x-delayed-message", "x-last-value"]), name(&["x", "y"]));
    let (durable, auto_delete, number) = (random.random_bool(0.7), random.random_bool(0.3), random.random_range(1..9));
    let destination = if random.random() { Destination::Exchange(other) } else { Destination::Queue(queue.clone()) };
    let binding = BindingSpec { source: exchange.clone(), destination, key: "#".into(), arguments: Table::default() };
    let parameter = ParameterKey { component: "c".into(), vhost: vhost.clone(), name: queue.clone() };
    match random.random_range(0..20) {
        0 => draft.put_vhost(VhostSpec { name: vhost, description: number.to_string(), ..Default::default() }),
        1 => draft.delete_vhost("a/b"),
        2..5 => {
            let arguments = Table::from_iter([("x-max-priority", Value::I32(number % 3))]);
            draft
                .declare_queue(&vhost, QueueSpec { name: queue, durable, arguments, ..Default::default() }, None)
                .map(drop)
        }
        5 => draft.delete_queue(&vhost, &queue, DeleteIf::default()).map(drop),
        6..9 => {
            let (kind, arguments) = (kind.to_string(), Table::from_iter([("x-delayed-type", Value::text("topic"))]));
            let spec = ExchangeSpec { name: exchange, kind, durable, auto_delete, internal: false, arguments };
            draft.declare_exchange(&vhost, spec)
        }
        9 => draft.delete_exchange(&vhost, &exchange, false),
        10..13 => draft.bind(&vhost, binding),
        13 => draft.unbind(&vhost, binding),
        14 => {
            let definition = [("max-length", Value::I32(number)), ("dead-letter-exchange", Value::text(&*exchange))];
            let (pattern, definition) = (Pattern::new(&queue)?, Table::from_iter(definition));
            draft.put_policy(
                &vhost,
                Policy { name: queue, pattern, apply_to: PolicyTarget::All, priority: 0, definition },
            )
        }
        15 => draft.delete_policy(&vhost, &queue),
        16 => {
            let guest = User::clone(draft.topology().user("guest").unwrap());
            draft.put_user(User { name: queue, permissions: [(vhost, Permissions::all())].into(), ..guest })
        }
        17 => draft.delete_user(&queue),
        18 => draft.put_vhost_parameter(&parameter, &number.into(), &(number / 2 * 2).into()),
        _ => draft.delete_vhost_parameter(&parameter),
    }
}

fn publish_or_settle(test: &mut TestBroker, random: &mut StdRng) {
    let (mut guest, queue) = (Guest::new(test), *["q", "r", "s"].choose(random).unwrap());
    for _ in 0..random.random_range(0..6) {
        let headers = Some(Table::from_iter([("x-delay", Value::I64(random.random_range(0..300)))]));
        let (priority, persistent) = (random.random_range(0..3), random.random_bool(0.8));
        let exchange = ["", "x", "y"].choose(random).unwrap().as_bytes();
        let parts = Parts { exchange, key: queue.as_bytes(), body: &[0; 8], ..Parts::default() };
        let envelope = Envelope { received: test.now, priority, persistent, ..Envelope::default() };
        let message = test.shard.compose(envelope, parts, &Properties { headers, ..Properties::default() });
        let _ = guest.session.publish(message, 0);
    }
    guest.flush();
    if guest.session.find_queue(queue).is_ok() {
        let taken = Vec::from_iter((0..random.random_range(0..3)).filter_map(|_| guest.get(test, queue)));
        guest.settle(taken, *[Outcome::Acknowledged, Outcome::Requeued, Outcome::Rejected].choose(random).unwrap());
    }
    guest.session.close(test.now);
}

/// As from a checkpoint, which has the definitions by their keys.
fn recovered(test: &TestBroker) -> Arc<Shard> {
    let (mut definitions, mut lanes) = (BTreeMap::new(), BTreeMap::<LaneId, LaneIndex>::new());
    test.storage.replay(|batch| {
        for step in batch {
            match step {
                Committed::Define { key, value } => _ = definitions.insert(key.to_owned(), value.to_vec()),
                Committed::Forget { key } => _ = definitions.remove(key),
                Committed::CreateQueue(_) => {}
                Committed::DropQueue(queue) => lanes.retain(|lane, _| lane.queue != queue),
                Committed::Lane(lane, change) => lanes.entry(lane).or_default().apply(change),
            }
        }
    });
    let shard = test.server.new_shard(test.storage.clone());
    shard.restore(&definitions, lanes, test.now).unwrap();
    shard
}

#[test]
fn a_follower_and_a_recovered_shard_equal_their_leader_through_failovers() {
    let mut lines = 0;
    for seed in 0..40 {
        let (mut test, random) = (broker(), &mut StdRng::seed_from_u64(seed));
        for _ in 0..6 {
            for _ in 0..40 {
                let steps = random.random_range(1..3);
                let _ = test.shard.edit(test.now, |draft| (0..steps).try_for_each(|_| edit(draft, random)));
                publish_or_settle(&mut test, random);
                test.advance(random.random_range(0..40));
            }
            let (led, follower) = (durable_contents(&test.shard), test.follower());
            assert_eq!(durable_contents(&follower), led, "seed {seed}");
            assert_eq!(durable_contents(&recovered(&test)), led, "seed {seed}");
            lines += led.iter().filter(|line| line.contains("holds [") && !line.ends_with("[]")).count();

            test.shard.close(test.now);
            assert_eq!(test.shard.totals(test.now).memory_used, 0, "seed {seed}");
            follower.promote(false, test.now).unwrap();
            test.server.set_shard(follower.clone());
            test.shard = follower;
            test.advance(0);
        }
    }
    assert!(lines > 200, "only {lines} queues held messages");
}

#[test]
fn only_a_leader_takes_sessions_and_edits_and_only_a_follower_applies() {
    let test = broker();
    let (follower, put) = (test.follower(), |draft: &mut Draft<'_>| draft.delete_user("guest"));
    test.server.set_shard(follower.clone());
    let open = || Session::open(&test.connect(Role::Both), &test.guest(), "/", test.now).map(drop);
    assert_eq!(open().unwrap_err().kind, ErrorKind::Unavailable);
    assert_eq!(follower.edit(test.now, put).unwrap_err().kind, ErrorKind::Unavailable);

    follower.promote(true, test.now).unwrap();
    assert!(open().is_ok() && follower.apply([], test.now).is_err() && follower.promote(true, test.now).is_err());
    follower.close(test.now);
    assert!(open().is_err() && follower.edit(test.now, put).is_err());
}

#[test]
fn a_publish_rate_does_not_hold_a_user_to_the_last_shards_clock() {
    let mut test = broker();
    test.server.set_limits(&Limits { publish_rate: std::num::NonZeroU32::new(10), ..Limits::default() }).unwrap();
    let mut guest = Guest::new(&test);
    guest.declare("q", &[]);
    guest.publish(&test, "q", transient(0..5));
    guest.session.close(test.now);

    test.now = Timestamp::from_micros(test.now.as_micros() - 3_600_000_000);
    test.shard = test.follower();
    test.shard.promote(false, test.now).unwrap();
    test.server.set_shard(test.shard.clone());
    assert_eq!(Guest::new(&test).session.throttled(), None);
}

#[test]
fn the_time_spent_following_does_not_count_towards_a_queues_expiry() {
    let mut test = broker();
    Guest::new(&test).declare("q", &[("x-expires", Value::I32(1000))]);
    test.shard = test.follower();
    test.advance(5000);
    test.shard.promote(false, test.now).unwrap();
    let mut exists_after = |millis| {
        test.advance(millis);
        test.shard.topology().vhost("/").unwrap().queue("q").is_ok()
    };
    assert_eq!([exists_after(999), exists_after(2)], [true, false]);
}

/// Fills so many queues in turn, and fails over. No chores have been done since.
fn promoted_with(queues: u64, messages: u64, arguments: &[(&str, Value)]) -> TestBroker {
    let mut test = broker();
    let mut guest = Guest::new(&test);
    (0..queues).for_each(|queue| guest.declare(&format!("q{queue}"), arguments));
    for first in (0..messages).step_by(100) {
        for queue in 0..queues {
            guest.publish(&test, &format!("q{queue}"), persistent(first..messages.min(first + 100)));
        }
    }
    guest.session.close(test.now);
    test.advance(500);
    test.fail_over(test.follower());
    test
}

fn take_reads(test: &TestBroker) -> Vec<Vec<u64>> {
    std::mem::take(&mut test.storage.disk().reads)
}

#[test]
fn idle_queues_cost_one_read_of_their_first_messages_whatever_their_time_to_live() {
    let mut test = promoted_with(3, 2000, &[("x-message-ttl", Value::I32(1000))]);
    assert!(take_reads(&test).is_empty());
    test.advance(0);
    assert_eq!(take_reads(&test), [[1, 101, 201]]);
    assert_eq!((stats(&test, "q1").ready, stats(&test, "q1").oldest), (2000, Some(Duration::from_millis(500))));
    test.advance(500);
    assert_eq!(test.shard.totals(test.now).ready, 0);
}

#[test]
fn a_queue_keeps_its_limits_and_order_before_the_chores_come_to_it() {
    let limited = [("x-max-length", Value::I32(6)), ("x-overflow", Value::text("reject-publish"))];
    let mut test = promoted_with(3, 5, &limited);
    let queue = |name| test.shard.topology().vhost("/").unwrap().queue(name).unwrap().clone();
    assert_eq!(queue("q0").room(), 1);
    let if_empty = DeleteIf { empty: true, ..DeleteIf::default() };
    assert!(test.shard.edit(test.now, |draft| draft.delete_queue(&"/".into(), "q0", if_empty)).is_err());
    assert_eq!(test.shard.peek(&queue("q1"), None, 10).unwrap().len(), 5);

    let mut guest = Guest::new(&test);
    assert_eq!(guest.publish(&test, "q2", persistent(5..7)), [6]);
    guest.subscribe("q2", 0);
    assert_eq!(numbers(&guest.collect(&mut test)), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_page_that_a_consumer_waits_for_is_read_before_those_ahead_of_another() {
    let test = promoted_with(2, 3000, &[]);
    let mut guest = Guest::new(&test);
    guest.subscribe("q0", 0);
    guest.subscribe("q1", 0);
    guest.flush();
    test.shard.run_chores(test.now, Waker::noop());
    assert_eq!(Vec::from_iter(take_reads(&test).iter().take(2).map(|ids| ids[0])), [1, 101]);
}

#[test]
fn reading_ahead_goes_on_into_lower_priorities() {
    let mut test = broker();
    let mut guest = Guest::new(&test);
    guest.declare("q", &[("x-max-priority", Value::I32(2))]);
    guest.publish(&test, "q", persistent(0..3).map(|one| Numbered { priority: one.number as u8, ..one }));
    test.fail_over(test.follower());
    let mut guest = Guest::new(&test);
    guest.subscribe("q", 1);
    guest.flush();
    test.shard.run_chores(test.now, Waker::noop());
    assert_eq!(take_reads(&test)[..3], [[3], [2], [1]]);
}

#[test]
fn the_first_page_of_a_scattered_queue_spans_little_of_the_journal() {
    let test = broker();
    Guest::new(&test).declare("q", &[]);
    let (follower, queue) = (test.follower(), test.shard.topology().vhost("/").unwrap().queue("q").unwrap().id());
    let add = |id| LaneChange::Add { ids: id..id + 1, bytes: 1, may_expire: false };
    let lane = LaneId { queue, priority: 0 };
    follower.apply((0..100).map(|n| Committed::Lane(lane, add(1 + n * 10_000))), test.now).unwrap();
    follower.promote(true, test.now).unwrap();
    test.storage.disk().given_up = (0..100).map(|n| 1 + n * 10_000).collect();
    follower.peek(follower.topology().vhost("/").unwrap().queue("q").unwrap(), None, 1).unwrap();
    assert_eq!(Vec::from_iter(take_reads(&test).iter().map(Vec::len)), [7, 14, 27, 52]);
}

#[test]
fn damage_holds_up_only_its_queue_until_it_is_repaired_or_given_up() {
    let mut test = promoted_with(3, 3, &[]);
    let size = stats(&test, "q0").ready_bytes / 3;
    test.storage.disk().damaged = [2, 5].into();
    let mut guests = ["q0", "q1", "q2"].map(|queue| {
        let mut guest = Guest::new(&test);
        guest.subscribe(queue, 0);
        guest.flush();
        guest
    });
    let mut collect = |test: &mut TestBroker| guests.each_mut().map(|guest| numbers(&guest.collect(test)));
    assert_eq!(collect(&mut test), [vec![], vec![], vec![0, 1, 2]]);

    test.storage.disk().damaged.remove(&5);
    test.advance(250);
    assert_eq!(collect(&mut test), [vec![], vec![0, 1, 2], vec![]]);

    let queue = test.shard.topology().vhost("/").unwrap().queue("q0").unwrap().id();
    assert_eq!(test.follower().owner_of(&[queue, 0]), [Some(("/".into(), "queue 'q0'".into())), None]);
    let lost = vec![(LaneId { queue, priority: 0 }, vec![2], size)];
    assert!(test.follower().discard_damaged(&lost, 2..3).is_err());
    test.shard.discard_damaged(&lost, 2..3).unwrap();
    let mut disk = test.storage.disk();
    disk.given_up = std::mem::take(&mut disk.damaged);
    drop(disk);
    test.shard.pass_over_discarded(&lost, test.now);
    assert_eq!(collect(&mut test), [vec![0, 2], vec![], vec![]]);
    let stats = stats(&test, "q0");
    assert_eq!((stats.ready, stats.ready_bytes, stats.counters.discarded.of(Discard::Damaged)), (0, 0, 1));
    assert_eq!(test.storage.live_records(), 8);
}

#[test]
fn a_stop_records_only_the_marks_that_have_moved() {
    let marks_of = |test: &TestBroker, act: fn(&Shard, Timestamp)| {
        let before = test.storage.disk().log.len();
        act(&test.shard, test.now);
        test.storage.disk().log[before..].concat().iter().filter(|it| matches!(it, Change::Delivered { .. })).count()
    };
    let deliver_a_new_one = |test: &mut TestBroker| {
        let mut guest = Guest::new(test);
        guest.publish(test, "q0", persistent(7..9));
        let taken = Vec::from_iter((0..2).filter_map(|_| guest.get(test, "q0")));
        guest.settle(taken, Outcome::Requeued);
        guest.session.close(test.now);
    };
    // After a crash, any message may have been delivered, and the next leader must hear of that too.
    let mut test = promoted_with(3, 1, &[]);
    assert_eq!(marks_of(&test, |shard, now| _ = shard.record_deliveries(now)), 3);
    deliver_a_new_one(&mut test);
    assert_eq!(marks_of(&test, Shard::stop), 1);

    for _ in 0..2 {
        test.restart(true);
        assert_eq!(marks_of(&test, |shard, now| _ = shard.record_deliveries(now)), 0);
    }
    let redelivered = |name| {
        let peeked = test.shard.peek(test.shard.topology().vhost("/").unwrap().queue(name).unwrap(), None, 9).unwrap();
        Vec::from_iter(peeked.iter().map(|one| one.redelivered))
    };
    assert_eq!([redelivered("q0"), redelivered("q2")], [vec![true, true, false], vec![true]]);
}

#[test]
fn a_shard_that_is_stopping_counts_its_sessions_and_opens_no_more() {
    let test = broker();
    let guest = Guest::new(&test);
    test.shard.begin_stopping();
    assert!(Session::open(&test.connect(Role::Both), &test.guest(), "/", test.now).is_err());
    assert_eq!(test.shard.open_sessions(), 1);
    guest.session.close(test.now);
    assert_eq!(test.shard.open_sessions(), 0);
}
