//! Why a peer's certificate or handshake was refused, in words that say what to do.

use std::sync::Arc;
use std::{fmt, io};

use rustls::pki_types::CertificateDer;
use rustls::{AlertDescription, CertificateError, Error, OtherError};
use x509_parser::oid_registry::{OID_PKCS1_MD5WITHRSAENC, OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA};
use x509_parser::prelude::{FromDer, X509Certificate, X509Version};
use x509_parser::public_key::PublicKey;

/// ecdsa-with-SHA1, which the registry lacks.
const ECDSA_WITH_SHA1: &str = "1.2.840.10045.4.1";
const MIN_RSA_BITS: usize = 2048;
const SHORT_KEY: &str = "has an RSA key of under 2048 bits, which can be broken: issue it again with a longer key";

#[derive(Debug)]
struct Flaw(String);

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Flaw {}

/// Names the flaw behind a refusal of this chain, where the TLS library has only a code for it.
pub(crate) fn diagnose(error: Error, own: &CertificateDer<'_>, issuers: &[CertificateDer<'_>]) -> Error {
    let chain = std::iter::once(own).chain(issuers).filter_map(|der| X509Certificate::from_der(der).ok());
    let found = chain.enumerate().find_map(|(place, (_, certificate))| {
        let whose = if place == 0 { "the certificate" } else { "the issuer's certificate" };
        flaw(&certificate, place == 0).map(|flaw| format!("{whose} '{}' {flaw}", certificate.subject()))
    });
    found.map_or(error, refusal)
}

/// No handshake works with a short key, whoever is trusted.
pub(crate) fn check_key(own: &CertificateDer<'_>) -> Result<(), Error> {
    let short = X509Certificate::from_der(own).ok().filter(|(_, certificate)| has_short_key(certificate));
    short.map_or(Ok(()), |(_, own)| Err(refusal(format!("the certificate '{}' {SHORT_KEY}", own.subject()))))
}

/// Why the TLS library cannot show a chain of ours.
pub fn explain_own(error: Error, chain: &[CertificateDer<'_>]) -> String {
    let error = chain.split_first().into_iter().fold(error, |error, (own, issuers)| diagnose(error, own, issuers));
    explain(&io::Error::other(error))
}

fn refusal(flaw: String) -> Error {
    CertificateError::Other(OtherError(Arc::new(Flaw(flaw)))).into()
}

fn has_short_key(certificate: &X509Certificate<'_>) -> bool {
    matches!(certificate.public_key().parsed(), Ok(PublicKey::RSA(key)) if key.key_size() < MIN_RSA_BITS)
}

fn flaw(certificate: &X509Certificate<'_>, is_peers_own: bool) -> Option<&'static str> {
    let signature = &certificate.signature_algorithm.algorithm;
    let is_weak = [OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA, OID_PKCS1_MD5WITHRSAENC].contains(signature)
        || signature.to_id_string() == ECDSA_WITH_SHA1;
    let is_self_signed = certificate.subject().as_raw() == certificate.issuer().as_raw();
    Some(if is_self_signed && !is_peers_own {
        // Nothing checks the form of a root.
        return None;
    } else if certificate.version() != X509Version::V3 {
        "is X.509 version 1, and version 3 is needed: issue it again with an extension, such as by \
         `openssl x509 -req -extfile <(echo basicConstraints=CA:FALSE)`"
    } else if is_weak {
        "is signed with SHA-1 or MD5, which can be forged: issue it again with SHA-256, such as by `openssl x509 -sha256`"
    } else if has_short_key(certificate) {
        SHORT_KEY
    } else if is_peers_own && certificate.is_ca() {
        "is a CA's: use one that a trusted CA has issued, with basicConstraints=CA:FALSE"
    } else {
        return None;
    })
}

/// The cause of a failed handshake, on either side of it.
pub fn explain(error: &io::Error) -> String {
    let Some(cause) = error.get_ref().and_then(|inner| inner.downcast_ref()) else { return error.to_string() };
    match cause {
        Error::InvalidCertificate(CertificateError::Other(OtherError(inner))) => match inner.downcast_ref::<Flaw>() {
            Some(flaw) => flaw.to_string(),
            None => format!("the certificate breaks a rule of X.509 ({inner}): have it issued again"),
        },
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
            "the certificate's issuer is not trusted (UnknownIssuer): trust its CA, or have the whole chain sent".into()
        }
        Error::InvalidCertificate(CertificateError::BadSignature) => {
            "the certificate was not signed by the trusted CA of that name, or its key is another (BadSignature)".into()
        }
        Error::AlertReceived(AlertDescription::UnknownCA) => format!("{cause}: the other side does not trust our CA"),
        _ => cause.to_string(),
    }
}
