//! Joins the settings of the config file with those that the broker keeps, and puts them in force.

use std::sync::Arc;

use pillarbox_control::Escaped;
use pillarbox_control::api::{SnmpAuth, SnmpPrivacy, SnmpSettings, SnmpUser, TrapTarget};
use pillarbox_snmp::{Access, Auth, Credentials, Notification, Privacy, User};
use tracing::{info, warn};

use super::notifier::Notifier;
use crate::mib::{ActiveSettings, Agent};
use crate::state::StateDir;

/// A copy of the broker's, so that its users can still ask, and its targets be told, while it is down.
const CACHE: &str = "snmp.json";

pub struct Settings {
    agent: Arc<Agent>,
    state: StateDir,
    configured: SnmpSettings,
    stored: SnmpSettings,
    notifiers: Vec<(Destination, Notifier)>,
}

/// A target with its user: a notifier lasts, with what it has yet to send, until either changes.
type Destination = (TrapTarget, Option<SnmpUser>);

impl Settings {
    pub fn new(agent: Arc<Agent>, configured: SnmpSettings, state: &StateDir) -> Self {
        let stored = state.load(CACHE).unwrap_or_default();
        let mut settings = Self { agent, state: state.clone(), configured, stored, notifiers: Vec::new() };
        settings.enforce();
        settings
    }

    pub fn agent(&self) -> &Arc<Agent> {
        &self.agent
    }

    /// Takes the settings that the broker has now.
    pub fn update(&mut self, stored: SnmpSettings) {
        if stored != self.stored {
            self.state.save_or_warn(CACHE, &stored);
            self.stored = stored;
            self.enforce();
        }
    }

    /// `None` also when there is nobody to tell.
    pub fn queue_threshold(&self) -> Option<u64> {
        self.agent.active_settings().queue_threshold.filter(|_| !self.notifiers.is_empty())
    }

    pub fn notify(&self, notification: &Notification) {
        self.notifiers.iter().for_each(|(_, notifier)| notifier.send(notification.clone()));
    }

    fn enforce(&mut self) {
        let settings = merge(self.configured.clone(), self.stored.clone());
        let users: Vec<_> = settings.users.iter().map(keyed).collect();
        let community = settings.community.as_ref().map(|community| community.expose());

        let mut old = std::mem::take(&mut self.notifiers);
        for target in settings.targets {
            let user = settings.users.iter().position(|user| Some(&user.name) == target.user.as_ref());
            let destination = (target, user.map(|place| settings.users[place].clone()));
            if let Some(unchanged) = old.iter().position(|(known, _)| *known == destination) {
                self.notifiers.push(old.swap_remove(unchanged));
                continue;
            }
            let target = &destination.0;
            let by_community = target.community.as_ref().map(|text| Credentials::Community(text.expose().into()));
            let credentials = user.map(|place| Credentials::User(users[place].clone())).or(by_community);
            match Notifier::start(&self.agent, target, credentials) {
                Ok(notifier) => self.notifiers.push((destination, notifier)),
                Err(error) => warn!("cannot notify {}: {error}", Escaped(&target.address)),
            }
        }

        *self.agent.active_settings.lock() = Arc::new(ActiveSettings {
            access: Access::new(&self.agent.engine, community, &users),
            contact: settings.contact.unwrap_or_default(),
            location: settings.location.unwrap_or_default(),
            queue_threshold: settings.queue_threshold,
        });
        let version_2c = if community.is_some() { "on" } else { "off" };
        info!("SNMP users: {}; trap targets: {}; version 2c is {version_2c}", users.len(), self.notifiers.len());
    }
}

/// Where both name a setting, user or target, the config file's is taken.
fn merge(mut configured: SnmpSettings, mut stored: SnmpSettings) -> SnmpSettings {
    stored.users.retain(|user| !configured.users.iter().any(|first| first.name == user.name));
    stored
        .targets
        .retain(|target| !configured.targets.iter().any(|first| first.host_and_port() == target.host_and_port()));
    configured.users.append(&mut stored.users);
    configured.targets.append(&mut stored.targets);
    SnmpSettings {
        community: configured.community.or(stored.community),
        queue_threshold: configured.queue_threshold.or(stored.queue_threshold),
        contact: configured.contact.or(stored.contact),
        location: configured.location.or(stored.location),
        ..configured
    }
}

fn keyed(user: &SnmpUser) -> User {
    let auth = match user.auth {
        SnmpAuth::Sha1 => Auth::Sha1,
        SnmpAuth::Sha224 => Auth::Sha224,
        SnmpAuth::Sha256 => Auth::Sha256,
        SnmpAuth::Sha384 => Auth::Sha384,
        SnmpAuth::Sha512 => Auth::Sha512,
    };
    let privacy = match user.privacy {
        SnmpPrivacy::Aes128 => Privacy::Aes128,
        SnmpPrivacy::Aes192 => Privacy::Aes192,
        SnmpPrivacy::Aes256 => Privacy::Aes256,
    };
    User::new(&user.name, auth, user.auth_password.expose(), privacy, user.privacy_password.expose())
}
