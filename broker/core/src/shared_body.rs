//! A large body that several queues hold. It is counted, spilled and journaled once, also when it is dead-lettered.
//! Large properties are shared with it, among the messages that have not changed them.

use std::sync::{Arc, OnceLock, Weak};

use ahash::{AHashMap, AHashSet};
use parking_lot::Mutex;
use pillarbox_message::{Envelope, Layout, Message, MessageRecord, SharedBody};

use crate::memory::{Budget, Reservation, Use};
use crate::storage::{SpillId, Storage, StorageError, StoredId};

/// Sharing must save this much, in the sum of the copies.
const MIN_SAVING: u64 = 16 << 10;
/// The memory that keeps track of a body, and of one that has spilled.
const OVERHEAD: u64 = 256;

type Read = fn(&(dyn Storage + 'static), &[StoredId], &mut dyn FnMut(StoredId, &[u8])) -> Result<(), StorageError>;

/// Finds the bodies that are in memory, so that every queue that reads one from the journal gets the same.
pub(crate) struct SharedBodies {
    storage: Arc<dyn Storage>,
    budget: Arc<Budget>,
    by_record: Mutex<AHashMap<StoredId, Weak<SharedBody>>>,
}

/// Where a shared body is on disk. It is attached to the body.
struct Tracking {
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
    /// The first was damaged, and has been given up.
    is_lost: bool,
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
        size >= SharedBody::MIN_SIZE && size * copies as u64 >= MIN_SAVING && size >= message.shared_size()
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
        self.read_by(Storage::read, ids)
    }

    /// The same for one page of a queue.
    pub fn read_page(self: &Arc<Self>, ids: &[StoredId]) -> Result<Vec<(StoredId, Message)>, StorageError> {
        self.read_by(Storage::read_page, ids)
    }

    fn read_by(self: &Arc<Self>, read: Read, ids: &[StoredId]) -> Result<Vec<(StoredId, Message)>, StorageError> {
        let (mut found, mut referring) = (Vec::with_capacity(ids.len()), Vec::new());
        self.read_records(read, ids, |id, record| match record {
            MessageRecord::Whole(message) => found.push((id, message)),
            MessageRecord::Shared(message) => found.push((id, message.with_shared_body(self.body_of(id, &message)))),
            MessageRecord::Referring(to, head) | MessageRecord::Alike(to, head) => referring.push((id, to, head)),
        })?;
        let (mut bodies, mut absent) = (AHashMap::new(), Vec::new());
        for to in AHashSet::from_iter(referring.iter().map(|(_, to, _)| *to)) {
            let in_memory = self.by_record.lock().get(&to).and_then(Weak::upgrade);
            match in_memory {
                Some(body) => drop(bodies.insert(to, body)),
                None => absent.push(to),
            }
        }
        self.read_records(Storage::read, &absent, |id, record| {
            if let MessageRecord::Shared(message) = record {
                bodies.insert(id, self.body_of(id, &message));
            }
        })?;
        // A body has gone only if the messages that referred to it have.
        let complete = |(id, to, head): (_, _, Message)| Some((id, head.with_shared_body(bodies.get(&to)?.clone())));
        found.extend(referring.into_iter().filter_map(complete));
        found.sort_unstable_by_key(|(id, _)| *id);
        Ok(found)
    }

    /// No new message will refer to these records, though their bodies may still be in memory.
    pub fn lose_records(&self, ids: impl Iterator<Item = StoredId>) {
        for id in ids {
            let body = self.by_record.lock().get(&id).and_then(Weak::upgrade);
            body.inspect(|body| tracking(body).records.lock().is_lost = true);
        }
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
            tracking(&body).spilled.get_or_init(|| absent[&id].clone());
            *absent[&id].loaded.lock() = Arc::downgrade(&body);
            bodies.insert(id, body);
        })?;
        Ok(bodies)
    }

    fn read_records(
        &self,
        read: Read,
        ids: &[StoredId],
        mut see: impl FnMut(StoredId, MessageRecord),
    ) -> Result<(), StorageError> {
        let mut all_known = true;
        if !ids.is_empty() {
            read(&*self.storage, ids, &mut |id, bytes| match MessageRecord::parse(bytes) {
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
        SharedBody::new(holder, Box::new(Tracking { all: self.clone(), records, spilled: OnceLock::new(), _memory }))
    }

    /// Counts memory that belongs to no one queue.
    pub fn reserve(&self, kind: Use, bytes: u64) -> Reservation {
        let mut reservation = Reservation::new(self.budget.clone(), kind);
        reservation.set(bytes);
        reservation
    }
}

/// Notes that the journal has been given a whole message with this body.
pub(crate) fn note_record(body: &Arc<SharedBody>, id: StoredId) {
    let Tracking { records, all, .. } = tracking(body);
    let mut records = records.lock();
    if *records.first.get_or_insert(id) == id {
        all.by_record.lock().insert(id, Arc::downgrade(body));
    } else {
        records.later.insert(id);
    }
}

/// The record that a new message may refer to, for as long as the stored message `id` with this body is live.
pub(crate) fn record_kept_by(body: &SharedBody, id: StoredId) -> Option<StoredId> {
    let Tracking { records, all, .. } = tracking(body);
    let (records, is_large) = (records.lock(), body.holder().size() >= SharedBody::MIN_SIZE);
    let is_kept = !records.is_lost && !records.later.contains(&id);
    records.first.filter(|_| is_large && is_kept && all.storage.can_refer_to_bodies())
}

/// Writes it to the scratch store, unless it is there.
pub(crate) fn spill(body: &Arc<SharedBody>) -> &Arc<SpilledBody> {
    let Tracking { spilled, all, .. } = tracking(body);
    spilled.get_or_init(|| {
        let (storage, loaded) = (all.storage.clone(), Mutex::new(Arc::downgrade(body)));
        let ((bytes, layout), _memory) = (body.holder().span(), all.reserve(Use::SharedBodies, OVERHEAD));
        Arc::new(SpilledBody { id: storage.spill(bytes), len: bytes.len() as u32, layout, loaded, storage, _memory })
    })
}

fn tracking(body: &SharedBody) -> &Tracking {
    body.attachment.downcast_ref().expect("every shared body is made by `SharedBodies::track`")
}

impl Drop for Tracking {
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
