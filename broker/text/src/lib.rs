//! The text protocol, with no sockets.
