//! Which of this machine's addresses its clients connect to, and so which network is theirs.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use pillarbox_core::Connection;
use pillarbox_net::ListenerConfig;

/// The address that has had the most clients at once, as clients leave one whose network has failed.
#[derive(Default)]
pub(crate) struct Entrance(Option<(usize, SocketAddr)>);

impl Entrance {
    /// A health check does not log in, and a client on this machine needs no network.
    pub fn count(&mut self, connections: &[Arc<Connection>]) {
        let mut counts = BTreeMap::<IpAddr, (usize, SocketAddr)>::new();
        for connection in connections.iter().filter(|connection| connection.details().user.is_some()) {
            let Some(own) = connection.peer.entrance else { continue };
            let own = SocketAddr::new(own.ip().to_canonical(), own.port());
            if own.ip() != connection.peer.address.ip() && !own.ip().is_loopback() {
                counts.entry(own.ip()).or_insert((0, own)).0 += 1;
            }
        }
        self.0 = self.0.max(counts.into_values().max());
    }

    pub fn find(&self, floating_address: Option<IpAddr>, listeners: &[ListenerConfig]) -> Option<SocketAddr> {
        let mut addresses = listeners.iter().map(|listener| listener.address).filter(|it| !it.ip().is_loopback());
        match (floating_address, self.0) {
            (Some(floating), _) => Some(SocketAddr::new(floating, addresses.next()?.port())),
            (None, Some((_, busiest))) => Some(busiest),
            (None, None) => addresses.find(|address| !address.ip().is_unspecified()),
        }
    }
}
