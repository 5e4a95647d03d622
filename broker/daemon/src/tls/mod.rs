//! Certificates: reading the operator's, or making the broker's own.

mod authority;
mod own;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use pillarbox_control::Secret;
use pillarbox_control::api::CertificateStatus;
use rustls::crypto::aws_lc_rs::{self, Ticketer};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use x509_parser::prelude::{FromDer, X509Certificate};

pub use self::authority::{Authority, Issued};
use crate::config::{CertificateFiles, Config};
use crate::files;

/// What the broker shows to clients, and whom it trusts.
pub struct Identity {
    /// PEM, the server's own certificate first.
    pub certificate_chain: String,
    /// PEM.
    pub key: Secret,
    /// PEM.
    pub client_ca: Option<String>,
    pub certificates: Vec<CertificateStatus>,
    pub(crate) server: Arc<ServerConfig>,
}

impl Identity {
    /// Reads the configured files, after making or renewing those that are the broker's own.
    pub(crate) fn prepare(config: &Config) -> Result<Self> {
        let (tls, dir) = (&config.tls, config.tls_dir());
        if let Some(server) = &tls.server {
            return Self::read(server, tls.client_ca.as_deref(), tls.require_client_certificates);
        }
        own::ensure(&dir, &tls.names)?;
        let client_ca = tls.client_ca.clone().unwrap_or_else(|| own::files_of(&dir, "ca").certificate);
        Self::read(&own::files_of(&dir, "server"), Some(&client_ca), tls.require_client_certificates)
    }

    /// Reads the operator's files, and writes nothing.
    pub fn check(config: &Config) -> Result<()> {
        match (&config.tls.server, config.tls.client_ca.as_deref()) {
            (Some(server), client_ca) => Self::read(server, client_ca, false).map(drop),
            (None, Some(client_ca)) => Certificates::read(client_ca)?.verifier(false).map(drop),
            (None, None) => Ok(()),
        }
    }

    fn read(server: &CertificateFiles, client_ca: Option<&Path>, required: bool) -> Result<Self> {
        let chain = Certificates::read(&server.certificate)?;
        let (key_text, key_path) = (files::read(&server.key)?, server.key.display());
        ensure!(!key_text.contains("ENCRYPTED"), "{key_path} has a passphrase: remove it with `openssl pkey`");
        let key = PrivateKeyDer::from_pem_slice(key_text.as_bytes())
            .map_err(|_| anyhow!("{key_path} holds no private key in PEM format"))?;
        let client_ca = client_ca.map(Certificates::read).transpose()?;
        let verifier = client_ca.as_ref().map(|ca| ca.verifier(required)).transpose()?;

        let mut certificates = vec![chain.first_to_expire("server")?];
        certificates.extend(client_ca.as_ref().map(|ca| ca.first_to_expire("ca")).transpose()?);
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier.unwrap_or_else(WebPkiClientVerifier::no_client_auth))
            .with_single_cert(chain.der, key)
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => {
                    anyhow!("{key_path} is not the key of the first certificate in {}", chain.path.display())
                }
                other => anyhow!("cannot use {} with {key_path}: {other}", chain.path.display()),
            })?;
        config.ticketer = Ticketer::new()?;
        config.send_tls13_tickets = 1;
        let client_ca = client_ca.map(|ca| ca.text);
        Ok(Self { certificate_chain: chain.text, key: key_text.into(), client_ca, certificates, server: config.into() })
    }
}

/// Whether the certificate that the broker made has the wrong names, or nears its end.
pub(crate) fn needs_renewal(config: &Config) -> bool {
    !own::server_fits(&config.tls_dir(), &config.tls.names)
}

/// The user whom a client's certificate names.
pub(crate) fn common_name(certificate: &CertificateDer<'_>) -> Option<String> {
    let (_, parsed) = X509Certificate::from_der(certificate).ok()?;
    // The last is the most specific.
    Some(parsed.subject().iter_common_name().last()?.as_str().ok()?.to_owned())
}

fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    aws_lc_rs::default_provider().into()
}

/// The certificates of one PEM file: at least one.
struct Certificates<'a> {
    path: &'a Path,
    text: String,
    der: Vec<CertificateDer<'static>>,
}

impl<'a> Certificates<'a> {
    fn read(path: &'a Path) -> Result<Self> {
        let text = files::read(path)?;
        let der = CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
        let der = der.with_context(|| format!("{} is not in PEM format", path.display()))?;
        ensure!(!der.is_empty(), "{} holds no certificate in PEM format", path.display());
        // The file may hold the key too, and this text is shown to those who must not see that.
        let blocks = text.split_inclusive("-----END CERTIFICATE-----\n");
        let text = blocks.filter_map(|block| Some(&block[block.rfind("-----BEGIN CERTIFICATE-----")?..])).collect();
        Ok(Self { path, text, der })
    }

    fn verifier(&self, required: bool) -> Result<Arc<dyn ClientCertVerifier>> {
        let mut roots = RootCertStore::empty();
        for certificate in &self.der {
            roots.add(certificate.clone()).with_context(|| format!("cannot use {} as a CA", self.path.display()))?;
        }
        let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());
        Ok(if required { builder } else { builder.allow_unauthenticated() }.build()?)
    }

    fn first_to_expire(&self, name: &str) -> Result<CertificateStatus> {
        let parsed = self.der.iter().filter_map(|der| X509Certificate::from_der(der).ok());
        let statuses = parsed.map(|(_, certificate)| CertificateStatus {
            name: name.into(),
            subject: certificate.subject().to_string(),
            expires_at: certificate.validity().not_after.timestamp().max(0) as u64,
        });
        let first = statuses.min_by_key(|status| status.expires_at);
        first.with_context(|| format!("{} holds no valid X.509 certificate", self.path.display()))
    }
}
