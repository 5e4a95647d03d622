//! Finding, among many selectors, the few that a message could match.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use pillarbox_collections::{SmallMap, fetch_together};

use super::evaluate::literal;
use super::{Comparison, Field, MessageView, Node, NodeId, Property, Scalar, Selector};

/// With more header names than this in an index, it is quicker to go through a message's own.
const FEW_NAMES: usize = 4;

static HASHER: LazyLock<ahash::RandomState> = LazyLock::new(ahash::RandomState::new);

/// Selectors, each under a name of the caller's. Clones share structure, so it can be part of a snapshot.
///
/// A selector that needs some field to equal a literal is run only for messages in which it does.
#[derive(Clone)]
pub struct SelectorIndex<T>(pub(super) FieldIndex<T, Selector>);

impl<T> Default for SelectorIndex<T> {
    fn default() -> Self {
        Self(FieldIndex::default())
    }
}

impl<T: Clone + Eq + Hash> SelectorIndex<T> {
    /// `name` must be new.
    pub fn insert(&mut self, selector: &Selector, name: T) {
        self.0.insert(&selector.requirements(), name, selector.clone());
    }

    pub fn remove(&mut self, selector: &Selector, name: &T) {
        self.0.remove(&selector.requirements(), name);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Shows the name of each selector that the message matches, once.
    #[inline]
    pub fn matching<'a>(&'a self, message: &MessageView<'_>, see: impl FnMut(&'a T)) {
        self.matching_preloaded(message, |_| {}, see);
    }

    /// The same, and `preload` is told of a name before its selector runs.
    #[inline]
    pub fn matching_preloaded<'a>(
        &'a self,
        message: &MessageView<'_>,
        preload: impl Fn(&T),
        mut see: impl FnMut(&'a T),
    ) {
        self.0.candidates(message, |name, selector| {
            preload(name);
            selector.preload();
            if selector.matches(message) {
                see(name);
            }
        });
    }

    /// Preloads the selectors that these messages will meet, and tells `preload` their names.
    pub fn preload(&self, messages: &[MessageView<'_>], preload: impl Fn(&T)) {
        self.0.preload(messages, |name, selector| {
            preload(name);
            selector.preload();
        });
    }
}

/// Something that must hold for an entry to match: a field has one of some values.
pub struct Requirement {
    field: Field,
    /// Each once.
    digests: Vec<u64>,
}

impl Requirement {
    pub fn new<'v>(field: &Field, values: impl IntoIterator<Item = Scalar<'v>>) -> Self {
        let digest = |value| match field {
            Field::Header(name) => digest(&name[..], value),
            Field::Property(which) => digest(which, value),
        };
        Self { field: field.clone(), digests: values.into_iter().map(digest).collect() }.without_repeats()
    }

    fn without_repeats(mut self) -> Self {
        self.digests.sort_unstable();
        self.digests.dedup();
        self
    }
}

/// Entries filed under a digest of one field's value. Values may share a digest, so the caller checks what it finds.
#[derive(Clone)]
pub struct FieldIndex<K, V> {
    filed: SmallMap<u64, SmallMap<K, V>>,
    /// Entries with no requirement, which every message meets.
    unfiled: SmallMap<K, V>,
    /// How many entries are filed under each field.
    headers: SmallMap<super::ShortBytes, usize>,
    properties: SmallMap<Property, usize>,
}

impl<K, V> Default for FieldIndex<K, V> {
    fn default() -> Self {
        let (filed, unfiled, headers, properties) = Default::default();
        Self { filed, unfiled, headers, properties }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> FieldIndex<K, V> {
    /// Files the entry under the requirement that the fewest others share: of `kind = 'trade' AND symbol = 'X'`, the
    /// symbol.
    pub fn insert(&mut self, requirements: &[Requirement], key: K, value: V) {
        let crowd = |own: &&Requirement| {
            own.digests.iter().map(|digest| 1 + self.filed.get(digest).map_or(0, SmallMap::len)).sum::<usize>()
        };
        let Some(chosen) = requirements.iter().min_by_key(crowd) else { return self.unfiled.insert(key, value) };
        for &digest in &chosen.digests {
            let entries = self.filed.get_or_default(digest);
            if entries.get(&key).is_none() {
                entries.insert(key.clone(), value.clone());
                self.count(&chosen.field, 1);
            }
        }
    }

    pub fn remove(&mut self, requirements: &[Requirement], key: &K) {
        if requirements.is_empty() {
            self.unfiled.remove(key);
        }
        for requirement in requirements {
            for digest in &requirement.digests {
                if self.filed.get(digest).is_some_and(|entries| entries.get(key).is_some()) {
                    self.filed.remove_within(digest, key);
                    self.count(&requirement.field, -1);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.filed.is_empty() && self.unfiled.is_empty()
    }

    /// It stops when the message's steps are spent.
    #[inline]
    pub fn candidates<'a>(&'a self, message: &MessageView<'_>, mut see: impl FnMut(&'a K, &'a V)) {
        let mut see = |key, value| {
            see(key, value);
            !message.steps.are_spent()
        };
        self.unfiled.all(&mut see);
        self.each_digest(message, |digest| _ = self.filed.get(&digest).map(|found| found.all(&mut see)));
    }

    /// Preloads the entries for these messages, and shows them to `preload` for what they point to.
    #[inline]
    pub fn preload(&self, messages: &[MessageView<'_>], preload: impl Fn(&K, &V)) {
        let mut probes = Vec::with_capacity(messages.len());
        for message in messages {
            self.each_digest(message, |digest| probes.extend(self.filed.probe(&digest)));
        }
        let entries = fetch_together(&mut probes).filter_map(|(_, found)| found.only());
        entries.for_each(|(key, value)| preload(key, value));
    }

    /// Shows each digest under which an entry for this message may be filed.
    #[inline(always)]
    fn each_digest(&self, message: &MessageView<'_>, mut see: impl FnMut(u64)) {
        self.properties.for_each(|which, _| see(digest(which, message.property(*which))));
        if self.headers.len() > FEW_NAMES {
            return message.each_header(|name, value| see(digest(name, value)));
        }
        self.headers.for_each(|name, _| {
            if let Some(value) = message.header(name) {
                see(digest(&name[..], value));
            }
        });
    }

    fn count(&mut self, field: &Field, change: isize) {
        fn adjust<F: Clone + Eq + Hash>(counts: &mut SmallMap<F, usize>, field: &F, change: isize) {
            let count = counts.get_or_default(field.clone());
            *count = count.saturating_add_signed(change);
            if *count == 0 {
                counts.remove(field);
            }
        }
        match field {
            Field::Header(name) => adjust(&mut self.headers, name, change),
            Field::Property(which) => adjust(&mut self.properties, which, change),
        }
    }
}

/// Equal values have equal digests, so every number counts as a float.
#[inline]
fn digest(field: &(impl Hash + ?Sized), value: Scalar<'_>) -> u64 {
    let mut hasher = HASHER.build_hasher();
    field.hash(&mut hasher);
    match value {
        Scalar::Bytes(bytes) => hasher.write(bytes),
        Scalar::Bool(flag) => hasher.write_u8(flag.into()),
        // Adding zero turns -0.0 into 0.0.
        other => hasher.write_u64(other.as_float().map_or(u64::MAX, |number| (number + 0.0).to_bits())),
    }
    hasher.finish()
}

/// What must hold for the node to be true. Any one of them will do to file it under.
pub(super) fn requirements(nodes: &[Node], id: NodeId) -> Vec<Requirement> {
    let node = |id: &NodeId| &nodes[usize::from(*id)];
    match node(&id) {
        Node::Compare(Comparison::Equal, left, right) => match (node(left), node(right)) {
            (Node::Field(field), other) | (other, Node::Field(field)) => {
                Vec::from_iter(literal(other).map(|value| Requirement::new(field, [value])))
            }
            _ => Vec::new(),
        },
        Node::In(operand, members) => match node(operand) {
            Node::Field(field) => vec![Requirement::new(field, members.iter().map(node).filter_map(literal))],
            _ => Vec::new(),
        },
        Node::And(operands) => operands.iter().flat_map(|&operand| requirements(nodes, operand)).collect(),
        Node::Or(operands) => {
            let common = operands.iter().map(|&operand| requirements(nodes, operand)).reduce(on_both_sides);
            common.unwrap_or_default().into_iter().map(Requirement::without_repeats).collect()
        }
        _ => Vec::new(),
    }
}

/// The fields that both sides of an `OR` constrain, each with the values of either.
fn on_both_sides(left: Vec<Requirement>, mut right: Vec<Requirement>) -> Vec<Requirement> {
    let widen = |mut own: Requirement| {
        let other = right.swap_remove(right.iter().position(|other| other.field == own.field)?);
        own.digests.extend(other.digests);
        Some(own)
    };
    left.into_iter().filter_map(widen).collect()
}
