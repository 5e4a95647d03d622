//! A whole broker in memory, for the tests and fuzz targets of this crate and of the protocols.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::{Mutex, MutexGuard};

use crate::{
    Appended, Broker, Change, Client, Codec, Endpoint, Format, HashAlgorithm, Host, LaneId, Limits, Message, Offload,
    Password, Peer, Permissions, Pressure, Properties, Protocol, Recovered, RecoveredLane, Role, SpillId, Storage,
    StorageError, StoredId, Ticket, Timestamp, User, VhostSpec,
};

/// A journal that syncs when it is told to.
#[derive(Default)]
pub struct FakeStorage(Mutex<FakeDisk>);

#[derive(Default)]
pub struct FakeDisk {
    /// Tickets above this wait. `None` syncs everything at once.
    pub synced_up_to: Option<Ticket>,
    pub pressure: Pressure,
    /// Every append, in order: the first has ticket 1.
    pub log: Vec<Vec<Change>>,
    pub spilled: BTreeMap<SpillId, Vec<u8>>,
    pub records: Vec<Vec<u8>>,
    last_spill: SpillId,
    last_wiped: SpillId,
}

impl FakeStorage {
    pub fn disk(&self) -> MutexGuard<'_, FakeDisk> {
        self.0.lock()
    }

    /// What a store would find in the log. It checks that each removal names live messages and their true size.
    pub fn recovered(&self, clean_stop: bool) -> Recovered {
        let mut definitions = BTreeMap::new();
        let mut lanes: BTreeMap<LaneId, BTreeMap<StoredId, u64>> = BTreeMap::new();
        let (mut marks, mut counts, mut last_id) = (BTreeMap::new(), BTreeMap::new(), 0);
        for change in self.disk().log.iter().flatten().cloned() {
            match change {
                Change::Define { key, value } => drop(definitions.insert(key, value)),
                Change::Forget { key } => drop(definitions.remove(&key)),
                Change::CreateQueue(_) => {}
                Change::DropQueue(queue) => lanes.retain(|lane, _| lane.queue != queue),
                Change::Add { message, lanes: into, .. } => {
                    last_id += 1;
                    for lane in into {
                        lanes.entry(lane).or_default().insert(last_id, message.size());
                    }
                }
                Change::Remove { lane, ids, bytes } => {
                    let Some(live) = lanes.get_mut(&lane) else { continue };
                    assert_eq!(ids.iter().map(|id| live.remove(id)).sum::<Option<u64>>(), Some(bytes));
                }
                Change::Delivered { lane, up_to } => _ = marks.insert(lane, up_to),
                Change::DeliveryCount { lane, id, count } => {
                    counts.entry(lane).or_insert_with(BTreeMap::new).insert(id, count);
                }
            }
        }
        let recovered_lane = |(lane, live): (LaneId, BTreeMap<StoredId, u64>)| RecoveredLane {
            lane,
            count: live.len() as u64,
            bytes: live.values().sum(),
            ids: Box::new(live.into_keys()),
            may_expire: true,
            delivered_up_to: marks.remove(&lane).unwrap_or(0),
            delivery_counts: counts.remove(&lane).unwrap_or_default(),
        };
        Recovered { definitions, clean_stop, lanes: lanes.into_iter().map(recovered_lane).collect() }
    }
}

impl Storage for FakeStorage {
    fn append(&self, changes: &[Change]) -> Appended {
        let mut disk = self.disk();
        let first_message = disk.records.len() as u64 + 1;
        let mut changes = changes.to_vec();
        for change in &mut changes {
            if let Change::Add { message, body_in, .. } = change {
                disk.records.push(match *body_in {
                    None => message.with_record(|pieces| pieces.concat()),
                    Some(id) => message.with_referring_record(id, |pieces| pieces.concat()),
                });
                if message.has_shared_body() {
                    // Or the log would keep it in the broker's memory.
                    *message = Message::from_parts(message.envelope(), message.parts());
                }
            }
        }
        disk.log.push(changes);
        Appended { first_message, ticket: Ticket(disk.log.len() as u64) }
    }

    fn poll_synced(&self, ticket: Ticket, _: &Waker) -> Poll<Result<(), StorageError>> {
        let disk = self.disk();
        match disk.synced_up_to {
            Some(synced) if ticket > synced && disk.pressure.failed => {
                Poll::Ready(Err(StorageError("on purpose".into())))
            }
            Some(synced) if ticket > synced => Poll::Pending,
            _ => Poll::Ready(Ok(())),
        }
    }

    fn read(&self, ids: &[StoredId], found: &mut dyn FnMut(StoredId, &[u8])) -> Result<(), StorageError> {
        let disk = self.disk();
        ids.iter().for_each(|&id| found(id, &disk.records[id as usize - 1]));
        Ok(())
    }

    fn spill(&self, bytes: &[u8]) -> SpillId {
        let disk = &mut *self.disk();
        disk.last_spill += 1;
        disk.spilled.insert(disk.last_spill, bytes.to_vec());
        disk.last_spill
    }

    fn read_spilled(&self, ids: &[SpillId], found: &mut dyn FnMut(SpillId, &[u8])) -> Result<(), StorageError> {
        let disk = self.disk();
        ids.iter().filter_map(|id| disk.spilled.get_key_value(id)).for_each(|(id, bytes)| found(*id, bytes));
        Ok(())
    }

    fn release_spilled(&self, id: SpillId, len: u32) {
        let mut disk = self.disk();
        if id > disk.last_wiped {
            assert_eq!(disk.spilled.remove(&id).map(|bytes| bytes.len()), Some(len as usize));
        }
    }

    fn pressure(&self) -> Pressure {
        self.disk().pressure
    }
}

/// Keeps only the headers, as JSON. It serves where no protocol brings a codec.
pub struct HeadersCodec;

impl Codec for HeadersCodec {
    fn format(&self) -> Format {
        Format(u8::MAX)
    }

    fn decode(&self, bytes: &[u8]) -> Option<Properties> {
        Some(Properties { headers: serde_json::from_slice(bytes).ok()?, ..Properties::default() })
    }

    fn encode(&self, properties: &Properties) -> Vec<u8> {
        serde_json::to_vec(&properties.headers).unwrap_or_default()
    }
}

struct AtOnce;

impl Offload for AtOnce {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        job();
    }
}

/// Has the vhost `/`, and the user `guest` with the password `guest`.
pub struct TestBroker {
    pub broker: Arc<Broker>,
    pub storage: Arc<FakeStorage>,
    pub now: Timestamp,
    codec: &'static dyn Codec,
}

impl TestBroker {
    pub fn new(codec: &'static dyn Codec, limits: Limits) -> Self {
        let (storage, now) = (Arc::new(FakeStorage::default()), Timestamp::from_micros(1_800_000_000_000_000));
        let test = Self { broker: start(codec, limits, &storage, false, now), storage, now, codec };
        let password = Password::from_hash(HashAlgorithm::Sha256, "c2FsdDRwMuw4kgNZhm0cEYx1m4NAR6BCdplxDdFbnDjbRIKq")
            .expect("the hash is well formed");
        let permissions = [("/".into(), Permissions::all())].into();
        let guest =
            User { name: "guest".into(), password, tags: Vec::new(), permissions, topic_permissions: BTreeMap::new() };
        let made = test.broker.edit(now, |draft| {
            draft.put_vhost(VhostSpec { name: "/".into(), ..VhostSpec::default() })?;
            draft.put_user(guest)
        });
        made.expect("the definitions are valid");
        test
    }

    /// Starts a new broker on what the journal holds.
    pub fn restart(&mut self, clean_stop: bool) {
        if clean_stop {
            self.broker.stop(self.now);
        }
        let mut disk = self.storage.disk();
        (disk.spilled, disk.last_wiped) = (BTreeMap::new(), disk.last_spill);
        drop(disk);
        self.broker = start(self.codec, self.broker.limits().clone(), &self.storage, clean_stop, self.now);
    }

    pub fn connect(&self, role: Role) -> Client {
        let endpoint = Endpoint { role, declare: true, text_user: None, port: 1, other_port: Some(2) };
        let peer = Peer { address: ([127, 0, 0, 1], 1).into(), tls: None, certificate_user: None };
        self.broker.connect(Arc::new(endpoint), peer, Waker::noop().clone(), self.now)
    }

    /// Moves the clock on, and does the chores until none is due.
    pub fn advance(&mut self, millis: u64) {
        self.now = self.now + std::time::Duration::from_millis(millis);
        while self.broker.run_chores(self.now, Waker::noop()) <= self.now {}
    }
}

/// A protocol with the buffers that a transport would keep for it.
pub struct Wire<P> {
    pub protocol: P,
    input: Vec<u8>,
}

impl<P: Protocol> Wire<P> {
    pub fn new(protocol: P) -> Self {
        Self { protocol, input: Vec::new() }
    }

    /// Gives the protocol the bytes and all the turns that it asks for, and returns its output.
    pub fn exchange(&mut self, bytes: &[u8], now: Timestamp) -> Vec<u8> {
        self.input.extend_from_slice(bytes);
        let mut all = Vec::new();
        loop {
            let mut output = Vec::new();
            let used = self.protocol.turn(&self.input, &mut output, now);
            self.input.drain(..used);
            if used == 0 && output.is_empty() && !self.protocol.status().has_output {
                return all;
            }
            all.append(&mut output);
        }
    }
}

impl TestBroker {
    /// For when every client has gone: whatever they did, none may leave anything held behind.
    pub fn assert_nothing_is_held(&self) {
        let totals = self.broker.totals(self.now);
        assert_eq!((totals.consumers, totals.unacknowledged, totals.connections), (0, 0, 0));
        let topology = self.broker.topology();
        assert!(topology.queues().all(|queue| queue.owner().is_none()));
        let in_queues: u64 = topology.queues().map(|queue| queue.stats(self.now).memory_bytes).sum();
        let shared = if totals.ready > 0 { self.broker.budget.shared_bodies() } else { 0 };
        assert_eq!(totals.memory_used, in_queues + shared);
        assert_eq!(self.broker.disk_granted.load(std::sync::atomic::Ordering::Relaxed), 0);
        self.storage.recovered(true);
    }
}

fn start(
    codec: &'static dyn Codec,
    limits: Limits,
    storage: &Arc<FakeStorage>,
    clean: bool,
    now: Timestamp,
) -> Arc<Broker> {
    let host = Host { limits, storage: storage.clone(), codecs: vec![codec], offload: Box::new(AtOnce), seed: [7; 32] };
    Broker::new(host, storage.recovered(clean), now).expect("the journal holds what a broker wrote")
}

#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
