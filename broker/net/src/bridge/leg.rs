//! One leg of a bridged connection, whatever its transport.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;
use tokio::net::TcpStream;
use tokio_rustls::TlsStream;
use tokio_util::bytes::BufMut;

use crate::transport::Transport;
use crate::transport::buffer::{Buffer, READ_BATCH};
use crate::transport::buffered::Buffered;
use crate::transport::framing::Framer;

/// A frame is held until all of it has come. This is above the broker's default limit on a message.
const MAX_FRAME: usize = 32 << 20;
/// Then the other direction, and other connections, get their turn.
const READS_PER_POLL: usize = 4;

pub type Leg = Buffered<dyn Transport>;

/// Moves whole frames from one leg to the other. It reads only when the other has taken all, so a slow reader slows
/// the writer. Ready when `from` has ended.
pub fn poll_carry(cx: &mut Context<'_>, from: &mut Leg, to: &mut Leg, framer: Framer) -> Poll<io::Result<()>> {
    for _ in 0..READS_PER_POLL {
        let input = &mut from.input;
        let whole = framer.whole(input.bytes());
        if whole > 0 {
            to.output.tail_with_room(whole).extend_from_slice(&input.bytes()[..whole]);
            input.consume(whole);
        }
        if (framer.length)(input.bytes()).is_some_and(|length| length > MAX_FRAME) {
            return Poll::Ready(Err(io::Error::other(format!("a frame is longer than {MAX_FRAME} bytes"))));
        }
        ready!(to.transport.poll_send(cx, &mut to.output))?;
        if ready!(from.poll_receive(cx, READ_BATCH))? == 0 {
            return Poll::Ready(Ok(()));
        }
    }
    cx.waker().wake_by_ref();
    Poll::Pending
}

impl Transport for TlsStream<TcpStream> {
    fn poll_receive(&mut self, cx: &mut Context<'_>, input: &mut Buffer, limit: usize) -> Poll<io::Result<usize>> {
        match tokio_util::io::poll_read_buf(Pin::new(self), cx, &mut input.tail_with_room(limit).limit(limit)) {
            // Many clients send no closing alert, and each protocol knows where its own frames end.
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(0)),
            other => other,
        }
    }

    fn poll_send(&mut self, cx: &mut Context<'_>, output: &mut Buffer) -> Poll<io::Result<()>> {
        while !output.is_empty() {
            match ready!(Pin::new(&mut *self).poll_write(cx, output.bytes()))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => output.consume(written),
            }
        }
        Pin::new(self).poll_flush(cx)
    }

    fn queue_close(&mut self) {
        self.get_mut().1.send_close_notify();
    }

    fn socket(&mut self) -> &mut TcpStream {
        self.get_mut().0
    }
}
