use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use pillarbox_control::api::{ChangeSnmpSettings, SnmpAuth, SnmpPrivacy, SnmpSettings, SnmpUser, TrapTarget};
use pillarbox_control::config::{self, ConfigError};
use pillarbox_control::{DEFAULT_SOCKET, Secret};
use serde::Deserialize;
use toml::Spanned;

/// The agent's config, checked, with its paths resolved.
#[derive(Debug)]
pub struct Config {
    pub(crate) control_socket: PathBuf,
    pub(crate) state_dir: PathBuf,
    pub(crate) http: Option<Http>,
    pub(crate) snmp: Option<Snmp>,
    pub sandbox: pillarbox_sandbox::Mode,
}

#[derive(Debug)]
pub(crate) struct Http {
    pub address: SocketAddr,
    pub tls: Option<IdentitySource>,
    pub appliance_socket: PathBuf,
}

#[derive(Debug)]
pub(crate) enum IdentitySource {
    Broker,
    Files { certificate: PathBuf, key: PathBuf },
}

#[derive(Debug)]
pub(crate) struct Snmp {
    pub address: SocketAddr,
    pub settings: SnmpSettings,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let text = config::read(path)?;
        let file: File = config::parse(path, &text)?;
        let blame = |(offset, cause): Mistake| ConfigError::new(path, cause).at(&text, offset);
        Ok(Self {
            control_socket: config::resolve(path, file.control_socket.as_deref().unwrap_or(DEFAULT_SOCKET.as_ref())),
            state_dir: config::resolve(path, file.state_dir.as_deref().unwrap_or("/var/lib/pillarbox-mgmt".as_ref())),
            http: file.http.check(path).map_err(blame)?,
            snmp: file.snmp.check().map_err(blame)?,
            sandbox: file.sandbox,
        })
    }
}

/// Where in the text, and what is wrong.
type Mistake = (usize, String);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    control_socket: Option<PathBuf>,
    state_dir: Option<PathBuf>,
    sandbox: pillarbox_sandbox::Mode,
    http: HttpTable,
    snmp: SnmpTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HttpTable {
    enabled: Option<bool>,
    address: Option<SocketAddr>,
    tls: Option<bool>,
    certificate: Option<Spanned<PathBuf>>,
    key: Option<Spanned<PathBuf>>,
    appliance_socket: Option<PathBuf>,
}

impl HttpTable {
    fn check(self, path: &Path) -> Result<Option<Http>, Mistake> {
        let tls = match (self.tls.unwrap_or(true), self.certificate, self.key) {
            (false, None, None) => None,
            (true, None, None) => Some(IdentitySource::Broker),
            (true, Some(certificate), key) => Some(IdentitySource::Files {
                key: config::resolve(path, key.as_ref().unwrap_or(&certificate).get_ref()),
                certificate: config::resolve(path, certificate.get_ref()),
            }),
            (_, None, Some(key)) => return Err((key.span().start, "`key` needs a `certificate`".into())),
            (false, Some(certificate), _) => {
                return Err((certificate.span().start, "`certificate` has no use with `tls = false`".into()));
            }
        };
        let address = self.address.unwrap_or((Ipv4Addr::UNSPECIFIED, 15671).into());
        let socket = self.appliance_socket.unwrap_or("/run/pillarbox-system/agent.sock".into());
        let appliance_socket = config::resolve(path, &socket);
        Ok(self.enabled.unwrap_or(true).then_some(Http { address, tls, appliance_socket }))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SnmpTable {
    enabled: Option<bool>,
    address: Option<SocketAddr>,
    community: Option<Spanned<Secret>>,
    contact: Option<Spanned<String>>,
    location: Option<Spanned<String>>,
    queue_threshold: Option<u64>,
    user: Vec<Spanned<UserTable>>,
    target: Vec<Spanned<TargetTable>>,
}

impl SnmpTable {
    /// Builds the settings by the changes that `pillarctl` would make, so that both follow one set of rules.
    fn check(self) -> Result<Option<Snmp>, Mistake> {
        fn located<T>(value: Spanned<T>, change: fn(T) -> ChangeSnmpSettings) -> (usize, ChangeSnmpSettings) {
            (value.span().start, change(value.into_inner()))
        }
        let changes = (self.user.into_iter().map(|user| located(user, UserTable::change)))
            .chain(self.target.into_iter().map(|target| located(target, TargetTable::change)))
            .chain(self.community.map(|text| located(text, |text| ChangeSnmpSettings::Community(Some(text)))))
            .chain(self.contact.map(|text| located(text, |text| ChangeSnmpSettings::Contact(Some(text)))))
            .chain(self.location.map(|text| located(text, |text| ChangeSnmpSettings::Location(Some(text)))));

        let mut settings = SnmpSettings { queue_threshold: self.queue_threshold, ..SnmpSettings::default() };
        for (offset, change) in changes {
            let entries = |settings: &SnmpSettings| settings.users.len() + settings.targets.len();
            let adds = matches!(change, ChangeSnmpSettings::PutUser(_) | ChangeSnmpSettings::PutTarget(_));
            let before = entries(&settings);
            settings.apply(change).map_err(|failure| (offset, failure.message))?;
            if adds && entries(&settings) == before {
                return Err((offset, "an earlier entry has the same name or address".into()));
            }
        }
        let address = self.address.unwrap_or((Ipv4Addr::UNSPECIFIED, 161).into());
        Ok(self.enabled.unwrap_or(true).then_some(Snmp { address, settings }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UserTable {
    name: String,
    #[serde(default)]
    auth: SnmpAuth,
    auth_password: Secret,
    #[serde(default)]
    privacy: SnmpPrivacy,
    privacy_password: Secret,
}

impl UserTable {
    fn change(self) -> ChangeSnmpSettings {
        let Self { name, auth, auth_password, privacy, privacy_password } = self;
        ChangeSnmpSettings::PutUser(SnmpUser { name, auth, auth_password, privacy, privacy_password })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetTable {
    address: String,
    user: Option<String>,
    community: Option<Secret>,
    #[serde(default)]
    inform: bool,
}

impl TargetTable {
    fn change(self) -> ChangeSnmpSettings {
        let Self { address, user, community, inform } = self;
        ChangeSnmpSettings::PutTarget(TrapTarget { address, user, community, inform })
    }
}
