//! The listeners that are open, and changing them while clients stay connected.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tracing::info;

use super::listen::{accept, bind, socket_limit};
use crate::config::{Config, ListenerConfig};
use crate::node::{Listener, Node};

#[derive(Default)]
pub struct Ports {
    /// Absent before the start and after the stop.
    open: Mutex<Option<Open>>,
    pub(super) limit: AtomicU64,
    pub(super) seated: AtomicU64,
    pub(super) turned_away: AtomicU64,
}

struct Open {
    workers: Handle,
    ports: Vec<Port>,
}

/// Dropping it closes the port.
struct Port {
    /// The rules for the next client. Those who are connected keep theirs.
    listener: Arc<Mutex<Arc<Listener>>>,
    task: JoinHandle<()>,
}

impl Ports {
    /// Call it inside the workers' runtime.
    pub fn start(&self, node: &Arc<Node>) -> Result<()> {
        *self.open.lock() = Some(Open { workers: Handle::current(), ports: Vec::new() });
        self.change(node, &node.config)
    }

    /// Makes the listeners and the limit on connections those of `config`. After an error nothing has changed.
    pub fn change(&self, node: &Arc<Node>, config: &Config) -> Result<()> {
        let mut open = self.open.lock();
        let Open { workers, ports } = open.as_mut().context("the broker is stopping")?;
        let _inside = workers.enter();
        let mut sockets = Vec::new();
        for wanted in &config.listeners {
            let is_new = !ports.iter().any(|port| port.serves(wanted));
            let socket = is_new.then(|| bind(wanted)).transpose();
            sockets.push(socket.with_context(|| format!("cannot listen on {}", wanted.place()))?);
        }

        self.limit.store(socket_limit(config.max_connections), Relaxed);
        let mut old = std::mem::take(ports);
        for (wanted, socket) in config.listeners.iter().zip(sockets) {
            let listener = Arc::new(Listener::new(wanted, &config.listeners));
            if let Some(socket) = socket {
                announce(wanted);
                let listener = Arc::new(Mutex::new(listener));
                ports.push(Port { task: tokio::spawn(accept(node.clone(), listener.clone(), socket)), listener });
            } else if let Some(kept) = old.extract_if(.., |port| port.serves(wanted)).next() {
                kept.follow(listener);
                ports.push(kept);
            }
        }
        old.iter().for_each(|port| info!("no longer listening on {}", port.listener.lock().config.place()));
        Ok(())
    }

    pub fn stop(&self) {
        *self.open.lock() = None;
    }

    /// In the config's order.
    pub fn listeners(&self) -> Vec<Arc<Listener>> {
        self.open.lock().iter().flat_map(|open| &open.ports).map(|port| port.listener.lock().clone()).collect()
    }

    /// Also those of listeners that have been removed.
    pub fn open_sockets(&self) -> u64 {
        self.seated.load(SeqCst)
    }
}

impl Port {
    fn serves(&self, wanted: &ListenerConfig) -> bool {
        self.listener.lock().config.place() == wanted.place()
    }

    /// A listener that is unchanged keeps its counts.
    fn follow(&self, new: Arc<Listener>) {
        let mut current = self.listener.lock();
        if current.config != new.config || current.endpoint.other_port != new.endpoint.other_port {
            announce(&new.config);
            *current = new;
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn announce(config: &ListenerConfig) {
    let security = match (config.tls, config.sctp) {
        (true, _) => "TLS",
        (false, true) => "unencrypted",
        (false, false) => "no TLS",
    };
    info!("listening on {}: role {}, {security}", config.place(), config.role.name());
}
