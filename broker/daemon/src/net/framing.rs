//! Where each frame of a protocol ends, for the transports that carry messages rather than bytes.

use super::detect::{Speech, detect};

/// An AMQP protocol header, and also the fixed part of a frame of AMQP 1.0.
pub const HEADER: usize = 8;
/// The longest line of a text delivery before its data: a queue, a key in `%XX` form, and three numbers.
const LONGEST_TEXT_HEAD: usize = 2 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Amqp091,
    Amqp10,
    /// What the broker says in the text protocol.
    TextReplies,
    /// Whatever has come is a frame.
    Bytes,
}

impl Framing {
    /// For what a server sends to a client that began with `first`. `None` until there is enough to tell.
    pub fn of_replies(first: &[u8]) -> Option<Self> {
        detect(first).map(|speech| match speech {
            Speech::Amqp => Self::Amqp091,
            Speech::Amqp10 => Self::Amqp10,
            Speech::Text => Self::TextReplies,
            Speech::Http | Speech::Tls | Speech::Compressed => Self::Bytes,
        })
    }

    /// For what that client sends.
    pub fn of_requests(self) -> Self {
        if self == Self::TextReplies { Self::Bytes } else { self }
    }

    /// The length of the first frame, which may be more than has come. `None` until there is enough to tell.
    pub fn length(self, bytes: &[u8]) -> Option<usize> {
        let size = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        match self {
            Self::Amqp091 | Self::Amqp10 if bytes.starts_with(b"AMQP") => Some(HEADER),
            Self::Amqp091 => size(3).map(|payload| payload + HEADER),
            Self::Amqp10 => size(0).map(|size| size.max(HEADER)),
            Self::TextReplies => text_length(bytes),
            Self::Bytes => (!bytes.is_empty()).then_some(bytes.len()),
        }
    }

    /// The first frame, or all there is if that is less.
    pub fn first(self, bytes: &[u8]) -> &[u8] {
        self.length(bytes).and_then(|length| bytes.get(..length)).unwrap_or(bytes)
    }

    /// How many of the bytes make up whole frames.
    pub fn whole(self, bytes: &[u8]) -> usize {
        let mut end = 0;
        while let Some(length) = self.length(&bytes[end..]).filter(|length| *length <= bytes.len() - end) {
            end += length;
        }
        end
    }
}

fn text_length(bytes: &[u8]) -> Option<usize> {
    let head = &bytes[..bytes.len().min(LONGEST_TEXT_HEAD)];
    let line_end = head.iter().position(|byte| *byte == b'\n');
    // MESSAGE <queue> <id> <key> <seconds> <length> <data>
    let words: Vec<_> = head[..line_end.unwrap_or(head.len())].splitn(7, |byte| *byte == b' ').collect();
    if let [b"MESSAGE", _, _, _, _, length, _] = words[..]
        && let Some(length) = str::from_utf8(length).ok().and_then(|digits| digits.parse::<u32>().ok())
    {
        return Some(words[..6].iter().map(|word| word.len() + 1).sum::<usize>() + length as usize + 2);
    }
    line_end.map(|end| end + 1).or((head.len() == LONGEST_TEXT_HEAD).then_some(head.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_end_in_the_same_place_however_much_has_come() {
        let cases: [(Framing, &[&[u8]]); 3] = [
            (Framing::Amqp10, &[b"AMQP\x03\x01\0\0", b"\0\0\0\x0a\x02\0\0\0hi", b"\0\0\0\x08\x02\0\0\0"]),
            (Framing::Amqp091, &[b"AMQP\0\0\x09\x01", b"\x03\0\x01\0\0\0\x02hi\xce", b"\x08\0\0\0\0\0\0\xce"]),
            (
                Framing::TextReplies,
                &[b"MESSAGE q 1 k 0 4 a\r\nb\r\n", b"MESSAGE_CREATED 1\r\n", b"MESSAGE q 2 k 0 0 \r\n"],
            ),
        ];
        for (framing, frames) in cases {
            let all = frames.concat();
            let ends: Vec<usize> = (0..=frames.len()).map(|count| frames[..count].concat().len()).collect();
            for cut in 0..=all.len() {
                assert_eq!(
                    Some(&framing.whole(&all[..cut])),
                    ends.iter().rfind(|end| **end <= cut),
                    "{framing:?} {cut}"
                );
            }
        }
    }

    #[test]
    fn any_bytes_make_progress() {
        bolero::check!().for_each(|bytes: &[u8]| {
            for framing in [Framing::Amqp091, Framing::Amqp10, Framing::TextReplies, Framing::Bytes] {
                assert!(framing.whole(bytes) <= bytes.len() && framing.first(bytes).is_empty() == bytes.is_empty());
            }
        });
    }
}
