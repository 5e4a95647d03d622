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

/// Waits for one line.
pub fn read_line(stream: &mut Stream) -> Result<String> {
    loop {
        let mut rest = stream.input();
        if let Some(line) = next_line(&mut rest)? {
            let line = String::from_utf8_lossy(line).into_owned();
            stream.consume(stream.input().len() - rest.len());
            return Ok(line);
        }
        stream.expect_more()?;
    }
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

/// Lets `read` take what it can of the stream's input, and sends what it writes to `out`.
pub fn process(
    stream: &mut Stream,
    out: &mut Vec<u8>,
    read: impl FnOnce(&[u8], &mut Vec<u8>) -> Result<usize>,
) -> Result<()> {
    let used = read(stream.input(), out)?;
    stream.consume(used);
    if !out.is_empty() {
        stream.send(out)?;
        out.clear();
    }
    Ok(())
}
