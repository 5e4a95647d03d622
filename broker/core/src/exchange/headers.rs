//! `headers`: the message's headers match all, or any, of the binding's arguments.

use std::sync::Arc;

use super::{Binding, BindingSet, Found, Matcher};
use crate::{Table, Value};

const MODE: &str = "x-match";

#[derive(Clone, Default)]
pub(super) struct Headers(BindingSet);

#[derive(Clone, Copy)]
struct Mode {
    all: bool,
    /// Whether names that start with `x-` are compared too.
    with_x: bool,
}

impl Mode {
    fn of(arguments: &Table) -> Option<Self> {
        let (all, with_x) = match arguments.get(MODE).map_or(Some(&b"all"[..]), Value::as_bytes)? {
            b"all" => (true, false),
            b"any" => (false, false),
            b"all-with-x" => (true, true),
            b"any-with-x" => (false, true),
            _ => return None,
        };
        Some(Self { all, with_x })
    }

    fn matches(self, arguments: &Table, headers: &Table) -> bool {
        let compared = |name: &[u8]| name != MODE.as_bytes() && (self.with_x || !name.starts_with(b"x-"));
        let mut results = arguments.0.iter().filter(|(name, _)| compared(name)).map(|(name, wanted)| {
            // An argument with no value asks only that the header be there.
            headers.get(name).is_some_and(|value| *wanted == Value::Void || wanted.same_as(value))
        });
        if self.all { results.all(|matched| matched) } else { results.any(|matched| matched) }
    }
}

impl Matcher for Headers {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        Mode::of(&binding.arguments).ok_or("x-match must be 'all', 'any', 'all-with-x' or 'any-with-x'")?;
        self.0.insert(binding.clone(), ());
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.0.remove(binding);
    }

    fn route<'a>(&'a self, _: &[u8], headers: &Table, found: &mut Found<'a>) {
        let matches = |arguments| Mode::of(arguments).is_some_and(|mode| mode.matches(arguments, headers));
        found.extend(self.0.bindings().filter(|binding| matches(&binding.arguments)));
    }

    fn reads_headers(&self) -> bool {
        true
    }
}
