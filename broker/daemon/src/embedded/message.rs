//! A message, as a program makes and reads it.

use pillarbox_core::{Parts, Properties, Table, Text, Value};
use serde_json::Value as Json;

use super::{Error, ErrorKind};
use crate::services::Services;

const MAX_SHORT: usize = 255;
/// So that the properties fit in one frame of any AMQP client.
const MAX_PROPERTIES: usize = 127 << 10;

/// It is persistent unless it is made [`transient`](Self::transient).
#[derive(Clone, Debug)]
#[must_use]
pub struct Message {
    exchange: String,
    key: String,
    body: Vec<u8>,
    properties: Properties,
}

impl Message {
    pub fn to_queue(queue: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::to_exchange("", queue, body)
    }

    /// It is dropped if no binding matches.
    pub fn to_exchange(exchange: &str, key: &str, body: impl Into<Vec<u8>>) -> Self {
        let properties = Properties { delivery_mode: Some(Properties::PERSISTENT), ..Default::default() };
        Self { exchange: exchange.into(), key: key.into(), body: body.into(), properties }
    }

    /// It is not written to the journal, so it is faster and a restart loses it.
    pub fn transient(mut self) -> Self {
        self.properties.delivery_mode = None;
        self
    }

    /// `CC` and `BCC` are arrays of further keys, as in RabbitMQ.
    pub fn with_header(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.properties.headers.get_or_insert_default().set(name, Value::from_json(&value.into()));
        self
    }

    pub fn with_id(mut self, id: &str) -> Self {
        self.properties.message_id = Some(id.into());
        self
    }

    pub fn with_content_type(mut self, content_type: &str) -> Self {
        self.properties.content_type = Some(content_type.into());
        self
    }

    /// The queue for an answer.
    pub fn with_reply_to(mut self, queue: &str) -> Self {
        self.properties.reply_to = Some(queue.into());
        self
    }

    pub fn with_correlation_id(mut self, id: &str) -> Self {
        self.properties.correlation_id = Some(id.into());
        self
    }

    pub fn exchange(&self) -> &str {
        &self.exchange
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn body(&self) -> &[u8] {
        &self.body
    }

    pub fn header(&self, name: &str) -> Option<Json> {
        self.properties.headers.as_ref()?.get(name).map(Value::to_json)
    }

    pub fn id(&self) -> Option<&str> {
        text(&self.properties.message_id)
    }

    pub fn content_type(&self) -> Option<&str> {
        text(&self.properties.content_type)
    }

    pub fn reply_to(&self) -> Option<&str> {
        text(&self.properties.reply_to)
    }

    pub fn correlation_id(&self) -> Option<&str> {
        text(&self.properties.correlation_id)
    }

    pub(super) fn from_core(message: &pillarbox_core::Message, services: &Services) -> Self {
        let [exchange, key] = [message.exchange(), message.key()].map(|name| String::from_utf8_lossy(name).into());
        Self { exchange, key, body: message.body().into(), properties: services.server.properties(message) }
    }

    pub(super) fn into_core(self, services: &Services) -> Result<pillarbox_core::Message, Error> {
        let (Self { exchange, key, body, properties }, limit) = (&self, services.server.limits().message_size);
        let invalid = |why: String| Err(Error::new(ErrorKind::Invalid, why));
        let texts = [self.id(), self.content_type(), self.reply_to(), self.correlation_id(), Some(exchange), Some(key)];
        if texts.into_iter().flatten().any(|text| text.len() > MAX_SHORT) {
            return invalid(format!("a name, a key or a property is longer than {MAX_SHORT} bytes"));
        }
        if body.len() as u64 > limit {
            return invalid(format!("a message of {} bytes is over the limit of {limit}", body.len()));
        }
        if !properties.headers.as_ref().is_none_or(Table::is_within_limits) {
            return invalid("the headers nest too deep, or one has too long a name".into());
        }

        let parts = Parts { exchange: exchange.as_bytes(), key: key.as_bytes(), body, ..Default::default() };
        match services.server.compose_new(parts, properties.clone(), services.clock.now())? {
            message if message.properties().len() <= MAX_PROPERTIES => Ok(message),
            _ => invalid(format!("the headers take more than {MAX_PROPERTIES} bytes")),
        }
    }
}

fn text(property: &Option<Text>) -> Option<&str> {
    str::from_utf8(property.as_ref()?).ok()
}
