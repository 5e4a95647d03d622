//! Each matcher against a naive one.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::Value;

fn binding(key: &str, arguments: Table) -> Arc<Binding> {
    let destination = Destination::Exchange("to".into());
    Arc::new(Binding { source: "from".into(), destination, key: key.into(), arguments, queue: None, stored_as: None })
}

fn routed(matcher: &dyn Matcher, key: &str, headers: &Table) -> BTreeSet<String> {
    let mut found = Found::new();
    matcher.route(key.as_bytes(), headers, &mut found);
    found.iter().map(|binding| binding.key.to_string()).collect()
}

/// Backtracking, which is plainly right and plainly slow.
pub fn naive<T: PartialEq>(pattern: &[T], key: &[T], one: Option<&T>, many: &T) -> bool {
    match pattern.split_first() {
        None => key.is_empty(),
        Some((first, rest)) if first == many => (0..=key.len()).any(|skip| naive(rest, &key[skip..], one, many)),
        Some((first, rest)) => {
            key.first().is_some_and(|next| Some(first) == one || first == next) && naive(rest, &key[1..], one, many)
        }
    }
}

/// Binds every pattern and unbinds every third, then compares both the result and a snapshot from before.
fn agrees(kind: &str, patterns: &BTreeSet<String>, keys: &[String], matches: impl Fn(&str, &str) -> bool) {
    let mut matcher = matcher_for(kind).unwrap();
    patterns.iter().for_each(|pattern| matcher.bind(&binding(pattern, Table::default())).unwrap());
    let snapshot = matcher.clone();
    let removed: BTreeSet<_> = patterns.iter().step_by(3).cloned().collect();
    removed.iter().for_each(|pattern| matcher.unbind(&binding(pattern, Table::default())));
    for key in keys {
        let expected: BTreeSet<_> = patterns.iter().filter(|pattern| matches(pattern, key)).cloned().collect();
        assert_eq!(routed(&*snapshot, key, &Table::default()), expected, "key {key:?}");
        assert_eq!(routed(&*matcher, key, &Table::default()), &expected - &removed, "key {key:?}");
    }
}

fn dotted(word: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(word, 0..5).prop_map(|words| words.join("."))
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn topic(
        patterns in prop::collection::btree_set(dotted("[*#]|[ab]?|[a-l]"), 0..60),
        keys in prop::collection::vec(dotted("[ab]?|[a-l*#]"), 10),
    ) {
        fn words(key: &str) -> Vec<&str> {
            if key.is_empty() { Vec::new() } else { key.split('.').collect() }
        }
        agrees("topic", &patterns, &keys, |pattern, key| naive(&words(pattern), &words(key), Some(&"*"), &"#"));
    }

    #[test]
    fn glob(patterns in prop::collection::btree_set("[ab.*]{0,6}", 0..60), keys in prop::collection::vec("[ab.*]{0,7}", 10)) {
        agrees("x-glob", &patterns, &keys, |pattern, key| naive(pattern.as_bytes(), key.as_bytes(), None, &b'*'));
    }

    #[test]
    fn direct_and_fanout(patterns in prop::collection::btree_set("[ab*]{0,3}", 0..30), keys in prop::collection::vec("[ab]{0,3}", 10)) {
        agrees("direct", &patterns, &keys, |pattern, key| pattern == key);
        agrees("fanout", &patterns, &keys, |_, _| true);
    }
}

/// A backtracking matcher would not finish these.
#[test]
fn the_worst_patterns_finish() {
    for (kind, pattern, key) in
        [("topic", "#.a.".repeat(63), "a.".repeat(127)), ("x-glob", "*a".repeat(126), "a".repeat(254))]
    {
        let mut matcher = matcher_for(kind).unwrap();
        matcher.bind(&binding(&format!("{pattern}b"), Table::default())).unwrap();
        assert_eq!(routed(&*matcher, &format!("{key}c"), &Table::default()).len(), 0);
        assert_eq!(routed(&*matcher, &format!("{key}b"), &Table::default()).len(), 1);
    }
}

#[test]
fn headers_in_each_mode() {
    let mut matcher = matcher_for("headers").unwrap();
    let arguments =
        |mode| Table::from_iter([("x-match", Value::text(mode)), ("a", Value::I8(1)), ("x-b", Value::Void)]);
    for mode in ["all", "any", "all-with-x", "any-with-x"] {
        matcher.bind(&binding(mode, arguments(mode))).unwrap();
    }
    assert!(matcher.bind(&binding("", arguments("most"))).is_err());
    let modes = |names: &[&str]| {
        let headers = names.iter().map(|name| (*name, Value::I64(1))).collect();
        Vec::from_iter(routed(&*matcher, "", &headers)).join(" ")
    };
    assert_eq!(modes(&["a"]), "all any any-with-x");
    assert_eq!(modes(&["x-b"]), "any-with-x");
    assert_eq!(modes(&["a", "x-b"]), "all all-with-x any any-with-x");
    assert_eq!(modes(&[]), "");
}
