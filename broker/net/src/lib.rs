//! The broker's sockets: [`Ports`] for clients, the [`bridge`], and outgoing connections.
//!
//! It knows protocols only by their [`pillarbox_core::Descriptor`].

mod bridge;
pub mod compression;
mod detect;
pub mod dial;
mod log;
pub mod open_files;
mod ports;
mod transport;

pub use self::bridge::{BridgeOptions, bridge};
pub use self::ports::{Listener, ListenerConfig, Ports, PortsSetup, lower_priority, runtime_builder};

/// What clients are told on SIGTERM.
pub const SHUTDOWN_REASON: &str = "the broker is shutting down";
