//! Who may connect: the counts of connections by address, and of those that have not logged in.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;

use super::accounts::Accounts;
use super::guesses::Guesses;
use super::share::Finishing;
use crate::error::refusal;
use crate::{Broker, Client, ConnectionId, Error, Timestamp};

/// A protocol with a deadline of its own gets to say so first.
const GRACE: Duration = Duration::from_millis(500);
/// How long a connection that is over a limit has to try a login, and hear why it fails.
const TURN_AWAY_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Gate {
    pub accounts: Accounts,
    pub guesses: Guesses,
    pub finishing: Finishing,
    sockets: Arc<Mutex<Sockets>>,
    /// When each recent connection must have logged in.
    due: Mutex<BTreeSet<(Timestamp, ConnectionId)>>,
}

#[derive(Default)]
struct Sockets {
    by_address: HashMap<IpAddr, Count>,
    pending: usize,
}

#[derive(Clone, Copy, Default)]
struct Count {
    open: usize,
    pending: usize,
}

/// A socket's place in the counts, from its accept until this is dropped.
pub struct Admission {
    sockets: Arc<Mutex<Sockets>>,
    address: IpAddr,
    pending: AtomicBool,
}

impl Broker {
    /// Counts a new socket, or names the limit that it is over. [`Client::admitted`] joins it to its connection.
    pub fn admit(&self, address: IpAddr) -> Result<Arc<Admission>, Error> {
        let limits = self.limits();
        let mut sockets = self.gate.sockets.lock();
        let own = sockets.by_address.get(&address).copied().unwrap_or_default();
        if own.open >= limits.connections_per_address {
            let limit = limits.connections_per_address;
            return Err(refusal!(LimitReached, "the limit of {limit} connections from {address} has been reached"));
        }
        // One address gets half, so that it cannot keep the others from logging in.
        let (limit, share) = (limits.pending_connections, limits.pending_connections.div_ceil(2));
        if own.pending >= share {
            let what = format_args!("connections from {address} that have not logged in");
            return Err(refusal!(LimitReached, "the limit of {share} {what} has been reached"));
        }
        if sockets.pending >= limit {
            let what = "connections that have not logged in";
            return Err(refusal!(LimitReached, "the limit of {limit} {what} has been reached"));
        }
        sockets.by_address.insert(address, Count { open: own.open + 1, pending: own.pending + 1 });
        sockets.pending += 1;
        Ok(Arc::new(Admission { sockets: self.gate.sockets.clone(), address, pending: AtomicBool::new(true) }))
    }

    /// Closes connections that are late with their login, and forgets old failed logins. Call it about once a second.
    pub fn review_logins(&self, now: Timestamp) {
        self.gate.guesses.age(now);
        let late = {
            let mut due = self.gate.due.lock();
            let later = due.split_off(&(now, ConnectionId::MAX));
            std::mem::replace(&mut *due, later)
        };
        for connection in late.into_iter().filter_map(|(_, id)| self.connection(id)) {
            match connection.admission.get() {
                Some(Ok(admission)) if admission.pending.load(Relaxed) => connection.close("no login in time"),
                Some(Err(refusal)) => connection.close(&refusal.text),
                _ => {}
            }
        }
    }
}

impl Client {
    /// The socket stops counting as pending once a session opens, which must be within the handshake's time.
    /// With an error, no session opens, and the connection is soon closed.
    pub fn admitted(&self, admission: Result<Arc<Admission>, Error>) {
        let connection = &self.connection;
        let is_known = connection.peer.certificate_user.is_some() || connection.endpoint.text_user.is_some();
        let patience = match connection.admission.get_or_init(|| admission) {
            // It needs no login, and may stay silent.
            Ok(admission) if is_known => return admission.logged_in(),
            Ok(_) => self.broker.limits().handshake_timeout + GRACE,
            Err(_) => TURN_AWAY_TIME,
        };
        self.broker.gate.due.lock().insert((connection.opened + patience, connection.id()));
    }
}

impl Admission {
    pub(crate) fn logged_in(&self) {
        if self.pending.swap(false, Relaxed) {
            let mut sockets = self.sockets.lock();
            sockets.pending -= 1;
            sockets.by_address.entry(self.address).and_modify(|count| count.pending -= 1);
        }
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.logged_in();
        let by_address = &mut self.sockets.lock().by_address;
        let count = by_address.get_mut(&self.address).expect("an admitted socket is counted");
        count.open -= 1;
        if count.open == 0 {
            by_address.remove(&self.address);
        }
    }
}
