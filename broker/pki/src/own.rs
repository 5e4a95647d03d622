//! Keeps the broker's own certificates present and valid.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::Path;

use anyhow::Result;
use nix::net::if_::InterfaceFlags;
use pillarbox_host::files;
use rcgen::{KeyPair, PublicKeyData};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, DnsName};
use tracing::{info, warn};
use x509_parser::prelude::{GeneralName, X509Certificate};

use crate::authority::{Authority, CA_NAME, Issued};
use crate::config::{CertificateFiles, TlsConfig};
use crate::pem::{name_in, parse};

/// The user for whom the broker keeps a certificate.
pub const ADMIN: &str = "admin";
const FLOATING_ADDRESS_FILE: &str = "floating-address";
/// Apple's systems refuse a server certificate that lasts more than 825 days.
const SERVER_DAYS: u32 = 820;
const ADMIN_DAYS: u32 = 10 * 365;
/// Well before the alarm about a certificate's expiry.
const RENEW_SECONDS: i64 = 90 * 86_400;

/// Makes what is missing in `dir`, and issues again what no longer fits.
pub fn ensure(dir: &Path, extra_names: &[String]) -> Result<()> {
    files::create_dir(dir)?;
    let [ca, server, admin] = ["ca", "server", ADMIN].map(|name| CertificateFiles::named(dir, name));
    if !ca.certificate.try_exists()? {
        // What an earlier authority signed goes first, so that no crash leaves it beside the new one.
        for stale in [&server.certificate, &admin.certificate].into_iter().filter(|path| path.exists()) {
            std::fs::remove_file(stale)?;
        }
        save(&ca, &Authority::generate()?)?;
        info!("made a certificate authority: clients should trust {}", ca.certificate.display());
    }
    if let Some(old) = due_for_renewal(&ca) {
        save(&ca, &Authority::sign_itself(&old.name, &old.key)?)?;
        warn!("renewed {}, whose dates did not fit the clock: give it to clients again", ca.certificate.display());
    }
    if let Some(old) = due_for_renewal(&admin) {
        save(&admin, &Authority::open(dir)?.renew_client(&old.name, ADMIN_DAYS, &old.serial, &old.key)?)?;
        warn!("renewed {}, whose dates did not fit the clock", admin.certificate.display());
    }
    if !admin.certificate.try_exists()? {
        save(&admin, &Authority::open(dir)?.issue_client(ADMIN, ADMIN_DAYS)?)?;
    }
    if !server_fits(dir, extra_names) {
        // The key stays, so that the pair matches at every moment.
        let key = read_key(&server.key).map_or_else(KeyPair::generate, Ok)?;
        let names = Vec::from_iter(server_names(dir, extra_names));
        save(&server, &Authority::open(dir)?.issue_server(names.clone(), SERVER_DAYS, &key)?)?;
        info!("issued a server certificate for {}", names.join(", "));
    }
    Ok(())
}

pub fn all_fit(dir: &Path, extra_names: &[String]) -> bool {
    server_fits(dir, extra_names)
        && ["ca", ADMIN].iter().all(|name| due_for_renewal(&CertificateFiles::named(dir, name)).is_none())
}

/// Has the server's certificate name a cluster's floating address, also before the machine has it. Returns whether
/// that was a change.
pub fn name_floating_address(config: &TlsConfig, dir: &Path, address: Option<IpAddr>) -> Result<bool> {
    let name = address.map(|address| address.to_string());
    if config.server.is_some() || name == floating_address(dir) {
        return Ok(false);
    }
    files::create_dir(dir)?;
    let path = dir.join(FLOATING_ADDRESS_FILE);
    name.map_or_else(|| files::remove(&path), |name| files::write(&path, &name)).map(|()| true)
}

fn floating_address(dir: &Path) -> Option<String> {
    Some(files::read(&dir.join(FLOATING_ADDRESS_FILE)).ok()?.trim().to_owned())
}

fn server_names(dir: &Path, extra_names: &[String]) -> BTreeSet<String> {
    wanted_names(&[extra_names, floating_address(dir).as_slice()].concat())
}

fn server_fits(dir: &Path, extra_names: &[String]) -> bool {
    let server = CertificateFiles::named(dir, "server");
    read_key(&server.key).and_then(|key| lasting_names(&server.certificate, &key))
        == Some(server_names(dir, extra_names))
}

/// The names by which other machines know this one: the operator's first, and addresses last.
pub fn public_names(extra: &[String]) -> Vec<String> {
    let is_local = |name: &String| name == "localhost" || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    let mut names = Vec::from_iter(wanted_names(extra).into_iter().filter(|name| !is_local(name)));
    names.sort_by_key(|name| (name.parse::<IpAddr>().is_ok(), !extra.iter().any(|own| own.eq_ignore_ascii_case(name))));
    names
}

/// What a renewed certificate keeps.
struct Renewal {
    name: String,
    serial: Vec<u8>,
    key: KeyPair,
}

/// Only for a certificate from the broker's own authority, whose key is still beside it.
fn due_for_renewal(files: &CertificateFiles) -> Option<Renewal> {
    let (der, key) = (read_certificate(&files.certificate)?, read_key(&files.key)?);
    let certificate = parse(&der)?;
    let is_ours = certificate.issuer().iter_common_name().next()?.as_str().ok()?.starts_with(CA_NAME);
    let (name, serial) = (name_in(&certificate)?.into(), certificate.raw_serial().into());
    (is_ours && is_for(&certificate, &key) && !lasts(&certificate)).then_some(Renewal { name, serial, key })
}

/// Whether it is valid now and for a good while.
fn lasts(certificate: &X509Certificate<'_>) -> bool {
    let validity = certificate.validity();
    let good = validity.not_before.timestamp()..validity.not_after.timestamp() - RENEW_SECONDS;
    good.contains(&crate::now())
}

fn is_for(certificate: &X509Certificate<'_>, key: &KeyPair) -> bool {
    certificate.public_key().raw == key.subject_public_key_info()
}

fn read_certificate(path: &Path) -> Option<CertificateDer<'static>> {
    CertificateDer::from_pem_slice(files::read(path).ok()?.as_bytes()).ok()
}

fn read_key(path: &Path) -> Option<KeyPair> {
    KeyPair::from_pem(&files::read(path).ok()?).ok()
}

/// The certificate comes last: where it exists, so does its key.
fn save(paths: &CertificateFiles, issued: &Issued) -> Result<()> {
    files::write(&paths.key, &issued.key)?;
    files::write(&paths.certificate, &issued.certificate)
}

fn wanted_names(extra: &[String]) -> BTreeSet<String> {
    let host = nix::unistd::gethostname().ok().and_then(|name| name.into_string().ok());
    let host = host.filter(|name| DnsName::try_from(name.as_str()).is_ok());
    let interfaces = nix::ifaddrs::getifaddrs().into_iter().flatten();
    let addresses =
        interfaces.filter(|interface| interface.flags.contains(InterfaceFlags::IFF_UP)).filter_map(|interface| {
            let address = interface.address?;
            let v6 = address.as_sockaddr_in6().map(|v6| v6.ip()).filter(|ip| !ip.is_unicast_link_local());
            address.as_sockaddr_in().map(|v4| v4.ip().to_string()).or(v6.map(|ip| ip.to_string()))
        });
    let names = ["localhost", "127.0.0.1", "::1"].map(String::from).into_iter().chain(host).chain(addresses);
    let normal = |name: String| name.parse::<IpAddr>().map_or_else(|_| name.to_lowercase(), |ip| ip.to_string());
    names.chain(extra.iter().cloned()).map(normal).collect()
}

/// The names in a certificate, if it is for this key, and is valid now and for a good while.
fn lasting_names(path: &Path, key: &KeyPair) -> Option<BTreeSet<String>> {
    let der = read_certificate(path)?;
    let certificate = parse(&der).filter(|certificate| lasts(certificate) && is_for(certificate, key))?;
    let names = certificate.subject_alternative_name().ok()??.value.general_names.iter().map(|name| match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok().map(|ip| ip.to_string())
        }
        _ => None,
    });
    names.collect()
}
