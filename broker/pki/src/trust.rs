//! The authorities whose certificates are accepted, and the operator's revocation lists.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rustls::RootCertStore;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use x509_parser::prelude::{CertificateRevocationList, FromDer, ParsedExtension, X509Certificate};

use crate::config::TlsConfig;
use crate::pem::{Bundle, Certificate};
use crate::{provider, register};

#[derive(Default)]
pub struct Trust {
    pub(crate) authorities: Vec<Certificate>,
    /// Each revoked certificate's issuer and serial number.
    listed: HashSet<(Box<[u8]>, String)>,
}

impl Trust {
    pub fn configured(tls: &TlsConfig) -> Result<Self> {
        let mut trust = Self::default();
        tls.client_ca.iter().try_for_each(|path| trust.add_authorities(path))?;
        if let Some(path) = &tls.crl {
            let lists = Bundle::read(path)?;
            ensure!(!lists.revocation_lists.is_empty(), "{} holds no revocation list in PEM format", lists.origin);
            trust.add_lists(&lists)?;
        }
        Ok(trust)
    }

    pub fn add_authorities(&mut self, path: &Path) -> Result<()> {
        let bundle = Bundle::read(path)?;
        bundle.some_certificates()?;
        self.add(&bundle)
    }

    pub fn add(&mut self, bundle: &Bundle) -> Result<()> {
        roots(&bundle.certificates).with_context(|| format!("cannot use {} as a CA", bundle.origin))?;
        self.authorities.extend_from_slice(&bundle.certificates);
        self.add_lists(bundle)
    }

    /// Whether a revocation list names this very certificate.
    pub fn lists(&self, certificate: &X509Certificate<'_>) -> bool {
        self.listed.contains(&(certificate.issuer().as_raw().into(), register::serial(certificate.raw_serial())))
    }

    /// The authorities that are not revoked.
    pub fn roots(&self) -> Result<RootCertStore> {
        roots(self.split_revoked().1)
    }

    /// The authorities that are listed or stand below one that is, and the rest.
    pub(crate) fn split_revoked(&self) -> (Vec<&Certificate>, Vec<&Certificate>) {
        let (mut revoked, mut rest) = (Vec::<&Certificate>::new(), Vec::from_iter(&self.authorities));
        loop {
            let is_revoked = |ca: &mut &Certificate| {
                let ca = ca.parsed();
                // A root's serial number may be that of a certificate which it issued.
                let is_root = ca.subject().as_raw() == ca.issuer().as_raw();
                !is_root && (self.lists(&ca) || revoked.iter().any(|above| may_have_issued(&above.parsed(), &ca)))
            };
            let mut found: Vec<_> = rest.extract_if(.., is_revoked).collect();
            if found.is_empty() {
                return (revoked, rest);
            }
            revoked.append(&mut found);
        }
    }

    /// A list is believed because of where it came from, and still counts after its date for the next one.
    fn add_lists(&mut self, bundle: &Bundle) -> Result<()> {
        for list in &bundle.revocation_lists {
            let (_, list) = CertificateRevocationList::from_der(&list.der)
                .map_err(|_| anyhow!("{} holds a revocation list that is not valid X.509", bundle.origin))?;
            let serials = list.iter_revoked_certificates().map(|entry| register::serial(entry.raw_serial()));
            self.listed.extend(serials.map(|serial| (list.issuer().as_raw().into(), serial)));
        }
        Ok(())
    }
}

impl std::fmt::Debug for Trust {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trust").finish_non_exhaustive()
    }
}

/// `None` if there is no authority.
pub(crate) fn verifier<'a>(
    authorities: impl IntoIterator<Item = &'a Certificate>,
    is_required: bool,
) -> Result<Option<Arc<dyn ClientCertVerifier>>> {
    let roots = roots(authorities)?;
    if roots.is_empty() {
        return Ok(None);
    }
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());
    Ok(Some(if is_required { builder } else { builder.allow_unauthenticated() }.build()?))
}

fn roots<'a>(authorities: impl IntoIterator<Item = &'a Certificate>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    authorities.into_iter().try_for_each(|authority| roots.add(authority.der.clone()))?;
    Ok(roots)
}

/// An authority that has been given a new key keeps its name.
fn may_have_issued(issuer: &X509Certificate<'_>, issued: &X509Certificate<'_>) -> bool {
    let own_key = issuer.extensions().iter().find_map(|extension| match extension.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0),
        _ => None,
    });
    let named_key = issued.extensions().iter().find_map(|extension| match extension.parsed_extension() {
        ParsedExtension::AuthorityKeyIdentifier(authority) => authority.key_identifier.as_ref().map(|id| id.0),
        _ => None,
    });
    issuer.subject().as_raw() == issued.issuer().as_raw()
        && own_key.zip(named_key).is_none_or(|(own, named)| own == named)
}
