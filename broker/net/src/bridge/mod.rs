//! `pillarbox bridge`: joins one transport to another. Of a protocol it knows only where the frames end.

mod leg;
mod options;

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pillarbox_core::{Framing, Registry};
use pillarbox_websocket::Side;
use pillarbox_websocket::handshake::Upgrade;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsStream;
use tracing::info;

use self::leg::{Leg, poll_carry};
pub use self::options::BridgeOptions;
use self::options::{Bridge, TransportKind};
use crate::detect::Detected;
use crate::open_files::socket_limit;
use crate::transport::Transport;
use crate::transport::buffer::Buffer;
use crate::transport::buffered::Buffered;
use crate::transport::framing::Framer;
use crate::transport::sctp::{self, Sctp, SctpProtocol};
use crate::{dial, log};

/// For a client's handshakes and first bytes, and again for reaching the server.
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// How long replies may still come to a client that has shut its side.
const LAST_REPLIES_TIME: Duration = Duration::from_secs(15);
const BACKLOG: u32 = 4096;

/// Runs until SIGTERM or SIGINT.
pub fn bridge(options: BridgeOptions, protocols: Registry) -> Result<()> {
    let bridge = Arc::new(options.check(protocols)?);
    // A connection takes two files.
    let limit = (socket_limit(2 * u64::from(bridge.connections)) / 2) as usize;
    tokio::runtime::Runtime::new().context("cannot start the threads")?.block_on(async {
        let (mut term, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let listener = bind(&bridge).await.with_context(|| format!("cannot listen on {}", bridge.from.url))?;
        info!("bridging {} to {}", bridge.from, bridge.to);
        tokio::select! {
            () = accept(listener, bridge, limit) => {}
            _ = term.recv() => {}
            _ = interrupt.recv() => {}
        }
        Ok(())
    })
}

async fn bind(bridge: &Bridge) -> Result<TcpListener> {
    let address = *bridge.from.url.addresses().await?.first().context("the host has no address")?;
    let socket = if bridge.from.kind == TransportKind::Sctp { sctp::open(address) } else { dial::tcp_socket(address) }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket.listen(BACKLOG)?)
}

async fn accept(listener: TcpListener, bridge: Arc<Bridge>, limit: usize) {
    let permits = Arc::new(Semaphore::new(limit));
    loop {
        let Ok((socket, client)) = listener.accept().await else {
            // Out of files or memory. Clients wait in the backlog until that passes.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (bridge, port) = (bridge.clone(), bridge.from.url.port);
        let Ok(permit) = permits.clone().try_acquire_owned() else {
            log::closed(client, port, format_args!("the limit of {limit} connections has been reached"));
            continue;
        };
        tokio::spawn(async move {
            bridge.serve(socket, client).await;
            drop(permit);
        });
    }
}

impl Bridge {
    async fn serve(&self, socket: TcpStream, address: SocketAddr) {
        let complain = |error: anyhow::Error| log::closed(address, self.from.url.port, format_args!("{error:#}"));
        let mut client = match in_time(self.admit(socket)).await {
            Ok(Some(client)) => client,
            Ok(None) => return,
            Err(error) => return complain(error),
        };
        match self.connect_for(&mut client).await {
            Ok(Some((mut server, framing))) => {
                self.join(&mut client, &mut server, framing).await.unwrap_or_else(|error| complain(error.into()));
                tokio::join!(client.close(), server.close());
            }
            other => {
                other.err().into_iter().for_each(complain);
                client.close().await;
            }
        }
    }

    /// `None` for a port check.
    async fn admit(&self, socket: TcpStream) -> Result<Option<Box<Leg>>> {
        match (self.from.kind, &self.acceptor) {
            (TransportKind::Sctp, _) => Ok(Some(self.over_sctp(socket, Side::Server)?)),
            (_, None) => self.upgrade(Buffered::new(socket)).await,
            (_, Some(_)) if socket.peek(&mut [0]).await? == 0 => Ok(None),
            (_, Some(acceptor)) => {
                let secured = acceptor.accept(socket).await.context("the TLS handshake failed")?;
                self.upgrade(Buffered::new(TlsStream::Server(secured))).await
            }
        }
    }

    async fn upgrade<T: Transport>(&self, mut stream: Buffered<T>) -> Result<Option<Box<Leg>>> {
        if self.from.kind != TransportKind::WebSocket {
            return Ok(Some(Box::new(stream)));
        }
        match stream.read_upgrade(&self.protocols, &self.origins).await? {
            Upgrade::Incomplete => Ok(None),
            Upgrade::Other => bail!("the client did not ask for a WebSocket"),
            Upgrade::Accepted { length, reply } => Ok(Some(Box::new(stream.accept_websocket(length, &reply)))),
            Upgrade::Refused { cause, reply } => {
                stream.output.tail().extend_from_slice(reply.as_bytes());
                stream.close().await;
                Err(anyhow!(cause))
            }
        }
    }

    /// Waits for the client's first bytes, which say how frames are cut. `None` if it hangs up first.
    async fn connect_for(&self, client: &mut Leg) -> Result<Option<(Box<Leg>, Option<Framing>)>> {
        // A person may be slow to type.
        let first_bytes = timeout(HANDSHAKE_TIME * 6, client.detect(&self.protocols)).await;
        let Some(detected) = first_bytes.unwrap_or(Ok(None))? else { return Ok(None) };
        let protocol = if let Detected::Protocol(protocol) = detected { Some(protocol) } else { None };
        if self.from.kind == TransportKind::Sctp || self.to.kind == TransportKind::Sctp {
            let only = SctpProtocol::find(&self.protocols)?;
            ensure!(protocol.as_ref().is_some_and(|own| own.name == only.name), only.refusal());
        }
        let framing = protocol.and_then(|protocol| protocol.framing);
        let server = in_time(self.connect(framing)).await.with_context(|| format!("cannot reach {}", self.to.url))?;
        Ok(Some((server, framing)))
    }

    fn over_sctp(&self, socket: TcpStream, side: Side) -> Result<Box<Leg>> {
        Ok(Box::new(Buffered::new(Sctp::new(socket, SctpProtocol::find(&self.protocols)?, side)?)))
    }

    async fn connect(&self, framing: Option<Framing>) -> Result<Box<Leg>> {
        let addresses = self.to.url.addresses().await?;
        if self.to.kind == TransportKind::Sctp {
            return self.over_sctp(dial::connect(&addresses, sctp::open).await?, Side::Client);
        }
        let socket = dial::connect(&addresses, dial::tcp_socket).await?;
        let Some(tls) = &self.connector else { return self.request(Buffered::new(socket), framing).await };
        self.request(Buffered::new(TlsStream::Client(tls.secure(&self.to.url.host, socket).await?)), framing).await
    }

    async fn request<T: Transport>(&self, stream: Buffered<T>, framing: Option<Framing>) -> Result<Box<Leg>> {
        if self.to.kind != TransportKind::WebSocket {
            return Ok(Box::new(stream));
        }
        // A server that only carries bytes would refuse a name that is this broker's own.
        let subprotocol = framing.filter(|own| !own.is_text).and_then(|own| own.subprotocols.first().copied());
        Ok(Box::new(stream.request_websocket(&self.to.url.authority(), &self.to.url.path, subprotocol).await?))
    }

    async fn join(&self, client: &mut Leg, server: &mut Leg, framing: Option<Framing>) -> io::Result<()> {
        let [requests, replies] = [Framer::of_client, Framer::of_server].map(|of| framing.map_or(Framer::BYTES, of));
        client.transport.set_framer(replies);
        server.transport.set_framer(requests);
        let server_ended = poll_fn(|cx| {
            let ended = match poll_carry(cx, server, client, replies) {
                Poll::Pending => poll_carry(cx, client, server, requests).map_ok(|()| false),
                ended => ended.map_ok(|()| true),
            };
            client.each_buffer(Buffer::park);
            server.each_buffer(Buffer::park);
            ended
        });
        // Only a plain stream can be shut in one direction and still receive.
        if server_ended.await? || self.to.kind != TransportKind::Stream {
            return Ok(());
        }
        let last_replies = async {
            server.transport.queue_close();
            server.flush().await?;
            server.transport.socket().shutdown().await?;
            poll_fn(|cx| poll_carry(cx, server, client, replies)).await
        };
        // The client may have gone altogether.
        let _ = timeout(LAST_REPLIES_TIME, last_replies).await;
        Ok(())
    }
}

async fn in_time<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(HANDSHAKE_TIME, step).await.map_err(|_| anyhow!("the handshake did not finish in time"))?
}
