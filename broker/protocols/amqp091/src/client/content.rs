//! A delivered or returned message whose frames are arriving.

use std::time::Duration;

use pillarbox_core::{Envelope, Layout, Message, Timestamp};

use super::{Event, Failure};
use crate::frame::{self, BASIC_CLASS, Frame};
use crate::properties::{FORMAT, PropertySummary};
use crate::wire::{Malformed, Reader};

pub(super) struct PartialMessage {
    /// A returned message has none.
    tag: Option<u64>,
    /// The exchange, the key, the properties and the body so far. It grows only as bytes come.
    bytes: Vec<u8>,
    layout: Layout,
    /// How long `bytes` will be. Known once the header has come.
    whole: Option<usize>,
}

impl PartialMessage {
    /// From the fields of `basic.deliver`.
    pub fn delivered(mut fields: Reader<'_>) -> Result<Self, Malformed> {
        let (_consumer, tag, _redelivered) = (fields.short()?, fields.u64()?, fields.u8()?);
        Self::begin(Some(tag), fields)
    }

    /// From the fields of `basic.return`.
    pub fn returned(mut fields: Reader<'_>) -> Result<Self, Malformed> {
        let (_code, _text) = (fields.u16()?, fields.short()?);
        Self::begin(None, fields)
    }

    fn begin(tag: Option<u64>, mut fields: Reader<'_>) -> Result<Self, Malformed> {
        let (exchange, key) = (fields.short()?, fields.short()?);
        let bytes = [exchange, key].concat();
        let layout =
            Layout { exchange: 0..exchange.len(), key: exchange.len()..bytes.len(), properties: 0..0, body_start: 0 };
        Ok(Self { tag, bytes, layout, whole: None })
    }

    /// Gives the message if this frame was its last.
    pub fn add(&mut self, frame: Frame<'_>, max_size: u64, now: Timestamp) -> Result<Option<Event>, Failure> {
        match (frame.kind, self.whole) {
            (frame::HEADER, None) => self.add_header(Reader(frame.payload), max_size)?,
            (frame::BODY, Some(whole)) if self.bytes.len() + frame.payload.len() <= whole => {
                self.bytes.extend_from_slice(frame.payload);
            }
            _ => return Err(Malformed("a message's frames do not agree with its header").into()),
        }
        if self.whole != Some(self.bytes.len()) {
            return Ok(None);
        }
        let summary = PropertySummary::of(&self.bytes[self.layout.properties.clone()])?;
        let millis = summary.expiration.and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let envelope = Envelope {
            received: now,
            time_to_live: millis.map(Duration::from_millis),
            format: FORMAT,
            priority: summary.priority,
            persistent: summary.persistent,
            dead_lettered: false,
        };
        let message = Message::from_span(envelope, &self.bytes, &self.layout);
        Ok(Some(match self.tag {
            Some(tag) => Event::Delivered(tag, message),
            None => Event::Returned(message),
        }))
    }

    fn add_header(&mut self, mut fields: Reader<'_>, max_size: u64) -> Result<(), Failure> {
        let (class, _weight, size) = (fields.u16()?, fields.u16()?, fields.u64()?);
        if class != BASIC_CLASS {
            return Err(Malformed("a content header is not of class basic").into());
        }
        if size > max_size {
            return Err(Failure(format!("a message of {size} bytes is over this broker's message_size, {max_size}")));
        }
        self.layout.properties = self.bytes.len()..self.bytes.len() + fields.0.len();
        self.bytes.extend_from_slice(fields.0);
        (self.layout.body_start, self.whole) = (self.bytes.len(), Some(self.bytes.len() + size as usize));
        Ok(())
    }
}
