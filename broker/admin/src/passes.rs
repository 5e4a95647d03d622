//! Passes, with which the agent acts for a user who gave it a password.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_auth::Principal;
use pillarbox_control::Secret;
use pillarbox_core::{Name, Resources, Timestamp, Topology};
use subtle::ConstantTimeEq;

/// Counted from the last time that the user gave the password.
const LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// One for each user, so there are never more than there have been users.
#[derive(Default)]
pub struct Passes(Mutex<BTreeMap<Name, Pass>>);

struct Pass {
    secret: String,
    holder: Principal,
}

impl Passes {
    /// `user` has just given the right password.
    pub fn issue(&self, user: &Principal, server: &Resources, now: Timestamp) -> Secret {
        let mut passes = self.0.lock();
        let old = passes
            .remove(user.name())
            .filter(|pass| pass.holder.has_password_of(user) && !pass.holder.has_expired(now));
        let secret = old.map_or_else(|| server.random_name(""), |pass| pass.secret);
        let text = format!("{secret} {}", user.name());
        passes.insert(user.name().clone(), Pass { secret, holder: user.clone().until(now + LIFETIME) });
        text.into()
    }

    /// With the tags and permissions of this moment. A new password ends the pass.
    pub fn holder(&self, pass: &Secret, topology: &Topology, now: Timestamp) -> Option<Principal> {
        let (given, name) = pass.expose().split_once(' ')?;
        let passes = self.0.lock();
        let known = passes.get(name).filter(|known| known.secret.as_bytes().ct_eq(given.as_bytes()).into())?;
        known.holder.renewed(topology.user(name), now)
    }
}
