//! A node's life: its broker, listeners and background tasks start together and stop together.
//!
//! Nothing here belongs to the process. A member of a group runs one node for each term in which it leads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pillarbox_admin::definitions::{self, Definitions, DefinitionsFile};
use pillarbox_admin::first_start;
use pillarbox_persistence::{Candidate, StoredShard, ThisMachine};
use pillarbox_pki::deleted_users;
use pillarbox_store::StallWatch;
use tokio::runtime::{Handle, Runtime};

use crate::chores::Chores;
use crate::leases::LeaseTimer;
use crate::node::Node;
use crate::services::Services;

/// How long an active that stops waits for the cluster to take its last changes.
const CLOSING_TIME: Duration = Duration::from_secs(1);
/// How long clients get to answer the broker's goodbye.
const GOODBYE_TIME: Duration = Duration::from_secs(2);
/// A check takes 19 MiB and a core, so a flood of logins must wait its turn.
const PASSWORD_THREADS: usize = 2;

/// What a node is started from.
pub struct Plan<'a> {
    /// What has changed in it is applied.
    pub file: Option<&'a DefinitionsFile>,
    /// Applied whole, after the file.
    pub definitions: Option<&'a Definitions>,
    /// The broker's name in its cluster, if it has one.
    pub member: Option<&'a str>,
    pub first_user: FirstUser,
}

/// Which user a new broker makes.
#[derive(Clone, Copy, PartialEq)]
pub enum FirstUser {
    /// With a random password, if the broker also makes its own certificates.
    Admin,
    /// With the password `guest`.
    Guest,
    Nobody,
}

/// A node that serves clients. Starting and stopping block, so do neither in an async task.
pub struct Running {
    services: Services,
    node: Arc<Node>,
    chores: Arc<Chores>,
    leases: LeaseTimer,
    /// The node's own, so that no task, whoever spawned it, can outlive the node.
    workers: Runtime,
}

impl Running {
    /// Brings back what is stored, adds what the config asks for, and opens the ports.
    pub fn start(services: &Services, plan: &Plan<'_>, candidate: Candidate, watch: StallWatch) -> Result<Self> {
        let workers = workers().context("cannot start the threads")?;
        let scratch = services.config.data().open_scratch(watch)?;
        services.clock.set(candidate.time(&ThisMachine));
        let stored = candidate.promote(&services.server, scratch, services.clock.now(), &ThisMachine)?;
        // A start that fails must not cost the messages their record of never having been delivered.
        complete(services, plan, &stored).inspect_err(|_| _ = close(services, &stored))?;
        let node = Arc::new(Node::new(services, stored));
        let chores = Arc::new(Chores::start(node.clone()).context("cannot start the threads")?);
        let leases = LeaseTimer::start(workers.handle(), node.http.clone(), node.clock.clone());
        let mut running = Self { services: services.clone(), node, chores, leases, workers };
        match running.start_tasks() {
            Ok(()) => Ok(running),
            Err(error) => running.halt().and(Err(error)),
        }
    }

    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    pub(crate) fn workers(&self) -> Handle {
        self.workers.handle().clone()
    }

    pub(crate) fn probe(&self) -> Probe {
        Probe { chores: Arc::downgrade(&self.chores), workers: self.workers.handle().clone() }
    }

    /// Tells clients why, gives them a moment to answer, and then halts.
    pub fn stop(self, reason: &str) -> Result<()> {
        self.stop_within(reason, GOODBYE_TIME)
    }

    pub fn stop_within(self, reason: &str, goodbye_time: Duration) -> Result<()> {
        self.node.ports.stop();
        self.node.set_serving(false);
        self.node.shard.begin_stopping();
        self.node.shard.close_connections(reason);
        self.node.ports.wait_for_clients(goodbye_time);
        self.halt()
    }

    /// Disconnects whoever is left, ends every task, and closes the stores.
    pub fn halt(self) -> Result<()> {
        let Self { services, node, chores, leases, workers } = self;
        node.set_serving(false);
        node.shard.begin_stopping();
        node.ports.disconnect_all();
        drop(leases);
        drop(workers);
        drop(chores);
        close(&services, &node.stored())
    }

    /// Whatever is spawned here, or by a task that was, ends with the node.
    fn start_tasks(&mut self) -> Result<()> {
        let (node, _inside) = (&self.node, self.workers.enter());
        node.set_serving(true);
        tokio::spawn(crate::timekeeper::run(node.clone()));
        node.links.start();
        node.ports.start(self.workers.handle(), &node.config.listeners, node.config.max_connections)
    }
}

/// Tells a node that runs from one that hangs.
#[derive(Clone)]
pub(crate) struct Probe {
    chores: std::sync::Weak<Chores>,
    workers: Handle,
}

impl Probe {
    /// Waits for a free worker, and gives a count that rises from call to call unless the chores are stuck.
    /// `None` once the node has stopped.
    pub async fn rounds(&self) -> Option<u64> {
        self.workers.spawn(async {}).await.ok()?;
        Some(self.chores.upgrade()?.probe())
    }
}

pub fn workers() -> std::io::Result<Runtime> {
    pillarbox_net::runtime_builder()
        .thread_name("connections")
        .max_blocking_threads(PASSWORD_THREADS)
        .thread_keep_alive(Duration::from_secs(1))
        .build()
}

/// Adds what the config and a first start ask for.
fn complete(services: &Services, plan: &Plan<'_>, StoredShard { shard, stores }: &StoredShard) -> Result<()> {
    let (config, now, topology) = (&services.config.latest(), services.clock.now(), shard.topology());
    let is_new = topology.vhosts().next().is_none() && topology.users().next().is_none() && topology.site().is_none();
    let has_made_admin = first_start::has_made_admin(&topology);
    drop(topology);
    services
        .certificates
        .adopt(|| deleted_users::record_missing(shard, &config.data().tls_dir(), has_made_admin, now))?;
    if is_new {
        first_start::create_default_vhost(shard, now)?;
    }
    definitions::apply_changes(shard, plan.file, plan.member.unwrap_or_default(), now);
    if let Some(definitions) = plan.definitions {
        definitions::apply(shard, definitions, now)?;
    }
    match plan.first_user {
        FirstUser::Guest => first_start::create_guest(shard, now)?,
        FirstUser::Admin if config.tls.server.is_none() => first_start::create_admin(shard, &config.data(), now)?,
        FirstUser::Admin | FirstUser::Nobody => {}
    }
    shard.edit(now, |draft| {
        draft.name_site(shard.random_name(""));
        Ok(())
    })?;
    Ok(stores.wait_synced(stores.newest_ticket())?)
}

fn close(services: &Services, stored: &StoredShard) -> Result<()> {
    let (ticket, began) = (stored.stop(services.clock.now(), &ThisMachine), Instant::now());
    while stored.shard.poll_synced(ticket, std::task::Waker::noop()).is_pending() && began.elapsed() < CLOSING_TIME {
        std::thread::sleep(Duration::from_millis(1));
    }
    stored.close()
}
