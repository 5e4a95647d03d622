//! The management agent. It has three parts, which share only what they know of the broker and the host:
//!
//! - [`snmp`] answers requests on one thread, from the tree that [`mib`] builds.
//! - [`http`] serves health, metrics, the management API and the console on the main thread.
//! - [`watch`] looks at the broker and the host once a second, and sends a notification for each change.

mod broker;
mod config;
mod events;
mod failure_log;
mod host;
mod http;
mod mib;
mod service;
mod snmp;
mod state;
mod watch;
mod worker;

pub use config::Config;
pub use service::{files, run};

/// For the fuzz targets.
#[doc(hidden)]
pub mod parsers {
    pub use crate::host::netstat::NetStat;
    pub use crate::http::api::input::{Target, uploaded_file};
    pub use crate::http::login::parse_basic;
}

const VERSION: &str = env!("CARGO_PKG_VERSION");
