//! `fanout`: every binding matches.

use std::sync::Arc;

use pillarbox_message::MessageView;

use super::Binding;
use super::matcher::{Matcher, Search, Targets};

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

    fn preload(&self, messages: &[MessageView<'_>]) {
        self.0.preload_selective(messages);
    }
}
