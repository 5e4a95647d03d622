//! Push subscriptions, which post a queue's messages to a URL.

use serde::{Deserialize, Serialize};

use crate::Secret;

/// The component of their parameters.
pub const PUSH: &str = "push";

/// Its serde form is the value of the parameter, and so part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the settings of a push subscription")]
pub struct PushSettings {
    pub queue: String,
    /// A webhook's path is often its secret, so a list shows only the scheme, host and port.
    pub url: Secret,
    /// The value of the `Authorization` header. A list shows only whether there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorization: Option<Secret>,
    /// How many messages are posted at once. With 1 they arrive in order.
    pub concurrency: u32,
    /// Then the message is dead-lettered. If the queue has no dead-letter exchange, the attempts go on.
    pub attempts: u32,
    /// Give up after `attempts` even if that drops the message.
    pub discard: bool,
    pub timeout_ms: u64,
    /// The first pause. Each is twice the last, up to `max_backoff_ms`.
    pub backoff_ms: u64,
    pub max_backoff_ms: u64,
}

impl Default for PushSettings {
    fn default() -> Self {
        Self {
            queue: String::new(),
            url: Secret::default(),
            authorization: None,
            concurrency: 1,
            attempts: 10,
            discard: false,
            timeout_ms: 30_000,
            backoff_ms: 1000,
            max_backoff_ms: 300_000,
        }
    }
}
