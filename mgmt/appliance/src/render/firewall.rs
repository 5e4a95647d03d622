use anyhow::Result;

use super::join;
use crate::settings::{HTTPS_PORT, REPLICATION_PORT, Role, SNMP_PORT, SSH_PORT, Settings};

/// The whole nftables ruleset, which replaces the last one in one step.
pub fn firewall(settings: &Settings) -> Result<String> {
    let (listeners, mut services) = (settings.client_ports()?, Vec::new());
    let (mut untracked_in, mut untracked_out) = (String::new(), String::new());
    for transport in ["tcp", "sctp"] {
        let ports = join(listeners.iter().filter(|(own, _)| *own == transport).map(|(_, port)| port), ", ");
        if !ports.is_empty() {
            services.push((Role::Messaging, format!("{transport} dport {{ {ports} }}")));
            untracked_in += &format!("\n        {transport} dport {{ {ports} }} notrack");
            untracked_out += &format!("\n        {transport} sport {{ {ports} }} notrack");
        }
    }
    services.extend([
        (Role::Management, format!("tcp dport {{ {SSH_PORT}, {HTTPS_PORT} }}")),
        (Role::Management, format!("udp dport {SNMP_PORT}")),
        // Nothing listens there until `pillarctl cluster init` or `join`, which change no setting.
        (Role::Replication, format!("tcp dport {REPLICATION_PORT}")),
    ]);

    let has_roles = settings.interfaces.iter().any(|interface| !interface.roles.is_empty());
    let mut rules = Vec::new();
    for (role, ports) in services {
        if !has_roles {
            rules.push(format!("{ports} accept"));
            continue;
        }
        for interface in settings.interfaces.iter().filter(|interface| interface.roles.contains(&role)) {
            rules.push(format!("iifname \"{}\" {ports} accept", interface.name));
        }
        // Open connections too: one that outlived its role could confirm a change that locks everyone out.
        rules.push(format!("{ports} drop"));
    }
    let rules = rules.join("\n        ");

    // Clients' connections are not tracked: that costs time per packet, and the table's size would limit them.
    Ok(format!(
        "flush ruleset
table inet pillarbox {{
    chain untracked_in {{
        type filter hook prerouting priority raw;{untracked_in}
    }}
    chain untracked_out {{
        type filter hook output priority raw;{untracked_out}
    }}
    chain input {{
        type filter hook input priority filter; policy drop;
        iifname \"lo\" accept
        {rules}
        ct state established,related accept
        icmp type {{ echo-request, destination-unreachable, time-exceeded }} accept
        meta l4proto ipv6-icmp accept
        meta nfproto ipv4 udp sport 67 udp dport 68 accept
        ip6 daddr fe80::/64 udp dport 546 accept
    }}
    chain forward {{
        type filter hook forward priority filter; policy drop;
    }}
}}
"
    ))
}
