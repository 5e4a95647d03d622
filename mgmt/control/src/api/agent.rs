//! What the agent needs in order to serve HTTPS.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::{Secret, request};

/// Checks a user's password. The reply is `None` for an unknown user and for a wrong password alike.
/// It fails with `Invalid` for a login that may not come from that address.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckLogin {
    pub user: String,
    pub password: Secret,
    /// The client's.
    pub address: Option<IpAddr>,
}
request!(CheckLogin, "login.check", Agent => Option<Login>);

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
request!(GetTlsIdentity, "tls.identity", Agent => TlsIdentity);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TlsIdentity {
    /// PEM, the server's own certificate first.
    pub certificate_chain: String,
    /// PEM.
    pub key: Secret,
}
