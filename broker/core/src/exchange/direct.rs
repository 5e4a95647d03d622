//! `direct`: the key equals the binding's key.

use std::sync::Arc;

use super::{Binding, BindingSet, Found, Matcher};
use crate::Table;
use crate::topology::map::SmallMap;

#[derive(Clone, Default)]
pub(super) struct Direct(SmallMap<Arc<[u8]>, BindingSet>);

impl Matcher for Direct {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        self.0.get_or_default(binding.key[..].into()).insert(binding.clone(), ());
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.0.remove_within(&binding.key[..], binding);
    }

    fn route<'a>(&'a self, key: &[u8], _: &Table, found: &mut Found<'a>) {
        if let Some(set) = self.0.get(key) {
            found.extend(set.bindings());
        }
    }
}
