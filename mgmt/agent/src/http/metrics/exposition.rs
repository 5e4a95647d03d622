//! Prometheus's text format, version 0.0.4, which every scraper reads.

use std::fmt::{Display, Write};

use pillarbox_control::api::Histogram;

#[derive(Default)]
pub struct Exposition(pub String);

pub type Labels<'a> = &'a [(&'a str, &'a str)];

impl Exposition {
    /// Starts a family. By Prometheus's convention, it is a counter if its name ends in `_total`.
    pub fn family<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        self.describe(name, help, if name.ends_with("_total") { "counter" } else { "gauge" });
        Family { out: self, name }
    }

    /// A family of one sample with no labels.
    pub fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help).sample(&[], value);
    }

    pub fn histogram(&mut self, name: &str, help: &str, histogram: &Histogram) {
        self.describe(name, help, "histogram");
        let mut running = 0u64;
        for (bound, count) in histogram.bounds_seconds.iter().zip(&histogram.counts) {
            running = running.wrapping_add(*count);
            self.line(name, "_bucket", &[("le", &bound.to_string())], running);
        }
        self.line(name, "_bucket", &[("le", "+Inf")], histogram.count());
        self.line(name, "_sum", &[], histogram.sum_seconds);
        self.line(name, "_count", &[], histogram.count());
    }

    fn describe(&mut self, name: &str, help: &str, kind: &str) {
        self.0.extend(["# HELP ", name, " ", help, "\n# TYPE ", name, " ", kind, "\n"]);
    }

    fn line(&mut self, name: &str, suffix: &str, labels: Labels<'_>, value: impl Display) {
        self.0.extend([name, suffix]);
        for (place, (label, text)) in labels.iter().enumerate() {
            self.0.extend([if place == 0 { "{" } else { "," }, label, "=\""]);
            self.escape(text);
            self.0.push_str(if place + 1 == labels.len() { "\"}" } else { "\"" });
        }
        // Writing to a string cannot fail.
        let _ = writeln!(self.0, " {value}");
    }

    /// The format has three escapes. Any other control character would reach the terminal of whoever runs `curl`,
    /// so the label's value spells it out as `\u{1b}`; a backslash that could be mistaken for that is spelt out too,
    /// so that no two names give the same label.
    fn escape(&mut self, text: &str) {
        for (place, character) in text.char_indices() {
            match character {
                '\n' => self.0.push_str("\\n"),
                '"' => self.0.push_str("\\\""),
                _ if character.is_control() || text[place..].starts_with("\\u{") => {
                    self.0.push('\\');
                    self.0.extend(character.escape_unicode());
                }
                '\\' => self.0.push_str("\\\\"),
                _ => self.0.push(character),
            }
        }
    }
}

pub struct Family<'a> {
    out: &'a mut Exposition,
    name: &'a str,
}

impl Family<'_> {
    pub fn sample(&mut self, labels: Labels<'_>, value: impl Display) {
        self.out.line(self.name, "", labels, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escaped(text: &str) -> String {
        let mut out = Exposition::default();
        out.escape(text);
        out.0
    }

    #[test]
    fn a_label_holds_no_control_character_and_stays_distinct() {
        assert_eq!(escaped("é\"\\\n\x1b\r"), r#"é\"\\\n\\u{1b}\\u{d}"#);
        assert_eq!(escaped(r"\u{1b}"), r"\\u{5c}u{1b}");
    }

    #[test]
    fn buckets_are_cumulative() {
        let mut out = Exposition::default();
        out.histogram(
            "h",
            "Help.",
            &Histogram { bounds_seconds: vec![0.5, 1.0], counts: vec![1, 2, 4], sum_seconds: 9.5 },
        );
        let samples: Vec<_> = out.0.lines().skip(2).collect();
        let buckets = [r#"h_bucket{le="0.5"} 1"#, r#"h_bucket{le="1"} 3"#, r#"h_bucket{le="+Inf"} 7"#];
        assert_eq!(samples, [&buckets[..], &["h_sum 9.5", "h_count 7"]].concat());
    }
}
