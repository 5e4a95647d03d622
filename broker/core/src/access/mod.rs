//! Users, and what they may do. The serde form of these types is part of the stored format.

mod guesses;
mod password;
mod pattern;

use std::collections::BTreeMap;

use pillarbox_message::Name;
use serde::{Deserialize, Serialize};

pub(crate) use self::guesses::{Guesses, Standing};
use self::password::GUEST;
pub use self::password::{HashAlgorithm, Password};
pub use self::pattern::Pattern;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct User {
    pub name: Name,
    pub password: Password,
    pub tags: Vec<String>,
    /// By vhost. With no entry, the user cannot connect to that vhost.
    pub permissions: BTreeMap<Name, Permissions>,
    /// By vhost, then by topic exchange. With no entry, every key is allowed.
    pub topic_permissions: BTreeMap<Name, BTreeMap<Name, TopicPermissions>>,
}

impl User {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// Whether a message of theirs may have this `user_id`.
    pub fn may_send_as(&self, user_id: &[u8]) -> bool {
        user_id == self.name.as_bytes() || self.has_tag("impersonator")
    }

    /// May take a slow hash.
    pub(crate) fn has_default_password(&self) -> bool {
        &*self.name == GUEST && self.password.verify(GUEST.as_bytes())
    }

    pub fn may(&self, access: Access, vhost: &str, resource: &str) -> bool {
        self.permissions.get(vhost).is_some_and(|permissions| {
            let pattern = match access {
                Access::Configure => &permissions.configure,
                Access::Write => &permissions.write,
                Access::Read => &permissions.read,
            };
            pattern.matches(resource)
        })
    }

    /// The pattern that keys must match on a topic exchange, with `{username}` and `{vhost}` filled in.
    pub(crate) fn topic_pattern(&self, access: Access, vhost: &str, exchange: &str) -> Option<Pattern> {
        let permissions = self.topic_permissions.get(vhost)?.get(exchange)?;
        let pattern = if access == Access::Write { &permissions.write } else { &permissions.read };
        Some(pattern.expanded(&[("{username}", &self.name), ("{vhost}", vhost)]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Configure,
    Write,
    Read,
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Configure => "configure",
            Self::Write => "write",
            Self::Read => "read",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permissions {
    pub configure: Pattern,
    pub write: Pattern,
    pub read: Pattern,
}

impl Permissions {
    pub fn all() -> Self {
        Self { configure: Pattern::everything(), write: Pattern::everything(), read: Pattern::everything() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TopicPermissions {
    pub write: Pattern,
    pub read: Pattern,
}
