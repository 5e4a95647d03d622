//! A client's change of definitions is made in place when it can be. Nobody may be able to tell.

mod common;

use std::sync::Arc;

use common::*;
use pillarbox_core::testing::{HeadersCodec, TestBroker};
use pillarbox_core::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn binding(source: &str, queue: &str, key: &str) -> BindingSpec {
    let destination = Destination::Queue(queue.into());
    BindingSpec { source: source.into(), destination, key: key.into(), arguments: Table::default() }
}

fn listing(topology: &Topology) -> Vec<String> {
    let vhost = topology.vhost("/").unwrap();
    let queues = vhost.queues().map(|queue| format!("{} {:?}", queue.id(), queue.spec()));
    let exchanges = vhost.exchanges().map(|exchange| format!("{} {:?}", exchange.id(), exchange.spec()));
    let bindings = vhost.exchanges().flat_map(|own| own.bindings()).map(|binding| format!("{:?}", binding.spec()));
    let mut all: Vec<_> = queues.chain(exchanges).chain(bindings).collect();
    all.sort();
    all
}

#[test]
fn only_a_short_change_of_a_snapshot_that_nobody_holds_is_made_in_place() {
    let test = broker();
    let mut guest = Guest::new(&test);
    let mut is_in_place = |change: &dyn Fn(&mut Guest)| {
        let before = Arc::as_ptr(&test.shard.topology());
        change(&mut guest);
        before == Arc::as_ptr(&test.shard.topology())
    };
    let bind = |guest: &mut Guest, queue, key: &str| guest.session.bind(binding("amq.direct", queue, key)).unwrap();
    let delete = |guest: &mut Guest, queue| _ = guest.session.delete_queue(queue, DeleteIf::default()).unwrap();
    assert!(is_in_place(&|guest| ["few", "many"].into_iter().for_each(|name| guest.declare(name, &[]))));
    assert!((0..1025).all(|key| is_in_place(&|guest| bind(guest, "many", &key.to_string()))));
    let held = test.shard.topology();
    assert!(!is_in_place(&|guest| bind(guest, "few", "a")));
    assert!(is_in_place(&|guest| bind(guest, "few", "b")));
    assert!(is_in_place(&|guest| guest.session.unbind(binding("amq.direct", "few", "a")).unwrap()));
    assert!(is_in_place(&|guest| delete(guest, "few")));
    assert!(!is_in_place(&|guest| delete(guest, "many")));
    assert_eq!(held.vhost("/").unwrap().exchange("amq.direct").unwrap().bindings().count(), 1025);
}

#[test]
fn a_user_who_loses_its_rights_within_a_turn_is_still_checked() {
    let test = broker();
    let (mut owner, mut guest) = (Guest::new(&test), Guest::new(&test));
    owner.session.declare_queue(QueueSpec { name: "own".into(), exclusive: true, ..Default::default() }).unwrap();
    guest.session.begin(test.now).unwrap();
    test.shard.edit(test.now, |draft| draft.delete_user("guest")).unwrap();
    guest.declare("q", &[]);
    assert_eq!(guest.session.bind(binding("amq.direct", "own", "k")).unwrap_err().kind, ErrorKind::Locked);
    assert_eq!(guest.session.begin(test.now).unwrap_err().kind, ErrorKind::Forced);
}

#[test]
fn totals_never_fall_while_another_thread_deletes_queues() {
    const QUEUES: u64 = 500;
    let test = broker();
    std::thread::scope(|scope| {
        let client = scope.spawn(|| {
            let mut guest = Guest::new(&test);
            for _ in 0..QUEUES {
                guest.declare("q", &[]);
                guest.publish(&test, "q", transient(0..1));
                guest.session.delete_queue("q", DeleteIf::default()).unwrap();
            }
        });
        let mut seen = 0;
        while !client.is_finished() {
            let published = test.shard.totals(test.now).messages.counters.published;
            assert!(std::mem::replace(&mut seen, published) <= published);
        }
    });
    assert_eq!(test.shard.totals(test.now).messages.counters.published, QUEUES);
}

/// The numbers pick what to do, with which exchange and queue, and how. Many of the results are refusals.
fn act(session: &mut Session, (action, exchange, queue, variant): (u8, u8, u8, usize)) -> Result<(), Error> {
    let (exchange, queue) = (format!("x{exchange}"), format!("q{queue}"));
    let arguments = match variant {
        0 => Table::from_iter([("x-deduplication-window", Value::I32(-1))]),
        1 => Table::from_iter([("x-deduplication-window", Value::I32(1000))]),
        _ => Table::default(),
    };
    let binding = binding(&exchange, &queue, ["1", "2", "no weight"][variant % 3]);
    match action {
        0 | 1 => {
            let kind = ["topic", "direct", "x-consistent-hash", "x-consistent-hash", "unknown"][variant].into();
            let (name, auto_delete) = (exchange.into(), action == 1);
            session.declare_exchange(ExchangeSpec {
                name,
                kind,
                durable: true,
                auto_delete,
                arguments,
                internal: false,
            })
        }
        2 | 3 => {
            let spec = QueueSpec { name: queue.into(), durable: true, arguments, ..Default::default() };
            session.declare_queue(spec).map(drop)
        }
        4..=7 => session.bind(binding),
        8 => session.unbind(binding),
        9 => session.delete_queue(&queue, DeleteIf::default()).map(drop),
        _ => session.delete_exchange(&exchange, variant == 0),
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 40, ..Config::default() })]

    /// The limits are tight, so that a count left wrong by a refusal shows in a later one.
    #[test]
    fn changes_in_place_agree_with_changes_of_copies(
        steps in prop::collection::vec(((0..11u8, 0..2u8, 0..3u8, 0..5usize), prop::bool::weighted(0.2)), 0..120),
    ) {
        let limits = Limits { bindings: 3, definitions_size: 9000, ..Limits::default() };
        let mut tests = [(); 2].map(|()| TestBroker::new(&HeadersCodec, limits.clone()));
        let [mut quick, mut copying] = tests.each_ref().map(Guest::new);
        let mut held = Vec::new();
        for (step, is_held) in steps {
            let _forces_a_copy = tests[1].shard.topology();
            held.extend(is_held.then(|| tests[0].shard.topology()).map(|snapshot| (listing(&snapshot), snapshot)));
            prop_assert_eq!(act(&mut quick.session, step), act(&mut copying.session, step));
            prop_assert_eq!(listing(&tests[0].shard.topology()), listing(&tests[1].shard.topology()));
        }
        prop_assert!(held.iter().all(|(before, snapshot)| *before == listing(snapshot)));
        tests[0].restart(false);
        prop_assert_eq!(listing(&tests[0].shard.topology()), listing(&tests[1].shard.topology()));
    }
}
