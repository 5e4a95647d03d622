//! SNMP settings. The broker only keeps them; the agent polls for them and adds those of its config file.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use crate::text::spelt_as_serialized;
use crate::{Failure, FailureKind, Secret, request};

pub const MAX_SNMP_USERS: usize = 64;
pub const MAX_TRAP_TARGETS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetSnmpSettings {}
request!(GetSnmpSettings, "snmp.get", Agent, AnyMember => SnmpSettings);

/// Asks for the settings [without their secrets](SnmpSettings::without_secrets).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShowSnmpSettings {}
request!(ShowSnmpSettings, "snmp.show", Monitor, AnyMember => SnmpSettings);

/// One change, which the broker [applies](SnmpSettings::apply) and stores. `None` removes a setting.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeSnmpSettings {
    /// Adds a user, or replaces the one of that name.
    PutUser(SnmpUser),
    DeleteUser(String),
    /// Adds a target, or replaces the one at that address.
    PutTarget(TrapTarget),
    DeleteTarget(String),
    Community(Option<Secret>),
    QueueThreshold(Option<u64>),
    Contact(Option<String>),
    Location(Option<String>),
}
request!(ChangeSnmpSettings, "snmp.change", Admin, Leader => ());

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SnmpSettings {
    pub users: Vec<SnmpUser>,
    pub targets: Vec<TrapTarget>,
    /// Version 2c is off without one.
    pub community: Option<Secret>,
    /// A queue with more ready messages than this is notified.
    pub queue_threshold: Option<u64>,
    pub contact: Option<String>,
    pub location: Option<String>,
}

impl SnmpSettings {
    /// Makes a change, or refuses it and changes nothing.
    pub fn apply(&mut self, change: ChangeSnmpSettings) -> Result<(), Failure> {
        match change {
            ChangeSnmpSettings::PutUser(user) => {
                user.check()?;
                let place = self.users.iter().position(|known| known.name == user.name);
                put(&mut self.users, place, user, MAX_SNMP_USERS, "SNMP users")?;
            }
            ChangeSnmpSettings::DeleteUser(name) => {
                if let Some(target) = self.targets.iter().find(|target| target.user.as_ref() == Some(&name)) {
                    let cause = format!("the trap target {} uses `{name}`: delete that first", target.address);
                    return Err(Failure::new(FailureKind::Conflict, cause));
                }
                let place = self.users.iter().position(|user| user.name == name);
                self.users.remove(place.ok_or_else(|| missing("SNMP user", &name))?);
            }
            ChangeSnmpSettings::PutTarget(target) => {
                target.check()?;
                if let Some(name) = target.user.as_ref().filter(|name| !self.users.iter().any(|u| u.name == **name)) {
                    return Err(missing("SNMP user", name));
                }
                let place = self.target_at(&target.address);
                put(&mut self.targets, place, target, MAX_TRAP_TARGETS, "trap targets")?;
            }
            ChangeSnmpSettings::DeleteTarget(address) => {
                let place = self.target_at(&address).ok_or_else(|| missing("trap target", &address))?;
                self.targets.remove(place);
            }
            ChangeSnmpSettings::Community(community) => {
                community.iter().try_for_each(|text| check_length("a community", text.expose(), 1, 255))?;
                self.community = community;
            }
            ChangeSnmpSettings::QueueThreshold(threshold) => self.queue_threshold = threshold,
            ChangeSnmpSettings::Contact(contact) => {
                contact.iter().try_for_each(|text| check_length("the contact", text, 0, 255))?;
                self.contact = contact;
            }
            ChangeSnmpSettings::Location(location) => {
                location.iter().try_for_each(|text| check_length("the location", text, 0, 255))?;
                self.location = location;
            }
        }
        Ok(())
    }

    /// Empties every password and community.
    pub fn without_secrets(mut self) -> Self {
        let passwords = self.users.iter_mut().flat_map(|user| [&mut user.auth_password, &mut user.privacy_password]);
        let communities = self.targets.iter_mut().flat_map(|target| &mut target.community).chain(&mut self.community);
        passwords.chain(communities).for_each(|secret| *secret = Secret::default());
        self
    }

    fn target_at(&self, address: &str) -> Option<usize> {
        let wanted = split_address(address)?;
        self.targets.iter().position(|target| target.host_and_port().as_ref() == Some(&wanted))
    }
}

/// A version 3 user. Every request of theirs must be authenticated and encrypted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnmpUser {
    pub name: String,
    pub auth: SnmpAuth,
    pub auth_password: Secret,
    pub privacy: SnmpPrivacy,
    pub privacy_password: Secret,
}

impl SnmpUser {
    /// The lower limits are those of RFC 3414.
    fn check(&self) -> Result<(), Failure> {
        check_length("an SNMP user's name", &self.name, 1, 32)?;
        check_length("the authentication password", self.auth_password.expose(), 8, 255)?;
        check_length("the privacy password", self.privacy_password.expose(), 8, 255)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SnmpAuth {
    Sha1,
    Sha224,
    #[default]
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SnmpPrivacy {
    #[default]
    Aes128,
    Aes192,
    Aes256,
}

spelt_as_serialized!(SnmpAuth, SnmpPrivacy);

/// Where notifications go: by version 3 as `user`, or by version 2c with `community`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrapTarget {
    /// A host name or IP address, with a port if that is not 162.
    pub address: String,
    pub user: Option<String>,
    pub community: Option<Secret>,
    /// Send informs, which are repeated until acknowledged, instead of traps.
    pub inform: bool,
}

impl TrapTarget {
    pub fn host_and_port(&self) -> Option<(String, u16)> {
        split_address(&self.address)
    }

    fn check(&self) -> Result<(), Failure> {
        if self.host_and_port().is_none() {
            return Err(invalid(format!("`{}` is not a host, or a host and port", self.address)));
        }
        match (&self.user, &self.community) {
            (Some(_), None) => Ok(()),
            (None, Some(community)) => check_length("a community", community.expose(), 1, 255),
            _ => Err(invalid("a trap target needs either a user (version 3) or a community (version 2c)".into())),
        }
    }
}

fn split_address(address: &str) -> Option<(String, u16)> {
    const TRAP_PORT: u16 = 162;
    if let Ok(socket) = address.parse::<SocketAddr>() {
        return (socket.port() != 0).then(|| (socket.ip().to_string(), socket.port()));
    }
    let unbracketed = address.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(address);
    if let Ok(ip) = unbracketed.parse::<IpAddr>() {
        return Some((ip.to_string(), TRAP_PORT));
    }
    let (host, port) = match address.split_once(':') {
        Some((host, port)) => (host, port.parse().ok().filter(|port| *port != 0)?),
        None => (address, TRAP_PORT),
    };
    let plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (plain && (1..=253).contains(&host.len())).then(|| (host.to_ascii_lowercase(), port))
}

fn put<T>(items: &mut Vec<T>, place: Option<usize>, item: T, limit: usize, what: &str) -> Result<(), Failure> {
    match place {
        Some(place) => items[place] = item,
        None if items.len() < limit => items.push(item),
        None => return Err(invalid(format!("there can be at most {limit} {what}"))),
    }
    Ok(())
}

fn check_length(what: &str, text: &str, least: usize, most: usize) -> Result<(), Failure> {
    if !(least..=most).contains(&text.len()) {
        return Err(invalid(format!("{what} must be {least} to {most} bytes long")));
    }
    Ok(())
}

fn invalid(cause: String) -> Failure {
    Failure::new(FailureKind::Invalid, cause)
}

fn missing(what: &str, name: &str) -> Failure {
    Failure::new(FailureKind::NotFound, format!("there is no {what} `{name}`"))
}
