//! Lends the journal and the scratch store to the broker's model.

use std::cell::RefCell;
use std::task::{Poll, Waker};

use anyhow::anyhow;
use pillarbox_core::{
    Appended, Change, LaneId, Pressure, Recovered, RecoveredLane, SpillId, Storage, StorageError, StoredId, Ticket,
    Timestamp,
};
use pillarbox_store::{Changes, Error, Lane, Options, Store};

use crate::config::{Config, JOURNAL_DIR, SPILL_DIR};

/// Each spilled page is one message in this lane of the scratch store.
const PAGES: Lane = Lane { queue: 1, priority: 0 };

thread_local! {
    static ENCODER: RefCell<(Changes, Vec<Lane>)> = RefCell::default();
}

pub struct Stores {
    pub journal: Store,
    pub spill: Store,
}

impl Stores {
    /// The journal's lock is taken first, so a second broker changes nothing.
    pub fn open(config: &Config) -> anyhow::Result<(Self, Recovered)> {
        let options = Options { min_free_bytes: config.min_free_disk, ..Options::default() };
        let (journal, found) = Store::open(config.data_dir.join(JOURNAL_DIR), options.clone()).map_err(advise)?;
        let (spill, _) = Store::open(config.data_dir.join(SPILL_DIR), Options { scratch: true, ..options })?;
        encode_into(&spill, |changes, _| changes.create_queue(PAGES.queue));
        let lanes = found.lanes.into_iter().map(|lane| RecoveredLane {
            lane: LaneId { queue: lane.lane.queue, priority: lane.lane.priority },
            count: lane.ids.len(),
            ids: Box::new(lane.ids.into_iter()),
            bytes: lane.weight,
            may_expire: lane.expires,
            delivered_up_to: lane.delivered,
            delivery_counts: lane.delivery_counts,
        });
        let recovered = Recovered { definitions: found.definitions, clean_stop: found.clean, lanes: lanes.collect() };
        Ok((Self { journal, spill }, recovered))
    }

    /// Covers all that has been appended so far.
    pub fn newest_ticket(&self) -> Ticket {
        Ticket(self.journal.append(&mut Changes::default()).ticket)
    }

    /// Blocks until the ticket is safe on disk.
    pub fn wait_synced(&self, ticket: Ticket) -> Result<(), StorageError> {
        self.journal.wait_synced(ticket.0).map_err(|failed| StorageError(failed.0.to_string()))
    }

    pub(crate) fn close(&self) -> Result<(), Error> {
        self.journal.close().and(self.spill.close())
    }
}

impl Storage for Stores {
    fn append(&self, changes: &[Change]) -> Appended {
        let appended = encode_into(&self.journal, |encoded, lanes| {
            changes.iter().for_each(|change| encode(change, encoded, lanes));
        });
        Appended { first_message: appended.first_message, ticket: Ticket(appended.ticket) }
    }

    fn poll_synced(&self, ticket: Ticket, waker: &Waker) -> Poll<Result<(), StorageError>> {
        if ticket == Ticket::NONE {
            return Poll::Ready(Ok(()));
        }
        self.journal.poll_synced(ticket.0, waker).map_err(|failed| StorageError(failed.0.to_string()))
    }

    fn read(&self, ids: &[StoredId], found: &mut dyn FnMut(StoredId, &[u8])) -> Result<(), StorageError> {
        self.journal.read(ids, found).map_err(|error| StorageError(error.to_string()))
    }

    fn spill(&self, bytes: &[u8]) -> SpillId {
        encode_into(&self.spill, |changes, _| changes.message(&[PAGES], bytes.len() as u32, false, &[bytes]))
            .first_message
    }

    fn read_spilled(&self, id: SpillId) -> Result<Option<Vec<u8>>, StorageError> {
        let mut page = None;
        let read = self.spill.read(&[id], &mut |_, bytes| page = Some(bytes.to_vec()));
        read.map(|()| page).map_err(|error| StorageError(error.to_string()))
    }

    fn release_spilled(&self, id: SpillId, len: u32) {
        encode_into(&self.spill, |changes, _| changes.remove(PAGES, [id], len.into()));
    }

    fn pressure(&self) -> Pressure {
        let (journal, spill) = (self.journal.pressure(), self.spill.pressure());
        Pressure {
            disk_low: journal.disk_low || spill.disk_low,
            unwritten_bytes: journal.unwritten_bytes + spill.unwritten_bytes,
            failed: journal.failed || spill.failed,
        }
    }
}

fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Damaged(_) => anyhow!("{error}. `pillarbox store salvage` can copy what is intact"),
        Error::Locked(_) => anyhow!("{error}: is another broker running on this data directory?"),
        other => other.into(),
    }
}

fn encode_into(store: &Store, fill: impl FnOnce(&mut Changes, &mut Vec<Lane>)) -> pillarbox_store::Appended {
    ENCODER.with_borrow_mut(|(changes, lanes)| {
        fill(changes, lanes);
        store.append(changes)
    })
}

fn encode(change: &Change, encoded: &mut Changes, scratch: &mut Vec<Lane>) {
    let stored = |lane: &LaneId| Lane { queue: lane.queue, priority: lane.priority };
    match change {
        Change::Define { key, value } => encoded.put(key, value),
        Change::Forget { key } => encoded.delete(key),
        Change::CreateQueue(queue) => encoded.create_queue(*queue),
        Change::DropQueue(queue) => encoded.drop_queue(*queue),
        Change::Add { message, lanes } => {
            scratch.clear();
            scratch.extend(lanes.iter().map(stored));
            let expires = message.expires() != Timestamp::NEVER;
            // The config keeps a message's size far below 4 GiB.
            message.with_record(|parts| encoded.message(scratch, message.size() as u32, expires, parts));
        }
        Change::Remove { lane, ids, bytes } => encoded.remove(stored(lane), ids.iter().copied(), *bytes),
        Change::Delivered { lane, up_to } => encoded.delivered(stored(lane), *up_to),
        Change::DeliveryCount { lane, id, count } => encoded.delivery_count(stored(lane), *id, *count),
    }
}
