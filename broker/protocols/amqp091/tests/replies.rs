//! When replies go out, on a journal that syncs only when the test says so.

mod common;

use common::*;
use pillarbox_core::Ticket;

const PERSISTENT: &[u8] = &[0x10, 0, 2];

fn declare_durable() -> Vec<u8> {
    method(1, 50, 10, &[&[0, 0], &short(b"q"), &[0b10], &[0; 4]])
}

#[test]
fn nothing_durable_is_answered_before_its_sync() {
    let test = broker();
    let mut wire = connect(&test);
    let sync = || {
        let mut disk = test.storage.disk();
        disk.synced_up_to = Some(Ticket(disk.log.len() as u64));
    };
    wire.exchange(&[method(1, 85, 10, &[&[1]]), method(2, 90, 10, &[])].concat(), test.now);
    let cases = [
        (declare_durable(), method(1, 50, 11, &[&short(b"q"), &[0; 8]])),
        (publish(1, b"", b"q", PERSISTENT, b"x").repeat(2), method(1, 60, 80, &[&2u64.to_be_bytes(), &[1]])),
        ([publish(2, b"", b"q", PERSISTENT, b"x"), method(2, 90, 20, &[])].concat(), method(2, 90, 21, &[])),
    ];
    sync();
    for (request, reply) in cases {
        assert_eq!(wire.exchange(&request, test.now), b"");
        sync();
        assert_eq!(wire.exchange(&[], test.now), reply);
    }
}

#[test]
fn a_failed_sync_closes_the_connection_and_confirms_nothing() {
    let test = broker();
    let mut wire = connect(&test);
    wire.exchange(&[declare_durable(), method(1, 85, 10, &[&[1]])].concat(), test.now);
    test.storage.disk().synced_up_to = Some(Ticket::NONE);
    assert_eq!(wire.exchange(&publish(1, b"", b"q", PERSISTENT, b"x"), test.now), b"");
    test.storage.disk().pressure.failed = true;
    let output = wire.exchange(&[], test.now);
    assert_eq!(
        (&output[..3], &output[7..13]),
        (&[1, 0, 0][..], &[0, 10, 0, 50, 0x02, 0x1d][..]),
        "connection.close 541"
    );
    assert!(wire.driver.fault().unwrap().contains("the store has failed"));
}

#[test]
fn a_message_arrives_the_same_however_its_bytes_are_cut() {
    let sent = [publish(1, b"", b"q", b"\x80\0\x04text", b"hello"), publish(1, b"", b"q", &[0, 0], b"")].concat();
    let delivered = |piece: usize| {
        let test = broker();
        let mut wire = connect(&test);
        let consume = method(2, 60, 20, &[&[0, 0], &short(b"q"), &short(b"tag"), &[0b10], &[0; 4]]);
        wire.exchange(&[declare_durable(), consume].concat(), test.now);
        sent.chunks(piece).flat_map(|bytes| wire.exchange(bytes, test.now)).collect::<Vec<_>>()
    };
    let whole = delivered(sent.len());
    assert!(whole.windows(13).any(|bytes| bytes == frame(3, 2, &[b"hello"])));
    (1..sent.len()).for_each(|piece| assert_eq!(delivered(piece), whole, "in pieces of {piece}"));
}

#[test]
fn a_delivery_is_the_same_whether_its_frames_are_reused_or_written_anew() {
    let test = broker();
    let (mut producer, mut consumer) = (connect(&test), connect(&test));
    let mut delivered = 0u64;
    for (name_len, tag_len) in [(1, 1), (62, 42), (63, 43), (255, 255)] {
        let (queue, tag) = (vec![b'q'; name_len], short(&vec![b't'; tag_len]));
        let declare = method(2, 50, 10, &[&[0, 0], &short(&queue), &[0; 5]]);
        let consume = method(2, 60, 20, &[&[0, 0], &short(&queue), &tag, &[0b10], &[0; 4]]);
        consumer.exchange(&[declare, consume].concat(), test.now);
        for (size, in_one_piece) in [0, 1, 30, 100, 5000].into_iter().flat_map(|size| [(size, true), (size, false)]) {
            let body: Vec<_> = (0..size).map(|byte| byte as u8).collect();
            let frames = publish(1, b"", &queue, PERSISTENT, &body);
            for piece in frames.chunks(if in_one_piece { frames.len() } else { 7 }) {
                producer.exchange(piece, test.now);
            }
            delivered += 1;
            let deliver = method(2, 60, 60, &[&tag, &delivered.to_be_bytes(), &[0, 0], &short(&queue)]);
            let content = publish(2, b"", &queue, PERSISTENT, &body).split_off(17 + name_len);
            assert_eq!(consumer.exchange(&[], test.now), [deliver, content].concat(), "{name_len}, {size}");
        }
    }
}
