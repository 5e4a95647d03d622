//! The state machine: what the records so far add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use roaring::{MultiOps, RoaringTreemap};

use crate::error::Malformed;
use crate::frame::{FrameHeader, FrameKind};
use crate::record::{Lane, REFERENCES, Record, Records, Runs, Target};
use crate::usage::Usage;

/// Up to this length a run goes in and out of a bitmap id by id, which is faster than as a range.
const SHORT_RUN: u64 = 4;

/// What a store held when it was opened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recovered {
    pub definitions: BTreeMap<String, Vec<u8>>,
    /// The last run ended with [`Store::close`](crate::Store::close), or there was none.
    pub clean: bool,
    /// Created and not dropped, ascending.
    pub queues: Vec<u64>,
    /// Those that hold messages or have a mark, by queue and then priority.
    pub lanes: Vec<RecoveredLane>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RecoveredLane {
    pub lane: Lane,
    pub ids: RoaringTreemap,
    pub weight: u64,
    pub expires: bool,
    /// Zero if never set.
    pub delivered: u64,
    pub delivery_counts: BTreeMap<u64, u32>,
}

impl RecoveredLane {
    pub(crate) fn empty(lane: Lane) -> Self {
        Self { lane, ids: RoaringTreemap::new(), weight: 0, expires: false, delivered: 0, delivery_counts: [].into() }
    }

    fn remove(&mut self, mut runs: Runs<'_>, weight: u64) -> Result<(), Malformed> {
        while let Some(run) = runs.next()? {
            while let Some((&id, _)) = self.delivery_counts.range(run.clone()).next() {
                self.delivery_counts.remove(&id);
            }
            if run.end() - run.start() < SHORT_RUN {
                run.for_each(|id| _ = self.ids.remove(id));
            } else {
                self.ids.remove_range(run);
            }
        }
        self.weight = self.weight.saturating_sub(weight);
        if self.ids.is_empty() {
            (self.ids, self.weight, self.expires) = (RoaringTreemap::new(), 0, false);
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    pub term: u64,
    pub index: u64,
    pub next_id: u64,
    pub clean: bool,
    pub definitions: BTreeMap<String, Vec<u8>>,
    pub queues: BTreeSet<u64>,
    pub lanes: BTreeMap<Lane, RecoveredLane>,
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
        let mut records = Records::new(body, header.first_id);
        let mut target = Target::default();
        let (mut run, mut weight) = (0..0, 0);
        while let Some(record) = records.next()? {
            if let Record::Message(message) = record
                && message.id == run.end
            {
                run.end += 1;
                weight += u64::from(message.weight);
                usage.add(message.payload);
                continue;
            }
            self.add(target, run, weight)?;
            (run, weight) = (0..0, 0);
            match record {
                Record::Message(message) => {
                    (run, weight) = (message.id..message.id + 1, message.weight.into());
                    usage.add(message.payload);
                }
                Record::Target(next) => target = next,
                Record::Remove { lane, weight, runs } => {
                    self.lanes.get_mut(&lane).map_or(Ok(()), |lane| lane.remove(runs, weight))?;
                }
                Record::Delivered { lane, up_to } => {
                    if let Some(lane) = self.lane(lane) {
                        lane.delivered = up_to;
                    }
                }
                Record::DeliveryCount { lane, id, count } => {
                    if let Some(lane) = self.lanes.get_mut(&lane).filter(|lane| lane.ids.contains(id)) {
                        lane.delivery_counts.insert(id, count);
                    }
                }
                Record::Put { key, value } => _ = self.definitions.insert(key.to_owned(), value.to_owned()),
                Record::Delete { key } => _ = self.definitions.remove(key),
                Record::CreateQueue(queue) => _ = self.queues.insert(queue),
                Record::DropQueue(queue) => self.drop_queue(queue),
            }
        }
        self.add(target, run, weight)?;
        (self.term, self.index, self.next_id) = (header.term, header.index, records.next_id);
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
        self.lanes_of_queues().map(|lane| &lane.ids).union()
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
            !lane.ids.is_empty() || lane.delivered != 0
        });
    }

    pub fn recovered(&mut self) -> Recovered {
        self.tidy();
        Recovered {
            definitions: self.definitions.clone(),
            clean: self.clean,
            queues: self.queues.iter().copied().collect(),
            lanes: self.lanes_of_queues().cloned().collect(),
        }
    }

    fn lanes_of_queues(&self) -> impl Iterator<Item = &RecoveredLane> {
        self.lanes.values().filter(|held| held.lane.referent().is_none())
    }

    fn add(
        &mut self,
        Target { expires, mut lanes }: Target<'_>,
        run: Range<u64>,
        weight: u64,
    ) -> Result<(), Malformed> {
        while !run.is_empty() && !lanes.is_empty() {
            let Some(lane) = self.lane(Lane::decode(&mut lanes)?) else { continue };
            let added = match run.end - run.start <= SHORT_RUN {
                true => run.clone().filter(|id| lane.ids.insert(*id)).count() as u64,
                false => lane.ids.insert_range(run.clone()),
            };
            if added > 0 {
                lane.weight = lane.weight.saturating_add(weight);
                lane.expires |= expires;
            }
        }
        Ok(())
    }

    fn lane(&mut self, lane: Lane) -> Option<&mut RecoveredLane> {
        let known = lane.referent().is_some() || self.queues.contains(&lane.queue);
        known.then(|| self.lanes.entry(lane).or_insert_with(|| RecoveredLane::empty(lane)))
    }

    fn drop_queue(&mut self, queue: u64) {
        self.queues.remove(&queue);
        let lanes = Lane { queue, priority: 0 }..=Lane { queue, priority: u8::MAX };
        self.lanes.extract_if(lanes, |_, _| true).for_each(drop);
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
