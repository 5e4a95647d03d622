//! What the two line-based protocols share.

use anyhow::{Context, Result, ensure};
use memchr::memchr;

use crate::stream::Stream;

const LONGEST_LINE: usize = 64 << 10;

/// Takes one line from the front of `input`, if it is whole, without its end.
#[inline]
pub fn next_line<'a>(input: &mut &'a [u8]) -> Result<Option<&'a [u8]>> {
    let Some(end) = memchr(b'\n', input) else {
        ensure!(input.len() <= LONGEST_LINE, "the broker sent a line of more than {LONGEST_LINE} bytes");
        return Ok(None);
    };
    let line = &input[..end];
    *input = &input[end + 1..];
    Ok(Some(line.strip_suffix(b"\r").unwrap_or(line)))
}

/// Waits for a line that starts with `answer`. Those before it go to `unasked`.
pub fn expect(stream: &mut Stream, answer: &str, unasked: fn(&[u8], &mut Vec<u8>) -> Result<()>) -> Result<()> {
    stream.wait_for(|input, out| {
        while let Some(line) = next_line(input)? {
            if line.starts_with(answer.as_bytes()) {
                return Ok(Some(()));
            }
            unasked(line, out)?;
        }
        Ok(None)
    })
}

/// Shows each whole line that has arrived, and sends any answers.
pub fn take_all(stream: &mut Stream, mut each: impl FnMut(&[u8], &mut Vec<u8>) -> Result<()>) -> Result<()> {
    stream.process(|input, out| {
        let mut rest = input;
        while let Some(line) = next_line(&mut rest)? {
            each(line, out)?;
        }
        Ok(input.len() - rest.len())
    })
}

/// Takes a body of `length` bytes and its line end, if they are whole.
#[inline]
pub fn counted<'a>(input: &mut &'a [u8], length: &[u8]) -> Result<Option<&'a [u8]>> {
    ensure!((1..=9).contains(&length.len()), "a delivery's length is malformed");
    let length =
        length.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + usize::from(digit - b'0')));
    let Some((body, [cr, lf, rest @ ..])) = input.split_at_checked(length.context("a delivery's length is malformed")?)
    else {
        return Ok(None);
    };
    ensure!([*cr, *lf] == *b"\r\n", "a delivery is longer than it says");
    *input = rest;
    Ok(Some(body))
}

/// Answers a ping. Any other line is an error here.
pub fn unasked(line: &[u8], out: &mut Vec<u8>) -> Result<()> {
    ensure!(line == b"PING", "the broker said: {}", String::from_utf8_lossy(line));
    out.extend_from_slice(b"PONG\r\n");
    Ok(())
}
