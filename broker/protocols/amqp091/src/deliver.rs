//! The frames of `basic.deliver`.

use pillarbox_core::{Deliveries, DeliveryTag, Message, Server, Session};

use crate::frame::{self, BEFORE_PROPERTIES, END, METHOD, OVERHEAD, PREFIX};
use crate::method::MethodId;
use crate::properties::FORMAT;
use crate::wire::Writer;

/// In a publish, between the key and the properties: the flags, a frame's end, and the start of the header frame.
const KEY_TO_PROPERTIES: usize = 2 + PREFIX + BEFORE_PROPERTIES;
/// The prefix, the method's id, and the length of the consumer's tag.
const BEFORE_CONSUMER_TAG: usize = PREFIX + 4 + 1;
/// The delivery tag, the redelivered flag, and the length of the exchange's name.
const AFTER_CONSUMER_TAG: usize = 8 + 1 + 1;
/// Room for usual tags and names. A copy of fixed size is a few instructions, and no call.
const USUAL_START: usize = 64;

/// Writes the deliveries of one consumer.
pub struct DeliverWriter {
    /// The method's frame up to the exchange's name.
    start: [u8; BEFORE_CONSUMER_TAG + 255 + AFTER_CONSUMER_TAG],
    start_len: usize,
    channel: u16,
    frame_max: usize,
}

impl DeliverWriter {
    #[inline]
    pub fn new(channel: u16, consumer_tag: &[u8], frame_max: usize) -> Self {
        let (mut start, tag) = ([0; _], &consumer_tag[..consumer_tag.len().min(255)]);
        start[..PREFIX].copy_from_slice(&frame::prefix(METHOD, channel, 0));
        start[PREFIX..PREFIX + 4].copy_from_slice(&MethodId::BASIC_DELIVER.0.to_be_bytes());
        start[BEFORE_CONSUMER_TAG - 1] = tag.len() as u8;
        start[BEFORE_CONSUMER_TAG..][..tag.len()].copy_from_slice(tag);
        Self { start, start_len: BEFORE_CONSUMER_TAG + tag.len() + AFTER_CONSUMER_TAG, channel, frame_max }
    }

    #[inline(never)]
    pub fn write_all(&self, out: &mut Vec<u8>, mut tag: DeliveryTag, batch: &Deliveries, session: &Session) {
        session.show(batch, |message, redelivered| {
            self.write(out, tag, redelivered, message, session.server());
            tag.0 += 1;
        });
    }

    /// A message that came in one piece has kept its frames, and they go out as they are.
    #[inline(always)]
    fn write(&self, out: &mut Vec<u8>, tag: DeliveryTag, redelivered: bool, message: &Message, server: &Server) {
        let (bytes, layout) = message.span();
        let names_len = layout.exchange.len() + 1 + layout.key.len();
        self.write_start(out, tag, redelivered, layout.exchange.len(), names_len);
        let has_frames = message.format() == FORMAT && layout.properties.start == layout.key.end + KEY_TO_PROPERTIES;
        if !has_frames || layout.body_start == bytes.len() || bytes.len() + OVERHEAD > self.frame_max {
            return self.write_rest_anew(out, message, server);
        }
        append_start(out, bytes, names_len);
        let copied_at = out.len();
        out.extend_from_slice(&bytes[names_len + 1..]);
        // Each frame's channel follows the end of the frame before, and its own type.
        for end_of_frame in [0, layout.properties.end - names_len - 1] {
            out[copied_at + end_of_frame + 2..][..2].copy_from_slice(&self.channel.to_be_bytes());
        }
        out.push(END);
    }

    #[inline(always)]
    fn write_start(
        &self,
        out: &mut Vec<u8>,
        tag: DeliveryTag,
        redelivered: bool,
        exchange_len: usize,
        names_len: usize,
    ) {
        let at = out.len();
        append_start(out, &self.start, self.start_len);
        let start = &mut out[at..];
        start[3..PREFIX].copy_from_slice(&((self.start_len - PREFIX + names_len) as u32).to_be_bytes());
        if let Some([number @ .., flag, length]) = start.last_chunk_mut::<AFTER_CONSUMER_TAG>() {
            (*number, *flag, *length) = (tag.0.to_be_bytes(), redelivered.into(), exchange_len as u8);
        }
    }

    #[inline(never)]
    fn write_rest_anew(&self, out: &mut Vec<u8>, message: &Message, server: &Server) {
        Writer(out).bytes(message.exchange()).short(message.key()).u8(END);
        frame::content(out, self.channel, message, self.frame_max, server);
    }
}

/// Appends the first `len` of `bytes`.
#[inline(always)]
fn append_start(out: &mut Vec<u8>, bytes: &[u8], len: usize) {
    match bytes.first_chunk::<USUAL_START>() {
        Some(more) if len <= USUAL_START => {
            out.extend_from_slice(more);
            out.truncate(out.len() - USUAL_START + len);
        }
        _ => append_unusual(out, &bytes[..len]),
    }
}

/// Apart, or the compiler merges both copies into one of variable size.
#[inline(never)]
fn append_unusual(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(bytes);
}
