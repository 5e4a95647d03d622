//! A batch of work on queues, and what follows from it once their locks are released.

use std::collections::VecDeque;
use std::iter::once_with;
use std::sync::Arc;

use ahash::AHashMap;
use smallvec::SmallVec;

use crate::dead_letter::{self, Copies, DeadLetter};
use crate::ledger::{self, Routed};
use crate::queue::Entry;
use crate::{
    Broker, Change, Connection, ConnectionId, DeleteIf, LaneId, Message, Queue, StoredId, SubscriptionKey, Ticket,
    Timestamp,
};

/// The receipt of a message that has no publisher to be refused to, such as a dead letter.
pub const ADMITTED_ALWAYS: u64 = u64::MAX;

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

    pub fn dispatch(&mut self, routed: Routed, receipt: u64) {
        if self.has_staged() || routed.meets_a_ledger() {
            self.staged.push((routed, receipt));
        } else {
            self.send(routed.message, &routed.queues, receipt);
        }
    }

    /// Adds a ledger's record to the next append, and returns its rank there.
    pub fn add_record(&mut self, message: Message, lane: LaneId) -> u64 {
        self.effects.changes.push(Change::Add { message, lanes: [lane].into() });
        self.additions += 1;
        self.additions
    }

    pub fn send<'q>(&mut self, message: Message, queues: impl IntoIterator<Item = &'q Arc<Queue>>, receipt: u64) {
        let slots: SmallVec<[Slot; 4]> = queues.into_iter().map(|queue| self.slot_for(queue)).collect();
        self.send_to_slots(message, &slots, receipt);
    }

    #[inline(always)]
    pub fn send_to_slots(&mut self, message: Message, slots: &[Slot], receipt: u64) {
        let Some((&last, others)) = slots.split_last() else { return };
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
        for (connection, subscription) in self.effects.notices.drain(..) {
            connection.notify(subscription);
        }
        for (queue, conditions) in self.effects.to_delete.drain(..) {
            // An error means that the queue came into use again meanwhile.
            broker.delete_this_queue(&queue, conditions, now).ok();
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
        let appended = broker.storage.append(&self.effects.changes);
        self.effects.changes.clear();
        tickets.everything = appended.ticket;
        if std::mem::take(&mut self.additions) == 0 {
            return 0;
        }
        tickets.messages = appended.ticket;
        appended.first_message - 1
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
        self.effects.changes.push(Change::Add { message: message.clone(), lanes });
        self.additions += 1;
        self.additions
    }

    #[inline(always)]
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
