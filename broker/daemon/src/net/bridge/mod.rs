//! `pillarbox bridge`: joins one transport to another. Of a protocol it knows only where the frames end.

mod end;
mod options;

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pillarbox_net::dial;
use pillarbox_websocket::handshake::{AMQP, Upgrade};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsStream;
use tracing::info;

use self::end::{End, Side, poll_carry};
pub use self::options::BridgeOptions;
use self::options::{Bridge, Kind};
use super::framing::Framing;
use super::link::Link;
use super::listen::socket_limit;
use super::log;
use super::sctp::{self, Sctp};
use super::transport::Transport;

/// For a client's handshakes and first bytes, and again for reaching the server.
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// How long replies may still come to a client that has shut its side.
const LAST_REPLIES_TIME: Duration = Duration::from_secs(15);
const BACKLOG: u32 = 4096;

/// Runs until SIGTERM or SIGINT.
pub fn bridge(options: BridgeOptions) -> Result<()> {
    let bridge = Arc::new(options.check()?);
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
    let socket = if bridge.from.kind == Kind::Sctp { sctp::open(address) } else { dial::tcp_socket(address) }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket.listen(BACKLOG)?)
}

async fn accept(listener: TcpListener, bridge: Arc<Bridge>, limit: usize) {
    let places = Arc::new(Semaphore::new(limit));
    loop {
        let Ok((socket, client)) = listener.accept().await else {
            // Out of files or memory. Clients wait in the backlog until that passes.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (bridge, port) = (bridge.clone(), bridge.from.url.port);
        let Ok(place) = places.clone().try_acquire_owned() else {
            log::closed(client, port, format_args!("the limit of {limit} connections has been reached"));
            continue;
        };
        tokio::spawn(async move {
            bridge.serve(socket, client).await;
            drop(place);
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
        match self.connect_for(&mut *client).await {
            Ok(Some((mut server, replies))) => {
                join(&mut *client, &mut *server, replies).await.unwrap_or_else(|error| complain(error.into()));
                tokio::join!(client.close(), server.close());
            }
            other => {
                other.err().into_iter().for_each(complain);
                client.close().await;
            }
        }
    }

    /// `None` for a port check.
    async fn admit(&self, socket: TcpStream) -> Result<Option<Box<dyn End>>> {
        match (self.from.kind, &self.acceptor) {
            (Kind::Sctp, _) => Ok(Some(Box::new(Side(Link::new(Sctp::new(socket)?), false)))),
            (_, None) => self.upgrade(Link::new(socket)).await,
            (_, Some(_)) if socket.peek(&mut [0]).await? == 0 => Ok(None),
            (_, Some(acceptor)) => {
                let secured = acceptor.accept(socket).await.context("the TLS handshake failed")?;
                self.upgrade(Link::new(TlsStream::Server(secured))).await
            }
        }
    }

    async fn upgrade<T: Transport>(&self, mut link: Link<T>) -> Result<Option<Box<dyn End>>> {
        if self.from.kind != Kind::WebSocket {
            return Ok(Some(Box::new(Side(link, true))));
        }
        match link.opening(|origin| self.origins.allows(origin)).await? {
            Upgrade::Incomplete => Ok(None),
            Upgrade::Other => bail!("the client did not ask for a WebSocket"),
            Upgrade::Accepted { length, reply } => {
                Ok(Some(Box::new(Side(link.accept_websocket(length, &reply), false))))
            }
            Upgrade::Refused { cause, reply } => {
                link.output.tail().extend_from_slice(reply.as_bytes());
                link.close().await;
                Err(anyhow!(cause))
            }
        }
    }

    /// Waits for the client's first bytes, which say how frames are cut. `None` if it hangs up first.
    async fn connect_for(&self, client: &mut dyn End) -> Result<Option<(Box<dyn End>, Framing)>> {
        let first_bytes = poll_fn(|cx| {
            while Framing::of_replies(client.input().bytes()).is_none() && ready!(client.poll_receive(cx))? > 0 {}
            Poll::Ready(Ok(Framing::of_replies(client.input().bytes())))
        });
        // A person may be slow to type.
        let Some(replies) = timeout(HANDSHAKE_TIME * 6, first_bytes).await.unwrap_or(anyhow::Ok(None))? else {
            return Ok(None);
        };
        let uses_sctp = self.from.kind == Kind::Sctp || self.to.kind == Kind::Sctp;
        ensure!(!uses_sctp || replies == Framing::Amqp10, "only AMQP 1.0 goes over SCTP");
        let server = in_time(self.connect(replies)).await.with_context(|| format!("cannot reach {}", self.to.url))?;
        Ok(Some((server, replies)))
    }

    async fn connect(&self, framing: Framing) -> Result<Box<dyn End>> {
        let addresses = self.to.url.addresses().await?;
        if self.to.kind == Kind::Sctp {
            return Ok(Box::new(Side(Link::new(Sctp::new(dial::connect(&addresses, sctp::open).await?)?), false)));
        }
        let socket = dial::connect(&addresses, dial::tcp_socket).await?;
        match &self.connector {
            Some(tls) => {
                self.request(Link::new(TlsStream::Client(tls.secure(&self.to.url.host, socket).await?)), framing).await
            }
            None => self.request(Link::new(socket), framing).await,
        }
    }

    async fn request<T: Transport>(&self, link: Link<T>, framing: Framing) -> Result<Box<dyn End>> {
        if self.to.kind != Kind::WebSocket {
            return Ok(Box::new(Side(link, true)));
        }
        let subprotocol = matches!(framing, Framing::Amqp091 | Framing::Amqp10).then_some(AMQP);
        Ok(Box::new(Side(
            link.request_websocket(&self.to.url.authority(), &self.to.url.path, subprotocol).await?,
            false,
        )))
    }
}

async fn join(client: &mut dyn End, server: &mut dyn End, replies: Framing) -> io::Result<()> {
    client.send_in_frames(replies);
    server.send_in_frames(replies.of_requests());
    let server_ended = poll_fn(|cx| {
        let ended = match poll_carry(cx, server, client, replies) {
            Poll::Pending => poll_carry(cx, client, server, replies.of_requests()).map_ok(|()| false),
            ended => ended.map_ok(|()| true),
        };
        client.park();
        server.park();
        ended
    });
    if server_ended.await? {
        return Ok(());
    }
    let last_replies = async {
        if poll_fn(|cx| server.poll_half_close(cx)).await {
            // The client may have gone altogether.
            let _ = poll_fn(|cx| poll_carry(cx, server, client, replies)).await;
        }
    };
    let _ = timeout(LAST_REPLIES_TIME, last_replies).await;
    Ok(())
}

async fn in_time<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(HANDSHAKE_TIME, step).await.map_err(|_| anyhow!("the handshake did not finish in time"))?
}
