//! What is left of a promotion once the shard serves: a visit to each queue, in bounded turns.
//!
//! A client does not wait for it, as a queue takes up its messages at its first use.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use pillarbox_message::{Message, Timestamp};

use super::Shard;
use crate::queue::Queue;
use crate::storage::StoredId;
use crate::topology::{EntitiesById, Entity};

/// Each takes about a millisecond, so that a consumer's page waits no longer.
const SORTED_PER_TURN: usize = 4096;
const VISITED_PER_TURN: usize = 1024;
const READ_PER_TURN: u64 = 4 << 20;

pub(super) struct Takeover {
    unsorted: <EntitiesById as IntoIterator>::IntoIter,
    /// By their first message and their own id, so that the journal is read once, from its start.
    queues: BTreeMap<(Option<StoredId>, u64), Arc<Queue>>,
}

impl Takeover {
    pub fn new(entities: EntitiesById) -> Self {
        Self { unsorted: entities.into_iter(), queues: BTreeMap::new() }
    }

    fn next_queues(&mut self) -> Vec<Arc<Queue>> {
        for (id, entity) in self.unsorted.by_ref().take(SORTED_PER_TURN) {
            if let Entity::Queue(queue) = entity {
                self.queues.insert((queue.first_unread().into_iter().min(), id), queue);
            }
        }
        let count = if self.unsorted.len() == 0 { VISITED_PER_TURN } else { 0 };
        let (mut next, mut bytes) = (Vec::new(), 0);
        while next.len() < count
            && bytes < READ_PER_TURN
            && let Some((_, queue)) = self.queues.pop_first()
        {
            bytes += queue.cost_of_first_unread();
            next.push(queue);
        }
        next
    }

    fn is_done(&self) -> bool {
        self.unsorted.len() == 0 && self.queues.is_empty()
    }
}

impl Shard {
    /// Returns whether another turn is needed. It may block on the disk.
    pub(super) fn continue_takeover(&self, now: Timestamp) -> bool {
        self.visit_queues(now, |queues| {
            let mut ids = Vec::from_iter(queues.iter().flat_map(|queue| queue.first_unread()));
            ids.sort_unstable();
            ids.dedup();
            let mut arrivals = AHashMap::new();
            let mut note = |id, record: &[u8]| arrivals.extend(Message::received_in(record).map(|time| (id, time)));
            if !ids.is_empty() {
                // Damage is reported when a queue comes to it.
                let _ = self.backing.storage.read(&ids, &mut note);
            }
            arrivals
        })
    }

    /// Visits the rest now, and reads nothing.
    pub(super) fn finish_takeover(&self, now: Timestamp) {
        while self.visit_queues(now, |_| AHashMap::new()) {}
    }

    fn visit_queues(
        &self,
        now: Timestamp,
        first_arrivals: impl FnOnce(&[Arc<Queue>]) -> AHashMap<StoredId, Timestamp>,
    ) -> bool {
        let mut slot = self.takeover.lock();
        let Some(takeover) = slot.as_mut() else { return false };
        let queues = takeover.next_queues();
        let arrivals = first_arrivals(&queues);
        self.with_work(now, |cx| queues.iter().for_each(|queue| queue.finish_promotion(&arrivals, cx)));
        slot.take_if(|takeover| takeover.is_done()).is_none()
    }
}
