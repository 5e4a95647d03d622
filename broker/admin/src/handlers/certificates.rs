//! Clients' certificates, the broker's own, and reloading.

use std::path::Path;

use pillarbox_control::api::*;
use pillarbox_control::{Failure, FailureKind};
use pillarbox_core::{Draft, Error};
use pillarbox_host::wall_time;
use pillarbox_pki::{Authority, Bundle, Issued, deleted_users, register};

use super::Routes;
use crate::context::Context;
use crate::failure::{Reply, failure, invalid, not_found};

const MAX_DAYS: u32 = 3650;
/// How long an expired certificate stays in the list. A revoked one stays for good, as the clock may be wrong.
const KEPT_SECONDS: u64 = 90 * 86_400;

pub fn routes(routes: Routes) -> Routes {
    let routes = routes.on(admin_credentials).on(tls_identity).on(issue).on(list).on(revoke).on(readmit);
    routes.on(request).on(install).on(trust).on(reload_certificates).on(reload_config)
}

fn admin_credentials(cx: &Context, _: GetAdminCredentials) -> Reply<Credentials> {
    let data_dir = &cx.admin.data_dir;
    // There is no such file if the definitions brought the user `admin`.
    let password = Some(data_dir.admin_password_file()).filter(|file| file.exists());
    let credentials = Credentials {
        ca: server_authorities(cx)?,
        certificate: read(&data_dir.tls_dir().join("admin.pem"))?,
        key: read(&data_dir.tls_dir().join("admin.key"))?.into(),
        password: password.as_deref().map(read).transpose()?.map(Into::into),
    };
    cx.audit("fetched the credentials of user 'admin'");
    Ok(credentials)
}

fn tls_identity(cx: &Context, _: GetTlsIdentity) -> Reply<TlsIdentity> {
    let identity = cx.admin.certificates.identity();
    Ok(TlsIdentity { certificate_chain: identity.certificate_chain.clone(), key: identity.key.clone() })
}

fn issue(cx: &Context, IssueCertificate { user, days }: IssueCertificate) -> Reply<Credentials> {
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(invalid(format!("a certificate lasts from 1 to {MAX_DAYS} days")));
    }
    cx.shard().topology().user(&user).ok_or_else(|| failure(not_found(format!("no user '{user}'"))))?;
    let certificates = &cx.admin.certificates;
    if !certificates.identity().config.uses_own_authority() {
        return Err(invalid("the config names its own certificates, so ask the authority that issued those"));
    }
    let issued = Authority::open(certificates.dir()).and_then(|authority| authority.issue_client(&user, days));
    let Issued { certificate, key } = issued.map_err(internal)?;
    let entry = Bundle::parse("the certificate", &certificate).and_then(|new| register::describe(&new));
    let entry = entry.map_err(internal)?;
    let is_stale = |old: &ClientCertificate| {
        old.revoked_at.is_none() && old.expires_at.is_some_and(|end| end + KEPT_SECONDS < now())
    };
    let what = format_args!("issued a certificate for user '{user}', good for {days} days, serial {}", entry.serial);
    cx.edit(what, |draft| {
        // A deletion since the first look would not have revoked this one.
        require_user(draft, &user)?;
        let stale: Vec<_> = register::entries(draft.topology()).filter(is_stale).collect();
        stale.iter().for_each(|old| register::remove(draft, &old.serial));
        register::put(draft, &entry);
        Ok(())
    })?;
    Ok(Credentials { ca: server_authorities(cx)?, certificate, key: key.into(), password: None })
}

fn list(cx: &Context, _: ListCertificates) -> Reply<Vec<ClientCertificate>> {
    let mut all = register::known(&cx.shard().topology(), cx.admin.certificates.dir());
    all.sort_by(|a, b| (&a.user, a.expires_at, &a.serial).cmp(&(&b.user, b.expires_at, &b.serial)));
    Ok(all)
}

fn revoke(cx: &Context, request: RevokeCertificates) -> Reply<Revoked> {
    let mut chosen = register::known(&cx.shard().topology(), cx.admin.certificates.dir());
    match request {
        RevokeCertificates::User(user) => {
            chosen.retain(|entry| entry.user.as_ref() == Some(&user));
            chosen.first().ok_or_else(|| failure(not_found(format!("no certificate of user '{user}' is listed"))))?;
        }
        RevokeCertificates::Serial { serial, unlisted } => {
            let serial = register::parse_serial(&serial)
                .ok_or_else(|| invalid(format!("'{serial:.80}' is not a serial number in hex")))?;
            chosen.retain(|entry| entry.serial == serial);
            if chosen.is_empty() && !unlisted {
                let cause =
                    format!("no certificate {serial} is listed; if another authority issued it, add --unlisted");
                return Err(failure(not_found(cause)));
            }
            chosen.resize(1, ClientCertificate { serial, ..ClientCertificate::default() });
        }
    }
    chosen.iter_mut().for_each(|entry| entry.revoked_at = entry.revoked_at.or(Some(now())));
    let serials: Vec<_> = chosen.iter().map(|entry| entry.serial.as_str()).collect();
    let saved = cx.edit(format_args!("revoked the certificates {}", serials.join(", ")), |draft| {
        chosen.iter().for_each(|entry| register::put(draft, entry));
        Ok(())
    });
    let connections_closed = enforce_revocations(cx, saved)?;
    let authorities = cx.admin.certificates.identity().authorities_with(&serials);
    Ok(Revoked { certificates: chosen, connections_closed, authorities })
}

/// Follows an edit that may have revoked certificates. Returns how many connections it closed.
pub fn enforce_revocations(cx: &Context, saved: Reply<()>) -> Reply<u64> {
    // It is in force even if the disk has failed.
    let connections_closed = cx.admin.certificates.close_revoked() as u64;
    saved?;
    cx.admin.certificates.replace_revoked_admin().map_err(internal)?;
    Ok(connections_closed)
}

fn readmit(cx: &Context, ReadmitCertificates { user }: ReadmitCertificates) -> Reply<()> {
    cx.edit(format_args!("readmitted the earlier certificates of user '{user}'"), |draft| {
        require_user(draft, &user)?;
        let never = || not_found(format!("no certificates of an earlier user '{user}' are shut out"));
        deleted_users::deleted_at(draft.topology(), &user).ok_or_else(never)?;
        deleted_users::forget(draft, &user);
        Ok(())
    })
}

fn require_user(draft: &Draft<'_>, user: &str) -> Result<(), Error> {
    draft.topology().user(user).map(drop).ok_or_else(|| not_found(format!("no user '{user}'")))
}

fn request(cx: &Context, request: RequestCertificate) -> Reply<SigningRequest> {
    let (pem, names) = cx.admin.certificates.request(request.names, request.rsa).map_err(refused)?;
    cx.audit(format_args!("made a signing request for {}", names.join(", ")));
    Ok(SigningRequest { pem, names })
}

fn install(cx: &Context, request: InstallCertificate) -> Reply<Vec<CertificateStatus>> {
    let what = if request.pem.is_some() { "installed a server certificate" } else { "removed the server certificate" };
    changed(cx, what, cx.admin.certificates.install(request.pem.as_ref().map(|pem| pem.expose())))
}

fn trust(cx: &Context, request: TrustAuthorities) -> Reply<Vec<CertificateStatus>> {
    let result = cx.admin.certificates.trust(request.pem.as_ref().map(|pem| pem.expose()));
    changed(cx, "changed the authorities of client certificates", result)
}

fn reload_certificates(cx: &Context, _: ReloadCertificates) -> Reply<Vec<CertificateStatus>> {
    changed(cx, "reloaded the TLS certificates", cx.admin.certificates.reload())
}

fn reload_config(cx: &Context, _: ReloadConfig) -> Reply<Reloaded> {
    let reloaded = cx.admin.daemon.reload();
    let need_restart = reloaded.map_err(|error| refused(error.context("the old settings stay in use")))?;
    cx.audit("reloaded the config");
    Ok(Reloaded { need_restart })
}

fn changed(cx: &Context, what: &str, result: anyhow::Result<()>) -> Reply<Vec<CertificateStatus>> {
    result.map_err(refused)?;
    cx.audit(what);
    Ok(cx.admin.certificates.identity().certificates.clone())
}

/// What a client should trust: the broker's authority, and the root of an installed chain.
fn server_authorities(cx: &Context) -> Reply<String> {
    Ok(read(&cx.admin.data_dir.tls_dir().join("ca.pem"))? + cx.admin.certificates.identity().root())
}

fn read(path: &Path) -> Reply<String> {
    std::fs::read_to_string(path).map_err(|error| {
        let origin = "the broker makes it on its first start, unless its config names a certificate";
        Failure::new(FailureKind::NotFound, format!("cannot read {}: {error}; {origin}", path.display()))
    })
}

fn now() -> u64 {
    wall_time().as_secs()
}

fn refused(error: anyhow::Error) -> Failure {
    invalid(format!("{error:#}"))
}

fn internal(error: anyhow::Error) -> Failure {
    Failure::new(FailureKind::Internal, format!("{error:#}"))
}
