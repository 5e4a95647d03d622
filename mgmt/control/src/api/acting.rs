//! What is done in the name of one of the broker's users, under the permissions that the client ports apply.
//!
//! The agent has no power of its own to change anything. A right password earns it a pass, which it sends with
//! [`crate::Client::call_for`], and the broker then checks that user's tags and permissions.

use serde::{Deserialize, Serialize};

use super::*;
use crate::{Secret, request};

/// Asks what the holder of a pass may do now. `None` once it has expired, or the user or the password is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RenewLogin {
    pub pass: Secret,
}
request!(RenewLogin, "login.renew", Agent => Option<Login>);

/// A request that `user` could make on a client port.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AsUser<R> {
    pub user: String,
    pub request: R,
}

/// The names of the requests in [`AsUser`] start with this.
pub const AS_USER: &str = "as_user.";

// A declare's reply is whether it made something new.
request!(AsUser<DeclareQueue>, "as_user.queue.declare", Admin => bool);
request!(AsUser<DeclareExchange>, "as_user.exchange.declare", Admin => bool);
request!(AsUser<DeleteQueue>, "as_user.queue.delete", Admin => ());
request!(AsUser<DeleteExchange>, "as_user.exchange.delete", Admin => ());
request!(AsUser<DeclareBinding>, "as_user.binding.declare", Admin => ());
request!(AsUser<DeleteBinding>, "as_user.binding.delete", Admin => ());
request!(AsUser<PurgeQueue>, "as_user.queue.purge", Admin => u64);
request!(AsUser<PublishMessage>, "as_user.publish", Admin => bool);
request!(AsUser<GetMessages>, "as_user.get", Admin => Vec<MessageInfo>);
request!(AsUser<BrowseMessages>, "as_user.queue.browse", Admin => Vec<MessageInfo>);
request!(AsUser<TakeMessages>, "as_user.queue.take", Admin => Taken);

/// The reply says whether a queue took it, and follows the sync to disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PublishMessage {
    pub vhost: String,
    pub exchange: String,
    pub routing_key: String,
    /// As in [`MessageInfo::properties`].
    pub properties: Arguments,
    pub body: String,
    pub body_encoding: BodyEncoding,
}

/// Takes messages as a consumer would, and then settles them all. It stops early past [`MAX_PEEK_BYTES`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetMessages {
    pub vhost: String,
    pub queue: String,
    pub count: usize,
    pub max_bytes: usize,
    pub then: Settle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settle {
    Acknowledge,
    Requeue,
    Reject,
}
