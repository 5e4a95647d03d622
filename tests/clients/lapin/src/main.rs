//! Usage: lapin-client PRODUCER_URL CONSUMER_URL QUEUE

use futures_lite::StreamExt;
use lapin::options::{BasicPublishOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Connection};

const MESSAGES: u32 = 500;

#[tokio::main]
async fn main() -> lapin::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, producer_url, consumer_url, queue] = &arguments[..] else { panic!("expected two URLs and a queue") };
    let queue = queue.as_str();
    let producing = Connection::connect(producer_url, Default::default()).await?;
    let consuming = Connection::connect(consumer_url, Default::default()).await?;
    let (producer, consumer) = (producing.create_channel().await?, consuming.create_channel().await?);

    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    producer.queue_declare(queue.into(), durable, FieldTable::default()).await?;
    producer.confirm_select(Default::default()).await?;
    let mandatory = BasicPublishOptions { mandatory: true, ..Default::default() };
    let mut confirms = Vec::new();
    for number in 0..MESSAGES {
        let body = number.to_be_bytes();
        confirms.push(producer.basic_publish("".into(), queue.into(), mandatory, &body, properties(number)).await?);
    }
    for confirm in confirms {
        assert!(confirm.await?.is_ack());
    }
    let unroutable = producer.basic_publish("".into(), "nowhere".into(), mandatory, b"", properties(0)).await?;
    assert_eq!(unroutable.await?.take_message().expect("a return").reply_code, 312);

    consumer.basic_qos(25, Default::default()).await?;
    let mut deliveries =
        consumer.basic_consume(queue.into(), "".into(), Default::default(), Default::default()).await?;
    for number in 0..MESSAGES {
        let delivery = deliveries.next().await.expect("a delivery")?;
        assert_eq!((&delivery.data[..], &delivery.properties), (&number.to_be_bytes()[..], &properties(number)));
        delivery.ack(Default::default()).await?;
    }
    assert_eq!(consumer.queue_delete(queue.into(), Default::default()).await?, 0);
    producing.close(200, "done".into()).await?;
    consuming.close(200, "done".into()).await?;
    println!("{MESSAGES} messages confirmed and received");
    Ok(())
}

fn properties(number: u32) -> BasicProperties {
    let mut headers = FieldTable::default();
    headers.insert("number".into(), AMQPValue::LongUInt(number));
    headers.insert("narrow".into(), AMQPValue::ShortInt(-1));
    BasicProperties::default().with_delivery_mode(2).with_headers(headers)
}
