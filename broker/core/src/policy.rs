//! Policies: settings that reach queues and exchanges by name, and can change while they run.

use pillarbox_auth::Pattern;
use pillarbox_message::{Name, Table};
use serde::{Deserialize, Serialize};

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
