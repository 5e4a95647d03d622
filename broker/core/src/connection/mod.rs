//! A client's connection as the broker sees it: where it came from, and a mailbox for its task.

mod login;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::task::Waker;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::access::{Place, Share};
use crate::error::refusal;
use crate::{Admission, Broker, ClientCounters, Error, Name, SubscriptionKey, Table, Timestamp};

pub type ConnectionId = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Producer,
    Consumer,
    #[default]
    Both,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Producer => "producer",
            Self::Consumer => "consumer",
            Self::Both => "both",
        }
    }
}

/// A listener's rules.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub role: Role,
    /// Whether a producer may declare and bind.
    pub declare: bool,
    /// Who a text client is, if it shows no certificate and does not log in.
    pub text_user: Option<Name>,
    pub port: u16,
    /// The port that a refusal sends the client to: one that allows what this one does not.
    pub other_port: Option<u16>,
}

impl Endpoint {
    /// Refuses an action that needs another role, and says where to go.
    pub fn require(&self, role: Role, action: &str) -> Result<(), Error> {
        if self.role == role || self.role == Role::Both { Ok(()) } else { Err(self.wrong_port(role, action)) }
    }

    pub(crate) fn require_declare(&self, action: &str) -> Result<(), Error> {
        if self.role != Role::Producer || self.declare { Ok(()) } else { Err(self.wrong_port(Role::Consumer, action)) }
    }

    fn wrong_port(&self, wanted: Role, action: &str) -> Error {
        let number = self.other_port.map(|port| format!(" ({port})")).unwrap_or_default();
        refusal!(WrongPort, "cannot {action} on the {} port; use the {} port{number}", self.role.name(), wanted.name())
    }
}

/// What the transport learnt about a client.
#[derive(Clone, Debug)]
pub struct Peer {
    pub address: SocketAddr,
    /// The TLS version, such as `TLSv1.3`.
    pub tls: Option<String>,
    /// The common name of a verified client certificate.
    pub certificate_user: Option<Name>,
}

/// What an administrator can see of a connection.
#[derive(Clone, Debug, Default)]
pub struct ConnectionDetails {
    pub protocol: &'static str,
    /// Absent until the client has logged in.
    pub user: Option<Name>,
    pub vhost: Option<Name>,
    /// What the client said of itself.
    pub client_properties: Table,
    pub heartbeat_seconds: u16,
    /// It has published, and is not being read until an alarm clears.
    pub blocked: bool,
    pub channels: BTreeMap<u16, ChannelDetails>,
    pub counters: ClientCounters,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChannelDetails {
    pub confirming: bool,
    pub transactional: bool,
    pub prefetch: u32,
    pub shared_prefetch: u32,
    pub consumers: usize,
    pub unacknowledged: usize,
    pub unconfirmed: u64,
}

pub struct Connection {
    id: ConnectionId,
    pub endpoint: Arc<Endpoint>,
    pub peer: Peer,
    pub opened: Timestamp,
    waker: Waker,
    mailbox: Mutex<Mailbox>,
    details: Mutex<ConnectionDetails>,
    pub(crate) admission: OnceLock<Result<Arc<Admission>, Error>>,
    place: Mutex<Option<Place>>,
    pub(crate) share: Share,
    /// The sum of its [`crate::Claim`]s.
    pub(crate) claimed: AtomicU64,
}

#[derive(Default)]
struct Mailbox {
    /// Subscriptions that have something to collect.
    ready: Vec<SubscriptionKey>,
    close: Option<Error>,
    login: Option<Result<Name, Error>>,
}

impl Connection {
    pub(crate) fn new(id: ConnectionId, endpoint: Arc<Endpoint>, peer: Peer, waker: Waker, now: Timestamp) -> Self {
        let (mailbox, details, admission, place, share, claimed) = Default::default();
        Self { id, endpoint, peer, opened: now, waker, mailbox, details, admission, place, share, claimed }
    }

    pub fn id(&self) -> ConnectionId {
        self.id
    }

    /// Hold it only for a moment.
    pub fn details(&self) -> MutexGuard<'_, ConnectionDetails> {
        self.details.lock()
    }

    pub fn count_bytes(&self, received: u64, sent: u64) {
        let counters = &mut self.details().counters;
        counters.bytes_in += received;
        counters.bytes_out += sent;
    }

    /// Asks the connection's task to tell its client why, and to close.
    pub fn close(&self, reason: &str) {
        self.mailbox.lock().close = Some(refusal!(Forced, "{reason}"));
        self.wake();
    }

    pub(crate) fn waker(&self) -> &Waker {
        &self.waker
    }

    pub(crate) fn wake(&self) {
        self.waker.wake_by_ref();
    }

    pub(crate) fn notify(&self, subscription: SubscriptionKey) {
        let mut mailbox = self.mailbox.lock();
        mailbox.ready.push(subscription);
        // The task empties the list each time it runs, so only the first entry needs to wake it.
        if mailbox.ready.len() == 1 {
            drop(mailbox);
            self.wake();
        }
    }

    pub(crate) fn collect_ready(&self, into: &mut impl Extend<SubscriptionKey>) {
        into.extend(self.mailbox.lock().ready.drain(..));
    }
}

/// A protocol's handle on its connection. The connection is listed until this is dropped.
pub struct Client {
    pub(crate) broker: Arc<Broker>,
    pub(crate) connection: Arc<Connection>,
}

impl Client {
    pub fn broker(&self) -> &Arc<Broker> {
        &self.broker
    }

    pub fn connection(&self) -> &Arc<Connection> {
        &self.connection
    }

    /// Why the broker wants this connection closed, if it does.
    pub fn close_requested(&self) -> Option<Error> {
        self.connection.mailbox.lock().close.take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.connection.place.lock().take();
        self.broker.forget_connection(&self.connection);
    }
}
