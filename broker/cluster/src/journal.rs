//! What a member needs from a disk.

use std::io;

use futures_util::future::BoxFuture;
use pillarbox_store::{Batch, Notes, Outline, Pressure};
use tokio::sync::mpsc;

pub type Task<T> = BoxFuture<'static, io::Result<T>>;

/// Part of a whole copy of a journal.
pub struct Piece {
    pub bytes: Vec<u8>,
    /// The size of all pieces together.
    pub total: u64,
}

/// A log of batches, as [`Replica`](pillarbox_store::Replica) describes it, and a few bytes of standing.
pub trait Journal: Send + Sync {
    /// Opens the log, after closing it if it was open. Also gives the standing that was saved last.
    fn open(&self) -> Task<(Outline, Option<Vec<u8>>)>;
    fn close(&self) -> Task<()>;
    /// Done once it would survive a power cut.
    fn save_standing(&self, bytes: Vec<u8>) -> Task<()>;
    /// Leaves an empty log with no standing, to be opened. The old one is kept for an operator.
    fn set_aside(&self) -> Task<()>;

    fn append(&self, term: u64, batch: &Batch);
    /// Done once all that was appended before this call would survive a power cut.
    fn synced(&self) -> Task<()>;
    fn batches(&self, first: u64, last: u64) -> Task<Vec<Batch>>;
    fn cut_after(&self, index: u64) -> Task<()>;
    fn release(&self, index: u64);
    fn next_id(&self) -> u64;
    fn pressure(&self) -> Pressure;
    fn failure(&self) -> Option<String>;

    /// Sends a whole copy that ends with the batch `last`.
    fn export(&self, last: u64, pieces: mpsc::Sender<Piece>) -> Task<()>;
    /// Receives and checks a copy that ends with the batch `last`, beside the log.
    fn stage(&self, last: u64, pieces: mpsc::Receiver<Piece>) -> Task<()>;
    /// Makes a witness's copy beside the log.
    fn stage_bare(&self, term: u64, last: u64, notes: Notes) -> Task<()>;
    /// Puts the staged copy in the place of the log, with all of it released.
    fn install(&self) -> Task<()>;
    fn discard_staged(&self) -> Task<()>;
}
