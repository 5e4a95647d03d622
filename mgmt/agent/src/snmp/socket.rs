use std::io::{IoSlice, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::time::Duration;

use anyhow::Context;
use nix::libc::{in_pktinfo, in6_pktinfo};
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, SockaddrStorage, recvmsg, sendmsg, setsockopt, sockopt,
};
use tracing::info;

/// A UDP socket that replies from the address that a request came to. On a host with several addresses the kernel
/// might pick another, and managers and firewalls drop such a reply.
pub struct Socket(UdpSocket);

pub struct Route {
    peer: SockaddrStorage,
    arrival: Option<ControlMessageOwned>,
}

impl Socket {
    pub fn bind(address: SocketAddr) -> anyhow::Result<Self> {
        let socket = UdpSocket::bind(address).with_context(|| format!("cannot listen for SNMP on {address}"))?;
        match address {
            SocketAddr::V4(_) => setsockopt(&socket, sockopt::Ipv4PacketInfo, &true)?,
            SocketAddr::V6(_) => setsockopt(&socket, sockopt::Ipv6RecvPacketInfo, &true)?,
        }
        socket.set_read_timeout(Some(Duration::from_secs(1)))?;
        info!("listening for SNMP on {}", socket.local_addr()?);
        Ok(Self(socket))
    }

    /// Returns `None` if nothing came within a second.
    pub fn receive(&self, buffer: &mut [u8]) -> Option<(usize, Route)> {
        let mut control = nix::cmsg_space!(in6_pktinfo);
        let mut parts = [IoSliceMut::new(buffer)];
        let message = recvmsg(self.0.as_raw_fd(), &mut parts, Some(&mut control), MsgFlags::empty()).ok()?;
        Some((message.bytes, Route { peer: message.address?, arrival: message.cmsgs().ok()?.next() }))
    }

    pub fn reply(&self, datagram: &[u8], route: &Route) -> nix::Result<usize> {
        let send = |source: &[ControlMessage<'_>]| {
            sendmsg(self.0.as_raw_fd(), &[IoSlice::new(datagram)], source, MsgFlags::MSG_DONTWAIT, Some(&route.peer))
        };
        // With no interface named, the routing table picks the way back.
        match route.arrival {
            Some(ControlMessageOwned::Ipv4PacketInfo(info)) => {
                send(&[ControlMessage::Ipv4PacketInfo(&in_pktinfo { ipi_ifindex: 0, ..info })])
            }
            Some(ControlMessageOwned::Ipv6PacketInfo(info)) => {
                let link_local = std::net::Ipv6Addr::from(info.ipi6_addr.s6_addr).is_unicast_link_local();
                let ipi6_ifindex = if link_local { info.ipi6_ifindex } else { 0 };
                send(&[ControlMessage::Ipv6PacketInfo(&in6_pktinfo { ipi6_ifindex, ..info })])
            }
            _ => send(&[]),
        }
    }
}
