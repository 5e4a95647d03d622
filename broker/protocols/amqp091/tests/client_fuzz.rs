//! The client's half, against a server that says anything.

#[expect(dead_code, reason = "the other tests use the rest")]
mod common;

use common::{frame, method, short};
use pillarbox_amqp091::client::{Client, Event, Login, Request};
use pillarbox_core::{Message, Table, Timestamp};

const MAX_SIZE: u64 = 100;

fn opening() -> Vec<u8> {
    let start = method(0, 10, 10, &[&[0, 9, 0, 0, 0, 0], b"\0\0\0\x05PLAIN", &[0; 4]]);
    [start, method(0, 10, 30, &[&[0; 8]]), method(0, 10, 41, &[&[0]])].concat()
}

fn delivery(properties: &[u8], body: &[u8]) -> Vec<u8> {
    let deliver = method(1, 60, 60, &[&short(b"tag"), &7u64.to_be_bytes(), &[0], &short(b"x"), &short(b"key")]);
    let header = frame(2, 1, &[&[0, 60, 0, 0], &(body.len() as u64).to_be_bytes(), properties]);
    [deliver, header].into_iter().chain(body.chunks(7).map(|piece| frame(3, 1, &[piece]))).flatten().collect()
}

/// Gives the messages that came, and whether the connection survived.
fn hear(bytes: &[u8], piece: usize) -> (Vec<Message>, bool) {
    let credentials = Some(("user".into(), "password".into()));
    let login =
        Login { credentials, vhost: "/".into(), heartbeat_seconds: 1, name: "test".into(), max_message_size: MAX_SIZE };
    let (mut client, mut events, mut input) = (Client::new(login, Timestamp::EPOCH), Vec::new(), Vec::new());
    client.request(&Request::Consume { queue: "q".into(), prefetch: 1, arguments: Table::default() });
    client.request(&Request::FindQueue("q".into()));
    let test = pillarbox_core::testing::TestBroker::new(&pillarbox_amqp091::Amqp091Codec, Default::default());
    client.publish(&Message::from_parts(Default::default(), Default::default()), &test.server);
    let survived = bytes.chunks(piece).all(|chunk| {
        input.extend_from_slice(chunk);
        client.receive(&input, &mut events, Timestamp::EPOCH).map(|used| drop(input.drain(..used))).is_ok()
    });
    let delivered =
        |event| if let Event::Delivered(_, message) | Event::Returned(message) = event { Some(message) } else { None };
    (events.into_iter().filter_map(delivered).collect(), survived)
}

#[test]
fn a_delivery_arrives_whole_however_it_is_cut() {
    bolero::check!().with_type::<(Vec<u8>, u8)>().for_each(|(body, piece)| {
        let properties = b"\x90\0\x04text\x02";
        let (messages, survived) = hear(&[opening(), delivery(properties, body)].concat(), usize::from(*piece) + 1);
        assert_eq!((survived, messages.len() == 1), (body.len() as u64 <= MAX_SIZE, survived));
        for message in messages {
            assert_eq!(
                (message.key(), message.properties(), message.body()),
                (&b"key"[..], &properties[..], &body[..])
            );
            assert!(message.is_persistent());
        }
    });
}

#[test]
fn whatever_the_server_says_has_the_same_effect_in_any_pieces() {
    const METHODS: [(u8, u8); 10] =
        [(10, 50), (10, 60), (20, 11), (20, 40), (50, 11), (60, 21), (60, 30), (60, 50), (60, 60), (60, 80)];
    bolero::check!().with_type::<(Vec<(u8, Vec<u8>)>, u16, u8)>().for_each(|(steps, at, flip)| {
        let step = |(choice, bytes): &(u8, Vec<u8>)| match METHODS.get(usize::from(choice % 16)) {
            Some(&(class, id)) => method(u8::from(class != 10), class, id, &[bytes]),
            None if choice % 16 == 10 => frame(choice >> 5, choice >> 4 & 1, &[bytes]),
            None if choice % 16 == 11 => delivery(bytes, b"body"),
            None => delivery(&[0, 0], bytes),
        };
        let mut bytes: Vec<u8> = opening().into_iter().chain(steps.iter().flat_map(step)).collect();
        bytes.get_mut(usize::from(*at) % 1024).into_iter().for_each(|byte| *byte ^= flip);
        let [whole, in_pieces] = [bytes.len(), 3].map(|piece| {
            let (messages, survived) = hear(&bytes, piece);
            assert!(messages.iter().all(|message| message.size() <= MAX_SIZE));
            (messages.iter().map(|message| message.body().to_vec()).collect::<Vec<_>>(), survived)
        });
        assert_eq!(whole, in_pieces);
    });
}
