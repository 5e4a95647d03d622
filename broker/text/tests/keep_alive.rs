//! Pings, on a clock that the test moves.

use std::time::Duration;

use pillarbox_core::testing::{HeadersCodec, TestBroker};
use pillarbox_core::{Limits, Protocol, Role};
use pillarbox_text::TextProtocol;

/// Gives what the server writes at each second at which the client sends something, or nothing.
fn converse(script: &[(u64, &str)]) -> (Vec<String>, bool) {
    let broker = TestBroker::new(&HeadersCodec, Limits::default());
    let mut protocol = TextProtocol::new(broker.connect(Role::Both), broker.now);
    let mut turn = |&(second, input): &(u64, &str)| {
        let (now, mut output) = (broker.now + Duration::from_secs(second), Vec::new());
        let is_due = protocol.status().deadline <= now;
        assert_eq!(protocol.turn(input.as_bytes(), &mut output, now), input.len());
        assert!(is_due || !input.is_empty() || output.is_empty(), "nobody would have woken it at {second} s");
        String::from_utf8(output).unwrap()
    };
    (script.iter().map(&mut turn).collect(), protocol.status().finished)
}

#[test]
fn a_silent_client_is_pinged_and_then_closed() {
    let (output, finished) =
        converse(&[(0, "LOGIN guest guest\n"), (0, "\n"), (59, ""), (60, ""), (119, ""), (120, "")]);
    assert_eq!(output[2..5], ["", "PING\r\n", ""]);
    assert!(finished && output[5].starts_with("ERROR UNAVAILABLE"));
}

#[test]
fn an_answer_starts_the_minute_again() {
    let (output, finished) =
        converse(&[(0, "LOGIN guest guest\n"), (1, "\n"), (61, ""), (100, "PONG\n"), (159, ""), (160, "")]);
    assert_eq!(output[2..], ["PING\r\n", "", "", "PING\r\n"]);
    assert!(!finished);
}
