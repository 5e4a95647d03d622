//! Plug-ins, and previews of a route.

use serde::{Deserialize, Serialize};

use super::Arguments;
use crate::request;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListPlugins {}
request!(ListPlugins, "plugin.list", Monitor, AnyBroker => Vec<PluginInfo>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PluginInfo {
    /// The exchange type that it defines.
    pub name: String,
    pub size: u64,
    pub sha256: String,
    pub exchanges: u64,
    /// Since the module was loaded.
    pub calls: u64,
    pub failures: u64,
    pub last_failure: Option<String>,
}

/// Adds or replaces a plug-in. It is also an entry of a definitions file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PutPlugin {
    pub name: String,
    /// A binary WebAssembly module, in Base64.
    pub module: String,
}
request!(PutPlugin, "plugin.put", Admin, Leader => ());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeletePlugin {
    pub name: String,
}
request!(DeletePlugin, "plugin.delete", Admin, Leader => ());

/// Asks which queues a message would reach, and sends nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PreviewRoute {
    pub vhost: String,
    pub exchange: String,
    pub routing_key: String,
    pub headers: Arguments,
}
request!(PreviewRoute, "route.preview", Monitor, AnyBroker => Vec<String>);
