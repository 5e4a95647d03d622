//! Fuzz targets. `cargo test` runs each briefly; `cargo bolero test NAME` runs one for as long as you like.

use pillarbox_message::testing::HeadersCodec;
use pillarbox_message::{Codec, Envelope, Message, MessageView, Parts, Selector, SelectorIndex};

const WORDS: [&str; 32] = [
    "a", "b", "\"a\"", "JMSType", "'x'", "'%_é'", "'", "1", "0", "0x", "1e", ".5", "=", "=", "<>", "<", "+", "-", "*",
    "/", "(", ")", ",", "AND", "OR", "NOT", "IN (", "LIKE", "ESCAPE", "BETWEEN", "IS NULL", "TRUE",
];

/// A refusal points into the text, and an index finds what the selector matches.
fn check(source: &str) {
    let selector = match Selector::compile(source) {
        Ok(selector) => selector,
        Err(error) => return assert!((1..=source.chars().count() + 1).contains(&error.position)),
    };
    let envelope = Envelope { format: HeadersCodec.format(), ..Envelope::default() };
    let properties = br#"[["a", {"text": "x"}], ["b", {"i64": 1}]]"#;
    let message = Message::from_parts(envelope, Parts { properties, ..Parts::default() });
    let view = MessageView::new(&message, &[&HeadersCodec]);
    let (mut index, mut found) = (SelectorIndex::default(), 0);
    index.insert(&selector, ());
    index.matching(&view, |()| found += 1);
    assert_eq!(found, usize::from(selector.matches(&view)), "{source}");
}

#[test]
fn selector_words() {
    bolero::check!().for_each(|script: &[u8]| {
        let words: Vec<_> = script.iter().map(|byte| WORDS[usize::from(byte % 32)]).collect();
        (1..=words.len().min(8)).chain([words.len()]).for_each(|len| check(&words[..len].join(" ")));
    });
}

#[test]
fn selector_bytes() {
    bolero::check!().for_each(|bytes: &[u8]| check(&String::from_utf8_lossy(bytes)));
}
