//! The config's `[http]` table.

use std::path::{Path, PathBuf};

use pillarbox_control::config::{self, ConfigError};
use pillarbox_links::PushConfig;
use pillarbox_websocket::Origins;
use serde::Deserialize;
use toml::Spanned;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HttpConfig {
    /// The web pages that may use WebSocket and HTTP.
    pub origins: Origins,
    pub push: PushConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an [http] table")]
pub(super) struct HttpTable {
    origins: Vec<Spanned<String>>,
    push_hosts: Vec<Spanned<String>>,
    push_ca: Option<PathBuf>,
}

impl HttpTable {
    /// `text` is the file at `path`.
    pub fn check(self, path: &Path, text: &str) -> Result<HttpConfig, ConfigError> {
        let blame = |entry: &Spanned<String>, cause| ConfigError::new(path, cause).at(text, entry.span().start);
        let mut http = HttpConfig::default();
        http.push.ca = self.push_ca.map(|ca| config::resolve(path, &ca));
        for origin in &self.origins {
            http.origins.add(origin.get_ref()).map_err(|cause| blame(origin, cause))?;
        }
        for host in &self.push_hosts {
            http.push.hosts.add(host.get_ref()).map_err(|cause| blame(host, cause))?;
        }
        Ok(http)
    }
}
