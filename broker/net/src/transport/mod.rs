//! A stream of bytes to and from a client.

pub mod buffer;
pub mod buffered;
pub mod compressed;
pub mod framing;
pub mod sctp;
pub mod tls;
pub mod websocket;

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;
use tokio::net::TcpStream;
use tokio_util::bytes::BufMut;

use self::buffer::Buffer;
use self::framing::Framer;

pub trait Transport: Send + 'static {
    /// Adds to `input` what has arrived, up to about `limit` bytes, and gives the count: 0 at the end of the stream.
    fn poll_receive(&mut self, cx: &mut Context<'_>, input: &mut Buffer, limit: usize) -> Poll<io::Result<usize>>;

    /// Takes from `output` what it can. Ready once the kernel has all of it.
    fn poll_send(&mut self, cx: &mut Context<'_>, output: &mut Buffer) -> Poll<io::Result<()>>;

    /// Says where messages should end, to a transport that has them.
    fn set_framer(&mut self, _: Framer) {}

    /// Makes the next [`Self::poll_send`] tell the client that nothing more will come.
    fn queue_close(&mut self) {}

    /// Whether a client that has ended its input waits for that.
    fn owes_close(&self) -> bool {
        false
    }

    fn socket(&mut self) -> &mut TcpStream;

    /// Shows the transport's own buffers, to be parked and counted with the connection's.
    fn each_buffer(&mut self, _: &mut dyn FnMut(&mut Buffer)) {}
}

impl Transport for TcpStream {
    fn poll_receive(&mut self, cx: &mut Context<'_>, input: &mut Buffer, limit: usize) -> Poll<io::Result<usize>> {
        // Asking first saves borrowing a buffer for nothing.
        ready!(self.poll_read_ready(cx))?;
        // After a short read tokio knows that the socket is empty, and makes no call just to hear EAGAIN.
        tokio_util::io::poll_read_buf(Pin::new(self), cx, &mut input.tail_with_room(limit).limit(limit))
    }

    fn poll_send(&mut self, cx: &mut Context<'_>, output: &mut Buffer) -> Poll<io::Result<()>> {
        while !output.is_empty() {
            let written = ready!(Pin::new(&mut *self).poll_write(cx, output.bytes()))?;
            output.consume(written);
        }
        Poll::Ready(Ok(()))
    }

    fn socket(&mut self) -> &mut TcpStream {
        self
    }
}
