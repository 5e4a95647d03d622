//! AMQP 0-9-1, with no sockets: bytes in, calls on the core, bytes out.
//!
//! Where the specification is silent or RabbitMQ differs from it, this does as RabbitMQ does.

mod channel;
pub mod client;
mod connection;
mod deliver;
mod exception;
mod frame;
mod handshake;
mod method;
mod open;
mod properties;
mod scan;
mod table;
mod wire;

pub use connection::Amqp;
pub use properties::Amqp091Codec;
