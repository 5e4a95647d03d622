//! Telling neighbours and clients that the address has moved.

use std::net::{IpAddr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::os::fd::{AsRawFd, OwnedFd};

use nix::sys::socket::{
    AddressFamily, LinkAddr, MsgFlags, SockFlag, SockProtocol, SockType, SockaddrIn6, SockaddrStorage, bind, sendto,
    setsockopt, socket, sockopt,
};

const ALL_NODES: Ipv6Addr = Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 1);
const TCP: u8 = 6;

/// An ARP announcement (RFC 5227), or an unsolicited neighbour advertisement (RFC 4861).
pub fn to_neighbours(link: &LinkAddr, address: IpAddr) -> nix::Result<()> {
    let (Some(hardware), own) = (link.addr(), octets(address)) else { return Ok(()) };
    if address.is_ipv4() {
        let request_for_ipv4_on_ethernet = [0x08, 0x06, 0, 1, 0x08, 0, 6, 4, 0, 1];
        let frame = [&[0xff; 6][..], &hardware, &request_for_ipv4_on_ethernet, &hardware, &own, &[0; 6], &own].concat();
        let wire = socket(AddressFamily::Packet, SockType::Raw, SockFlag::SOCK_CLOEXEC, None)?;
        return sendto(wire.as_raw_fd(), &frame, link, MsgFlags::empty()).map(drop);
    }
    // The flag says that it overrides what is cached. The kernel fills in the checksum.
    let (advertisement, target_link_address) = ([136, 0, 0, 0, 0x20, 0, 0, 0], [2, 1]);
    let packet = [&advertisement[..], &own, &target_link_address, &hardware].concat();
    let wire = raw_socket(address, SockProtocol::IcmpV6)?;
    setsockopt(&wire, sockopt::Ipv6MulticastHops, &255)?;
    let everyone = SockaddrIn6::from(SocketAddrV6::new(ALL_NODES, 0, 0, link.ifindex() as u32));
    sendto(wire.as_raw_fd(), &packet, &everyone, MsgFlags::empty()).map(drop)
}

/// Sends each client an acknowledgement that fits nothing. Its TCP answers with the right numbers, and this machine,
/// which knows no such connection, resets it. A client that only waits would otherwise wait for its heartbeat to fail.
pub fn prod(address: IpAddr, clients: &[(SocketAddr, u16)]) -> nix::Result<()> {
    let wire = raw_socket(address, SockProtocol::Tcp)?;
    for (client, port) in clients.iter().filter(|(client, _)| client.is_ipv4() == address.is_ipv4()) {
        let to = SockaddrStorage::from(SocketAddr::new(client.ip(), 0));
        // One that cannot be reached must not hold up the rest.
        let _ =
            sendto(wire.as_raw_fd(), &acknowledgement((address, *port).into(), *client), &to, MsgFlags::MSG_DONTWAIT);
    }
    Ok(())
}

fn acknowledgement(from: SocketAddr, to: SocketAddr) -> Vec<u8> {
    let (five_words, ack) = (0x50, 0x10);
    let ports = [from.port(), to.port()].map(u16::to_be_bytes).concat();
    let mut segment = [&ports[..], &[0; 8], &[five_words, ack, 4, 0], &[0; 4]].concat();
    // The pseudo-headers of IPv4 and IPv6 differ only in zeros and in order, so they sum alike.
    let covered = [octets(from.ip()), octets(to.ip()), vec![0, TCP, 0, segment.len() as u8], segment.clone()].concat();
    let sum: u32 = covered.as_chunks().0.iter().map(|word| u32::from(u16::from_be_bytes(*word))).sum();
    let folded = (sum & 0xffff) + (sum >> 16);
    segment[16..18].copy_from_slice(&(!(folded + (folded >> 16)) as u16).to_be_bytes());
    segment
}

fn raw_socket(from: IpAddr, protocol: SockProtocol) -> nix::Result<OwnedFd> {
    let family = if from.is_ipv4() { AddressFamily::Inet } else { AddressFamily::Inet6 };
    let wire = socket(family, SockType::Raw, SockFlag::SOCK_CLOEXEC, protocol)?;
    bind(wire.as_raw_fd(), &SockaddrStorage::from(SocketAddr::new(from, 0))).map(|()| wire)
}

pub fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => address.octets().into(),
        IpAddr::V6(address) => address.octets().into(),
    }
}
