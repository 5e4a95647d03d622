//! `headers`: the message's headers match all, or any, of the binding's arguments.

use std::sync::Arc;

use pillarbox_collections::preload;
use pillarbox_message::{Field, FieldIndex, MessageView, Requirement, Scalar, Selector, ShortBytes, Value};

use super::Binding;
use super::matcher::{Matcher, Search};

const MODE: &str = "x-match";

/// A binding is filed under a value that it asks for, so a message meets only those that share one with it.
#[derive(Clone, Default)]
pub(super) struct Headers(FieldIndex<Arc<Binding>, Rule>);

#[derive(Clone)]
struct Rule {
    all: bool,
    tests: Arc<[Test]>,
}

struct Test {
    name: ShortBytes,
    wanted: Wanted,
}

enum Wanted {
    /// An argument with no value asks only that the header be there.
    Anything,
    /// The usual case, which needs no pointer followed.
    Bytes(ShortBytes),
    Other(Value),
}

impl Rule {
    fn of(binding: &Binding) -> Option<Self> {
        let (all, with_x) = match binding.arguments.get(MODE).map_or(Some(&b"all"[..]), Value::as_bytes)? {
            b"all" => (true, false),
            b"any" => (false, false),
            b"all-with-x" => (true, true),
            b"any-with-x" => (false, true),
            _ => return None,
        };
        let is_setting = |name: &[u8]| name == MODE.as_bytes() || name == Selector::ARGUMENT.as_bytes();
        let compared = |name: &[u8]| !is_setting(name) && (with_x || !name.starts_with(b"x-"));
        let tests = binding.arguments.0.iter().filter(|(name, _)| compared(name)).map(|(name, value)| Test {
            name: name[..].into(),
            wanted: match Scalar::from(value) {
                Scalar::Null => Wanted::Anything,
                Scalar::Bytes(bytes) => Wanted::Bytes(bytes.into()),
                _ => Wanted::Other(value.clone()),
            },
        });
        Some(Self { all, tests: tests.collect() })
    }

    /// The binding is filed once for each of these, under one of the requirements in it.
    fn filings(&self, binding: &Binding) -> Vec<Vec<Requirement>> {
        let requirements = self.tests.iter().map(Test::requirement);
        if !self.all
            && let Some(each) = requirements.clone().map(|found| Some(vec![found?])).collect()
        {
            return each;
        }
        let by_selector = binding.selector.iter().flat_map(Selector::requirements);
        vec![requirements.flatten().filter(|_| self.all).chain(by_selector).collect()]
    }

    #[inline]
    fn matches(&self, message: &MessageView<'_>) -> bool {
        if !message.steps.take(1 + self.tests.len()) {
            return false;
        }
        let mut results = self.tests.iter().map(|test| test.passes(message));
        if self.all { results.all(|passed| passed) } else { results.any(|passed| passed) }
    }
}

impl Test {
    fn requirement(&self) -> Option<Requirement> {
        let value = match &self.wanted {
            Wanted::Anything => return None,
            Wanted::Bytes(bytes) => Scalar::Bytes(bytes),
            Wanted::Other(value) => value.into(),
        };
        Some(Requirement::new(&Field::Header(self.name.clone()), [value]))
    }

    #[inline]
    fn passes(&self, message: &MessageView<'_>) -> bool {
        match (&self.wanted, message.header(&self.name)) {
            (_, None) => false,
            (Wanted::Anything, Some(_)) => true,
            (Wanted::Bytes(bytes), Some(found)) => found.equals(Scalar::Bytes(bytes)),
            (Wanted::Other(value), Some(Scalar::Compound)) => message.header_value(&self.name) == Some(value),
            (Wanted::Other(value), Some(found)) => found.equals(value.into()),
        }
    }
}

impl Matcher for Headers {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        let rule = Rule::of(binding).ok_or("x-match must be 'all', 'any', 'all-with-x' or 'any-with-x'")?;
        rule.filings(binding).iter().for_each(|filing| self.0.insert(filing, binding.clone(), rule.clone()));
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        Rule::of(binding)
            .iter()
            .flat_map(|rule| rule.filings(binding))
            .for_each(|filing| self.0.remove(&filing, binding));
    }

    fn route<'a>(&'a self, _: &[u8], search: &mut Search<'a, '_, '_>) {
        search.by_key_alone = false;
        let message = search.message;
        self.0.candidates(message, |binding, rule| {
            preload(&**binding);
            if rule.matches(message) && search.passes(binding) {
                search.found.push(binding);
            }
        });
        search.check_steps();
    }

    fn preload(&self, messages: &[MessageView<'_>]) {
        self.0.preload(messages, |binding, rule| {
            preload(&**binding);
            preload(&*rule.tests);
        });
    }
}
