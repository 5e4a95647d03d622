//! `basic.publish`, and the content that follows it.

use std::time::Duration;

use pillarbox_core::{Codec, Envelope, Layout, Message, Parts, Properties, REPLY_PREFIX};

use super::{Channel, Context, Mode};
use crate::exception::{Exception, Result, exception};
use crate::frame::{self, BASIC_CLASS, BEFORE_PROPERTIES, Frame, PREFIX};
use crate::method::MethodId;
use crate::properties::{Amqp091Codec, FORMAT, PropertySummary};
use crate::wire::Reader;

/// In the method's frame: the prefix, the method's id, a reserved field and the exchange's length.
const EXCHANGE_START: usize = PREFIX + 4 + 2 + 1;

/// A message whose frames are still arriving.
pub(super) struct PartialMessage {
    /// The exchange, the key, the properties and the body so far. It grows only as bytes come.
    bytes: Vec<u8>,
    layout: Layout,
    mandatory: bool,
    /// Known once the header frame has come.
    body_size: Option<usize>,
}

impl PartialMessage {
    pub fn buffered(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl Channel {
    /// Returns how much of `input` was used. A message whose three frames lie together is copied out once.
    #[inline(always)]
    pub(super) fn on_publish(&mut self, frame: Frame<'_>, input: &[u8], cx: &mut Context<'_>) -> Result<usize> {
        let mut fields = Reader(&frame.payload[4..]);
        let (_reserved, exchange, key, [mandatory, immediate]) =
            (fields.u16()?, fields.short()?, fields.short()?, fields.bits()?);
        fields.finish()?;
        if immediate {
            std::hint::cold_path();
            return Err(exception!(NotImplemented, "immediate=true"));
        }
        let key_start = exchange.len() + 1;
        let mut layout = Layout {
            exchange: 0..exchange.len(),
            key: key_start..key_start + key.len(),
            properties: 0..0,
            body_start: 0,
        };
        if let Some((end, used)) = self.find_content(input, frame.size(), &mut layout, cx) {
            return self.publish(&input[EXCHANGE_START..end], &layout, mandatory, cx).map(|()| used);
        }
        let bytes = input[EXCHANGE_START..][..layout.key.end].to_vec();
        *cx.buffered += bytes.len() as u64;
        self.incoming = Some(Box::new(PartialMessage { bytes, layout, mandatory, body_size: None }));
        Ok(frame.size())
    }

    /// Takes the next frame of a message that did not come in one piece.
    pub(super) fn on_content(&mut self, frame: Frame<'_>, cx: &mut Context<'_>) -> Result {
        let Some(incoming) = &mut self.incoming else { return Ok(()) };
        let piece = match (frame.kind, incoming.body_size) {
            (frame::HEADER, None) => {
                let (body_size, properties) = read_header(frame.payload, cx)?;
                incoming.body_size = Some(body_size);
                incoming.layout.properties = incoming.bytes.len()..incoming.bytes.len() + properties.len();
                incoming.layout.body_start = incoming.layout.properties.end;
                properties
            }
            (frame::BODY, Some(_)) => frame.payload,
            (frame::METHOD | frame::HEADER | frame::BODY, body_size) => {
                let wanted = if body_size.is_some() { "body" } else { "header" };
                return Err(exception!(UnexpectedFrame, "expected a content {wanted} on channel {}", self.number));
            }
            _ => return Err(frame.unexpected()),
        };
        let (size, whole) =
            (incoming.bytes.len() + piece.len(), incoming.layout.body_start + incoming.body_size.unwrap_or(0));
        if size > whole {
            return Err(exception!(FrameError, "a message's body is longer than its header says"));
        }
        incoming.bytes.extend_from_slice(piece);
        *cx.buffered += piece.len() as u64;
        let Some(incoming) = self.incoming.take_if(|_| size == whole) else { return check_buffered(cx) };
        *cx.buffered -= incoming.buffered();
        let published = self.publish(&incoming.bytes, &incoming.layout, incoming.mandatory, cx);
        published.map_err(|exception| exception.during(MethodId::BASIC_PUBLISH))
    }

    pub(super) fn send_return(&self, message: &Message, cx: &mut Context<'_>) {
        self.reply_with(cx, MethodId::BASIC_RETURN, |fields| {
            fields.u16(312).short(b"NO_ROUTE").short(message.exchange()).short(message.key())
        });
        frame::content(cx.out, self.number, message, cx.negotiated.frame_max, cx.session.server());
        cx.session.counters().publishes.returned += 1;
    }

    /// Completes `layout` if the header and the whole body follow at `start`, and returns where the body and its frame
    /// end. Anything else, errors too, is left to [`Self::on_content`].
    #[inline(always)]
    fn find_content(
        &self,
        input: &[u8],
        start: usize,
        layout: &mut Layout,
        cx: &Context<'_>,
    ) -> Option<(usize, usize)> {
        let next = |at: usize, kind| {
            let frame = Frame::whole(&input[at..], cx.negotiated.frame_max)?;
            (frame.kind == kind && frame.channel == self.number).then_some(frame)
        };
        // The frame is sent on as it is, so its unused weight must be the zero that consumers expect.
        let header = next(start, frame::HEADER).filter(|header| header.payload.get(2..4) == Some(&[0, 0]))?;
        let (body_size, properties) = read_header(header.payload, cx).ok()?;
        let (properties_start, header_end) =
            (start + PREFIX + BEFORE_PROPERTIES - EXCHANGE_START, start + header.size());
        layout.properties = properties_start..properties_start + properties.len();
        if body_size == 0 {
            layout.body_start = header_end - EXCHANGE_START;
            return Some((header_end, header_end));
        }
        let body = next(header_end, frame::BODY).filter(|body| body.payload.len() == body_size)?;
        layout.body_start = header_end + PREFIX - EXCHANGE_START;
        Some((header_end + PREFIX + body_size, header_end + body.size()))
    }

    #[inline(always)]
    fn publish(&mut self, bytes: &[u8], layout: &Layout, mandatory: bool, cx: &mut Context<'_>) -> Result {
        let summary = PropertySummary::of(&bytes[layout.properties.clone()])?;
        if let Some(claimed) = summary.user_id {
            check_user_id(claimed, cx)?;
        }
        let envelope = Envelope {
            received: cx.now,
            time_to_live: summary.expiration.map(parse_expiration).transpose()?,
            format: FORMAT,
            priority: summary.priority,
            persistent: summary.persistent,
            dead_lettered: false,
        };
        let mut message = Message::from_span(envelope, bytes, layout);
        if summary.has_cc_or_bcc || summary.reply_to == Some(REPLY_PREFIX.as_bytes()) {
            std::hint::cold_path();
            message = self.rewrite(&message)?;
        }
        let receipt = match &mut self.mode {
            Mode::Plain => 0,
            Mode::Confirming(confirms) => confirms.next_receipt(self.number),
            Mode::Transactional(transaction) => return transaction.add(message, mandatory, cx),
        };
        let published = if mandatory {
            self.publish_or_return(message, receipt, cx)
        } else {
            cx.session.post(message, receipt).map_err(Exception::from)
        };
        if let (Err(_), Mode::Confirming(confirms)) = (&published, &mut self.mode) {
            confirms.withdraw_receipt();
        }
        published
    }

    #[inline(never)]
    fn publish_or_return(&self, message: Message, receipt: u64, cx: &mut Context<'_>) -> Result {
        let forwards = cx.negotiated.forwards;
        let unroutable = if forwards && cx.session.server().view(&message).has_died() {
            let prepared = cx.session.prepare_forwarded(message)?;
            let unroutable = (!prepared.is_routed()).then(|| prepared.message.clone());
            cx.session.commit(prepared, receipt);
            unroutable
        } else {
            cx.session.publish(message, receipt)?.err()
        };
        if let Some(message) = unroutable.filter(|message| !(forwards && cx.session.is_kept(message))) {
            self.send_return(&message, cx);
        }
        Ok(())
    }

    /// Turns `CC` and `BCC` into routing keys, and fills in the address for direct reply-to.
    #[cold]
    fn rewrite(&self, message: &Message) -> Result<Message> {
        let mut properties = Amqp091Codec.decode(message.properties()).unwrap_or_default();
        if let Some(reply_to) = properties.reply_to.as_mut().filter(|name| name.0 == REPLY_PREFIX.as_bytes()) {
            let missing = || exception!(PreconditionFailed, "fast reply consumer does not exist");
            *reply_to = self.replies.as_ref().ok_or_else(missing)?.1.as_bytes().into();
        }
        let extra_keys = properties.take_extra_keys()?;
        let parts = Parts { extra_keys: &extra_keys, properties: &Amqp091Codec.encode(&properties), ..message.parts() };
        Ok(Message::from_parts(message.envelope(), parts))
    }
}

pub(super) fn check_buffered(cx: &Context<'_>) -> Result {
    let most = cx.session.server().limits().most_buffered(cx.negotiated.frame_max);
    if *cx.buffered > most {
        let text = format!("open transactions and unfinished messages take more than {most} bytes");
        return Err(exception!(PreconditionFailed, "{text}").during(MethodId::BASIC_PUBLISH));
    }
    Ok(())
}

/// Returns the body's size and the properties.
#[inline(always)]
fn read_header<'a>(payload: &'a [u8], cx: &Context<'_>) -> Result<(usize, &'a [u8])> {
    let mut fields = Reader(payload);
    let (class, _weight, size) = (fields.u16()?, fields.u16()?, fields.u64()?);
    if class != BASIC_CLASS {
        return Err(exception!(UnexpectedFrame, "expected a content header for class {BASIC_CLASS}, not {class}"));
    }
    if size > cx.max_body {
        return Err(too_large(size, cx.max_body));
    }
    Ok((size as usize, fields.0))
}

#[cold]
fn too_large(size: u64, limit: u64) -> Exception {
    exception!(PreconditionFailed, "message size {size} is larger than configured max size {limit}")
        .during(MethodId::BASIC_PUBLISH)
}

fn check_user_id(claimed: &[u8], cx: &Context<'_>) -> Result {
    let user = cx.session.principal();
    if user.may_send_as(claimed) {
        return Ok(());
    }
    let claimed = String::from_utf8_lossy(claimed);
    Err(exception!(
        PreconditionFailed,
        "user_id property set to '{claimed}' but authenticated user was '{}'",
        user.name()
    ))
}

fn parse_expiration(text: &[u8]) -> Result<Duration> {
    Properties::parse_expiration(text).ok_or_else(|| {
        let (text, most) = (String::from_utf8_lossy(text), Properties::MAX_EXPIRATION_MS);
        exception!(PreconditionFailed, "invalid expiration '{text}': it must be 0 to {most} milliseconds")
    })
}
