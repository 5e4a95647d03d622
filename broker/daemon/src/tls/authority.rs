//! The certificate authority that the broker makes for itself.

use std::path::Path;

use anyhow::{Context, Result};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, SerialNumber,
};
use time::{Duration, OffsetDateTime};

use super::own::files_of;
use crate::files;

const CA_DAYS: u32 = 20 * 365;

pub struct Authority(Issuer<'static, KeyPair>);

/// Both in PEM.
pub struct Issued {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    /// Reads `ca.pem` and `ca.key` in `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        let paths = files_of(dir, "ca");
        let key = KeyPair::from_pem(&files::read(&paths.key)?);
        let key = key.with_context(|| format!("cannot use {}", paths.key.display()))?;
        let issuer = Issuer::from_ca_cert_pem(&files::read(&paths.certificate)?, key);
        issuer.map(Self).with_context(|| format!("cannot use {}", paths.certificate.display()))
    }

    /// A certificate that logs in as `user`.
    pub fn issue_client(&self, user: &str, days: u32) -> Result<Issued> {
        let params = params(user, Vec::new(), days)?;
        self.issue(params, ExtendedKeyUsagePurpose::ClientAuth, &KeyPair::generate()?)
    }

    pub(super) fn issue_server(&self, names: Vec<String>, days: u32, key: &KeyPair) -> Result<Issued> {
        self.issue(params("Pillarbox broker", names, days)?, ExtendedKeyUsagePurpose::ServerAuth, key)
    }

    /// For a member of a group, which shows it at both ends of a connection.
    pub(crate) fn issue_member(&self, name: &str) -> Result<Issued> {
        self.issue(params(name, Vec::new(), CA_DAYS)?, ExtendedKeyUsagePurpose::ServerAuth, &KeyPair::generate()?)
    }

    pub(crate) fn generate() -> Result<Issued> {
        // Two brokers' authorities must differ in name, or a client that trusts both may try the wrong one.
        let mut params = params(&format!("Pillarbox CA {:08x}", rand::random::<u32>()), Vec::new(), CA_DAYS)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let key = KeyPair::generate()?;
        Ok(Issued { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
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
    let now = OffsetDateTime::now_utc();
    // A new machine's clock may be in the wrong time zone.
    params.not_before = now - Duration::DAY;
    params.not_after = now.checked_add(Duration::days(days.into())).context("the certificate would last too long")?;
    Ok(params)
}
