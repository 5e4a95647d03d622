//! A blocking byte stream, with or without TLS, that makes few system calls.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// How long a broker may make no progress before the run fails.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Reads return this often, so that a thread notices that the run is over.
const READ_TICK: Duration = Duration::from_millis(50);

/// Reads start small, for the sake of idle connections, and double each time that one is full.
const FIRST_READ: usize = 4 << 10;
const LARGEST_READ: usize = 256 << 10;

pub struct Stream {
    socket: TcpStream,
    tls: Option<Box<rustls::Connection>>,
    read_size: usize,
    encrypted: Vec<u8>,
    input: ReadBuffer,
    /// What gathers here is sent by [`Self::process`] and [`Self::wait_for`].
    pub output: Vec<u8>,
}

/// Bytes that have arrived. The vector never shrinks, so a read can go straight into it without clearing it first.
#[derive(Default)]
struct ReadBuffer {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl ReadBuffer {
    fn room(&mut self, length: usize) -> &mut [u8] {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.bytes.len() < self.end + length {
            self.bytes.resize(self.end + length, 0);
        }
        &mut self.bytes[self.end..self.end + length]
    }
}

impl Stream {
    pub fn new(socket: TcpStream) -> Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(READ_TICK))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let (encrypted, input, output) = Default::default();
        Ok(Self { socket, tls: None, read_size: FIRST_READ, encrypted, input, output })
    }

    /// Runs the handshake. All that follows is encrypted.
    pub fn start_tls(&mut self, tls: impl Into<rustls::Connection>) -> Result<()> {
        let mut tls = tls.into();
        tls.set_buffer_limit(None);
        self.socket.set_read_timeout(Some(PATIENCE))?;
        while tls.is_handshaking() {
            tls.complete_io(&mut self.socket).context("the TLS handshake failed")?;
        }
        self.socket.set_read_timeout(Some(READ_TICK))?;
        self.tls = Some(Box::new(tls));
        Ok(())
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        let result = match &mut self.tls {
            Some(tls) => encrypt(tls, bytes, &mut self.socket),
            None => self.socket.write_all(bytes),
        };
        match result {
            Err(error) if error.kind() == ErrorKind::WouldBlock => bail!("the broker read nothing for {PATIENCE:?}"),
            result => result.context("cannot send"),
        }
    }

    /// Lets `read` take what it can of the input and say how much that was, and then sends the output.
    pub fn process(&mut self, read: impl FnOnce(&[u8], &mut Vec<u8>) -> Result<usize>) -> Result<()> {
        let mut output = std::mem::take(&mut self.output);
        self.input.start += read(&self.input.bytes[self.input.start..self.input.end], &mut output)?;
        if !output.is_empty() {
            self.send(&output)?;
            output.clear();
        }
        self.output = output;
        Ok(())
    }

    /// Sends the output, and reads until `find`, which moves past what it has seen, has found something.
    pub fn wait_for<T>(&mut self, mut find: impl FnMut(&mut &[u8], &mut Vec<u8>) -> Result<Option<T>>) -> Result<T> {
        loop {
            let mut found = None;
            self.process(|input, output| {
                let mut rest = input;
                found = find(&mut rest, output)?;
                Ok(input.len() - rest.len())
            })?;
            match found {
                Some(found) => return Ok(found),
                None => self.expect_more()?,
            }
        }
    }

    /// Reads once. Returns false when nothing came within a moment.
    pub fn receive(&mut self) -> Result<bool> {
        // The handshake's last read may have brought data too.
        if let Some(tls) = &mut self.tls
            && !tls.wants_read()
            && take_plaintext(tls, &mut self.input)? > 0
        {
            return Ok(true);
        }
        let room = if self.tls.is_some() {
            self.encrypted.resize(self.read_size, 0);
            &mut self.encrypted
        } else {
            self.input.room(self.read_size)
        };
        let length = match self.socket.read(room) {
            Ok(0) => bail!("the other side closed the connection"),
            Ok(length) => length,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => return Ok(false),
            Err(error) => return Err(error).context("cannot receive"),
        };
        match &mut self.tls {
            Some(tls) => decrypt(tls, &self.encrypted[..length], &mut self.input)?,
            None => self.input.end += length,
        }
        if length == self.read_size {
            self.read_size = LARGEST_READ.min(length * 2);
        }
        Ok(true)
    }

    /// Reads once, and fails if the broker stays silent.
    pub fn expect_more(&mut self) -> Result<()> {
        let start = Instant::now();
        while !self.receive()? {
            ensure!(start.elapsed() < PATIENCE, "the broker sent nothing for {PATIENCE:?}");
        }
        Ok(())
    }

    /// Whether a read would return at once.
    pub fn is_readable(&self) -> bool {
        poll(&mut [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) == Ok(1)
    }
}

fn encrypt(tls: &mut rustls::Connection, plain: &[u8], socket: &mut TcpStream) -> io::Result<()> {
    tls.writer().write_all(plain)?;
    while tls.wants_write() {
        tls.write_tls(socket)?;
    }
    Ok(())
}

fn decrypt(tls: &mut rustls::Connection, mut wire: &[u8], input: &mut ReadBuffer) -> Result<()> {
    // It takes nothing more after the peer's close_notify.
    while !wire.is_empty() && tls.read_tls(&mut wire)? > 0 {
        take_plaintext(tls, input)?;
    }
    Ok(())
}

fn take_plaintext(tls: &mut rustls::Connection, input: &mut ReadBuffer) -> Result<usize> {
    let ready = tls.process_new_packets()?.plaintext_bytes_to_read();
    tls.reader().read_exact(input.room(ready))?;
    input.end += ready;
    Ok(ready)
}
