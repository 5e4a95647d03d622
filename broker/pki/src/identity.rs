//! One reading of the certificate files, ready for handshakes.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use pillarbox_control::Secret;
use pillarbox_control::api::{Alarm, AlarmKind, CertificateStatus};
use pillarbox_core::Server;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::Ticketer;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use x509_parser::prelude::ASN1Time;

use crate::chain::Chain;
use crate::config::{CertificateFiles, TlsConfig};
use crate::pem::{Bundle, Certificate, joined};
use crate::revocation::{self, Revocations};
use crate::trust::{self, Trust};
use crate::{installed, now, own, provider, register};

/// The alarm is raised when a certificate has fewer days left.
const ALARM_DAYS: u64 = 30;

/// What the broker shows to clients, and whom it trusts.
pub struct Identity {
    pub config: TlsConfig,
    /// PEM, the server's own certificate first.
    pub certificate_chain: String,
    /// PEM.
    pub key: Secret,
    pub certificates: Vec<CertificateStatus>,
    /// Each has keys of its own for session tickets, so no session outlives a change of trust.
    pub server: Arc<ServerConfig>,
    pub(crate) revocations: Arc<Revocations>,
    chain: Chain,
    /// From when the server's whole chain is valid, and from when any authority is.
    valid_from: Vec<(&'static str, ASN1Time)>,
}

impl TlsConfig {
    /// Reads the operator's files, and writes nothing.
    pub fn check(&self) -> Result<()> {
        self.server.as_ref().map(Chain::read).transpose()?;
        Trust::configured(self).map(drop)
    }
}

impl Identity {
    /// Reads the configured files, after making or renewing those that are the broker's own.
    pub(crate) fn read(tls: &TlsConfig, dir: &Path, server: Arc<Server>) -> Result<Self> {
        let (installed, trusted) = (installed::chain_file(dir), installed::trust_file(dir));
        if tls.server.is_none() {
            own::ensure(dir, &tls.names)?;
        }
        let chain = match &tls.server {
            Some(files) => Chain::read(files)?,
            None if installed.try_exists()? => {
                Chain::read(&CertificateFiles { certificate: installed.clone(), key: installed })?
            }
            None => Chain::read(&CertificateFiles::named(dir, "server"))?,
        };
        let mut trust = Trust::configured(tls)?;
        if tls.uses_own_authority() {
            trust.add_authorities(&CertificateFiles::named(dir, "ca").certificate)?;
        }
        if trusted.try_exists()? {
            trust.add(&Bundle::read(&trusted)?)?;
        }
        let admin_serial = register::admin_certificate(dir).map(|admin| admin.serial);
        Self::new(tls, chain, Revocations::new(trust, admin_serial, server)?)
    }

    /// A certificate that has expired in use must not hold up other changes, so only a new one is judged.
    pub(crate) fn check_replaces(&self, old: &Self) -> Result<()> {
        if self.certificate_chain == old.certificate_chain { Ok(()) } else { self.chain.check_usable() }
    }

    /// The root of the server's chain in PEM, if it came with the chain.
    pub fn root(&self) -> &str {
        self.chain.root().map_or("", |root| &root.text)
    }

    /// Raised if a certificate nears its end or is past it, or if the clock is behind those that are in use.
    pub fn alarm(&self) -> Option<Alarm> {
        let alarm = |name: &str, what: String| {
            Alarm::new(AlarmKind::CertificateExpiry, format!("the {name} certificate {what}"))
        };
        if let Some((name, from)) = self.valid_from.iter().find(|(_, from)| from.timestamp() > now()) {
            return Some(alarm(name, format!("is not valid before {from}")));
        }
        let first = self.certificates.iter().min_by_key(|certificate| certificate.expires_at)?;
        match first.expires_at.checked_sub(now() as u64).map(|left| left / 86_400) {
            None => Some(alarm(&first.name, "has expired".into())),
            Some(ALARM_DAYS..) => None,
            Some(days) => Some(Alarm { advance_notice: true, ..alarm(&first.name, format!("expires in {days} days")) }),
        }
    }

    /// The subjects of the trusted authorities that have one of these serial numbers.
    pub fn authorities_with(&self, serials: &[&str]) -> Vec<String> {
        let all = self.revocations.trust.authorities.iter().map(Certificate::parsed);
        let found = all.filter(|ca| serials.contains(&register::serial(ca.raw_serial()).as_str()));
        found.map(|ca| ca.subject().to_string()).collect()
    }

    fn new(tls: &TlsConfig, chain: Chain, revocations: Revocations) -> Result<Self> {
        let revocations = Arc::new(revocations);
        let authorities = &revocations.trust.authorities;
        let trusted = trust::verifier(authorities, tls.require_client_certificates)?;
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
        let statuses = [first_to_expire("server", &chain.certificates), first_to_expire("ca", authorities)];
        let start = |certificate: &Certificate| certificate.parsed().validity().not_before;
        let valid_from =
            [("server", chain.certificates.iter().map(start).max()), ("ca", authorities.iter().map(start).min())];
        Ok(Self {
            config: tls.clone(),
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

fn first_to_expire(name: &str, certificates: &[Certificate]) -> Option<CertificateStatus> {
    let statuses = certificates.iter().map(Certificate::parsed).map(|certificate| CertificateStatus {
        name: name.into(),
        subject: certificate.subject().to_string(),
        expires_at: certificate.validity().not_after.timestamp().max(0) as u64,
    });
    statuses.min_by_key(|status| status.expires_at)
}
