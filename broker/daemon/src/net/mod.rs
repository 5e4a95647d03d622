//! From a listening socket to a protocol's turns.

mod admit;
mod bridge;
mod buffer;
mod compressed;
mod detect;
mod framing;
mod handshakes;
mod heavy;
mod leases;
mod link;
mod listen;
mod log;
mod ports;
mod pump;
mod sctp;
mod seat;
mod tls;
mod transport;
mod waiting;
mod websocket;

pub use bridge::{BridgeOptions, bridge};
pub use handshakes::give_way;
pub(crate) use heavy::HeavyLine;
pub use leases::keep_leases;
pub use ports::Ports;
pub(crate) use waiting::{EVENT_INTERVAL, GLOBAL_QUEUE_INTERVAL};
