//! The hosts that push subscriptions may reach.

use std::net::IpAddr;

use pillarbox_net::dial::{Url, host_and_port};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PushHosts(Vec<Allowed>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Allowed {
    host: String,
    /// It stands for the names under it, and not for itself.
    is_domain: bool,
    port: Option<u16>,
}

impl PushHosts {
    /// Takes `HOST` or `*.DOMAIN`, with or without a port.
    pub fn add(&mut self, written: &str) -> Result<(), String> {
        let domain = written.trim().strip_prefix("*.");
        let parsed = host_and_port(domain.unwrap_or(written.trim()));
        let (host, port) = parsed.map_err(|_| {
            format!("`{written}` is not a host, such as hooks.example.com, *.example.com or 10.0.0.5:8080")
        })?;
        self.0.push(Allowed { host, is_domain: domain.is_some(), port });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn check(&self, url: &Url) -> Result<(), String> {
        let allows = |own: &Allowed| {
            let front = url.host.strip_suffix(&own.host);
            own.port.is_none_or(|port| port == url.port)
                && front.is_some_and(|front| if own.is_domain { front.ends_with('.') } else { front.is_empty() })
        };
        if self.0.iter().any(allows) {
            Ok(())
        } else {
            Err(format!("{url} is not in `push_hosts` of the config's [http]"))
        }
    }

    /// Whoever controls a listed name must not be able to point it at this machine, or at a cloud's metadata service.
    pub fn may_resolve_to(&self, url: &Url, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let is_link_local = match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        let is_named = url.host.parse::<IpAddr>().is_ok() || (url.host == "localhost" && address.is_loopback());
        is_named
            || !(is_link_local || address.is_loopback() || address.is_unspecified())
            || self.check(&Url { host: address.to_string(), ..url.clone() }).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(host: &str) -> Url {
        format!("http://{host}").parse().unwrap()
    }

    #[test]
    fn only_listed_hosts_and_ports_pass() {
        let mut hosts = PushHosts::default();
        assert!(hosts.check(&url("one.example")).is_err());
        ["One.example", "*.two.example", "192.0.2.1:81"].iter().for_each(|host| hosts.add(host).unwrap());
        for host in ["one.example", "ONE.example:9", "a.b.two.example", "192.0.2.1:81"] {
            assert_eq!(hosts.check(&url(host)), Ok(()));
        }
        for host in ["a.one.example", "none.example", "one.example.test", "two.example", "atwo.example", "192.0.2.1"] {
            assert!(hosts.check(&url(host)).is_err(), "{host}");
        }
        assert!(["*", "", "http://a", "a/b", "*.*.a"].iter().all(|wrong| hosts.add(wrong).is_err()));
    }

    #[test]
    fn a_name_does_not_lead_to_this_machine_unless_its_address_is_listed() {
        let (mut hosts, named) = (PushHosts::default(), url("one.example"));
        for address in ["127.0.0.2", "::1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.1.1", "fe80::1"] {
            assert!(!hosts.may_resolve_to(&named, address.parse().unwrap()), "{address}");
        }
        hosts.add("127.0.0.2").unwrap();
        assert!(
            ["127.0.0.2", "192.0.2.1"].iter().all(|address| hosts.may_resolve_to(&named, address.parse().unwrap()))
        );
    }
}
