//! For the tests and fuzz targets of this crate and of those above it.

use crate::{Codec, Envelope, Format, Message, Parts, Properties, Table};

/// Keeps only the headers, as JSON. It serves where no protocol brings a codec.
pub struct HeadersCodec;

impl Codec for HeadersCodec {
    fn format(&self) -> Format {
        Format(u8::MAX)
    }

    fn decode(&self, bytes: &[u8]) -> Option<Properties> {
        Some(Properties { headers: serde_json::from_slice(bytes).ok()?, ..Properties::default() })
    }

    fn encode(&self, properties: &Properties) -> Vec<u8> {
        serde_json::to_vec(&properties.headers).unwrap_or_default()
    }
}

pub const CODECS: &[&dyn Codec] = &[&HeadersCodec];

pub fn message(headers: &Table) -> Message {
    let properties = HeadersCodec.encode(&Properties { headers: Some(headers.clone()), ..Properties::default() });
    let envelope = Envelope { format: HeadersCodec.format(), ..Envelope::default() };
    Message::from_parts(envelope, Parts { key: b"k", properties: &properties, ..Parts::default() })
}

/// Backtracking, which is plainly right and plainly slow.
pub fn naive<T: PartialEq>(pattern: &[T], key: &[T], one: Option<&T>, many: &T) -> bool {
    match pattern.split_first() {
        None => key.is_empty(),
        Some((first, rest)) if first == many => (0..=key.len()).any(|skip| naive(rest, &key[skip..], one, many)),
        Some((first, rest)) => {
            key.first().is_some_and(|next| Some(first) == one || first == next) && naive(rest, &key[1..], one, many)
        }
    }
}
