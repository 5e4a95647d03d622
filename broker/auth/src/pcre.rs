//! Respells a PCRE pattern, as RabbitMQ takes it, where the regex crates would refuse it or read it otherwise.

use std::fmt::Write;

/// PCRE's are ASCII. Those of Unicode would grant more, and take megabytes for each repetition.
const SETS: [(char, &str); 5] =
    [('d', "0-9"), ('w', "0-9A-Za-z_"), ('s', r"\t-\r\x20"), ('h', r"\t\x20"), ('v', r"\n-\r")];

pub fn translate(source: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(next) = take(&mut rest) {
        match next {
            '\\' => _ = escape(&mut rest, false, &mut out),
            '[' if let Some(after) = rest.strip_prefix("[:<:]]").or(rest.strip_prefix("[:>:]]")) => {
                out.push_str(if rest.starts_with("[:<") { r"\b(?=\w)" } else { r"\b(?<=\w)" });
                rest = after;
            }
            '[' => class(&mut rest, &mut out),
            '(' if rest.starts_with("?#") => rest = rest.split_once(')').map_or("(", |(_, after)| after),
            '{' if !is_repetition(rest) => literal('{', &mut out),
            other => out.push(other),
        }
    }
    out
}

fn take(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let next = characters.next();
    *rest = characters.as_str();
    next
}

/// Whether `rest` follows the brace of `{2}`, `{2,}` or `{2,5}`. Any other brace is text.
fn is_repetition(rest: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    rest.split_once('}').is_some_and(|(bounds, _)| {
        let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
        !least.is_empty() && is_digits(least) && is_digits(most)
    })
}

/// Spelt so that it means nothing else, wherever it stands.
fn literal(character: char, out: &mut String) {
    match character.is_alphabetic() {
        true => out.push(character),
        false => _ = write!(out, r"\x{{{:x}}}", u32::from(character)),
    }
}

/// Takes what follows a backslash. Returns whether it stands for a set of characters.
fn escape(rest: &mut &str, in_class: bool, out: &mut String) -> bool {
    let Some(next) = take(rest) else {
        out.push('\\');
        return false;
    };
    match next {
        'Q' => {
            let (quoted, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
            quoted.chars().for_each(|character| literal(character, out));
            *rest = after;
        }
        'E' => {}
        'b' if in_class => literal('\x08', out),
        _ if let Some((_, set)) = SETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&next)) => {
            _ = write!(out, "[{}{set}]", if next.is_ascii_uppercase() { "^" } else { "" });
        }
        '0' => {
            let (digits, after) =
                rest.split_at(rest.bytes().take(2).take_while(|it| matches!(it, b'0'..=b'7')).count());
            literal(u8::from_str_radix(digits, 8).unwrap_or(0).into(), out);
            *rest = after;
        }
        'x' | 'p' | 'P' if let Some((argument, after)) = rest.strip_prefix('{').and_then(|it| it.split_once('}')) => {
            _ = write!(out, r"\{next}{{{argument}}}");
            *rest = after;
        }
        'k' | 'g' if let Some((group, after)) = rest.strip_prefix('{').and_then(|it| it.split_once('}')) => {
            _ = write!(out, r"\k<{group}>");
            *rest = after;
        }
        _ if !next.is_ascii_alphanumeric() || "FIJMOTYijmqy".contains(next) => literal(next, out),
        _ => out.extend(['\\', next]),
    }
    "dDhHpPsSvVwW".contains(next)
}

/// Takes what follows a `[`. PCRE has no classes within classes, and no `&&`, `--` or `~~`.
fn class(rest: &mut &str, out: &mut String) {
    out.push('[');
    while let Some(after) = rest.strip_prefix(r"\Q\E").or(rest.strip_prefix(r"\E")) {
        *rest = after;
    }
    if let Some(after) = rest.strip_prefix('^') {
        out.push('^');
        *rest = after;
    }
    let (mut is_first, mut may_start_range, mut ends_range) = (true, false, false);
    while let Some(next) = take(rest) {
        let is_set = match next {
            ']' if !is_first => return out.push(']'),
            '-' if may_start_range && !rest.starts_with(']') && !starts_with_set(rest) => {
                out.push('-');
                (may_start_range, ends_range) = (false, true);
                continue;
            }
            '[' if let Some((name, after)) = posix_class(rest) => {
                _ = write!(out, "[:{name}:]");
                *rest = after;
                true
            }
            '\\' => escape(rest, true, out),
            other => {
                literal(other, out);
                false
            }
        };
        (is_first, may_start_range, ends_range) = (false, !is_set && !ends_range, false);
    }
}

fn starts_with_set(rest: &str) -> bool {
    let is_escaped_set = |mut after| escape(&mut after, true, &mut String::new());
    rest.strip_prefix('\\').is_some_and(is_escaped_set) || rest.strip_prefix('[').and_then(posix_class).is_some()
}

/// The name in `[:alpha:]`, whose first bracket has been taken, and what follows.
fn posix_class(rest: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.trim_start_matches('^').bytes().all(|byte| byte.is_ascii_lowercase());
    rest.strip_prefix(':')?.split_once(":]").filter(|(name, _)| is_name(name))
}

#[cfg(test)]
mod tests {
    use crate::Pattern;

    #[test]
    fn a_pattern_means_what_it_does_to_pcre() {
        for (pattern, matching, other) in [
            (r"^[\w-.]+$", "a-b.c_1", "a,b"),
            (r"^[.-\w]+$", "a-b.c", "a/b"),
            (r"^[a-c-e]$", "-", "d"),
            (r"^[]a]+$", "a]", "b"),
            (r"^[^]]$", "a", "]"),
            (r"^[[a]$", "[", "b"),
            (r"^[a&&b]$", "&", "c"),
            (r"^[+--]$", ",", "."),
            (r"^[[:digit:]-_]+$", "1-_", "a"),
            (r"^\Qa.b(\E+$", "a.b((", "axb("),
            (r"^{tenant}\.x{,2}$", "{tenant}.x{,2}", "{tenant}.xx"),
            (r"^a{2}b{1,}c{0,1}$", "aabb", "ab"),
            (r"^\<q\>\_\/\ \y$", "<q>_/ y", "q_/ y"),
            (r"^[\w-.]{1,255}$", "a.b", "é"),
            (r"^t\d\s[\D]\W[^\S]$", "t3 é, ", "t٣ é, "),
            (r"^a\040b$", "a b", "a0b"),
            (r"[[:<:]]a[[:>:]]", "b a", "ba"),
            (r"^[\Q\E^a]$", "b", "a"),
            (r"^a\hb$", "a b", "a1b"),
            (r"^(?#why {)(?<x>a|b)\k{x}\g{1}\x{41}\p{Lu}$", "aaaAB", "abaAB"),
            (r"(?i)^(?!amq\.)Q.*+", "q1", "amq.q"),
        ] {
            let compiled = Pattern::new(pattern).unwrap();
            assert!(compiled.matches(matching) && !compiled.matches(other), "{pattern}");
        }
        for wrong in ["[a", "a\\", "[z-a]", "(?#", "*"] {
            assert!(Pattern::new(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn fuzz_quoted_text_matches_itself_and_any_text_is_judged() {
        bolero::check!().with_type::<String>().for_each(|text| {
            let _ = Pattern::new(text);
            if !text.contains(r"\E") && text.len() < 200 {
                assert!(Pattern::new(&format!(r"^\Q{text}\E$")).unwrap().matches(text));
            }
        });
    }
}
