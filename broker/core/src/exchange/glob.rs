//! `x-glob`: in a pattern `*` stands for any run of bytes, and every other byte for itself.

use std::sync::Arc;

use memchr::memmem;
use pillarbox_collections::SmallMap;

use super::Binding;
use super::direct::Direct;
use super::matcher::{Matcher, Search};

/// Patterns are filed under their longer fixed end, so a key meets only those that start or end as it does.
#[derive(Clone, Default)]
pub(super) struct Glob(SmallMap<Anchor, SmallMap<Arc<[u8]>, Direct>>);

/// Which bytes of a key to look up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Anchor {
    Whole,
    Start(usize),
    End(usize),
}

impl Anchor {
    fn of(pattern: &[u8]) -> Self {
        match (memchr::memchr(b'*', pattern), memchr::memrchr(b'*', pattern)) {
            (Some(first), Some(last)) if first < pattern.len() - last - 1 => Self::End(pattern.len() - last - 1),
            (Some(first), _) => Self::Start(first),
            _ => Self::Whole,
        }
    }

    fn cut(self, bytes: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Whole => Some(bytes),
            Self::Start(len) => bytes.get(..len),
            Self::End(len) => bytes.get(bytes.len().checked_sub(len)?..),
        }
    }
}

impl Matcher for Glob {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        let anchor = Anchor::of(&binding.key);
        let fixed = anchor.cut(&binding.key).unwrap_or_default();
        self.0.get_or_default(anchor).get_or_default(fixed.into()).bind(binding)
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        let anchor = Anchor::of(&binding.key);
        let Some(filed) = self.0.get_mut(&anchor) else { return };
        let fixed = anchor.cut(&binding.key).unwrap_or_default();
        let Some(patterns) = filed.get_mut(fixed) else { return };
        patterns.unbind(binding);
        if patterns.0.is_empty() {
            filed.remove(fixed);
        }
        if filed.is_empty() {
            self.0.remove(&anchor);
        }
    }

    fn route<'a>(&'a self, key: &[u8], search: &mut Search<'a, '_, '_>) {
        for candidates in self.0.iter().filter_map(|(anchor, filed)| filed.get(anchor.cut(key)?)) {
            candidates.0.for_each(|pattern, targets| {
                if matches(pattern, key).is_some() {
                    targets.add_to(search);
                }
            });
        }
    }
}

/// Takes each fixed piece at its first chance. That never needs undoing, so the time is linear.
fn matches(pattern: &[u8], key: &[u8]) -> Option<()> {
    let mut pieces = pattern.split(|&byte| byte == b'*');
    let mut rest = key.strip_prefix(pieces.next()?)?;
    let Some(last) = pieces.next_back() else { return rest.is_empty().then_some(()) };
    rest = rest.strip_suffix(last)?;
    for piece in pieces {
        rest = &rest[memmem::find(rest, piece)? + piece.len()..];
    }
    Some(())
}
