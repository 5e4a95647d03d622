//! What a transport needs from a protocol. Neither knows anything else about the other.

use pillarbox_message::Timestamp;

/// A protocol stops adding deliveries once this much output waits. It bounds a turn and a slow client's memory.
pub const OUTPUT_BATCH: usize = 128 << 10;

pub trait Protocol: Send {
    /// Takes one bounded turn: acts on the whole commands at the start of `input`, and adds to `output` their replies
    /// and whatever else is due. Returns how many bytes it used; the rest must be offered again.
    ///
    /// Call it when input arrives, when the connection's waker fires, and as [`Self::status`] asks.
    fn turn(&mut self, input: &[u8], output: &mut Vec<u8>, now: Timestamp) -> usize;

    fn status(&self) -> Status;

    /// Gives back the memory that only a busy connection needs.
    fn rest(&mut self);

    /// Returns unacknowledged messages and removes exclusive queues. Call it once, however the connection ended.
    fn disconnect(&mut self, now: Timestamp);

    /// Why the broker ended the connection, for the log.
    fn fault(&self) -> Option<&str>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// False while the protocol waits for something else, such as the disk.
    pub wants_input: bool,
    /// There is more to send as soon as the output has room.
    pub has_output: bool,
    /// When to take a turn even if nothing happens.
    pub deadline: Timestamp,
    /// Send the rest of the output, then close.
    pub finished: bool,
}
