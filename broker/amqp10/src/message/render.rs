//! The payload of a delivery.

use pillarbox_core::{Broker, Codec, Message};

use super::stored::{EXCHANGE_KEY, ROUTING_KEY, Shape, Stored};
use super::{Amqp10Codec, FORMAT, Sections};
use crate::types::descriptor::{DATA, HEADER, MESSAGE_ANNOTATIONS};
use crate::types::{Malformed, Reader, Writer, code};

/// What the header says of earlier deliveries.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub is_first: bool,
    pub failures: u32,
}

/// Adds the start of the payload to `head`, and returns the rest.
#[inline(always)]
pub fn render<'a>(message: &'a Message, attempt: Attempt, broker: &Broker, head: &mut Vec<u8>) -> &'a [u8] {
    if message.format() == FORMAT {
        render_stored(message, message.properties(), attempt, head)
    } else {
        render_converted(message, attempt, broker, head)
    }
}

#[inline(never)]
fn render_converted<'a>(message: &'a Message, attempt: Attempt, broker: &Broker, head: &mut Vec<u8>) -> &'a [u8] {
    render_stored(message, &Amqp10Codec.encode(&broker.properties(message)), attempt, head)
}

#[inline(always)]
fn render_stored<'a>(message: &'a Message, stored: &[u8], attempt: Attempt, head: &mut Vec<u8>) -> &'a [u8] {
    let stored = Stored::read(stored).unwrap_or(Stored { shape: Shape::Unframed, ..Stored::default() });
    let (header, body, mut writer) = (stored.header, message.body(), Writer::new(head));
    writer.small_composite(HEADER, |fields| {
        fields.boolean(header.durable).optional(header.priority, Writer::ubyte);
        fields.optional(header.time_to_live, Writer::uint).boolean(attempt.is_first);
        if attempt.failures > 0 { fields.uint(attempt.failures) } else { fields }
    });
    writer.descriptor(MESSAGE_ANNOTATIONS).map(|map| {
        map.symbol(EXCHANGE_KEY).text(message.exchange()).symbol(ROUTING_KEY).text(message.key());
        if stored.annotation_count > 0 { map.encoded(stored.annotation_count, stored.annotations) } else { map }
    });
    match stored.shape {
        Shape::Data => _ = writer.encoded(0, stored.bare),
        Shape::Scattered => return scatter(stored.bare, body, &mut writer).unwrap_or_default(),
        // Another protocol's publisher may call any body encoded.
        Shape::Encoded if message.format() == FORMAT || Sections::are_a_body(body) => {
            writer.encoded(0, stored.bare);
        }
        _ => _ = writer.encoded(0, stored.bare).descriptor(DATA).size(code::BINARY8, body.len()),
    }
    body
}

/// Puts the contents of the data sections back in their places.
#[cold]
fn scatter<'a>(outline: &[u8], body: &'a [u8], writer: &mut Writer<'_>) -> Result<&'a [u8], Malformed> {
    let (mut outline, mut contents) = (Reader(outline), Reader(body));
    while !outline.0.is_empty() {
        let start = outline;
        let size = match outline.descriptor()? {
            DATA => outline.byte().and_then(|code| outline.size(code))?,
            _ => outline.item().map(|_| 0)?,
        };
        writer.encoded(0, outline.since(start)).encoded(0, contents.take(size as usize)?);
    }
    Ok(contents.0)
}
