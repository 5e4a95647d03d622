//! Two programs that talk with no central broker. Each has its own, and federates `amq.topic` from the other.
//!
//! Run these in two terminals, in either order, and type lines:
//!
//! ```text
//! cargo run --example peers -- alice 7001 7002
//! cargo run --example peers -- bob 7002 7001
//! ```

use std::net::Ipv4Addr;
use std::time::Duration;

use pillarbox::{Broker, Message};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, port, other_port] = &arguments[..] else { return Err("usage: peers NAME PORT OTHER_PORT".into()) };
    let broker = Broker::builder()
        .listen((Ipv4Addr::LOCALHOST, port.parse::<u16>()?))
        .user("peer", "example")
        .upstream("other", &format!("amqp://peer:example@127.0.0.1:{other_port}"))
        .federate("amq.topic")
        .start()?;
    broker.declare_queue("chat").await?;
    broker.bind("chat", "amq.topic", "chat.*").await?;
    let mut chat = broker.consume("chat", 100).await?;

    while !broker.links().iter().any(|link| link.is_running) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    println!("listening to the other program");

    let (typed, mut lines) = tokio::sync::mpsc::channel(1);
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.blocking_send(line))
    });
    loop {
        tokio::select! {
            line = lines.recv() => match line {
                Some(line) => broker.publish(Message::to_exchange("amq.topic", &format!("chat.{name}"), line)).await?,
                None => return Ok(()),
            },
            heard = chat.receive() => {
                let heard = heard?;
                println!("{}: {}", heard.key(), String::from_utf8_lossy(heard.body()));
                heard.ack();
            }
        }
    }
}
