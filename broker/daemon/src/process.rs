//! What outlives a node.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::config::Config;
use crate::node::Node;
use crate::running::{Probe, Running};

pub struct Process {
    pub config: Config,
    current: Mutex<Option<(Arc<Node>, Probe)>>,
}

impl Process {
    pub(crate) fn new(config: Config) -> Self {
        Self { config, current: Mutex::default() }
    }

    /// `None` on a standby or a witness.
    pub fn node(&self) -> Option<Arc<Node>> {
        self.current.lock().as_ref().map(|(node, _)| node.clone())
    }

    pub(crate) fn probe(&self) -> Option<Probe> {
        self.current.lock().as_ref().map(|(_, probe)| probe.clone())
    }

    pub(crate) fn set_running(&self, running: Option<&Running>) {
        *self.current.lock() = running.map(|running| (running.node().clone(), running.probe()));
    }
}
