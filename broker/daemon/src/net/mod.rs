//! From a listening socket to a protocol's turns.

mod admit;
mod bridge;
mod buffer;
mod detect;
mod handshakes;
mod framing;
mod leases;
mod listen;
mod log;
mod ports;
mod pump;
mod seat;
mod sctp;
mod tls;
mod transport;
mod websocket;

pub use handshakes::give_way;
pub use ports::Ports;
pub use bridge::{BridgeOptions, bridge};
pub use leases::keep_leases;

/// What clients are told on SIGTERM.
pub const SHUTDOWN_REASON: &str = "the broker is shutting down";
