//! Which stored messages a lane holds, and the steps that change that. The store and a shard that follows share both.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use roaring::RoaringTreemap;

/// Up to this length a run goes in and out of a bitmap id by id, which is faster than as a range.
const SHORT_RUN: u64 = 4;

/// The messages of one priority in one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId {
    pub queue: u64,
    pub priority: u8,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaneIndex {
    pub ids: RoaringTreemap,
    /// The sum of the messages' sizes.
    pub bytes: u64,
    /// Some message has a time to live of its own.
    pub may_expire: bool,
    /// No message above this had been delivered at the last clean stop. Zero if never set.
    pub delivered_up_to: u64,
    pub delivery_counts: BTreeMap<u64, u32>,
}

/// One step of a batch that the journal has committed. It names messages only by their ids.
#[derive(Clone, Debug)]
pub enum Committed<'a> {
    Define { key: &'a str, value: &'a [u8] },
    Forget { key: &'a str },
    CreateQueue(u64),
    DropQueue(u64),
    Lane(LaneId, LaneChange),
}

/// `bytes` is the sum of the messages' sizes.
#[derive(Clone, Debug)]
pub enum LaneChange {
    Add {
        ids: Range<u64>,
        bytes: u64,
        may_expire: bool,
    },
    Remove {
        ids: RangeInclusive<u64>,
        bytes: u64,
    },
    Delivered {
        up_to: u64,
    },
    DeliveryCount {
        id: u64,
        count: u32,
    },
    /// All that earlier changes came to, from a checkpoint.
    Restore(Box<LaneIndex>),
}

impl LaneIndex {
    #[inline]
    pub fn apply(&mut self, change: LaneChange) {
        match change {
            LaneChange::Add { ids, bytes, may_expire } => self.add(ids, bytes, may_expire),
            LaneChange::Remove { ids, bytes } => self.remove(ids, bytes),
            LaneChange::Delivered { up_to } => self.delivered_up_to = up_to,
            LaneChange::DeliveryCount { id, count } => {
                if self.ids.contains(id) {
                    self.delivery_counts.insert(id, count);
                }
            }
            LaneChange::Restore(whole) => *self = *whole,
        }
    }

    fn add(&mut self, ids: Range<u64>, bytes: u64, may_expire: bool) {
        let added = match ids.end - ids.start <= SHORT_RUN {
            true => ids.filter(|id| self.ids.insert(*id)).count() as u64,
            false => self.ids.insert_range(ids),
        };
        if added > 0 {
            self.bytes = self.bytes.saturating_add(bytes);
            self.may_expire |= may_expire;
        }
    }

    fn remove(&mut self, ids: RangeInclusive<u64>, bytes: u64) {
        self.delivery_counts.extract_if(ids.clone(), |_, _| true).for_each(drop);
        if ids.end() - ids.start() < SHORT_RUN {
            ids.for_each(|id| _ = self.ids.remove(id));
        } else {
            self.ids.remove_range(ids);
        }
        self.bytes = self.bytes.saturating_sub(bytes);
        if self.ids.is_empty() {
            (self.ids, self.bytes, self.may_expire) = (RoaringTreemap::new(), 0, false);
        }
    }
}
