//! Passes, with which the agent acts for a user who gave it a password.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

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
    /// Not by the broker's clock, which is set when a member takes the lead.
    earned: Instant,
}

impl Passes {
    /// `user` has just given the right password.
    pub fn issue(&self, user: &Principal, server: &Resources) -> Secret {
        let mut passes = self.0.lock();
        let old = passes
            .remove(user.name())
            .filter(|pass| pass.holder.has_password_of(user) && pass.earned.elapsed() < LIFETIME);
        let secret = old.map_or_else(|| server.random_name(""), |pass| pass.secret);
        let text = format!("{secret} {}", user.name());
        passes.insert(user.name().clone(), Pass { secret, holder: user.clone(), earned: Instant::now() });
        text.into()
    }

    /// With the tags and permissions of this moment. A new password ends the pass.
    pub fn holder(&self, pass: &Secret, topology: &Topology, now: Timestamp) -> Option<Principal> {
        let (given, name) = pass.expose().split_once(' ')?;
        let passes = self.0.lock();
        let known = passes.get(name).filter(|known| known.secret.as_bytes().ct_eq(given.as_bytes()).into())?;
        let left = LIFETIME.checked_sub(known.earned.elapsed())?;
        Some(known.holder.renewed(topology.user(name), now)?.until(now + left))
    }
}

#[cfg(test)]
mod tests {
    use pillarbox_core::Limits;
    use pillarbox_core::testing::{HeadersCodec, TestBroker};

    use super::*;

    #[test]
    fn a_pass_has_its_lifetime_however_the_brokers_clock_is_set() {
        let (test, passes) = (TestBroker::new(&HeadersCodec, Limits::default()), Passes::default());
        let topology = test.shard.topology();
        let pass = passes.issue(&Principal::of(topology.user("guest").unwrap().clone()), &test.shard);
        assert!(passes.holder(&pass, &topology, test.now + 2 * LIFETIME).is_some());
        passes.0.lock().get_mut("guest").unwrap().earned -= LIFETIME;
        assert!(passes.holder(&pass, &topology, Timestamp::EPOCH).is_none());
    }
}
