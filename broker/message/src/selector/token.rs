//! Cutting a selector into words, literals and signs.

use super::{Arithmetic, Comparison, Fault};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Identifier(&'a str),
    QuotedIdentifier(String),
    Keyword(&'static str),
    Text(String),
    /// Without its sign, so the lowest integer needs all 64 bits.
    Integer(u64),
    Float(f64),
    Arithmetic(Arithmetic),
    Comparison(Comparison),
    Open,
    Close,
    Comma,
    End,
}

const KEYWORDS: [&str; 11] = ["AND", "BETWEEN", "ESCAPE", "FALSE", "IN", "IS", "LIKE", "NOT", "NULL", "OR", "TRUE"];

/// A longer sign stands before the one that it starts with.
const SIGNS: [(&str, Token<'static>); 14] = [
    ("<>", Token::Comparison(Comparison::NotEqual)),
    ("!=", Token::Comparison(Comparison::NotEqual)),
    ("<=", Token::Comparison(Comparison::AtMost)),
    (">=", Token::Comparison(Comparison::AtLeast)),
    ("<", Token::Comparison(Comparison::Less)),
    (">", Token::Comparison(Comparison::Greater)),
    ("=", Token::Comparison(Comparison::Equal)),
    ("+", Token::Arithmetic(Arithmetic::Add)),
    ("-", Token::Arithmetic(Arithmetic::Subtract)),
    ("*", Token::Arithmetic(Arithmetic::Multiply)),
    ("/", Token::Arithmetic(Arithmetic::Divide)),
    ("(", Token::Open),
    (")", Token::Close),
    (",", Token::Comma),
];

/// Each token with its offset. The last is [`Token::End`].
pub(super) fn tokens(source: &str) -> Result<Vec<(usize, Token<'_>)>, Fault> {
    let (mut all, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let offset = source.len() - rest.len();
        let (token, len) = next(first, rest).map_err(|problem| Fault::at(offset, problem))?;
        all.push((offset, token));
        rest = rest[len..].trim_start();
    }
    all.push((source.len(), Token::End));
    Ok(all)
}

fn next(first: char, rest: &str) -> Result<(Token<'_>, usize), String> {
    match first {
        '\'' => quoted(rest, first).map(|(text, len)| (Token::Text(text), len)),
        '"' => quoted(rest, first).map(|(name, len)| (Token::QuotedIdentifier(name), len)),
        '0'..='9' => number(rest),
        '.' if rest[1..].starts_with(|next: char| next.is_ascii_digit()) => number(rest),
        _ if first.is_alphabetic() || first == '_' || first == '$' => {
            let word = &rest[..word_len(rest)];
            let keyword = KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
            Ok((keyword.map_or(Token::Identifier(word), Token::Keyword), word.len()))
        }
        _ => {
            let (sign, token) = SIGNS
                .into_iter()
                .find(|(sign, _)| rest.starts_with(sign))
                .ok_or_else(|| format!("unexpected character {first:?}"))?;
            Ok((token, sign.len()))
        }
    }
}

fn word_len(text: &str) -> usize {
    text.find(|next: char| !next.is_alphanumeric() && !matches!(next, '_' | '$' | '.')).unwrap_or(text.len())
}

/// Two quotes in a row stand for one.
fn quoted(text: &str, quote: char) -> Result<(String, usize), String> {
    let (mut inside, mut rest) = (String::new(), &text[1..]);
    loop {
        let (piece, after) = rest.split_once(quote).ok_or_else(|| format!("this {quote} is never closed"))?;
        inside.push_str(piece);
        let Some(after) = after.strip_prefix(quote) else { return Ok((inside, text.len() - after.len())) };
        inside.push(quote);
        rest = after;
    }
}

/// Java's literals: decimal, octal and hexadecimal integers, and floats.
fn number(text: &str) -> Result<(Token<'static>, usize), String> {
    let mut len = word_len(text);
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    if !is_hex && text[..len].ends_with(['e', 'E']) && text[len..].starts_with(['+', '-']) {
        len += 1 + word_len(&text[len + 1..]);
    }
    let word = &text[..len];
    let whole = word.strip_suffix(['l', 'L']).unwrap_or(word);
    let token = if is_hex {
        u64::from_str_radix(&whole[2..], 16).ok().map(Token::Integer)
    } else if whole.bytes().all(|byte| byte.is_ascii_digit()) {
        u64::from_str_radix(whole, if whole.starts_with('0') { 8 } else { 10 }).ok().map(Token::Integer)
    } else if let Some(single) = word.strip_suffix(['f', 'F']) {
        single.parse::<f32>().ok().map(f64::from).filter(|number| number.is_finite()).map(Token::Float)
    } else {
        let double = word.strip_suffix(['d', 'D']).unwrap_or(word);
        double.parse::<f64>().ok().filter(|number| number.is_finite()).map(Token::Float)
    };
    Ok((token.ok_or_else(|| format!("'{word}' is not a number, or is out of range"))?, len))
}
