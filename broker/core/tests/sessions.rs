//! What sessions promise: fair turns, atomic appends, and rights.

mod common;

use std::sync::Arc;

use common::*;
use pillarbox_auth::{Access, Pattern, Permissions, User};
use pillarbox_core::*;

#[test]
fn idle_consumers_take_turns_within_one_batch() {
    let mut test = broker();
    let mut guests = [(); 3].map(|()| Guest::new(&test));
    guests[0].declare("q", &[]);
    for guest in &mut guests {
        guest.session.begin(test.now).unwrap();
        guest.subscribe("q", 0);
    }
    guests[0].publish(&test, "q", transient(0..7));
    assert_eq!(guests.map(|mut guest| numbers(&guest.collect(&mut test))), [vec![0, 3, 6], vec![1, 4], vec![2, 5]]);
}

#[test]
fn a_long_queue_does_not_take_all_of_a_shared_credit() {
    let mut test = broker();
    let (mut guest, credit) = (Guest::new(&test), Arc::new(SharedCredit::default()));
    credit.set_limit(1);
    for (queue, first) in [("a", 0), ("b", 100)] {
        guest.declare(queue, &[]);
        guest.publish(&test, queue, transient(first..first + 50));
        let options = ConsumerOptions { acknowledges: true, shared_credit: Some(credit.clone()), ..Default::default() };
        guest.session.subscribe(queue, options).unwrap();
    }
    let mut received = Vec::new();
    for _ in 0..10 {
        let deliveries = guest.collect(&mut test);
        assert_eq!(deliveries.len(), 1);
        received.extend(numbers(&deliveries));
        guest.settle(deliveries, Outcome::Acknowledged);
    }
    assert!(received.iter().filter(|&&number| number >= 100).count() >= 4, "{received:?}");
}

#[test]
fn a_dead_letter_leaves_and_arrives_in_one_append_even_if_its_queue_is_full() {
    let mut test = broker();
    let mut guest = Guest::new(&test);
    guest.declare("dead", &[("x-max-length", Value::I8(0)), ("x-overflow", Value::text("reject-publish"))]);
    guest.declare(
        "q",
        &[("x-dead-letter-exchange", Value::text("")), ("x-dead-letter-routing-key", Value::text("dead"))],
    );
    assert_eq!(guest.publish(&test, "dead", transient(5..6)), [5]);
    guest.publish(&test, "q", persistent(0..1));
    let delivery = guest.get(&mut test, "q");
    guest.settle(delivery, Outcome::Rejected);
    let last = test.storage.disk().log.last().cloned().unwrap();
    assert!(matches!(last[..], [Change::Remove { .. }, Change::Add { .. }]), "{last:?}");
    test.restart(false);
    assert_eq!((stats(&test, "q").ready, stats(&test, "dead").ready), (0, 1));
}

#[test]
fn only_what_was_delivered_is_marked_after_a_clean_stop_and_all_after_a_crash() {
    for (clean_stop, expected) in [(true, [true, false]), (false, [true, true])] {
        let mut test = broker();
        let mut guest = Guest::new(&test);
        guest.declare("q", &[]);
        guest.publish(&test, "q", persistent(0..2));
        let delivery = guest.get(&mut test, "q");
        guest.settle(delivery, Outcome::Requeued);
        test.restart(clean_stop);
        test.restart(true);
        let mut guest = Guest::new(&test);
        assert_eq!([(); 2].map(|()| guest.get(&mut test, "q").unwrap().redelivered()), expected);
    }
}

#[test]
fn a_delivery_limit_holds_across_restarts() {
    let mut test = broker();
    let mut guest = Guest::new(&test);
    guest.declare("q", &[("x-delivery-limit", Value::I8(2))]);
    guest.publish(&test, "q", persistent(0..1));
    for _ in 0..3 {
        let delivery = guest.get(&mut test, "q").expect("the message is within its limit");
        guest.settle([delivery], Outcome::Requeued);
        test.restart(false);
        guest = Guest::new(&test);
    }
    assert!(guest.get(&mut test, "q").is_none());
}

#[test]
fn a_persistent_backlog_costs_little_memory_and_no_second_write() {
    let mut test = broker();
    let mut guest = Guest::new(&test);
    guest.declare("q", &[]);
    guest.publish(&test, "q", persistent(0..4000).map(|message| Numbered { padding: 10_000, ..message }));
    assert!(stats(&test, "q").memory_bytes < 9 << 20);
    assert!(test.storage.disk().spilled.is_empty());
    guest.subscribe("q", 0);
    assert_eq!(numbers(&guest.collect(&mut test)), Vec::from_iter(0..4000));
}

#[test]
fn a_consumer_that_never_acknowledges_cannot_fill_memory() {
    let mut test = broker_with_memory(8 << 20);
    let (mut producer, mut hoarder) = (Guest::new(&test), Guest::new(&test));
    hoarder.declare("q", &[]);
    hoarder.subscribe("q", 0);
    let mut held = Vec::new();
    for batch in 0..300 {
        let messages = transient(batch * 10..batch * 10 + 10).map(|message| Numbered { padding: 10_000, ..message });
        producer.publish(&test, "q", messages);
        held.extend(hoarder.collect(&mut test));
        test.advance(10);
        assert_eq!(test.shard.blocked(), None);
    }
    assert!(held.len() < 300, "{} messages are held", held.len());
    let first = held.len() as u64;
    hoarder.settle(held, Outcome::Acknowledged);
    assert_eq!(numbers(&hoarder.collect(&mut test))[0], first);
}

#[test]
fn nothing_is_spilled_faster_than_the_disk_takes_it() {
    let mut test = broker_with_memory(8 << 20);
    let mut guest = Guest::new(&test);
    guest.declare("q", &[]);
    test.storage.disk().pressure.unwritten_bytes = 1 << 20;
    for number in 0..70 {
        guest.publish(&test, "q", [Numbered { number, padding: 100_000, ..Numbered::default() }]);
        test.advance(10);
    }
    assert!(test.storage.disk().spilled.is_empty());
    assert_eq!(test.shard.blocked(), Some(Blocked::Memory));
    test.storage.disk().pressure.unwritten_bytes = 0;
    (0..5).for_each(|_| test.advance(10));
    assert_eq!(test.shard.blocked(), None);
}

#[test]
fn an_edit_that_fails_changes_nothing() {
    let test = broker();
    let appends = test.storage.disk().log.len();
    let edited = test.shard.edit(test.now, |draft| {
        draft.declare_queue(&"/".into(), QueueSpec { name: "q".into(), durable: true, ..Default::default() }, None)?;
        draft.delete_user("nobody")
    });
    assert_eq!(edited.unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!((test.shard.totals(test.now).queues, test.storage.disk().log.len()), (0, appends));
}

#[test]
fn every_operation_needs_its_role_and_its_permission() {
    use Access::{Configure, Read, Write};
    use Role::{Consumer, Producer};
    fn binding() -> BindingSpec {
        let destination = Destination::Queue("q".into());
        BindingSpec { source: "amq.direct".into(), destination, key: "k".into(), arguments: Table::default() }
    }
    fn exchange() -> ExchangeSpec {
        ExchangeSpec { name: "x".into(), kind: "fanout".into(), ..Default::default() }
    }
    type Operation = fn(&mut Session) -> Result<(), Error>;
    let table: [(&str, Option<Role>, &[Access], Operation); 10] = [
        ("publish", Some(Producer), &[Write], |s| {
            s.publish(Message::from_parts(Default::default(), Parts::default()), 0).map(drop)
        }),
        ("consume", Some(Consumer), &[Read], |s| s.subscribe("q", Default::default()).map(drop)),
        ("get", Some(Consumer), &[Read], |s| {
            s.get("q")?.is_ready().then_some(()).ok_or(Error::new(ErrorKind::Forced, "waits"))
        }),
        ("purge", Some(Consumer), &[Read], |s| s.purge("q").map(drop)),
        ("declare queue", None, &[Configure], |s| s.declare_queue(QueueSpec::default()).map(drop)),
        ("delete queue", Some(Consumer), &[Configure], |s| s.delete_queue("q", DeleteIf::default()).map(drop)),
        ("declare exchange", None, &[Configure], |s| s.declare_exchange(exchange())),
        ("delete exchange", Some(Consumer), &[Configure], |s| s.delete_exchange("x", false)),
        ("bind", None, &[Read, Write], |s| s.bind(binding())),
        ("unbind", Some(Consumer), &[Read, Write], |s| s.unbind(binding())),
    ];
    for (name, needed_role, needed, operation) in table {
        for role in [Producer, Consumer, Role::Both] {
            for withheld in [None, Some(Configure), Some(Write), Some(Read)] {
                let test = broker();
                Guest::new(&test).declare("q", &[]);
                // The session is open first: a change of permissions must reach it.
                let mut guest = Guest::with_role(&test, role);
                let pattern = |access| Pattern::new(if withheld == Some(access) { "" } else { ".*" }).unwrap();
                let rights = Permissions { configure: pattern(Configure), write: pattern(Write), read: pattern(Read) };
                let restrict = |user: &mut User| drop(user.permissions.insert("/".into(), rights));
                test.shard.edit(test.now, |draft| draft.update_user("guest", restrict)).unwrap();
                guest.session.begin(test.now).unwrap();
                let expected = if needed_role.is_some_and(|needed| role != needed && role != Role::Both) {
                    Err(ErrorKind::WrongPort)
                } else if withheld.is_some_and(|access| needed.contains(&access)) {
                    Err(ErrorKind::AccessRefused)
                } else {
                    Ok(())
                };
                let result = operation(&mut guest.session).map_err(|error| error.kind);
                assert_eq!(result, expected, "{name} as {role:?} without {withheld:?}");
            }
        }
    }
}

#[test]
fn a_stop_spares_an_auto_delete_queue_whose_message_another_client_holds() {
    let mut test = broker();
    let mut holder = Guest::new(&test);
    let spec = QueueSpec { name: "q".into(), durable: true, auto_delete: true, ..QueueSpec::default() };
    holder.session.declare_queue(spec).unwrap();
    holder.publish(&test, "q", persistent(0..1));
    let held = holder.get(&mut test, "q");
    let mut consumer = Guest::new(&test);
    consumer.subscribe("q", 1);
    test.shard.begin_stopping();
    consumer.session.close(test.now);
    holder.settle(held, Outcome::Requeued);
    assert_eq!(stats(&test, "q").ready, 1);
}
