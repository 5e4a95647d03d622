//! A batch of work on queues, and what follows from it once their locks are released.

use std::collections::VecDeque;
use std::iter::once_with;
use std::sync::Arc;

use ahash::AHashMap;
use smallvec::SmallVec;

use crate::dead_letter::{self, Copies, DeadLetter};
use crate::disk_room::DiskGrant;
use crate::ledger::{self, Ledger, Routed};
use crate::queue::Entry;
use crate::shared_body::{SharedBodies, SharedBody};
use crate::{
    Appended, Broker, Change, Connection, ConnectionId, DeleteIf, LaneId, Message, Queue, StoredId, SubscriptionKey,
    Ticket, Timestamp,
};

/// The receipt of a message that has no publisher to be refused to, such as a dead letter.
pub const ADMITTED_ALWAYS: u64 = u64::MAX;

/// Each costs memory, and bytes in the journal, however small the message. Between batches the alarms are checked.
const MAX_COPIES: usize = 1 << 20;

/// Names the outbox of one queue.
pub(crate) type Slot = u32;

#[derive(Default)]
pub(crate) struct Work {
    pub effects: Effects,
    outboxes: Vec<Outbox>,
    slots: AHashMap<u64, Slot>,
    /// The slot that was asked for last, which most often is asked for again.
    last_slot: Slot,
    filled: Vec<Slot>,
    /// Messages that must pass a ledger first, and all after them so that none overtakes. Each has its receipt.
    staged: Vec<(Routed, u64)>,
    /// The messages among `effects.changes`. Until they are appended, entries hold their rank here, from 1.
    additions: u64,
    /// How many more queues than messages this batch has reached.
    copies: usize,
    /// Whether any addition has a shared body.
    adds_shared_bodies: bool,
    /// Shared bodies that the next append need not write, by their address.
    stored_bodies: AHashMap<usize, StoredBody>,
    /// For the next append.
    pub disk_grant: DiskGrant,
    /// The part of it that dead letters may still take.
    pub granted_ahead: u64,
}

/// A body that the journal has in `record`, for the sake of a message in `origin`.
struct StoredBody {
    record: StoredId,
    origin: Origin,
    _body: Arc<SharedBody>,
}

/// Where a stored message comes from.
pub(crate) enum Origin {
    Queue(Arc<Queue>),
    Ledger(Arc<Ledger>),
}

impl Origin {
    fn is_dropped(&self) -> bool {
        match self {
            Self::Queue(queue) => queue.is_dropped(),
            Self::Ledger(ledger) => ledger.is_dropped(),
        }
    }
}

/// Messages on their way to one queue.
struct Outbox {
    queue: Arc<Queue>,
    is_stored: bool,
    entries: Vec<Entry>,
}

/// What a queue leaves for its caller, because it involves the journal, another queue or another task.
#[derive(Default)]
pub(crate) struct Effects {
    pub changes: Vec<Change>,
    pub dead_letters: Vec<DeadLetter>,
    pub to_delete: Vec<(Arc<Queue>, DeleteIf)>,
    /// The receipts of messages that a full queue turned away.
    pub refused: Vec<u64>,
    /// The connection whose task this is. Its own subscriptions go straight to `ready`, with no wake-up.
    pub connection: Option<ConnectionId>,
    pub ready: VecDeque<SubscriptionKey>,
    notices: Vec<(Arc<Connection>, SubscriptionKey)>,
}

pub(crate) struct Context<'a> {
    pub broker: &'a Broker,
    pub now: Timestamp,
    pub effects: &'a mut Effects,
}

/// How far the journal must be synced for a batch to be safe.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tickets {
    /// Covers the persistent messages, so it is all that a confirm waits for.
    pub messages: Ticket,
    /// Covers acknowledgements and purges too.
    pub everything: Ticket,
}

impl Effects {
    pub fn notify(&mut self, connection: &Arc<Connection>, subscription: SubscriptionKey) {
        if self.connection == Some(connection.id()) {
            self.ready.push_back(subscription);
        } else {
            self.notices.push((connection.clone(), subscription));
        }
    }
}

impl Work {
    pub fn context<'a>(&'a mut self, broker: &'a Broker, now: Timestamp) -> Context<'a> {
        Context { broker, now, effects: &mut self.effects }
    }

    /// Valid until [`Self::forget_slots`].
    #[inline]
    pub fn slot_for(&mut self, queue: &Arc<Queue>) -> Slot {
        if !self.outboxes.get(self.last_slot as usize).is_some_and(|outbox| Arc::ptr_eq(&outbox.queue, queue)) {
            self.last_slot = self.find_slot(queue);
        }
        self.last_slot
    }

    fn find_slot(&mut self, queue: &Arc<Queue>) -> Slot {
        *self.slots.entry(queue.id()).or_insert_with(|| {
            self.outboxes.push(Outbox {
                queue: queue.clone(),
                is_stored: queue.spec().is_stored(),
                entries: Vec::new(),
            });
            (self.outboxes.len() - 1) as Slot
        })
    }

    pub fn slot_count(&self) -> usize {
        self.outboxes.len()
    }

    /// Lets go of the queues and of all spare room. Nothing may be waiting to run.
    pub fn forget_slots(&mut self) {
        debug_assert!(self.filled.is_empty());
        (self.outboxes, self.slots, self.filled, self.effects.changes) = Default::default();
    }

    #[inline]
    pub fn has_staged(&self) -> bool {
        !self.staged.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.copies >= MAX_COPIES
    }

    pub fn dispatch(&mut self, broker: &Broker, routed: Routed, receipt: u64) {
        if self.has_staged() || routed.meets_a_ledger() {
            self.copies += routed.queues.len().saturating_sub(1);
            self.staged.push((routed, receipt));
        } else {
            self.send(broker, routed.message, &routed.queues, receipt);
        }
    }

    /// Adds a ledger's record to the next append, and returns its rank there.
    pub fn add_record(&mut self, message: Message, lane: LaneId) -> u64 {
        self.add(message, [lane].into())
    }

    /// Lets the next append refer to the `record` of a message's shared body, as it leaves `origin` in that append.
    pub fn reuse_body(&mut self, origin: Origin, message: &Message, record: Option<StoredId>) {
        if let Some((body, record)) = message.shared_body().zip(record) {
            let stored = StoredBody { record, origin, _body: body.clone() };
            self.stored_bodies.insert(Arc::as_ptr(body).addr(), stored);
        }
    }

    /// Has the messages in the outboxes carry other receipts. [`ADMITTED_ALWAYS`] is shown too.
    pub fn replace_receipts(&mut self, mut replace: impl FnMut(u64) -> u64) {
        for &slot in &self.filled {
            self.outboxes[slot as usize].entries.iter_mut().for_each(|entry| entry.position = replace(entry.position));
        }
    }

    pub fn send<'q>(
        &mut self,
        broker: &Broker,
        message: Message,
        queues: impl IntoIterator<Item = &'q Arc<Queue>>,
        receipt: u64,
    ) {
        let slots: SmallVec<[Slot; 4]> = queues.into_iter().map(|queue| self.slot_for(queue)).collect();
        self.send_to_slots(broker, message, &slots, receipt);
    }

    #[inline(always)]
    pub fn send_to_slots(&mut self, broker: &Broker, mut message: Message, slots: &[Slot], receipt: u64) {
        let Some((&last, others)) = slots.split_last() else { return };
        if !others.is_empty() {
            self.copies += others.len();
            if SharedBodies::is_worth_sharing(&message, others.len()) {
                message = broker.bodies.share(message);
            }
        }
        let rank = if message.is_persistent() { self.journal(&message, slots) } else { 0 };
        for &slot in others {
            self.put(slot, message.clone(), rank, receipt);
        }
        self.put(last, message, rank, receipt);
    }

    /// Finishes the batch. Each round is one atomic append, so a dead letter is always in exactly one place.
    pub fn run(&mut self, broker: &Broker, now: Timestamp) -> Tickets {
        let (mut tickets, mut copies) = (Tickets::default(), Copies::default());
        while !(self.filled.is_empty()
            && self.staged.is_empty()
            && self.effects.changes.is_empty()
            && self.effects.dead_letters.is_empty())
        {
            if !self.effects.dead_letters.is_empty() {
                dead_letter::forward_all(broker, self, &mut copies, now);
            }
            if self.staged.is_empty() {
                self.deliver(broker, now, &mut tickets, |_, _| {});
            } else {
                ledger::apply(std::mem::take(&mut self.staged), broker, self, now, &mut tickets);
            }
        }
        self.release_grant();
        self.copies = 0;
        for (connection, subscription) in self.effects.notices.drain(..) {
            connection.notify(subscription);
        }
        for (queue, conditions) in self.effects.to_delete.drain(..) {
            // It has come into use again meanwhile, or its dead letters wait.
            if broker.delete_this_queue(&queue, conditions, now).is_err() {
                dead_letter::delete_later(broker, queue, conditions, now);
            }
        }
        tickets
    }

    /// One round: it appends, and fills the queues. Returns what turns a rank into an id.
    #[inline]
    pub fn deliver(
        &mut self,
        broker: &Broker,
        now: Timestamp,
        tickets: &mut Tickets,
        mut see_refused: impl FnMut(&Queue, &[u64]),
    ) -> u64 {
        // The journal comes first, or a quick consumer's acknowledgement could get there before the message.
        let before_first_id = self.append(broker, tickets);
        for slot in self.filled.drain(..) {
            let Outbox { queue, is_stored, entries } = &mut self.outboxes[slot as usize];
            if *is_stored {
                entries.iter_mut().filter(|entry| entry.stored != 0).for_each(|entry| entry.stored += before_first_id);
            }
            let refused_before = self.effects.refused.len();
            queue.enqueue(entries, &mut Context { broker, now, effects: &mut self.effects });
            see_refused(queue, &self.effects.refused[refused_before..]);
        }
        before_first_id
    }

    fn append(&mut self, broker: &Broker, tickets: &mut Tickets) -> u64 {
        if self.effects.changes.is_empty() {
            return 0;
        }
        let appended = match std::mem::take(&mut self.adds_shared_bodies) {
            false => broker.storage.append(&self.effects.changes),
            true => self.append_shared_bodies(broker),
        };
        self.effects.changes.clear();
        self.stored_bodies.clear();
        self.release_grant();
        tickets.everything = appended.ticket;
        if std::mem::take(&mut self.additions) == 0 {
            return 0;
        }
        tickets.messages = appended.ticket;
        appended.first_message - 1
    }

    #[inline(never)]
    fn append_shared_bodies(&mut self, broker: &Broker) -> Appended {
        let dropping = (!self.stored_bodies.is_empty()).then(|| broker.dropping.read());
        for change in &mut self.effects.changes {
            if let Change::Add { message, body_in, .. } = change {
                let stored = message.shared_body().and_then(|body| self.stored_bodies.get(&Arc::as_ptr(body).addr()));
                *body_in = stored.filter(|stored| !stored.origin.is_dropped()).map(|stored| stored.record);
            }
        }
        let appended = broker.storage.append(&self.effects.changes);
        drop(dropping);
        let additions = self.effects.changes.iter().filter(|change| matches!(change, Change::Add { .. }));
        for (change, id) in additions.zip(appended.first_message..) {
            if let Change::Add { message, body_in: None, .. } = change {
                message.shared_body().inspect(|body| body.note_record(id));
            }
        }
        appended
    }

    #[inline]
    fn release_grant(&mut self) {
        self.disk_grant.release();
        self.granted_ahead = 0;
    }

    /// Returns the message's rank among the additions, or 0 if none of the queues is stored.
    fn journal(&mut self, message: &Message, slots: &[Slot]) -> u64 {
        let mut lanes = SmallVec::new();
        for outbox in slots.iter().map(|&slot| &self.outboxes[slot as usize]).filter(|outbox| outbox.is_stored) {
            lanes.push(outbox.queue.lane_of(message));
        }
        if lanes.is_empty() {
            return 0;
        }
        self.add(message.clone(), lanes)
    }

    #[inline(always)]
    fn add(&mut self, message: Message, lanes: SmallVec<[LaneId; 1]>) -> u64 {
        self.adds_shared_bodies |= message.has_shared_body();
        self.effects.changes.push(Change::Add { message, lanes, body_in: None });
        self.additions += 1;
        self.additions
    }

    /// Inside a long caller, the compiler would call `extend` and not inline it, and so copy the entry after all.
    #[inline(never)]
    fn put(&mut self, slot: Slot, message: Message, rank: u64, receipt: u64) {
        let outbox = &mut self.outboxes[slot as usize];
        if outbox.entries.is_empty() {
            self.filled.push(slot);
        }
        let stored = if outbox.is_stored { rank } else { 0 };
        // Unlike `push`, this builds the entry in its place. Copying one that was just written stalls the processor.
        outbox.entries.extend(once_with(|| Entry { position: receipt, ..Entry::new(message, stored) }));
    }
}

/// Tells the journal that a message has left a queue, if the journal had it. Neighbours share one record.
#[inline(always)]
pub(crate) fn note_removal(changes: &mut Vec<Change>, queue: &Queue, entry: &Entry) {
    if let Some(id) = entry.stored() {
        add_removal(changes, queue, entry, id);
    }
}

#[inline]
fn add_removal(changes: &mut Vec<Change>, queue: &Queue, entry: &Entry, id: StoredId) {
    let (own_lane, size) = (queue.lane_of(&entry.message), entry.message.size());
    match changes.last_mut() {
        Some(Change::Remove { lane, ids, bytes }) if *lane == own_lane => {
            ids.push(id);
            *bytes += size;
        }
        _ => changes.push(Change::Remove { lane: own_lane, ids: vec![id], bytes: size }),
    }
}
