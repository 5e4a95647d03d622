//! A large body that several queues hold. It is counted, spilled and journaled once, also when it is dead-lettered.
//! Large properties are shared with it, among the messages that have not changed them.

use std::sync::{Arc, OnceLock, Weak};

use ahash::{AHashMap, AHashSet};
use parking_lot::Mutex;

use crate::memory::{Budget, Use};
use crate::message::Record;
use crate::{Envelope, Layout, Message, Reservation, SpillId, Storage, StorageError, StoredId};

/// Sharing takes a few hundred bytes and a second read, so what is shared must be this large, and its copies in sum.
const MIN_SIZE: u64 = 512;
const MIN_SAVING: u64 = 16 << 10;
/// The memory that keeps track of a body, and of one that has spilled.
const OVERHEAD: u64 = 256;

/// Finds the bodies that are in memory, so that every queue that reads one from the journal gets the same.
pub(crate) struct SharedBodies {
    storage: Arc<dyn Storage>,
    budget: Arc<Budget>,
    by_record: Mutex<AHashMap<StoredId, Weak<SharedBody>>>,
}

pub(crate) struct SharedBody {
    /// The message that brought it.
    holder: Message,
    pub size: u64,
    all: Arc<SharedBodies>,
    records: Mutex<Records>,
    spilled: OnceLock<Arc<SpilledBody>>,
    _memory: Reservation,
}

/// The journal's records that hold a body. Every other stored message with this body refers to the first.
#[derive(Default)]
struct Records {
    first: Option<StoredId>,
    later: AHashSet<StoredId>,
}

/// A body in the scratch store. It stays there until no page needs it, and it has left memory.
pub(crate) struct SpilledBody {
    id: SpillId,
    len: u32,
    layout: Layout,
    loaded: Mutex<Weak<SharedBody>>,
    storage: Arc<dyn Storage>,
    _memory: Reservation,
}

impl SharedBodies {
    pub fn new(storage: Arc<dyn Storage>, budget: Arc<Budget>) -> Arc<Self> {
        Arc::new(Self { storage, budget, by_record: Mutex::default() })
    }

    /// For a message that goes to so many more queues than one.
    #[inline]
    pub fn is_worth_sharing(message: &Message, copies: usize) -> bool {
        let size = message.unshared_size();
        size >= MIN_SIZE && size * copies as u64 >= MIN_SAVING && size >= message.shared_size()
    }

    #[inline(never)]
    pub fn share(self: &Arc<Self>, message: Message) -> Message {
        // A dead letter's properties may outweigh the body that it shares.
        let holder = match message.has_shared_body() {
            true => Message::from_parts(message.envelope(), message.parts()),
            false => message.clone(),
        };
        message.with_shared_body(self.track(holder, None))
    }

    /// Those of the journal's messages that exist, by rising id. It blocks.
    pub fn read(self: &Arc<Self>, ids: &[StoredId]) -> Result<Vec<(StoredId, Message)>, StorageError> {
        let (mut found, mut referring) = (Vec::with_capacity(ids.len()), Vec::new());
        self.read_records(ids, |id, record| match record {
            Record::Whole(message) => found.push((id, message)),
            Record::Shared(message) => found.push((id, message.with_shared_body(self.body_of(id, &message)))),
            Record::Referring(to, head) | Record::Alike(to, head) => referring.push((id, to, head)),
        })?;
        let (mut bodies, mut absent) = (AHashMap::new(), Vec::new());
        for to in AHashSet::from_iter(referring.iter().map(|(_, to, _)| *to)) {
            let in_memory = self.by_record.lock().get(&to).and_then(Weak::upgrade);
            match in_memory {
                Some(body) => drop(bodies.insert(to, body)),
                None => absent.push(to),
            }
        }
        self.read_records(&absent, |id, record| {
            if let Record::Shared(message) = record {
                bodies.insert(id, self.body_of(id, &message));
            }
        })?;
        // A body has gone only if the messages that referred to it have.
        let complete = |(id, to, head): (_, _, Message)| Some((id, head.with_shared_body(bodies.get(&to)?.clone())));
        found.extend(referring.into_iter().filter_map(complete));
        found.sort_unstable_by_key(|(id, _)| *id);
        Ok(found)
    }

    /// Gives the bodies by their ids in the scratch store. It blocks.
    pub fn read_spilled(
        self: &Arc<Self>,
        spilled: &[Arc<SpilledBody>],
    ) -> Result<AHashMap<SpillId, Arc<SharedBody>>, StorageError> {
        let (mut bodies, mut absent) = (AHashMap::new(), AHashMap::new());
        for one in spilled {
            match one.loaded.lock().upgrade() {
                Some(body) => drop(bodies.insert(one.id, body)),
                None => drop(absent.insert(one.id, one)),
            }
        }
        self.storage.read_spilled(&Vec::from_iter(absent.keys().copied()), &mut |id, bytes| {
            let holder = Message::from_span(Envelope::default(), bytes, &absent[&id].layout);
            let body = self.track(holder, None);
            body.spilled.get_or_init(|| absent[&id].clone());
            *absent[&id].loaded.lock() = Arc::downgrade(&body);
            bodies.insert(id, body);
        })?;
        Ok(bodies)
    }

    fn read_records(&self, ids: &[StoredId], mut see: impl FnMut(StoredId, Record)) -> Result<(), StorageError> {
        let mut all_known = true;
        if !ids.is_empty() {
            self.storage.read(ids, &mut |id, bytes| match Record::parse(bytes) {
                Some(record) => see(id, record),
                None => all_known = false,
            })?;
        }
        if all_known { Ok(()) } else { Err(StorageError::unknown_layout()) }
    }

    fn body_of(self: &Arc<Self>, record: StoredId, message: &Message) -> Arc<SharedBody> {
        let mut by_record = self.by_record.lock();
        by_record.get(&record).and_then(Weak::upgrade).unwrap_or_else(|| {
            let body = self.track(message.clone(), Some(record));
            by_record.insert(record, Arc::downgrade(&body));
            body
        })
    }

    fn track(self: &Arc<Self>, holder: Message, first: Option<StoredId>) -> Arc<SharedBody> {
        let _memory = self.reserve(Use::SharedBodies, holder.footprint() + OVERHEAD);
        let records = Mutex::new(Records { first, ..Records::default() });
        Arc::new(SharedBody {
            size: holder.size(),
            holder,
            all: self.clone(),
            records,
            spilled: OnceLock::new(),
            _memory,
        })
    }

    /// Counts memory that belongs to no one queue.
    pub fn reserve(&self, kind: Use, bytes: u64) -> Reservation {
        let mut reservation = Reservation::new(self.budget.clone(), kind);
        reservation.set(bytes);
        reservation
    }
}

impl SharedBody {
    /// Not inlined, as it is reached from [`Message::body`], which it calls.
    #[inline(never)]
    pub fn bytes(&self) -> &[u8] {
        self.holder.body()
    }

    #[inline(never)]
    pub fn properties(&self) -> &[u8] {
        self.holder.properties()
    }

    /// What a message has here.
    #[inline]
    pub fn footprint(&self, with_properties: bool) -> u64 {
        if with_properties { self.holder.unshared_size() } else { self.size }
    }

    /// Whether a message with these properties can do without a copy of them.
    pub fn can_stand_for(&self, properties: &[u8]) -> bool {
        properties.len() as u64 >= MIN_SIZE && properties == self.properties()
    }

    /// Notes that the journal has been given a whole message with this body.
    pub fn note_record(self: &Arc<Self>, id: StoredId) {
        let mut records = self.records.lock();
        if *records.first.get_or_insert(id) == id {
            self.all.by_record.lock().insert(id, Arc::downgrade(self));
        } else {
            records.later.insert(id);
        }
    }

    /// The record that a new message may refer to, for as long as the stored message `id` with this body is live.
    pub fn record_kept_by(&self, id: StoredId) -> Option<StoredId> {
        let records = self.records.lock();
        records
            .first
            .filter(|_| self.size >= MIN_SIZE && !records.later.contains(&id) && self.all.storage.can_refer_to_bodies())
    }

    /// Writes it to the scratch store, unless it is there.
    pub fn spill(self: &Arc<Self>) -> &Arc<SpilledBody> {
        self.spilled.get_or_init(|| {
            let (storage, loaded) = (self.all.storage.clone(), Mutex::new(Arc::downgrade(self)));
            let ((bytes, layout), _memory) = (self.holder.span(), self.all.reserve(Use::SharedBodies, OVERHEAD));
            Arc::new(SpilledBody {
                id: storage.spill(bytes),
                len: bytes.len() as u32,
                layout,
                loaded,
                storage,
                _memory,
            })
        })
    }
}

impl Drop for SharedBody {
    fn drop(&mut self) {
        if let Some(first) = self.records.get_mut().first {
            let mut by_record = self.all.by_record.lock();
            // A reader may have put its own there by now.
            if by_record.get(&first).is_some_and(|body| body.strong_count() == 0) {
                by_record.remove(&first);
            }
        }
    }
}

impl SpilledBody {
    pub fn id(&self) -> SpillId {
        self.id
    }
}

impl Drop for SpilledBody {
    fn drop(&mut self) {
        self.storage.release_spilled(self.id, self.len);
    }
}
