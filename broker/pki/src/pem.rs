//! PEM as people have it: keys, certificates and revocation lists in any order, with any text between them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pillarbox_host::files;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer};
use x509_parser::prelude::{FromDer, X509Certificate};

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";

/// All that one text holds.
#[derive(Default)]
pub struct Bundle {
    /// What to call it in an error.
    pub origin: String,
    pub certificates: Vec<Block<CertificateDer<'static>>>,
    pub keys: Vec<Block<PrivateKeyDer<'static>>>,
    pub revocation_lists: Vec<Block<CertificateRevocationListDer<'static>>>,
    has_encrypted_key: bool,
}

#[derive(Clone)]
pub struct Block<T> {
    /// This block alone, and clean.
    pub text: String,
    pub der: T,
}

pub type Certificate = Block<CertificateDer<'static>>;

impl Bundle {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &files::read(path)?)
    }

    /// No error quotes the text, which may hold a key.
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let mut bundle = Self { origin: origin.into(), ..Self::default() };
        for block in text.split(BEGIN).skip(1) {
            let parts = block.split_once(DASHES).and_then(|(label, rest)| Some((label, rest.split_once(END)?.0)));
            let (label, body) = parts.with_context(|| format!("{origin} is not in PEM format: a block has no end"))?;
            if label.ends_with("PRIVATE KEY") && (label.starts_with("ENCRYPTED") || body.contains("Proc-Type:")) {
                bundle.has_encrypted_key = true;
                continue;
            }
            match label {
                "CERTIFICATE" => {
                    let certificate: Certificate = decode(origin, label, body)?;
                    let valid = X509Certificate::from_der(&certificate.der).is_ok();
                    ensure!(valid, "{origin} holds a certificate that is not valid X.509");
                    if bundle.certificates.iter().all(|earlier| earlier.der != certificate.der) {
                        bundle.certificates.push(certificate);
                    }
                }
                "PRIVATE KEY" | "RSA PRIVATE KEY" | "EC PRIVATE KEY" => bundle.keys.push(decode(origin, label, body)?),
                "X509 CRL" => bundle.revocation_lists.push(decode(origin, label, body)?),
                _ => {}
            }
        }
        Ok(bundle)
    }

    pub fn some_certificates(&self) -> Result<&[Certificate]> {
        ensure!(!self.certificates.is_empty(), "{} holds no certificate in PEM format", self.origin);
        Ok(&self.certificates)
    }

    /// Whether it holds a key, usable or not.
    pub fn has_key(&self) -> bool {
        self.has_encrypted_key || !self.keys.is_empty()
    }

    pub fn some_keys(&self) -> Result<&[Block<PrivateKeyDer<'static>>]> {
        match (&self.keys[..], self.has_encrypted_key) {
            ([], true) => bail!("{} has a passphrase: remove it with `openssl pkey`", self.origin),
            ([], false) => bail!("{} holds no private key in PEM format", self.origin),
            (keys, _) => Ok(keys),
        }
    }
}

impl Certificate {
    pub fn parsed(&self) -> X509Certificate<'_> {
        parse(&self.der).expect("it was parsed when it was read")
    }
}

pub fn parse<'a>(der: &'a CertificateDer<'_>) -> Option<X509Certificate<'a>> {
    X509Certificate::from_der(der).ok().map(|(_, parsed)| parsed)
}

/// The user or the member whom a certificate names.
pub fn common_name(der: &CertificateDer<'_>) -> Option<String> {
    name_in(&parse(der)?).map(Into::into)
}

pub fn name_in<'a>(certificate: &'a X509Certificate<'_>) -> Option<&'a str> {
    // The last is the most specific.
    certificate.subject().iter_common_name().last()?.as_str().ok()
}

pub fn joined<'a, T: 'a>(blocks: impl IntoIterator<Item = &'a Block<T>>) -> String {
    blocks.into_iter().map(|block| block.text.as_str()).collect()
}

/// Mail and web forms indent lines, join them with spaces, or change their ends.
fn decode<T: PemObject>(origin: &str, label: &str, body: &str) -> Result<Block<T>> {
    let lines: String = body.split_whitespace().flat_map(|line| [line, "\n"]).collect();
    let text = format!("{BEGIN}{label}{DASHES}\n{lines}{END}{label}{DASHES}\n");
    let der = T::from_pem_slice(text.as_bytes());
    Ok(Block { der: der.map_err(|_| anyhow!("{origin} is not in PEM format: its {label} is damaged"))?, text })
}
