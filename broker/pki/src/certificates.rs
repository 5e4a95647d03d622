//! The certificates that are in use, and the open connections that a revocation may have to close.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use pillarbox_core::{Connection, ConnectionId, Server};
use pillarbox_host::files;
use rustls::pki_types::{CertificateDer, UnixTime};

use crate::config::TlsConfig;
use crate::identity::Identity;
use crate::pem::name_in;
use crate::revocation::ParsedChain;
use crate::{installed, now, own, register};

/// It lasts as long as the server. Every change is whole: after an error the old certificates stay in use.
pub struct Certificates {
    dir: PathBuf,
    server: Arc<Server>,
    identity: Mutex<Arc<Identity>>,
    /// Held while files are changed and read, which no handshake should wait for.
    changing: Mutex<()>,
    watched: Mutex<HashMap<ConnectionId, (Arc<Connection>, ClientChain)>>,
}

/// The verified certificates that a client showed, its own first.
#[derive(Clone)]
pub struct ClientChain {
    /// The user whom it names.
    pub user: Option<Arc<str>>,
    ders: Arc<[CertificateDer<'static>]>,
    shown_at: UnixTime,
}

/// Until it is dropped, revoking a connection's certificate closes that connection.
pub struct Watched {
    certificates: Arc<Certificates>,
    connection: ConnectionId,
}

impl Certificates {
    /// Reads the configured files, after making or renewing the broker's own in `dir`.
    pub fn open(config: &TlsConfig, dir: PathBuf, server: Arc<Server>) -> Result<Arc<Self>> {
        let identity = Mutex::new(Arc::new(Identity::read(config, &dir, server.clone())?));
        Ok(Arc::new(Self { dir, server, identity, changing: Mutex::default(), watched: Mutex::default() }))
    }

    /// What new connections get.
    pub fn identity(&self) -> Arc<Identity> {
        self.identity.lock().clone()
    }

    /// Holds the broker's own `ca`, `server` and `admin` certificates, each as `NAME.pem` and `NAME.key`.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Judges a chain after its handshake, as a resumed session skips the verifier. `None` if the client showed none.
    pub fn accept(&self, ders: &[CertificateDer<'_>]) -> Result<Option<ClientChain>, &'static str> {
        let shown_at = UnixTime::now();
        let Some(chain) = ParsedChain::of(ders, shown_at) else { return Ok(None) };
        if let Some(why) = self.identity().revocations.refusal(&chain) {
            return Err(why);
        }
        if chain.own.as_ref().is_some_and(|own| own.validity().not_after.timestamp() < now()) {
            return Err("the client certificate has expired");
        }
        let user = chain.own.as_ref().and_then(name_in).map(Into::into);
        Ok(Some(ClientChain { user, ders: ders.iter().map(|der| der.clone().into_owned()).collect(), shown_at }))
    }

    pub fn watch(self: &Arc<Self>, connection: &Arc<Connection>, chain: ClientChain) -> Watched {
        self.watched.lock().insert(connection.id(), (connection.clone(), chain.clone()));
        // A revocation since the handshake did not find it here.
        chain.close_if_revoked(connection, &self.identity());
        Watched { certificates: self.clone(), connection: connection.id() }
    }

    /// Returns how many connections it closed.
    pub fn close_revoked(&self) -> usize {
        // A copy, so that no connection waits for the search.
        let (watched, identity) = (self.watched.lock().clone(), self.identity());
        watched.values().filter(|(connection, chain)| chain.close_if_revoked(connection, &identity)).count()
    }

    /// Whether a certificate that the broker made has the wrong names, is not valid yet, or nears its end.
    pub fn need_renewal(&self) -> bool {
        let config = &self.identity().config;
        config.server.is_none() && !own::all_fit(&self.dir, &config.names)
    }

    /// Renews the broker's own certificates if they need it, and reads all files again.
    pub fn reload(&self) -> Result<()> {
        self.change(|_| Ok(()))
    }

    /// Takes up another config, but only if its files are good and `apply_rest` then succeeds.
    pub fn reconfigure(&self, config: &TlsConfig, apply_rest: impl FnOnce() -> Result<()>) -> Result<()> {
        let _alone = self.changing.lock();
        let identity = self.read_replacement(config)?;
        apply_rest().map(|()| self.put_in_use(identity))
    }

    /// Lets `write` replace the files with a cluster's, and uses those whatever their dates, as a start would.
    pub fn adopt(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let _alone = self.changing.lock();
        write()?;
        let identity = Identity::read(&self.identity().config, &self.dir, self.server.clone());
        identity.map(|identity| self.put_in_use(identity))
    }

    /// A signing request in PEM, and the names in it.
    pub fn request(&self, names: Vec<String>, rsa: bool) -> Result<(String, Vec<String>)> {
        self.change(|config| {
            refuse_configured(config)?;
            installed::request(&self.dir, names, &config.names, rsa)
        })
    }

    /// Installs the server's certificate, or with `None` goes back to the broker's own.
    pub fn install(&self, pem: Option<&str>) -> Result<()> {
        self.change(|config| match pem {
            Some(pem) => refuse_configured(config).and_then(|()| installed::install(&self.dir, pem)),
            None => files::remove(&installed::chain_file(&self.dir)),
        })
    }

    /// Installs more authorities for client certificates, or their revocation lists. `None` removes both.
    pub fn trust(&self, pem: Option<&str>) -> Result<()> {
        self.change(|_| match pem {
            Some(pem) => files::create_dir(&self.dir).and_then(|()| installed::trust(&self.dir, pem)),
            None => files::remove(&installed::trust_file(&self.dir)),
        })
    }

    /// Issues another certificate for `admin`, if the one that the broker keeps has been revoked.
    pub fn replace_revoked_admin(&self) -> Result<()> {
        let topology = &self.server.topology();
        if !register::is_admin_revoked(topology, &self.dir) {
            return Ok(());
        }
        self.change(|_| register::discard_revoked_admin(topology, &self.dir))
    }

    fn change<T>(&self, change_files: impl FnOnce(&TlsConfig) -> Result<T>) -> Result<T> {
        let _alone = self.changing.lock();
        let config = &self.identity().config;
        let result = change_files(config)?;
        self.put_in_use(self.read_replacement(config).context("the old certificates stay in use")?);
        Ok(result)
    }

    fn read_replacement(&self, config: &TlsConfig) -> Result<Identity> {
        let identity = Identity::read(config, &self.dir, self.server.clone()).map_err(blame_sandbox)?;
        identity.check_replaces(&self.identity())?;
        Ok(identity)
    }

    fn put_in_use(&self, identity: Identity) {
        *self.identity.lock() = Arc::new(identity);
        self.close_revoked();
    }
}

impl ClientChain {
    /// Returns whether it did.
    fn close_if_revoked(&self, connection: &Connection, identity: &Identity) -> bool {
        let refusal = ParsedChain::of(&self.ders, self.shown_at).and_then(|chain| identity.revocations.refusal(&chain));
        refusal.inspect(|why| connection.close(why)).is_some()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.certificates.watched.lock().remove(&self.connection);
    }
}

/// For an error in reading a file after the start.
pub fn blame_sandbox(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
        Some(std::io::ErrorKind::PermissionDenied) => {
            anyhow!("{error:#}. If the config did not name that folder at the start, the sandbox needs a restart")
        }
        _ => error,
    }
}

fn refuse_configured(config: &TlsConfig) -> Result<()> {
    let cure = "replace those files and run `pillarctl cert reload`, or take them out of the config";
    ensure!(config.server.is_none(), "the config names the server's certificate: {cure}");
    Ok(())
}
