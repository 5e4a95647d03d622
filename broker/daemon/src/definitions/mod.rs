//! Definitions files, in the format that RabbitMQ exports.
//!
//! A file adds to what the broker has, and replaces the users, permissions and policies that it names. It applies
//! whole or not at all, and every reason for a refusal is given at once.

mod export;
mod format;
mod import;
mod parse;

use std::fmt::{Display, Write};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use pillarbox_control::api::MAX_DEFINITIONS_LENGTH;
use pillarbox_control::{Escaped, Secret};
use pillarbox_core::{
    BindingSpec, Broker, ExchangeSpec, Name, ParameterKey, Password, Permissions, Plugin, Policy, QueueSpec, Ticket,
    Timestamp, TopicPermissions, VhostSpec,
};

pub use self::export::export;
pub(crate) use self::import::{Mode, import};
pub use self::parse::parse;

/// What a file asks for.
#[derive(Debug, Default)]
pub struct Definitions {
    vhosts: Vec<VhostSpec>,
    users: Vec<UserSpec>,
    permissions: Vec<Grant<Permissions>>,
    /// Each is for the exchange that is named beside it.
    topic_permissions: Vec<Grant<(Name, TopicPermissions)>>,
    policies: Vec<(Name, Policy)>,
    plugins: Vec<Arc<Plugin>>,
    exchanges: Vec<(Name, ExchangeSpec)>,
    queues: Vec<(Name, QueueSpec)>,
    bindings: Vec<(Name, BindingSpec)>,
    parameters: Vec<(ParameterKey, serde_json::Value)>,
    /// What no broker of this version could honour. An import adds what this one cannot.
    problems: Remarks,
    skipped: Remarks,
}

#[derive(Debug)]
struct UserSpec {
    name: Name,
    password: GivenPassword,
    tags: Vec<String>,
}

#[derive(Debug)]
enum GivenPassword {
    Plain(Secret),
    Hashed(Password),
}

#[derive(Debug)]
struct Grant<T> {
    user: Name,
    vhost: Name,
    rights: T,
}

/// Reads a file, and fails if it holds anything that cannot be honoured.
pub fn load(path: &Path) -> anyhow::Result<Definitions> {
    let read = || {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path);
        file.and_then(|file| file.take(MAX_DEFINITIONS_LENGTH + 1).read_to_end(&mut bytes))
            .context("cannot read it")?;
        let limit = MAX_DEFINITIONS_LENGTH;
        ensure!(bytes.len() as u64 <= limit, "it is longer than the limit of {limit} bytes");
        let definitions = parse(str::from_utf8(&bytes).context("it is not UTF-8 text")?);
        if definitions.problems.is_empty() { Ok(definitions) } else { Err(refusal(&definitions.problems)) }
    };
    read().with_context(|| Escaped(path.display()).to_string())
}

/// Applies definitions at start. It writes nothing to the journal if the broker already has them.
pub fn apply(broker: &Broker, definitions: &Definitions, now: Timestamp) -> anyhow::Result<Ticket> {
    for skipped in definitions.skipped() {
        tracing::warn!("definitions: skipped {}", Escaped(skipped));
    }
    import(broker, definitions, Mode::Apply, now).map_err(|problems| refusal(&problems))
}

impl Definitions {
    /// Such as `2 users, 1 queue`.
    pub fn summary(&self) -> String {
        let counts = [
            (self.vhosts.len(), "vhost", "vhosts"),
            (self.users.len(), "user", "users"),
            (self.permissions.len(), "permission", "permissions"),
            (self.topic_permissions.len(), "topic permission", "topic permissions"),
            (self.policies.len(), "policy", "policies"),
            (self.plugins.len(), "plug-in", "plug-ins"),
            (self.exchanges.len(), "exchange", "exchanges"),
            (self.queues.len(), "queue", "queues"),
            (self.bindings.len(), "binding", "bindings"),
            (self.parameters.len(), "parameter", "parameters"),
        ];
        let present = counts.into_iter().filter(|(count, ..)| *count > 0);
        let parts: Vec<_> = present.map(|(n, one, many)| format!("{n} {}", if n == 1 { one } else { many })).collect();
        if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
    }

    pub fn problems(&self) -> Vec<String> {
        self.problems.lines()
    }

    pub fn skipped(&self) -> Vec<String> {
        self.skipped.lines()
    }
}

/// Sentences about a file. Past a limit they are only counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Remarks {
    kept: Vec<String>,
    more: usize,
}

impl Remarks {
    const MOST: usize = 1000;
    /// In characters. A remark may quote a value of any length.
    const LONGEST: usize = 1000;

    fn add(&mut self, subject: impl Display, remark: impl Display) {
        if self.kept.len() < Self::MOST {
            self.kept.push(format!("{subject}: {remark}").chars().take(Self::LONGEST).collect());
        } else {
            self.more += 1;
        }
    }

    fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn lines(&self) -> Vec<String> {
        self.kept.iter().cloned().chain((self.more > 0).then(|| format!("and {} more", self.more))).collect()
    }
}

fn refusal(problems: &Remarks) -> anyhow::Error {
    let mut text = String::from("the definitions cannot be applied:");
    for problem in problems.lines() {
        let _ = write!(text, "\n  {}", Escaped(problem));
    }
    anyhow!(text)
}

/// How a remark names something in a vhost.
fn subject(kind: &str, name: &str, vhost: &str) -> String {
    format!("{kind} '{name}' in vhost '{vhost}'")
}

fn parameter_subject(key: &ParameterKey) -> String {
    subject(&format!("{} parameter", key.component), &key.name, &key.vhost)
}

#[cfg(test)]
mod tests;
