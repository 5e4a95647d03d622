//! Refusing revoked client certificates: in the handshake, after a resumed one, and on open connections.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock, Weak};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use pillarbox_core::{Broker, ConnectionId};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};
use x509_parser::prelude::{CertificateRevocationList, FromDer, X509Certificate};

use super::pem::Bundle;
use super::register;

pub const REVOKED: &str = "the client certificate has been revoked";

/// What names a certificate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Id {
    issuer: Box<[u8]>,
    serial: String,
}

/// The certificates that a client showed, its own first.
#[derive(Clone)]
pub struct Shown(Box<[Id]>);

impl Shown {
    pub fn new<'a>(chain: impl IntoIterator<Item = &'a CertificateDer<'a>>) -> Self {
        let parsed = chain.into_iter().filter_map(|der| X509Certificate::from_der(der).ok());
        let id = |(_, certificate): (_, X509Certificate<'_>)| Id {
            issuer: certificate.issuer().as_raw().into(),
            serial: register::serial(certificate.raw_serial()),
        };
        Self(parsed.map(id).collect())
    }
}

/// The operator's lists, and the broker's register.
#[derive(Debug, Default)]
pub struct Revocations {
    listed: HashSet<Id>,
    broker: OnceLock<Weak<Broker>>,
}

impl Revocations {
    /// A list is believed because of where it came from, and still counts after its date for the next one.
    pub fn add_lists(&mut self, bundle: &Bundle) -> Result<()> {
        for list in &bundle.revocation_lists {
            let (_, list) = CertificateRevocationList::from_der(&list.der)
                .map_err(|_| anyhow!("{} holds a revocation list that is not valid X.509", bundle.origin))?;
            let serials = list.iter_revoked_certificates().map(|entry| register::serial(entry.raw_serial()));
            self.listed.extend(serials.map(|serial| Id { issuer: list.issuer().as_raw().into(), serial }));
        }
        Ok(())
    }

    pub fn follow(&self, broker: &Arc<Broker>) {
        self.broker.get_or_init(|| Arc::downgrade(broker));
    }

    pub fn cover(&self, Shown(chain): &Shown) -> bool {
        let registered = self.broker.get().and_then(Weak::upgrade).zip(chain.first());
        registered.is_some_and(|(broker, own)| register::is_revoked(&broker.topology(), &own.serial))
            || chain.iter().any(|id| self.listed.contains(id))
    }
}

/// The open connections that showed a certificate.
#[derive(Default)]
pub struct Holders(Mutex<HashMap<ConnectionId, Shown>>);

impl Holders {
    pub fn add(&self, connection: ConnectionId, shown: Shown) {
        self.0.lock().insert(connection, shown);
    }

    pub fn remove(&self, connection: ConnectionId) {
        self.0.lock().remove(&connection);
    }

    /// Returns how many it closed.
    pub fn close_revoked(&self, broker: &Broker, revocations: &Revocations) -> usize {
        // A copy, so that no connection waits for the search.
        let mut holders = self.0.lock().clone();
        holders.retain(|_, shown| revocations.cover(shown));
        holders.keys().filter_map(|&id| broker.connection(id)).inspect(|connection| connection.close(REVOKED)).count()
    }
}

/// Lets the handshake's alert tell the client why.
#[derive(Debug)]
pub struct Verifier {
    pub trust: Arc<dyn ClientCertVerifier>,
    pub revocations: Arc<Revocations>,
}

type Verdict<T> = Result<T, rustls::Error>;

impl ClientCertVerifier for Verifier {
    fn verify_client_cert(
        &self,
        own: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Verdict<ClientCertVerified> {
        let verified = self.trust.verify_client_cert(own, issuers, now)?;
        let revoked = self.revocations.cover(&Shown::new([own].into_iter().chain(issuers)));
        if revoked { Err(CertificateError::Revoked.into()) } else { Ok(verified) }
    }

    fn client_auth_mandatory(&self) -> bool {
        self.trust.client_auth_mandatory()
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.trust.root_hint_subjects()
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        self.trust.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        self.trust.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.trust.supported_verify_schemes()
    }
}
