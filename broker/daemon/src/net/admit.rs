//! From a new socket to its protocol: the TLS handshake, the first bytes, and any WebSocket or compression.

use std::io;
use std::task::{Context, Poll, ready};

use pillarbox_core::{Peer, Timestamp};
use pillarbox_websocket::handshake::Upgrade;
use tokio::net::TcpStream;
use tokio::time::timeout_at;

use super::buffer::SMALL_READ;
use super::detect::{Speech, TLS_HANDSHAKE, detect};
use super::framing::Framing;
pub use super::link::Link;
use super::pump;
use super::sctp::Sctp;
use super::seat::Seat;
use super::tls::Tls;
use super::transport::Transport;

/// A fatal `protocol_version` alert. TLS clients report it, and AMQP clients see that it is not a frame.
const TLS_ALERT: &[u8] = &[0x15, 3, 3, 0, 2, 2, 70];
/// The header with which an AMQP server says what it speaks.
const AMQP_10_HEADER: &[u8] = b"AMQP\x03\x01\0\0";

/// Takes a new socket as far as its protocol, and then leaves it to a task that is only as large as that needs.
pub async fn admit(socket: TcpStream, mut seat: Seat) {
    let opened = seat.node.clock.now();
    let mut peer = Peer { address: seat.client, tls: None, certificate_user: None };
    if seat.listener.config.sctp {
        // An error means that the association has already ended.
        let Ok(sctp) = Sctp::new(socket) else { return };
        return Box::pin(Link::new(sctp).start_amqp_10(seat, peer, opened)).await;
    }
    if !seat.listener.config.tls {
        return Link::new(socket).start_protocol(seat, peer, opened).await;
    }
    let (deadline, mut first) = (handshake_deadline(&seat, opened), [0]);
    match timeout_at(deadline, socket.peek(&mut first)).await {
        Ok(Ok(1)) if first == [TLS_HANDSHAKE] => {}
        Ok(Ok(1)) => {
            seat.refuse("the client speaks plain text, but this port expects TLS");
            return Link::new(socket).close().await;
        }
        // A port check.
        Ok(_) => return,
        Err(_) => return seat.refuse("the client sent no TLS handshake in time"),
    }
    let mut link = match Tls::new(socket, seat.node.certificates.identity().server.clone()) {
        Ok(tls) => Link::new(tls),
        Err(error) => return seat.refuse(error),
    };
    let handshake = super::handshakes::run(async move {
        let result =
            timeout_at(deadline, link.drive(|link, cx| link.transport.poll_handshake(cx, &mut link.input))).await;
        (link, result)
    });
    let Some((link, result)) = handshake.await else { return };
    match result {
        Ok(Ok(())) => match seat.accept_certificate(link.transport.certificates()) {
            Ok(user) => {
                (peer.tls, peer.certificate_user) = (Some(link.transport.version().into()), user);
                link.start_protocol(seat, peer, opened).await;
            }
            Err(why) => {
                seat.refuse(why);
                link.close().await;
            }
        },
        Ok(Err(error)) => {
            seat.refuse(format_args!("the TLS handshake failed: {error}"));
            link.close().await;
        }
        Err(_) => seat.refuse("the TLS handshake did not finish in time"),
    }
}

impl<T: Transport> Link<T> {
    async fn start_protocol(self, seat: Seat, peer: Peer, opened: Timestamp) {
        match self.hear(&seat, &peer, opened).await {
            Some((link, Speech::Http)) => Box::pin(link.start_http(seat, peer, opened)).await,
            Some((link, Speech::Compressed)) => {
                if let Ok(link) = Box::pin(link.accept_compression()).await {
                    tokio::spawn(pump::run(link, seat, peer, Speech::Amqp, opened));
                }
            }
            Some((link, Speech::Tls)) => {
                link.turn_away(&seat, "the client speaks TLS, but this port expects plain text", TLS_ALERT).await
            }
            Some((link, speech)) => drop(tokio::spawn(pump::run(link, seat, peer, speech, opened))),
            None => {}
        }
    }

    /// The first request either opens a WebSocket, or is left for the HTTP protocol.
    async fn start_http(mut self, seat: Seat, peer: Peer, opened: Timestamp) {
        let opening = self.opening(|origin| seat.node.site.origins.allows(origin));
        match timeout_at(handshake_deadline(&seat, opened), opening).await {
            Ok(Ok(Upgrade::Accepted { length, reply })) => {
                self.accept_websocket(length, &reply).start_in_messages(seat, peer, opened).await
            }
            Ok(Ok(Upgrade::Refused { cause, reply })) => self.turn_away(&seat, &cause, reply.as_bytes()).await,
            Ok(Ok(Upgrade::Incomplete) | Err(_)) => {}
            Ok(Ok(Upgrade::Other)) | Err(_) => drop(tokio::spawn(pump::run(self, seat, peer, Speech::Http, opened))),
        }
    }

    async fn start_in_messages(self, seat: Seat, peer: Peer, opened: Timestamp) {
        let Some((mut link, speech)) = self.hear(&seat, &peer, opened).await else { return };
        link.transport.send_in_frames(match speech {
            Speech::Text => Framing::TextReplies,
            Speech::Amqp => Framing::Amqp091,
            Speech::Amqp10 => Framing::Amqp10,
            Speech::Http | Speech::Tls | Speech::Compressed => {
                return link.turn_away(&seat, "a WebSocket carries only AMQP and the text protocol", b"").await;
            }
        });
        tokio::spawn(pump::run(link, seat, peer, speech, opened));
    }

    async fn start_amqp_10(self, seat: Seat, peer: Peer, opened: Timestamp) {
        let Some((link, speech)) = self.hear(&seat, &peer, opened).await else { return };
        if speech != Speech::Amqp10 {
            return link.turn_away(&seat, "only AMQP 1.0 goes over SCTP", AMQP_10_HEADER).await;
        }
        tokio::spawn(pump::run(link, seat, peer, speech, opened));
    }

    /// Waits for the first bytes. With `None` the connection is over.
    async fn hear(mut self, seat: &Seat, peer: &Peer, opened: Timestamp) -> Option<(Self, Speech)> {
        let identified = peer.certificate_user.is_some() || seat.listener.config.text_user.is_some();
        let speaks_text = !seat.listener.config.sctp;
        match timeout_at(handshake_deadline(seat, opened), self.drive(Self::poll_speech)).await {
            Ok(Ok(Some(speech))) => return Some((self, speech)),
            Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                self.turn_away(seat, &error.to_string(), b"").await
            }
            // A WebSocket's close frame must be answered.
            Ok(Ok(None)) if self.transport.owes_goodbye() => self.close().await,
            Ok(_) => {}
            // Only a text client has reason to say nothing, and the protocol's pings watch over it.
            Err(_) if identified && speaks_text => return Some((self, Speech::Text)),
            Err(_) => {
                let reply: &[u8] = if speaks_text { b"ERROR ACCESS_REFUSED no login in time\r\n" } else { b"" };
                self.turn_away(seat, "the client said nothing in time", reply).await
            }
        }
        None
    }

    /// `None` if the client hangs up first.
    fn poll_speech(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Option<Speech>>> {
        while detect(self.input.bytes()).is_none()
            && ready!(self.transport.poll_receive(cx, &mut self.input, SMALL_READ))? > 0
        {}
        Poll::Ready(Ok(detect(self.input.bytes())))
    }

    async fn turn_away(mut self, seat: &Seat, why: &str, reply: &[u8]) {
        seat.refuse(why);
        self.output.tail().extend_from_slice(reply);
        self.close().await;
    }
}

fn handshake_deadline(seat: &Seat, opened: Timestamp) -> tokio::time::Instant {
    seat.node.clock.instant(opened + seat.node.shard.limits().handshake_timeout)
}
