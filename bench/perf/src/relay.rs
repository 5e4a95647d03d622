//! The relay copies bytes from a producer's socket to a consumer's and looks at none. It marks the speed that no
//! broker on sockets can pass.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::{ServerConfig, ServerConnection};

use crate::stream::Stream;
use crate::tls;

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
            producer.process(|input, _| consumer.send(input).map(|()| input.len()))?;
        }
    }
}
