//! Passes, with which the agent acts for a user who gave it a password, and what each user's tags allow.
//!
//! The checks are made here and not in the agent, so that a fault there can do no more than its users could.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillarbox_control::api::*;
use pillarbox_control::{Access, Caller, Failure, FailureKind, Request, Secret};
use pillarbox_core::{Name, User};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Reply, Routes, Session, invalid};

/// Counted from the last time that the user gave the password.
const LIFETIME: Duration = Duration::from_secs(12 * 3600);
/// These pass over permissions, or give out keys, so no tag allows them. Most have a twin in [`AsUser`].
const ONLY_ON_THE_MACHINE: [&str; 6] =
    ["queue.", "exchange.", "binding.", "backup.", "cluster.", GetAdminCredentials::OP];

/// One for each user, so there are never more than there have been users.
static PASSES: Mutex<BTreeMap<Name, Pass>> = Mutex::new(BTreeMap::new());

struct Pass {
    secret: String,
    /// A new password ends the pass.
    password_hash: String,
    earned: Instant,
}

impl Pass {
    fn is_good_for(&self, user: &User) -> bool {
        self.password_hash == user.password.hash() && self.earned.elapsed() < LIFETIME
    }
}

pub fn routes(routes: Routes) -> Routes {
    routes.vouch(vouch).on(|session, _, RenewLogin { pass }| Ok(holder(session, &pass).map(|user| login(&user, pass))))
}

/// `user` has just given the right password.
pub fn issue(session: &Session, user: &User) -> Login {
    let mut passes = PASSES.lock();
    let old = passes.remove(&user.name).filter(|pass| pass.is_good_for(user));
    let secret = old.map_or_else(|| session.shard().random_name(""), |pass| pass.secret);
    let pass = format!("{secret} {}", user.name).into();
    let password_hash = user.password.hash().into();
    passes.insert(user.name.clone(), Pass { secret, password_hash, earned: Instant::now() });
    login(user, pass)
}

fn login(user: &User, pass: Secret) -> Login {
    let vhosts = user.permissions.keys().map(ToString::to_string).collect();
    Login { user: user.name.to_string(), tags: user.tags.clone(), vhosts, pass }
}

fn holder(session: &Session, pass: &Secret) -> Option<Arc<User>> {
    let (given, name) = pass.expose().split_once(' ')?;
    let user = session.shard().topology().user(name)?.clone();
    let passes = PASSES.lock();
    let known = passes.get(name).filter(|known| known.is_good_for(&user))?;
    bool::from(subtle::ConstantTimeEq::ct_eq(known.secret.as_bytes(), given.as_bytes())).then_some(user)
}

/// The fields of a request that say whose things it touches.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Subject {
    user: Option<String>,
    vhost: Option<String>,
    id: Option<u64>,
}

fn vouch(session: &Session, pass: &Secret, op: &str, args: &RawValue) -> Reply<Caller> {
    let user = holder(session, pass).ok_or_else(|| Failure::new(FailureKind::Denied, "the login has expired"))?;
    let owner = |id| session.shard().connection(id)?.details().user.clone();
    if !allows(&user, op, args, owner)? {
        return Err(Failure::new(FailureKind::Denied, format!("the tags of user '{}' do not allow {op}", user.name)));
    }
    Ok(Caller { name: format!("{} (over HTTP)", user.name), access: Access::Admin })
}

fn allows(user: &User, op: &str, args: &RawValue, owner: impl Fn(u64) -> Option<Name>) -> Reply<bool> {
    // A struct can also be read from an array, where the handler would see other fields than we do.
    let subject = || {
        let fields = Some(args.get()).filter(|text| text.starts_with('{'));
        fields.and_then(|text| serde_json::from_str::<Subject>(text).ok()).ok_or_else(|| invalid("bad arguments"))
    };
    if !["administrator", "monitoring", "policymaker", "management"].iter().any(|tag| user.has_tag(tag)) {
        return Ok(false);
    }
    Ok(match op {
        _ if op.starts_with(AS_USER) => subject()?.user.as_deref() == Some(&*user.name),
        _ if user.has_tag("administrator") => !ONLY_ON_THE_MACHINE.iter().any(|start| op.starts_with(start)),
        PutPolicy::OP | DeletePolicy::OP => {
            user.has_tag("policymaker") && subject()?.vhost.is_some_and(|vhost| user.permissions.contains_key(&*vhost))
        }
        CloseConnection::OP => subject()?.id.and_then(owner).is_some_and(|owner| owner == user.name),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use pillarbox_core::{Password, Permissions};

    use super::*;

    fn may(tag: &str, op: &str, args: &str) -> bool {
        let user = User {
            name: "ann".into(),
            password: Password::none(),
            tags: vec![tag.into()],
            permissions: [("team".into(), Permissions::all())].into(),
            topic_permissions: BTreeMap::new(),
        };
        let owner = |id| Some(if id == 1 { "ann" } else { "bob" }.into());
        allows(&user, op, &RawValue::from_string(args.into()).unwrap(), owner).unwrap_or(false)
    }

    #[test]
    fn nobody_acts_as_another_user_or_passes_over_permissions() {
        assert!(may("management", "as_user.publish", r#"{"user":"ann"}"#));
        assert!(!may("other", "as_user.publish", r#"{"user":"ann"}"#));
        assert!(!may("administrator", "as_user.publish", r#"{"user":"bob"}"#));
        assert!(!may("administrator", "as_user.publish", r#"{"user":"ann","user":"bob"}"#));
        for op in [BrowseMessages::OP, PurgeQueue::OP, StartBackup::OP, GetAdminCredentials::OP] {
            assert!(!may("administrator", op, "{}"), "{op}");
        }
    }

    #[test]
    fn each_tag_allows_only_its_own_changes() {
        assert!(may("administrator", AddUser::OP, "{}"));
        assert!(!may("monitoring", AddUser::OP, "{}"));
        assert!(may("policymaker", PutPolicy::OP, r#"{"vhost":"team"}"#));
        assert!(!may("policymaker", PutPolicy::OP, r#"{"vhost":"/"}"#));
        assert!(!may("policymaker", DeletePolicy::OP, r#"["/","team"]"#));
        assert!(!may("management", PutPolicy::OP, r#"{"vhost":"team"}"#));
        assert!(may("management", CloseConnection::OP, r#"{"id":1}"#));
        assert!(!may("monitoring", CloseConnection::OP, r#"{"id":2}"#));
    }
}
