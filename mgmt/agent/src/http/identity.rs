//! The certificate and key for HTTPS, replaced without a restart.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use parking_lot::Mutex;
use pillarbox_control::Client;
use pillarbox_control::api::{GetTlsIdentity, TlsIdentity};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;
use tracing::info;

use crate::config::IdentitySource;
use crate::failure_log::FailureLog;
use crate::state::StateDir;

/// A copy of the broker's, so that HTTPS can say that the broker is down.
const CACHE: &str = "tls.json";
const RECHECK: Duration = Duration::from_secs(5);

pub struct Identity {
    source: IdentitySource,
    state: StateDir,
    served: Arc<ServedCertificate>,
    pem: Option<TlsIdentity>,
    checked: Option<Instant>,
    failure_log: FailureLog,
}

/// With nothing in it, handshakes fail.
#[derive(Debug, Default)]
struct ServedCertificate(Mutex<Option<Arc<CertifiedKey>>>);

impl ResolvesServerCert for ServedCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.lock().clone()
    }
}

impl Identity {
    /// Fails if the config names files that cannot be used.
    pub fn new(source: IdentitySource, state: &StateDir) -> anyhow::Result<Self> {
        let (served, failure_log) = Default::default();
        let mut identity = Self { source, state: state.clone(), served, pem: None, checked: None, failure_log };
        if let IdentitySource::Files { certificate, key } = &identity.source {
            let context = format!("cannot serve HTTPS with {}", certificate.display());
            read(certificate, key).and_then(|pem| identity.install(pem)).context(context)?;
        } else if let Some(cached) = state.load(CACHE) {
            let outcome = identity.install(cached);
            identity.failure_log.note("cannot use the saved certificate for HTTPS", &outcome);
        }
        Ok(identity)
    }

    pub fn acceptor(&self) -> anyhow::Result<TlsAcceptor> {
        let mut config = rustls::ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(self.served.clone());
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        Ok(Arc::new(config).into())
    }

    /// Takes up a renewed certificate. A bad one leaves the old in place.
    pub fn refresh(&mut self, broker: Option<&mut Client>) {
        if self.pem.is_some() && self.checked.is_some_and(|checked| checked.elapsed() < RECHECK) {
            return;
        }
        let pem = match (&self.source, broker) {
            (IdentitySource::Files { certificate, key }, _) => read(certificate, key),
            (IdentitySource::Broker, Some(broker)) => broker.call(&GetTlsIdentity {}).map_err(Into::into),
            (IdentitySource::Broker, None) if self.pem.is_some() => return,
            (IdentitySource::Broker, None) => Err(anyhow!("waiting for the broker to give one")),
        };
        self.checked = Some(Instant::now());
        let outcome = pem.and_then(|pem| self.install(pem));
        if let (Ok(true), IdentitySource::Broker) = (&outcome, &self.source) {
            self.state.save_or_warn(CACHE, &self.pem);
        }
        self.failure_log.note("cannot get a certificate for HTTPS", &outcome);
    }

    /// Returns whether it was new.
    fn install(&mut self, pem: TlsIdentity) -> anyhow::Result<bool> {
        if self.pem.as_ref() == Some(&pem) {
            return Ok(false);
        }
        let chain = CertificateDer::pem_slice_iter(pem.certificate_chain.as_bytes()).collect::<Result<Vec<_>, _>>()?;
        ensure!(!chain.is_empty(), "there is no PEM certificate");
        let key = PrivateKeyDer::from_pem_slice(pem.key.expose().as_bytes())
            .ok()
            .context("there is no unencrypted PEM key")?;
        let certified = CertifiedKey::from_der(chain, key, &default_provider())
            .context("the key is not usable, or is not the certificate's")?;
        *self.served.0.lock() = Some(Arc::new(certified));
        if self.pem.replace(pem).is_some() {
            info!("HTTPS has a new certificate");
        }
        Ok(true)
    }
}

fn read(certificate: &Path, key: &Path) -> anyhow::Result<TlsIdentity> {
    // Files that were joined with `cat` may have a byte order mark in the middle.
    let text = |path| pillarbox_control::config::read(path).map(|text| text.replace('\u{feff}', ""));
    Ok(TlsIdentity { certificate_chain: text(certificate)?, key: text(key)?.into() })
}
