//! An exchange type that a [`Plugin`] defines.

use std::sync::Arc;

use super::matcher::{Matcher, Search};
use super::{Binding, Destination, Plugin};

/// The module is asked about every binding, for every message.
const MAX_BINDINGS: usize = 1000;

#[derive(Clone)]
pub(super) struct Custom {
    plugin: Arc<Plugin>,
    /// Sorted, so that a binding's index does not depend on when it was made.
    bindings: Vec<Arc<Binding>>,
}

impl Custom {
    pub fn new(plugin: Arc<Plugin>) -> Self {
        Self { plugin, bindings: Vec::new() }
    }
}

impl Matcher for Custom {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        if self.bindings.len() == MAX_BINDINGS {
            return Err(format!("an exchange of a plug-in's type takes at most {MAX_BINDINGS} bindings"));
        }
        let place = self.bindings.partition_point(|other| rank(other) <= rank(binding));
        self.bindings.insert(place, binding.clone());
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.bindings.retain(|other| other != binding);
    }

    fn route<'a>(&'a self, key: &[u8], search: &mut Search<'a, '_, '_>) {
        search.by_key_alone = false;
        // One failure is enough, however many keys the message has.
        if search.failed {
            return;
        }
        let keys = self.bindings.iter().map(|binding| &binding.key[..]);
        let Some(chosen) = self.plugin.choose(key, search.message, keys) else {
            search.found.clear();
            return search.failed = true;
        };
        for binding in chosen.into_iter().map(|index| &*self.bindings[index]) {
            if search.passes(binding) {
                search.found.push(binding);
            }
        }
    }
}

fn rank(binding: &Binding) -> (&[u8], &str, bool) {
    match &binding.destination {
        Destination::Queue(name) => (&binding.key, name, false),
        Destination::Exchange(name) => (&binding.key, name, true),
    }
}
