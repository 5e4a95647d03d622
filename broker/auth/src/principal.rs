//! Someone who has logged in.

use std::sync::Arc;

use pillarbox_message::{Name, Timestamp};

use crate::{Access, Password, Pattern, User};

/// A name, tags, permissions and an expiry, as they were when it was made. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Principal {
    user: Arc<User>,
    is_broker: bool,
    expires: Timestamp,
}

impl Principal {
    /// A user of the definitions, who has proved who they are.
    pub fn of(user: Arc<User>) -> Self {
        Self { user, is_broker: false, expires: Timestamp::NEVER }
    }

    /// The broker itself, at work that an administrator has set up. It has every permission in every vhost, and the
    /// empty name, which no user can have.
    pub fn broker() -> Self {
        let user = User::new("".into(), Password::none(), vec!["impersonator".into()]);
        Self { is_broker: true, ..Self::of(Arc::new(user)) }
    }

    /// The same, ending no later than `expires`.
    pub fn until(self, expires: Timestamp) -> Self {
        Self { expires: self.expires.min(expires), ..self }
    }

    pub fn name(&self) -> &Name {
        &self.user.name
    }

    pub fn tags(&self) -> &[String] {
        &self.user.tags
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.user.has_tag(tag)
    }

    pub fn is_broker(&self) -> bool {
        self.is_broker
    }

    #[inline]
    pub fn has_expired(&self, now: Timestamp) -> bool {
        now >= self.expires
    }

    /// Those in which it has been given permissions.
    pub fn vhosts(&self) -> impl Iterator<Item = &Name> {
        self.user.permissions.keys()
    }

    pub fn may_enter(&self, vhost: &str) -> bool {
        self.is_broker || self.user.permissions.contains_key(vhost)
    }

    pub fn may(&self, access: Access, vhost: &str, resource: &str) -> bool {
        self.is_broker || self.user.permissions.get(vhost).is_some_and(|own| own.pattern(access).matches(resource))
    }

    /// The pattern that keys must match on a topic exchange, with `{username}` and `{vhost}` filled in.
    pub fn topic_pattern(&self, access: Access, vhost: &str, exchange: &str) -> Option<Pattern> {
        let permissions = self.user.topic_permissions.get(vhost)?.get(exchange)?;
        let pattern = if access == Access::Write { &permissions.write } else { &permissions.read };
        Some(pattern.expanded(&[("{username}", self.name()), ("{vhost}", vhost)]))
    }

    /// Whether a message may have this `user_id`.
    pub fn may_send_as(&self, user_id: &[u8]) -> bool {
        user_id == self.name().as_bytes() || self.has_tag("impersonator")
    }

    /// For an open connection, which outlives a change of password: the same login, with the tags and permissions of
    /// the user now `stored` under its name. `None` if the user has been deleted.
    pub fn updated(&self, stored: Option<&Arc<User>>) -> Option<Self> {
        if self.is_broker { Some(self.clone()) } else { stored.map(|user| Self { user: user.clone(), ..*self }) }
    }

    /// As [`Self::updated`], for a login that stands in for a password. It ends when that changes, or it expires.
    pub fn renewed(&self, stored: Option<&Arc<User>>, now: Timestamp) -> Option<Self> {
        self.updated(stored).filter(|new| new.has_password_of(self) && !new.has_expired(now))
    }

    pub fn has_password_of(&self, other: &Self) -> bool {
        self.user.password.hash() == other.user.password.hash()
    }

    /// Whether `other` comes from the same version of the same user, and so has the same rights.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.user, &other.user)
    }
}
