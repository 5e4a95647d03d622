//! What outlives a node.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use parking_lot::Mutex;
use pillarbox_membership::Cluster;
use pillarbox_persistence::StoredShard;
use pillarbox_store::Stall;

use crate::config::Config;
use crate::node::Node;
use crate::role::Order;
use crate::running::{Probe, Running};
use crate::services::Services;

pub struct Process {
    pub config: Config,
    pub services: Services,
    pub(crate) orders: Sender<Order>,
    current: Mutex<Option<(Arc<Node>, Option<Probe>)>>,
    group: Mutex<Option<Arc<Cluster>>>,
}

impl Process {
    pub(crate) fn new(services: Services, orders: Sender<Order>) -> Self {
        Self { config: services.config.clone(), services, orders, current: Mutex::default(), group: Mutex::default() }
    }

    /// `None` on a standby or a witness.
    pub fn node(&self) -> Option<Arc<Node>> {
        self.current.lock().as_ref().filter(|(_, probe)| probe.is_some()).map(|(node, _)| node.clone())
    }

    pub fn any_node(&self) -> Arc<Node> {
        self.current.lock().as_ref().expect("a role is taken up before any call").0.clone()
    }

    /// `None` on a single broker.
    pub fn group(&self) -> Option<Arc<Cluster>> {
        self.group.lock().clone()
    }

    /// The one source for the alarm `stalled` and the watchdog.
    pub(crate) fn stall(&self) -> Option<Stall> {
        self.group().and_then(|group| group.journal.stall()).or_else(|| self.node()?.stall())
    }

    pub(crate) fn probe(&self) -> Option<Probe> {
        self.current.lock().as_ref()?.1.clone()
    }

    pub(crate) fn set_running(&self, running: &Running) {
        let _old = self.current.lock().replace((running.node().clone(), Some(running.probe())));
    }

    pub(crate) fn set_following(&self, stored: StoredShard) {
        let _old = self.current.lock().replace((Arc::new(Node::new(&self.services, stored)), None));
    }

    pub(crate) fn set_group(&self, group: Option<Arc<Cluster>>) {
        *self.group.lock() = group;
    }
}
