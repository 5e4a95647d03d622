//! This machine's network interfaces, as they are at one moment.

use std::net::IpAddr;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};
use nix::net::if_::InterfaceFlags;
use nix::sys::socket::{LinkAddr, SockaddrStorage};

pub(crate) struct Interfaces(Vec<InterfaceAddress>);

impl Interfaces {
    pub fn read() -> nix::Result<Self> {
        Ok(Self(getifaddrs()?.collect()))
    }

    /// The interface whose network holds `address`, and its own address there. The smallest network wins.
    pub fn on_network_of(&self, address: IpAddr) -> Option<(&str, IpAddr)> {
        let bits = |address| match address {
            IpAddr::V4(address) => u128::from(address.to_bits()),
            IpAddr::V6(address) => address.to_bits(),
        };
        let networks = self.0.iter().filter_map(|it| Some((it, ip_of(it.address?)?, bits(ip_of(it.netmask?)?))));
        let holding = networks
            .filter(|(_, own, mask)| own.is_ipv4() == address.is_ipv4() && bits(*own) & mask == bits(address) & mask);
        // The floating address is a network of its own, which counts only if there is no other.
        let (entry, own, _) = holding.max_by_key(|(.., mask)| (mask & 1 == 0, *mask))?;
        // An address may have a label such as `eth0:1`.
        Some((entry.interface_name.split(':').next()?, own))
    }

    pub fn link(&self, name: &str) -> Option<LinkAddr> {
        self.named(name).find_map(|entry| entry.address?.as_link_addr().copied())
    }

    pub fn has_carrier(&self, name: &str) -> bool {
        self.named(name).any(|entry| entry.flags.contains(InterfaceFlags::IFF_UP | InterfaceFlags::IFF_LOWER_UP))
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &InterfaceAddress> {
        self.0.iter().filter(move |entry| entry.interface_name == name)
    }
}

fn ip_of(socket: SockaddrStorage) -> Option<IpAddr> {
    socket.as_sockaddr_in().map(|it| it.ip().into()).or_else(|| socket.as_sockaddr_in6().map(|it| it.ip().into()))
}
