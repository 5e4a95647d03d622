//! The broker's process: signals, the control socket, and a node for as long as this broker is the one to serve.

use std::sync::Arc;

use anyhow::{Context, Result};
use sd_notify::NotifyState;
use tracing::info;

use crate::config::Config;
use crate::definitions::{self, Definitions};
use crate::node::Node;
use crate::process::Process;
pub use crate::running::FirstUser;
use crate::running::{Plan, Running};
use crate::storage::Stores;
use crate::supervisor::{Signals, notify, supervise};
use crate::tls::Identity;
use crate::{control, files, net};

/// A config whose files have all been read once.
pub struct Checked {
    config: Config,
    definitions: Option<Definitions>,
}

impl Checked {
    /// Changes nothing, so it is safe beside a running broker.
    pub fn new(config: Config) -> Result<Self> {
        Identity::check(&config)?;
        let definitions = config.definitions.as_deref().map(definitions::load).transpose()?;
        Ok(Self { config, definitions })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }
}

/// Runs a broker until SIGTERM or SIGINT. `ready` is called once clients can connect.
pub fn serve(Checked { config, definitions }: Checked, first_user: FirstUser, ready: impl FnOnce(&Node)) -> Result<()> {
    files::create_dir(&config.data_dir)?;
    // No thread has been started up to here.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start")?;
    let mut signals = runtime.block_on(async { Signals::catch() }).context("cannot catch signals")?;
    let process = Arc::new(Process::new(config));
    let config = &process.config;

    notify(&[NotifyState::Status("Reading the journal")]);
    let (stores, recovered) = Stores::open(config)?;
    let plan = Plan { config, definitions: definitions.as_ref(), first_user };
    let running = Running::start(&plan, stores, recovered)?;
    drop(definitions);
    mimalloc::collect(true);
    process.set_running(Some(&running));

    let served = control::start(process.clone()).map(|()| {
        info!("Pillarbox {} is ready", env!("CARGO_PKG_VERSION"));
        ready(running.node());
        runtime.block_on(supervise(&process, &mut signals));
        info!("stopping");
        notify(&[NotifyState::Stopping, NotifyState::Status("Stopping")]);
    });
    let stopped = running.stop(net::SHUTDOWN_REASON);
    if served.is_ok() {
        // The next start replaces a socket that is left.
        let _ = std::fs::remove_file(&config.control_socket);
    }
    served.and(stopped).inspect(|()| info!("stopped"))
}
