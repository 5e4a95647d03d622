//! `topic`: keys are words between dots. In a pattern `*` stands for one word, and `#` for any number of them. Where
//! the exchange asks for it, a last word `>` stands for one or more.

use std::sync::Arc;

use pillarbox_collections::{Probe, SmallMap, fetch_together, preload, same};
use pillarbox_message::{MessageView, ShortBytes};
use smallvec::SmallVec;

use super::Binding;
use super::matcher::{Matcher, Search, Targets};

#[derive(Clone, Default)]
pub(super) struct Topic {
    root: Node,
    has_trailing_wildcard: bool,
}

/// A trie of words. It is at most 257 deep, as a pattern is at most 255 bytes long.
#[derive(Clone, Default)]
struct Node {
    /// Short words lie inside the map, which saves a cache miss for each step.
    literal: SmallMap<ShortBytes, Child>,
    one: Option<Child>,
    many: Option<Arc<Node>>,
    /// The node stands for a `#`, so it may also take the next word itself.
    repeats: bool,
    targets: Targets,
}

#[derive(Clone)]
enum Child {
    Branch(Arc<Node>),
    /// One binding lies this way, so the rest of its pattern needs no nodes. That is most of a large trie.
    Only {
        binding: Arc<Binding>,
        rest_starts: u16,
    },
}

type Nodes<'a> = SmallVec<[&'a Node; 8]>;
type Candidates<'a> = SmallVec<[&'a Binding; 4]>;

impl Topic {
    pub fn new(has_trailing_wildcard: bool) -> Self {
        Self { root: Node::default(), has_trailing_wildcard }
    }
}

impl Matcher for Topic {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        self.root.insert(binding, 0, self.has_trailing_wildcard);
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.root.remove(Words::new(&binding.key, self.has_trailing_wildcard), binding);
    }

    fn route<'a>(&'a self, key: &[u8], search: &mut Search<'a, '_, '_>) {
        self.walk(&self.root, Words::new(key, false), key, search);
    }

    fn preload(&self, messages: &[MessageView<'_>]) {
        let mut probes = Vec::with_capacity(messages.len());
        probes.extend(messages.iter().filter_map(|view| self.root.first_probe(view.message().key())));
        let mut bindings = Vec::with_capacity(messages.len());
        for (_, child) in fetch_together(&mut probes) {
            match child {
                Child::Branch(node) => preload(&**node),
                Child::Only { binding, .. } => {
                    preload(&**binding);
                    bindings.push(binding);
                }
            }
        }
        bindings.iter().for_each(|binding| preload(&binding.key[..]));
    }
}

impl Topic {
    /// Up to the first `#`, a node is reached in one way only, and with one `rest` of the key.
    fn walk<'a>(&self, node: &'a Node, mut rest: Words<'_>, key: &[u8], search: &mut Search<'a, '_, '_>) {
        if let Some(many) = &node.many {
            self.flood(many, rest, key, search);
        }
        let Some(word) = rest.next() else { return node.targets.add_to(search) };
        if let Some(child) = node.literal.get(word) {
            self.descend(child, rest, key, search);
        }
        if let Some(child) = &node.one {
            self.descend(child, rest, key, search);
        }
    }

    #[inline(always)]
    fn descend<'a>(&self, child: &'a Child, rest: Words<'_>, key: &[u8], search: &mut Search<'a, '_, '_>) {
        match child {
            Child::Branch(child) => self.walk(child, rest, key, search),
            Child::Only { binding, rest_starts } => {
                let pattern = binding.key.get(usize::from(*rest_starts)..);
                if matches(Words { rest: pattern, expands: self.has_trailing_wildcard }, rest) && search.passes(binding)
                {
                    search.found.push(binding);
                }
            }
        }
    }

    /// Follows every possible path at once, a word at a time, so that many `#` cost no more than their number.
    #[inline(never)]
    fn flood<'a>(&self, many: &'a Node, rest: Words<'_>, key: &[u8], search: &mut Search<'a, '_, '_>) {
        let (mut current, mut next, mut candidates) = (&mut Nodes::new(), &mut Nodes::new(), Candidates::new());
        many.enter(current);
        for word in rest {
            for node in current.iter() {
                if node.repeats {
                    next.push(node);
                }
                for child in [node.literal.get(word), node.one.as_ref()] {
                    match child {
                        Some(Child::Branch(child)) => child.enter(next),
                        Some(Child::Only { binding, .. }) => candidates.push(binding),
                        None => {}
                    }
                }
            }
            keep_each_once(next);
            current.clear();
            std::mem::swap(&mut current, &mut next);
            if current.is_empty() {
                break;
            }
        }
        current.iter().for_each(|node| node.targets.add_to(search));
        keep_each_once(&mut candidates);
        for &binding in &candidates {
            let pattern = Words::new(&binding.key, self.has_trailing_wildcard);
            if matches(pattern, Words::new(key, false)) && search.passes(binding) {
                search.found.push(binding);
            }
        }
    }
}

impl Node {
    /// Adds this node, and the `#` nodes after it, which may match no word at all.
    #[inline]
    fn enter<'a>(&'a self, nodes: &mut Nodes<'a>) {
        let mut node = self;
        nodes.push(node);
        while let Some(many) = &node.many {
            node = many;
            nodes.push(node);
        }
    }

    /// Follows a key to the first node with many children, which is where a large trie leaves the cache.
    #[inline]
    fn first_probe(&self, key: &[u8]) -> Option<Probe<'_, ShortBytes, Child>> {
        let mut node = self;
        for word in Words::new(key, false) {
            if let Some(probe) = node.literal.probe(word) {
                return Some(probe);
            }
            let Child::Branch(next) = node.literal.get(word).or(node.one.as_ref())? else { return None };
            node = next;
        }
        None
    }

    /// The first `depth` words of the pattern lead here.
    fn insert(&mut self, binding: &Arc<Binding>, depth: usize, has_trailing_wildcard: bool) {
        let mut words = Words::new(&binding.key, has_trailing_wildcard);
        let Some(word) = words.nth(depth) else { return self.targets.insert(binding) };
        if word == b"#" {
            let many = Arc::make_mut(self.many.get_or_insert_default());
            many.repeats = true;
            return many.insert(binding, depth + 1, has_trailing_wildcard);
        }
        let Some(child) = (if word == b"*" { self.one.as_mut() } else { self.literal.get_mut(word) }) else {
            let child = match words.rest {
                // The `#` that a `>` stands for is not in the pattern's text.
                Some(rest) if !binding.key.ends_with(rest) => Child::branch(binding, depth + 1, has_trailing_wildcard),
                rest => {
                    let rest_starts = rest.map_or(u16::MAX, |rest| (binding.key.len() - rest.len()) as u16);
                    Child::Only { binding: binding.clone(), rest_starts }
                }
            };
            return if word == b"*" { self.one = Some(child) } else { self.literal.insert(word.into(), child) };
        };
        if let Child::Only { binding: earlier, .. } = child {
            *child = Child::branch(earlier, depth + 1, has_trailing_wildcard);
        }
        if let Child::Branch(branch) = child {
            Arc::make_mut(branch).insert(binding, depth + 1, has_trailing_wildcard);
        }
    }

    /// Returns whether the node is now of no use.
    fn remove(&mut self, mut words: Words<'_>, binding: &Arc<Binding>) -> bool {
        let word = words.next();
        let emptied = |child: &mut Child| match child {
            Child::Branch(branch) => Arc::make_mut(branch).remove(words, binding),
            Child::Only { binding: only, .. } => only == binding,
        };
        match word {
            None => _ = self.targets.remove(binding),
            Some(b"*") => drop(self.one.take_if(emptied)),
            Some(b"#") => drop(self.many.take_if(|many| Arc::make_mut(many).remove(words, binding))),
            Some(word) => {
                if self.literal.get_mut(word).is_some_and(emptied) {
                    self.literal.remove(word);
                }
            }
        }
        self.targets.is_empty() && self.literal.is_empty() && self.one.is_none() && self.many.is_none()
    }
}

impl Child {
    fn branch(binding: &Arc<Binding>, depth: usize, has_trailing_wildcard: bool) -> Self {
        let mut node = Node::default();
        node.insert(binding, depth, has_trailing_wildcard);
        Self::Branch(node.into())
    }
}

#[inline]
fn keep_each_once<'a, T: 'a>(list: &mut SmallVec<impl smallvec::Array<Item = &'a T>>) {
    if list.len() > 2 {
        list.sort_unstable_by_key(|item| std::ptr::from_ref(*item));
        list.dedup_by_key(|item| std::ptr::from_ref(*item));
    }
}

/// After a mismatch only the last `#` need take another word, so the time is at most the product of the lengths.
#[inline]
fn matches(mut pattern: Words<'_>, mut key: Words<'_>) -> bool {
    let mut after_last_many = None;
    loop {
        // Every word matches itself, so what follows the last wildcard need not be split.
        if pattern.rest.zip(key.rest).is_some_and(|(wanted, found)| same(wanted, found)) {
            return true;
        }
        match pattern.next() {
            Some(b"#") => after_last_many = Some((pattern, key)),
            wanted => match (wanted, key.next()) {
                (None, None) => return true,
                (Some(wanted), Some(word)) if wanted == b"*" || same(wanted, word) => {}
                _ => {
                    let Some(retry) = &mut after_last_many else { return false };
                    if retry.1.next().is_none() {
                        return false;
                    }
                    (pattern, key) = *retry;
                }
            },
        }
    }
}

/// The empty key has no words, while `.` has two empty ones.
#[derive(Clone, Copy)]
struct Words<'a> {
    rest: Option<&'a [u8]>,
    /// A last `>` is read as `*.#`.
    expands: bool,
}

impl<'a> Words<'a> {
    #[inline]
    fn new(text: &'a [u8], expands: bool) -> Self {
        Self { rest: Some(text).filter(|text| !text.is_empty()), expands }
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest.take()?;
        let (word, rest) = match rest.iter().position(|&byte| byte == b'.') {
            Some(dot) => (&rest[..dot], &rest[dot + 1..]),
            None if self.expands && rest == b">" => (&b"*"[..], &b"#"[..]),
            None => return Some(rest),
        };
        self.rest = Some(rest);
        Some(word)
    }
}
