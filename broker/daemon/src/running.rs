//! A node's life: its broker, listeners and background tasks start together and stop together.
//!
//! Nothing here belongs to the process. A member of a group runs one node for each term in which it leads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pillarbox_amqp10::Amqp10Codec;
use pillarbox_amqp091::Amqp091Codec;
use pillarbox_auth::Offload;
use pillarbox_core::{Server, ServerSetup};
use pillarbox_host::wall_time;
use pillarbox_pki::{Certificates, deleted_users};
use pillarbox_store::Recovered;
use tokio::runtime::{Handle, Runtime};
use tracing::info;

use crate::chores::Chores;
use crate::config::Config;
use crate::definitions::{self, Definitions, DefinitionsFile};
use crate::node::Node;
use crate::storage::Stores;
use crate::{first_start, net};

/// How long clients get to answer the broker's goodbye.
const GOODBYE_TIME: Duration = Duration::from_secs(2);
/// A check takes 19 MiB and a core, so a flood of logins must wait its turn.
const PASSWORD_THREADS: usize = 2;

/// What a node is started from.
pub struct Plan<'a> {
    pub config: &'a Config,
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
    node: Arc<Node>,
    chores: Arc<Chores>,
    /// The node's own, so that no task, whoever spawned it, can outlive the node.
    workers: Runtime,
}

impl Running {
    /// Brings back what is stored, adds what the config asks for, and opens the ports.
    pub fn start(plan: &Plan<'_>, stores: Stores, recovered: Recovered) -> Result<Self> {
        let workers = workers().context("cannot start the threads")?;
        let node = open(plan, Arc::new(stores), recovered, workers.handle())?;
        let chores = Arc::new(Chores::start(node.clone()).context("cannot start the threads")?);
        let mut running = Self { node, chores, workers };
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
        let began = Instant::now();
        while self.node.ports.open_sockets() > 0 && began.elapsed() < goodbye_time {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.halt()
    }

    /// Disconnects whoever is left, ends every task, and closes the stores.
    pub fn halt(self) -> Result<()> {
        let Self { node, chores, workers, .. } = self;
        node.set_serving(false);
        node.shard.begin_stopping();
        drop(workers);
        drop(chores);
        node.shard.stop(node.clock.now());
        node.stores.record_time();
        Ok(node.stores.close()?)
    }

    /// Whatever is spawned here, or by a task that was, ends with the node.
    fn start_tasks(&mut self) -> Result<()> {
        let (node, _inside) = (&self.node, self.workers.enter());
        node.set_serving(true);
        tokio::spawn(net::keep_leases(node.clone()));
        tokio::spawn(crate::timekeeper::run(node.clone()));
        node.links.start();
        node.ports.start(node)?;
        Ok(())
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

fn workers() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_name("connections")
        .event_interval(net::EVENT_INTERVAL)
        .global_queue_interval(net::GLOBAL_QUEUE_INTERVAL)
        .max_blocking_threads(PASSWORD_THREADS)
        .thread_keep_alive(Duration::from_secs(1))
        .build()
}

fn open(plan: &Plan<'_>, stores: Arc<Stores>, recovered: Recovered, workers: &Handle) -> Result<Arc<Node>> {
    let (config, is_new) = (&plan.config.latest(), recovered.definitions.is_empty());
    if !recovered.clean {
        info!("the last run did not stop cleanly: stored messages will be marked as redelivered");
    }
    let setup = ServerSetup {
        limits: config.limits.clone(),
        codecs: vec![&Amqp091Codec, &Amqp10Codec],
        offload: Box::new(BlockingPool(workers.clone())),
        seed: rand::random(),
    };
    let (clock, server, clean_stop) = (stores.clock.clone(), Server::new(setup), recovered.clean);
    let shard = server.new_shard(stores.clone());
    crate::storage::restore(&shard, recovered, clock.now()).context("cannot use the stored definitions")?;
    shard.promote(clean_stop, clock.now())?;
    server.set_shard(shard.clone());
    shard.calendar().set(clock.now(), wall_time());
    stores.record_time();

    let complete = || {
        let has_made_admin = first_start::has_made_admin(&shard.topology());
        deleted_users::record_missing(&shard, &config.tls_dir(), has_made_admin, clock.now())?;
        let certificates = Certificates::open(&config.tls, config.tls_dir(), server.clone())?;
        if is_new {
            first_start::create_default_vhost(&shard, clock.now())?;
        }
        definitions::apply_changes(&shard, plan.file, plan.member.unwrap_or_default(), clock.now());
        if let Some(definitions) = plan.definitions {
            definitions::apply(&shard, definitions, clock.now())?;
        }
        match plan.first_user {
            FirstUser::Guest => first_start::create_guest(&shard, clock.now())?,
            FirstUser::Admin if config.tls.server.is_none() => first_start::create_admin(&shard, config, clock.now())?,
            FirstUser::Admin | FirstUser::Nobody => {}
        }
        shard.edit(clock.now(), |draft| {
            draft.name_site(shard.random_name(""));
            Ok(())
        })?;
        stores.wait_synced(stores.newest_ticket())?;
        anyhow::Ok(certificates)
    };
    // A start that fails must not cost the messages their record of never having been delivered.
    let certificates = complete().inspect_err(|_| {
        shard.stop(clock.now());
        let _ = stores.close();
    })?;
    Ok(Arc::new(Node::new(config.clone(), clock, stores, server, certificates)))
}

struct BlockingPool(Handle);

impl Offload for BlockingPool {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        self.0.spawn_blocking(|| {
            net::give_way();
            job();
            // Or the check's memory would stay resident.
            mimalloc::collect(true);
        });
    }
}
