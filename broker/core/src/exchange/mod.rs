//! Exchanges and bindings. Each exchange type is one file that implements [`Matcher`].

mod direct;
mod fanout;
mod glob;
mod headers;
mod topic;

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::error::refusal;
use crate::topology::map::SmallMap;
use crate::{Error, Name, Policy, Queue, Table, Text};

/// The exchange of the text protocol, which every vhost has.
pub const TEXT_EXCHANGE: &str = "pillarbox.text";

/// The exchanges that every vhost starts with, and their types. The first is the default exchange.
pub(crate) const STANDARD: [(&str, &str); 7] = [
    ("", "direct"),
    ("amq.direct", "direct"),
    ("amq.fanout", "fanout"),
    ("amq.topic", "topic"),
    ("amq.headers", "headers"),
    ("amq.match", "headers"),
    (TEXT_EXCHANGE, "x-glob"),
];

fn matcher_for(kind: &str) -> Option<Box<dyn Matcher>> {
    Some(match kind {
        "direct" => Box::new(direct::Direct::default()),
        "fanout" => Box::new(fanout::Fanout::default()),
        "topic" => Box::new(topic::Topic::default()),
        "headers" => Box::new(headers::Headers::default()),
        "x-glob" => Box::new(glob::Glob::default()),
        _ => return None,
    })
}

/// Finds the bindings that a message matches.
///
/// A matcher is part of a snapshot. It is cloned before each change, so it must share structure with its clones.
pub(crate) trait Matcher: CloneMatcher + Send + Sync {
    /// Adds a binding that it does not have, or says what is wrong with it.
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String>;

    fn unbind(&mut self, binding: &Arc<Binding>);

    /// Adds the matching bindings to `found`; repeats do no harm.
    fn route<'a>(&'a self, key: &[u8], headers: &Table, found: &mut Found<'a>);

    /// Headers are decoded only for a matcher that reads them, and its results are not cached.
    fn reads_headers(&self) -> bool {
        false
    }
}

pub(crate) trait CloneMatcher {
    fn clone_matcher(&self) -> Box<dyn Matcher>;
}

impl<T: Matcher + Clone + 'static> CloneMatcher for T {
    fn clone_matcher(&self) -> Box<dyn Matcher> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Matcher> {
    fn clone(&self) -> Self {
        (**self).clone_matcher()
    }
}

pub(crate) type Found<'a> = SmallVec<[&'a Binding; 8]>;
pub(crate) type BindingSet = SmallMap<Arc<Binding>, ()>;

impl BindingSet {
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.keys().map(|binding| &**binding)
    }
}

/// What a client declares. The serde form is part of the stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExchangeSpec {
    pub name: Name,
    pub kind: String,
    pub durable: bool,
    pub auto_delete: bool,
    pub internal: bool,
    pub arguments: Table,
}

#[derive(Clone)]
pub struct Exchange {
    fixed: Arc<Fixed>,
    pub(crate) policy: Option<Arc<Policy>>,
    pub(crate) bindings: BindingSet,
    pub(crate) matcher: Box<dyn Matcher>,
}

/// What every snapshot of one exchange shares.
struct Fixed {
    id: u64,
    spec: ExchangeSpec,
    received: AtomicU64,
    routed: AtomicU64,
}

impl Exchange {
    pub(crate) const ALTERNATE: &str = "alternate-exchange";

    pub(crate) fn new(id: u64, spec: ExchangeSpec, policy: Option<Arc<Policy>>) -> Result<Self, Error> {
        let matcher = matcher_for(&spec.kind);
        let matcher = matcher.ok_or_else(|| refusal!(Precondition, "unknown exchange type '{}'", spec.kind))?;
        if spec.arguments.get(Self::ALTERNATE).is_some_and(|name| name.as_str().is_none()) {
            let (argument, name) = (Self::ALTERNATE, &spec.name);
            return Err(refusal!(Precondition, "invalid arg '{argument}' for exchange '{name}': must be a string"));
        }
        let fixed = Arc::new(Fixed { id, spec, received: 0.into(), routed: 0.into() });
        Ok(Self { fixed, policy, bindings: BindingSet::default(), matcher })
    }

    /// Stays the same across restarts, if the exchange is durable.
    pub fn id(&self) -> u64 {
        self.fixed.id
    }

    pub fn spec(&self) -> &ExchangeSpec {
        &self.fixed.spec
    }

    pub fn name(&self) -> &Name {
        &self.fixed.spec.name
    }

    pub fn policy(&self) -> Option<&Policy> {
        self.policy.as_deref()
    }

    /// Whether every vhost has this exchange.
    pub fn is_standard(&self) -> bool {
        STANDARD.iter().any(|(name, _)| **self.name() == **name)
    }

    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.bindings()
    }

    pub fn binding_count(&self) -> usize {
        self.bindings.len()
    }

    /// Messages that clients published here, and the copies of them that went to queues.
    pub fn traffic(&self) -> (u64, u64) {
        (self.fixed.received.load(Relaxed), self.fixed.routed.load(Relaxed))
    }

    pub(crate) fn add_traffic(&self, received: u64, routed: u64) {
        self.fixed.received.fetch_add(received, Relaxed);
        self.fixed.routed.fetch_add(routed, Relaxed);
    }

    pub(crate) fn alternate(&self) -> Option<&str> {
        let from_policy = || self.policy.as_ref()?.definition.get(Self::ALTERNATE);
        self.spec().arguments.get(Self::ALTERNATE).or_else(from_policy)?.as_str()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    Queue(Name),
    Exchange(Name),
}

/// Two bindings are the same if their source, destination, key and arguments are.
pub struct Binding {
    pub source: Name,
    pub destination: Destination,
    pub key: Text,
    /// Sorted by name.
    pub arguments: Table,
    /// Saves routing a look-up when the destination is a queue.
    pub(crate) queue: Option<Arc<Queue>>,
    /// Names the binding in the journal, if both its ends are durable.
    pub(crate) stored_as: Option<u64>,
}

impl Binding {
    fn identity(&self) -> impl Eq + Hash {
        (&self.key, &self.destination, &self.source, &self.arguments)
    }
}

impl PartialEq for Binding {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Binding {}

impl Hash for Binding {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

#[cfg(test)]
pub(crate) mod tests;
