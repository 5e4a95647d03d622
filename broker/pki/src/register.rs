//! The client certificates that were issued or revoked. Each is a parameter among the definitions, so it is backed
//! up and replicated with them.

use std::path::Path;

use anyhow::Result;
use pillarbox_control::api::ClientCertificate;
use pillarbox_core::{Draft, Topology};
use pillarbox_host::files;
use serde::Deserialize;

use crate::pem::{Bundle, name_in};

const ADMIN_FILE: &str = "admin.pem";

/// The serial number follows. This and the serde form of [`ClientCertificate`] are part of the stored format.
const PREFIX: &str = "certificate/";

/// In upper-case hex, as `openssl x509 -serial` prints it.
pub fn serial(bytes: &[u8]) -> String {
    let zeros = bytes.iter().take_while(|&&byte| byte == 0).count().min(bytes.len().saturating_sub(1));
    bytes[zeros..].iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Takes either case, with or without colons.
pub fn parse_serial(text: &str) -> Option<String> {
    let text = text.trim().trim_start_matches("serial=").trim_start_matches("0x");
    let digits = text.chars().filter(|&c| c != ':').map(|c| c.to_digit(16)).collect::<Option<Vec<_>>>()?;
    let bytes = digits.rchunks(2).rev().map(|pair| pair.iter().fold(0, |byte, &digit| byte * 16 + digit as u8));
    (1..=64).contains(&digits.len()).then(|| serial(&bytes.collect::<Vec<_>>()))
}

/// The entry for the first certificate in `bundle`.
pub fn describe(bundle: &Bundle) -> Result<ClientCertificate> {
    let certificate = &bundle.some_certificates()?[0];
    let parsed = certificate.parsed();
    Ok(ClientCertificate {
        serial: serial(parsed.raw_serial()),
        user: name_in(&parsed).map(Into::into),
        expires_at: Some(parsed.validity().not_after.timestamp().max(0) as u64),
        revoked_at: None,
    })
}

pub fn entries(topology: &Topology) -> impl Iterator<Item = ClientCertificate> {
    topology.parameters_under(PREFIX).filter_map(|stored| ClientCertificate::deserialize(stored).ok())
}

/// The register, and the certificate that the first start made.
pub fn known(topology: &Topology, dir: &Path) -> Vec<ClientCertificate> {
    let admin = admin_certificate(dir).filter(|admin| !is_listed(topology, &admin.serial));
    entries(topology).chain(admin).collect()
}

pub(crate) fn admin_certificate(dir: &Path) -> Option<ClientCertificate> {
    describe(&Bundle::read(&dir.join(ADMIN_FILE)).ok()?).ok()
}

pub(crate) fn is_admin_revoked(topology: &Topology, dir: &Path) -> bool {
    admin_certificate(dir).is_some_and(|admin| is_revoked(topology, &admin.serial))
}

/// The next reading of the TLS files then makes another.
pub(crate) fn discard_revoked_admin(topology: &Topology, dir: &Path) -> Result<()> {
    if is_admin_revoked(topology, dir) { files::remove(&dir.join(ADMIN_FILE)) } else { Ok(()) }
}

pub fn is_listed(topology: &Topology, serial: &str) -> bool {
    topology.parameter(&format!("{PREFIX}{serial}")).is_some()
}

pub fn is_revoked(topology: &Topology, serial: &str) -> bool {
    topology.parameter(&format!("{PREFIX}{serial}")).is_some_and(|stored| !stored["revoked_at"].is_null())
}

pub fn put(draft: &mut Draft<'_>, entry: &ClientCertificate) {
    let stored = serde_json::to_value(entry).expect("an entry is plain data");
    draft.set_parameter(&format!("{PREFIX}{}", entry.serial), Some(stored));
}

pub fn remove(draft: &mut Draft<'_>, serial: &str) {
    draft.set_parameter(&format!("{PREFIX}{serial}"), None);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_serial_number_has_one_spelling() {
        for written in ["0ABC", "abc", "00:0a:bc", "0xABC", "serial=0ABC\n"] {
            assert_eq!(parse_serial(written), Some(serial(&[0, 0x0a, 0xbc])));
        }
        assert_eq!(parse_serial("0").as_deref(), Some("00"));
        assert_eq!((parse_serial(""), parse_serial("alice")), (None, None));
    }
}
