//! What the operator installs through the control socket. It is kept in the data directory, as the config may be
//! read-only. Each thing is one file, so that it changes whole.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pillarbox_host::files;
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};
use rustls::pki_types::ServerName;

use crate::chain::Chain;
use crate::own;
use crate::pem::{Bundle, joined};
use crate::trust::Trust;

const MAX_NAMES: usize = 100;

/// The server's chain and its key.
pub fn chain_file(dir: &Path) -> PathBuf {
    dir.join("installed.pem")
}

/// More authorities for client certificates, and their revocation lists.
pub fn trust_file(dir: &Path) -> PathBuf {
    dir.join("trusted.pem")
}

/// The key behind a signing request that has not been answered.
fn request_key_file(dir: &Path, rsa: bool) -> PathBuf {
    dir.join(if rsa { "request-rsa.key" } else { "request.key" })
}

/// A signing request in PEM, and the names in it. Its key stays here, and serves again until a certificate for it is
/// installed, so that a second request does not spoil the first.
pub fn request(dir: &Path, mut names: Vec<String>, extra: &[String], rsa: bool) -> Result<(String, Vec<String>)> {
    if names.is_empty() {
        names = own::public_names(extra);
    }
    ensure!((1..=MAX_NAMES).contains(&names.len()), "give from 1 to {MAX_NAMES} names");
    for name in &names {
        let valid = ServerName::try_from(name.strip_prefix("*.").unwrap_or(name)).is_ok();
        ensure!(valid, "'{name}' is not a host name or an IP address");
    }
    let path = request_key_file(dir, rsa);
    if !path.try_exists()? {
        let key = if rsa { KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256) } else { KeyPair::generate() }?;
        files::write(&path, &key.serialize_pem())?;
    }
    let key = KeyPair::from_pem(&files::read(&path)?).with_context(|| format!("cannot use {}", path.display()))?;
    let mut params = CertificateParams::new(names.clone())?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, names[0].as_str());
    Ok((params.serialize_request(&key)?.pem()?, names))
}

/// With no key in `pem`, the certificate must answer a request, or renew the one that is installed.
pub fn install(dir: &Path, pem: &str) -> Result<()> {
    let given = Bundle::parse("what was given", pem)?;
    given.some_certificates()?;
    let requests = [false, true].map(|rsa| request_key_file(dir, rsa));
    let fitting = |path: &PathBuf| Chain::assemble(&given, &Bundle::read(path).ok()?).ok();
    let chain = match given.has_key() {
        true => Chain::assemble(&given, &given)?,
        false => requests.iter().chain([&chain_file(dir)]).find_map(fitting).context(
            "no key was given, and the certificate is not for the key of a request or of the installed certificate",
        )?,
    };
    chain.check_usable()?;
    files::write(&chain_file(dir), &chain.to_pem())?;
    requests.iter().filter(|path| fitting(path).is_some()).try_for_each(|path| files::remove(path))
}

/// Authorities in `pem` replace those that were installed, and so do revocation lists.
pub fn trust(dir: &Path, pem: &str) -> Result<()> {
    let (mut given, path) = (Bundle::parse("what was given", pem)?, trust_file(dir));
    let is_empty = given.certificates.is_empty() && given.revocation_lists.is_empty();
    ensure!(!is_empty, "what was given holds no certificate and no revocation list in PEM format");
    for certificate in given.certificates.iter().map(|certificate| certificate.parsed()) {
        let (subject, until) = (certificate.subject(), certificate.validity().not_after);
        // The first version of X.509 has no way to say so.
        ensure!(certificate.is_ca() || certificate.version().0 == 0, "'{subject}' is not a certificate authority");
        let lasts = until.timestamp() >= crate::now();
        ensure!(lasts, "the certificate of '{subject}' expired on {until}");
    }
    let old = if path.try_exists()? { Bundle::read(&path)? } else { Bundle::default() };
    if given.certificates.is_empty() {
        given.certificates = old.certificates;
    } else if given.revocation_lists.is_empty() {
        given.revocation_lists = old.revocation_lists;
    }
    Trust::default().add(&given)?;
    files::write(&path, &(joined(&given.certificates) + &joined(&given.revocation_lists)))
}
