//! The broker: what every connection shares.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::Waker;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use parking_lot::{Mutex, RwLock};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::access::Gate;
use crate::chores::Chores;
use crate::dead_letter::Postponed;
use crate::limits::CurrentLimits;
use crate::memory::{Budget, Use};
use crate::shared_body::SharedBodies;
use crate::time::Calendar;
use crate::topology::Published;
use crate::work::{Context, Work};
use crate::{
    Client, ClientCounters, Codec, Connection, ConnectionId, DeleteIf, Draft, Endpoint, Envelope, Error, Format,
    Limits, Message, Parts, Peer, Properties, Queue, QueueCounters, Recovered, Reservation, Storage, Ticket, Timestamp,
    Topology, recovery,
};

/// What the broker needs from the program around it.
pub struct Host {
    pub limits: Limits,
    pub storage: Arc<dyn Storage>,
    /// The first one encodes properties for messages that came with none.
    pub codecs: Vec<&'static dyn Codec>,
    pub offload: Box<dyn Offload>,
    /// For generated names and salts, so it must be secret.
    pub seed: [u8; 32],
}

/// Runs slow jobs away from the threads that serve clients.
pub trait Offload: Send + Sync {
    fn run(&self, job: Box<dyn FnOnce() + Send>);
}

/// Why producers must wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocked {
    /// The disk is catching up. This passes in milliseconds, so clients are not told.
    Writing,
    Memory,
    Disk,
    StoreFailed,
    /// The user is at its publish rate. Clients are slowed, and not told.
    Rate,
}

impl Blocked {
    /// What to tell the client, if anything.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Writing | Self::Rate => None,
            Self::Memory => Some("low on memory"),
            Self::Disk => Some("low on disk"),
            Self::StoreFailed => Some("the store has failed"),
        }
    }

    /// When to look again.
    pub fn retry_at(self, now: Timestamp) -> Timestamp {
        now + std::time::Duration::from_millis(if self == Self::Writing { 2 } else { 25 })
    }
}

pub struct Broker {
    limits: CurrentLimits,
    pub(crate) gate: Gate,
    pub(crate) storage: Arc<dyn Storage>,
    pub(crate) codecs: Vec<&'static dyn Codec>,
    offload: Box<dyn Offload>,
    pub(crate) budget: Arc<Budget>,
    /// The sum of every [`crate::Claim`].
    pub(crate) claimed: Arc<AtomicU64>,
    pub(crate) bodies: Arc<SharedBodies>,
    /// The sum of every [`crate::disk_room::DiskGrant`].
    pub(crate) disk_granted: Arc<AtomicU64>,
    /// The bytes of definitions that were stored though there was no room.
    pub(crate) reserve_taken: AtomicU64,
    /// Read during an append that refers to a queue's messages, so that the journal does not drop the queue first.
    pub(crate) dropping: RwLock<()>,
    /// Held through each step of a move, so that two do not count on the same room in a queue.
    pub(crate) moving: Mutex<()>,
    pub(crate) chores: Chores,
    pub(crate) postponed: Postponed,
    pub(crate) topology: Published,
    /// Held through each edit. It keeps the ticket of the last one that reached the journal.
    editing: Mutex<Ticket>,
    pub(crate) connections: Mutex<Connections>,
    /// The counts of deleted queues, so that totals never fall.
    pub(crate) retired_queues: Mutex<QueueCounters>,
    pub(crate) parameter_watcher: Mutex<Option<Waker>>,
    pub(crate) definitions_watcher: Mutex<Option<Waker>>,
    random: Mutex<StdRng>,
    stopping: AtomicBool,
    calendar: Calendar,
}

#[derive(Default)]
pub(crate) struct Connections {
    pub open: BTreeMap<ConnectionId, Arc<Connection>>,
    pub opened: u64,
    pub retired: ClientCounters,
}

impl Broker {
    pub fn new(host: Host, recovered: Recovered, now: Timestamp) -> Result<Arc<Self>, Error> {
        assert!(!host.codecs.is_empty(), "a broker needs a codec");
        let budget = Arc::new(Budget::new(host.limits.memory));
        let broker = Arc::new(Self {
            bodies: SharedBodies::new(host.storage.clone(), budget.clone()),
            budget,
            limits: CurrentLimits::new(host.limits),
            gate: Gate::default(),
            storage: host.storage,
            codecs: host.codecs,
            offload: host.offload,
            claimed: Arc::default(),
            disk_granted: Arc::default(),
            reserve_taken: AtomicU64::new(0),
            dropping: RwLock::default(),
            moving: Mutex::default(),
            chores: Chores::default(),
            postponed: Postponed::default(),
            topology: Published::default(),
            editing: Mutex::default(),
            connections: Mutex::default(),
            retired_queues: Mutex::default(),
            parameter_watcher: Mutex::default(),
            definitions_watcher: Mutex::default(),
            random: Mutex::new(StdRng::from_seed(host.seed)),
            stopping: AtomicBool::new(false),
            calendar: Calendar::default(),
        });
        recovery::recover(&broker, recovered, now)?;
        Ok(broker)
    }

    #[inline]
    pub fn limits(&self) -> &Limits {
        self.limits.get()
    }

    #[inline]
    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    /// For what clients ask from now on. `memory` stays as it is.
    pub fn set_limits(&self, limits: &Limits) -> Result<(), Error> {
        self.limits.set(&Limits { memory: self.limits().memory, ..limits.clone() })
    }

    /// Every definition as it is now. The snapshot never changes.
    pub fn topology(&self) -> Arc<Topology> {
        self.topology.load()
    }

    /// Changes definitions, all or none. Wait for the ticket before telling anyone that it is done.
    pub fn edit<T>(
        &self,
        now: Timestamp,
        change: impl FnOnce(&mut Draft<'_>) -> Result<T, Error>,
    ) -> Result<(T, Ticket), Error> {
        self.edit_draft(false, now, change)
    }

    /// Admits a connection whose task `waker` wakes.
    pub fn connect(self: &Arc<Self>, endpoint: Arc<Endpoint>, peer: Peer, waker: Waker, now: Timestamp) -> Client {
        let mut connections = self.connections.lock();
        connections.opened += 1;
        let connection = Arc::new(Connection::new(connections.opened, endpoint, peer, waker, now));
        connections.open.insert(connection.id(), connection.clone());
        Client { broker: self.clone(), connection }
    }

    /// Oldest first.
    pub fn connections(&self) -> Vec<Arc<Connection>> {
        self.connections.lock().open.values().cloned().collect()
    }

    pub fn connection(&self, id: ConnectionId) -> Option<Arc<Connection>> {
        self.connections.lock().open.get(&id).cloned()
    }

    pub fn close_connections(&self, reason: &str) {
        self.connections().iter().for_each(|connection| connection.close(reason));
    }

    /// Call it before ending connections for a stop. Their consumers have not chosen to go, so no backlog goes too.
    pub fn begin_stopping(&self) {
        self.stopping.store(true, Relaxed);
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    /// Records which messages were never delivered. Call it after the last connection has gone, and then close
    /// the store cleanly.
    pub fn stop(&self, now: Timestamp) {
        self.with_work(now, |cx| self.topology().queues().for_each(|queue| queue.record_deliveries(cx)));
    }

    /// A claim on the memory budget for a connection's buffers.
    pub fn reservation(&self) -> Reservation {
        Reservation::new(self.budget.clone(), Use::General)
    }

    /// Whether queues have to spill.
    pub fn is_short_of_memory(&self) -> bool {
        self.budget.is_spilling()
    }

    pub fn blocked(&self) -> Option<Blocked> {
        let pressure = self.storage.pressure();
        if pressure.failed {
            Some(Blocked::StoreFailed)
        } else if pressure.disk_low {
            Some(Blocked::Disk)
        } else if self.budget.is_exhausted() {
            Some(Blocked::Memory)
        } else {
            (pressure.unwritten_bytes > self.max_unwritten()).then_some(Blocked::Writing)
        }
    }

    /// Decodes a message's properties, whichever protocol brought it.
    pub fn properties(&self, message: &Message) -> Properties {
        let codec = self.codec(message.format());
        codec.and_then(|codec| codec.decode(message.properties())).unwrap_or_else(|| Properties {
            delivery_mode: message.is_persistent().then_some(Properties::PERSISTENT),
            ..Properties::default()
        })
    }

    /// Makes a message like `parts`, but with these properties, in the envelope's format if it has one.
    pub fn compose(&self, mut envelope: Envelope, parts: Parts<'_>, properties: &Properties) -> Message {
        let codec = self.codec(envelope.format).unwrap_or(self.codecs[0]);
        let is_own = std::mem::replace(&mut envelope.format, codec.format()) == codec.format();
        let is_revision = is_own && !parts.properties.is_empty();
        let encoded = if is_revision { codec.revise(parts.properties, properties) } else { codec.encode(properties) };
        Message::from_parts(envelope, Parts { properties: &encoded, ..parts })
    }

    /// [`Self::compose`] for a message with the body of `old`, which is not copied if it is shared.
    pub(crate) fn revise(
        &self,
        old: &Message,
        envelope: Envelope,
        parts: Parts<'_>,
        properties: &Properties,
    ) -> Message {
        match old.shared_body() {
            None => self.compose(envelope, parts, properties),
            Some(body) => {
                self.compose(envelope, Parts { body: &[], ..parts }, properties).with_shared_body(body.clone())
            }
        }
    }

    pub fn random_bytes(&self) -> [u8; 16] {
        self.random.lock().random()
    }

    /// A name that nobody can guess.
    pub fn random_name(&self, prefix: &str) -> String {
        format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(self.random_bytes()))
    }

    /// What may wait in memory for the disk.
    pub(crate) fn max_unwritten(&self) -> u64 {
        (self.limits().memory / 16).min(32 << 20)
    }

    /// Whether what waits for the disk is itself a threat to the memory limit.
    pub(crate) fn is_far_behind(&self) -> bool {
        self.storage.pressure().unwritten_bytes > self.limits().memory / 4
    }

    /// Acts on queues from outside any session.
    pub(crate) fn with_work<T>(&self, now: Timestamp, act: impl FnOnce(&mut Context<'_>) -> T) -> (T, Ticket) {
        let mut work = Work::default();
        let result = act(&mut work.context(self, now));
        (result, work.run(self, now).everything)
    }

    /// Like [`Self::edit`] and far cheaper, for a `step` that ends with its one declare, bind, unbind or delete.
    pub(crate) fn edit_one<T>(
        &self,
        now: Timestamp,
        step: impl FnOnce(&mut Draft<'_>) -> Result<T, Error>,
    ) -> Result<(T, Ticket), Error> {
        self.edit_draft(true, now, step)
    }

    /// Deletes a queue, but not another that has since taken its name.
    pub(crate) fn delete_this_queue(&self, queue: &Queue, conditions: DeleteIf, now: Timestamp) -> Result<(), Error> {
        let deleted = self.edit_one(now, |draft| {
            let current = draft.topology().vhost(queue.vhost())?.find_queue(queue.name());
            current.filter(|current| current.id() == queue.id()).ok_or_else(|| queue.not_found())?;
            draft.delete_queue(queue.vhost(), queue.name(), conditions)
        });
        deleted.map(drop)
    }

    pub(crate) fn offload(&self, job: Box<dyn FnOnce() + Send>) {
        self.offload.run(job);
    }

    pub(crate) fn forget_connection(&self, connection: &Connection) {
        let mut connections = self.connections.lock();
        connections.open.remove(&connection.id());
        connections.retired += &connection.details().counters;
    }

    fn edit_draft<T>(
        &self,
        is_one_step: bool,
        now: Timestamp,
        change: impl FnOnce(&mut Draft<'_>) -> Result<T, Error>,
    ) -> Result<(T, Ticket), Error> {
        let mut last_ticket = self.editing.lock();
        let mut draft = Draft::new(self, now, is_one_step);
        let result = change(&mut draft)?;
        if !is_one_step {
            draft.check_disk_use()?;
        }
        let mut work = Work::default();
        let ticket = draft.commit(&mut last_ticket, &mut work);
        drop(last_ticket);
        work.run(self, now);
        Ok((result, ticket))
    }

    fn codec(&self, format: Format) -> Option<&'static dyn Codec> {
        self.codecs.iter().copied().find(|codec| codec.format() == format)
    }
}
