//! `LIKE`: `%` stands for any run of characters, and `_` for one.

use memchr::memmem;

/// Bounds the work for each byte of a value.
const MAX_PATTERN: usize = 255;
/// Such a run is tried at every character of the text.
const MAX_SEARCHED: usize = 32;
/// Stands for `_` in a piece. No UTF-8 text has this byte.
const ANY_ONE: u8 = 0xff;
/// A plain search takes one step for this many bytes of text.
const STRIDE: usize = 16;

pub(super) struct Like {
    /// What lies between the `%` signs. There is at least one.
    pieces: Box<[Vec<u8>]>,
    /// The steps that any text costs, and those for each [`STRIDE`] of it.
    fixed_steps: u16,
    stride_steps: u16,
}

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
        // The searches cover the text once between them, so the slowest sets the rate.
        let rate = |piece: &Vec<u8>| if piece.contains(&ANY_ONE) { STRIDE * (1 + piece.len() / 8) } else { 1 };
        let stride_steps = middle.iter().map(rate).max().unwrap_or(0) as u16;
        let fixed_steps = (pattern.len() / 4 + middle.len() * 4) as u16;
        Ok(Self { pieces: pieces.into(), fixed_steps, stride_steps })
    }

    /// The most that a text of this length can cost.
    pub fn steps(&self, length: usize) -> usize {
        usize::from(self.fixed_steps) + length * usize::from(self.stride_steps) / STRIDE
    }

    /// Takes each piece at its first chance, which never needs undoing.
    pub fn matches(&self, text: &[u8]) -> bool {
        let [first, others @ ..] = &self.pieces[..] else { return false };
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
