//! Writing a delivery, and the lines that a subscriber asked to have before it.

use pillarbox_core::{Delivery, DeliveryTag, Message, Property, Scalar, Server, Timestamp};

use crate::command::Notices;

pub fn write_notices(
    out: &mut Vec<u8>,
    wanted: Notices,
    queue: &str,
    id: DeliveryTag,
    delivery: &Delivery,
    server: &Server,
) {
    if wanted.missed && delivery.missed() > 0 {
        out.extend_from_slice(format!("MISSED {queue} {}\r\n", delivery.missed()).as_bytes());
    }
    if wanted.reply_to
        && let Scalar::Bytes(address @ [_, ..]) = server.view(delivery.message()).property(Property::ReplyTo)
    {
        out.extend_from_slice(format!("REPLY_TO {} ", id.0).as_bytes());
        write_key(out, address);
        out.extend_from_slice(b"\r\n");
    }
}

pub fn write_delivery(out: &mut Vec<u8>, queue: &str, id: DeliveryTag, message: &Message, now: Timestamp) {
    let number = |out: &mut Vec<u8>, number: u64| {
        out.push(b' ');
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    };
    out.extend_from_slice(b"MESSAGE ");
    out.extend_from_slice(queue.as_bytes());
    number(out, id.0);
    out.push(b' ');
    write_key(out, message.key());
    number(out, (now - message.received()).as_secs());
    number(out, message.size());
    out.push(b' ');
    out.extend_from_slice(message.body());
    out.extend_from_slice(b"\r\n");
}

/// Another protocol's key may hold what would break the line.
fn write_key(out: &mut Vec<u8>, key: &[u8]) {
    if key.is_empty() {
        out.push(b'%');
    }
    for &byte in key {
        if byte == b' ' || byte.is_ascii_control() {
            out.extend_from_slice(format!("%{byte:02X}").as_bytes());
        } else {
            out.push(byte);
        }
    }
}
