//! Selectors against a naive evaluator, and the index against running every selector.

use proptest::prelude::*;

use super::*;
use crate::Value;
use crate::testing::{CODECS, message, naive};

fn verdict(source: &str, headers: &Table) -> Option<bool> {
    let selector = Selector::compile(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    evaluate::truth(selector.nodes(), selector.root(), &MessageView::new(&message(headers), CODECS))
}

/// An expression that prints itself and works itself out, sharing no code with the real thing.
#[derive(Clone, Debug)]
enum Naive {
    Header(String),
    Literal(Value),
    Binary(Box<Naive>, &'static str, Box<Naive>),
    Between(Box<[Naive; 3]>),
    In(String, Vec<String>),
    Like(String, String),
    IsNull(String),
    Not(Box<Naive>),
}

fn binary(left: Naive, sign: &'static str, right: Naive) -> Naive {
    Naive::Binary(left.into(), sign, right.into())
}

impl Naive {
    fn text(&self) -> String {
        match self {
            Self::Header(name) => name.clone(),
            Self::Literal(Value::Text(text)) => format!("'{text}'"),
            Self::Literal(value) => value.to_string(),
            Self::Binary(left, sign, right) => format!("({} {sign} {})", left.text(), right.text()),
            Self::Between(all) => format!("({} between {} and {})", all[0].text(), all[1].text(), all[2].text()),
            Self::In(name, members) => format!("{name} IN ('{}')", members.join("', '")),
            Self::Like(name, pattern) => format!("{name} LIKE '{pattern}'"),
            Self::IsNull(name) => format!("{name} IS NULL"),
            Self::Not(operand) => format!("(NOT {})", operand.text()),
        }
    }

    fn truth(&self, headers: &Table) -> Option<bool> {
        if let Value::Bool(flag) = self.value(headers)? { Some(flag) } else { None }
    }

    fn value(&self, headers: &Table) -> Option<Value> {
        let header = |name: &String| headers.get(name).filter(|value| **value != Value::Void);
        let chars = |text: &str| text.chars().collect::<Vec<_>>();
        Some(Value::Bool(match self {
            Self::Header(name) => return header(name).cloned(),
            Self::Literal(value) => return Some(value.clone()),
            Self::Binary(left, sign @ ("AND" | "OR"), right) => {
                let rank = |side: &Self| side.truth(headers).map_or(1, |flag| 2 * usize::from(flag));
                let rank = if *sign == "AND" { rank(left).min(rank(right)) } else { rank(left).max(rank(right)) };
                [Some(false), None, Some(true)][rank]?
            }
            Self::Binary(left, sign, right) => return apply(&left.value(headers)?, sign, &right.value(headers)?),
            Self::Between(all) => {
                let [value, low, high] = (**all).clone();
                binary(binary(value.clone(), ">=", low), "AND", binary(value, "<=", high)).truth(headers)?
            }
            Self::In(name, members) => header(name)?.as_str().is_some_and(|text| members.contains(&text.into())),
            Self::Like(name, pattern) => {
                header(name)?.as_str().is_some_and(|text| naive(&chars(pattern), &chars(text), Some(&'_'), &'%'))
            }
            Self::IsNull(name) => header(name).is_none(),
            Self::Not(operand) => !operand.truth(headers)?,
        }))
    }
}

/// The integers here are small, so floats hold them exactly.
fn apply(left: &Value, sign: &str, right: &Value) -> Option<Value> {
    let number = |value: &Value| match *value {
        Value::F64Bits(bits) => Some(f64::from_bits(bits)),
        _ => value.as_integer().map(|integer| integer as f64),
    };
    let Some((a, b)) = number(left).zip(number(right)) else {
        let alike = std::mem::discriminant(left) == std::mem::discriminant(right);
        let holds = alike && sign == if left == right { "=" } else { "<>" };
        return (!"+-*/".contains(sign)).then_some(Value::Bool(holds));
    };
    let whole = left.as_integer().and(right.as_integer()).is_some();
    let result = |n: f64| Some(if whole { Value::I64(n as i64) } else { Value::F64Bits(n.to_bits()) });
    Some(Value::Bool(match sign {
        "/" if whole && b == 0.0 => return None,
        "+" => return result(a + b),
        "-" => return result(a - b),
        "*" => return result(a * b),
        "/" => return result(a / b),
        "=" => a == b,
        "<>" => a != b,
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        _ => a >= b,
    }))
}

const NAME: &str = "[a-f]";
const WORD: &str = "[xé]{0,3}";

fn number() -> impl Strategy<Value = Value> {
    prop_oneof![(-1..3i64).prop_map(Value::I64), (-2..5).prop_map(|n| Value::F64Bits((f64::from(n) / 2.0).to_bits()))]
}

fn any_literal() -> impl Strategy<Value = Value> {
    prop_oneof![number(), WORD.prop_map(|word| Value::text(&*word)), any::<bool>().prop_map(Value::Bool)]
}

fn headers() -> impl Strategy<Value = Table> {
    let field = (NAME, prop_oneof![9 => any_literal(), 1 => Just(Value::Void)]);
    prop::collection::vec(field, 0..12)
        .prop_map(|all| all.iter().map(|(name, value)| (&**name, value.clone())).collect())
}

fn condition() -> impl Strategy<Value = Naive> {
    let signs = |signs: &'static [&'static str]| prop::sample::select(signs);
    let amount = prop_oneof![NAME.prop_map(Naive::Header), number().prop_map(Naive::Literal)]
        .prop_recursive(2, 4, 2, move |inner| {
            (inner.clone(), signs(&["+", "-", "*", "/"]), inner).prop_map(|(a, sign, b)| binary(a, sign, b))
        })
        .boxed();
    let order = signs(&["=", "<>", "<", "<=", ">", ">="]);
    let leaf = prop_oneof![
        5 => (NAME, signs(&["=", "=", "<>"]), any_literal())
            .prop_map(|(name, sign, value)| binary(Naive::Header(name), sign, Naive::Literal(value))),
        2 => (amount.clone(), order, amount.clone()).prop_map(|(a, sign, b)| binary(a, sign, b)),
        1 => [amount.clone(), amount.clone(), amount].prop_map(|all| Naive::Between(all.into())),
        2 => (NAME, prop::collection::vec(WORD, 1..4)).prop_map(|(name, members)| Naive::In(name, members)),
        1 => (NAME, "[xé%_]{0,4}").prop_map(|(name, pattern)| Naive::Like(name, pattern)),
        1 => NAME.prop_map(Naive::IsNull),
        1 => NAME.prop_map(Naive::Header),
    ];
    leaf.prop_recursive(3, 8, 2, move |inner| {
        prop_oneof![
            4 => (inner.clone(), signs(&["AND", "OR"]), inner.clone()).prop_map(|(a, sign, b)| binary(a, sign, b)),
            1 => inner.prop_map(|operand| Naive::Not(operand.into())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn selectors_and_their_index_agree_with_the_naive(
        conditions in prop::collection::vec(condition(), 1..16),
        tables in prop::collection::vec(headers(), 6),
    ) {
        let selectors: Vec<_> = conditions.iter().map(|naive| Selector::compile(&naive.text()).unwrap()).collect();
        let mut index = SelectorIndex::default();
        selectors.iter().enumerate().for_each(|(name, selector)| index.insert(selector, name));
        let snapshot = index.clone();
        selectors.iter().enumerate().step_by(2).for_each(|(name, selector)| index.remove(selector, &name));
        for headers in &tables {
            for naive in &conditions {
                prop_assert_eq!(verdict(&naive.text(), headers), naive.truth(headers), "{}", naive.text());
            }
            let found = |index: &SelectorIndex<usize>| {
                let mut names = Vec::new();
                index.matching(&MessageView::new(&message(headers), CODECS), |name| names.push(*name));
                names.sort_unstable();
                names
            };
            let expected = (0..conditions.len()).filter(|&name| conditions[name].truth(headers) == Some(true));
            prop_assert_eq!(found(&snapshot), Vec::from_iter(expected.clone()));
            prop_assert_eq!(found(&index), Vec::from_iter(expected.filter(|name| name % 2 == 1)));
        }
        selectors.iter().enumerate().skip(1).step_by(2).for_each(|(name, selector)| index.remove(selector, &name));
        prop_assert!(index.is_empty());
    }

    #[test]
    fn like_agrees_with_backtracking(pattern in "[xé😀%%_]{0,7}", texts in prop::collection::vec("[xé😀]{0,7}", 20)) {
        for text in texts {
            let (naive, headers) = (Naive::Like("a".into(), pattern.clone()), Table::from_iter([("a", Value::text(&*text))]));
            prop_assert_eq!(verdict(&naive.text(), &headers), naive.truth(&headers), "{}", text);
        }
    }
}

#[test]
fn literals_precedence_and_names() {
    let headers = Table::from_iter([("it's \"so\"", Value::text("it's_5%")), ("n", Value::U8(17))]);
    for source in [
        " ",
        "1 + 2 * 3 = 7 AND 7 - 2 - 1 = 4 AND 7 / 2 = 3 AND 7 / 2. = 3.5 AND -n = - + 17",
        "n = 0x11 AND n = 021 AND n = 17L AND n = 1.7E1 AND n = 170e-1d AND .5f = 0.5 AND n != 0",
        "-9223372036854775808 < 9223372036854775807",
        "TRUE OR FALSE AND FALSE",
        "NOT n = 1 and not false",
        r#""it's ""so""" LIKE 'it''s!__!%' ESCAPE '!' AND "it's ""so""" NOT LIKE 'it\_%' ESCAPE '\'"#,
        "n NOT BETWEEN 1 AND 16 AND n IN (-1, 17) AND n NOT IN ('17') AND N IS NULL AND n IS NOT NULL",
        "JMSPriority = 4 AND JMSDeliveryMode = 'NON_PERSISTENT' AND JMSType IS NULL AND amqp.routing_key = 'k'",
        "JMSExpiration = 0 AND \"JMSPriority\" IS NULL",
    ] {
        assert_eq!(verdict(source, &headers), Some(true), "{source}");
    }
}

#[test]
fn a_bad_selector_is_refused_with_its_position() {
    for (source, position, problem) in [
        ("é = 'x", 5, "never closed"),
        ("a = ", 5, "the selector ends"),
        ("a = 1 b", 7, "expected AND, OR or the end"),
        ("a > 'x'", 5, "expected a number, found a string"),
        ("a + 1", 1, "expected a condition"),
        ("a = NULL", 5, "IS"),
        ("a == 1", 4, "expected an identifier"),
        ("a = 9223372036854775808", 5, "out of range"),
        ("a = 08", 5, "not a number"),
        ("a IN (b)", 7, "a string or a number"),
        ("a LIKE 'x!' ESCAPE '!'", 8, "ends with its escape"),
        ("a LIKE 'x' ESCAPE ''", 19, "one character"),
        ("a # 1", 3, "unexpected character"),
        (&format!("a LIKE '%_{}%'", "x".repeat(32)), 8, "a run with _ may be at most 32 bytes"),
        (&"(".repeat(9000), 66, "nests"),
        (&format!("a{} = 1", "+1".repeat(4000)), 130, "nests"),
        (&"a".repeat(20_000), 16_385, "longer than"),
    ] {
        let error = Selector::compile(source).unwrap_err();
        assert!(error.position == position && error.problem.contains(problem), "{source:.40}: {error}");
    }
}

/// A backtracking matcher would not finish this.
#[test]
fn the_worst_pattern_finishes() {
    let headers = Table::from_iter([("a", Value::text(&*"x".repeat(5000)))]);
    assert_eq!(verdict(&format!("a LIKE '{}y'", "%x_".repeat(80)), &headers), Some(false));
}

#[test]
fn only_a_run_that_is_searched_for_and_holds_a_wildcard_must_be_short() {
    let (run, headers) = ("x".repeat(40), Table::from_iter([("a", Value::text(&*"x".repeat(50)))]));
    for pattern in [format!("%_{}%", &run[..31]), format!("%{run}%"), format!("_{run}%"), format!("%_{run}")] {
        assert_eq!(verdict(&format!("a LIKE '{pattern}'"), &headers), Some(true), "{pattern}");
    }
}

#[test]
fn a_selector_that_runs_out_of_steps_matches_nothing() {
    let message = message(&Table::from_iter([("a", Value::text(&*"x".repeat(64_000)))]));
    for (test, affordable) in [("a LIKE '%y%'", 249), ("a LIKE '%_y%'", 15), ("a <> a", 800)] {
        let matches = |tests: usize, view: &MessageView<'_>| {
            Selector::compile(&format!("NOT ({})", vec![test; tests].join(" OR "))).unwrap().matches(view)
        };
        let view = MessageView::new(&message, CODECS);
        // This codec cannot scan, so each look at the header costs 1,000 steps too.
        let (few, many) = (affordable / 3, affordable + 1);
        assert!(matches(few, &view) && !view.steps.are_spent(), "{test}");
        assert!(!matches(many, &view) && view.steps.are_spent(), "{test}");
    }
}

#[test]
fn many_selectors_share_the_steps_of_a_message() {
    let (mut index, selector) = (SelectorIndex::default(), Selector::compile(&["n > 0"; 333].join(" OR ")).unwrap());
    (0..1500).for_each(|name| index.insert(&selector, name));
    let (message, mut tried, mut matched) = (message(&Table::from_iter([("n", Value::I8(1))])), 0, 0);
    index.matching(&MessageView::new(&message, CODECS), |_| matched += 1);
    let view = MessageView::new(&message, CODECS);
    index.0.candidates(&view, |_, selector| (tried, _) = (tried + 1, selector.matches(&view)));
    assert_eq!((matched, tried), (1000, 1001));
}

#[test]
fn a_shared_test_does_not_crowd_the_index() {
    let mut index = SelectorIndex::default();
    for name in 0..1000 {
        index.insert(&Selector::compile(&format!("kind = 'trade' AND n = {name}")).unwrap(), name);
    }
    let message = message(&Table::from_iter([("kind", Value::text("trade")), ("n", Value::I32(17))]));
    let mut tried = Vec::new();
    index.0.candidates(&MessageView::new(&message, CODECS), |name, _| tried.push(*name));
    assert!(tried.contains(&17) && tried.len() <= 2, "{tried:?}");
}
