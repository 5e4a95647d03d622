//! Accepting connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::socket::{setsockopt, sockopt};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;
use tracing::{info, warn};

use super::{admit, log};
use crate::node::{Listener, Node};

/// The kernel cuts this down to `net.core.somaxconn`.
const BACKLOG: u32 = 65_535;
/// Kept from clients: the store stops if it cannot open a file.
const RESERVED_FILES: u64 = 1024;
const RETRY: Duration = Duration::from_millis(50);

/// An accepted socket's place in the count of connections.
pub struct Seat {
    pub node: Arc<Node>,
    pub listener: Arc<Listener>,
    pub client: SocketAddr,
}

impl Seat {
    pub fn refuse(&self, why: impl std::fmt::Display) {
        self.listener.refused.fetch_add(1, Relaxed);
        log::closed(self.client, self.listener.endpoint.port, why);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.listener.connections.fetch_sub(1, SeqCst);
    }
}

/// Raises the limit on open files as far as it goes, and gives how many of the `wanted` connections fit in it.
pub fn socket_limit(wanted: u64) -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return wanted };
    // A sandbox may forbid this.
    let files = setrlimit(Resource::RLIMIT_NOFILE, hard, hard).map_or(soft, |()| hard);
    let room = files - RESERVED_FILES.min(files / 2);
    if room < wanted {
        info!("the limit of {files} open files leaves room for {room} connections, not {wanted}");
    }
    room.min(wanted)
}

/// Opens a listener's port. Aborting the task closes it.
pub fn listen(node: &Arc<Node>, listener: &Arc<Listener>, limit: u64) -> Result<JoinHandle<()>> {
    let config = &listener.config;
    let socket = bind(config.address).with_context(|| format!("cannot listen on {}", config.address))?;
    info!(
        "listening on {}: role {}, {}",
        config.address,
        config.role.name(),
        if config.tls { "TLS" } else { "no TLS" }
    );
    Ok(tokio::spawn(accept(node.clone(), listener.clone(), socket, limit)))
}

/// Accepted sockets inherit these options.
fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    if address.is_ipv6() {
        setsockopt(&socket, sockopt::Ipv6V6Only, &false)?;
    }
    socket.set_reuseaddr(true)?;
    socket.set_nodelay(true)?;
    // Finds out in about four minutes that a client with no heartbeats has vanished.
    socket.set_keepalive(true)?;
    setsockopt(&socket, sockopt::TcpKeepIdle, &120)?;
    setsockopt(&socket, sockopt::TcpKeepInterval, &15)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(node: Arc<Node>, listener: Arc<Listener>, socket: TcpListener, limit: u64) {
    let mut failing = false;
    loop {
        let (stream, client) = match socket.accept().await {
            Ok(accepted) => accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            // Out of files or memory. Clients wait in the backlog until that passes.
            Err(error) => {
                if !std::mem::replace(&mut failing, true) {
                    warn!("cannot accept connections on {} for now: {error}", listener.config.address);
                }
                tokio::time::sleep(RETRY).await;
                continue;
            }
        };
        failing = false;
        listener.connections.fetch_add(1, SeqCst);
        let client = SocketAddr::new(client.ip().to_canonical(), client.port());
        let seat = Seat { node: node.clone(), listener: listener.clone(), client };
        if node.open_sockets() > limit {
            seat.refuse(format_args!("the limit of {limit} connections has been reached"));
            continue;
        }
        listener.accepted.fetch_add(1, Relaxed);
        tokio::spawn(admit::admit(stream, seat));
    }
}
