//! The certificate authority that the broker makes for itself.

use std::path::Path;

use anyhow::{Context, Result};
use pillarbox_host::files;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, SerialNumber,
};
use time::{Duration, OffsetDateTime};

use crate::config::CertificateFiles;

/// How the name of each starts.
pub(crate) const CA_NAME: &str = "Pillarbox CA";
const CA_DAYS: u32 = 20 * 365;
/// The start of 2026. A clock that shows less has not been set.
const EARLIEST_RIGHT_TIME: Duration = Duration::seconds(1_767_225_600);

pub struct Authority(Issuer<'static, KeyPair>);

/// Both in PEM.
pub struct Issued {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    /// Reads `ca.pem` and `ca.key` in `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        let paths = CertificateFiles::named(dir, "ca");
        let key = KeyPair::from_pem(&files::read(&paths.key)?);
        let key = key.with_context(|| format!("cannot use {}", paths.key.display()))?;
        let issuer = Issuer::from_ca_cert_pem(&files::read(&paths.certificate)?, key);
        issuer.map(Self).with_context(|| format!("cannot use {}", paths.certificate.display()))
    }

    /// A certificate that logs in as `user`.
    pub fn issue_client(&self, user: &str, days: u32) -> Result<Issued> {
        self.issue(params(user, Vec::new(), days)?, ExtendedKeyUsagePurpose::ClientAuth, &KeyPair::generate()?)
    }

    /// It keeps the serial number, so that one revocation covers the old copies too.
    pub(crate) fn renew_client(&self, user: &str, days: u32, serial: &[u8], key: &KeyPair) -> Result<Issued> {
        let mut params = params(user, Vec::new(), days)?;
        params.serial_number = Some(SerialNumber::from_slice(serial));
        self.issue(params, ExtendedKeyUsagePurpose::ClientAuth, key)
    }

    /// Clients limit the span of a server's certificate, so this one alone goes by the clock.
    pub(crate) fn issue_server(&self, names: Vec<String>, days: u32, key: &KeyPair) -> Result<Issued> {
        let (mut params, now) = (params("Pillarbox broker", names, days)?, OffsetDateTime::now_utc());
        // A new machine's clock may be in the wrong time zone.
        params.not_before = (now - Duration::DAY).max(OffsetDateTime::UNIX_EPOCH);
        params.not_after = after(now, days)?;
        self.issue(params, ExtendedKeyUsagePurpose::ServerAuth, key)
    }

    /// For a member of a cluster, which shows it at both ends of a connection.
    pub fn issue_member(&self, name: &str) -> Result<Issued> {
        self.issue(params(name, Vec::new(), CA_DAYS)?, ExtendedKeyUsagePurpose::ServerAuth, &KeyPair::generate()?)
    }

    pub fn generate() -> Result<Issued> {
        // Two brokers' authorities must differ in name, or a client that trusts both may try the wrong one.
        Self::sign_itself(&format!("{CA_NAME} {:08x}", rand::random::<u32>()), &KeyPair::generate()?)
    }

    /// With the name and key of an earlier one it is the same authority: either certificate verifies all it issues.
    pub(crate) fn sign_itself(name: &str, key: &KeyPair) -> Result<Issued> {
        let mut params = params(name, Vec::new(), CA_DAYS)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Issued { certificate: params.self_signed(key)?.pem(), key: key.serialize_pem() })
    }

    fn issue(&self, mut params: CertificateParams, usage: ExtendedKeyUsagePurpose, key: &KeyPair) -> Result<Issued> {
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![usage];
        params.use_authority_key_identifier_extension = true;
        Ok(Issued { certificate: params.signed_by(key, &self.0)?.pem(), key: key.serialize_pem() })
    }
}

fn params(common_name: &str, names: Vec<String>, days: u32) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.serial_number = Some(SerialNumber::from_slice(&rand::random::<[u8; 16]>()));
    // It leaves the machine, so it must still be valid once a clock that is ahead or behind has been corrected.
    params.not_before = OffsetDateTime::UNIX_EPOCH;
    params.not_after = after(OffsetDateTime::now_utc().max(OffsetDateTime::UNIX_EPOCH + EARLIEST_RIGHT_TIME), days)?;
    Ok(params)
}

fn after(start: OffsetDateTime, days: u32) -> Result<OffsetDateTime> {
    start.checked_add(Duration::days(days.into())).context("the certificate would last too long")
}
