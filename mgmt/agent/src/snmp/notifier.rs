//! Sends notifications to one target, in order, on a thread of its own: a dead target holds up no other.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use pillarbox_control::Escaped;
use pillarbox_control::api::TrapTarget;
use pillarbox_snmp::{Credentials, Inform, MAX_MESSAGE, Notification, Progress};
use tracing::warn;

use crate::mib::Agent;

/// The most notifications that wait for one target.
const BACKLOG: usize = 1000;
/// The seconds given to each try. They also cover a network that comes up after the agent.
const TRIES: [u64; 6] = [1, 2, 4, 8, 15, 30];
/// In one try: discovery, learning the time, and the inform itself.
const ROUND_TRIPS: usize = 3;

pub struct Notifier {
    address: String,
    queue: mpsc::SyncSender<Notification>,
    wanted: Arc<AtomicBool>,
}

impl Notifier {
    pub fn start(agent: &Arc<Agent>, target: &TrapTarget, credentials: Option<Credentials>) -> anyhow::Result<Self> {
        let (queue, waiting) = mpsc::sync_channel(BACKLOG);
        let sender = Sender {
            agent: agent.clone(),
            destination: target.host_and_port().context("that is not an address")?,
            credentials: credentials.context("it has no known user or community")?,
            inform: target.inform,
            wanted: Arc::new(AtomicBool::new(true)),
        };
        let notifier = Self { address: target.address.clone(), queue, wanted: sender.wanted.clone() };
        let work = move || waiting.iter().for_each(|notification| sender.deliver(&notification));
        std::thread::Builder::new().name("notify".into()).spawn(work)?;
        Ok(notifier)
    }

    pub fn send(&self, notification: Notification) {
        if self.queue.try_send(notification).is_err() {
            warn!("dropped a notification: {BACKLOG} are waiting for {}", Escaped(&self.address));
        }
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        self.wanted.store(false, Ordering::Relaxed);
    }
}

struct Sender {
    agent: Arc<Agent>,
    destination: (String, u16),
    credentials: Credentials,
    inform: bool,
    wanted: Arc<AtomicBool>,
}

impl Sender {
    fn deliver(&self, notification: &Notification) {
        let mut inform = self.inform.then(|| Inform::new(&self.agent.engine, notification, &self.credentials));
        let mut socket = None;
        for (tried, seconds) in (1..).zip(TRIES) {
            if !self.wanted.load(Ordering::Relaxed) {
                return;
            }
            let deadline = Instant::now() + Duration::from_secs(seconds);
            let outcome = self.open(&mut socket).and_then(|(socket, peer)| match &mut inform {
                Some(inform) => self.exchange(socket, peer, inform, deadline),
                None => {
                    socket
                        .send_to(&self.agent.engine.trap(notification, &self.credentials, self.agent.uptime()), peer)?;
                    Ok(())
                }
            });
            let Err(error) = outcome else { return };
            if tried == TRIES.len() {
                warn!("gave up on a notification to {}, port {}: {error:#}", self.destination.0, self.destination.1);
            }
            std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
        }
    }

    /// One socket serves all the tries, so that a late acknowledgement still counts.
    fn open<'a>(&self, opened: &'a mut Option<(UdpSocket, SocketAddr)>) -> anyhow::Result<(&'a UdpSocket, SocketAddr)> {
        let (socket, peer) = match opened.take() {
            Some(open) => open,
            None => {
                // Most receivers listen on IPv4 alone, whatever their name resolves to.
                let addresses = self.destination.to_socket_addrs()?;
                let peer = addresses.min_by_key(SocketAddr::is_ipv6).context("its name has no address")?;
                let any: IpAddr =
                    if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
                (UdpSocket::bind((any, 0))?, peer)
            }
        };
        Ok((&opened.insert((socket, peer)).0, peer))
    }

    fn exchange(
        &self,
        socket: &UdpSocket,
        peer: SocketAddr,
        inform: &mut Inform<'_>,
        deadline: Instant,
    ) -> anyhow::Result<()> {
        let mut buffer = vec![0; MAX_MESSAGE];
        for _ in 0..ROUND_TRIPS {
            socket.send_to(&inform.datagram(self.agent.uptime()), peer)?;
            loop {
                let left = deadline.saturating_duration_since(Instant::now());
                let received = socket.set_read_timeout(Some(left)).and_then(|()| socket.recv(&mut buffer));
                let length = received.ok().context("it was not acknowledged")?;
                match inform.receive(&buffer[..length], self.agent.uptime()) {
                    Progress::Acknowledged => return Ok(()),
                    Progress::Refused(reason) => bail!("the receiver reported {reason:?}"),
                    Progress::Learned => break,
                    Progress::Ignored => {}
                }
            }
        }
        bail!("the receiver's identity or time keeps changing")
    }
}
