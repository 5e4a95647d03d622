//! Accepting connections.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::socket::{setsockopt, sockopt};
use parking_lot::Mutex;
use pillarbox_net::dial::tcp_socket;
use tokio::net::TcpListener;
use tracing::{info, warn};

use super::admit;
pub use super::seat::Seat;
use crate::config::ListenerConfig;
use crate::node::{Listener, Node};

/// The kernel cuts this down to `net.core.somaxconn`.
const BACKLOG: u32 = 65_535;
/// Kept from clients: the store stops if it cannot open a file.
const RESERVED_FILES: u64 = 1024;
const RETRY: Duration = Duration::from_millis(50);
/// How long a client that is over a limit has to say which protocol it wants to be told in.
const TURN_AWAY_TIME: Duration = Duration::from_secs(2);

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

/// Accepted sockets inherit these options.
pub fn bind(config: &ListenerConfig) -> io::Result<TcpListener> {
    let address = config.address;
    if config.sctp {
        return super::sctp::listen(address, BACKLOG);
    }
    let socket = tcp_socket(address)?;
    if address.is_ipv6() {
        setsockopt(&socket, sockopt::Ipv6V6Only, &false)?;
    }
    socket.set_reuseaddr(true)?;
    // Finds out in about four minutes that a client with no heartbeats has vanished.
    setsockopt(&socket, sockopt::TcpKeepIdle, &120)?;
    setsockopt(&socket, sockopt::TcpKeepInterval, &15)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn accept(node: Arc<Node>, listener: Arc<Mutex<Arc<Listener>>>, socket: TcpListener) {
    let mut failing = false;
    loop {
        let (stream, client) = match socket.accept().await {
            Ok(accepted) => accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            // Out of files or memory. Clients wait in the backlog until that passes.
            Err(error) => {
                if !std::mem::replace(&mut failing, true) {
                    warn!("cannot accept connections on {} for now: {error}", listener.lock().config.address);
                }
                tokio::time::sleep(RETRY).await;
                continue;
            }
        };
        failing = false;
        let current = listener.lock().clone();
        match Seat::take(&node, &current, client) {
            Some(seat) if seat.is_over_a_limit() => {
                drop(tokio::spawn(tokio::time::timeout(TURN_AWAY_TIME, admit::admit(stream, seat))))
            }
            Some(seat) => drop(tokio::spawn(admit::admit(stream, seat))),
            None => {}
        }
    }
}
