//! Turns the settings into the files that the system's services read. Nothing here touches the machine.

mod firewall;
mod network;

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
pub use firewall::firewall;
pub use network::network;

use crate::settings::{Settings, Syslog};

/// The broker's config, given where the definitions will be.
pub fn broker(settings: &Settings, definitions: &Path) -> Result<String> {
    let mut config = settings.broker.clone();
    config.insert("data_dir".into(), "/var/lib/pillarbox".into());
    config.insert("control_socket".into(), pillarbox_control::DEFAULT_SOCKET.into());
    if settings.definitions.is_some() {
        config.insert("definitions".into(), definitions.display().to_string().into());
    }
    Ok(toml::to_string(&config)?)
}

pub fn resolved(settings: &Settings) -> String {
    format!("[Resolve]\nDNS={}\n", join(&settings.dns, " "))
}

pub fn timesyncd(settings: &Settings) -> String {
    format!("[Time]\nNTP={}\n", join(&settings.time_servers, " "))
}

/// Empty without a syslog server, which keeps the forwarder from starting.
pub fn rsyslog(settings: &Settings) -> String {
    let Some((protocol, server)) = settings.syslog.as_ref().and_then(Syslog::protocol_and_server) else {
        return String::new();
    };
    let (address, port) = (server.ip(), server.port());
    format!(
        r#"global(workDirectory="/var/lib/pillarbox-syslog" localHostname="{}")
module(load="imjournal" StateFile="position" FileCreateMode="0600" IgnorePreviousMessages="on" Ratelimit.Interval="0")
action(type="omfwd" target="{address}" port="{port}" protocol="{protocol}" template="RSYSLOG_SyslogProtocol23Format"
       action.resumeRetryCount="-1")
"#,
        settings.hostname
    )
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
