//! Refusing revoked client certificates: in the handshake, after a resumed one, and on open connections.

use std::sync::Arc;

use anyhow::Result;
use pillarbox_core::{Server, Topology};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};
use x509_parser::prelude::X509Certificate;

use crate::pem::{name_in, parse};
use crate::trust::{Trust, verifier};
use crate::{deleted_users, register};

const REVOKED: &str = "the client certificate has been revoked";
const OF_DELETED_USER: &str = "the client certificate was made for a user who has since been deleted: \
    issue a new one, or run `pillarctl cert readmit`";

/// The operator's lists, and the broker's register.
pub struct Revocations {
    pub trust: Trust,
    /// The names of the trusted authorities that the lists revoke.
    revoked_authorities: Vec<Box<[u8]>>,
    /// Knows only the other authorities. `None` if there are none.
    remaining: Option<Arc<dyn ClientCertVerifier>>,
    /// That of the certificate which the broker keeps for `admin`, outside the register.
    admin_serial: Option<String>,
    /// The register is among the definitions of whichever shard it has now.
    server: Arc<Server>,
}

/// A client's verified chain, without what cannot be parsed.
pub struct ParsedChain<'a> {
    pub own: Option<X509Certificate<'a>>,
    issuers: Vec<X509Certificate<'a>>,
    own_der: &'a CertificateDer<'a>,
    issuer_ders: &'a [CertificateDer<'a>],
    shown_at: UnixTime,
}

impl<'a> ParsedChain<'a> {
    /// `None` if it is empty.
    pub fn of(ders: &'a [CertificateDer<'a>], shown_at: UnixTime) -> Option<Self> {
        ders.split_first().map(|(own, issuers)| Self::new(own, issuers, shown_at))
    }

    fn new(own_der: &'a CertificateDer<'a>, issuer_ders: &'a [CertificateDer<'a>], shown_at: UnixTime) -> Self {
        let issuers = issuer_ders.iter().filter_map(parse).collect();
        Self { own: parse(own_der), issuers, own_der, issuer_ders, shown_at }
    }
}

impl Revocations {
    pub fn new(trust: Trust, admin_serial: Option<String>, server: Arc<Server>) -> Result<Self> {
        let (revoked, remaining) = trust.split_revoked();
        let revoked_authorities = revoked.iter().map(|ca| ca.parsed().subject().as_raw().into()).collect();
        let remaining = verifier(remaining, true)?;
        Ok(Self { trust, revoked_authorities, remaining, admin_serial, server })
    }

    /// Why a chain does not count, if it does not.
    pub fn refusal(&self, chain: &ParsedChain<'_>) -> Option<&'static str> {
        if self.cover(chain) {
            return Some(REVOKED);
        }
        self.outlived_its_user(chain.own.as_ref()?, &self.server.topology()).then_some(OF_DELETED_USER)
    }

    fn cover(&self, chain: &ParsedChain<'_>) -> bool {
        let all = || chain.own.iter().chain(&chain.issuers);
        let is_registered = |own: &X509Certificate<'_>| {
            register::is_revoked(&self.server.topology(), &register::serial(own.raw_serial()))
        };
        // A client need not show a trusted authority. Another may have the same name, so only signatures can tell.
        let names_revoked_issuer = |shown: &X509Certificate<'_>| {
            self.revoked_authorities.iter().any(|name| **name == *shown.issuer().as_raw())
        };
        let verifies = |others: &Arc<dyn ClientCertVerifier>| {
            others.verify_client_cert(chain.own_der, chain.issuer_ders, chain.shown_at).is_ok()
        };
        chain.own.as_ref().is_some_and(is_registered)
            || all().any(|shown| self.trust.lists(shown))
            || (all().any(names_revoked_issuer) && !self.remaining.as_ref().is_some_and(verifies))
    }

    /// The dates of the broker's own certificates say nothing, but a deletion revokes those.
    fn outlived_its_user(&self, own: &X509Certificate<'_>, topology: &Topology) -> bool {
        let Some(deleted) = name_in(own).and_then(|user| deleted_users::deleted_at(topology, user)) else {
            return false;
        };
        let serial = register::serial(own.raw_serial());
        let is_ours = register::is_listed(topology, &serial) || self.admin_serial == Some(serial);
        !is_ours && own.validity().not_before.timestamp() <= deleted as i64
    }
}

impl std::fmt::Debug for Revocations {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Revocations").finish_non_exhaustive()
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
        let verified = self.trust.verify_client_cert(own, issuers, now);
        let verified = verified.map_err(|error| crate::refusal::diagnose(error, own, issuers))?;
        let is_revoked = self.revocations.cover(&ParsedChain::new(own, issuers, now));
        if is_revoked { Err(CertificateError::Revoked.into()) } else { Ok(verified) }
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
