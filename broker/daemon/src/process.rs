//! What outlives a node.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use parking_lot::Mutex;
use pillarbox_store::Stall;

use crate::cluster::Group;
use crate::config::Config;
use crate::duty::Order;
use crate::node::Node;
use crate::running::{Probe, Running};

pub struct Process {
    pub config: Config,
    pub(crate) orders: Sender<Order>,
    current: Mutex<Option<(Arc<Node>, Probe)>>,
    group: Mutex<Option<Arc<Group>>>,
}

impl Process {
    pub(crate) fn new(config: Config, orders: Sender<Order>) -> Self {
        Self { config, orders, current: Mutex::default(), group: Mutex::default() }
    }

    /// `None` on a standby or a witness.
    pub fn node(&self) -> Option<Arc<Node>> {
        self.current.lock().as_ref().map(|(node, _)| node.clone())
    }

    /// `None` on a single broker.
    pub fn group(&self) -> Option<Arc<Group>> {
        self.group.lock().clone()
    }

    /// The one source for the alarm `stalled` and the watchdog.
    pub(crate) fn stall(&self) -> Option<Stall> {
        self.group().and_then(|group| group.journal.stall()).or_else(|| self.node()?.stall())
    }

    pub(crate) fn probe(&self) -> Option<Probe> {
        self.current.lock().as_ref().map(|(_, probe)| probe.clone())
    }

    pub(crate) fn set_running(&self, running: Option<&Running>) {
        *self.current.lock() = running.map(|running| (running.node().clone(), running.probe()));
    }

    pub(crate) fn set_group(&self, group: Option<Arc<Group>>) {
        *self.group.lock() = group;
    }
}
