//! What a member needs from a disk.

use std::io;

use futures_util::future::BoxFuture;
use pillarbox_store::{Batch, Notes, Outline, Pressure};
use tokio::sync::mpsc;

pub type Task<T> = BoxFuture<'static, io::Result<T>>;

/// Part of a whole copy of a journal.
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The size of all chunks together.
    pub total: u64,
}

/// What a journal held when it was opened.
pub struct Opened {
    pub outline: Outline,
    pub vote_state: Option<Vec<u8>>,
    pub marks: Vec<u8>,
}

/// A log of batches, as [`Replica`](pillarbox_store::Replica) describes it, and a few bytes of vote and marks.
pub trait Journal: Send + Sync {
    /// Opens the log, after closing it if it was open.
    fn open(&self) -> Task<Opened>;
    fn close(&self) -> Task<()>;
    /// Done once it would survive a power cut.
    fn save_vote_state(&self, bytes: Vec<u8>) -> Task<()>;
    /// Waits for no sync. A power cut before [`Self::sync_marks`] may leave older marks, or garbled ones.
    fn write_marks(&self, bytes: &[u8]);
    fn sync_marks(&self) -> Task<()>;
    /// Leaves an empty log with no vote or marks, to be opened. The old one is kept for an operator, who is
    /// called to it if there is a `reason`.
    fn set_aside(&self, reason: Option<String>) -> Task<()>;
    /// Whether a log that was set aside still waits for an operator.
    fn has_set_aside(&self) -> bool;

    fn append(&self, term: u64, batch: &Batch);
    /// Done once all that was appended before this call would survive a power cut.
    fn synced(&self) -> Task<()>;
    fn batches(&self, first: u64, last: u64) -> Task<Vec<Batch>>;
    fn cut_after(&self, index: u64) -> Task<()>;
    fn release(&self, index: u64);
    fn next_id(&self) -> u64;
    fn pressure(&self) -> Pressure;
    fn failure(&self) -> Option<String>;
    /// Whether the disk hangs.
    fn is_stalled(&self) -> bool;

    /// Sends a whole copy that ends with the batch `last`.
    fn export(&self, last: u64, chunks: mpsc::Sender<Chunk>) -> Task<()>;
    /// Receives and checks a copy that ends with the batch `last`, beside the log.
    fn stage(&self, last: u64, chunks: mpsc::Receiver<Chunk>) -> Task<()>;
    /// Makes a witness's copy beside the log.
    fn stage_bare(&self, term: u64, last: u64, notes: Notes) -> Task<()>;
    /// Puts the staged copy in the place of the log, with all of it released.
    fn install(&self) -> Task<()>;
    fn discard_staged(&self) -> Task<()>;
}
