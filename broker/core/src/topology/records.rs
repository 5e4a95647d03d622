//! Definitions as the journal holds them: a key, and JSON. `docs/operate/storage.md` describes the form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{BindingSpec, Draft, VhostSpec};
use crate::error::refusal;
use crate::{Change, Error, ExchangeSpec, Name, Plugin, Policy, QueueSpec, User};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Vhost { id: u64, spec: VhostSpec },
    User(User),
    Parameter { name: Name, value: serde_json::Value },
    Plugin { name: Name, module: String },
    Policy { vhost: Name, policy: Policy },
    Exchange { id: u64, vhost: Name, spec: ExchangeSpec },
    Queue { id: u64, vhost: Name, spec: QueueSpec },
    Binding { id: u64, vhost: Name, spec: BindingSpec },
}

/// Each kind needs only those before it.
const REPLAY_ORDER: &[&str] =
    &["vhost/", "user/", "parameter/", "plugin/", "policy/", "exchange/", "queue/", "binding/"];

pub(super) fn key(kind: &str, name: impl std::fmt::Display) -> String {
    format!("{kind}/{name}")
}

/// The length keeps a slash in the vhost's name from being ambiguous.
pub(super) fn policy_key(vhost: &str, name: &str) -> String {
    key("policy", format_args!("{}/{vhost}/{name}", vhost.len()))
}

impl Record {
    pub fn key(&self) -> String {
        match self {
            Self::Vhost { id, .. } => key("vhost", id),
            Self::User(user) => key("user", &user.name),
            Self::Parameter { name, .. } => key("parameter", name),
            Self::Plugin { name, .. } => key("plugin", name),
            Self::Policy { vhost, policy } => policy_key(vhost, &policy.name),
            Self::Exchange { id, .. } => key("exchange", id),
            Self::Queue { id, .. } => key("queue", id),
            Self::Binding { id, .. } => key("binding", id),
        }
    }

    pub fn to_change(&self) -> Change {
        let value = serde_json::to_vec(self).expect("every map in a record has strings for keys");
        Change::Define { key: self.key(), value }
    }
}

impl Draft<'_> {
    pub(crate) fn replay(&mut self, stored: &BTreeMap<String, Vec<u8>>) -> Result<(), Error> {
        self.replaying = true;
        let rank = |key: &str| REPLAY_ORDER.iter().position(|kind| key.starts_with(kind));
        let mut ordered: Vec<_> = stored.iter().collect();
        ordered.sort_by_cached_key(|(key, _)| rank(key));
        for (key, value) in ordered {
            let record = serde_json::from_slice(value).map_err(|error| error.to_string());
            let applied = record.and_then(|record| self.restore(record).map_err(|error| error.text));
            applied.map_err(|why| refusal!(Unavailable, "cannot restore the stored definition '{key}': {why}"))?;
        }
        Ok(())
    }

    fn restore(&mut self, record: Record) -> Result<(), Error> {
        match record {
            Record::Vhost { id, spec } => self.create_vhost(spec, Some(id)),
            Record::User(user) => self.put_user(user),
            Record::Parameter { name, value } => {
                self.set_parameter(&name, Some(value));
                Ok(())
            }
            Record::Plugin { name, module } => self.put_plugin(Plugin::from_base64(&name, &module)?.into()),
            Record::Policy { vhost, policy } => self.put_policy(&vhost, policy),
            Record::Exchange { id, vhost, spec } => self.create_exchange(&vhost, spec, Some(id)),
            Record::Queue { id, vhost, spec } => self.create_queue(&vhost, spec, None, Some(id)).map(drop),
            Record::Binding { id, vhost, spec } => self.create_binding(&vhost, spec, Some(id)),
        }
    }
}
