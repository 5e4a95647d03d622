//! Adding an address to an interface and removing it, as rtnetlink(7) describes.

use std::net::IpAddr;
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::libc::{
    AF_INET, AF_INET6, IFA_ADDRESS, IFA_CACHEINFO, IFA_F_NODAD, IFA_LOCAL, NLM_F_ACK, NLM_F_CREATE, NLM_F_REPLACE,
    NLM_F_REQUEST, RTM_DELADDR, RTM_NEWADDR,
};
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket};

const HEADER_LENGTH: usize = 16;

/// Also renews the lifetime. The address is never preferred, so the machine's own connections do not start from it.
pub fn add(interface: usize, address: IpAddr, seconds: u32) -> nix::Result<()> {
    let lifetimes = [0, seconds, 0, 0].map(u32::to_ne_bytes).concat();
    let body = [describe(interface, address), attribute(IFA_CACHEINFO, &lifetimes)].concat();
    request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, &body)
}

pub fn remove(interface: usize, address: IpAddr) -> nix::Result<()> {
    request(RTM_DELADDR, 0, &describe(interface, address))
}

/// With the longest prefix, so that it brings no route and is nobody's secondary.
fn describe(interface: usize, address: IpAddr) -> Vec<u8> {
    let (family, octets) = (if address.is_ipv4() { AF_INET } else { AF_INET6 }, super::announce::octets(address));
    let head = [[family as u8, octets.len() as u8 * 8, IFA_F_NODAD as u8, 0], (interface as u32).to_ne_bytes()];
    [head.concat(), attribute(IFA_LOCAL, &octets), attribute(IFA_ADDRESS, &octets)].concat()
}

/// Every value here is a multiple of four bytes, so none needs padding.
fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    [&(4 + value.len() as u16).to_ne_bytes(), &kind.to_ne_bytes(), value].concat()
}

fn request(kind: u16, flags: i32, body: &[u8]) -> nix::Result<()> {
    let kernel = socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkRoute)?;
    let (length, flags) = ((HEADER_LENGTH + body.len()) as u32, (NLM_F_REQUEST | NLM_F_ACK | flags) as u16);
    let message = [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], body].concat();
    send(kernel.as_raw_fd(), &message, MsgFlags::empty())?;
    let mut reply = [0; 512];
    let length = recv(kernel.as_raw_fd(), &mut reply, MsgFlags::empty())?;
    let code = reply[..length].get(HEADER_LENGTH..).and_then(|rest| rest.first_chunk()).ok_or(Errno::EPROTO)?;
    match i32::from_ne_bytes(*code) {
        0 => Ok(()),
        negated => Err(Errno::from_raw(-negated)),
    }
}
