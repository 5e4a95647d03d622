//! Refusing revoked client certificates: in the handshake, after a resumed one, and on open connections.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use anyhow::Result;
use parking_lot::Mutex;
use pillarbox_core::{ConnectionId, Shard, Topology};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};
use x509_parser::prelude::X509Certificate;

use super::pem::{Certificate, parse};
use super::trust::{Trust, verifier};
use super::{deleted_users, register};

const REVOKED: &str = "the client certificate has been revoked";
const OF_DELETED_USER: &str = "the client certificate was made for a user who has since been deleted: \
    issue a new one, or run `pillarctl cert readmit`";

/// The certificates that a client showed, its own first, and when.
#[derive(Clone)]
pub struct Shown {
    chain: Arc<[CertificateDer<'static>]>,
    at: UnixTime,
}

impl Shown {
    pub fn new(chain: &[CertificateDer<'_>]) -> Self {
        Self { chain: chain.iter().map(|der| der.clone().into_owned()).collect(), at: UnixTime::now() }
    }
}

/// The operator's lists, and the broker's register.
#[derive(Debug)]
pub struct Revocations {
    trust: Trust,
    /// The names of the trusted authorities that the lists revoke.
    revoked_authorities: Vec<Box<[u8]>>,
    /// Knows only the other authorities. `None` if there are none.
    remaining: Option<Arc<dyn ClientCertVerifier>>,
    /// That of the certificate which the broker keeps for `admin`, outside the register.
    admin_serial: Option<String>,
    shard: OnceLock<Weak<Shard>>,
}

impl Revocations {
    pub(super) fn new(trust: Trust, admin_serial: Option<String>) -> Result<Self> {
        let (revoked, remaining) = trust.split_revoked();
        let revoked_authorities = revoked.iter().map(|ca| ca.parsed().subject().as_raw().into()).collect();
        let remaining = verifier(remaining, true)?;
        Ok(Self { trust, revoked_authorities, remaining, admin_serial, shard: OnceLock::new() })
    }

    pub fn follow(&self, shard: &Arc<Shard>) {
        self.shard.get_or_init(|| Arc::downgrade(shard));
    }

    /// Why a chain that has been verified does not count, if it does not.
    pub fn refusal(&self, Shown { chain, at }: &Shown) -> Option<&'static str> {
        let (own, issuers) = chain.split_first()?;
        if self.cover(own, issuers, *at) {
            return Some(REVOKED);
        }
        self.outlived_its_user(&parse(own)?, &*self.topology()?).then_some(OF_DELETED_USER)
    }

    /// The subjects of the trusted authorities that have one of these serial numbers.
    pub fn authorities_with(&self, serials: &[&str]) -> Vec<String> {
        let all = self.trust.authorities.iter().map(Certificate::parsed);
        let found = all.filter(|ca| serials.contains(&register::serial(ca.raw_serial()).as_str()));
        found.map(|ca| ca.subject().to_string()).collect()
    }

    fn cover(&self, own: &CertificateDer<'_>, issuers: &[CertificateDer<'_>], at: UnixTime) -> bool {
        let chain: Vec<_> = [own].into_iter().chain(issuers).filter_map(parse).collect();
        let is_registered = |(topology, own): (Arc<Topology>, &X509Certificate<'_>)| {
            register::is_revoked(&topology, &register::serial(own.raw_serial()))
        };
        // A client need not show a trusted authority. Another may have the same name, so only signatures can tell.
        let names_revoked_issuer =
            |link: &X509Certificate<'_>| self.revoked_authorities.iter().any(|name| **name == *link.issuer().as_raw());
        let is_otherwise_trusted =
            || self.remaining.as_ref().is_some_and(|others| others.verify_client_cert(own, issuers, at).is_ok());
        self.topology().zip(chain.first()).is_some_and(is_registered)
            || chain.iter().any(|link| self.trust.lists(link))
            || (chain.iter().any(names_revoked_issuer) && !is_otherwise_trusted())
    }

    /// The dates of the broker's own certificates say nothing, but a deletion revokes those.
    fn outlived_its_user(&self, own: &X509Certificate<'_>, topology: &Topology) -> bool {
        let Some(deleted) = super::name_in(own).and_then(|user| deleted_users::deleted_at(topology, user)) else {
            return false;
        };
        let serial = register::serial(own.raw_serial());
        let is_ours = register::is_listed(topology, &serial) || self.admin_serial == Some(serial);
        !is_ours && own.validity().not_before.timestamp() <= deleted as i64
    }

    fn topology(&self) -> Option<Arc<Topology>> {
        Some(self.shard.get()?.upgrade()?.topology())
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
    pub fn close_revoked(&self, shard: &Shard, revocations: &Revocations) -> usize {
        // A copy, so that no connection waits for the search.
        let holders = self.0.lock().clone();
        let refused = holders.iter().filter_map(|(&id, shown)| revocations.refusal(shown).zip(shard.connection(id)));
        refused.inspect(|(why, connection)| connection.close(why)).count()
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
        if self.revocations.cover(own, issuers, now) { Err(CertificateError::Revoked.into()) } else { Ok(verified) }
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
