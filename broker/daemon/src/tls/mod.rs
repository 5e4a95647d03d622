//! Certificates: reading the operator's, or making the broker's own.

mod authority;
mod chain;
pub(crate) mod deleted_users;
pub(crate) mod installed;
mod own;
mod pem;
pub(crate) mod register;
mod revocation;
mod trust;

use std::sync::Arc;

use anyhow::{Context, Result};
use pillarbox_control::Secret;
use pillarbox_control::api::CertificateStatus;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::{self, Ticketer};
use rustls::pki_types::CertificateDer;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use x509_parser::prelude::{ASN1Time, X509Certificate};

pub use self::authority::{Authority, Issued};
pub use self::chain::Chain;
pub use self::pem::Bundle;
pub(crate) use self::pem::parse;
use self::pem::{Certificate, joined};
pub(crate) use self::revocation::{Holders, Revocations, Shown};
pub(crate) use self::trust::Trust;
use crate::config::{CertificateFiles, Config};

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
    /// From when the server's whole chain is valid, and from when any authority is.
    valid_from: Vec<(&'static str, ASN1Time)>,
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
        Self::new(chain, trust, config)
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

    /// What is wrong if the clock is behind the certificates that are in use, or was ahead where they were made.
    pub(crate) fn not_valid_yet(&self) -> Option<String> {
        let now = pillarbox_host::wall_time().as_secs() as i64;
        let (name, from) = self.valid_from.iter().find(|(_, from)| from.timestamp() > now)?;
        Some(format!("the {name} certificate is not valid before {from}"))
    }

    fn new(chain: Chain, trust: Trust, config: &Config) -> Result<Self> {
        let authorities = trust.authorities.clone();
        let trusted = trust::verifier(&authorities, config.tls.require_client_certificates)?;
        let admin_serial = register::admin_certificate(config).map(|admin| admin.serial);
        let revocations = Arc::new(Revocations::new(trust, admin_serial)?);
        let verifier: Arc<dyn ClientCertVerifier> = match trusted {
            Some(trust) => Arc::new(revocation::Verifier { trust, revocations: revocations.clone() }),
            None => WebPkiClientVerifier::no_client_auth(),
        };

        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain.ders(), chain.key.der.clone_key())
            .context("cannot use the server's certificate")?;
        config.ticketer = Ticketer::new()?;
        config.send_tls13_tickets = 1;
        let statuses = [first_to_expire("server", &chain.certificates), first_to_expire("ca", &authorities)];
        let start = |certificate: &Certificate| certificate.parsed().validity().not_before;
        let valid_from =
            [("server", chain.certificates.iter().map(start).max()), ("ca", authorities.iter().map(start).min())];
        Ok(Self {
            valid_from: valid_from.into_iter().filter_map(|(name, from)| Some((name, from?))).collect(),
            certificate_chain: joined(&chain.certificates),
            key: chain.key.text.clone().into(),

            certificates: statuses.into_iter().flatten().collect(),
            server: config.into(),
            revocations,
            chain,
        })
    }
}

/// Whether a certificate that the broker made has the wrong names, is not valid yet, or nears its end.
pub(crate) fn needs_renewal(config: &Config) -> bool {
    config.tls.server.is_none() && !own::all_fit(&config.tls_dir(), &extra_names(config))
}

fn extra_names(config: &Config) -> Vec<String> {
    config.tls.names.iter().cloned().chain(crate::cluster::credentials::floating_name(&config.tls_dir())).collect()
}

/// The user whom a client's certificate names.
pub(crate) fn common_name(certificate: &CertificateDer<'_>) -> Option<String> {
    name_in(&parse(certificate)?).map(Into::into)
}

fn name_in<'a>(certificate: &'a X509Certificate<'_>) -> Option<&'a str> {
    // The last is the most specific.
    certificate.subject().iter_common_name().last()?.as_str().ok()
}

/// A resumed session brings its certificate back unchecked.
pub(crate) fn has_expired(certificate: &CertificateDer<'_>) -> bool {
    let now = pillarbox_host::wall_time().as_secs() as i64;
    parse(certificate).is_some_and(|parsed| parsed.validity().not_after.timestamp() < now)
}

pub(crate) fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    aws_lc_rs::default_provider().into()
}

fn first_to_expire(name: &str, certificates: &[Certificate]) -> Option<CertificateStatus> {
    let statuses = certificates.iter().map(Certificate::parsed).map(|certificate| CertificateStatus {
        name: name.into(),
        subject: certificate.subject().to_string(),
        expires_at: certificate.validity().not_after.timestamp().max(0) as u64,
    });
    statuses.min_by_key(|status| status.expires_at)
}
