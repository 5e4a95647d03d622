//! Tables, lists of fields and JSON. Whatever passes through here reaches the terminal as plain text.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str};
use pillarbox_control::Escaped;
use pillarbox_control::api::Arguments;

/// Something that is one line of a table.
pub trait Row {
    /// The headings. One that starts with `>` is aligned to the right.
    const COLUMNS: &[&str];

    fn cells(&self) -> Vec<String>;
}

/// Makes the strings of [`Row::cells`].
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;

pub fn table<T: Row>(rows: &[T]) -> String {
    grid(T::COLUMNS, rows.iter().map(Row::cells))
}

pub fn grid(columns: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let headings = columns.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect();
    let escape = |cell: &String| if cell.is_empty() { "-".into() } else { Escaped(cell).to_string() };
    let rows: Vec<Vec<String>> =
        [headings].into_iter().chain(rows.map(|row| row.iter().map(escape).collect())).collect();
    let widest = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns.len()).map(widest).collect();
    let mut text = String::new();
    for row in &rows {
        for ((cell, width), heading) in row.iter().zip(&widths).zip(columns) {
            let side = if heading.starts_with('>') { Alignment::Right } else { Alignment::Left };
            text += &pad_str(cell, *width, side, None);
            text += "  ";
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// One field to a line. Those with no value are left out.
pub fn fields(fields: &[(&str, String)]) -> String {
    let present = || fields.iter().filter(|(_, value)| !value.is_empty());
    let width = present().map(|(label, _)| label.len()).max().unwrap_or(0);
    present().map(|(label, value)| format!("{label:width$}  {}\n", Escaped(value))).collect()
}

/// A table under a title, or nothing if it has no rows.
pub fn section<T: Row>(title: &str, rows: &[T]) -> String {
    if rows.is_empty() { String::new() } else { format!("\n{title}\n{}", table(rows)) }
}

/// The words whose condition holds.
pub fn flags(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|(set, _)| *set).map(|(_, word)| *word).collect::<Vec<_>>().join(", ")
}

/// As they are typed on the command line.
pub fn pairs(arguments: &Arguments) -> String {
    let pair = |(key, value): (&String, &serde_json::Value)| match value.as_str() {
        Some(text) if !text.is_empty() && serde_json::from_str::<serde_json::Value>(text).is_err() => {
            format!("{key}={text}")
        }
        _ => format!("{key}={value}"),
    };
    arguments.iter().map(pair).collect::<Vec<_>>().join(" ")
}

pub fn optional(value: &Option<impl Display>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

/// Prints JSON text. JSON lets some characters stand that a terminal acts on, so these are escaped too.
pub fn json(text: &str) -> Result<()> {
    let mut safe = String::with_capacity(text.len() + 1);
    for character in text.trim_end().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(safe, "\\u{:04x}", u32::from(character))?;
            }
            _ => safe.push(character),
        }
    }
    safe.push('\n');
    write(safe.as_bytes())
}

pub fn write(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    Ok(out.write_all(bytes).and_then(|()| out.flush()).map_err(WriteFailed)?)
}

/// One line on standard error.
pub fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", Escaped(text));
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write the output: {0}")]
pub struct WriteFailed(pub io::Error);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_the_names() {
        let rows = [cells!["注文", 5], cells!["a\n\x1b", 1234567], cells!["", 0]];
        let lines = ["NAME         READY", "注文             5", r"a\n\u{1b}  1234567", "-                0", ""];
        assert_eq!(grid(&["NAME", ">READY"], rows.into_iter()), lines.join("\n"));
    }
}
