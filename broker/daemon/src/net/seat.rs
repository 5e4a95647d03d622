//! An accepted socket's place in the counts of connections, and the certificate that it showed.

use std::net::SocketAddr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};
use std::task::Waker;

use pillarbox_core::{Admission, Client, Error, ErrorKind, Name, Peer, Timestamp};
use pillarbox_net::SHUTDOWN_REASON;
use pillarbox_pki::{ClientChain, Watched};
use rustls::pki_types::CertificateDer;

use super::log;
use crate::node::{Listener, Node};

/// How many clients that are over a limit may be hearing so at once. Any more are closed without a word.
const MAX_TURNED_AWAY: u64 = 32;

pub struct Seat {
    pub node: Arc<Node>,
    pub listener: Arc<Listener>,
    pub client: SocketAddr,
    /// With an error the client gets as far as its login, as only its protocol can tell it why.
    admission: Result<Arc<Admission>, Error>,
    chain: Option<ClientChain>,
    watched: OnceLock<Watched>,
}

impl Seat {
    /// Applies every limit on connections.
    pub fn take(node: &Arc<Node>, listener: &Arc<Listener>, client: SocketAddr) -> Option<Self> {
        let client = SocketAddr::new(client.ip().to_canonical(), client.port());
        let (ports, limit) = (&node.ports, node.ports.limit.load(Relaxed));
        let admission = node.server.admit(client.ip()).and_then(|admission| {
            let seated = ports.seated.fetch_update(SeqCst, SeqCst, |count| (count < limit).then_some(count + 1));
            let full = |_| format!("the limit of {limit} connections has been reached");
            seated.map(|_| admission).map_err(full).map_err(|why| Error::new(ErrorKind::LimitReached, why))
        });
        let mut has_room = true;
        match &admission {
            Ok(_) => {
                listener.connections.fetch_add(1, SeqCst);
                listener.accepted.fetch_add(1, Relaxed);
            }
            Err(why) => {
                listener.refused.fetch_add(1, Relaxed);
                log::closed(client, listener.endpoint.port, why);
                has_room = ports.turned_away.fetch_add(1, SeqCst) < MAX_TURNED_AWAY;
            }
        }
        let (node, listener) = (node.clone(), listener.clone());
        Some(Self { node, listener, client, admission, chain: None, watched: OnceLock::new() }).filter(|_| has_room)
    }

    pub fn is_over_a_limit(&self) -> bool {
        self.admission.is_err()
    }

    pub fn refuse(&self, why: impl std::fmt::Display) {
        if !self.is_over_a_limit() {
            self.listener.refused.fetch_add(1, Relaxed);
            log::closed(self.client, self.listener.endpoint.port, why);
        }
    }

    /// Gives the user whom a verified chain names.
    pub fn accept_certificate(&mut self, chain: &[CertificateDer<'_>]) -> Result<Option<Name>, &'static str> {
        self.chain = self.node.certificates.accept(chain)?;
        Ok(self.chain.as_ref().and_then(|chain| chain.user.as_deref()).map(Into::into))
    }

    /// Makes the client known to the broker.
    pub fn connect(&self, peer: Peer, waker: Waker, opened: Timestamp) -> Client {
        let client = self.node.server.connect(self.listener.endpoint.clone(), peer, waker, opened);
        let connection = client.connection();
        client.admitted(self.admission.clone());
        if let Some(chain) = &self.chain {
            self.watched.get_or_init(|| self.node.certificates.watch(connection, chain.clone()));
        }
        if !self.node.is_serving() {
            connection.close(SHUTDOWN_REASON);
        }
        client
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if self.is_over_a_limit() {
            self.node.ports.turned_away.fetch_sub(1, SeqCst);
        } else {
            self.listener.connections.fetch_sub(1, SeqCst);
            self.node.ports.seated.fetch_sub(1, SeqCst);
        }
    }
}
