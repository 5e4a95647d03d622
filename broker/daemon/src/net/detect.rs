//! Telling from a client's first bytes what it speaks.

/// The first byte of every TLS connection: a record of the handshake.
pub const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speech {
    Amqp,
    Amqp10,
    /// AMQP 0-9-1 from another broker, in compressed blocks.
    Compressed,
    Http,
    Tls,
    Text,
}

/// The first that fits counts.
const OPENINGS: [(&[u8], Speech); 14] = [
    (pillarbox_net::compression::GREETING, Speech::Compressed),
    (b"AMQP\x03\x01", Speech::Amqp10),
    (b"AMQP\0\x01", Speech::Amqp10),
    (b"AMQP", Speech::Amqp),
    (&[TLS_HANDSHAKE, 3], Speech::Tls),
    (b"GET /", Speech::Http),
    (b"HEAD /", Speech::Http),
    (b"POST /", Speech::Http),
    (b"PUT /", Speech::Http),
    (b"PATCH /", Speech::Http),
    (b"DELETE /", Speech::Http),
    (b"OPTIONS /", Speech::Http),
    (b"OPTIONS *", Speech::Http),
    (b"PRI * HTTP", Speech::Http),
];

/// `None` while more bytes could change the answer.
pub fn detect(first: &[u8]) -> Option<Speech> {
    match OPENINGS.iter().find(|(opening, _)| first.starts_with(opening) || opening.starts_with(first)) {
        Some(&(opening, speech)) => (first.len() >= opening.len()).then_some(speech),
        None => Some(Speech::Text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_the_same_however_the_bytes_arrive() {
        for (bytes, expected) in [
            (&b"AMQP\0\0\x09\x01"[..], Speech::Amqp),
            (b"AMQP\x03\x01\0\0", Speech::Amqp10),
            (b"\x16\x03\x01\x02\0", Speech::Tls),
            (b"DELETE /queue HTTP/1.1\r\n", Speech::Http),
            (b"DELETE_QUEUE q\r\n", Speech::Text),
            (b"GET q\r\n", Speech::Text),
            (b"PING\n", Speech::Text),
            (b"A\n", Speech::Text),
            (b"\n", Speech::Text),
        ] {
            assert_eq!(detect(bytes), Some(expected));
            assert!((0..bytes.len()).all(|cut| detect(&bytes[..cut]).is_none_or(|speech| speech == expected)));
        }
    }
}
