//! Mutual TLS between members.
//!
//! Both ends must show a certificate that is good for a server, so one that is only for clients never passes. The
//! common name then says which member it is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use pillarbox_pki::{Bundle, Chain, Trust, common_name, parse, provider};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::version::TLS13;
use rustls::{
    CertificateError, ClientConfig, CommonState, ConfigBuilder, DigitallySignedStruct, DistinguishedName, Error,
    RootCertStore, ServerConfig, SignatureScheme,
};
use sha2::{Digest, Sha256};

use crate::config::MemberConfig;
use crate::enrolment;

/// The one thing that may be spoken without a certificate.
pub const JOIN_PROTOCOL: &[u8] = b"pillarbox-join";
/// Files that have been replaced are in use for new connections after this long.
const LIFETIME: Duration = Duration::from_secs(5);

pub type Fingerprint = [u8; 32];

/// Who issued the members' certificates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Issuer {
    Operator,
    Cluster,
}

pub struct MemberTls {
    pub config: Mutex<MemberConfig>,
    issuer: Issuer,
    name: String,
    current: Mutex<(Instant, TlsConfigs)>,
}

#[derive(Clone)]
pub struct TlsConfigs {
    pub server: Arc<ServerConfig>,
    pub client: Arc<ClientConfig>,
    pub fingerprint: Fingerprint,
}

impl MemberConfig {
    /// Reads the certificates of a config that names a cluster.
    pub fn check(&self) -> anyhow::Result<()> {
        self.cluster.iter().try_for_each(|cluster| MemberTls::new(self, Issuer::Operator, &cluster.name).map(drop))
    }
}

impl MemberTls {
    pub fn new(config: &MemberConfig, issuer: Issuer, name: &str) -> Result<Self> {
        let current = Mutex::new((Instant::now(), load(config, issuer, name)?));
        Ok(Self { config: config.clone().into(), issuer, name: name.into(), current })
    }

    pub fn current(&self) -> TlsConfigs {
        let mut current = self.current.lock();
        if current.0.elapsed() > LIFETIME {
            current.0 = Instant::now();
            match load(&self.config.lock(), self.issuer, &self.name) {
                Ok(loaded) => current.1 = loaded,
                Err(error) => tracing::warn!("replication keeps the certificates that are in use: {error:#}"),
            }
        }
        current.1.clone()
    }
}

fn load(config: &MemberConfig, issuer: Issuer, name: &str) -> Result<TlsConfigs> {
    let (certificate, key, trust) = match issuer {
        Issuer::Cluster => {
            let (member, mut trust) = (enrolment::dir(config).join(enrolment::MEMBER), Trust::default());
            trust.add_authorities(&enrolment::dir(config).join(enrolment::AUTHORITY))?;
            (member.clone(), member, trust)
        }
        Issuer::Operator => {
            let (own, _) = config.tls.server.clone().zip(config.tls.client_ca.as_ref()).context("no [tls]")?;
            (own.certificate, own.key, Trust::configured(&config.tls)?)
        }
    };
    let own = Chain::assemble(&Bundle::read(&certificate)?, &Bundle::read(&key)?)?;
    let (chain, key) = (own.ders(), own.key);
    let is_named = common_name(&chain[0]).is_some_and(|own| own == name);
    ensure!(is_named, "the common name in {} must be the member's name, {name}", certificate.display());
    let verifier = Arc::new(PeerVerifier::Authority { roots: trust.roots()?, trust, issuer });
    let mut server = ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])?
        .with_client_cert_verifier(verifier.clone())
        .with_single_cert(chain.clone(), key.der.clone_key())?;
    (server.alpn_protocols, server.send_tls13_tickets) = (vec![JOIN_PROTOCOL.into()], 0);
    let fingerprint = Sha256::digest(&chain[0]).into();
    let mut client = client_verifying(verifier)?.with_client_auth_cert(chain, key.der)?;
    client.resumption = Resumption::disabled();
    Ok(TlsConfigs { server: server.into(), client: client.into(), fingerprint })
}

/// For a broker that knows the active only by the fingerprint in its token.
pub fn joining(active: Fingerprint) -> Result<Arc<ClientConfig>> {
    let mut client = client_verifying(Arc::new(PeerVerifier::Fingerprint(active)))?.with_no_client_auth();
    client.alpn_protocols = vec![JOIN_PROTOCOL.into()];
    Ok(client.into())
}

fn client_verifying(
    verifier: Arc<PeerVerifier>,
) -> Result<ConfigBuilder<ClientConfig, rustls::client::WantsClientCert>> {
    let builder = ClientConfig::builder_with_provider(provider());
    Ok(builder.with_protocol_versions(&[&TLS13])?.dangerous().with_custom_certificate_verifier(verifier))
}

pub fn peer_name(connection: &CommonState) -> Option<String> {
    common_name(connection.peer_certificates()?.first()?)
}

#[derive(Debug)]
enum PeerVerifier {
    Authority { roots: RootCertStore, trust: Trust, issuer: Issuer },
    Fingerprint(Fingerprint),
}

type Der<'a> = CertificateDer<'a>;
type Signed = Result<HandshakeSignatureValid, Error>;

impl PeerVerifier {
    fn verify(&self, own: &Der<'_>, issuers: &[Der<'_>], now: UnixTime) -> Result<(), Error> {
        match self {
            Self::Authority { roots, trust, issuer } => {
                let chain: Vec<_> = [own].into_iter().chain(issuers).filter_map(parse).collect();
                if chain.iter().any(|link| trust.lists(link)) {
                    return Err(CertificateError::Revoked.into());
                }
                // What the cluster issued lasts as long as the cluster, so no member's clock can part it from the rest.
                let end = chain.first().filter(|_| *issuer == Issuer::Cluster).map(|own| own.validity().not_after);
                let now = end
                    .map_or(now, |end| UnixTime::since_unix_epoch(Duration::from_secs(end.timestamp().max(0) as u64)));
                let own = ParsedCertificate::try_from(own)?;
                verify_server_cert_signed_by_trust_anchor(&own, roots, issuers, now, algorithms().all)
            }
            Self::Fingerprint(known) if Sha256::digest(own)[..] == known[..] => Ok(()),
            Self::Fingerprint(_) => Err(CertificateError::UnknownIssuer.into()),
        }
    }
}

fn algorithms() -> WebPkiSupportedAlgorithms {
    aws_lc_rs::default_provider().signature_verification_algorithms
}

/// The two traits ask for the same three methods.
macro_rules! signatures {
    () => {
        fn verify_tls12_signature(&self, text: &[u8], signer: &Der<'_>, signed: &DigitallySignedStruct) -> Signed {
            verify_tls12_signature(text, signer, signed, &algorithms())
        }

        fn verify_tls13_signature(&self, text: &[u8], signer: &Der<'_>, signed: &DigitallySignedStruct) -> Signed {
            verify_tls13_signature(text, signer, signed, &algorithms())
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            algorithms().supported_schemes()
        }
    };
}

impl ServerCertVerifier for PeerVerifier {
    fn verify_server_cert(
        &self,
        own: &Der<'_>,
        issuers: &[Der<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verify(own, issuers, now).map(|()| ServerCertVerified::assertion())
    }

    signatures!();
}

impl ClientCertVerifier for PeerVerifier {
    fn verify_client_cert(
        &self,
        own: &Der<'_>,
        issuers: &[Der<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.verify(own, issuers, now).map(|()| ClientCertVerified::assertion())
    }

    fn client_auth_mandatory(&self) -> bool {
        !matches!(self, Self::Authority { issuer: Issuer::Cluster, .. })
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    signatures!();
}
