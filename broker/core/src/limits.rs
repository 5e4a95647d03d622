//! The bounds on what clients may ask for.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of memory for messages and buffers.
    pub memory: u64,
    /// Bytes in one message's body.
    pub message_size: u64,
    /// The same for the text protocol, where `message_size` applies too.
    pub text_message_size: u64,
    /// Channels on one connection.
    pub channels: u16,
    /// Consumers on one connection.
    pub consumers: usize,
    pub queues: usize,
    pub exchanges: usize,
    pub bindings: usize,
    /// From the first byte to the end of the login.
    pub handshake_timeout: Duration,
    /// How long a delivery may stay unacknowledged, unless its queue says otherwise.
    pub ack_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 1 << 30,
            message_size: 16 << 20,
            text_message_size: 512 << 10,
            channels: 2047,
            consumers: 200_000,
            queues: 1_000_000,
            exchanges: 1_000_000,
            bindings: 10_000_000,
            handshake_timeout: Duration::from_secs(10),
            ack_timeout: Duration::from_secs(30 * 60),
        }
    }
}
