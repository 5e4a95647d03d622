//! `direct`: the key equals the binding's key.

use std::sync::Arc;

use pillarbox_collections::{SmallMap, fetch_together, preload};
use pillarbox_message::MessageView;

use super::Binding;
use super::matcher::{Matcher, Search, Targets};

#[derive(Clone, Default)]
pub(super) struct Direct(pub SmallMap<Arc<[u8]>, Targets>);

impl Matcher for Direct {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        self.0.get_or_default(binding.key[..].into()).insert(binding);
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        if self.0.get_mut(&binding.key[..]).is_some_and(|targets| targets.remove(binding)) {
            self.0.remove(&binding.key[..]);
        }
    }

    fn route<'a>(&'a self, key: &[u8], search: &mut Search<'a, '_, '_>) {
        if let Some(targets) = self.0.get(key) {
            targets.add_to(search);
        }
    }

    fn preload(&self, messages: &[MessageView<'_>]) {
        let mut probes = Vec::from_iter(messages.iter().filter_map(|view| self.0.probe(view.message().key())));
        for (key, targets) in fetch_together(&mut probes) {
            preload(&**key);
            targets.preload_plain();
        }
    }
}
