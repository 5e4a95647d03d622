//! The relay copies bytes from a producer's socket to a consumer's and looks at none. It marks the speed that no
//! broker on sockets can pass.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::{ServerConfig, ServerConnection};

use crate::delivery_check::DeliveryCheck;
use crate::protocol::amqp_frames::{self as frames, Deliveries};
use crate::protocol::{Client, Messages};
use crate::stream::Stream;
use crate::tls;
use crate::workload::{Lifetime, Workload};

#[derive(clap::Args)]
pub struct Options {
    /// Where to listen for the producer
    #[arg(long, value_name = "ADDRESS")]
    producer: SocketAddr,
    /// Where to listen for the consumer
    #[arg(long, value_name = "ADDRESS")]
    consumer: SocketAddr,
    #[command(flatten)]
    identity: tls::Identity,
}

/// Serves one consumer and one producer at a time, until it is killed.
pub fn serve(options: &Options) -> Result<()> {
    let tls = tls::server(&options.identity)?;
    let listen = |address| TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"));
    let (producers, consumers) = (listen(options.producer)?, listen(options.consumer)?);
    println!("Relaying from {} to {}", producers.local_addr()?, consumers.local_addr()?);
    loop {
        let pair = accept(&consumers, &tls).and_then(|consumer| Ok((accept(&producers, &tls)?, consumer)));
        if let Err(end) = pair.and_then(|(producer, consumer)| copy(producer, consumer)) {
            eprintln!("{end:#}");
        }
    }
}

fn accept(listener: &TcpListener, tls: &Option<Arc<ServerConfig>>) -> Result<Stream> {
    let mut stream = Stream::new(listener.accept()?.0)?;
    if let Some(config) = tls {
        stream.start_tls(ServerConnection::new(config.clone())?)?;
    }
    Ok(stream)
}

fn copy(mut producer: Stream, mut consumer: Stream) -> Result<()> {
    loop {
        if producer.receive()? {
            consumer.send(producer.input())?;
            producer.consume(producer.input().len());
        }
    }
}

/// Sends AMQP publishes, so that the relay carries the same bytes as a broker, and reads them as deliveries.
pub struct RelayClient {
    stream: Stream,
    deliveries: Deliveries,
}

impl RelayClient {
    pub fn new(stream: Stream) -> Self {
        Self { stream, deliveries: Deliveries::default() }
    }
}

impl Client for RelayClient {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn declare(&mut self, _: &Workload, _: &str, lifetime: Lifetime) -> Result<()> {
        ensure!(lifetime == Lifetime::Connection, "the relay has no queues to keep or share");
        Ok(())
    }

    fn delete(&mut self, _: &str) -> Result<Option<u64>> {
        Ok(None)
    }

    fn bind_and_unbind(&mut self, _: &Workload, _: &str, _: &str) -> Result<()> {
        bail!("the relay has no bindings")
    }

    fn subscribe(&mut self, _: &Workload, _: &str) -> Result<()> {
        Ok(())
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        let used = self.deliveries.read(self.stream.input(), check, &mut Vec::new())?;
        self.stream.consume(used);
        Ok(())
    }

    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        Ok(frames::publishes(workload, "", &[workload.queue(0)], frames::FRAME_MAX))
    }

    fn take_confirms(&mut self) -> Result<u64> {
        Ok(0)
    }
}
