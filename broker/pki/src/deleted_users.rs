//! Keeps a deleted user's certificates from logging in as the next user of that name.
//!
//! Those that the broker has listed are revoked. It has no list of what another authority issued, so it keeps the time
//! of the deletion, and refuses the certificates for that name that were valid by then.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use pillarbox_core::{Draft, Shard, Timestamp, Topology};
use pillarbox_host::wall_time;
use serde::{Deserialize, Serialize};

use crate::own::ADMIN;
use crate::register;

/// The user's name follows. The second part is no number, so that no name makes this the key of a vhost's parameter.
/// This and the serde form of [`Deletion`] are part of the stored format.
const PREFIX: &str = "deleted/user/";
/// Past this the oldest is forgotten.
const MAX_DELETIONS: usize = 100_000;

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Deletion {
    at: u64,
    user: String,
}

/// Goes in the same edit as the deletion.
pub fn record(draft: &mut Draft<'_>, user: &str, dir: &Path) {
    let at = wall_time().as_secs();
    for mut entry in register::known(draft.topology(), dir) {
        if entry.user.as_deref() == Some(user) && entry.revoked_at.is_none() {
            entry.revoked_at = Some(at);
            register::put(draft, &entry);
        }
    }
    let all = || draft.topology().parameters_under(PREFIX);
    if all().count() >= MAX_DELETIONS
        && let Some(oldest) = all().filter_map(|stored| Deletion::deserialize(stored).ok()).min()
    {
        forget(draft, &oldest.user);
    }
    // A clock that has gone back must not let in what an earlier deletion shut out.
    let deletion = Deletion { at: at.max(deleted_at(draft.topology(), user).unwrap_or(0)), user: user.into() };
    draft.set_parameter(&key(user), Some(serde_json::to_value(deletion).expect("it is plain data")));
}

pub fn forget(draft: &mut Draft<'_>, user: &str) {
    draft.set_parameter(&key(user), None);
}

/// In seconds since 1970.
pub fn deleted_at(topology: &Topology, user: &str) -> Option<u64> {
    Some(Deletion::deserialize(topology.parameter(&key(user))?).ok()?.at)
}

/// Certificates are dated in whole seconds, so one that is made for a new user must not fall in that of the deletion.
pub fn wait_for_next_second(topology: &Topology, user: &str) {
    let now = wall_time();
    if deleted_at(topology, user) == Some(now.as_secs()) {
        std::thread::sleep(Timestamp::EPOCH + Duration::from_secs(now.as_secs() + 1) - now);
    }
}

/// Records the deletions that stored data shows only by a certificate whose user is gone. It must come before a start
/// adds any user.
pub fn record_missing(shard: &Shard, dir: &Path, has_made_admin: bool, now: Timestamp) -> Result<()> {
    let topology = shard.topology();
    let valid = register::entries(&topology).filter(|entry| entry.revoked_at.is_none());
    let mut users: BTreeSet<String> = valid.filter_map(|entry| entry.user).collect();
    if has_made_admin && deleted_at(&topology, ADMIN).is_none() {
        users.insert(ADMIN.into());
    }
    users.retain(|user| topology.user(user).is_none());
    shard.edit(now, |draft| {
        users.iter().for_each(|user| record(draft, user, dir));
        Ok(())
    })?;
    register::discard_revoked_admin(&shard.topology(), dir)
}

fn key(user: &str) -> String {
    format!("{PREFIX}{user}")
}
