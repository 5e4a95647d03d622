//! What a frame holds: `{"version": 1, "op": "status", "args": {…}}` one way, and `{"ok": …}` or `{"error": {…}}`
//! the other. Readers ignore fields that they do not know, so adding a field or a request needs no new version.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Raised only when an existing request changes its meaning.
pub const API_VERSION: u32 = 1;

/// A call on the broker.
pub trait Request: Serialize + DeserializeOwned {
    /// Its name on the wire.
    const OP: &'static str;
    /// Who may make it.
    const ACCESS: Access;
    type Reply: Serialize + DeserializeOwned;
}

/// Implements [`Request`]: `request!(GetStatus, "status", Monitor => Status);`
#[macro_export]
macro_rules! request {
    ($request:ty, $op:literal, $access:ident => $reply:ty) => {
        impl $crate::Request for $request {
            const OP: &'static str = $op;
            const ACCESS: $crate::Access = $crate::Access::$access;
            type Reply = $reply;
        }
    };
}

/// How far a caller is trusted. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Sees everything but secrets, and changes nothing.
    Monitor,
    /// Also checks logins, and reads the secrets that HTTPS and SNMP need.
    Agent,
    Admin,
}

/// The broker's refusal of a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// For a person to read. It may quote users' text, so print it through [`crate::Escaped`].
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The frame's body that tells a client of it.
    pub fn into_reply(self) -> Vec<u8> {
        serde_json::to_vec(&Outcome::<()>::Error(self)).expect("a failure is plain data")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Invalid,
    Denied,
    NotFound,
    Conflict,
    /// The broker knows no such request, or not this version of the API.
    Unsupported,
    /// The same request may succeed later.
    Unavailable,
    #[serde(other)]
    Internal,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Call<Op, Args> {
    pub version: u32,
    pub op: Op,
    pub args: Args,
    /// The pass of the user whom the agent acts for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<crate::Secret>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome<T> {
    Ok(T),
    Error(Failure),
}
