//! The in-process client, on a real node.

use pillarbox::config::Config;
use pillarbox::local::{Acting, Event, LocalClient, Routed};
use pillarbox::node::Node;
use pillarbox::running::{FirstUser, Plan, Running};
use pillarbox::storage::Stores;
use pillarbox_core::{ConsumerOptions, Envelope, ErrorKind, Message, Outcome, Parts, QueueSpec};

fn with_node(test: impl AsyncFnOnce(&Node)) {
    let directory = tempfile::tempdir().unwrap();
    let mut config = Config::new(directory.path().into());
    config.listeners.clear();
    let (stores, recovered) = Stores::open(&config).unwrap();
    let plan = Plan { config: &config, definitions: None, first_user: FirstUser::Guest };
    let running = Running::start(&plan, stores, recovered).unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test(running.node()));
    running.stop("the test is over").unwrap();
}

fn message(exchange: &str, body: &str) -> Message {
    let parts = Parts { exchange: exchange.as_bytes(), key: b"q", body: body.as_bytes(), ..Parts::default() };
    Message::from_parts(Envelope { persistent: true, ..Envelope::default() }, parts)
}

#[test]
fn what_a_dropped_client_held_goes_back() {
    with_node(async |node| {
        let mut producer = LocalClient::open(node, &Acting::Broker, "/", "test").unwrap();
        let mut consumer = LocalClient::open(node, &Acting::User("guest".into()), "/", "test").unwrap();
        let queue = QueueSpec { name: "q".into(), durable: true, ..QueueSpec::default() };
        producer.define(|session| session.declare_queue(queue)).await.unwrap();
        consumer.subscribe("q", ConsumerOptions { acknowledges: true, ..ConsumerOptions::default() }).unwrap();

        let refused = producer.publish(&[message("", "never"), message("missing", "")]).await;
        assert_eq!(refused.err().map(|error| error.kind), Some(ErrorKind::NotFound));
        let publish = async { producer.publish(&[message("", "a"), message("", "b")]).await?.confirmed().await };
        let (first, routed) = tokio::join!(consumer.next(), publish);
        assert_eq!(routed, Ok(vec![Routed { queues: 1, refused: 0 }; 2]));
        let Ok(Event::Message(first)) = first else { panic!("no message") };
        assert_eq!(first.message.body(), b"a");
        consumer.settle(&[first.tag], Outcome::Acknowledged).unwrap().confirmed().await.unwrap();
        drop(consumer);

        let left = producer.get("q").await.unwrap().unwrap();
        assert_eq!((left.message.body(), left.redelivered), (&b"b"[..], true));
        assert!(producer.get("q").await.unwrap().is_none());
    });
}

#[test]
fn no_name_leads_to_the_brokers_rights_and_a_closed_client_stays_closed() {
    with_node(async |node| {
        assert!(LocalClient::open(node, &Acting::User("".into()), "/", "test").is_err());
        let mut client = LocalClient::open(node, &Acting::Broker, "/", "test").unwrap();
        let (waited, ()) = tokio::join!(client.next(), async { node.broker.close_connections("enough") });
        assert_eq!(waited.err().map(|error| error.kind), Some(ErrorKind::Forced));
        assert_eq!(client.get("q").await.err().map(|error| error.text), Some("enough".into()));
    });
}
