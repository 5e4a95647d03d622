//! Credentials for clients, and reloading the broker's certificate.

use std::path::Path;

use pillarbox_control::api::*;
use pillarbox_control::{Caller, Failure, FailureKind};

use super::{Reply, Routes, Session, audit, failure, invalid, not_found};
use crate::tls::{Authority, Issued};

const MAX_DAYS: u32 = 3650;

pub fn routes(routes: Routes) -> Routes {
    routes.on(admin_credentials).on(issue).on(reload)
}

fn admin_credentials(session: &Session, caller: &Caller, _: GetAdminCredentials) -> Reply<Credentials> {
    let config = &session.node.config;
    // There is no such file if the definitions brought the user `admin`.
    let password = Some(config.admin_password_file()).filter(|file| file.exists());
    let credentials = Credentials {
        ca: read(&config.tls_dir().join("ca.pem"))?,
        certificate: read(&config.tls_dir().join("admin.pem"))?,
        key: read(&config.tls_dir().join("admin.key"))?.into(),
        password: password.as_deref().map(read).transpose()?.map(Into::into),
    };
    audit(caller, "fetched the credentials of user 'admin'");
    Ok(credentials)
}

fn issue(session: &Session, caller: &Caller, IssueCertificate { user, days }: IssueCertificate) -> Reply<Credentials> {
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(invalid(format!("a certificate lasts from 1 to {MAX_DAYS} days")));
    }
    session.broker().topology().user(&user).ok_or_else(|| failure(not_found(format!("no user '{user}'"))))?;
    let config = &session.node.config;
    if config.tls.server.is_some() || config.tls.client_ca.is_some() {
        return Err(invalid("the config names its own certificates, so ask the authority that issued those"));
    }
    let issued = Authority::open(&config.tls_dir()).and_then(|authority| authority.issue_client(&user, days));
    let Issued { certificate, key } =
        issued.map_err(|error| Failure::new(FailureKind::Internal, format!("{error:#}")))?;
    audit(caller, format_args!("issued a certificate for user '{user}', good for {days} days"));
    Ok(Credentials { ca: read(&config.tls_dir().join("ca.pem"))?, certificate, key: key.into(), password: None })
}

fn reload(session: &Session, caller: &Caller, _: ReloadCertificates) -> Reply<Vec<CertificateStatus>> {
    session.node.reload_tls().map_err(|error| invalid(format!("the old certificates stay in use: {error:#}")))?;
    audit(caller, "reloaded the TLS certificates");
    Ok(session.node.identity().certificates.clone())
}

fn read(path: &Path) -> Reply<String> {
    std::fs::read_to_string(path).map_err(|error| {
        let origin = "the broker makes it on its first start, unless its config names a certificate";
        Failure::new(FailureKind::NotFound, format!("cannot read {}: {error}; {origin}", path.display()))
    })
}
