//! The replication port, and connections to other members' ports.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::socket::{setsockopt, sockopt};
use pillarbox_cluster::{Stream, Task};
use pillarbox_control::Escaped;
use rustls::ClientConfig;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::{TlsAcceptor, TlsConnector, client, server};
use tracing::{info, warn};

use crate::cluster::Cluster;
use crate::join::answer;
use crate::tls::{self, MemberTls};

const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
/// Connections that have yet to prove anything. One address cannot take all the places.
const MAX_UNVERIFIED: usize = 256;
const MAX_UNVERIFIED_PER_ADDRESS: usize = 32;
/// At most one refusal is logged in this time.
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// `early` allows an address that the machine has yet to get.
pub fn bind(address: &str, listen: Option<SocketAddr>, early: bool) -> Result<TcpListener> {
    let port = address.rsplit(':').next().and_then(|port| port.parse().ok()).unwrap_or(0);
    let own = listen.or(address.parse().ok()).unwrap_or((Ipv4Addr::UNSPECIFIED, port).into());
    let bind = || {
        let socket = if own.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        // Ends the connections of a member that lost its power.
        setsockopt(&socket, sockopt::TcpKeepIdle, &20)?;
        setsockopt(&socket, sockopt::TcpKeepInterval, &5)?;
        setsockopt(&socket, sockopt::IpFreebind, &early)?;
        socket.bind(own)?;
        socket.listen(1024)
    };
    bind().with_context(|| format!("cannot listen on {own} for replication"))
}

/// Fails unless this machine has the address, and the port is free.
pub fn check_free(address: &str) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    runtime.block_on(async { bind(address, None, false).map(drop) })
}

pub async fn accept(cluster: Arc<Cluster>, listener: TcpListener) {
    listener.local_addr().iter().for_each(|address| info!("listening on {address} for replication"));
    // Each of them holds a clone of its address's entry.
    let mut unverified: HashMap<IpAddr, Arc<()>> = HashMap::new();
    let logged = Arc::new(parking_lot::Mutex::new(None::<Instant>));
    loop {
        let Ok((socket, from)) = listener.accept().await else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        unverified.retain(|_, counted| Arc::strong_count(counted) > 1);
        let all: usize = unverified.values().map(|counted| Arc::strong_count(counted) - 1).sum();
        let counted = unverified.entry(from.ip()).or_default();
        if all >= MAX_UNVERIFIED || Arc::strong_count(counted) > MAX_UNVERIFIED_PER_ADDRESS {
            continue;
        }
        let (cluster, counted, logged) = (cluster.clone(), counted.clone(), logged.clone());
        tokio::spawn(async move {
            let admitted = admit(&cluster, socket).await;
            drop(counted);
            match admitted {
                Ok(Some((name, stream))) => cluster.member.serve(name, stream).await,
                Ok(None) => {}
                Err(error) => {
                    let mut logged = logged.lock();
                    if logged.is_none_or(|last| last.elapsed() > LOG_PERIOD) {
                        *logged = Some(Instant::now());
                        warn!("refused {from} on the replication port: {}", Escaped(format!("{error:#}")));
                    }
                }
            }
        });
    }
}

/// `None` for a broker that came to join, and has had its answer.
async fn admit(cluster: &Cluster, socket: TcpStream) -> Result<Option<(String, server::TlsStream<TcpStream>)>> {
    socket.set_nodelay(true)?;
    let handshake = TlsAcceptor::from(cluster.member_tls.current().server).accept(socket);
    let stream = timeout(HANDSHAKE_TIME, handshake).await.context("no TLS handshake in time")??;
    let connection = stream.get_ref().1;
    if connection.alpn_protocol() == Some(tls::JOIN_PROTOCOL) {
        return answer(cluster, stream).await.map(|()| None);
    }
    let name = tls::peer_name(connection).context("it shows no member's certificate")?;
    // The operator's authority signs for other servers too.
    let is_listed = || cluster.member.view().report.members.iter().any(|member| member.name == name);
    let is_member = !cluster.is_configured() || cluster.member.setup().known.contains_key(&name) || is_listed();
    ensure!(is_member, "its certificate is for {name}, which is not a member");
    Ok(Some((name, stream)))
}

pub async fn connect(
    address: &str,
    tls: impl FnOnce() -> Arc<ClientConfig>,
) -> io::Result<client::TlsStream<TcpStream>> {
    let socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    let server = socket.peer_addr()?.ip().into();
    TlsConnector::from(tls()).connect(server, socket).await
}

pub struct Dialer(pub Arc<MemberTls>);

impl pillarbox_cluster::Dialer for Dialer {
    fn dial(&self, name: &str, address: &str) -> Task<Box<dyn Stream>> {
        let (member_tls, name, address) = (self.0.clone(), name.to_owned(), address.to_owned());
        Box::pin(async move {
            let stream = connect(&address, || member_tls.current().client).await?;
            if tls::peer_name(stream.get_ref().1).as_ref() != Some(&name) {
                return Err(io::Error::other(format!("the certificate at {address} is not that of {name}")));
            }
            Ok(Box::new(stream) as Box<dyn Stream>)
        })
    }
}
