//! `fanout`: every binding matches.

use std::sync::Arc;

use super::Binding;
use super::matcher::{Matcher, Search, Targets};
use crate::MessageView;

#[derive(Clone, Default)]
pub(super) struct Fanout(Targets);

impl Matcher for Fanout {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        self.0.insert(binding);
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.0.remove(binding);
    }

    fn route<'a>(&'a self, _: &[u8], search: &mut Search<'a, '_, '_>) {
        self.0.add_to(search);
    }

    fn prefetch(&self, messages: &[MessageView<'_>]) {
        self.0.prefetch_selective(messages);
    }
}
