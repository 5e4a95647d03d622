//! A hash map whose clones share structure, for the indexes that every message consults.
//!
//! Among a million keys, finding one waits for memory about once. In `imbl`'s map it waits four or five times, as each
//! node has a header to read first, and the leaves are small. Here a branch is a plain array, and a leaf is a table of
//! up to 96 entries with linear probing.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use crate::cpu_cache::preload;

const BRANCH_BITS: u32 = 5;
/// A full leaf of this size becomes a branch. A change to a shared map copies one leaf.
const MAX_SLOTS: usize = 128;
/// Branches use a hash's bits below this one, and leaves the rest.
const SLOT_SHIFT: u32 = 40;

#[derive(Clone)]
pub struct ShallowMap<K, V, S = ahash::RandomState> {
    root: Node<K, V>,
    len: usize,
    hasher: S,
}

#[derive(Clone)]
enum Node<K, V> {
    Branch(Arc<[Node<K, V>; 1 << BRANCH_BITS]>),
    /// It has no slots, or a power of two of which a quarter are free.
    Leaf {
        slots: Arc<[Option<Entry<K, V>>]>,
        count: usize,
    },
}

#[derive(Clone)]
struct Entry<K, V> {
    hash: u64,
    key: K,
    value: V,
}

/// A look-up that has only begun. [`fetch_together`] takes many to their end.
pub struct Probe<'a, K, V> {
    hash: u64,
    node: &'a Node<K, V>,
}

impl<K, V, S: Default> Default for ShallowMap<K, V, S> {
    fn default() -> Self {
        Self { root: Node::default(), len: 0, hasher: S::default() }
    }
}

impl<K, V> Default for Node<K, V> {
    fn default() -> Self {
        Self::Leaf { slots: Arc::default(), count: 0 }
    }
}

impl<K: Clone + Eq + Hash, V: Clone, S: BuildHasher> ShallowMap<K, V, S> {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        let (hash, mut node, mut shift) = (self.hasher.hash_one(key), &self.root, 0);
        loop {
            match node {
                Node::Branch(children) => (node, shift) = (&children[child(hash, shift)], shift + BRANCH_BITS),
                Node::Leaf { slots, .. } => return Some(&slots[find(slots, hash, key)?].as_ref()?.value),
            }
        }
    }

    #[inline]
    pub fn probe<Q: Hash + ?Sized>(&self, key: &Q) -> Probe<'_, K, V>
    where
        K: Borrow<Q>,
    {
        Probe { hash: self.hasher.hash_one(key), node: &self.root }
    }

    pub fn get_mut<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let (hash, mut node, mut shift) = (self.hasher.hash_one(key), &mut self.root, 0);
        loop {
            match node {
                Node::Branch(children) => {
                    (node, shift) = (&mut Arc::make_mut(children)[child(hash, shift)], shift + BRANCH_BITS)
                }
                Node::Leaf { slots, .. } => {
                    let at = find(slots, hash, key)?;
                    return Some(&mut Arc::make_mut(slots)[at].as_mut()?.value);
                }
            }
        }
    }

    /// The key must be new.
    pub fn insert(&mut self, key: K, value: V) {
        self.root.insert(Entry { hash: self.hasher.hash_one(&key), key, value }, 0);
        self.len += 1;
    }

    /// Returns the key that was in the map.
    pub fn remove<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<K>
    where
        K: Borrow<Q>,
    {
        let removed = self.root.remove(self.hasher.hash_one(key), key, 0)?;
        self.len -= 1;
        Some(removed.key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        let mut unvisited = vec![&self.root];
        let leaves = std::iter::from_fn(move || {
            loop {
                match unvisited.pop()? {
                    Node::Branch(children) => unvisited.extend(children.iter()),
                    Node::Leaf { slots, .. } => return Some(slots.iter().flatten()),
                }
            }
        });
        leaves.flatten().map(|entry| (&entry.key, &entry.value))
    }
}

impl<K: Clone + Eq, V: Clone> Node<K, V> {
    fn insert(&mut self, entry: Entry<K, V>, shift: u32) {
        match self {
            Self::Branch(children) => {
                Arc::make_mut(children)[child(entry.hash, shift)].insert(entry, shift + BRANCH_BITS)
            }
            Self::Leaf { slots, count } if *count < slots.len() / 4 * 3 => {
                let free = slot_order(entry.hash, slots.len()).find(|&at| slots[at].is_none());
                Arc::make_mut(slots)[free.expect("a quarter of the slots are free")] = Some(entry);
                *count += 1;
            }
            Self::Leaf { slots, .. } => {
                let larger = match slots.len() >= MAX_SLOTS && shift < SLOT_SHIFT {
                    true => Self::Branch(Arc::default()),
                    false => Self::leaf((slots.len() * 2).max(4)),
                };
                self.move_into(larger, shift);
                self.insert(entry, shift);
            }
        }
    }

    fn remove<Q: Eq + ?Sized>(&mut self, hash: u64, key: &Q, shift: u32) -> Option<Entry<K, V>>
    where
        K: Borrow<Q>,
    {
        match self {
            Self::Branch(children) => {
                let removed = Arc::make_mut(children)[child(hash, shift)].remove(hash, key, shift + BRANCH_BITS);
                if children.iter().all(|child| matches!(child, Self::Leaf { count: 0, .. })) {
                    *self = Self::default();
                }
                removed
            }
            Self::Leaf { slots, count } => {
                let at = find(slots, hash, key)?;
                let removed = take_and_close_gap(Arc::make_mut(slots), at);
                *count -= 1;
                if *count <= slots.len() / 8 {
                    let smaller = Self::leaf(if *count == 0 { 0 } else { slots.len() / 2 });
                    self.move_into(smaller, shift);
                }
                removed
            }
        }
    }

    fn leaf(slots: usize) -> Self {
        Self::Leaf { slots: vec![None; slots].into(), count: 0 }
    }

    /// Replaces a leaf.
    fn move_into(&mut self, empty: Self, shift: u32) {
        if let Self::Leaf { mut slots, .. } = std::mem::replace(self, empty) {
            Arc::make_mut(&mut slots).iter_mut().filter_map(Option::take).for_each(|entry| self.insert(entry, shift));
        }
    }
}

/// Takes all the probes down one level at a time, so that they wait for memory together.
///
/// Only hashes are compared, so what is found is fit only to be preloaded in its turn.
#[inline]
pub fn fetch_together<'a, K, V>(probes: &mut [Probe<'a, K, V>]) -> impl Iterator<Item = (&'a K, &'a V)> {
    let (mut shift, mut went_down) = (0, true);
    while std::mem::take(&mut went_down) {
        for Probe { hash, node } in probes.iter_mut() {
            match node {
                Node::Branch(children) => {
                    (*node, went_down) = (&children[child(*hash, shift)], true);
                    preload(*node);
                }
                Node::Leaf { slots, .. } => slot_order(*hash, slots.len()).take(2).for_each(|at| preload(&slots[at])),
            }
        }
        shift += BRANCH_BITS;
    }
    probes.iter().filter_map(|&Probe { hash, node }| {
        let Node::Leaf { slots, .. } = node else { return None };
        let mut run = slot_order(hash, slots.len()).map_while(|at| slots[at].as_ref());
        run.find(|entry| entry.hash == hash).map(|entry| (&entry.key, &entry.value))
    })
}

#[inline]
fn child(hash: u64, shift: u32) -> usize {
    (hash >> shift) as usize % (1 << BRANCH_BITS)
}

/// Every slot of a leaf, from the one in which this hash belongs.
#[inline]
fn slot_order(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| ((hash >> SLOT_SHIFT) as usize + step) & (slots - 1))
}

#[inline]
fn find<K: Borrow<Q>, V, Q: Eq + ?Sized>(slots: &[Option<Entry<K, V>>], hash: u64, key: &Q) -> Option<usize> {
    let mut run = slot_order(hash, slots.len()).map_while(|at| Some((at, slots[at].as_ref()?)));
    run.find(|(_, entry)| entry.hash == hash && entry.key.borrow() == key).map(|(at, _)| at)
}

/// A search ends at a free slot, so each later entry whose search would cross the gap moves into it.
fn take_and_close_gap<K, V>(slots: &mut [Option<Entry<K, V>>], mut gap: usize) -> Option<Entry<K, V>> {
    let (taken, mask) = (slots[gap].take(), slots.len() - 1);
    let mut at = (gap + 1) & mask;
    while let Some(entry) = &slots[at] {
        let home = (entry.hash >> SLOT_SHIFT) as usize;
        if at.wrapping_sub(home) & mask >= at.wrapping_sub(gap) & mask {
            slots.swap(gap, at);
            gap = at;
        }
        at = (at + 1) & mask;
    }
    taken
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::hash::{BuildHasherDefault, DefaultHasher, Hasher};

    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Keeps only the bits of `MASK`, so that keys collide.
    #[derive(Default)]
    struct Masked<const MASK: u64>(DefaultHasher);

    impl<const MASK: u64> Hasher for Masked<MASK> {
        fn write(&mut self, bytes: &[u8]) {
            self.0.write(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.finish() & MASK
        }
    }

    fn acts_as_a_map_and_leaves_its_clones_alone<const MASK: u64>(keys: u32) {
        let mut random = StdRng::seed_from_u64(MASK);
        let mut map = ShallowMap::<u32, u32, BuildHasherDefault<Masked<MASK>>>::default();
        let (mut model, mut snapshots) = (BTreeMap::new(), Vec::new());
        // It grows, shrinks and grows again.
        for (step, phase) in (0..9 * keys).map(|step| (step, step / (3 * keys))) {
            let (key, writes) = (random.random_range(0..keys), random.random_bool(if phase == 1 { 0.02 } else { 0.9 }));
            assert_eq!(map.get(&key), model.get(&key));
            if !writes {
                assert_eq!(map.remove(&key), model.remove(&key).map(|_| key));
            } else if model.insert(key, step).is_some() {
                *map.get_mut(&key).unwrap() = step;
            } else {
                assert_eq!(map.get_mut(&key), None);
                map.insert(key, step);
            }
            if step % (keys / 2) == 0 {
                snapshots.push((map.clone(), model.clone()));
            }
        }
        for (map, model) in &snapshots {
            assert_eq!((map.len(), map.iter().count()), (model.len(), model.len()));
            assert!(map.iter().all(|(key, value)| model[key] == *value && map.get(key) == Some(value)));
            let mut probes = Vec::from_iter(model.keys().map(|key| map.probe(key)));
            let fetched = Vec::from_iter(fetch_together(&mut probes));
            assert!(fetched.len() == model.len() && (MASK != u64::MAX || fetched.into_iter().eq(model)));
        }
        model.keys().for_each(|key| assert_eq!(map.remove(key), Some(*key)));
        assert!(matches!(map.root, Node::Leaf { slots, .. } if slots.is_empty()), "an empty map keeps memory");
    }

    #[test]
    fn with_a_good_hash() {
        acts_as_a_map_and_leaves_its_clones_alone::<{ u64::MAX }>(8000);
    }

    #[test]
    fn with_a_hash_that_collides_in_branches_or_in_slots_or_in_both() {
        acts_as_a_map_and_leaves_its_clones_alone::<{ u64::MAX << SLOT_SHIFT }>(500);
        acts_as_a_map_and_leaves_its_clones_alone::<{ 0x7c << SLOT_SHIFT | 1 }>(500);
        acts_as_a_map_and_leaves_its_clones_alone::<0>(300);
    }
}
