//! The Pillarbox daemon: config, listeners, TLS, and the threads around the broker's model.

mod chores;
pub mod clock;
pub mod config;
pub mod confinement;
pub mod control;
pub mod definitions;
mod files;
mod first_start;
mod net;
pub mod node;
pub mod offline;
pub mod process;
mod reload;
pub mod running;
pub mod serve;
pub mod storage;
mod supervisor;
pub mod tls;
