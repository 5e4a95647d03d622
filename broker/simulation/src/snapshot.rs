//! What a journal holds, as a start would find it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use pillarbox_core::testing::{FakeStorage, durable_contents};
use pillarbox_core::{Message, Server, Timestamp};
use pillarbox_store::{NOTE_PREFIX, Proposals, Replica};

use crate::clients::{number_of, parse_queue_name};
use crate::history::{Contents, Item, Location};

/// A record that refers to another's body begins with this, and that one's id.
const REFERRING: u8 = 128;

#[derive(Default)]
pub struct Snapshot {
    /// As [`durable_contents`].
    pub lines: Vec<String>,
    pub contents: Contents,
    /// The numbers in each queue that is not for dead letters, in its order.
    pub queued: Vec<Vec<u32>>,
}

impl Snapshot {
    pub fn of(replica: &Replica, server: &Server) -> Result<Self> {
        let (mut found, shard) = (replica.recover()?, server.new_shard(Arc::new(FakeStorage::default())));
        found.definitions.retain(|key, _| !key.starts_with(NOTE_PREFIX));
        let lanes = found.lanes.iter().map(|(lane, index)| ((*lane).into(), index.clone()));
        shard.restore(&found.definitions, lanes, Timestamp::EPOCH)?;
        let (topology, mut snapshot) = (shard.topology(), Self { lines: durable_contents(&shard), ..Self::default() });
        shard.close(Timestamp::EPOCH);

        for (lane, index) in found.lanes.iter().filter(|(_, index)| !index.ids.is_empty()) {
            let queue = topology
                .vhosts()
                .flat_map(|vhost| vhost.queues())
                .find(|queue| queue.id() == lane.queue)
                .context("a lane has no queue")?;
            let (route, location) = parse_queue_name(queue.name()).context("a queue of no route has messages")?;
            let (ids, mut numbers) = (Vec::from_iter(&index.ids), Vec::new());
            replica.read(&Proposals::new(0), &ids, &mut |_, record| {
                let record = if record[0] == REFERRING { &record[9..] } else { record };
                numbers.extend(Message::from_record(record).as_ref().map(number_of));
            })?;
            ensure!(numbers.len() == ids.len(), "lost: the journal lacks a message of {}", queue.name());
            for item in numbers.iter().map(|&number| Item { route, number }) {
                ensure!(snapshot.contents.insert(item, location).is_none(), "invented: {item:?} is stored twice");
            }
            snapshot.queued.extend((location == Location::Queued).then_some(numbers));
        }
        Ok(snapshot)
    }
}
