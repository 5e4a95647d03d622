//! Where each frame of a protocol ends, for the transports that carry messages rather than bytes.

use pillarbox_core::{FrameLength, Framing};

/// One direction of a protocol's [`Framing`].
#[derive(Clone, Copy)]
pub struct Framer {
    pub length: FrameLength,
    /// Frames in UTF-8 may go as text.
    pub is_text: bool,
}

impl Framer {
    /// Whatever has come is a frame.
    pub const BYTES: Self = Self { length: |bytes| (!bytes.is_empty()).then_some(bytes.len()), is_text: false };

    pub fn of_client(framing: Framing) -> Self {
        Self { length: framing.from_client, is_text: false }
    }

    pub fn of_server(framing: Framing) -> Self {
        Self { length: framing.from_server, is_text: framing.is_text }
    }

    /// The first frame, or all there is if that is less.
    pub fn first(self, bytes: &[u8]) -> &[u8] {
        (self.length)(bytes).and_then(|length| bytes.get(..length)).unwrap_or(bytes)
    }

    /// How many of the bytes make up whole frames.
    pub fn whole(self, bytes: &[u8]) -> usize {
        let mut end = 0;
        while let Some(length) = (self.length)(&bytes[end..]).filter(|length| *length <= bytes.len() - end) {
            end += length;
        }
        end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn framings() -> [Framing; 3] {
        let protocols = [pillarbox_amqp10::descriptor(), pillarbox_amqp091::descriptor(), pillarbox_text::descriptor()];
        protocols.map(|protocol| protocol.framing.unwrap())
    }

    #[test]
    fn frames_end_in_the_same_place_however_much_has_come() {
        let [amqp10, amqp091, text] = framings().map(Framer::of_server);
        let cases: [(Framer, &[&[u8]]); 3] = [
            (amqp10, &[b"AMQP\x03\x01\0\0", b"\0\0\0\x0a\x02\0\0\0hi", b"\0\0\0\x08\x02\0\0\0"]),
            (amqp091, &[b"AMQP\0\0\x09\x01", b"\x03\0\x01\0\0\0\x02hi\xce", b"\x08\0\0\0\0\0\0\xce"]),
            (text, &[b"MESSAGE q 1 k 0 4 a\r\nb\r\n", b"MESSAGE_CREATED 1\r\n", b"MESSAGE q 2 k 0 0 \r\n"]),
        ];
        for (framing, frames) in cases {
            let all = frames.concat();
            let ends: Vec<usize> = (0..=frames.len()).map(|count| frames[..count].concat().len()).collect();
            for cut in 0..=all.len() {
                assert_eq!(
                    Some(&framing.whole(&all[..cut])),
                    ends.iter().rfind(|end| **end <= cut),
                    "{frames:?} {cut}"
                );
            }
        }
    }

    #[test]
    fn any_bytes_make_progress() {
        bolero::check!().for_each(|bytes: &[u8]| {
            for framing in
                framings().into_iter().flat_map(|own| [Framer::of_client(own), Framer::of_server(own), Framer::BYTES])
            {
                assert!(framing.whole(bytes) <= bytes.len() && framing.first(bytes).is_empty() == bytes.is_empty());
            }
        });
    }
}
