//! `LIKE`: `%` stands for any run of characters, and `_` for one.

use memchr::memmem;

/// Bounds the work for each byte of a value.
const MAX_PATTERN: usize = 255;
/// Such a run is tried at every character of the text.
const MAX_SEARCHED: usize = 32;
/// Stands for `_` in a piece. No UTF-8 text has this byte.
const ANY_ONE: u8 = 0xff;

/// The pieces between the `%` signs. There is at least one.
pub(super) struct Like(Box<[Vec<u8>]>);

impl Like {
    pub fn compile(pattern: &str, escape: Option<char>) -> Result<Self, String> {
        if pattern.len() > MAX_PATTERN {
            return Err(format!("a pattern may be at most {MAX_PATTERN} bytes long"));
        }
        let (mut pieces, mut piece, mut characters) = (Vec::new(), Vec::new(), pattern.chars());
        while let Some(character) = characters.next() {
            let literal = match character {
                _ if Some(character) == escape => characters.next().ok_or("the pattern ends with its escape")?,
                '%' => {
                    pieces.push(std::mem::take(&mut piece));
                    continue;
                }
                '_' => {
                    piece.push(ANY_ONE);
                    continue;
                }
                _ => character,
            };
            piece.extend_from_slice(literal.encode_utf8(&mut [0; 4]).as_bytes());
        }
        pieces.push(piece);
        let middle = pieces.get(1..pieces.len() - 1).unwrap_or_default();
        if middle.iter().any(|own| own.len() > MAX_SEARCHED && own.contains(&ANY_ONE)) {
            return Err(format!("between two %, a run with _ may be at most {MAX_SEARCHED} bytes long"));
        }
        Ok(Self(pieces.into()))
    }

    /// Takes each piece at its first chance, which never needs undoing.
    pub fn matches(&self, text: &[u8]) -> bool {
        let [first, others @ ..] = &self.0[..] else { return false };
        let Some(rest) = strip(first, text) else { return false };
        let [middle @ .., last] = others else { return rest.is_empty() };
        let Some(rest) = middle.iter().try_fold(rest, |rest, piece| skip_past(piece, rest)) else { return false };
        // A character is at most four bytes long.
        let tail = &rest[rest.len().saturating_sub(4 * last.len())..];
        starts(tail).any(|from| strip(last, from).is_some_and(<[u8]>::is_empty))
    }
}

fn strip<'t>(piece: &[u8], text: &'t [u8]) -> Option<&'t [u8]> {
    piece.iter().try_fold(text, |text, &wanted| {
        let (&first, rest) = text.split_first()?;
        match wanted {
            ANY_ONE => Some(&rest[rest.iter().take(3).take_while(|&&byte| continues(byte)).count()..]),
            _ => (first == wanted).then_some(rest),
        }
    })
}

fn skip_past<'t>(piece: &[u8], text: &'t [u8]) -> Option<&'t [u8]> {
    if piece.contains(&ANY_ONE) {
        return starts(text).find_map(|from| strip(piece, from));
    }
    Some(&text[memmem::find(text, piece)? + piece.len()..])
}

/// The text from each of its characters on, and then the empty end.
fn starts(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..=text.len()).map(|at| &text[at..]).filter(|from| !from.first().is_some_and(|&byte| continues(byte)))
}

fn continues(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}
