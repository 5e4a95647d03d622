//! Messages that no queue at the destination took. They stay unacknowledged at the source, and are tried again.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use pillarbox_core::{Message, Shard};
use tokio::time::Instant;

use super::relay::Outgoing;
use crate::worker::Backoff;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// What the destination has sent back, and has yet to confirm. AMQP does not number a return, so it is known by
/// its content.
#[derive(Default)]
pub struct Returns(VecDeque<Message>);

/// They hold up no other message, until they fill the link's prefetch.
pub struct Unrouted {
    /// By tag at the source. One that is being tried again stays here.
    held: BTreeMap<u64, Outgoing>,
    bytes: u64,
    being_tried: usize,
    retry_at: Instant,
    backoff: Backoff,
}

impl Returns {
    pub fn add(&mut self, message: Message) {
        self.0.push_back(message);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a message that has just been confirmed came back first. Of equal ones, it does not matter which did.
    pub fn take(&mut self, sent: &Message, shard: &Shard) -> bool {
        let properties = |message| {
            let mut properties = shard.properties(message);
            // A broker takes this one out.
            let mut headers = properties.headers.take().unwrap_or_default();
            headers.remove("BCC");
            (properties, headers.sorted())
        };
        let is_sent = |back| {
            (Message::key(back), back.exchange(), back.body()) == (sent.key(), sent.exchange(), sent.body())
                && properties(back) == properties(sent)
        };
        self.0.iter().position(is_sent).and_then(|index| self.0.remove(index)).is_some()
    }

    pub fn first(&self) -> Option<&Message> {
        self.0.front()
    }
}

impl Unrouted {
    pub fn new() -> Self {
        let backoff = Backoff::new(FIRST_PAUSE, LONGEST_PAUSE);
        Self { held: BTreeMap::new(), bytes: 0, being_tried: 0, retry_at: Instant::now(), backoff }
    }

    pub fn hold(&mut self, tag: u64, outgoing: Outgoing) {
        if self.held.contains_key(&tag) {
            self.being_tried -= 1;
            return;
        }
        if self.held.is_empty() {
            self.backoff.reset();
            self.retry_at = Instant::now() + self.backoff.next_pause();
        }
        self.bytes += outgoing.message.footprint();
        self.held.insert(tag, outgoing);
    }

    /// For a message that has reached a queue, whether or not it is one of these.
    pub fn release(&mut self, tag: u64) {
        if let Some(outgoing) = self.held.remove(&tag) {
            self.bytes -= outgoing.message.footprint();
            self.being_tried -= 1;
        }
    }

    /// When to call [`Self::retry`].
    pub fn retry_at(&self) -> Option<Instant> {
        (!self.held.is_empty() && self.being_tried == 0).then_some(self.retry_at)
    }

    pub fn retry(&mut self) -> Vec<(u64, Outgoing)> {
        (self.retry_at, self.being_tried) = (Instant::now() + self.backoff.next_pause(), self.held.len());
        self.held.iter().map(|(tag, outgoing)| (*tag, outgoing.clone())).collect()
    }

    /// How many are not on their way.
    pub fn waiting(&self) -> usize {
        self.held.len() - self.being_tried
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn first(&self) -> Option<&Message> {
        self.held.values().next().map(|outgoing| &outgoing.message)
    }
}

pub fn describe(message: &Message) -> String {
    let (exchange, key) = (String::from_utf8_lossy(message.exchange()), String::from_utf8_lossy(message.key()));
    format!("no queue at the destination takes a message for exchange '{exchange}' with the key '{key}'")
}
