//! AMQP 1.0, with no sockets: bytes in, calls on the core, bytes out.
//!
//! Where the standard leaves a choice, this does as RabbitMQ 4 does, and for topics as Qpid JMS expects.

mod address;
mod connection;
mod fault;
pub mod frame;
mod handshake;
mod message;
mod node;
mod open;
mod session;
pub mod types;

pub use connection::Amqp10;
pub use message::Amqp10Codec;
