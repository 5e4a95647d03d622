//! Sessions that no client's connection stands behind: the broker's own, and those that outlive their connection.

use std::sync::Arc;

use super::Session;
use crate::{Client, Error, Password, Permissions, Timestamp, Topology, User, Vhost};

/// No user can have this name, so no login can lead to it.
pub(crate) const BROKER_USER: &str = "";

impl Session {
    /// A session with every right in the vhost, for work that an administrator has set up.
    pub fn open_as_broker(client: &Client, vhost: &str, now: Timestamp) -> Result<Self, Error> {
        Self::open_for(client, &BROKER_USER.into(), vhost, now)
    }

    /// For a session that another task may use, or that is one of several on its connection. Whatever it causes
    /// then reaches the connection's consumers through the mailbox.
    pub fn share_connection(&mut self) {
        self.work.effects.connection = None;
    }
}

pub(super) fn admit_broker(topology: &Topology, vhost: &str) -> Result<(Arc<Vhost>, Arc<User>), Error> {
    let place = topology.vhost(vhost)?;
    let user = User {
        name: BROKER_USER.into(),
        password: Password::none(),
        tags: vec!["impersonator".into()],
        permissions: [(place.name().clone(), Permissions::all())].into(),
        topic_permissions: Default::default(),
    };
    Ok((place.clone(), Arc::new(user)))
}
