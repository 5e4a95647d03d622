//! The text protocol, with no sockets: bytes in, calls on the core, bytes out.
//! `docs/protocols/text-protocol.md` defines it.

mod command;
mod connection;
mod deliveries;
mod refusal;
mod session;

use pillarbox_core::{Descriptor, Detection, Framing};

/// It takes every connection that no other protocol does.
pub fn descriptor() -> Descriptor {
    // Commands need no message of their own, so whatever has come is sent on.
    let (from_client, from_server) = (|bytes: &[u8]| (!bytes.is_empty()).then_some(bytes.len()), deliveries::length);
    Descriptor {
        framing: Some(Framing { from_client, from_server, is_text: true, subprotocols: &["pillarbox.text"] }),
        allows_half_close: true,
        reply_to_silence: Some(b"ERROR ACCESS_REFUSED no login in time\r\n"),
        ..Descriptor::new("text", |_| Detection::Yes(0), connection::TextProtocol::new)
    }
}
