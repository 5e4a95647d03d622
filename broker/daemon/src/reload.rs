//! Taking up a changed config, and changed certificates, while clients stay connected.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use tracing::{info, warn};

use crate::config::Config;
use crate::node::Node;
use crate::tls::Identity;

static RELOADING: Mutex<()> = Mutex::new(());

/// Reads the config and the TLS files that it names, and applies all or nothing. A standby has no node.
/// Returns the keys whose change waits for a restart.
pub fn everything(started_with: &Config, node: Option<&Arc<Node>>) -> Result<Vec<String>> {
    let _alone = RELOADING.lock();
    let (config, waiting) = started_with.read_again()?;
    Identity::check(&config).map_err(explain)?;
    if let Some(node) = node {
        let identity = next_identity(node, &config)?;
        let old_limits = node.shard.limits();
        node.shard.set_limits(&config.limits)?;
        if let Err(error) = node.ports.change(node, &config) {
            node.shard.set_limits(old_limits)?;
            return Err(error);
        }
        node.set_identity(identity);
    }
    config.make_latest();
    info!("reloaded the config and the TLS certificates");
    if !waiting.is_empty() {
        warn!("these changes need a restart: {}", waiting.join(", "));
    }
    Ok(waiting)
}

/// Runs `change` on the TLS files, renews the broker's own if they need it, and reads them all again.
/// After an error the old ones stay in use.
pub fn certificates<T>(node: &Node, change: impl FnOnce(&Config) -> Result<T>) -> Result<T> {
    let _alone = RELOADING.lock();
    let config = node.config.latest();
    let result = change(&config)?;
    node.set_identity(next_identity(node, &config).context("the old certificates stay in use")?);
    Ok(result)
}

fn next_identity(node: &Node, config: &Config) -> Result<Identity> {
    let identity = Identity::prepare(config).map_err(explain)?;
    identity.check_replaces(&node.identity())?;
    Ok(identity)
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
        Some(std::io::ErrorKind::PermissionDenied) => {
            anyhow!("{error:#}. If the config did not name that folder at the start, the sandbox needs a restart")
        }
        _ => error,
    }
}
