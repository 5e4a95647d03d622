//! SCTP: one frame to a message, and each channel's frames on a stream of their own.

mod order;
mod socket;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use pillarbox_core::{Registry, SctpBinding};
use pillarbox_websocket::Side;
use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::time::Sleep;

use self::order::{ReceiveOrder, SendOrder};
pub use self::socket::{listen, open};
use super::Transport;
use super::buffer::Buffer;
use super::framing::Framer;

const MAX_MESSAGE: usize = 1 << 20;
/// Each costs a system call.
const MESSAGES_PER_READ: usize = 256;
/// How often to ask whether the peer has acknowledged everything.
const DRAIN_CHECK: Duration = Duration::from_millis(5);

thread_local! {
    static PIECE: RefCell<Vec<u8>> = RefCell::new(vec![0; 64 << 10]);
}

/// The one protocol that goes over SCTP. It must be known before the first message can be judged.
#[derive(Clone, Copy)]
pub struct SctpProtocol {
    pub name: &'static str,
    pub binding: SctpBinding,
    from_client: Framer,
    from_server: Framer,
}

impl SctpProtocol {
    pub fn find(protocols: &Registry) -> io::Result<Self> {
        let found = protocols.iter().find_map(|own| Some((own.name, own.sctp?, own.framing?)));
        let (name, binding, framing) = found.ok_or_else(|| io::Error::other("no protocol goes over SCTP"))?;
        Ok(Self { name, binding, from_client: Framer::of_client(framing), from_server: Framer::of_server(framing) })
    }

    /// For a client of another one.
    pub fn refusal(&self) -> String {
        format!("only {} goes over SCTP", self.name)
    }
}

pub struct Sctp {
    socket: TcpStream,
    streams: u16,
    framer: Framer,
    receive_order: ReceiveOrder,
    send_order: SendOrder,
    /// The start of a message that is being read in pieces.
    unfinished: Buffer,
    /// It ends the input, once what came before it has been taken.
    error: Option<io::Error>,
    drain_timer: Option<Pin<Box<Sleep>>>,
}

impl Sctp {
    /// `socket` was accepted by, or connected from, one that [`open`] made.
    pub fn new(socket: TcpStream, protocol: SctpProtocol, side: Side) -> io::Result<Self> {
        let (incoming, framer) = match side {
            Side::Server => (protocol.from_client, protocol.from_server),
            Side::Client => (protocol.from_server, protocol.from_client),
        };
        Ok(Self {
            streams: socket::status(&socket)?.streams_out,
            socket,
            framer,
            receive_order: ReceiveOrder::new(protocol.name, protocol.binding, incoming),
            send_order: SendOrder::new(protocol.binding),
            unfinished: Buffer::default(),
            error: None,
            drain_timer: None,
        })
    }

    /// False at the end of the association.
    fn poll_piece(&mut self, cx: &mut Context<'_>, piece: &mut [u8], input: &mut Buffer) -> Poll<io::Result<bool>> {
        let (count, ends) = loop {
            ready!(self.socket.poll_read_ready(cx))?;
            match self.socket.try_io(Interest::READABLE, || socket::receive(&self.socket, piece)) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => break result?,
            }
        };
        if count == 0 {
            return Poll::Ready(Ok(false));
        }
        self.unfinished.tail().extend_from_slice(&piece[..count]);
        if self.unfinished.len() > MAX_MESSAGE {
            return Poll::Ready(Err(invalid(format!("an SCTP message is longer than {MAX_MESSAGE} bytes"))));
        }
        if ends {
            self.receive_order.admit(self.unfinished.bytes(), input.tail_with_room(count)).map_err(invalid)?;
            self.unfinished.consume(self.unfinished.len());
        }
        Poll::Ready(Ok(true))
    }

    fn poll_drained(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while socket::status(&self.socket)?.unacknowledged_chunks > 0 {
            ready!(self.drain_timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(DRAIN_CHECK))).as_mut().poll(cx));
            self.drain_timer = None;
        }
        Poll::Ready(Ok(()))
    }
}

impl Transport for Sctp {
    fn poll_receive(&mut self, cx: &mut Context<'_>, input: &mut Buffer, limit: usize) -> Poll<io::Result<usize>> {
        let before = input.len();
        let mut ended = self.error.is_some();
        for _ in 0..MESSAGES_PER_READ {
            if ended || input.len() - before >= limit {
                break;
            }
            match PIECE.with_borrow_mut(|piece| self.poll_piece(cx, piece, input)) {
                Poll::Ready(Ok(more)) => ended = !more,
                Poll::Ready(Err(error)) => (ended, self.error) = (true, Some(error)),
                Poll::Pending if input.len() == before => return Poll::Pending,
                Poll::Pending => break,
            }
        }
        match input.len() - before {
            0 if ended => Poll::Ready(self.error.take().map_or(Ok(0), Err)),
            0 => {
                cx.waker().wake_by_ref();
                Poll::Pending
            }
            count => Poll::Ready(Ok(count)),
        }
    }

    fn poll_send(&mut self, cx: &mut Context<'_>, output: &mut Buffer) -> Poll<io::Result<()>> {
        while !output.is_empty() {
            let frame = self.framer.first(output.bytes());
            let route = self.send_order.route(frame, self.streams);
            if route.waits {
                ready!(self.poll_drained(cx))?;
            }
            ready!(self.socket.poll_write_ready(cx))?;
            let send = || socket::send(&self.socket, frame, route.stream, route.awaited);
            match self.socket.try_io(Interest::WRITABLE, send) {
                Ok(()) => {
                    self.send_order.sent(&route);
                    output.consume(frame.len());
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Poll::Ready(Err(error)),
            }
        }
        Poll::Ready(Ok(()))
    }

    fn socket(&mut self) -> &mut TcpStream {
        &mut self.socket
    }

    fn each_buffer(&mut self, visit: &mut dyn FnMut(&mut Buffer)) {
        visit(&mut self.unfinished);
    }
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}
