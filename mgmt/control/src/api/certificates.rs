//! Certificates from the broker's own authority, and the one that it serves.

use serde::{Deserialize, Serialize};

use super::CertificateStatus;
use crate::{Secret, request};

/// Asks for what the broker made for the user `admin` on its first start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetAdminCredentials {}
request!(GetAdminCredentials, "cert.credentials", Admin => Credentials);

/// Makes a key, and a certificate that logs in as a user who exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IssueCertificate {
    pub user: String,
    pub days: u32,
}
request!(IssueCertificate, "cert.issue", Admin => Credentials);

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
request!(ReloadCertificates, "cert.reload", Admin => Vec<CertificateStatus>);
