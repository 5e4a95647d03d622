//! What stands in for the node on a member that does not serve, so that the agent can go on working.
//!
//! It is a broker with the group's users, vhosts and parameters, and with no queue, port or store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use pillarbox_amqp091::Amqp091Codec;
use pillarbox_auth::Offload;
use pillarbox_core::{Server, ServerSetup};
use pillarbox_host::Clock;
use pillarbox_pki::Certificates;

use super::Group;
use crate::config::Config;
use crate::node::Node;
use crate::storage::Stores;

const KEPT: [&str; 3] = ["vhost/", "user/", "parameter/"];
/// It is made anew at least this often, for its certificate, and at most this often.
const LONGEST_LIFE: Duration = Duration::from_secs(30);
const SHORTEST_LIFE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Standby {
    current: Mutex<Option<Built>>,
    building: Mutex<()>,
}

#[derive(Clone)]
struct Built {
    node: Arc<Node>,
    revision: Option<u64>,
    at: Instant,
    took: Duration,
}

impl Standby {
    /// Keeps the TLS files from being renewed while the caller writes them, and has the next node made afresh.
    pub fn pause(&self) -> MutexGuard<'_, ()> {
        let paused = self.building.lock();
        self.current.lock().iter_mut().for_each(|built| built.revision = None);
        paused
    }
}

impl Group {
    /// With `fresh`, it first takes up any change of the definitions, which means reading the journal.
    pub(crate) fn standby_node(&self, config: &Config, fresh: bool) -> Result<Arc<Node>> {
        let (old, revision) = (self.standby.current.lock().clone(), Some(self.journal.revision()));
        let _building = match &old {
            None => self.standby.building.lock(),
            Some(Built { node, revision: known, at, took }) => {
                let is_stale = *known != revision && at.elapsed() > SHORTEST_LIFE.max(*took * 20);
                match self.standby.building.try_lock() {
                    // Reading a disk that hangs would keep the status, and so the alarm, from being told.
                    Some(building)
                        if fresh && self.journal.stall().is_none() && (is_stale || at.elapsed() > LONGEST_LIFE) =>
                    {
                        building
                    }
                    _ => return Ok(node.clone()),
                }
            }
        };
        let began = Instant::now();
        let node = match (self.build(config.latest(), old.as_ref(), revision), old) {
            (Ok(node), _) => Built { node: Arc::new(node), revision, at: Instant::now(), took: began.elapsed() },
            (Err(error), None) => return Err(error),
            (Err(error), Some(old)) => {
                tracing::debug!("the standby keeps the definitions that it knows: {error:#}");
                Built { at: Instant::now(), ..old }
            }
        };
        Ok(self.standby.current.lock().insert(node).node.clone())
    }

    fn build(&self, config: Config, old: Option<&Built>, revision: Option<u64>) -> Result<Node> {
        let clock = old.map_or_else(Clock::start, |old| old.node.clock.clone());
        let stores = Arc::new(Stores::idle(self.journal.clone(), clock.clone()));
        let server = match old.filter(|old| old.revision == revision) {
            Some(unchanged) => unchanged.node.server.clone(),
            None => {
                let mut definitions = self.journal.replica()?.recover()?.definitions;
                definitions.retain(|key, _| !self.is_witness() && KEPT.iter().any(|kind| key.starts_with(kind)));
                let (limits, offload) = (config.limits.clone(), Box::new(AtOnce));
                let server =
                    Server::new(ServerSetup { limits, codecs: vec![&Amqp091Codec], offload, seed: rand::random() });
                let shard = server.new_shard(stores.clone());
                shard.restore(&definitions, [], clock.now())?;
                server.set_shard(shard);
                server
            }
        };
        let certificates = Certificates::open(&config.tls, config.tls_dir(), server.clone())?;
        let mut node = Node::new(config, clock, stores, server, certificates);
        if let Some(Built { node: old, .. }) = old {
            (node.started, node.started_on) = (old.started, old.started_on);
        }
        Ok(node)
    }
}

struct AtOnce;

impl Offload for AtOnce {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        job();
    }
}
