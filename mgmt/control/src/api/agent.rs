//! What the agent needs in order to serve HTTPS.
//!
//! The agent has no power of its own to change anything. A right password earns it a pass, which it sends with
//! [`crate::Client::call_for`], and the broker then checks that user's tags and permissions.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::{Secret, request};

/// Checks a user's password. The reply is `None` for an unknown user and for a wrong password alike.
/// It fails with `Invalid` for a login that may not come from that address, and with `LockedOut`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckLogin {
    pub user: String,
    pub password: Secret,
    /// The client's.
    pub address: Option<IpAddr>,
}
request!(CheckLogin, "login.check", Agent, AnyMember => Option<Login>);

/// Asks what the holder of a pass may do now. `None` once it has expired, or the user or the password is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RenewLogin {
    pub pass: Secret,
}
request!(RenewLogin, "login.renew", Agent, AnyMember => Option<Login>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Login {
    pub user: String,
    /// Lets the agent act for the user.
    pub pass: Secret,
    /// RabbitMQ's tags: `administrator`, `monitoring`, `policymaker`, `management`, or any other word.
    pub tags: Vec<String>,
    /// The vhosts in which the user has permissions.
    pub vhosts: Vec<String>,
}

/// Asks for the certificate and key that the broker serves. Fails with `NotFound` if it has none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetTlsIdentity {}
request!(GetTlsIdentity, "tls.identity", Agent, AnyMember => TlsIdentity);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TlsIdentity {
    /// PEM, the server's own certificate first.
    pub certificate_chain: String,
    /// PEM.
    pub key: Secret,
}
