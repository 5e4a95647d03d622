//! A map that costs little while it holds little.

use std::borrow::Borrow;
use std::hash::Hash;

use crate::shallow_map::{Probe, ShallowMap};

const FEW: usize = 8;

/// A list while it is short. Most maps in a trie hold one entry.
#[derive(Clone)]
pub enum SmallMap<K, V> {
    /// In place, which saves an allocation and a cache miss.
    One((K, V)),
    Few(Vec<(K, V)>),
    Many(Box<ShallowMap<K, V>>),
}

impl<K, V> Default for SmallMap<K, V> {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> SmallMap<K, V> {
    pub fn len(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Few(list) => list.len(),
            Self::Many(map) => map.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        match self {
            Self::One((own, value)) => (own.borrow() == key).then_some(value),
            Self::Few(list) => list.iter().find(|(own, _)| own.borrow() == key).map(|(_, value)| value),
            Self::Many(map) => map.get(key),
        }
    }

    /// `None` if the map is too small to be worth it.
    #[inline]
    pub fn probe<Q: Hash + ?Sized>(&self, key: &Q) -> Option<Probe<'_, K, V>>
    where
        K: Borrow<Q>,
    {
        if let Self::Many(map) = self { Some(map.probe(key)) } else { None }
    }

    /// The entry, if it lies in place.
    #[inline]
    pub fn only(&self) -> Option<&(K, V)> {
        if let Self::One(entry) = self { Some(entry) } else { None }
    }

    pub fn get_mut<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        match self {
            Self::One((own, value)) => (K::borrow(own) == key).then_some(value),
            Self::Few(list) => list.iter_mut().find(|(own, _)| own.borrow() == key).map(|(_, value)| value),
            Self::Many(map) => map.get_mut(key),
        }
    }

    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        if self.get(&key).is_none() {
            self.insert(key.clone(), V::default());
        }
        self.get_mut(&key).expect("the key was just inserted")
    }

    /// The key must be new.
    pub fn insert(&mut self, key: K, value: V) {
        debug_assert!(self.get(&key).is_none());
        match self {
            Self::Few(list) if list.is_empty() => *self = Self::One((key, value)),
            Self::One(first) => *self = Self::Few(vec![first.clone(), (key, value)]),
            Self::Few(list) if list.len() < FEW => {
                list.reserve_exact(1);
                list.push((key, value));
            }
            Self::Few(list) => {
                let mut map = Box::<ShallowMap<K, V>>::default();
                list.drain(..).chain([(key, value)]).for_each(|(key, value)| map.insert(key, value));
                *self = Self::Many(map);
            }
            Self::Many(map) => map.insert(key, value),
        }
    }

    /// Returns the key that was in the map.
    pub fn remove<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<K>
    where
        K: Borrow<Q>,
    {
        match self {
            Self::One((own, _)) => {
                let removed = (K::borrow(own) == key).then(|| own.clone())?;
                *self = Self::default();
                Some(removed)
            }
            Self::Few(list) => Some(list.remove(list.iter().position(|(own, _)| own.borrow() == key)?).0),
            Self::Many(map) => map.remove(key),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        // The large iterator is boxed so that the common, short one stays cheap to move.
        let (few, many) = match self {
            Self::One(only) => (std::slice::from_ref(only), None),
            Self::Few(list) => (&list[..], None),
            Self::Many(map) => (&[][..], Some(Box::new(map.iter()))),
        };
        few.iter().map(|(key, value)| (key, value)).chain(many.into_iter().flatten())
    }

    /// Quicker than [`Self::iter`], for the message path.
    #[inline]
    pub fn for_each<'a>(&'a self, mut see: impl FnMut(&'a K, &'a V)) {
        match self {
            Self::One((key, value)) => see(key, value),
            Self::Few(list) => list.iter().for_each(|(key, value)| see(key, value)),
            Self::Many(map) => map.iter().for_each(|(key, value)| see(key, value)),
        }
    }

    /// The same, but it stops at the first `false`.
    #[inline]
    pub fn all<'a>(&'a self, mut see: impl FnMut(&'a K, &'a V) -> bool) -> bool {
        match self {
            Self::One((key, value)) => see(key, value),
            Self::Few(list) => list.iter().all(|(key, value)| see(key, value)),
            Self::Many(map) => map.iter().all(|(key, value)| see(key, value)),
        }
    }

    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.iter().map(|(key, _)| key)
    }
}

impl<K: Clone + Eq + Hash, M: Clone + Eq + Hash, V: Clone> SmallMap<K, SmallMap<M, V>> {
    /// Takes a member out of the set under `key`, and the set too once it is empty.
    pub fn remove_within<Q: Eq + Hash + ?Sized>(&mut self, key: &Q, member: &M)
    where
        K: Borrow<Q>,
    {
        if self.get_mut(key).is_some_and(|set| set.remove(member).is_some() && set.is_empty()) {
            self.remove(key);
        }
    }
}
