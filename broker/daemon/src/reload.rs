//! Taking up a changed config while clients stay connected.

use anyhow::Result;
use parking_lot::Mutex;
use tracing::{info, warn};

use crate::process::Process;
use crate::services::Services;

static RELOADING: Mutex<()> = Mutex::new(());

/// Reads the config and the TLS files that it names, and applies all or nothing.
/// Returns the keys whose change waits for a restart.
pub fn everything(process: &Process) -> Result<Vec<String>> {
    let (_alone, Services { server, certificates, .. }) = (RELOADING.lock(), &process.services);
    let (config, waiting) = process.config.read_again()?;
    config.tls.check().map_err(pillarbox_pki::blame_sandbox)?;
    certificates.reconfigure(&config.tls, || {
        let old_limits = server.limits();
        server.set_limits(&config.limits)?;
        process.node().map_or(Ok(()), |node| node.ports.change(&config.listeners, config.max_connections)).or_else(
            |error| {
                server.set_limits(old_limits)?;
                Err(error)
            },
        )
    })?;
    config.make_latest();
    process.group().inspect(|cluster| cluster.reconfigure(config.tls.clone()));
    info!("reloaded the config and the TLS certificates");
    if !waiting.is_empty() {
        warn!("these changes need a restart: {}", waiting.join(", "));
    }
    Ok(waiting)
}
