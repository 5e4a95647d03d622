//! The in-process client, on a real node.

use pillarbox_core::{Envelope, Parts, QueueSpec, Table, Value};

use super::*;
use crate::config::Config;
use crate::running::{FirstUser, Plan, Running};
use crate::storage::Stores;

fn with_node(test: impl AsyncFnOnce(&Node)) {
    let directory = tempfile::tempdir().unwrap();
    let mut config = Config::new(directory.path().into());
    config.listeners.clear();
    let (stores, recovered) = Stores::open(&config).unwrap();
    let plan = Plan { config: &config, file: None, definitions: None, member: None, first_user: FirstUser::Guest };
    let running = Running::start(&plan, stores, recovered).unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test(running.node()));
    running.stop("the test is over").unwrap();
}

fn message(exchange: &str, body: &str) -> Message {
    let parts = Parts { exchange: exchange.as_bytes(), key: b"q", body: body.as_bytes(), ..Parts::default() };
    Message::from_parts(Envelope { persistent: true, ..Envelope::default() }, parts)
}

/// Declares the queue, and gives a client to publish with.
async fn producer(node: &Node, arguments: Table) -> LocalClient {
    let mut client = LocalClient::open(node, "/", "test").unwrap();
    let queue = QueueSpec { name: "q".into(), durable: true, arguments, ..QueueSpec::default() };
    client.define(|session| session.declare_queue(queue)).await.unwrap();
    client
}

fn consumer(node: &Node) -> LocalClient {
    let mut client = LocalClient::open(node, "/", "test").unwrap();
    client.subscribe("q", ConsumerOptions { acknowledges: true, ..ConsumerOptions::default() }).unwrap();
    client
}

async fn receive(client: &mut LocalClient) -> Received {
    let Ok(Event::Message(received)) = client.next().await else { panic!("no message") };
    received
}

fn ready(node: &Node) -> u64 {
    node.shard.totals(node.clock.now()).ready
}

#[test]
fn what_a_dropped_client_held_goes_back() {
    with_node(async |node| {
        let mut producer = producer(node, Table::default()).await;
        let mut first_consumer = consumer(node);

        let refused = producer.publish(&[message("", "never"), message("missing", "")]).await;
        assert_eq!(refused.err().map(|error| error.kind), Some(ErrorKind::NotFound));
        let publish = async { producer.publish(&[message("", "a"), message("", "b")]).await?.confirmed().await };
        let (first, placed) = tokio::join!(receive(&mut first_consumer), publish);
        assert_eq!(placed, Ok(vec![Placed { queues: 1, refused: 0 }; 2]));
        assert_eq!(first.message.body(), b"a");
        first_consumer.settle(&[first.tag], Outcome::Acknowledged).unwrap().confirmed().await.unwrap();
        drop(first_consumer);

        assert_eq!(ready(node), 1);
        let left = receive(&mut consumer(node)).await;
        assert_eq!((left.message.body(), left.redelivered), (&b"b"[..], true));
    });
}

#[test]
fn a_dropped_client_uses_up_no_delivery_limit() {
    with_node(async |node| {
        let mut producer = producer(node, Table::from_iter([("x-delivery-limit", Value::I32(0))])).await;
        producer.publish(&[message("", "a")]).await.unwrap().confirmed().await.unwrap();
        for _ in 0..3 {
            assert_eq!(receive(&mut consumer(node)).await.message.body(), b"a");
            assert_eq!(ready(node), 1);
        }

        let mut last = consumer(node);
        let tag = receive(&mut last).await.tag;
        last.settle(&[tag], Outcome::Requeued).unwrap().confirmed().await.unwrap();
        drop(last);
        assert_eq!(ready(node), 0, "a requeue does count");
    });
}

#[test]
fn a_publish_can_be_kept_from_a_queue() {
    with_node(async |node| {
        let (mut producer, messages) = (producer(node, Table::default()).await, [message("", "a")]);
        let sent = producer.forward(&messages, Some(|queue| !queue.name().starts_with('q'))).await.unwrap();
        assert_eq!(sent.confirmed().await, Ok(vec![None]));
        assert_eq!(ready(node), 0);
    });
}

#[test]
fn no_name_leads_to_the_brokers_rights_and_a_closed_client_stays_closed() {
    with_node(async |node| {
        assert!(connect(node, "test", Waker::noop().clone()).login_as(&"".into()).is_err());
        let mut client = LocalClient::open(node, "/", "test").unwrap();
        let (waited, ()) = tokio::join!(client.next(), async { node.shard.close_connections("enough") });
        assert_eq!(waited.err().map(|error| error.kind), Some(ErrorKind::Forced));
        assert_eq!(client.next().await.err().map(|error| error.text), Some("enough".into()));
    });
}
