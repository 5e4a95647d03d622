//! Taking up a changed config while clients stay connected.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use tracing::{info, warn};

use crate::config::Config;
use crate::node::Node;

static RELOADING: Mutex<()> = Mutex::new(());

/// Reads the config and the TLS files that it names, and applies all or nothing. A standby has no node.
/// Returns the keys whose change waits for a restart.
pub fn everything(started_with: &Config, node: Option<&Arc<Node>>) -> Result<Vec<String>> {
    let _alone = RELOADING.lock();
    let (config, waiting) = started_with.read_again()?;
    config.tls.check().map_err(pillarbox_pki::blame_sandbox)?;
    if let Some(node) = node {
        node.certificates.reconfigure(&config.tls, || {
            let old_limits = node.shard.limits();
            node.shard.set_limits(&config.limits)?;
            node.ports.change(node, &config).or_else(|error| {
                node.shard.set_limits(old_limits)?;
                Err(error)
            })
        })?;
    }
    config.make_latest();
    info!("reloaded the config and the TLS certificates");
    if !waiting.is_empty() {
        warn!("these changes need a restart: {}", waiting.join(", "));
    }
    Ok(waiting)
}
