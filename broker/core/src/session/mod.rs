//! What one logged-in client does, whatever its protocol. Roles and permissions are checked here and nowhere else.

mod claim;
mod commit_all;
mod consume;
mod declare;
mod own;
mod publish;
mod route_cache;
mod sender;

use std::sync::Arc;
use std::task::Poll;

use ahash::AHashMap;
use pillarbox_message::{Error, Name, Timestamp, refusal};

pub use self::claim::Claim;
pub use self::commit_all::Placed;
pub use self::consume::{ARRIVAL_ARGUMENT, ARRIVAL_HEADER, Deliveries, Delivery, Ending, Fetched};
pub use self::declare::Declared;
pub use self::publish::Prepared;
use crate::access::{Access, User};
use crate::blocked::Blocked;
use crate::connection::{Connection, Endpoint, RateMeter};
use crate::counters::ClientCounters;
use crate::limits::BROKER_USER;
use crate::queue::{Context, DeleteIf, Queue};
use crate::server::{Client, Server};
use crate::shard::{Shard, Tickets, Work};
use crate::storage::Ticket;
use crate::topology::{Topology, Vhost};

/// Publishes and settlements gather until [`Self::flush`]. Flush before any other call, to keep the client's order.
pub struct Session {
    server: Arc<Server>,
    shard: Arc<Shard>,
    connection: Arc<Connection>,
    /// Compared with the current snapshot at the start of each turn. Absent while the connection rests.
    topology: Option<Arc<Topology>>,
    vhost: Arc<Vhost>,
    user: Arc<User>,
    now: Timestamp,
    work: Work,
    routes: publish::Routes,
    subscriptions: consume::Subscriptions,
    exclusive_queues: AHashMap<u64, Arc<Queue>>,
    /// The last change of definitions that this client may be told of.
    definitions_ticket: Ticket,
    tickets: Tickets,
    /// Not yet added to the connection's.
    counters: ClientCounters,
    meter: RateMeter,
    /// A message of this size is granted its room on disk. The disk alarm holds smaller ones back in time.
    granted_from: u64,
}

impl Session {
    /// `user` has logged in.
    pub fn open(client: &Client, user: &Name, vhost: &str, now: Timestamp) -> Result<Self, Error> {
        if &**user == BROKER_USER {
            return Err(refusal!(AccessRefused, "login refused: there is no user ''"));
        }
        Self::open_for(client, user, vhost, now)
    }

    fn open_for(client: &Client, user: &Name, vhost: &str, now: Timestamp) -> Result<Self, Error> {
        client.shard.require_leading()?;
        // Named first, so that a change to the user from here on wakes this connection.
        client.connection.details().user = Some(user.clone());
        let topology = client.shard.topology();
        let (vhost, user) = admit(&topology, user, vhost)?;
        let meter = client.count_for_user(&user.name, now)?;
        client.connection.details().vhost = Some(vhost.name().clone());
        let mut work = Work::default();
        work.effects.connection = Some(client.connection.id());
        Ok(Self {
            server: client.server.clone(),
            shard: client.shard.clone(),
            connection: client.connection.clone(),
            topology: Some(topology),
            vhost,
            user,
            now,
            work,
            routes: Default::default(),
            subscriptions: consume::Subscriptions::new(client),
            exclusive_queues: AHashMap::default(),
            definitions_ticket: Ticket::NONE,
            tickets: Tickets::default(),
            counters: ClientCounters::default(),
            meter,
            granted_from: 0,
        })
    }

    pub fn user(&self) -> &User {
        &self.user
    }

    pub fn vhost(&self) -> &Vhost {
        &self.vhost
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.connection.endpoint
    }

    #[inline]
    pub fn server(&self) -> &Server {
        &self.server
    }

    pub fn shard(&self) -> &Shard {
        &self.shard
    }

    /// Room for one more channel, or for what a protocol has in place of one. Keep it for as long as that lasts.
    pub fn claim_channel(&self) -> Result<Claim, Error> {
        Claim::for_channel(&self.shard, &self.connection)
    }

    /// Starts a turn. An error means that the client has lost its right to be connected.
    pub fn begin(&mut self, now: Timestamp) -> Result<(), Error> {
        self.now = now;
        self.meter.begin(self.shard.limits(), now);
        self.granted_from = if self.shard.backing.storage.pressure().disk_low { 0 } else { publish::LARGE_MESSAGE };
        self.refresh().map_err(|error| refusal!(Forced, "{error}"))
    }

    /// Whether the user's publish rate, or the size of the batch, makes the next message wait. Ask before each one.
    #[inline]
    pub fn throttled(&self) -> Option<Blocked> {
        let is_at_rate = self.counters.received >= self.meter.allowance;
        if is_at_rate || self.work.is_full() {
            std::hint::cold_path();
            return Some(if is_at_rate { Blocked::Rate } else { Blocked::Writing });
        }
        None
    }

    /// Sends on what has gathered. The receipts of messages that a full queue refused are added to `refused`.
    pub fn flush(&mut self, refused: &mut Vec<u64>) -> Tickets {
        self.apply_settlements();
        self.run();
        self.routes.end_batch(&mut self.work);
        refused.append(&mut self.work.effects.refused);
        std::mem::take(&mut self.tickets)
    }

    /// Ends a turn. Everything must have been flushed.
    pub fn end(&mut self) {
        self.subscriptions.report_memory();
        if self.counters != ClientCounters::default() {
            self.meter.charge(self.counters.received, self.now);
            self.connection.details().counters += &std::mem::take(&mut self.counters);
        }
    }

    /// For what only the protocol can count.
    pub fn counters(&mut self) -> &mut ClientCounters {
        &mut self.counters
    }

    /// What must be synced before the client hears that its declares, binds, purges and deletes are done.
    pub fn take_definitions_ticket(&mut self) -> Ticket {
        std::mem::take(&mut self.definitions_ticket)
    }

    /// Wakes the connection when it is ready.
    pub fn poll_synced(&self, ticket: Ticket) -> Poll<Result<(), Error>> {
        self.shard.poll_synced(ticket, self.connection.waker())
    }

    /// Asks for another turn.
    pub fn wake(&self) {
        self.connection.wake();
    }

    /// Gives back caches and spare room. Everything must have been flushed.
    pub fn rest(&mut self) {
        self.topology = None;
        self.vhost = Arc::new(self.vhost.emptied());
        self.routes.clear(&mut self.work);
    }

    /// Cancels the subscriptions and deletes the exclusive queues. Settle every delivery first.
    pub fn close(mut self, now: Timestamp) {
        self.now = now;
        self.cancel_all();
        self.flush(&mut Vec::new());
        for queue in self.exclusive_queues.values() {
            // An error means that it has gone already.
            self.shard.delete_this_queue(queue, DeleteIf::default(), now).ok();
        }
        self.end();
    }

    fn refresh(&mut self) -> Result<(), Error> {
        if self.topology.as_ref().is_some_and(|own| self.shard.topology.is_current(own)) {
            return Ok(());
        }
        let topology = self.shard.topology();
        let (vhost, user) = admit(&topology, &self.user.name, self.vhost.name())?;
        if vhost.id() != self.vhost.id() {
            return Err(refusal!(NotFound, "vhost '{}' was deleted", vhost.name()));
        }
        self.run();
        self.routes.clear(&mut self.work);
        let user_changed = !Arc::ptr_eq(&user, &self.user);
        (self.topology, self.vhost, self.user) = (Some(topology), vhost, user);
        if user_changed {
            self.recheck_subscriptions();
        }
        Ok(())
    }

    fn run(&mut self) {
        self.send_together();
        let tickets = self.work.run(&self.shard, self.now);
        self.tickets.messages = self.tickets.messages.max(tickets.messages);
        self.tickets.everything = self.tickets.everything.max(tickets.everything);
    }

    fn context(&mut self) -> Context<'_> {
        self.work.context(&self.shard, self.now)
    }

    fn require(&self, access: Access, kind: &str, name: &str) -> Result<(), Error> {
        let name = if name.is_empty() && kind == "exchange" { "amq.default" } else { name };
        let (vhost, user) = (self.vhost.name(), &self.user.name);
        if self.user.may(access, vhost, name) {
            return Ok(());
        }
        Err(refusal!(
            AccessRefused,
            "{} access to {kind} '{name}' in vhost '{vhost}' refused for user '{user}'",
            access.name()
        ))
    }

    /// Finds a queue that this connection may use.
    fn usable_queue(&self, name: &str) -> Result<Arc<Queue>, Error> {
        let queue = self.vhost.queue(name)?;
        if queue.owner().is_some_and(|owner| owner != self.connection.id()) {
            return Err(queue.locked());
        }
        Ok(queue.clone())
    }

    fn topic_refused(&self, access: Access, exchange: &str, key: &[u8]) -> Error {
        let (access, key, vhost, user) =
            (access.name(), String::from_utf8_lossy(key), self.vhost.name(), &self.user.name);
        refusal!(
            AccessRefused,
            "{access} access to topic '{key}' in exchange '{exchange}' in vhost '{vhost}' refused for user '{user}'"
        )
    }
}

fn admit(topology: &Topology, user: &str, vhost: &str) -> Result<(Arc<Vhost>, Arc<User>), Error> {
    if user == BROKER_USER {
        return own::admit_broker(topology, vhost);
    }
    let account = topology.user(user).ok_or_else(|| refusal!(AccessRefused, "user '{user}' was deleted"))?;
    let opened = topology.vhost(vhost).map_err(|_| refusal!(NotFound, "vhost {vhost} not found"))?;
    if !account.permissions.contains_key(vhost) {
        return Err(refusal!(AccessRefused, "access to vhost '{vhost}' refused for user '{user}'"));
    }
    Ok((opened.clone(), account.clone()))
}
