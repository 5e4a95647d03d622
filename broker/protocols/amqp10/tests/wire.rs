//! What stock clients do not show: exact frames, a slow disk, alarms, and the clock.

mod common;

use common::*;
use pillarbox_amqp10::descriptor;
use pillarbox_amqp10::frame::{AMQP_HEADER, EMPTY, SASL_HEADER};
use pillarbox_amqp10::types::Reader;
use pillarbox_amqp10::types::descriptor::*;
use pillarbox_core::testing::{TestBroker, Wire};
use pillarbox_core::{DeleteIf, Role, Session, Ticket};

const LARGE: u32 = 1 << 20;

fn sender(test: &TestBroker, address: &str) -> Peer {
    let mut peer = Peer::connect(test, LARGE);
    assert_eq!(performatives(&peer.send(test, &[attach(0, false, address)])), [ATTACH, FLOW]);
    peer
}

fn outcome(reply: &Reply) -> (u64, u64, u64) {
    let [first, last] = reply.numbers([1, 2]);
    (first, last, reply.field(4).described().unwrap().0)
}

/// Takes the queue's first message, settles it with `outcome`, and gives what follows the header and annotations.
fn bare_message(test: &mut TestBroker, queue: &str, outcome: u64) -> Vec<u8> {
    let mut peer = Peer::connect(test, LARGE);
    let mut replies = peer.send(test, &[attach(0, true, queue), flow(0, (0, 0), 9, 1, false)]);
    // After a restart, it must first be read from the disk.
    test.advance(1);
    replies.extend(peer.send(test, &[]));
    peer.send(test, &[disposition(0, 0, outcome), frame(CLOSE, |fields| fields)]);
    let mut reader = Reader(replies[1].payload());
    for section in [HEADER, MESSAGE_ANNOTATIONS] {
        assert_eq!((reader.descriptor(), reader.item().unwrap().check()), (Ok(section), Ok(())));
    }
    reader.0.into()
}

#[test]
fn the_bare_message_is_the_same_after_a_requeue_a_restart_and_dead_lettering() {
    // No library would choose these encodings again: a named descriptor, wide sizes, a long boolean.
    let properties = b"\0\xa3\x14amqp:properties:list\xd0\0\0\0\x0e\0\0\0\x02\x80\0\0\0\0\0\0\0\x01\x40";
    let application = b"\0\x80\0\0\0\0\0\0\0\x74\xc1\x13\x04\xb1\0\0\0\x01z\x56\x01\xa1\x03x-a\x74\x01\x02\x03\x04";
    let (wide_data, footer) = (b"\0\x53\x75\xb0\0\0\0\x02hi", b"\0\x53\x78\xc1\x05\x02\xa3\x01k\x43");
    let bodies: [&[&[u8]]; 7] = [
        &[wide_data],
        &[wide_data, &data(b""), &data(b"more"), footer],
        &[wide_data, footer],
        &[footer, wide_data],
        &[b"\0\x53\x77\xe0\x05\x09\0\x53\x01\x41", footer],
        &[b"\0\x53\x76\x45", b"\0\x53\x76\xc0\x02\x01\x40"],
        &[],
    ];
    for body in bodies {
        let (mut test, bare) = (broker(), [properties, &application[..], &body.concat()].concat());
        let replies = sender(&test, "q").send(&test, &[transfer(0, 0, &[DURABLE_HEADER, &bare].concat())]);
        assert_eq!(outcome(&replies[0]), (0, 0, ACCEPTED), "{replies:?}");
        assert_eq!(bare_message(&mut test, "q", RELEASED), bare);
        test.restart(false);
        assert_eq!(bare_message(&mut test, "q", REJECTED), bare);
        test.restart(false);
        assert_eq!(bare_message(&mut test, "dead", ACCEPTED), bare);
    }
}

/// The bytes are spelled out because they are a promise: every later build must read them.
#[test]
fn the_stored_form_is_fixed() {
    let test = broker();
    let header = b"\0\x53\x70\xc0\x06\x03\x41\x50\x07\x52\x09";
    let (annotations, properties) = (b"\0\x53\x72\xc1\x07\x02\xa3\x03x-a\x41", b"\0\x53\x73\x45");
    let payload = [header, &annotations[..], properties, &data(b"ab"), &data(b"c")].concat();
    sender(&test, "q").send(&test, &[transfer(0, 0, &payload)]);
    let disk = test.storage.disk();
    let Some(pillarbox_core::Change::Add { message, .. }) = disk.log.last().unwrap().first() else { panic!() };
    let stored =
        b"\x8f\x07\0\0\0\x09\0\0\0\x02\0\0\0\x06\xa3\x03x-a\x41\0\x53\x73\x45\0\x53\x75\xa0\x02\0\x53\x75\xa0\x01";
    assert_eq!((message.format().0, message.properties(), message.body()), (2, &stored[..], &b"abc"[..]));
}

#[test]
fn accepted_waits_for_the_disk_and_a_detach_waits_for_it() {
    let test = broker();
    let (mut peer, durable) = (sender(&test, "q"), [DURABLE_HEADER, &data(b"m")].concat());
    test.storage.disk().synced_up_to = Some(Ticket::NONE);
    assert!(peer.send(&test, &[transfer(0, u32::MAX, &durable), transfer(0, 0, &durable), detach(0, true)]).is_empty());
    test.storage.disk().synced_up_to = None;
    let replies = peer.send(&test, &[]);
    assert_eq!(performatives(&replies), [DISPOSITION, DETACH]);
    assert_eq!(outcome(&replies[0]), (u32::MAX.into(), 0, ACCEPTED));
}

#[test]
fn a_failed_sync_accepts_nothing() {
    let test = broker();
    let mut peer = sender(&test, "q");
    test.storage.disk().synced_up_to = Some(Ticket::NONE);
    peer.send(&test, &[transfer(0, 0, &[DURABLE_HEADER, &data(b"m")].concat())]);
    test.storage.disk().pressure.failed = true;
    let replies = peer.send(&test, &[]);
    assert!(performatives(&replies) == [CLOSE] && replies[0].says("amqp:internal-error"));
}

#[test]
fn a_commit_is_one_append_and_is_answered_once_synced() {
    let test = broker();
    let (mut peer, durable) = (sender(&test, "q"), [DURABLE_HEADER, &data(b"m")].concat());
    peer.send(
        &test,
        &[transfer(0, 0, &durable), attach(1, true, "q"), flow(1, (0, 0), 9, 1, false), attach_coordinator(2)],
    );
    let posted = frame(TRANSFER, |fields| in_transaction(fields.uint(0).uint(2).binary(b"t").uint(0).nulls(3), 1));
    let retired = frame(DISPOSITION, |fields| in_transaction(fields.boolean(true).uint(0).null().boolean(true), 1));
    peer.send(&test, &[transfer(2, 1, &declare()), with_payload(posted, &durable), retired]);
    let appends = test.storage.disk().log.len();
    test.storage.disk().synced_up_to = Some(Ticket(appends as u64));
    assert!(peer.send(&test, &[transfer(2, 3, &discharge(1, false))]).is_empty());
    assert_eq!(test.storage.disk().log[appends..].iter().map(Vec::len).collect::<Vec<_>>(), [2]);
    test.storage.disk().synced_up_to = None;
    assert_eq!(outcome(&peer.send(&test, &[])[0]), (3, 3, ACCEPTED));
    assert!(peer.send(&test, &[transfer(2, 4, &discharge(1, false))])[0].says("amqp:transaction:unknown-id"));
}

/// It has posted one message to `q` in transaction 1, and its coordinator is on link 2.
fn in_a_transaction(test: &TestBroker) -> Peer {
    let mut peer = sender(test, "q");
    let posted = frame(TRANSFER, |fields| in_transaction(fields.uint(0).uint(1).binary(b"t").uint(0).nulls(3), 1));
    peer.send(test, &[attach_coordinator(2)]);
    peer.send(test, &[transfer(2, 0, &declare()), with_payload(posted, &data(b"posted"))]);
    peer
}

fn accept_in(transaction: u64, delivery: u32, settled: bool) -> Vec<u8> {
    frame(DISPOSITION, |fields| {
        in_transaction(fields.boolean(true).uint(delivery).null().boolean(settled), transaction)
    })
}

#[test]
fn a_transaction_cannot_accept_what_an_abandoned_one_gave_back() {
    let test = broker();
    let mut peer = in_a_transaction(&test);
    peer.send(&test, &[transfer(0, 2, &data(b"held")), attach(1, true, "q"), flow(1, (0, 0), 9, 1, false)]);
    peer.send(&test, &[accept_in(1, 0, false), detach(2, true), attach_coordinator(3)]);
    peer.send(&test, &[transfer(3, 3, &declare())]);
    let replies = peer.send(&test, &[accept_in(2, 0, true), transfer(3, 4, &discharge(2, false))]);
    assert!(replies[0].says("gone back to its queue"));
}

#[test]
fn a_transaction_keeps_its_delivery_when_another_link_ends() {
    let test = broker();
    let mut peer = in_a_transaction(&test);
    peer.send(&test, &[transfer(0, 2, &data(b"a")), transfer(0, 3, &data(b"b"))]);
    peer.send(&test, &[attach(1, true, "q"), flow(1, (0, 0), 9, 1, false)]);
    peer.send(&test, &[attach(3, true, "q"), flow(3, (1, 0), 9, 1, false)]);
    peer.send(&test, &[accept_in(1, 0, false), detach(3, true)]);
    let replies = peer.send(&test, &[accept_in(1, 0, true), transfer(2, 4, &discharge(1, false))]);
    assert_eq!(outcome(&replies[0]), (4, 4, ACCEPTED));
    assert_eq!(test.shard.topology().vhost("/").unwrap().queue("q").unwrap().stats(test.now).ready, 2);
}

#[test]
fn a_transaction_cannot_accept_a_delivery_that_was_taken_back() {
    let mut test = broker();
    let mut peer = in_a_transaction(&test);
    peer.send(&test, &[transfer(0, 2, &data(b"held")), attach(1, true, "q"), flow(1, (0, 0), 9, 1, false)]);
    let times_out = (0..100).any(|_| {
        test.advance(50_000);
        !peer.send(&test, &[EMPTY.to_vec()]).is_empty()
    });
    assert!(times_out);
    let replies = peer.send(&test, &[accept_in(1, 0, true), transfer(2, 3, &discharge(1, false))]);
    assert!(replies[0].says("gone back to its queue"));
    assert_eq!(test.shard.topology().vhost("/").unwrap().queue("q").unwrap().stats(test.now).ready, 1);
}

#[test]
fn a_transaction_cannot_commit_to_a_queue_that_was_deleted_as_empty() {
    let test = broker();
    let mut peer = in_a_transaction(&test);
    let mut other = Session::open(&test.connect(Role::Both), &test.guest(), "/", test.now).unwrap();
    other.delete_queue("q", DeleteIf { empty: true, ..DeleteIf::default() }).unwrap();
    let replies = peer.send(&test, &[transfer(2, 2, &discharge(1, false))]);
    assert!(replies.iter().any(|reply| reply.says("amqp:transaction:rollback") && reply.says("deleted as empty")));
}

fn on_channel_1(mut frame: Vec<u8>) -> Vec<u8> {
    frame[7] = 1;
    frame
}

fn post_on(handle: u32, more: bool) -> Vec<u8> {
    let posted = frame(TRANSFER, |fields| {
        in_transaction(fields.uint(handle).uint(0).binary(b"t").uint(0).null().boolean(more).null(), 1)
    });
    with_payload(posted, &data(b"posted"))
}

#[test]
fn a_transaction_that_lost_work_on_another_session_does_not_commit() {
    let ends_the_session = || transfer(9, 0, &data(b"no such link"));
    for (case, frames) in [
        ("a transfer after the end", vec![ends_the_session(), post_on(0, false)]),
        ("an acceptance after the end", vec![ends_the_session(), accept_in(1, 0, true)]),
        ("the transfer that ends it", vec![post_on(9, false)]),
        ("half a message", vec![post_on(0, true)]),
        ("half a message before the end", vec![post_on(0, true), ends_the_session()]),
    ] {
        let test = broker();
        let mut peer = in_a_transaction(&test);
        peer.send(&test, &[begin(WIDE_WINDOW), attach(0, false, "q")].map(on_channel_1));
        peer.send(&test, &Vec::from_iter(frames.into_iter().map(on_channel_1)));
        let replies = peer.send(&test, &[transfer(2, 2, &discharge(1, false))]);
        assert!(replies.iter().any(|reply| reply.says("amqp:transaction:rollback")), "{case}");
        assert_eq!(test.shard.topology().vhost("/").unwrap().queue("q").unwrap().stats(test.now).ready, 0, "{case}");
    }
}

#[test]
fn a_closed_window_keeps_no_message_past_the_timeout() {
    let mut test = broker();
    let mut peer = sender(&test, "q");
    peer.send(&test, &[transfer(0, 0, &data(b"a")), attach(1, true, "q"), flow(1, (0, 0), 0, 1, false)]);
    let queue = test.shard.topology().vhost("/").unwrap().queue("q").unwrap().clone();
    assert_eq!(queue.stats(test.now).ready, 0);
    for _ in 0..40 {
        test.advance(50_000);
        assert!(peer.send(&test, &[EMPTY.to_vec()]).is_empty());
    }
    assert_eq!(queue.stats(test.now).ready, 1);
    assert_eq!(performatives(&peer.send(&test, &[flow(1, (0, 0), 9, 1, false)])), [TRANSFER]);
}

#[test]
fn deliveries_wait_for_the_session_window_frame_by_frame() {
    let (test, body) = (broker(), data(&[7; 1500]));
    sender(&test, "q").send(&test, &[transfer(0, 0, &body), transfer(0, 1, &body)]);
    let mut peer = Peer::connect(&test, 512);
    peer.send(&test, &[attach(0, true, "q")]);
    let mut frames = Vec::new();
    for window in [0, 1, 2, 3, 2] {
        let replies = peer.send(&test, &[flow(0, (frames.len() as u32, 0), window, 2, false)]);
        assert!(replies.len() == window as usize && replies.iter().all(|reply| reply.0.len() + 8 <= 512));
        frames.extend(replies);
    }
    for delivery in frames.chunks(4) {
        assert!(delivery.iter().map(|frame| frame.field(5).boolean().unwrap()).eq([true, true, true, false]));
        assert!(delivery.iter().flat_map(Reply::payload).copied().collect::<Vec<_>>().ends_with(&body));
    }
}

#[test]
fn echo_and_drain_tell_the_links_state() {
    let test = broker();
    let mut peer = sender(&test, "q");
    peer.send(&test, &[transfer(0, 0, &data(b"a")), transfer(0, 1, &data(b"b")), attach(1, true, "q")]);
    let echo =
        frame(FLOW, |fields| fields.uint(0).uint(9).uint(2).uint(9).uint(1).uint(0).uint(0).nulls(2).boolean(true));
    assert_eq!(peer.send(&test, &[echo])[0].numbers([0, 4, 5, 6, 7]), [2, 1, 0, 0, 2]);
    let replies = peer.send(&test, &[flow(1, (0, 0), 9, 5, true)]);
    assert_eq!(performatives(&replies), [TRANSFER, TRANSFER, FLOW]);
    assert_eq!(replies[2].numbers([5, 6, 7]), [5, 0, 0]);
}

#[test]
fn messages_past_a_full_queues_credit_are_rejected_one_by_one() {
    let test = broker();
    let frames: Vec<_> = (0..4).map(|id| transfer(0, id, &data(b"m"))).collect();
    let replies = sender(&test, "small").send(&test, &frames);
    assert_eq!(replies.iter().map(outcome).collect::<Vec<_>>(), [(0, 1, ACCEPTED), (2, 3, REJECTED)]);
    let replies = Peer::connect(&test, LARGE).send(&test, &[attach(0, false, "small"), frames[0].clone()]);
    assert!(replies[1].says("amqp:link:transfer-limit-exceeded"));
}

#[test]
fn an_alarm_takes_credit_back_and_consumers_go_on() {
    let test = broker();
    let mut peer = sender(&test, "q");
    peer.send(&test, &[attach(1, true, "q")]);
    test.storage.disk().pressure.disk_low = true;
    let replies = peer.send(&test, &[transfer(0, 0, &data(b"on its way")), flow(1, (0, 0), 9, 1, false)]);
    assert_eq!((performatives(&replies), replies[2].numbers([6])), (vec![DISPOSITION, TRANSFER, FLOW], [0]));
    test.storage.disk().pressure.disk_low = false;
    assert!(peer.send(&test, &[])[0].numbers([6])[0] > 0);
}

#[test]
fn a_half_received_message_is_finished_during_an_alarm() {
    let (test, message) = (broker(), data(b"two frames"));
    let (mut peer, start) =
        (sender(&test, "q"), frame(TRANSFER, |fields| fields.uint(0).uint(0).nulls(3).boolean(true)));
    peer.send(&test, &[with_payload(start, &message[..8])]);
    test.storage.disk().pressure.disk_low = true;
    let replies = peer.send(&test, &[transfer(0, 0, &message[8..]), transfer(0, 1, &message)]);
    assert_eq!((performatives(&replies), outcome(&replies[0])), (vec![DISPOSITION, FLOW], (0, 0, ACCEPTED)));
}

#[test]
fn a_bad_message_is_rejected_and_the_link_goes_on() {
    let test = broker();
    let mut peer = sender(&test, "q");
    let nested = (0..40).fold(vec![0x40], |inner, _| encode(|outer| outer.list(|list| list.encoded(1, &inner))));
    let annotated =
        |value: &[u8]| encode(|own| own.descriptor(MESSAGE_ANNOTATIONS).map(|map| map.symbol("x-a").encoded(1, value)));
    for (payload, cause) in [
        ([&data(b"m"), DURABLE_HEADER].concat(), "out of order"),
        (data(b"m")[..5].to_vec(), "longer than"),
        (annotated(&nested), "nest more than 31"),
        (annotated(b"\xa1\x01\xff"), "not UTF-8"),
        (annotated(&encode(|value| value.binary(&[0; 70_000]))), "65536 bytes"),
    ] {
        let replies = peer.send(&test, &[transfer(0, 0, &payload)]);
        assert!(outcome(&replies[0]).2 == REJECTED && replies[0].says(cause), "{cause}");
    }
    assert_eq!(outcome(&peer.send(&test, &[transfer(0, 1, &data(b"m"))])[0]), (1, 1, ACCEPTED));
}

#[test]
fn each_fault_ends_no_more_than_it_must() {
    let test = broker();
    for (bytes, ends, condition) in [
        (attach(1, true, "/queues/none"), DETACH, "amqp:not-found"),
        (attach(0, true, "q"), END, "amqp:session:handle-in-use"),
        (transfer(7, 0, b""), END, "amqp:session:unattached-handle"),
        (attach(1024, true, "q"), CLOSE, "amqp:connection:framing-error"),
        (b"\0\x02\0\x01\x02\0\0\0".to_vec(), CLOSE, "amqp:connection:framing-error"),
        (frame(FLOW, |fields| fields.string("text")), CLOSE, "amqp:decode-error"),
        (begin(1), CLOSE, "amqp:illegal-state"),
    ] {
        let last = sender(&test, "q").send(&test, &[bytes]).pop().unwrap();
        assert!(last.performative() == ends && last.says(condition), "{condition}");
    }
}

#[test]
fn a_client_without_sasl_is_shown_the_header_to_use() {
    let test = broker();
    let mut wire = Wire::new(&descriptor(), &test);
    assert_eq!(wire.exchange(AMQP_HEADER, test.now), SASL_HEADER);
    assert!(wire.driver.status().finished);
}

#[test]
fn silence_and_unsettled_deliveries_have_their_limits() {
    let mut test = broker();
    let mut peer = sender(&test, "q");
    peer.send(&test, &[transfer(0, 0, &data(b"m")), attach(1, true, "q"), flow(1, (0, 0), 9, 1, false)]);
    for _ in 0..35 {
        test.advance(50_000);
        assert!(peer.send(&test, &[EMPTY.to_vec()]).is_empty());
    }
    test.advance(50_000);
    assert!(peer.send(&test, &[EMPTY.to_vec()])[0].says("not settled in time"));
    test.advance(60_000);
    assert!(peer.send(&test, &[])[0].says("idle timeout"));
    assert_eq!(bare_message(&mut test, "q", ACCEPTED), data(b"m"));
}
