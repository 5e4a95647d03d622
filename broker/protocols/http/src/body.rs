//! Finding a body's bytes as they arrive, whether it is counted or chunked.

use httparse::Status;

use crate::reply::Refusal;

/// A chunk's size with its extensions, or one trailer.
const MAX_LINE: usize = 1 << 10;
const MAX_TRAILERS: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    Counted { left: u64 },
    ChunkSize,
    Chunk { left: u64 },
    ChunkEnd,
    Trailers { seen: u8 },
}

impl Body {
    pub const DONE: Self = Self::Counted { left: 0 };

    pub fn is_done(self) -> bool {
        self == Self::DONE
    }

    /// How much is still to come, if that is known.
    pub fn left(self) -> Option<u64> {
        if let Self::Counted { left } = self { Some(left) } else { None }
    }

    /// Takes the next piece of the body from `input`. `None` at its end, or when more input is needed.
    pub fn next<'a>(&mut self, input: &mut &'a [u8]) -> Result<Option<&'a [u8]>, Refusal> {
        while !self.is_done() && !input.is_empty() {
            if let Self::Counted { left } | Self::Chunk { left } = self {
                let (piece, rest) = input.split_at((*left).min(input.len() as u64) as usize);
                *left -= piece.len() as u64;
                *input = rest;
                if *self == (Self::Chunk { left: 0 }) {
                    *self = Self::ChunkEnd;
                }
                return Ok(Some(piece));
            }
            let Some(line) = take_line(input)? else { break };
            *self = match *self {
                Self::ChunkSize if line[0].is_ascii_hexdigit() => match httparse::parse_chunk_size(line) {
                    Ok(Status::Complete((_, 0))) => Self::Trailers { seen: 0 },
                    Ok(Status::Complete((_, left))) => Self::Chunk { left },
                    _ => return Err(malformed()),
                },
                Self::ChunkEnd if line == b"\r\n" => Self::ChunkSize,
                Self::Trailers { .. } if line == b"\r\n" => Self::DONE,
                Self::Trailers { seen } if seen < MAX_TRAILERS => Self::Trailers { seen: seen + 1 },
                _ => return Err(malformed()),
            };
        }
        Ok(None)
    }
}

/// The line keeps its end, which must be CRLF: proxies disagree about a bare LF.
fn take_line<'a>(input: &mut &'a [u8]) -> Result<Option<&'a [u8]>, Refusal> {
    let Some(end) = input.iter().take(MAX_LINE).position(|byte| *byte == b'\n') else {
        return if input.len() < MAX_LINE { Ok(None) } else { Err(malformed()) };
    };
    let (line, rest) = input.split_at(end + 1);
    *input = rest;
    if line.ends_with(b"\r\n") { Ok(Some(line)) } else { Err(malformed()) }
}

fn malformed() -> Refusal {
    Refusal::bad_request("the chunked body is malformed").fatal()
}
