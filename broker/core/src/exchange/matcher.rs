//! What every exchange type is made of.

use std::sync::Arc;

use pillarbox_collections::preload;
use pillarbox_message::{MessageView, SelectorIndex};
use smallvec::SmallVec;

use super::{Binding, BindingSet};

/// Finds the bindings that a message matches.
///
/// A matcher is part of a snapshot. It may be cloned before each change, so it must share structure with its clones.
pub(crate) trait Matcher: CloneMatcher + Send + Sync {
    /// Adds a binding that it does not have, or says what is wrong with it and stays as it was.
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String>;

    fn unbind(&mut self, binding: &Arc<Binding>);

    /// Called for each of the message's keys. Finding a binding twice does no harm.
    fn route<'a>(&'a self, key: &[u8], search: &mut Search<'a, '_, '_>);

    /// Asks for the memory that routing these messages will read. It is called only when there are many bindings.
    fn preload(&self, _messages: &[MessageView<'_>]) {}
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

/// One message's search for its bindings.
pub(crate) struct Search<'a, 'v, 'm> {
    pub message: &'v MessageView<'m>,
    pub found: SmallVec<[&'a Binding; 8]>,
    /// Cleared by whatever depends on more than the key, so that the route is not cached.
    pub by_key_alone: bool,
    /// A plug-in could not say where the message goes, or the selectors ran out of steps.
    pub failed: bool,
}

impl<'v, 'm> Search<'_, 'v, 'm> {
    #[inline]
    pub fn new(message: &'v MessageView<'m>) -> Self {
        Self { message, found: SmallVec::new(), by_key_alone: true, failed: false }
    }

    /// Whether the binding's selector, if it has one, lets the message through.
    #[inline]
    pub fn passes(&mut self, binding: &Binding) -> bool {
        let Some(selector) = &binding.selector else { return true };
        self.by_key_alone = false;
        let passes = selector.matches(self.message);
        self.check_steps();
        passes
    }

    #[inline]
    pub fn check_steps(&mut self) {
        self.failed |= self.message.steps.are_spent();
    }
}

/// The bindings that share a key or a pattern.
#[derive(Clone, Default)]
pub(super) struct Targets {
    plain: BindingSet,
    selective: Option<Arc<SelectorIndex<Arc<Binding>>>>,
}

impl Targets {
    pub fn insert(&mut self, binding: &Arc<Binding>) {
        match &binding.selector {
            Some(selector) => Arc::make_mut(self.selective.get_or_insert_default()).insert(selector, binding.clone()),
            None => self.plain.insert(binding.clone(), ()),
        }
    }

    /// Returns whether none is left.
    pub fn remove(&mut self, binding: &Arc<Binding>) -> bool {
        match (&binding.selector, &mut self.selective) {
            (Some(selector), Some(index)) => Arc::make_mut(index).remove(selector, binding),
            _ => drop(self.plain.remove(binding)),
        }
        self.selective.take_if(|index| index.is_empty());
        self.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.selective.is_none()
    }

    #[inline]
    pub fn preload_plain(&self) {
        self.plain.only().inspect(|(binding, ())| preload(&**binding));
    }

    pub fn preload_selective(&self, messages: &[MessageView<'_>]) {
        self.selective.iter().for_each(|index| index.preload(messages, |binding| preload(&**binding)));
    }

    #[inline]
    pub fn add_to<'a>(&'a self, search: &mut Search<'a, '_, '_>) {
        self.plain.for_each(|binding, ()| search.found.push(binding));
        if let Some(index) = &self.selective {
            search.by_key_alone = false;
            index.matching_preloaded(search.message, |binding| preload(&**binding), |found| search.found.push(found));
            search.check_steps();
        }
    }
}
