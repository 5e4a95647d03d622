//! Sessions that no client's connection stands behind: the broker's own, and those that outlive their connection.

use std::sync::Arc;

use pillarbox_message::{Error, Timestamp};

use super::Session;
use crate::access::{Password, Permissions, User};
use crate::limits::BROKER_USER;
use crate::server::Client;
use crate::topology::{Topology, Vhost};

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
    let found = topology.vhost(vhost)?;
    let user = User {
        name: BROKER_USER.into(),
        password: Password::none(),
        tags: vec!["impersonator".into()],
        permissions: [(found.name().clone(), Permissions::all())].into(),
        topic_permissions: Default::default(),
    };
    Ok((found.clone(), Arc::new(user)))
}
