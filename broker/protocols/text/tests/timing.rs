//! What depends on the clock or on the disk, both of which the test moves.

use pillarbox_core::testing::{HeadersCodec, TestBroker, Wire};
use pillarbox_core::{Limits, Ticket};
use pillarbox_text::descriptor;

struct Conversation(TestBroker, Wire);

impl Conversation {
    fn start() -> Self {
        let test = TestBroker::new(&HeadersCodec, Limits::default());
        let wire = Wire::new(&descriptor(), &test);
        let mut this = Self(test, wire);
        let replies = this.say("LOGIN guest guest\nCREATE_QUEUE q DURABLE\nCREATE_BINDING q kept\n");
        assert_eq!(replies, "LOGGED_IN\r\nQUEUE_CREATED\r\nBINDING_CREATED\r\n");
        this
    }

    fn say(&mut self, text: &str) -> String {
        String::from_utf8(self.1.exchange(text.as_bytes(), self.0.now)).unwrap()
    }

    fn wait(&mut self, seconds: u64) -> String {
        self.0.advance(seconds * 1000);
        self.say("")
    }
}

#[test]
fn a_silent_client_is_pinged_and_then_closed() {
    let mut client = Conversation::start();
    assert_eq!([client.wait(59), client.wait(1), client.wait(30), client.say("PONG\n")], ["", "PING\r\n", "", ""]);
    assert_eq!([client.wait(60), client.wait(59)], ["PING\r\n", ""]);
    assert!(client.wait(1).starts_with("ERROR UNAVAILABLE") && client.1.driver.status().finished);
}

#[test]
fn replies_keep_their_order_behind_a_sync() {
    let mut client = Conversation::start();
    client.0.storage.disk().synced_up_to = Some(Ticket::NONE);
    assert_eq!(client.say("MESSAGE unwanted 1 x\nPING\nMESSAGE kept 1 x\nPING\n"), "MESSAGE_CREATED 0\r\nPONG\r\n");
    client.0.storage.disk().synced_up_to = None;
    assert_eq!(client.say(""), "MESSAGE_CREATED 1\r\nPONG\r\n");
}

#[test]
fn a_failed_sync_is_never_followed_by_message_created() {
    let mut client = Conversation::start();
    client.0.storage.disk().synced_up_to = Some(Ticket::NONE);
    assert_eq!(client.say("MESSAGE kept 1 x\n"), "");
    client.0.storage.disk().pressure.failed = true;
    assert_eq!(client.say(""), "ERROR UNAVAILABLE the store has failed: on purpose\r\n");
    assert!(client.1.driver.status().finished);
}

#[test]
fn a_delivery_says_how_long_it_waited() {
    let mut client = Conversation::start();
    client.say("MESSAGE kept 2 \r\n\n");
    client.wait(7);
    assert_eq!(client.say("SUBSCRIBE q\n"), "MESSAGE q 1 kept 7 2 \r\n\r\n");
}
