//! The state machine: what the records so far add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use pillarbox_collections::{Committed, LaneChange, LaneIndex};
use roaring::{MultiOps, RoaringTreemap};

use crate::error::Malformed;
use crate::frame::{FrameHeader, FrameKind};
use crate::record::{Lane, REFERENCES};
use crate::steps::each_step;
use crate::usage::Usage;

/// What a store held when it was opened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recovered {
    /// Of the last batch.
    pub term: u64,
    pub index: u64,
    pub definitions: BTreeMap<String, Vec<u8>>,
    /// The last run ended with [`Store::close`](crate::Store::close), or there was none.
    pub clean: bool,
    /// Created and not dropped, ascending.
    pub queues: Vec<u64>,
    /// Those that hold messages or have a mark, by queue and then priority.
    pub lanes: Vec<(Lane, LaneIndex)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    pub term: u64,
    pub index: u64,
    pub next_id: u64,
    pub clean: bool,
    pub definitions: BTreeMap<String, Vec<u8>>,
    pub queues: BTreeSet<u64>,
    pub lanes: BTreeMap<Lane, LaneIndex>,
}

impl Default for State {
    fn default() -> Self {
        Self { term: 0, index: 0, next_id: 1, clean: true, definitions: [].into(), queues: [].into(), lanes: [].into() }
    }
}

impl State {
    /// Applies one frame of the journal, and counts its messages in `usage`.
    pub fn apply(&mut self, header: &FrameHeader, body: &[u8], usage: &mut Usage) -> Result<(), Malformed> {
        if header.first_id < self.next_id || header.first_id > crate::ID_LIMIT {
            return Err(Malformed("message ids are out of order"));
        }
        let next_id = each_step(body, header.first_id, |payload| usage.add(payload), |step| self.take(step))?;
        (self.term, self.index, self.next_id) = (header.term, header.index, next_id);
        self.clean = header.kind == FrameKind::Closed;
        Ok(())
    }

    /// The ids that some queue holds, and those that they refer to.
    pub fn live(&self) -> RoaringTreemap {
        let mut live = self.queued();
        let needed = self.references().filter(|(_, referrers)| !referrers.is_disjoint(&live));
        let needed: Vec<_> = needed.map(|(id, _)| id).collect();
        live.extend(needed);
        live
    }

    pub fn queued(&self) -> RoaringTreemap {
        self.lanes_of_queues().map(|(_, held)| &held.ids).union()
    }

    /// Each id that messages have referred to, with their ids.
    pub fn references(&self) -> impl Iterator<Item = (u64, &RoaringTreemap)> {
        self.lanes.range(REFERENCES).filter_map(|(lane, held)| Some((lane.referent()?, &held.ids)))
    }

    /// Forgets lanes with nothing to tell, and gives each bitmap its smallest form.
    pub fn tidy(&mut self) {
        if self.references().next().is_some() {
            let queued = self.queued();
            self.lanes.range_mut(REFERENCES).for_each(|(_, referrers)| referrers.ids &= &queued);
        }
        self.lanes.retain(|_, lane| {
            lane.ids.optimize();
            !lane.ids.is_empty() || lane.delivered_up_to != 0
        });
    }

    pub fn recovered(&mut self) -> Recovered {
        self.tidy();
        Recovered {
            term: self.term,
            index: self.index,
            definitions: self.definitions.clone(),
            clean: self.clean,
            queues: self.queues.iter().copied().collect(),
            lanes: self.lanes_of_queues().map(|(lane, held)| (*lane, held.clone())).collect(),
        }
    }

    fn take(&mut self, step: Committed<'_>) {
        match step {
            Committed::Define { key, value } => _ = self.definitions.insert(key.to_owned(), value.to_owned()),
            Committed::Forget { key } => _ = self.definitions.remove(key),
            Committed::CreateQueue(queue) => _ = self.queues.insert(queue),
            Committed::DropQueue(queue) => {
                self.queues.remove(&queue);
                let lanes = Lane { queue, priority: 0 }..=Lane { queue, priority: u8::MAX };
                self.lanes.extract_if(lanes, |_, _| true).for_each(drop);
            }
            Committed::Lane(lane, change @ (LaneChange::Remove { .. } | LaneChange::DeliveryCount { .. })) => {
                if let Some(held) = self.lanes.get_mut(&lane.into()) {
                    held.apply(change);
                }
            }
            Committed::Lane(lane, change) => {
                if Lane::from(lane).referent().is_some() || self.queues.contains(&lane.queue) {
                    self.lanes.entry(lane.into()).or_default().apply(change);
                }
            }
        }
    }

    pub fn lanes_of_queues(&self) -> impl Iterator<Item = (&Lane, &LaneIndex)> {
        self.lanes.iter().filter(|(lane, _)| lane.referent().is_none())
    }
}

/// How many of `ids` lie in `range`.
pub(crate) fn count_in(ids: &RoaringTreemap, range: RangeInclusive<u64>) -> u64 {
    let overlaps = ids.bitmaps().filter_map(|(high, bitmap)| {
        let base = u64::from(high) << 32;
        let (first, last) = (base.max(*range.start()), (base | u64::from(u32::MAX)).min(*range.end()));
        (first <= last).then(|| bitmap.range_cardinality(first as u32..=last as u32))
    });
    overlaps.sum()
}

/// Those of `ids` that lie in `range`, ascending.
pub(crate) fn ids_in(ids: &RoaringTreemap, range: Range<u64>) -> impl Iterator<Item = u64> {
    ids.bitmaps().flat_map(move |(high, bitmap)| {
        let base = u64::from(high) << 32;
        let (first, end) = (base.max(range.start), (base | u64::from(u32::MAX)).saturating_add(1).min(range.end));
        let overlap = (first < end).then(|| bitmap.range(first as u32..=(end - 1) as u32));
        overlap.into_iter().flatten().map(move |low| base | u64::from(low))
    })
}
