//! The Pillarbox daemon: config, listeners, TLS, and the threads around the broker's model.

mod chores;
pub mod clock;
pub mod config;
pub mod confinement;
pub mod control;
pub mod definitions;
pub mod dial;
mod files;
mod first_start;
pub mod local;
mod net;
pub mod node;
pub mod offline;
pub mod process;
pub mod push;
mod reload;
pub mod running;
pub mod serve;
pub mod storage;
mod supervisor;
pub mod tls;
pub mod workers;

pub use net::{BridgeOptions, bridge};
