//! How values are printed: escaped, hidden, or as JSON spells them.

use std::fmt::{self, Debug, Display, Write};

use serde::{Deserialize, Deserializer, Serialize, de};

/// Shows users' text on one line, with nothing that a terminal would act on: `\n`, `\u{1b}` and so on.
/// Width and precision apply to the escaped text.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut escaper = Escaper(String::new());
        write!(escaper, "{}", self.0)?;
        out.pad(&escaper.0)
    }
}

struct Escaper(String);

impl Write for Escaper {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            // Beside the controls: Unicode's line breaks, and the marks that reverse the text after them.
            let disruptive = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if character.is_control() || disruptive {
                self.0.extend(character.escape_default());
            } else {
                self.0.push(character);
            }
        }
        Ok(())
    }
}

/// A password or key, which `{:?}` does not show.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // The usual message would quote a password that was written as a number.
        String::deserialize(input).map(Self).map_err(|_| de::Error::custom("a password must be a string, in quotes"))
    }
}

impl Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("<secret>")
    }
}

/// Gives an enum the same spelling in a message and on a command line as in JSON.
macro_rules! spelt_as_serialized {
    ($($name:ty),*) => {$(
        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::deserialize(serde::de::value::StrDeserializer::new(text))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(out)
            }
        }
    )*};
}
pub(crate) use spelt_as_serialized;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_act_on() {
        let shown = Escaped("é \"q\"\r\n\x1b[2J\u{9b}\u{202e}").to_string();
        assert_eq!(shown, r#"é "q"\r\n\u{1b}[2J\u{9b}\u{202e}"#);
        assert_eq!(format!("{:5}|", Escaped("a\n")), r"a\n  |");
    }

    #[test]
    fn a_secret_is_not_in_debug_output() {
        assert_eq!(format!("{:?}", Secret::from("hunter2")), "<secret>");
    }
}
