//! The `[[interface]]` tables.

use std::net::IpAddr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{InterfaceName, Prefix};

const MAX_INTERFACES: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interface {
    pub name: InterfaceName,
    #[serde(default)]
    pub roles: Vec<Role>,
    pub dhcp: Option<bool>,
    #[serde(default)]
    pub addresses: Vec<Prefix>,
    #[serde(default)]
    pub gateways: Vec<IpAddr>,
    #[serde(default)]
    pub routes: Vec<Route>,
    pub mtu: Option<u16>,
    pub bond: Option<Bond>,
    pub vlan: Option<Vlan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Management,
    Messaging,
    Replication,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub to: Prefix,
    pub via: IpAddr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bond {
    pub members: Vec<InterfaceName>,
    #[serde(default)]
    pub mode: BondMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BondMode {
    #[default]
    #[serde(rename = "active-backup")]
    ActiveBackup,
    #[serde(rename = "802.3ad")]
    Lacp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vlan {
    pub parent: InterfaceName,
    pub id: u16,
}

impl Interface {
    pub fn uses_dhcp(&self) -> bool {
        self.dhcp.unwrap_or(self.addresses.is_empty())
    }

    /// Whether we create it, as opposed to its being a card.
    pub fn is_virtual(&self) -> bool {
        self.bond.is_some() || self.vlan.is_some()
    }

    pub fn members(&self) -> &[InterfaceName] {
        self.bond.as_ref().map_or(&[], |bond| &bond.members)
    }

    /// The cards that have to be in the machine.
    pub fn cards(&self) -> &[InterfaceName] {
        if self.is_virtual() { self.members() } else { std::slice::from_ref(&self.name) }
    }

    fn is_addressed(&self) -> bool {
        self.uses_dhcp() || !self.addresses.is_empty()
    }

    fn validate(&self, all: &[Self]) -> Result<()> {
        ensure!(!self.name.matches("lo"), "the loopback interface has no settings");
        let may_be_pattern = !self.is_virtual() && self.addresses.is_empty();
        ensure!(may_be_pattern || !self.name.is_pattern(), "a name with * can only be for cards that use DHCP");
        ensure!(self.bond.is_none() || self.vlan.is_none(), "it cannot be both a bond and a VLAN");
        ensure!(self.bond.is_none() || !self.members().is_empty(), "a bond needs members");
        ensure!(self.mtu.is_none_or(|mtu| mtu >= 1280), "the MTU must be at least 1280");
        ensure!(self.roles.is_empty() || self.is_addressed(), "it has a role, but neither DHCP nor an address");
        if let Some(Vlan { parent, id }) = &self.vlan {
            ensure!((1..=4094).contains(id), "a VLAN's id is from 1 to 4094");
            let has_parent = all.iter().any(|other| other.name == *parent && other.vlan.is_none());
            ensure!(has_parent && !parent.is_pattern(), "its parent {parent} needs an [[interface]] of its own");
        }
        for gateway in self.gateways.iter().chain(self.routes.iter().map(|route| &route.via)) {
            let same_family = self.addresses.iter().any(|address| address.is_ipv4() == gateway.is_ipv4());
            ensure!(same_family || self.uses_dhcp(), "it has no address from which to reach the gateway {gateway}");
        }
        Ok(())
    }
}

pub fn validate(interfaces: &[Interface]) -> Result<()> {
    ensure!(interfaces.len() <= MAX_INTERFACES, "there are more than {MAX_INTERFACES} interfaces");
    let mut seen: Vec<&InterfaceName> = Vec::new();
    for interface in interfaces {
        interface.validate(interfaces).with_context(|| format!("interface {}", interface.name))?;
        for name in [&interface.name].into_iter().chain(interface.members()) {
            ensure!(seen.len() < 2 * MAX_INTERFACES, "there are too many bond members");
            if let Some(other) = seen.iter().find(|other| other.matches(name.as_str()) || name.matches(other.as_str()))
            {
                bail!("interface {name} is already covered by {other}");
            }
            seen.push(name);
        }
    }
    let reachable = interfaces.is_empty() || interfaces.iter().any(Interface::is_addressed);
    ensure!(reachable, "no interface has DHCP or an address, so the box would be out of reach");
    if interfaces.iter().any(|interface| !interface.roles.is_empty()) {
        for (role, name) in [(Role::Management, "management"), (Role::Messaging, "messaging")] {
            let given = interfaces.iter().any(|interface| interface.roles.contains(&role));
            ensure!(given, "no interface has the role {name}: give it to one, or leave all roles out");
        }
    }
    Ok(())
}
