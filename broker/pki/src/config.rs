//! The config's `[tls]` table.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct TlsConfig {
    /// Absent when the broker makes its own.
    pub server: Option<CertificateFiles>,
    pub client_ca: Option<PathBuf>,
    /// Revocation lists for client certificates.
    pub crl: Option<PathBuf>,
    pub require_client_certificates: bool,
    /// More names and addresses for the certificate that the broker makes.
    pub names: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CertificateFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl TlsConfig {
    /// Whether clients' certificates come from the broker's own authority.
    pub fn uses_own_authority(&self) -> bool {
        self.server.is_none() && self.client_ca.is_none()
    }
}

impl CertificateFiles {
    /// `NAME.pem` and `NAME.key` in `dir`.
    pub(crate) fn named(dir: &Path, name: &str) -> Self {
        Self { certificate: dir.join(format!("{name}.pem")), key: dir.join(format!("{name}.key")) }
    }
}
