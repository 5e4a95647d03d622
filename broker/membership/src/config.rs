//! A member's settings, and the addresses in them.

use std::net::{IpAddr, SocketAddr};

use pillarbox_cluster::{MemberSpec, MemberSpecs, Settings};
use pillarbox_persistence::DataDir;
use pillarbox_pki::TlsConfig;
use rustls::pki_types::ServerName;

const DEFAULT_PORT: u16 = 25671;
pub const DEFAULT_RETAINED_LOG: u64 = 256 << 20;

/// The parts of a broker's config that a member needs.
#[derive(Clone, Debug)]
pub struct MemberConfig {
    pub data_dir: DataDir,
    pub tls: TlsConfig,
    /// Absent unless the config names the members.
    pub cluster: Option<ClusterConfig>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClusterConfig {
    pub name: String,
    pub members: MemberSpecs,
    /// Where to listen, if not at the member's own address.
    pub listen: Option<SocketAddr>,
    pub settings: Settings,
    /// A standby that has missed more of the log than this gets a whole copy.
    pub retained_log: u64,
}

/// Gives `HOST:PORT`, with the default port if there was none.
pub fn member_address(written: &str) -> Result<String, String> {
    let written = written.trim();
    let (host, port) = match written.rsplit_once(':') {
        Some((host, port)) if written.parse::<IpAddr>().is_err() && !port.ends_with(']') => (host, port.parse().ok()),
        _ => (written, Some(DEFAULT_PORT)),
    };
    match (host.trim_matches(['[', ']']).parse::<IpAddr>(), port) {
        (Ok(ip), Some(port @ 1..)) if !ip.is_unspecified() => Ok(SocketAddr::new(ip, port).to_string()),
        (Err(_), Some(port @ 1..)) if ServerName::try_from(host).is_ok() => Ok(format!("{host}:{port}")),
        _ => Err(format!("`{written:.80}` is not an address at which a member can be reached, such as 10.0.0.1:25671")),
    }
}

pub fn check_floating(address: IpAddr, members: &MemberSpecs) -> Result<IpAddr, String> {
    let is_taken = |spec: &MemberSpec| spec.address.parse::<SocketAddr>().is_ok_and(|own| own.ip() == address);
    if address.is_unspecified() || address.is_multicast() || address.is_loopback() || members.values().any(is_taken) {
        return Err(format!("{address} cannot float: choose a free address on the clients' network"));
    }
    Ok(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_one_spelling() {
        for (written, meant) in [
            (" 10.0.0.1 ", "10.0.0.1:25671"),
            ("10.0.0.1:7", "10.0.0.1:7"),
            ("fd00::1", "[fd00::1]:25671"),
            ("[fd00::1]", "[fd00::1]:25671"),
            ("[fd00:0::1]:7", "[fd00::1]:7"),
            ("b.example", "b.example:25671"),
        ] {
            assert_eq!(member_address(written).as_deref(), Ok(meant));
        }
        assert!(["", ":7", "0.0.0.0:7", "a:0", "a:65536", "a b:7"].iter().all(|bad| member_address(bad).is_err()));
    }
}
