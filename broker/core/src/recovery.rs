//! Rebuilding the broker from what the store found.

use std::collections::BTreeMap;

use crate::ledger::FIRST_ID;
use crate::work::Work;
use crate::{Broker, Change, Error, LaneId, StoredId, Timestamp};

#[derive(Default)]
pub struct Recovered {
    pub definitions: BTreeMap<String, Vec<u8>>,
    /// Whether the last run ended with [`Broker::stop`] and a clean close.
    pub clean_stop: bool,
    pub lanes: Vec<RecoveredLane>,
}

pub struct RecoveredLane {
    pub lane: LaneId,
    /// Ascending.
    pub ids: Box<dyn Iterator<Item = StoredId>>,
    pub count: u64,
    /// The sum of the messages' sizes.
    pub bytes: u64,
    /// Some message has a time to live of its own.
    pub may_expire: bool,
    pub delivered_up_to: StoredId,
    pub delivery_counts: BTreeMap<StoredId, u32>,
}

pub(crate) fn recover(broker: &Broker, recovered: Recovered, now: Timestamp) -> Result<(), Error> {
    broker.edit(now, |draft| draft.replay(&recovered.definitions))?;
    let topology = broker.topology();
    let queues: BTreeMap<_, _> = topology.queues().map(|queue| (queue.id(), queue)).collect();
    let ledgers: BTreeMap<_, _> = topology.ledgers().map(|ledger| (ledger.id(), ledger)).collect();
    let mut work = Work::default();
    for lane in recovered.lanes {
        let owner = lane.lane.queue;
        if let Some(queue) = queues.get(&owner) {
            queue.recover(lane, recovered.clean_stop, &mut work.context(broker, now));
        } else if let Some(ledger) = ledgers.get(&owner) {
            ledger.recover(lane, broker, &mut work)?;
        } else if owner >= FIRST_ID {
            // The delayed messages of an exchange that was not durable.
            work.effects.changes.push(Change::DropQueue(owner));
        }
    }
    work.run(broker, now);
    Ok(())
}
