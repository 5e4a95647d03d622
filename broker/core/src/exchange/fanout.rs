//! `fanout`: every binding matches.

use std::sync::Arc;

use super::{Binding, BindingSet, Found, Matcher};
use crate::Table;

#[derive(Clone, Default)]
pub(super) struct Fanout(BindingSet);

impl Matcher for Fanout {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        self.0.insert(binding.clone(), ());
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.0.remove(binding);
    }

    fn route<'a>(&'a self, _: &[u8], _: &Table, found: &mut Found<'a>) {
        found.extend(self.0.bindings());
    }
}
