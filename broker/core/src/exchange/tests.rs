//! Each matcher against a naive one.

use std::collections::{BTreeMap, BTreeSet};

use pillarbox_message::testing::{CODECS, message, naive};
use pillarbox_message::{MessageView, Value};
use proptest::prelude::*;

use super::*;

fn matcher(kind: &str, arguments: &[(&str, Value)]) -> Box<dyn Matcher> {
    let spec = ExchangeSpec { kind: kind.into(), arguments: arguments.iter().cloned().collect(), ..Default::default() };
    spec.matcher(&Plugins::default()).unwrap()
}

fn binding(to: usize, key: &str, arguments: Table) -> Arc<Binding> {
    let (source, destination) = ("from".into(), Destination::Queue(to.to_string().into()));
    let selector = Selector::from_arguments(&arguments).unwrap();
    Arc::new(Binding { source, destination, key: key.into(), arguments, queue: None, selector, stored_as: None })
}

fn routed(matcher: &dyn Matcher, key: &str, headers: &Table) -> BTreeSet<usize> {
    let message = message(headers);
    let view = MessageView::new(&message, CODECS);
    let mut search = Search::new(&view);
    matcher.route(key.as_bytes(), &mut search);
    let number = |(Destination::Queue(name) | Destination::Exchange(name)): &Destination| name.parse().unwrap();
    search.found.iter().map(|binding| number(&binding.destination)).collect()
}

/// Binds all, one in four with a selector, and unbinds every third. Then it compares both the result and a snapshot
/// from before.
fn agrees(
    mut matcher: Box<dyn Matcher>,
    rules: impl IntoIterator<Item = (String, Table)>,
    messages: impl IntoIterator<Item = (String, Table)>,
    matches: impl Fn(&Binding, &str, &Table) -> bool,
) {
    let bind = |(to, (key, mut arguments)): (usize, (String, Table))| {
        if to % 4 == 1 {
            arguments.set("x-selector", Value::text(&*format!("odd = {}", to / 4 % 2)));
        }
        binding(to, &key, arguments)
    };
    let bindings: Vec<_> = rules.into_iter().enumerate().map(bind).collect();
    bindings.iter().for_each(|binding| matcher.bind(binding).unwrap());
    let snapshot = matcher.clone();
    bindings.iter().step_by(3).for_each(|binding| matcher.unbind(binding));
    for (number, (key, mut headers)) in messages.into_iter().enumerate() {
        headers.set("odd", Value::I64(number as i64 % 2));
        let selected = |to: &usize| to % 4 != 1 || to / 4 % 2 == number % 2;
        let expected = (0..bindings.len()).filter(selected).filter(|&to| matches(&bindings[to], &key, &headers));
        assert_eq!(routed(&*snapshot, &key, &headers), expected.clone().collect(), "{key:?} {headers:?}");
        assert_eq!(routed(&*matcher, &key, &headers), expected.filter(|to| to % 3 != 0).collect(), "{key:?}");
    }
}

/// It also checks what a last-value exchange relies on to find the keys for a new binding.
fn agrees_on_keys(
    kind: &str,
    arguments: &[(&str, Value)],
    patterns: &[String],
    keys: &[String],
    matches: fn(&str, &str) -> bool,
) {
    let bare = |all: &[String]| Vec::from_iter(all.iter().map(|key| (key.clone(), Table::default())));
    let spec = ExchangeSpec { kind: kind.into(), ..ExchangeSpec::default() };
    agrees(matcher(kind, arguments), bare(patterns), bare(keys), |binding, key, _| {
        let matched = matches(&binding.key.lossy(), key);
        assert!(!matched || key.as_bytes().starts_with(spec.fixed_start(&binding.key)));
        matched
    });
}

fn dotted(word: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(word, 0..5).prop_map(|words| words.join("."))
}

fn words(key: &str) -> Vec<&str> {
    if key.is_empty() { Vec::new() } else { key.split('.').collect() }
}

fn topic_matches(pattern: &[&str], key: &[&str]) -> bool {
    naive(pattern, key, Some(&"*"), &"#")
}

fn table() -> impl Strategy<Value = Table> {
    let values = vec![
        Value::Void,
        Value::I8(1),
        Value::I64(1),
        Value::F32Bits(1f32.to_bits()),
        Value::Bool(true),
        Value::text("1"),
        Value::Binary(b"1".into()),
        Value::Array(vec![]),
        Value::Array(vec![Value::Void]),
    ];
    let names = prop::sample::select(&["a", "b", "c", "d", "x-e"][..]);
    prop::collection::vec((names, prop::sample::select(values)), 0..4).prop_map(Table::from_iter)
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn topic(
        patterns in prop::collection::vec(dotted("[*#>]|[ab]?|[a-l]"), 0..60),
        keys in prop::collection::vec(dotted("[ab]?|[a-l*#>]"), 10),
    ) {
        agrees_on_keys("topic", &[], &patterns, &keys, |pattern, key| topic_matches(&words(pattern), &words(key)));
        agrees_on_keys("topic", &[("x-trailing-wildcard", Value::Bool(true))], &patterns, &keys, |pattern, key| {
            match (&words(pattern)[..], words(key)) {
                ([head @ .., ">"], key) => (0..key.len()).any(|len| topic_matches(head, &key[..len])),
                (pattern, key) => topic_matches(pattern, &key),
            }
        });
    }

    #[test]
    fn glob(patterns in prop::collection::vec("[ab.*]{0,6}", 0..60), keys in prop::collection::vec("[ab.*]{0,7}", 10)) {
        agrees_on_keys("x-glob", &[], &patterns, &keys, |pattern, key| naive(pattern.as_bytes(), key.as_bytes(), None, &b'*'));
    }

    #[test]
    fn direct_and_fanout(patterns in prop::collection::vec("[ab*]{0,3}", 0..30), keys in prop::collection::vec("[ab]{0,3}", 10)) {
        agrees_on_keys("direct", &[], &patterns, &keys, |pattern, key| pattern == key);
        agrees_on_keys("fanout", &[], &patterns, &keys, |_, _| true);
    }

    #[test]
    fn headers(
        rules in prop::collection::vec(("(all|any)(-with-x)?", table()), 0..30),
        tables in prop::collection::vec(table(), 10),
    ) {
        let rules = rules.into_iter().map(|(mode, mut arguments)| {
            arguments.set("x-match", Value::text(&*mode));
            (mode, arguments)
        });
        agrees(matcher("headers", &[]), rules, tables.into_iter().map(|table| (String::new(), table)), |binding, _, headers| {
            let compared = |name: &[u8]| name.len() == 1 || (name == b"x-e" && binding.key.ends_with(b"-with-x"));
            let mut results = binding.arguments.0.iter().filter(|(name, _)| compared(name)).map(|(name, wanted)| {
                headers.get(name).is_some_and(|value| *wanted == Value::Void || wanted.same_as(value))
            });
            if binding.key.starts_with(b"all") { results.all(|found| found) } else { results.any(|found| found) }
        });
    }

    /// The winner among all is the one that beats each other alone. So no key moves but to a new binding.
    #[test]
    fn consistent_hash(weights in prop::collection::vec(1..20u32, 1..12), key in "[a-z]{0,6}") {
        let winner = |among: &mut dyn Iterator<Item = usize>| {
            let mut matcher = matcher("x-consistent-hash", &[]);
            among.for_each(|to| matcher.bind(&binding(to, &weights[to].to_string(), Table::default())).unwrap());
            Vec::from_iter(routed(&*matcher, &key, &Table::default()))
        };
        let by_duels = (1..weights.len()).fold(0, |best, other| winner(&mut [other, best].into_iter())[0]);
        prop_assert_eq!(winner(&mut (0..weights.len())), [by_duels]);
    }
}

/// A backtracking matcher would not finish these.
#[test]
fn the_worst_patterns_finish() {
    for (kind, pattern, key) in [
        ("topic", "#.a.".repeat(63), "a.".repeat(127)),
        ("topic", "a.#.".repeat(63), "a.".repeat(127)),
        ("x-glob", "*a".repeat(126), "a".repeat(254)),
    ] {
        let mut matcher = matcher(kind, &[]);
        for to in 0..2 {
            matcher.bind(&binding(to, &format!("{pattern}b"), Table::default())).unwrap();
            assert_eq!(routed(&*matcher, &format!("{key}c"), &Table::default()).len(), 0);
            assert_eq!(routed(&*matcher, &format!("{key}b"), &Table::default()).len(), to + 1);
        }
    }
}

fn shares(kind: &str, key: impl Fn(u32) -> String) -> Vec<u32> {
    let (mut matcher, mut counts) = (matcher(kind, &[]), BTreeMap::new());
    ["1", "2", "5"]
        .iter()
        .enumerate()
        .for_each(|(to, weight)| matcher.bind(&binding(to, weight, Table::default())).unwrap());
    (0..12_000)
        .flat_map(|n| routed(&*matcher, &key(n), &Table::default()))
        .for_each(|to| *counts.entry(to).or_insert(0) += 1);
    counts.into_values().collect()
}

#[test]
fn shares_follow_the_weights() {
    let near = |found: Vec<u32>, wanted: [u32; 3]| {
        assert!(
            found.iter().sum::<u32>() == 12_000 && (0..3).all(|to| found[to].abs_diff(wanted[to]) < 200),
            "{found:?}"
        );
    };
    near(shares("x-consistent-hash", |n| n.to_string()), [1500, 3000, 7500]);
    near(shares("x-random", |_| "same".into()), [4000; 3]);
}

/// The numbers are a promise: an upgrade must not move keys to other queues.
#[test]
fn the_hash_is_fixed() {
    assert_eq!(shares("x-consistent-hash", |n| n.to_string()), [1444, 3058, 7498]);
}
