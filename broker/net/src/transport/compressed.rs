//! A link from another broker that has asked for compression, over another transport.

use std::io;
use std::task::{Context, Poll, ready};

use pillarbox_core::OUTPUT_BATCH;
use tokio::net::TcpStream;

use super::Transport;
use super::buffer::Buffer;
use super::buffered::Buffered;
use crate::compression::{GREETING, MAX_BLOCK, pack, unpack};

pub struct Compressed<T> {
    inner: T,
    incoming: Buffer,
    unsent: Buffer,
}

impl<T: Transport> Buffered<T> {
    /// Answers the greeting, with which the input starts.
    pub async fn accept_compression(mut self) -> io::Result<Buffered<Compressed<T>>> {
        self.input.consume(GREETING.len());
        self.output.tail().extend_from_slice(GREETING);
        self.flush().await?;
        Ok(Buffered::new(Compressed { inner: self.transport, incoming: self.input, unsent: self.output }))
    }
}

impl<T: Transport> Transport for Compressed<T> {
    fn poll_receive(&mut self, cx: &mut Context<'_>, input: &mut Buffer, limit: usize) -> Poll<io::Result<usize>> {
        let before = input.len();
        loop {
            while !self.incoming.is_empty()
                && input.len() - before < limit
                && let Some(used) = unpack(self.incoming.bytes(), input.tail_with_room(MAX_BLOCK))?
            {
                self.incoming.consume(used);
            }
            if input.len() > before || ready!(self.inner.poll_receive(cx, &mut self.incoming, limit))? == 0 {
                return Poll::Ready(Ok(input.len() - before));
            }
        }
    }

    fn poll_send(&mut self, cx: &mut Context<'_>, output: &mut Buffer) -> Poll<io::Result<()>> {
        loop {
            ready!(self.inner.poll_send(cx, &mut self.unsent))?;
            if output.is_empty() {
                return Poll::Ready(Ok(()));
            }
            let length = output.len().min(OUTPUT_BATCH);
            pack(&output.bytes()[..length], self.unsent.tail())?;
            output.consume(length);
        }
    }

    fn queue_close(&mut self) {
        self.inner.queue_close();
    }

    fn socket(&mut self) -> &mut TcpStream {
        self.inner.socket()
    }

    fn each_buffer(&mut self, visit: &mut dyn FnMut(&mut Buffer)) {
        self.inner.each_buffer(visit);
        [&mut self.incoming, &mut self.unsent].into_iter().for_each(visit);
    }
}
