//! Applying committed batches, and taking the lead. Recovery is one large batch, and then a promotion.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Release;

use pillarbox_collections::{Committed, LaneChange, LaneId, LaneIndex};
use pillarbox_message::{Error, Timestamp, refusal};

use super::{Shard, Work};
use crate::ledger::FIRST_ID;
use crate::queue::Effects;
use crate::storage::{Change, StoredId, Ticket};
use crate::topology::{Draft, EntitiesById, Entity, replay_rank};

#[derive(Default)]
pub(super) struct Following {
    entities: EntitiesById,
    /// Ledgers with records and no stored owner: the delayed messages of exchanges that are not durable.
    orphans: BTreeSet<u64>,
}

impl Shard {
    /// Applies what the leader has committed, in its order. After an error the shard is of no more use.
    pub fn apply<'a>(&self, batch: impl IntoIterator<Item = Committed<'a>>, now: Timestamp) -> Result<(), Error> {
        let mut following = self.following.lock();
        let Following { entities, orphans } = following.as_mut().ok_or_else(not_following)?;
        let mut draft = Draft::replaying(&self.backing, &self.topology, now);
        for step in batch {
            match step {
                Committed::Define { key, value } => draft.define(key, value, entities)?,
                Committed::Forget { key } => draft.undefine(key, entities)?,
                // An owner's lanes come and go with its definition.
                Committed::CreateQueue(_) => {}
                Committed::DropQueue(id) => _ = orphans.remove(&id),
                Committed::Lane(LaneId { queue: id, priority }, change) => match entities.get(&id) {
                    Some(Entity::Queue(queue)) => queue.follow(priority, change),
                    Some(Entity::Ledger(ledger)) => ledger.follow(priority, change),
                    _ => orphans.extend((id >= FIRST_ID).then_some(id)),
                },
            }
        }
        draft.commit(&mut Ticket::default(), &mut Effects::default());
        Ok(())
    }

    /// [`Self::apply`] for all that a journal holds.
    pub fn restore(
        &self,
        definitions: &BTreeMap<String, Vec<u8>>,
        lanes: impl IntoIterator<Item = (LaneId, LaneIndex)>,
        now: Timestamp,
    ) -> Result<(), Error> {
        let mut ordered = Vec::from_iter(definitions);
        ordered.sort_by_cached_key(|(key, _)| replay_rank(key));
        let definitions = ordered.into_iter().map(|(key, value)| Committed::Define { key, value });
        let lanes = lanes.into_iter().map(|(lane, index)| Committed::Lane(lane, LaneChange::Restore(index.into())));
        self.apply(definitions.chain(lanes), now)
    }

    /// The id of the newest message that a follower holds. The clock must not be set to before its arrival.
    pub fn newest_message(&self) -> Option<StoredId> {
        let following = self.following.lock();
        let newest = |entity: &Entity| match entity {
            Entity::Queue(queue) => queue.newest_followed(),
            Entity::Ledger(ledger) => ledger.newest_followed(),
            _ => None,
        };
        following.as_ref()?.entities.values().filter_map(newest).max()
    }

    /// Takes the lead, once all that the journal holds has been applied and the storage takes appends.
    /// `clean_stop` says that the last leader ended with [`Self::stop`]; otherwise any message may have been delivered.
    pub fn promote(&self, clean_stop: bool, now: Timestamp) -> Result<(), Error> {
        let Following { entities, orphans } = self.following.lock().take().ok_or_else(not_following)?;
        let mut work = Work::default();
        let cx = &mut work.context(self, now);
        cx.effects.changes.extend(orphans.into_iter().filter(|id| !entities.contains_key(id)).map(Change::DropQueue));
        let mut owners = Vec::from_iter(entities.into_iter().filter(|(_, entity)| entity.holds_messages()));
        owners.sort_unstable_by_key(|(id, _)| *id);
        for (_, owner) in owners {
            match owner {
                Entity::Queue(queue) => queue.promote(clean_stop, cx),
                Entity::Ledger(ledger) => ledger.promote(cx)?,
                _ => {}
            }
        }
        self.leading.store(true, Release);
        work.run(self, now);
        Ok(())
    }
}

fn not_following() -> Error {
    refusal!(Unavailable, "the shard no longer follows")
}
