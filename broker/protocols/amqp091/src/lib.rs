//! AMQP 0-9-1, with no sockets: bytes in, calls on the core, bytes out.
//!
//! Where the specification is silent or RabbitMQ differs from it, this does as RabbitMQ does.

mod channel;
pub mod client;
mod connection;
mod deliver;
mod exception;
pub mod frame;
mod handshake;
pub mod method;
mod open;
mod properties;
mod scan;
mod table;
pub mod wire;

use pillarbox_core::{Descriptor, Detection, Framing};

pub use self::properties::Amqp091Codec;

/// It takes every version of AMQP that no other protocol does, and tells the client which one it speaks.
pub fn descriptor() -> Descriptor {
    let (from_client, from_server) = (frame::length, frame::length);
    Descriptor {
        codec: Some(&Amqp091Codec),
        framing: Some(Framing { from_client, from_server, is_text: false, subprotocols: &["amqp"] }),
        allows_compression: true,
        ..Descriptor::new("AMQP 0-9-1", |first| Detection::by_prefix(first, &[frame::MAGIC]), connection::Amqp091::new)
    }
}
