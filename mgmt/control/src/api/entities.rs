//! Lists of vhosts, queues and exchanges.
//!
//! An `id` is never reused while the broker runs, and a durable entity keeps it across restarts.

use serde::{Deserialize, Serialize};

use super::{Discards, Page, Remembered, Selection};
use crate::request;

/// The arguments of a declaration, as in a definitions file.
pub type Arguments = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListVhosts(pub Selection);
request!(ListVhosts, "vhost.list", Monitor, AnyMember => Page<VhostInfo>);

/// The same without the counts, for which the broker would visit every queue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListVhostsBriefly(pub Selection);
request!(ListVhostsBriefly, "vhost.list_briefly", Monitor, AnyMember => Page<VhostInfo>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VhostInfo {
    pub id: u64,
    pub name: String,
    pub description: String,
    pub tags: Vec<String>,
    pub default_queue_type: String,
    pub connections: u64,
    pub queues: u64,
    pub exchanges: u64,
    pub ready: u64,
    pub unacknowledged: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListQueues(pub Selection);
request!(ListQueues, "queue.list", Monitor, Leader => Page<QueueInfo>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct QueueInfo {
    pub id: u64,
    pub vhost: String,
    pub name: String,
    pub durable: bool,
    pub exclusive: bool,
    pub auto_delete: bool,
    pub arguments: Arguments,
    pub policy: Option<String>,
    pub ready: u64,
    pub unacknowledged: u64,
    pub ready_bytes: u64,
    pub memory_bytes: u64,
    pub consumers: u64,
    /// How long the oldest ready message has waited; `None` if there is none.
    pub oldest_message_age_ms: Option<u64>,
    pub published: u64,
    pub delivered: u64,
    pub redelivered: u64,
    pub acknowledged: u64,
    pub dead_lettered: u64,
    pub discarded: Discards,
    /// Absent unless it remembers messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remembered: Option<Remembered>,
}

/// Asks for the queues that have changed since an earlier reply, so that a copy of them all is cheap to keep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListQueueChanges {
    /// The `mark` of that reply.
    pub since: Option<String>,
}
request!(ListQueueChanges, "queue.changes", Agent, Leader => QueueChanges);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct QueueChanges {
    pub mark: String,
    /// The broker does not know the mark, and starts again from nothing.
    pub afresh: bool,
    pub changed: Vec<QueueInfo>,
    pub removed: Vec<u64>,
    /// Not every change fitted: ask again.
    pub more: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListExchanges(pub Selection);
request!(ListExchanges, "exchange.list", Monitor, Leader => Page<ExchangeInfo>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExchangeInfo {
    pub id: u64,
    pub vhost: String,
    /// Empty for the default exchange.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub durable: bool,
    pub auto_delete: bool,
    pub internal: bool,
    pub arguments: Arguments,
    pub policy: Option<String>,
    pub bindings: u64,
    pub messages_in: u64,
    pub messages_out: u64,
    /// Absent unless it remembers messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remembered: Option<Remembered>,
}
