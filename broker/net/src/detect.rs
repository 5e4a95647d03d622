//! Telling from a client's first bytes what it speaks.

use std::io;
use std::sync::Arc;
use std::task::{Poll, ready};

use pillarbox_core::{Descriptor, Detection, Registry};

use crate::compression;
use crate::transport::Transport;
use crate::transport::buffer::SMALL_READ;
use crate::transport::buffered::Buffered;

/// The first byte of every TLS connection: a record of the handshake.
pub const TLS_HANDSHAKE: u8 = 0x16;

pub enum Detected {
    Protocol(Arc<Descriptor>),
    Tls,
    /// Another broker's link, which goes on in compressed blocks.
    Compression,
    Unknown,
}

impl<T: Transport + ?Sized> Buffered<T> {
    /// Waits for the first bytes, which stay in the input. `None` if the client hangs up first.
    pub async fn detect(&mut self, protocols: &Registry) -> io::Result<Option<Detected>> {
        self.drive(|stream, cx| {
            while detect(protocols, stream.input.bytes()).is_none() && ready!(stream.poll_receive(cx, SMALL_READ))? > 0
            {
            }
            Poll::Ready(Ok(detect(protocols, stream.input.bytes())))
        })
        .await
    }
}

/// `None` while more bytes could change the answer.
fn detect(protocols: &Registry, first: &[u8]) -> Option<Detected> {
    let own = [(&[TLS_HANDSHAKE, 3][..], Detected::Tls), (compression::GREETING, Detected::Compression)];
    let own = own.map(|(prefix, detected)| (Detection::by_prefix(first, &[prefix]), detected));
    let answers = protocols.iter().map(|protocol| ((protocol.detect)(first), Detected::Protocol(protocol.clone())));
    match answers.chain(own).max_by_key(|(detection, _)| *detection)? {
        (Detection::NeedMore, _) => None,
        (Detection::No, _) => Some(Detected::Unknown),
        (Detection::Yes(_), detected) => Some(detected),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_the_same_however_the_bytes_arrive() {
        let protocols = Registry::new([
            pillarbox_text::descriptor(),
            pillarbox_amqp091::descriptor(),
            pillarbox_amqp10::descriptor(),
            pillarbox_http::descriptor(Arc::default()),
        ]);
        let detect = |first: &[u8]| match detect(&protocols, first)? {
            Detected::Protocol(protocol) => Some(protocol.name),
            Detected::Tls => Some("TLS"),
            _ => Some("other"),
        };
        for (bytes, expected) in [
            (&b"AMQP\0\0\x09\x01"[..], "AMQP 0-9-1"),
            (b"AMQP\x03\x01\0\0", "AMQP 1.0"),
            (b"\x16\x03\x01\x02\0", "TLS"),
            (b"DELETE /queue HTTP/1.1\r\n", "http"),
            (b"GET http://host/ HTTP/1.1\r\n", "http"),
            (b"GET httpd\r\n", "text"),
            (b"DELETE_QUEUE q\r\n", "text"),
            (b"GET q\r\n", "text"),
            (b"PING\n", "text"),
            (b"A\n", "text"),
            (b"\n", "text"),
        ] {
            assert_eq!(detect(bytes), Some(expected));
            assert!((0..bytes.len()).all(|cut| detect(&bytes[..cut]).is_none_or(|name| name == expected)));
        }
    }
}
