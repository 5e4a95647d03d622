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

/// Asks which queues a message would reach, and sends nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PreviewRoute {
    pub vhost: String,
    pub exchange: String,
    pub routing_key: String,
    pub headers: Arguments,
}
request!(PreviewRoute, "route.preview", Monitor => Vec<String>);

/// Asks for the queues that have changed since an earlier reply, so that a copy of them all is cheap to keep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListQueueChanges {
    /// The `mark` of that reply.
    pub since: Option<String>,
}
request!(ListQueueChanges, "queue.changes", Agent => QueueChanges);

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

/// What the agent sends to the appliance's root helper, as one line. An update's bytes follow it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SystemRequest {
    pub pass: Secret,
    pub action: SystemAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SystemAction {
    Status,
    Update,
    RollBack,
}
