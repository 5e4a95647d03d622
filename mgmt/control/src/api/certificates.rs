//! Clients' certificates, the one that the broker serves, and reloading.

use serde::{Deserialize, Serialize};

use super::CertificateStatus;
use crate::{Secret, request};

/// Asks for what the broker made for the user `admin` on its first start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetAdminCredentials {}
request!(GetAdminCredentials, "cert.credentials", LocalAdmin, AnyMember => Credentials);

/// Makes a key, and a certificate that logs in as a user who exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IssueCertificate {
    pub user: String,
    pub days: u32,
}
request!(IssueCertificate, "cert.issue", Admin, Leader => Credentials);

/// The contents of files. The first three are PEM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Credentials {
    pub ca: String,
    pub certificate: String,
    pub key: Secret,
    /// Only with [`GetAdminCredentials`].
    pub password: Option<Secret>,
}

/// Reads the TLS files again, for new connections. After a failure the old ones stay in use.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReloadCertificates {}
request!(ReloadCertificates, "cert.reload", Admin, Leader => Vec<CertificateStatus>);

/// Reads the config and the TLS files again. After a failure all the old settings stay in use.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReloadConfig {}
request!(ReloadConfig, "config.reload", Admin, AnyMember => Reloaded);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reloaded {
    /// The keys that have changed since the start, and that only a start reads.
    pub need_restart: Vec<String>,
}

/// Lists the client certificates that the broker has issued or revoked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListCertificates {}
request!(ListCertificates, "cert.list", Monitor, AnyBroker => Vec<ClientCertificate>);

/// Of a certificate that was revoked unlisted, only the serial number is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClientCertificate {
    /// Upper-case hex.
    pub serial: String,
    pub user: Option<String>,
    pub expires_at: Option<u64>,
    pub revoked_at: Option<u64>,
}

/// Refuses certificates for good, and closes the connections that showed them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RevokeCertificates {
    Serial {
        serial: String,
        /// Also if the broker has no record of it.
        unlisted: bool,
    },
    /// All that are listed for this user.
    User(String),
}
request!(RevokeCertificates, "cert.revoke", Admin, Leader => Revoked);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revoked {
    pub certificates: Vec<ClientCertificate>,
    pub connections_closed: u64,
    /// The subjects of trusted authorities that have one of those serial numbers. They are not revoked.
    pub authorities: Vec<String>,
}

/// Lets the certificates that another authority made for a deleted user log in as today's user of that name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadmitCertificates {
    pub user: String,
}
request!(ReadmitCertificates, "cert.readmit", Admin, Leader => ());

/// Makes a signing request for a server certificate. The key stays with the broker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestCertificate {
    /// With none: the machine's name and addresses, and the config's `names`.
    pub names: Vec<String>,
    /// Rather than ECDSA.
    pub rsa: bool,
}
request!(RequestCertificate, "cert.request", Admin, Leader => SigningRequest);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SigningRequest {
    pub pem: String,
    pub names: Vec<String>,
}

/// Serves the operator's certificate from now on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstallCertificate {
    /// The chain, and the key unless the broker has it, in any order. `None` goes back to the broker's own.
    pub pem: Option<Secret>,
}
request!(InstallCertificate, "cert.install", Admin, Leader => Vec<CertificateStatus>);

/// Accepts client certificates from more authorities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrustAuthorities {
    /// Authorities, revocation lists or both. Each kind replaces what was there of it. `None` removes both.
    pub pem: Option<Secret>,
}
request!(TrustAuthorities, "cert.trust", Admin, Leader => Vec<CertificateStatus>);
