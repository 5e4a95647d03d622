//! The text protocol, with no sockets: bytes in, calls on the core, bytes out.
//! `docs/protocols/text-protocol.md` defines it.

mod command;
mod connection;
mod deliveries;
mod refusal;
mod replies;
mod session;

pub use connection::TextProtocol;
