//! From a listening socket to a protocol's turns.

mod admit;
mod buffer;
mod detect;
mod handshakes;
mod listen;
mod log;
mod ports;
mod pump;
mod seat;
mod tls;
mod transport;

pub use handshakes::give_way;
pub use ports::Ports;

/// What clients are told on SIGTERM.
pub const SHUTDOWN_REASON: &str = "the broker is shutting down";
