//! A transport together with its two buffers.

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::Transport;
use super::buffer::{Buffer, READ_BATCH};

/// How long a closing connection may take to accept its last output.
const FLUSH_TIME: Duration = Duration::from_secs(10);
/// Closing with unread input resets the connection, and the client may then never see the last error.
const LINGER_TIME: Duration = Duration::from_secs(1);

/// A transport, with what has come from it and what is to go to it.
pub struct Buffered<T: ?Sized> {
    pub input: Buffer,
    pub output: Buffer,
    pub transport: T,
}

impl<T> Buffered<T> {
    pub fn new(transport: T) -> Self {
        Self { transport, input: Buffer::default(), output: Buffer::default() }
    }
}

impl<T: Transport + ?Sized> Buffered<T> {
    #[inline]
    pub fn each_buffer(&mut self, mut visit: impl FnMut(&mut Buffer)) {
        self.transport.each_buffer(&mut visit);
        visit(&mut self.input);
        visit(&mut self.output);
    }

    pub fn poll_receive(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<io::Result<usize>> {
        self.transport.poll_receive(cx, &mut self.input, limit)
    }

    /// Sends what is left, and gives the client a moment to read it.
    pub async fn close(&mut self) {
        self.input = Buffer::default();
        let flush = async {
            self.flush().await?;
            self.transport.queue_close();
            self.flush().await?;
            self.transport.socket().shutdown().await
        };
        if let Ok(Ok(())) = timeout(FLUSH_TIME, flush).await {
            let discard = self.drive(|stream, cx| {
                while ready!(stream.transport.socket().poll_receive(cx, &mut stream.input, READ_BATCH))? > 0 {
                    stream.input.consume(stream.input.len());
                }
                Poll::Ready(io::Result::Ok(()))
            });
            // However that ends, there is nothing more to do.
            let _ = timeout(LINGER_TIME, discard).await;
        }
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        self.drive(|stream, cx| stream.transport.poll_send(cx, &mut stream.output)).await
    }

    /// Polls `step` to its end, and holds no spare memory while it waits.
    pub async fn drive<R>(&mut self, mut step: impl FnMut(&mut Self, &mut Context<'_>) -> Poll<R>) -> R {
        poll_fn(|cx| {
            let result = step(self, cx);
            self.each_buffer(Buffer::rest);
            result
        })
        .await
    }
}
