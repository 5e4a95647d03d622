//! What the model needs from a disk.

use std::task::{Poll, Waker};

use smallvec::SmallVec;

use crate::Message;

/// Names a message in the journal. Ids start at 1 and rise.
pub type StoredId = u64;

/// Names a page of messages, or a shared body, that was spilled to make room in memory.
pub type SpillId = u64;

pub trait Storage: Send + Sync {
    /// Adds the changes to the journal, all or none of them, without waiting for the disk.
    fn append(&self, changes: &[Change]) -> Appended;

    /// Ready once all that was appended up to the ticket would survive a power cut.
    fn poll_synced(&self, ticket: Ticket, waker: &Waker) -> Poll<Result<(), StorageError>>;

    /// Gives the records of those messages that still exist, in any order. It blocks.
    fn read(&self, ids: &[StoredId], found: &mut dyn FnMut(StoredId, &[u8])) -> Result<(), StorageError>;

    /// Whether [`Change::Add`] may have a `body_in` just now.
    fn can_refer_to_bodies(&self) -> bool {
        true
    }

    /// Keeps bytes until they are released or the broker stops, without waiting for the disk.
    fn spill(&self, bytes: &[u8]) -> SpillId;

    /// As [`Self::read`]. What has been released may be missing.
    fn read_spilled(&self, ids: &[SpillId], found: &mut dyn FnMut(SpillId, &[u8])) -> Result<(), StorageError>;

    fn release_spilled(&self, id: SpillId, len: u32);

    /// Called for each batch, so it must be cheap.
    fn pressure(&self) -> Pressure;
}

#[derive(Clone, Debug)]
pub enum Change {
    /// Sets a definition: a vhost, user, exchange, queue, binding, policy or parameter.
    Define {
        key: String,
        value: Vec<u8>,
    },
    Forget {
        key: String,
    },
    CreateQueue(u64),
    /// Removes every message of the queue.
    DropQueue(u64),
    Add {
        message: Message,
        lanes: SmallVec<[LaneId; 1]>,
        /// A message with the same body, which was live before this append. It must stay readable while this one is.
        body_in: Option<StoredId>,
    },
    /// `bytes` is the sum of the messages' sizes.
    Remove {
        lane: LaneId,
        ids: Vec<StoredId>,
        bytes: u64,
    },
    /// No message of the lane above `up_to` has been delivered. It holds only if a clean stop follows.
    Delivered {
        lane: LaneId,
        up_to: StoredId,
    },
    DeliveryCount {
        lane: LaneId,
        id: StoredId,
        count: u32,
    },
}

/// The messages of one priority in one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId {
    pub queue: u64,
    pub priority: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Appended {
    /// The id of the first [`Change::Add`]. The others follow it without gaps.
    pub first_message: StoredId,
    pub ticket: Ticket,
}

/// A place in the journal. Later places compare greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

impl Ticket {
    /// Nothing to wait for.
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub struct Pressure {
    pub disk_low: bool,
    /// The bytes that can be added before the reserve is reached. It outlasts the alarm by a little.
    pub room: u64,
    /// Appended or spilled, and still only in memory.
    pub unwritten_bytes: u64,
    pub failed: bool,
}

impl Default for Pressure {
    fn default() -> Self {
        Self { disk_low: false, room: u64::MAX, unwritten_bytes: 0, failed: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StorageError(pub String);

impl StorageError {
    pub(crate) fn unknown_layout() -> Self {
        Self("a stored message has an unknown layout".into())
    }
}

impl From<StorageError> for crate::Error {
    fn from(error: StorageError) -> Self {
        crate::error::refusal!(Unavailable, "the store has failed: {error}")
    }
}
