//! The broker's sockets.

pub mod compression;
pub mod dial;

/// What clients are told on SIGTERM.
pub const SHUTDOWN_REASON: &str = "the broker is shutting down";
