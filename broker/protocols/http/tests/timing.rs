//! What depends on the clock, which the test moves.

use pillarbox_core::testing::{HeadersCodec, TestBroker, Wire};
use pillarbox_core::{Limits, QueueSpec};
use pillarbox_http::descriptor;

fn request(line: &str) -> Vec<u8> {
    format!("{line} HTTP/1.1\r\nHost: h\r\nAuthorization: Basic Z3Vlc3Q6Z3Vlc3Q=\r\n\r\n").into()
}

#[test]
fn a_stream_gets_a_comment_only_after_15_quiet_seconds() {
    let mut test = TestBroker::new(&HeadersCodec, Limits::default());
    let queue = QueueSpec { name: "q".into(), ..QueueSpec::default() };
    test.shard.edit(test.now, |draft| draft.declare_queue(&"/".into(), queue, None).map(drop)).unwrap();
    let http = descriptor(Default::default());
    let mut stream = Wire::new(&http, &test);
    assert!(stream.exchange(&request("GET /queues/q/events?ack=auto"), test.now).starts_with(b"HTTP/1.1 200"));

    test.advance(10_000);
    assert!(Wire::new(&http, &test).exchange(&request("POST /queues/q"), test.now).starts_with(b"HTTP/1.1 200"));
    assert!(stream.exchange(b"", test.now).starts_with(b"data: "));
    let heard = [14, 1, 14, 1].map(|seconds| {
        test.advance(seconds * 1000);
        String::from_utf8(stream.exchange(b"", test.now)).unwrap()
    });
    assert_eq!(heard, ["", ":\n\n", "", ":\n\n"]);
}
