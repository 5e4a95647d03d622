//! What a store should hold, worked out in the plainest way, and random changes to both.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;

use crate::{Changes, Lane, LaneIndex, Recovered};

#[derive(Clone, Default)]
struct ModelLane {
    /// Id, weight and payload, in the order of appending.
    messages: Vec<(u64, u32, Arc<[u8]>)>,
    expires: bool,
    delivered: u64,
    counts: BTreeMap<u64, u32>,
}

#[derive(Clone, Default)]
pub struct Model {
    definitions: BTreeMap<String, Vec<u8>>,
    queues: BTreeSet<u64>,
    lanes: BTreeMap<Lane, ModelLane>,
    /// The id and payload of what a message refers to, by its own id.
    referents: BTreeMap<u64, (u64, Arc<[u8]>)>,
}

impl Model {
    /// Makes a few random changes here and in `changes`, whose first message will get `next_id`.
    pub fn change(&mut self, rng: &mut Rng, changes: &mut Changes, next_id: u64) {
        for _ in 0..rng.usize(1..5) {
            let lane = random_lane(rng);
            match rng.u8(..100) {
                0..35 => self.publish(rng, changes, next_id),
                35..43 => self.forward(rng, changes, next_id, lane),
                43..70 => self.consume(rng, changes, lane),
                70..80 => {
                    changes.create_queue(lane.queue);
                    self.queues.insert(lane.queue);
                }
                80..82 => {
                    changes.drop_queue(lane.queue);
                    self.queues.remove(&lane.queue);
                    self.lanes.retain(|other, _| other.queue != lane.queue);
                }
                82..88 => {
                    let (key, value) = (format!("key/{}", rng.u8(..4)), random_bytes(rng, 20));
                    changes.put(&key, &value);
                    self.definitions.insert(key, value);
                }
                88..90 => {
                    let key = format!("key/{}", rng.u8(..4));
                    changes.delete(&key);
                    self.definitions.remove(&key);
                }
                90..95 => {
                    let up_to = rng.u64(..=next_id);
                    changes.delivered(lane, up_to);
                    self.lane(lane).into_iter().for_each(|lane| lane.delivered = up_to);
                }
                _ => {
                    let held = self.lane(lane).and_then(|lane| Some(rng.choice(&lane.messages)?.0));
                    let count = rng.u32(..);
                    changes.delivery_count(lane, held.unwrap_or(1), count);
                    self.lane(lane).zip(held).into_iter().for_each(|(lane, id)| _ = lane.counts.insert(id, count));
                }
            }
        }
    }

    fn publish(&mut self, rng: &mut Rng, changes: &mut Changes, next_id: u64) {
        let lanes: BTreeSet<Lane> = (0..rng.usize(1..4)).map(|_| random_lane(rng)).collect();
        let lanes = Vec::from_iter(lanes);
        for _ in 0..[1, 1, 2, 9][rng.usize(..4)] {
            let (id, weight, expires) = (next_id + changes.messages(), rng.u32(..1000), rng.u8(..10) == 0);
            let longest = if rng.u8(..20) == 0 { 700 } else { 40 };
            let payload: Arc<[u8]> = random_bytes(rng, longest).into();
            let (head, tail) = payload.split_at(rng.usize(..=payload.len()));
            changes.message(&lanes, weight, expires, &[head, tail]);
            for &lane in &lanes {
                if let Some(lane) = self.lane(lane) {
                    lane.messages.push((id, weight, payload.clone()));
                    lane.expires |= expires;
                }
            }
        }
    }

    /// Replaces a message with one that refers to it, or to what it refers to, as a dead letter does.
    fn forward(&mut self, rng: &mut Rng, changes: &mut Changes, next_id: u64, from: Lane) {
        let Some(held) = self.lane(from).filter(|held| !held.messages.is_empty()) else { return };
        let (old, weight, payload) = held.messages.remove(rng.usize(..held.messages.len()));
        held.counts.remove(&old);
        held.expires &= !held.messages.is_empty();
        changes.remove(from, [old], weight.into());
        let referent = self.referents.get(&old).cloned().unwrap_or((old, payload));
        let (id, to, head) = (next_id + changes.messages(), random_lane(rng), random_bytes(rng, 20));
        changes.message(&[to, Lane::referring_to(referent.0)], weight, false, &[&head]);
        self.lane(to).into_iter().for_each(|to| to.messages.push((id, weight, head.as_slice().into())));
        self.referents.insert(id, referent);
    }

    fn consume(&mut self, rng: &mut Rng, changes: &mut Changes, lane: Lane) {
        let Some(held) = self.lane(lane) else { return changes.remove(lane, [1, 2, 3], 9) };
        let mut gone: Vec<_> = match rng.bool() {
            true => held.messages.drain(..rng.usize(..=held.messages.len())).collect(),
            false => held.messages.extract_if(.., |_| rng.u8(..4) > 0).collect(),
        };
        if rng.u8(..4) == 0 {
            rng.shuffle(&mut gone);
        }
        changes.remove(lane, gone.iter().map(|m| m.0), gone.iter().map(|m| u64::from(m.1)).sum());
        gone.iter().for_each(|message| _ = held.counts.remove(&message.0));
        held.expires &= !held.messages.is_empty();
    }

    fn lane(&mut self, lane: Lane) -> Option<&mut ModelLane> {
        self.queues.contains(&lane.queue).then(|| self.lanes.entry(lane).or_default())
    }

    /// The model after losing these messages.
    pub fn without(mut self, lost: impl Fn(u64) -> bool) -> Self {
        for lane in self.lanes.values_mut() {
            lane.messages.retain(|message| !lost(message.0));
            lane.counts.retain(|id, _| !lost(*id));
            lane.expires &= !lane.messages.is_empty();
        }
        self
    }

    pub fn payloads(&self) -> BTreeMap<u64, Arc<[u8]>> {
        let own = self.messages().map(|(id, _, payload)| (*id, payload.clone()));
        own.chain(self.referents().cloned()).collect()
    }

    pub fn referents(&self) -> impl Iterator<Item = &(u64, Arc<[u8]>)> {
        self.messages().filter_map(|(id, _, _)| self.referents.get(id))
    }

    fn messages(&self) -> impl Iterator<Item = &(u64, u32, Arc<[u8]>)> {
        self.lanes.values().flat_map(|lane| &lane.messages)
    }

    /// Compares all but the payloads and the clean flag.
    pub fn matches(&self, recovered: &Recovered) -> bool {
        let lanes = self.lanes.iter().filter(|(_, held)| !held.messages.is_empty() || held.delivered != 0);
        let same = |(lane, held): (&Lane, &ModelLane), (id, found): &(Lane, LaneIndex)| {
            (*lane, held.expires, held.delivered) == (*id, found.may_expire, found.delivered_up_to)
                && held.counts == found.delivery_counts
                && held.messages.iter().map(|message| message.0).eq(&found.ids)
                && held.messages.iter().map(|message| u64::from(message.1)).sum::<u64>() == found.bytes
        };
        self.definitions == recovered.definitions
            && self.queues.iter().eq(&recovered.queues)
            && lanes.clone().count() == recovered.lanes.len()
            && lanes.zip(&recovered.lanes).all(|(expected, found)| same(expected, found))
    }
}

fn random_lane(rng: &mut Rng) -> Lane {
    Lane { queue: [0, 1, u64::MAX][rng.usize(..3)], priority: [0, 255][rng.usize(..2)] }
}

fn random_bytes(rng: &mut Rng, longest: usize) -> Vec<u8> {
    let mut bytes = vec![0; rng.usize(..=longest)];
    rng.fill(&mut bytes);
    bytes
}
