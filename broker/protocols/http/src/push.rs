//! The headers with which a push subscription posts a message.

use pillarbox_core::{Message, Properties};

use crate::fields::{self, escape};

pub struct Post<'a> {
    pub queue: &'a str,
    pub message: &'a Message,
    pub properties: &'a Properties,
    pub redelivered: bool,
    pub attempt: u32,
}

impl Post<'_> {
    /// Names and values, in printable ASCII.
    pub fn headers(&self) -> Vec<(String, String)> {
        let untyped =
            self.properties.content_type.is_none().then(|| ("content-type", "application/octet-stream".into()));
        let delivery = [
            ("pillarbox-queue", escape(self.queue.as_bytes())),
            ("pillarbox-exchange", escape(self.message.exchange())),
            ("pillarbox-key", escape(self.message.key())),
            ("pillarbox-redelivered", self.redelivered.to_string()),
            ("pillarbox-attempt", self.attempt.to_string()),
        ];
        let own = untyped.into_iter().chain(delivery).map(|(name, value)| (name.into(), value));
        fields::to_headers(self.properties).chain(own).collect()
    }
}
