//! Lends the journal and the scratch store to the broker's model.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Poll, Waker};

use anyhow::{anyhow, ensure};
use pillarbox_cluster::{DiskJournal, STOPPED, Term};
use pillarbox_core::{
    Appended, Change, LaneId, LaneIndex, Pressure, Shard, SpillId, Storage, StorageError, StoredId, Ticket, Timestamp,
};
use pillarbox_host::Clock;
use pillarbox_store::{Changes, Error, Failed, Keep, Lane, NOTE_PREFIX, Options, Recovered, StallWatch, Store};

use crate::cluster::Group;
use crate::cluster::credentials::{self, Credentials};
use crate::config::{Config, JOURNAL_DIR, SPILL_DIR};
use crate::journal::Journal;
use crate::reading::{self, Reading};

/// The bounds on a store's reserve file. The most holds the acknowledgements that free a segment, a batch for each.
const LEAST_RESERVE: u64 = 256 << 10;
const MOST_RESERVE: u64 = 16 << 20;
const LEAST_SEGMENT: u64 = 2 << 20;
/// Each spilled page or body is one message in this lane of the scratch store.
const PAGES: Lane = Lane { queue: 1, priority: 0 };

thread_local! {
    static ENCODER: RefCell<(Changes, Vec<Lane>)> = RefCell::default();
}

pub struct Stores {
    pub journal: Journal,
    pub spill: Journal,
    /// The times in the stores are by this.
    pub clock: Clock,
}

impl Stores {
    /// The journal's lock is taken first, so a second broker changes nothing.
    pub fn open(config: &Config) -> anyhow::Result<(Self, Recovered)> {
        let is_members = crate::cluster::journal(config, Keep::Everything).is_in_cluster();
        ensure!(!is_members, "{} belongs to a member of a group", config.data_dir.display());
        let (journal, mut found) = Store::open(config.data_dir.join(JOURNAL_DIR), options(config)).map_err(advise)?;
        let stores = Self::around(config, Journal::Own(journal), &found, None, StallWatch::default())?;
        // The journal, or the backup that it came from, may have been a group's.
        let mut left = take_group_keys(&mut found);
        left.remove(reading::KEY);
        encode_into(&stores.journal, |changes, _| left.keys().for_each(|key| changes.delete(key)));
        Ok((stores, found))
    }

    /// For the broker of one term. Also gives the group's credentials, if it has recorded any.
    pub(crate) fn for_term(
        config: &Config,
        group: &Group,
        term: Arc<Term>,
    ) -> anyhow::Result<(Self, Recovered, Option<Credentials>)> {
        let replica = group.journal.replica()?;
        replica.make_room()?;
        let mut found = replica.recover()?;
        let journal = Journal::Shared(term, replica);
        let stores = Self::around(config, journal, &found, group.member.time(), group.journal.watch())?;
        group.member.share_time(stores.clock.now().as_micros());
        let credentials = take_group_keys(&mut found).remove(credentials::KEY);
        let credentials = credentials.and_then(|stored| serde_json::from_slice(&stored).ok());
        encode_into(&stores.journal, |changes, _| changes.delete(STOPPED));
        Ok((stores, found, credentials))
    }

    pub(crate) fn idle(journal: DiskJournal, clock: Clock) -> Self {
        Self { journal: Journal::Idle(Some(journal)), spill: Journal::Idle(None), clock }
    }

    fn around(
        config: &Config,
        journal: Journal,
        found: &Recovered,
        time: Option<u64>,
        watch: StallWatch,
    ) -> Result<Self, Error> {
        let (spill, _) = Store::open_watched(config.data_dir.join(SPILL_DIR), scratch_options(config), watch)?;
        let spill = Journal::Own(spill);
        encode_into(&spill, |changes, _| changes.create_queue(PAGES.queue));
        Ok(Self { clock: reading::resume(&journal, found, time), journal, spill })
    }

    pub(crate) fn record_time(&self) {
        let now = serde_json::to_vec(&Reading::take(&self.clock)).expect("a reading is plain data");
        encode_into(&self.journal, |changes, _| changes.put(reading::KEY, &now));
    }

    /// Covers all that has been appended so far.
    pub fn newest_ticket(&self) -> Ticket {
        Ticket(self.journal.append(&mut Changes::default()).ticket)
    }

    /// Blocks until the ticket is safe on disk.
    pub fn wait_synced(&self, ticket: Ticket) -> Result<(), StorageError> {
        self.journal.wait_synced(ticket.0).map_err(unknown_outcome)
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
        self.journal.poll_synced(ticket.0, waker).map_err(unknown_outcome)
    }

    fn read(&self, ids: &[StoredId], found: &mut dyn FnMut(StoredId, &[u8])) -> Result<(), StorageError> {
        self.journal.read(ids, found).map_err(|error| StorageError(error.to_string()))
    }

    fn can_refer_to_bodies(&self) -> bool {
        self.journal.keeps_referents()
    }

    fn spill(&self, bytes: &[u8]) -> SpillId {
        encode_into(&self.spill, |changes, _| changes.message(&[PAGES], bytes.len() as u32, false, &[bytes]))
            .first_message
    }

    fn read_spilled(&self, ids: &[SpillId], found: &mut dyn FnMut(SpillId, &[u8])) -> Result<(), StorageError> {
        self.spill.read(ids, found).map_err(|error| StorageError(error.to_string()))
    }

    fn release_spilled(&self, id: SpillId, len: u32) {
        encode_into(&self.spill, |changes, _| changes.remove(PAGES, [id], len.into()));
    }

    fn pressure(&self) -> Pressure {
        let (journal, spill) = (self.journal.pressure(), self.spill.pressure());
        // They share a disk, and each knows at once only of its own writes.
        let (journal, spill) = (journal.after(spill.unwritten_bytes), spill.after(journal.unwritten_bytes));
        Pressure {
            disk_low: journal.disk_low || spill.disk_low,
            room: journal.room.min(spill.room),
            unwritten_bytes: journal.unwritten_bytes + spill.unwritten_bytes,
            failed: journal.failed || spill.failed,
        }
    }
}

/// A write that was not confirmed may still have reached the disk, or another member.
fn unknown_outcome(Failed(cause): Failed) -> StorageError {
    StorageError(format!("it is not known whether this was stored: {cause}"))
}

pub(crate) fn options(config: &Config) -> Options {
    let reserve_bytes = (config.min_free_disk / 16).clamp(LEAST_RESERVE, MOST_RESERVE);
    // Room is freed a segment at a time, so several must fit in what the alarm leaves.
    let segment_bytes = (config.min_free_disk / 8).clamp(LEAST_SEGMENT, Options::default().segment_bytes);
    Options { min_free_bytes: config.min_free_disk, reserve_bytes, segment_bytes, ..Options::default() }
}

fn scratch_options(config: &Config) -> Options {
    Options { scratch: true, reserve_bytes: LEAST_RESERVE, ..options(config) }
}

/// Call it before a start writes anything, as the disk may be full.
pub(crate) fn make_room(config: &Config) {
    for (dir, options) in [(SPILL_DIR, scratch_options(config)), (JOURNAL_DIR, options(config))] {
        // Opening the store meets the same error, and knows what to advise.
        let _ = Store::make_room(config.data_dir.join(dir), &options);
    }
}

/// Takes out the definitions that are not the model's.
fn take_group_keys(found: &mut Recovered) -> BTreeMap<String, Vec<u8>> {
    found.clean |= found.definitions.contains_key(STOPPED);
    found.definitions.extract_if(.., |key, _| key.starts_with(NOTE_PREFIX) || key == credentials::KEY).collect()
}

/// Gives the shard all that the journal holds.
pub(crate) fn restore(shard: &Shard, found: Recovered, now: Timestamp) -> Result<(), pillarbox_core::Error> {
    let lanes = found.lanes.into_iter().map(|lane| {
        let index = LaneIndex {
            ids: lane.ids,
            bytes: lane.weight,
            may_expire: lane.expires,
            delivered_up_to: lane.delivered,
            delivery_counts: lane.delivery_counts,
        };
        (LaneId { queue: lane.lane.queue, priority: lane.lane.priority }, index)
    });
    shard.restore(&found.definitions, lanes, now)
}

/// As [`advise`], for a store's error that a member has passed on.
pub(crate) fn advise_on_io(error: std::io::Error) -> anyhow::Error {
    error.downcast().map_or_else(Into::into, advise)
}

fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Damaged(_) => anyhow!("{error}. `pillarbox store salvage` can copy what is intact"),
        Error::Locked(_) => anyhow!("{error}: is another broker running on this data directory?"),
        other => other.into(),
    }
}

fn encode_into(store: &Journal, fill: impl FnOnce(&mut Changes, &mut Vec<Lane>)) -> pillarbox_store::Appended {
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
        Change::Add { message, lanes, body_in } => {
            scratch.clear();
            scratch.extend(lanes.iter().map(stored));
            let expires = message.expires() != Timestamp::NEVER;
            // The config keeps a message's size far below 4 GiB.
            let weight = message.size() as u32;
            match *body_in {
                None => message.with_record(|parts| encoded.message(scratch, weight, expires, parts)),
                Some(id) => {
                    scratch.push(Lane::referring_to(id));
                    message.with_referring_record(id, |parts| encoded.message(scratch, weight, expires, parts));
                }
            }
        }
        Change::Remove { lane, ids, bytes } => encoded.remove(stored(lane), ids.iter().copied(), *bytes),
        Change::Delivered { lane, up_to } => encoded.delivered(stored(lane), *up_to),
        Change::DeliveryCount { lane, id, count } => encoded.delivery_count(stored(lane), *id, *count),
    }
}
