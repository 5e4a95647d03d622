//! Policies: settings that reach queues and exchanges by name, and can change while they run.

use serde::{Deserialize, Serialize};

use crate::error::refusal;
use crate::queue::Settings;
use crate::{Error, Name, Pattern, Table};

/// The serde form is part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub name: Name,
    pub pattern: Pattern,
    pub apply_to: PolicyTarget,
    /// Only the matching policy with the highest priority applies.
    pub priority: i64,
    /// Keys are those of the arguments, without `x-`.
    pub definition: Table,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PolicyTarget {
    #[default]
    All,
    Exchanges,
    Queues,
    ClassicQueues,
    QuorumQueues,
}

impl Policy {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let invalid = |why| refusal!(Precondition, "invalid policy '{}': {why}", self.name);
        if self.definition.is_empty() {
            return Err(invalid("its definition is empty".into()));
        }
        for (key, value) in &self.definition.0 {
            match &*key.lossy() {
                key @ ("alternate-exchange"
                | "federation-upstream"
                | "federation-upstream-set"
                | "federation-upstream-pattern") => match value.as_str() {
                    Some(pattern) if key.ends_with("-pattern") => drop(Pattern::new(pattern)?),
                    Some(name) if name.len() <= 255 => {}
                    _ => return Err(invalid(format!("'{key}' must be a string of at most 255 bytes"))),
                },
                key => Settings::check_policy_key(key, value).map_err(|why| invalid(format!("'{key}' {why}")))?,
            }
        }
        Ok(())
    }

    /// `kind` is `Exchanges`, `ClassicQueues` or `QuorumQueues`.
    pub(crate) fn applies_to(&self, kind: PolicyTarget, name: &str) -> bool {
        let covers_kind = match self.apply_to {
            PolicyTarget::All => true,
            PolicyTarget::Queues => kind != PolicyTarget::Exchanges,
            exact => exact == kind,
        };
        // Unlike a permission, a policy with an empty pattern matches every name.
        covers_kind && (self.pattern.as_str().is_empty() || self.pattern.matches(name))
    }
}
