//! Prometheus's text format, version 0.0.4, which every scraper reads.

use std::fmt::{Display, Write};

use super::detailed::Chosen;

#[derive(Default)]
pub struct Exposition {
    pub text: String,
    /// Without it, every family is written under its own name.
    pub chosen: Option<Chosen>,
}

pub type Labels<'a> = &'a [(&'a str, &'a str)];

impl Exposition {
    /// Starts a family. By Prometheus's convention, it is a counter if its name ends in `_total`.
    pub fn family(&mut self, name: &str, help: &str) -> Family<'_> {
        let name = self.describe(name, help, if name.ends_with("_total") { "counter" } else { "gauge" });
        Family { out: self, name }
    }

    /// A family of one sample with no labels.
    pub fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help).sample(&[], value);
    }

    /// `counts` are not cumulative, and there is one more than there are `bounds`.
    pub fn histogram(&mut self, name: &str, help: &str, bounds: &[impl Display], counts: &[u64], sum: impl Display) {
        let Some(name) = self.describe(name, help, "histogram") else { return };
        let (mut running, bounds) = (0u64, bounds.iter().map(ToString::to_string).chain(["+Inf".into()]));
        for (bound, count) in bounds.zip(counts) {
            running = running.wrapping_add(*count);
            self.line(&name, "_bucket", &[("le", &bound)], running);
        }
        self.line(&name, "_sum", &[], sum);
        self.line(&name, "_count", &[], running);
    }

    /// Returns the name to write, unless the family is left out.
    fn describe(&mut self, name: &str, help: &str, kind: &str) -> Option<String> {
        let name = self.chosen.as_ref().map_or_else(|| Some(name.into()), |chosen| chosen.name_of(name))?;
        self.text.extend(["# HELP ", &name, " ", help, "\n# TYPE ", &name, " ", kind, "\n"]);
        Some(name)
    }

    fn line(&mut self, name: &str, suffix: &str, labels: Labels<'_>, value: impl Display) {
        self.text.extend([name, suffix]);
        for (place, (label, text)) in labels.iter().enumerate() {
            self.text.extend([if place == 0 { "{" } else { "," }, label, "=\""]);
            self.escape(text);
            self.text.push_str(if place + 1 == labels.len() { "\"}" } else { "\"" });
        }
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, " {value}");
    }

    /// The format has three escapes. Any other control character would reach the terminal of whoever runs `curl`,
    /// so the label's value spells it out as `\u{1b}`; a backslash that could be mistaken for that is spelt out too,
    /// so that no two names give the same label.
    fn escape(&mut self, text: &str) {
        for (place, character) in text.char_indices() {
            match character {
                '\n' => self.text.push_str("\\n"),
                '"' => self.text.push_str("\\\""),
                _ if character.is_control() || text[place..].starts_with("\\u{") => {
                    self.text.push('\\');
                    self.text.extend(character.escape_unicode());
                }
                '\\' => self.text.push_str("\\\\"),
                _ => self.text.push(character),
            }
        }
    }
}

pub struct Family<'a> {
    out: &'a mut Exposition,
    name: Option<String>,
}

impl Family<'_> {
    pub fn sample(&mut self, labels: Labels<'_>, value: impl Display) {
        if let Some(name) = &self.name
            && self.out.chosen.as_ref().is_none_or(|chosen| chosen.takes(labels))
        {
            self.out.line(name, "", labels, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escaped(text: &str) -> String {
        let mut out = Exposition::default();
        out.escape(text);
        out.text
    }

    #[test]
    fn a_label_holds_no_control_character_and_stays_distinct() {
        assert_eq!(escaped("é\"\\\n\x1b\r"), r#"é\"\\\n\\u{1b}\\u{d}"#);
        assert_eq!(escaped(r"\u{1b}"), r"\\u{5c}u{1b}");
    }

    #[test]
    fn buckets_are_cumulative() {
        let mut out = Exposition::default();
        out.histogram("h", "Help.", &[0.5, 1.0], &[1, 2, 4], 9.5);
        let samples: Vec<_> = out.text.lines().skip(2).collect();
        let buckets = [r#"h_bucket{le="0.5"} 1"#, r#"h_bucket{le="1"} 3"#, r#"h_bucket{le="+Inf"} 7"#];
        assert_eq!(samples, [&buckets[..], &["h_sum 9.5", "h_count 7"]].concat());
    }
}
