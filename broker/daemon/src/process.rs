//! What outlives a node.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use parking_lot::Mutex;
use pillarbox_admin::{Admin, CurrentShard, Daemon, RoleChange};
use pillarbox_membership::Cluster;
use pillarbox_net::Listener;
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

    pub(crate) fn admin(self: &Arc<Self>) -> Admin {
        let Services { config, clock, server, certificates, .. } = self.services.clone();
        Admin { server, clock, certificates, data_dir: config.data(), daemon: self.clone() }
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

impl Daemon for Process {
    fn shard(&self) -> CurrentShard {
        let (node, probe) = self.current.lock().clone().expect("a role is taken up before any call");
        let (links, started, started_on) = (probe.map(|_| node.links.clone()), node.started, node.started_on);
        CurrentShard { stored: node.stored(), links, is_serving: node.is_serving(), started, started_on }
    }

    fn cluster(&self) -> Option<Arc<Cluster>> {
        self.group()
    }

    fn listeners(&self) -> Vec<Arc<Listener>> {
        self.node().map(|node| node.ports.listeners()).unwrap_or_default()
    }

    fn stall(&self) -> Option<Stall> {
        Process::stall(self)
    }

    fn reload(&self) -> anyhow::Result<Vec<String>> {
        crate::reload::everything(self)
    }

    fn change_role(&self, change: RoleChange) {
        let _ = self.orders.send(Order::Change(change));
    }
}
