//! A frame is a 32-bit big-endian length, then that many bytes of JSON.

use std::io::{self, ErrorKind, Read, Write};

/// The longest frame, in bytes. A definitions file with a million bindings fits.
pub const MAX_LENGTH: usize = 256 << 20;

/// Reads one frame, or `None` if the stream ends cleanly before it.
pub fn read(stream: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut header = Vec::with_capacity(4);
    if stream.take(4).read_to_end(&mut header)? == 0 {
        return Ok(None);
    }
    let length = u32::from_be_bytes(header.try_into().map_err(|_| cut_short())?);
    check_length(length as usize)?;
    // The buffer grows as bytes come, so a claimed length reserves nothing.
    let mut body = Vec::new();
    if stream.take(length.into()).read_to_end(&mut body)? < length as usize {
        return Err(cut_short());
    }
    Ok(Some(body))
}

pub fn write(stream: &mut impl Write, body: &[u8]) -> io::Result<()> {
    check_length(body.len())?;
    stream.write_all(&(body.len() as u32).to_be_bytes())?;
    stream.write_all(body)
}

/// Answers each frame with one, until the peer closes the stream.
pub fn serve(mut stream: impl Read + Write, mut answer: impl FnMut(&[u8]) -> Vec<u8>) -> io::Result<()> {
    while let Some(call) = read(&mut stream)? {
        write(&mut stream, &answer(&call))?;
    }
    Ok(())
}

pub(crate) fn check_length(length: usize) -> io::Result<()> {
    if length > MAX_LENGTH {
        let cause = format!("a frame of {length} bytes is over the limit of {MAX_LENGTH}");
        return Err(io::Error::new(ErrorKind::InvalidData, cause));
    }
    Ok(())
}

fn cut_short() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the connection closed in the middle of a frame")
}
