//! The config's `[http]` table.

use std::path::{Path, PathBuf};

use pillarbox_control::config::{self, ConfigError};
use pillarbox_http::Origins;
use serde::Deserialize;
use toml::Spanned;

use crate::push::PushHosts;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HttpConfig {
    /// The web pages that may use WebSocket and HTTP.
    pub origins: Origins,
    pub push_hosts: PushHosts,
    /// In place of the system's CAs.
    pub push_ca: Option<PathBuf>,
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
        let mut http =
            HttpConfig { push_ca: self.push_ca.map(|ca| config::resolve(path, &ca)), ..HttpConfig::default() };
        for origin in &self.origins {
            http.origins.add(origin.get_ref()).map_err(|cause| blame(origin, cause))?;
        }
        for host in &self.push_hosts {
            http.push_hosts.add(host.get_ref()).map_err(|cause| blame(host, cause))?;
        }
        Ok(http)
    }
}
