//! A certificate, with its key and its issuers in the order that the other end needs.

use anyhow::{Context, Result, anyhow, ensure};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use crate::config::CertificateFiles;
use crate::pem::{Block, Bundle, Certificate, joined};

pub struct Chain {
    /// The one that the key is for comes first.
    pub certificates: Vec<Certificate>,
    /// How many of them lead from that one towards a root. The rest came with them.
    linked: usize,
    pub key: Block<PrivateKeyDer<'static>>,
}

impl Chain {
    pub fn read(files: &CertificateFiles) -> Result<Self> {
        Self::assemble(&Bundle::read(&files.certificate)?, &Bundle::read(&files.key)?)
    }

    /// The two may be the same bundle.
    pub fn assemble(certificates: &Bundle, keys: &Bundle) -> Result<Self> {
        let mut rest = certificates.some_certificates()?.to_vec();
        let mut found = None;
        for key in keys.some_keys()? {
            let signer = crate::provider().key_provider.load_private_key(key.der.clone_key()).map_err(|_| {
                let usable = "RSA of 2048 to 8192 bits, ECDSA on P-256, P-384 or P-521, and Ed25519";
                anyhow!("cannot use the key in {}: the usable kinds are {usable}", keys.origin)
            })?;
            let public = signer.public_key().context("cannot work out the public key")?;
            let matching = (0..rest.len()).filter(|&index| rest[index].parsed().public_key().raw == public.as_ref());
            // A renewed certificate may stand beside its forerunner.
            let newest = matching.max_by_key(|&index| rest[index].parsed().validity().not_after.timestamp());
            found = found.or(newest.map(|index| (index, key)));
        }
        let (index, key) = found.with_context(|| {
            format!("the key in {} is not the key of any certificate in {}", keys.origin, certificates.origin)
        })?;
        let mut chain = vec![rest.remove(index)];
        while let Some(index) = issuer_of(&chain[chain.len() - 1], &rest) {
            chain.push(rest.remove(index));
        }
        let linked = chain.len();
        rest.retain(|other| other.parsed().is_ca());
        chain.append(&mut rest);
        Ok(Self { certificates: chain, linked, key: Block { text: key.text.clone(), der: key.der.clone_key() } })
    }

    /// Refuses what cannot be served, and what clients would refuse now.
    pub fn check_usable(&self) -> Result<()> {
        let now = crate::now();
        for certificate in self.certificates[..self.linked].iter().map(Certificate::parsed) {
            let (subject, from, until) =
                (certificate.subject(), certificate.validity().not_before, certificate.validity().not_after);
            ensure!(now <= until.timestamp(), "the certificate of '{subject}' expired on {until}");
            ensure!(now >= from.timestamp(), "the certificate of '{subject}' is not valid before {from}");
        }
        let own = self.certificates[0].parsed();
        let usage = own.extended_key_usage().ok().flatten();
        let serves = usage.is_none_or(|usage| usage.value.server_auth || usage.value.any);
        ensure!(serves, "the certificate of '{}' is not for servers: it lacks serverAuth", own.subject());
        let advice = "sign it again with its names in subjectAltName";
        ensure!(own.version().0 >= 2, "the certificate of '{}' is older than X.509 v3: {advice}", own.subject());
        CertifiedKey::from_der(self.ders(), self.key.der.clone_key(), &crate::provider())
            .with_context(|| format!("cannot serve the certificate of '{}'", own.subject()))?;
        Ok(())
    }

    /// The root, if the chain reaches one.
    pub fn root(&self) -> Option<&Certificate> {
        Some(&self.certificates[self.linked - 1]).filter(|last| is_root(last))
    }

    /// The certificates, as they are sent.
    pub fn ders(&self) -> Vec<CertificateDer<'static>> {
        self.certificates.iter().map(|certificate| certificate.der.clone()).collect()
    }

    /// Holds the key too.
    pub fn to_pem(&self) -> String {
        joined(&self.certificates) + &self.key.text
    }
}

fn issuer_of(certificate: &Certificate, candidates: &[Certificate]) -> Option<usize> {
    let issuer = certificate.parsed().issuer().as_raw().to_vec();
    let named = (0..candidates.len()).filter(|&index| candidates[index].parsed().subject().as_raw() == issuer);
    named
        .max_by_key(|&index| candidates[index].parsed().validity().not_after.timestamp())
        .filter(|_| !is_root(certificate))
}

fn is_root(certificate: &Certificate) -> bool {
    let parsed = certificate.parsed();
    parsed.subject().as_raw() == parsed.issuer().as_raw()
}
