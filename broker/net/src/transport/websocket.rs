//! WebSocket, over another transport. Each frame of the protocol goes out as one message.

use std::io;
use std::task::{Context, Poll, ready};

use pillarbox_core::{OUTPUT_BATCH, Registry};
use pillarbox_websocket::handshake::{self, Upgrade};
use pillarbox_websocket::{CLOSE_NORMAL, Decoder, Opcode, Origins, Side, Violation, write_frame};
use tokio::net::TcpStream;

use super::Transport;
use super::buffer::{Buffer, SMALL_READ};
use super::buffered::Buffered;
use super::framing::Framer;

/// What clients ask for that only want a stream of bytes.
const ANY_SUBPROTOCOL: &str = "binary";

pub struct WebSocket<T> {
    inner: T,
    side: Side,
    decoder: Decoder,
    framer: Framer,
    incoming: Buffer,
    unsent: Buffer,
    violation: Option<Violation>,
    /// The close frame is in `unsent`, and the inner transport's close must follow it.
    closing: bool,
}

impl<T: Transport> Buffered<T> {
    /// Reads an HTTP request far enough to tell whether it opens a WebSocket. It stays in the input.
    pub async fn read_upgrade(&mut self, protocols: &Registry, origins: &Origins) -> io::Result<Upgrade> {
        let framings = protocols.iter().filter_map(|protocol| protocol.framing);
        let mut names = Vec::new();
        for name in framings.flat_map(|framing| framing.subprotocols).chain([&ANY_SUBPROTOCOL]) {
            names.extend((!names.contains(name)).then_some(*name));
        }
        self.drive(|stream, cx| {
            loop {
                match handshake::answer(stream.input.bytes(), &names, |origin| origins.allows(origin)) {
                    Upgrade::Incomplete => {}
                    upgrade => return Poll::Ready(Ok(upgrade)),
                }
                if ready!(stream.poll_receive(cx, SMALL_READ))? == 0 {
                    return Poll::Ready(Ok(Upgrade::Incomplete));
                }
            }
        })
        .await
    }

    /// Ends a server's handshake with what [`Upgrade::Accepted`] held.
    pub fn accept_websocket(mut self, length: usize, reply: &str) -> Buffered<WebSocket<T>> {
        self.output.tail().extend_from_slice(reply.as_bytes());
        self.into_websocket(Side::Server, length)
    }

    /// A client's whole handshake.
    pub async fn request_websocket(
        mut self,
        host: &str,
        path: &str,
        subprotocol: Option<&str>,
    ) -> io::Result<Buffered<WebSocket<T>>> {
        let request = handshake::Request::new(rand::random());
        self.output.tail().extend_from_slice(request.text(host, path, subprotocol).as_bytes());
        self.flush().await?;
        loop {
            if let Some(length) = request.check_answer(self.input.bytes()).map_err(io::Error::other)? {
                return Ok(self.into_websocket(Side::Client, length));
            }
            if self.drive(|stream, cx| stream.poll_receive(cx, SMALL_READ)).await? == 0 {
                return Err(io::Error::other("the server hung up during the WebSocket handshake"));
            }
        }
    }

    fn into_websocket(mut self, side: Side, handshake_length: usize) -> Buffered<WebSocket<T>> {
        self.input.consume(handshake_length);
        Buffered::new(WebSocket {
            inner: self.transport,
            side,
            decoder: Decoder::new(side),
            framer: Framer::BYTES,
            incoming: self.input,
            unsent: self.output,
            violation: None,
            closing: false,
        })
    }
}

impl<T: Transport> WebSocket<T> {
    fn queue(&mut self, opcode: Opcode, payload: &[u8]) {
        write_frame(self.unsent.tail(), opcode, payload, (self.side == Side::Client).then(rand::random));
    }

    /// A pong is queued only behind nothing, so a peer that pings and never reads makes nothing grow.
    fn poll_unsent(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.inner.poll_send(cx, &mut self.unsent))?;
        let Some(ping) = self.decoder.take_ping().filter(|_| !self.closing) else { return Poll::Ready(Ok(())) };
        self.queue(Opcode::Pong, &ping);
        self.inner.poll_send(cx, &mut self.unsent)
    }
}

impl<T: Transport> Transport for WebSocket<T> {
    fn poll_receive(&mut self, cx: &mut Context<'_>, input: &mut Buffer, limit: usize) -> Poll<io::Result<usize>> {
        let before = input.len();
        for _ in 0..2 {
            if !self.incoming.is_empty() && self.violation.is_none() {
                match self.decoder.decode(self.incoming.bytes(), input.tail_with_room(self.incoming.len())) {
                    Ok(used) => self.incoming.consume(used),
                    Err(violation) => self.violation = Some(violation),
                }
            }
            // The next send meets any error again.
            let _ = self.poll_unsent(cx);
            if input.len() > before || self.decoder.closed().is_some() {
                return Poll::Ready(Ok(input.len() - before));
            }
            if let Some(violation) = self.violation {
                return Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidData, format!("WebSocket: {violation}"))));
            }
            if ready!(self.inner.poll_receive(cx, &mut self.incoming, limit))? == 0 {
                return Poll::Ready(Ok(0));
            }
        }
        // Frames with no data must not keep the thread.
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn poll_send(&mut self, cx: &mut Context<'_>, output: &mut Buffer) -> Poll<io::Result<()>> {
        loop {
            ready!(self.poll_unsent(cx))?;
            if std::mem::take(&mut self.closing) {
                self.inner.queue_close();
                continue;
            }
            if output.is_empty() {
                return Poll::Ready(Ok(()));
            }
            let prefers_text = self.framer.is_text && self.decoder.began_with_text();
            while !output.is_empty() && self.unsent.len() < OUTPUT_BATCH {
                let frame = self.framer.first(output.bytes());
                let is_text = prefers_text && str::from_utf8(frame).is_ok();
                self.queue(if is_text { Opcode::Text } else { Opcode::Binary }, frame);
                output.consume(frame.len());
            }
        }
    }

    fn set_framer(&mut self, framer: Framer) {
        self.framer = framer;
    }

    fn queue_close(&mut self) {
        let code = self.violation.map(Violation::close_code).or(self.decoder.closed()).unwrap_or(CLOSE_NORMAL);
        let reason = self.violation.map(|violation| violation.to_string()).unwrap_or_default();
        self.queue(Opcode::Close, &[&code.to_be_bytes(), reason.as_bytes()].concat());
        self.closing = true;
    }

    fn owes_close(&self) -> bool {
        self.decoder.closed().is_some()
    }

    fn socket(&mut self) -> &mut TcpStream {
        self.inner.socket()
    }

    fn each_buffer(&mut self, visit: &mut dyn FnMut(&mut Buffer)) {
        self.inner.each_buffer(visit);
        [&mut self.incoming, &mut self.unsent].into_iter().for_each(visit);
    }
}
