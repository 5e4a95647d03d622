//! `topic`: keys are words between dots. In a pattern `*` stands for one word, and `#` for any number of them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Binding, BindingSet, Found, Matcher};
use crate::Table;
use crate::topology::map::SmallMap;

/// A trie of words. It is at most 256 deep, as a pattern is at most 255 bytes long.
#[derive(Clone, Default)]
pub(super) struct Topic {
    literal: SmallMap<Word, Arc<Topic>>,
    one: Option<Arc<Topic>>,
    many: Option<Arc<Topic>>,
    /// The node stands for a `#`, so it may also take the next word itself.
    repeats: bool,
    bindings: BindingSet,
}

/// Short words lie inside their parent's map, which saves a cache miss for each step.
type Word = SmallVec<[u8; 16]>;
type Nodes<'a> = SmallVec<[&'a Topic; 8]>;

impl Matcher for Topic {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        let mut node = self;
        for word in words(&binding.key) {
            node = Arc::make_mut(match word {
                b"*" => node.one.get_or_insert_default(),
                b"#" => node.many.get_or_insert_default(),
                _ => node.literal.get_or_default(word.into()),
            });
            node.repeats = word == b"#";
        }
        node.bindings.insert(binding.clone(), ());
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.remove(&mut words(&binding.key), binding);
    }

    /// Follows every possible path at once, a word at a time, so that many `#` cost no more than their number.
    fn route<'a>(&'a self, key: &[u8], _: &Table, found: &mut Found<'a>) {
        let (mut current, mut next) = (&mut Nodes::new(), &mut Nodes::new());
        self.enter(current);
        for word in words(key) {
            for node in current.iter() {
                if node.repeats {
                    next.push(node);
                }
                if let Some(child) = node.literal.get(word) {
                    child.enter(next);
                }
                if let Some(child) = &node.one {
                    child.enter(next);
                }
            }
            if next.len() > 2 {
                next.sort_unstable_by_key(|node| std::ptr::from_ref(*node));
                next.dedup_by_key(|node| std::ptr::from_ref(*node));
            }
            current.clear();
            std::mem::swap(&mut current, &mut next);
        }
        for node in current.iter() {
            found.extend(node.bindings.bindings());
        }
    }
}

impl Topic {
    /// Adds this node, and the `#` nodes after it, which may match no word at all.
    fn enter<'a>(&'a self, nodes: &mut Nodes<'a>) {
        let mut node = self;
        nodes.push(node);
        while let Some(many) = &node.many {
            node = many;
            nodes.push(node);
        }
    }

    /// Returns whether the node is now of no use.
    fn remove<'a>(&mut self, words: &mut impl Iterator<Item = &'a [u8]>, binding: &Arc<Binding>) -> bool {
        let word = words.next();
        let mut emptied = |child: &mut Arc<Self>| Arc::make_mut(child).remove(words, binding);
        match word {
            None => drop(self.bindings.remove(binding)),
            Some(b"*") => drop(self.one.take_if(emptied)),
            Some(b"#") => drop(self.many.take_if(emptied)),
            Some(word) => {
                if self.literal.get_mut(word).is_some_and(&mut emptied) {
                    self.literal.remove(word);
                }
            }
        }
        self.bindings.is_empty() && self.literal.is_empty() && self.one.is_none() && self.many.is_none()
    }
}

/// The empty key has no words, while `.` has two empty ones.
fn words(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split(|&byte| byte == b'.').skip(key.is_empty().into())
}
