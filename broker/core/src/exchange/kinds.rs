//! The exchange types, and the arguments that each takes.

use std::sync::Arc;

use pillarbox_collections::Map;
use pillarbox_message::{Name, Value};

use super::custom::Custom;
use super::direct::Direct;
use super::fanout::Fanout;
use super::glob::Glob;
use super::headers::Headers;
use super::matcher::Matcher;
use super::spread::{HASH_HEADER, HASH_PROPERTY, Spread};
use super::topic::Topic;
use super::{Exchange, ExchangeSpec, Plugin};
use crate::ledger::Retains;

pub(crate) type Plugins = Map<Name, Arc<Plugin>>;

const DELAYED: &str = "x-delayed-message";
const DELAYED_TYPE: &str = "x-delayed-type";
const LAST_VALUE: &str = "x-last-value";
/// RabbitMQ's name for a last-value exchange that routes as `direct`.
const LVC: &str = "x-lvc";
const LAST_VALUE_TYPE: &str = "x-last-value-type";
const TRAILING_WILDCARD: &str = "x-trailing-wildcard";

/// The types that send a message to every binding that it matches.
const MATCHING: [&str; 5] = ["direct", "fanout", "headers", "topic", "x-glob"];
/// Those that send it to one.
const SPREADING: [&str; 4] = ["x-consistent-hash", "x-modulus-hash", "x-random", "x-local-random"];
const RETAINING: [&str; 3] = [DELAYED, LAST_VALUE, LVC];

/// The arguments that must agree when an exchange is declared again, besides those of its ledger.
pub(crate) const ARGUMENTS: [&str; 6] =
    [Exchange::ALTERNATE, DELAYED_TYPE, LAST_VALUE_TYPE, TRAILING_WILDCARD, HASH_HEADER, HASH_PROPERTY];

pub(crate) fn is_built_in(kind: &str) -> bool {
    MATCHING.contains(&kind) || SPREADING.contains(&kind) || RETAINING.contains(&kind)
}

impl ExchangeSpec {
    /// The type that matches bindings. It differs from `kind` for a delayed or a last-value exchange.
    pub fn routing_type(&self) -> &str {
        let given = |name| self.arguments.get(name).map(|value| value.as_str().unwrap_or_default());
        match &*self.kind {
            DELAYED => given(DELAYED_TYPE).unwrap_or_default(),
            LAST_VALUE => given(LAST_VALUE_TYPE).unwrap_or("topic"),
            LVC => given(LAST_VALUE_TYPE).unwrap_or("direct"),
            other => other,
        }
    }

    /// Whether its bindings share its messages out.
    pub fn spreads(&self) -> bool {
        SPREADING.contains(&self.routing_type())
    }

    /// Whether every vhost has an exchange of this name.
    pub fn is_standard_name(name: &str) -> bool {
        super::STANDARD.iter().any(|(own, _)| *own == name)
    }

    pub(crate) fn retains(&self) -> Retains {
        match &*self.kind {
            DELAYED => Retains::Delays,
            LAST_VALUE | LVC => Retains::LastValues,
            _ => Retains::Nothing,
        }
    }

    /// What every key that a binding with this pattern matches starts with.
    pub(crate) fn fixed_start<'p>(&self, pattern: &'p [u8]) -> &'p [u8] {
        let before = |wildcards: &[u8]| pattern.split(|byte| wildcards.contains(byte)).next().unwrap_or_default();
        match self.routing_type() {
            "direct" => pattern,
            "x-glob" => before(b"*"),
            // `a.#` matches `a`.
            "topic" => before(b"*#>").strip_suffix(b".").unwrap_or(before(b"*#>")),
            _ => &[],
        }
    }

    /// A matcher with no bindings.
    pub(crate) fn matcher(&self, plugins: &Plugins) -> Result<Box<dyn Matcher>, String> {
        let routing = self.routing_type();
        if self.retains() == Retains::LastValues && !MATCHING.contains(&routing) {
            return Err(format!("'{LAST_VALUE_TYPE}' must be one of {}", MATCHING.join(", ")));
        }
        let has_trailing_wildcard = match self.arguments.get(TRAILING_WILDCARD) {
            None | Some(Value::Bool(false)) => false,
            Some(Value::Bool(true)) if routing == "topic" => true,
            Some(_) => return Err(format!("'{TRAILING_WILDCARD}' must be true or false, on a topic exchange")),
        };
        Ok(match routing {
            "direct" => Box::new(Direct::default()),
            "fanout" => Box::new(Fanout::default()),
            "headers" => Box::new(Headers::default()),
            "topic" => Box::new(Topic::new(has_trailing_wildcard)),
            "x-glob" => Box::new(Glob::default()),
            "x-consistent-hash" => Box::new(Spread::hashed(&self.arguments)?),
            "x-modulus-hash" => Box::new(Spread::evenly_hashed()),
            // Every queue is local.
            "x-random" | "x-local-random" => Box::new(Spread::random()),
            other => match plugins.get(other) {
                Some(plugin) => Box::new(Custom::new(plugin.clone())),
                None if self.retains() == Retains::Delays => {
                    return Err(format!("type '{DELAYED}' needs '{DELAYED_TYPE}' to name the type that it routes as"));
                }
                None => return Err(format!("unknown exchange type '{other}'")),
            },
        })
    }
}
