//! From a listening socket to a protocol's turns.

mod admit;
mod buffer;
mod detect;
mod listen;
mod log;
mod pump;
mod tls;
mod transport;

pub use listen::{listen, socket_limit};

/// What clients are told on SIGTERM.
pub const SHUTDOWN_REASON: &str = "the broker is shutting down";
