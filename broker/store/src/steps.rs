//! What the records of a frame do, in the words that the state machine and a shard that follows both apply.

use std::ops::Range;

use pillarbox_collections::{Committed, LaneChange, LaneId};

use crate::error::Malformed;
use crate::record::{Lane, Record, Records, Target};

/// Shows the steps of a frame's body, and the payload of each message. Returns the id that follows the frame.
#[inline]
pub(crate) fn each_step<'a>(
    body: &'a [u8],
    first_id: u64,
    mut see_payload: impl FnMut(&'a [u8]),
    mut see: impl FnMut(Committed<'a>),
) -> Result<u64, Malformed> {
    let (mut records, mut target) = (Records::new(body, first_id), Target::default());
    // Neighbouring messages for the same lanes are one step.
    let (mut run, mut bytes) = (0..0, 0);
    while let Some(record) = records.next()? {
        if !matches!(record, Record::Message(message) if message.id == run.end) {
            add(target, std::mem::take(&mut run), std::mem::take(&mut bytes), &mut see)?;
        }
        match record {
            Record::Message(message) => {
                run = if run.is_empty() { message.id } else { run.start }..message.id + 1;
                bytes += u64::from(message.weight);
                see_payload(message.payload);
            }
            Record::Target(next) => target = next,
            Record::Remove { lane, mut weight, mut runs } => {
                while let Some(ids) = runs.next()? {
                    see(Committed::Lane(lane.into(), LaneChange::Remove { ids, bytes: std::mem::take(&mut weight) }));
                }
            }
            Record::Delivered { lane, up_to } => see(Committed::Lane(lane.into(), LaneChange::Delivered { up_to })),
            Record::DeliveryCount { lane, id, count } => {
                see(Committed::Lane(lane.into(), LaneChange::DeliveryCount { id, count }));
            }
            Record::Put { key, value } => see(Committed::Define { key, value }),
            Record::Delete { key } => see(Committed::Forget { key }),
            Record::CreateQueue(queue) => see(Committed::CreateQueue(queue)),
            Record::DropQueue(queue) => see(Committed::DropQueue(queue)),
        }
    }
    add(target, run, bytes, &mut see).map(|()| records.next_id)
}

fn add<'a>(
    Target { expires: may_expire, mut lanes }: Target<'_>,
    ids: Range<u64>,
    bytes: u64,
    see: &mut impl FnMut(Committed<'a>),
) -> Result<(), Malformed> {
    while !ids.is_empty() && !lanes.is_empty() {
        let lane = Lane::decode(&mut lanes)?.into();
        see(Committed::Lane(lane, LaneChange::Add { ids: ids.clone(), bytes, may_expire }));
    }
    Ok(())
}

impl From<Lane> for LaneId {
    #[inline]
    fn from(Lane { queue, priority }: Lane) -> Self {
        Self { queue, priority }
    }
}

impl From<LaneId> for Lane {
    #[inline]
    fn from(LaneId { queue, priority }: LaneId) -> Self {
        Self { queue, priority }
    }
}
