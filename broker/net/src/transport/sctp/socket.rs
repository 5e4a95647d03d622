//! Linux's one-to-one SCTP sockets (RFC 6458). They accept, connect and shut down as TCP's do, so tokio's types for
//! TCP hold them.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd};

use nix::errno::Errno;
use nix::sys::socket::sockopt::{GetStruct, SetStruct};
use nix::sys::socket::{MsgFlags, getsockopt, recvmsg, setsockopt};
use nix::{getsockopt_impl, libc, setsockopt_impl};
use socket2::{Domain, MsgHdr, Protocol, SockRef, Socket, Type};
use tokio::net::{TcpListener, TcpSocket};

/// Offered in each direction. A peer may take fewer.
const STREAMS: u16 = 256;
/// A message must fit in the send buffer. The kernel cuts this down to `net.core.wmem_max`, and doubles it.
const BUFFER: usize = 1 << 20;
const SACK_IMMEDIATELY: u16 = 1 << 3;

/// `struct sctp_status`, in 16-bit words.
type StatusWords = [u16; 88];

#[derive(Clone, Copy)]
struct NoDelay;
setsockopt_impl!(NoDelay, libc::IPPROTO_SCTP, libc::SCTP_NODELAY, i32, SetStruct<i32>);

/// `struct sctp_initmsg`: streams out, streams in, and two zeros that keep the defaults for retries.
#[derive(Clone, Copy)]
struct Init;
setsockopt_impl!(Init, libc::IPPROTO_SCTP, libc::SCTP_INITMSG, [u16; 4], SetStruct<[u16; 4]>);

#[derive(Clone, Copy)]
struct GetStatus;
getsockopt_impl!(GetStatus, libc::IPPROTO_SCTP, libc::SCTP_STATUS, StatusWords, GetStruct<StatusWords>);

pub struct Status {
    pub unacknowledged_chunks: u16,
    pub streams_out: u16,
}

/// A socket to bind or connect to `address`. Accepted sockets inherit its options.
pub fn open(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, Some(Protocol::SCTP)).map_err(|error| {
        match error.raw_os_error().map(Errno::from_raw) {
            Some(Errno::EPROTONOSUPPORT | Errno::ESOCKTNOSUPPORT) => {
                io::Error::other("this kernel has no SCTP: try `modprobe sctp`")
            }
            _ => error,
        }
    })?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_nonblocking(true)?;
    socket.set_reuse_address(true)?;
    socket.set_send_buffer_size(BUFFER)?;
    socket.set_recv_buffer_size(BUFFER)?;
    setsockopt(&socket, NoDelay, &1)?;
    setsockopt(&socket, Init, &[STREAMS, STREAMS, 0, 0])?;
    Ok(TcpSocket::from_std_stream(socket.into()))
}

pub fn listen(address: SocketAddr, backlog: u32) -> io::Result<TcpListener> {
    let socket = open(address)?;
    socket.bind(address)?;
    socket.listen(backlog)
}

pub fn status(socket: &impl AsFd) -> io::Result<Status> {
    let words = getsockopt(socket, GetStatus)?;
    Ok(Status { unacknowledged_chunks: words[6], streams_out: words[9] })
}

/// Sends one ordered message, whole or not at all. A `prompt` one asks the peer not to delay its acknowledgement.
pub fn send(socket: &impl AsFd, message: &[u8], stream: u16, prompt: bool) -> io::Result<()> {
    // A `cmsghdr`, and then `struct sctp_sndinfo`, which starts with the stream and the flags.
    const LENGTH: usize = size_of::<libc::cmsghdr>() + size_of::<libc::sctp_sndinfo>();
    let flags = if prompt { SACK_IMMEDIATELY } else { 0 };
    let fields: [&[u8]; 5] = [
        &LENGTH.to_ne_bytes(),
        &libc::IPPROTO_SCTP.to_ne_bytes(),
        &libc::SCTP_SNDINFO.to_ne_bytes(),
        &stream.to_ne_bytes(),
        &flags.to_ne_bytes(),
    ];
    let mut control = [0; LENGTH];
    control.iter_mut().zip(fields.into_iter().flatten()).for_each(|(slot, byte)| *slot = *byte);
    let pieces = [IoSlice::new(message)];
    let header = MsgHdr::new().with_buffers(&pieces).with_control(&control);
    SockRef::from(socket).sendmsg(&header, libc::MSG_NOSIGNAL).map(drop)
}

/// Reads from one message. Gives the count, and whether that was the end of the message.
pub fn receive(socket: &impl AsRawFd, into: &mut [u8]) -> io::Result<(usize, bool)> {
    let mut pieces = [IoSliceMut::new(into)];
    let received = recvmsg::<()>(socket.as_raw_fd(), &mut pieces, None, MsgFlags::empty())?;
    Ok((received.bytes, received.flags.contains(MsgFlags::MSG_EOR)))
}
