use std::collections::HashMap;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};
use nix::net::if_::{InterfaceFlags, if_nametoindex};
use nix::sys::socket::SockaddrStorage;

use crate::state::RowNumbers;

/// A network interface.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub index: u32,
    pub name: String,
    /// One of the kernel's `ARPHRD_` numbers.
    pub hardware: Option<u16>,
    pub mac: Option<[u8; 6]>,
    pub enabled: bool,
    pub running: bool,
    pub promiscuous: bool,
    /// The agent's uptime when `running` last changed, or zero.
    pub last_change: Duration,
    pub addresses: Vec<Address>,
}

impl Interface {
    /// One of the kernel's attributes, such as `mtu`.
    pub fn attribute<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        std::fs::read_to_string(self.folder().join(name)).ok()?.trim_end().parse().ok()
    }

    pub fn is_physical(&self) -> bool {
        self.folder().join("device").exists()
    }

    fn folder(&self) -> std::path::PathBuf {
        Path::new("/sys/class/net").join(&self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub ip: IpAddr,
    pub mask: IpAddr,
    pub broadcast: Option<IpAddr>,
}

pub struct Interfaces {
    numbering: RowNumbers,
    /// `None` before the first reading.
    last: Option<HashMap<u32, Interface>>,
}

impl Interfaces {
    pub fn new(numbering: RowNumbers) -> Self {
        Self { numbering, last: None }
    }

    pub fn read(&mut self, uptime: Duration) -> Vec<Interface> {
        let Ok(entries) = getifaddrs() else {
            // An empty list would be taken for every interface going down.
            return self.last.iter().flat_map(HashMap::values).cloned().collect();
        };
        let mut interfaces = gather(entries);
        let wanted: Vec<_> = interfaces.iter().map(|interface| (interface.name.as_str(), interface.index)).collect();
        let numbers = self.numbering.assign(&wanted);
        for (interface, number) in interfaces.iter_mut().zip(numbers) {
            interface.index = number;
            interface.last_change = match self.last.as_ref().map(|last| last.get(&number)) {
                None => Duration::ZERO,
                Some(Some(before)) if before.running == interface.running => before.last_change,
                Some(_) => uptime,
            };
        }
        self.last = Some(interfaces.iter().map(|interface| (interface.index, interface.clone())).collect());
        interfaces
    }
}

/// The C library lists each interface, and then each address. The interfaces here have the kernel's index.
fn gather(entries: impl Iterator<Item = InterfaceAddress>) -> Vec<Interface> {
    let mut interfaces = Vec::<Interface>::new();
    for entry in entries {
        // An address may have a label such as `eth0:1`.
        let name = entry.interface_name.split(':').next().unwrap_or_default();
        if let (Some(ip), Some(mask)) = (ip_of(entry.address), ip_of(entry.netmask)) {
            let owner = interfaces.iter_mut().find(|interface| interface.name == name);
            owner.into_iter().for_each(|interface| {
                interface.addresses.push(Address { ip, mask, broadcast: ip_of(entry.broadcast) })
            });
            continue;
        }
        let hardware = entry.address.as_ref().and_then(SockaddrStorage::as_link_addr);
        let Some(index) = hardware.map(|address| address.ifindex() as u32).or_else(|| if_nametoindex(name).ok()) else {
            continue;
        };
        interfaces.push(Interface {
            index,
            name: name.into(),
            hardware: hardware.map(|address| address.hatype()),
            mac: hardware.filter(|address| address.halen() == 6).and_then(|a| a.addr()).filter(|mac| *mac != [0; 6]),
            enabled: entry.flags.contains(InterfaceFlags::IFF_UP),
            running: entry.flags.contains(InterfaceFlags::IFF_RUNNING),
            promiscuous: entry.flags.contains(InterfaceFlags::IFF_PROMISC),
            last_change: Duration::ZERO,
            addresses: Vec::new(),
        });
    }
    interfaces
}

fn ip_of(address: Option<SockaddrStorage>) -> Option<IpAddr> {
    let address = address?;
    let version_4 = address.as_sockaddr_in().map(|address| address.ip().into());
    version_4.or_else(|| address.as_sockaddr_in6().map(|address| address.ip().into()))
}
