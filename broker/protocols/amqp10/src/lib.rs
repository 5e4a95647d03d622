//! AMQP 1.0, with no sockets: bytes in, calls on the core, bytes out.
//!
//! Where the standard leaves a choice, this does as RabbitMQ 4 does, and for topics as Qpid JMS expects.

mod address;
mod connection;
mod fault;
pub mod frame;
mod handshake;
mod management;
mod message;
mod node;
mod open;
mod session;
pub mod types;

use pillarbox_core::{Descriptor, Detection, Framing, SctpBinding};

use self::frame::{AMQP_HEADER, SASL_HEADER};
pub use self::message::Amqp10Codec;

pub fn descriptor() -> Descriptor {
    // Up to the major version. The handshake refuses other minor ones.
    let detect = |first: &[u8]| Detection::by_prefix(first, &[&SASL_HEADER[..6], &AMQP_HEADER[..6]]);
    // The second name is from the drafts of the OASIS binding.
    let (from_client, from_server, subprotocols) = (frame::length, frame::length, &["amqp", "AMQPWSB10"]);
    Descriptor {
        codec: Some(&Amqp10Codec),
        framing: Some(Framing { from_client, from_server, is_text: false, subprotocols }),
        sctp: Some(SctpBinding { header: SASL_HEADER, channel_of: frame::channel_of, is_close: frame::is_close }),
        ..Descriptor::new("AMQP 1.0", detect, connection::Amqp10::new)
    }
}
