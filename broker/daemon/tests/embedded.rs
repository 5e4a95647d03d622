//! The library's public API.

use std::time::Duration;

use pillarbox::{Broker, ErrorKind, Message};
use serde_json::json;

#[test]
fn a_restart_keeps_what_was_confirmed_and_not_acknowledged() {
    let dir = tempfile::tempdir().unwrap();
    let start = || Broker::builder().data_dir(dir.path()).start();
    let broker = start().unwrap();
    assert_eq!(start().err().map(|error| error.kind()), Some(ErrorKind::Start));
    broker.declare_queue("q").wait().unwrap();
    broker.publish_all(["acked", "held", "waiting"].map(|body| Message::to_queue("q", body))).wait().unwrap();
    broker.publish(Message::to_queue("q", "lost").transient()).wait().unwrap();
    let mut consumer = broker.consume("q", 2).wait().unwrap();
    consumer.receive().wait().unwrap().ack();
    let held = consumer.receive().wait().unwrap();
    broker.stop().unwrap();
    assert_eq!(consumer.receive().wait().err().map(|error| error.kind()), Some(ErrorKind::Unavailable));
    held.ack();

    let broker = start().unwrap();
    broker.publish(Message::to_queue("q", "new")).wait().unwrap();
    let mut consumer = broker.consume("q", 10).wait().unwrap();
    let back = [(); 3].map(|()| consumer.receive().wait().unwrap());
    assert_eq!(back.each_ref().map(|own| own.body()), [&b"held"[..], b"waiting", b"new"]);
    assert!(back[0].is_redelivered());
}

#[test]
fn a_consumer_is_held_to_the_acknowledgement_timeout() {
    let broker = Broker::temporary().unwrap();
    broker.define(json!({"queues": [{"name": "q", "arguments": {"x-consumer-timeout": 100}}]})).wait().unwrap();
    broker.publish(Message::to_queue("q", "job")).wait().unwrap();
    let mut slow = broker.consume("q", 1).wait().unwrap();
    let _held = slow.receive().wait().unwrap();
    let again = broker.consume("q", 1).wait().unwrap().receive().wait_timeout(Duration::from_secs(20)).unwrap();
    assert!(again.is_redelivered());
    assert_eq!(slow.receive().wait().err().map(|error| error.kind()), Some(ErrorKind::TimedOut));
}

#[tokio::test]
async fn it_works_inside_the_callers_runtime() {
    let broker = Broker::temporary().unwrap();
    let arguments = json!({"x-max-length": 1, "x-overflow": "reject-publish", "x-dead-letter-exchange": "amq.fanout"});
    broker.define(json!({"queues": [{"vhost": "/", "name": "q", "arguments": arguments}]})).await.unwrap();
    broker.declare_queue("dead").await.unwrap();
    broker.bind("dead", "amq.fanout", "").await.unwrap();
    let message = Message::to_queue("q", "hello").with_id("1").with_header("size", 5);
    broker.publish(message.clone()).await.unwrap();

    for (wrong, kind) in [
        (message, ErrorKind::Full),
        (Message::to_queue("missing", ""), ErrorKind::NotFound),
        (Message::to_exchange("missing", "", ""), ErrorKind::NotFound),
        (Message::to_queue(&"q".repeat(256), ""), ErrorKind::Invalid),
    ] {
        assert_eq!(broker.publish(wrong).await.unwrap_err().kind(), kind);
    }
    assert_eq!(broker.define(json!({"queues": 5})).await.unwrap_err().kind(), ErrorKind::Invalid);

    let mut consumer = broker.consume("q", 1).await.unwrap();
    assert!(!consumer.receive().await.unwrap().is_redelivered());
    let again = consumer.receive().await.unwrap();
    assert_eq!((again.is_redelivered(), again.id(), again.header("size")), (true, Some("1"), Some(json!(5))));
    let nothing = consumer.receive().wait_timeout(Duration::from_millis(1));
    assert_eq!(nothing.err().map(|error| error.kind()), Some(ErrorKind::TimedOut));
    drop(consumer);
    again.reject();
    assert_eq!(broker.consume("dead", 1).await.unwrap().receive().await.unwrap().body(), b"hello");
}

#[test]
fn a_blind_copy_arrives_and_is_not_named() {
    let broker = Broker::temporary().unwrap();
    ["first", "blind"].iter().for_each(|queue| broker.declare_queue(queue).wait().unwrap());
    broker.publish(Message::to_queue("first", "x").with_header("BCC", json!(["blind"]))).wait().unwrap();
    let copy = broker.consume("blind", 1).wait().unwrap().receive().wait_timeout(Duration::from_secs(60)).unwrap();
    assert_eq!((copy.key(), copy.header("BCC")), ("first", None));
}
