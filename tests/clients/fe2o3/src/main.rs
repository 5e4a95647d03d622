//! Usage: fe2o3-client PRODUCER_URL CONSUMER_URL QUEUE

use std::error::Error;

use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::transaction::{
    Controller, Transaction, TransactionDischarge, TransactionPosting, TransactionRetirement,
};
use fe2o3_amqp::types::messaging::{ApplicationProperties, Header, Message};
use fe2o3_amqp::{Connection, Receiver, Sender, Session};

const COUNT: u32 = 500;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, producer_url, consumer_url, queue] = std::env::args().collect::<Vec<_>>().try_into().expect("3 arguments");
    let mut producer = Connection::open("producer", producer_url.as_str()).await?;
    let mut sending = Session::begin(&mut producer).await?;
    let mut sender = Sender::attach(&mut sending, "sender", queue.as_str()).await?;
    let mut outcomes = Vec::new();
    for number in 0..COUNT {
        let message = Message::builder()
            .header(Header { durable: true, ..Header::default() })
            .application_properties(ApplicationProperties::builder().insert("number", number).build())
            .value(body(number));
        outcomes.push(sender.send_batchable(message.build()).await?);
    }
    for outcome in outcomes {
        assert!(outcome.await?.is_accepted());
    }
    let controller = Controller::attach(&mut sending, "controller").await?;
    let undone = Transaction::declare(&controller, None).await?;
    undone.post(&mut sender, "rolled back").await?;
    undone.rollback().await?;
    let done = Transaction::declare(&controller, None).await?;
    done.post(&mut sender, "committed").await?;
    done.commit().await?;
    controller.close().await?;
    sender.close().await?;
    sending.end().await?;
    producer.close().await?;

    let mut consumer = Connection::builder().container_id("consumer").max_frame_size(1024).open(&*consumer_url).await?;
    let mut receiving = Session::builder().incoming_window(8).begin(&mut consumer).await?;
    let builder = Receiver::builder().name("receiver").source(queue.as_str()).credit_mode(CreditMode::Auto(20));
    let mut receiver = builder.attach(&mut receiving).await?;
    for number in 0..COUNT {
        let delivery = receiver.recv::<String>().await?;
        assert_eq!(*delivery.body(), body(number));
        let properties = delivery.message().application_properties.as_ref().expect("application properties");
        assert_eq!(properties.get("number"), Some(&number.into()));
        receiver.accept(&delivery).await?;
    }
    let last = receiver.recv::<String>().await?;
    assert_eq!(last.body(), "committed");
    let controller = Controller::attach(&mut receiving, "controller").await?;
    let transaction = Transaction::declare(&controller, None).await?;
    transaction.accept(&mut receiver, &last).await?;
    transaction.commit().await?;
    controller.close().await?;
    receiver.close().await?;
    receiving.end().await?;
    consumer.close().await?;
    println!("{COUNT} messages accepted and received");
    Ok(())
}

/// Some take more frames than the receiver's window holds.
fn body(number: u32) -> String {
    number.to_string().repeat(if number.is_multiple_of(50) { 5000 } else { 1 })
}
