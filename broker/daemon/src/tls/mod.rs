//! Certificates: reading the operator's, or making the broker's own.

mod authority;
mod chain;
pub(crate) mod installed;
mod own;
mod pem;
pub(crate) mod register;
mod revocation;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use pillarbox_control::Secret;
use pillarbox_control::api::CertificateStatus;
use rustls::crypto::aws_lc_rs::{self, Ticketer};
use rustls::pki_types::CertificateDer;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use x509_parser::prelude::{FromDer, X509Certificate};

pub use self::authority::{Authority, Issued};
pub use self::chain::Chain;
pub use self::pem::Bundle;
use self::pem::{Certificate, joined};
pub(crate) use self::revocation::{Holders, REVOKED, Revocations, Shown};
use crate::config::{CertificateFiles, Config, TlsConfig};

/// What the broker shows to clients, and whom it trusts.
pub struct Identity {
    /// PEM, the server's own certificate first.
    pub certificate_chain: String,
    /// PEM.
    pub key: Secret,

    pub certificates: Vec<CertificateStatus>,
    /// Each has keys of its own for session tickets, so no session outlives a change of trust.
    pub(crate) server: Arc<ServerConfig>,
    pub(crate) revocations: Arc<Revocations>,
    chain: Chain,
}

impl Identity {
    /// Reads the configured files, after making or renewing those that are the broker's own.
    pub(crate) fn prepare(config: &Config) -> Result<Self> {
        let (tls, dir) = (&config.tls, config.tls_dir());
        let (installed, trusted) = (installed::chain_file(&dir), installed::trust_file(&dir));
        if tls.server.is_none() {
            own::ensure(&dir, &extra_names(config))?;
        }
        let chain = match &tls.server {
            Some(files) => Chain::read(files)?,
            None if installed.try_exists()? => {
                Chain::read(&CertificateFiles { certificate: installed.clone(), key: installed })?
            }
            None => Chain::read(&own::files_of(&dir, "server"))?,
        };
        let mut trust = Trust::configured(tls)?;
        if tls.server.is_none() && tls.client_ca.is_none() {
            trust.add_authorities(&own::files_of(&dir, "ca").certificate)?;
        }
        if trusted.try_exists()? {
            trust.add(&Bundle::read(&trusted)?)?;
        }
        Self::new(chain, trust, tls.require_client_certificates)
    }

    /// Reads the operator's files, and writes nothing.
    pub fn check(config: &Config) -> Result<()> {
        config.tls.server.as_ref().map(Chain::read).transpose()?;
        Trust::configured(&config.tls).map(drop)
    }

    /// A certificate that has expired in use must not hold up other changes, so only a new one is judged.
    pub(crate) fn check_replaces(&self, old: &Self) -> Result<()> {
        if self.certificate_chain == old.certificate_chain { Ok(()) } else { self.chain.check_usable() }
    }

    /// The root of the server's chain in PEM, if it came with the chain.
    pub(crate) fn root(&self) -> &str {
        self.chain.root().map_or("", |root| &root.text)
    }

    fn new(chain: Chain, trust: Trust, required: bool) -> Result<Self> {
        let Trust { authorities, roots, revocations } = trust;
        let revocations = Arc::new(revocations);
        let verifier: Arc<dyn ClientCertVerifier> = if authorities.is_empty() {
            WebPkiClientVerifier::no_client_auth()
        } else {
            let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());
            let trust = if required { builder } else { builder.allow_unauthenticated() }.build()?;
            Arc::new(revocation::Verifier { trust, revocations: revocations.clone() })
        };

        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain.ders(), chain.key.der.clone_key())
            .context("cannot use the server's certificate")?;
        config.ticketer = Ticketer::new()?;
        config.send_tls13_tickets = 1;
        let statuses = [first_to_expire("server", &chain.certificates), first_to_expire("ca", &authorities)];
        Ok(Self {
            certificate_chain: joined(&chain.certificates),
            key: chain.key.text.clone().into(),

            certificates: statuses.into_iter().flatten().collect(),
            server: config.into(),
            revocations,
            chain,
        })
    }
}

/// Whether the certificate that the broker made has the wrong names, or nears its end.
pub(crate) fn needs_renewal(config: &Config) -> bool {
    config.tls.server.is_none() && !own::server_fits(&config.tls_dir(), &extra_names(config))
}

fn extra_names(config: &Config) -> Vec<String> {
    config.tls.names.iter().cloned().chain(crate::cluster::credentials::floating_name(&config.tls_dir())).collect()
}

/// The user whom a client's certificate names.
pub(crate) fn common_name(certificate: &CertificateDer<'_>) -> Option<String> {
    let (_, parsed) = X509Certificate::from_der(certificate).ok()?;
    // The last is the most specific.
    Some(parsed.subject().iter_common_name().last()?.as_str().ok()?.to_owned())
}

/// A resumed session brings its certificate back unchecked.
pub(crate) fn has_expired(certificate: &CertificateDer<'_>) -> bool {
    let now = crate::clock::wall_time().as_secs() as i64;
    X509Certificate::from_der(certificate).is_ok_and(|(_, parsed)| parsed.validity().not_after.timestamp() < now)
}

pub(crate) fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    aws_lc_rs::default_provider().into()
}

/// Which client certificates are accepted.
struct Trust {
    authorities: Vec<Certificate>,
    roots: RootCertStore,
    revocations: Revocations,
}

impl Default for Trust {
    fn default() -> Self {
        Self { authorities: Vec::new(), roots: RootCertStore::empty(), revocations: Revocations::default() }
    }
}

impl Trust {
    fn configured(tls: &TlsConfig) -> Result<Self> {
        let mut trust = Self::default();
        tls.client_ca.iter().try_for_each(|path| trust.add_authorities(path))?;
        if let Some(path) = &tls.crl {
            let lists = Bundle::read(path)?;
            ensure!(!lists.revocation_lists.is_empty(), "{} holds no revocation list in PEM format", lists.origin);
            trust.revocations.add_lists(&lists)?;
        }
        Ok(trust)
    }

    fn add_authorities(&mut self, path: &Path) -> Result<()> {
        let bundle = Bundle::read(path)?;
        bundle.some_certificates()?;
        self.add(&bundle)
    }

    fn add(&mut self, bundle: &Bundle) -> Result<()> {
        for certificate in &bundle.certificates {
            self.roots.add(certificate.der.clone()).with_context(|| format!("cannot use {} as a CA", bundle.origin))?;
            self.authorities.push(certificate.clone());
        }
        self.revocations.add_lists(bundle)
    }
}

fn first_to_expire(name: &str, certificates: &[Certificate]) -> Option<CertificateStatus> {
    let statuses = certificates.iter().map(Certificate::parsed).map(|certificate| CertificateStatus {
        name: name.into(),
        subject: certificate.subject().to_string(),
        expires_at: certificate.validity().not_after.timestamp().max(0) as u64,
    });
    statuses.min_by_key(|status| status.expires_at)
}
