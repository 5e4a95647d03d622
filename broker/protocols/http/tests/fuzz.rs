//! Fuzz targets. `cargo test` runs each briefly; `cargo bolero test NAME` runs one for as long as you like.

use std::sync::Arc;
use std::task::Waker;

use pillarbox_core::testing::{HeadersCodec, TestBroker, Wire};
use pillarbox_core::{Envelope, Limits, Message, Parts, Properties, QueueSpec, Ticket, Value};
use pillarbox_http::push::Post;
use pillarbox_http::{HttpService, descriptor};

const LOGIN: &str = "Host: h\r\nAuthorization: Basic Z3Vlc3Q6Z3Vlc3Q=\r\n";

struct World {
    test: TestBroker,
    service: Arc<HttpService>,
}

impl World {
    fn new() -> Self {
        let test = TestBroker::new(&HeadersCodec, Limits { message_size: 32, ..Limits::default() });
        let queue = QueueSpec { name: "q".into(), durable: true, ..QueueSpec::default() };
        test.shard.edit(test.now, |draft| draft.declare_queue(&"/".into(), queue, None).map(drop)).unwrap();
        Self { test, service: Arc::default() }
    }

    fn connect(&self) -> Wire {
        Wire::new(&descriptor(self.service.clone()), &self.test)
    }

    /// Ends every connection and lease, and gives the number of messages left in the queue.
    fn end(self, wires: impl IntoIterator<Item = Wire>) -> u64 {
        wires.into_iter().for_each(|mut wire| wire.driver.disconnect(self.test.now));
        self.service.leases.end_all(self.test.now);
        self.test.assert_nothing_is_held();
        self.test.shard.topology().vhost("/").unwrap().queue("q").unwrap().stats(self.test.now).ready
    }
}

fn request(line: &str, body: &str) -> Vec<u8> {
    format!("{line} HTTP/1.1\r\n{LOGIN}Content-Length: {}\r\n\r\n{body}", body.len()).into()
}

/// The output for an input that arrives in pieces of this size, and the messages that it leaves.
fn converse(input: &[u8], piece: usize) -> (String, u64) {
    let world = World::new();
    let mut wire = world.connect();
    let output: Vec<u8> = input.chunks(piece).flat_map(|bytes| wire.exchange(bytes, world.test.now)).collect();
    (output.escape_ascii().to_string(), world.end([wire]))
}

#[test]
fn requests_mean_the_same_however_they_arrive() {
    let post = format!("POST /queues/q HTTP/1.1\r\n{LOGIN}");
    let (chunked, batch) = (format!("{post}Transfer-Encoding: chunked\r\n\r\n"), request("POST /batch", "[]"));
    let words: [&[u8]; 12] = [
        post.as_bytes(),
        chunked.as_bytes(),
        &batch,
        b"GET /nowhere HTTP/1.1\r\nHost: h\r\n",
        b"Content-Length: 5\r\n",
        b"Expect: 100-continue\r\n",
        b"Pillarbox-Headers: {\"a\": 1}\r\n",
        b"Connection: close\r\n",
        b"\r\n",
        b"\r\n",
        b"2\r\nhi\r\n",
        b"0\r\n\r\n",
    ];
    bolero::check!().for_each(|script: &[u8]| {
        let word =
            |byte: &u8| words.get(usize::from(byte / 20)).map_or(vec![byte.wrapping_mul(*byte)], |word| word.to_vec());
        let input: Vec<u8> = script.iter().flat_map(word).collect();
        assert_eq!(converse(&input, 1), converse(&input, usize::MAX));
    });
}

#[test]
fn any_bytes_in_each_part_of_a_request() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let rest = format!(" HTTP/1.1\r\n{LOGIN}\r\n");
        let batch = format!("POST /batch HTTP/1.1\r\n{LOGIN}Content-Length: {}\r\n\r\n", bytes.len());
        let header = format!("POST /queues/q HTTP/1.1\r\n{LOGIN}Pillarbox-Headers: ");
        for (before, after) in [("", ""), ("POST /queues/q/fetch?", &*rest), (&*batch, ""), (&*header, "\r\n\r\n")] {
            let (output, _) = converse(&[before.as_bytes(), bytes, after.as_bytes()].concat(), 7);
            assert!(output.is_empty() || output.starts_with("HTTP/1.1 "));
        }
    });
}

/// Whatever three clients do, each confirmed message is either acknowledged or still in the queue.
#[test]
fn no_lease_loses_a_message() {
    bolero::check!().for_each(|script: &[u8]| {
        let mut world = World::new();
        let mut wires = [(); 3].map(|()| world.connect());
        let (mut leases, mut expected) = (vec![String::from("none")], 0);
        for byte in script {
            let (place, lease) =
                (usize::from(byte % 3), &leases[leases.len() - 1 - usize::from(byte / 128) % leases.len()]);
            let line = match byte / 3 % 12 {
                0..=2 => "POST /queues/q".into(),
                3 => "POST /queues/q/fetch?max=2&lease=1".into(),
                4 => "POST /queues/q/fetch?wait=2&lease=3".into(),
                5 => "GET /queues/q/events?prefetch=2&lease=2".into(),
                6 => format!("POST /leases/{lease}/ack"),
                7 => format!("POST /leases/{lease}/ack?ids=1"),
                8 => format!("POST /leases/{lease}/release"),
                9 => format!("POST /leases/{lease}/extend?lease=2"),
                10 => {
                    world.test.advance(700);
                    assert!(world.service.leases.expire(world.test.now, Waker::noop()) > world.test.now);
                    continue;
                }
                _ => "GET /nowhere".into(),
            };
            // Only a request that waits keeps its connection, until another takes its place.
            let mut wire = world.connect();
            let mut heard = String::from_utf8(wire.exchange(&request(&line, ""), world.test.now)).unwrap();
            let body: serde_json::Value =
                serde_json::from_str(heard.rsplit("\r\n").next().unwrap()).unwrap_or_default();
            expected += body["queues"].as_u64().unwrap_or(0);
            expected -= body["messages"].as_u64().filter(|_| line.contains("/ack")).unwrap_or(0);
            if body.is_null() || line.contains("nowhere") {
                std::mem::swap(&mut wire, &mut wires[place]);
            }
            wire.driver.disconnect(world.test.now);
            heard.extend(wires.iter_mut().map(|wire| String::from_utf8(wire.exchange(b"", world.test.now)).unwrap()));
            leases.extend(heard.split("\"lease\":\"").skip(1).filter_map(|rest| Some(rest.split_once('"')?.0.into())));
        }
        assert_eq!(world.end(wires), expected);
    });
}

#[test]
fn a_reply_waits_for_the_disk_and_reports_its_failure() {
    for (fails, status) in [(false, "HTTP/1.1 200"), (true, "HTTP/1.1 503")] {
        let world = World::new();
        let (mut wire, now) = (world.connect(), world.test.now);
        world.test.storage.disk().synced_up_to = Some(Ticket::NONE);
        assert_eq!(wire.exchange(&request("POST /queues/q", "x"), now), b"");
        match fails {
            true => world.test.storage.disk().pressure.failed = true,
            false => world.test.storage.disk().synced_up_to = None,
        }
        assert!(wire.exchange(b"", now).starts_with(status.as_bytes()));
    }
}

#[test]
fn a_push_has_only_its_own_headers_whatever_the_message_holds() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let text = &bytes[..bytes.len().min(255)];
        let headers = Some([(text, Value::text(text))].into_iter().collect());
        let properties = Properties { content_type: Some(text.into()), headers, ..Properties::default() };
        let message = Message::from_parts(Envelope::default(), Parts { exchange: text, key: text, ..Parts::default() });
        let (queue, message, properties) = (&*String::from_utf8_lossy(text), &message, &properties);
        let headers = Post { queue, message, properties, redelivered: false, attempt: 1 }.headers();
        let lines: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (head, mut found) = (format!("POST / HTTP/1.1\r\n{lines}\r\n"), [httparse::EMPTY_HEADER; 7]);
        assert_eq!(
            httparse::Request::new(&mut found).parse(head.as_bytes()),
            Ok(httparse::Status::Complete(head.len()))
        );
    });
}
