//! Starting the broker, and stopping it in order.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use pillarbox_amqp091::Amqp091Codec;
use pillarbox_core::{Broker, Host, Offload};
use pillarbox_store::Error as StoreError;
use sd_notify::NotifyState;
use tokio::runtime::{Handle, Runtime};
use tracing::info;

use crate::chores::Chores;
use crate::clock::Clock;
use crate::config::Config;
use crate::definitions::{self, Definitions};
use crate::node::Node;
use crate::storage::Stores;
use crate::supervisor::{Signals, notify, supervise};
use crate::tls::Identity;
use crate::{control, files, first_start, net};

/// How long clients get to answer the broker's goodbye.
const GOODBYE_TIME: Duration = Duration::from_secs(2);
/// A check takes 19 MiB and a core, so a flood of logins must wait its turn.
const PASSWORD_THREADS: usize = 2;

/// A config whose files have all been read once.
pub struct Checked {
    config: Config,
    definitions: Option<Definitions>,
}

/// Which user a new broker makes.
#[derive(Clone, Copy, PartialEq)]
pub enum FirstUser {
    /// With a random password, if the broker also makes its own certificates.
    Admin,
    /// With the password `guest`.
    Guest,
}

impl Checked {
    /// Changes nothing, so it is safe beside a running broker.
    pub fn new(config: Config) -> Result<Self> {
        Identity::check(&config)?;
        let definitions = config.definitions.as_deref().map(definitions::load).transpose()?;
        Ok(Self { config, definitions })
    }
}

/// Runs a broker until SIGTERM or SIGINT. `ready` is called once clients can connect.
pub fn serve(checked: Checked, first_user: FirstUser, ready: impl FnOnce(&Node)) -> Result<()> {
    let socket_limit = net::socket_limit(checked.config.max_connections);
    let runtime = runtime().context("cannot start the threads")?;
    let mut signals = runtime.block_on(async { Signals::catch() }).context("cannot catch signals")?;
    let node = open(checked, first_user, runtime.handle())?;
    mimalloc::collect(true);
    let chores = Chores::start(node.clone()).context("cannot start the threads")?;

    let served = control::start(node.clone()).and_then(|()| {
        let served = runtime.block_on(async {
            node.set_serving(true);
            let ports = node.listeners.iter().map(|listener| net::listen(&node, listener, socket_limit));
            let ports = ports.collect::<Result<Vec<_>>>()?;
            info!("Pillarbox {} is ready", env!("CARGO_PKG_VERSION"));
            ready(&node);
            supervise(&node, &chores, &mut signals).await;
            ports.iter().for_each(|port| port.abort());
            say_goodbye(&node).await;
            Ok(())
        });
        // The next start replaces a socket that is left.
        let _ = std::fs::remove_file(&node.config.control_socket);
        served
    });

    node.set_serving(false);
    // This disconnects whoever is left.
    drop(runtime);
    drop(chores);
    node.broker.stop(node.clock.now());
    served.and(node.stores.close().map_err(Into::into)).inspect(|()| info!("stopped"))
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_name("connections")
        .max_blocking_threads(PASSWORD_THREADS)
        .thread_keep_alive(Duration::from_secs(1))
        .build()
}

/// Brings back what is stored, and adds what the config asks for.
fn open(Checked { config, definitions }: Checked, first_user: FirstUser, runtime: &Handle) -> Result<Arc<Node>> {
    notify(&[NotifyState::Status("Reading the journal")]);
    files::create_dir(&config.data_dir)?;
    let (stores, recovered) = Stores::open(&config).map_err(|error| match error {
        StoreError::Damaged(_) => anyhow!("{error}. `pillarbox store salvage` can copy what is intact"),
        StoreError::Locked(_) => anyhow!("{error}: is another broker running on this data directory?"),
        other => other.into(),
    })?;
    let (stores, is_new) = (Arc::new(stores), recovered.definitions.is_empty());
    if !recovered.clean_stop {
        info!("the last run did not stop cleanly: stored messages will be marked as redelivered");
    }
    let host = Host {
        limits: config.limits.clone(),
        storage: stores.clone(),
        codecs: vec![&Amqp091Codec],
        offload: Box::new(BlockingPool(runtime.clone())),
        seed: rand::random(),
    };
    let clock = Clock::start();
    let broker = Broker::new(host, recovered, clock.now()).context("cannot use the stored definitions")?;

    let complete = || {
        let identity = Identity::prepare(&config)?;
        if is_new {
            first_start::create_default_vhost(&broker, clock.now())?;
        }
        if let Some((definitions, path)) = definitions.as_ref().zip(config.definitions.as_ref()) {
            let applied = definitions::apply(&broker, definitions, clock.now());
            applied.with_context(|| format!("cannot apply {}", path.display()))?;
        }
        match first_user {
            FirstUser::Guest => first_start::create_guest(&broker, clock.now())?,
            FirstUser::Admin if config.tls.server.is_none() => {
                first_start::create_admin(&broker, &config, clock.now())?
            }
            FirstUser::Admin => {}
        }
        stores.wait_synced(stores.newest_ticket())?;
        anyhow::Ok(identity)
    };
    // A start that fails must not cost the messages their record of never having been delivered.
    let identity = complete().inspect_err(|_| {
        broker.stop(clock.now());
        let _ = stores.close();
    })?;
    Ok(Arc::new(Node::new(config, clock, stores, broker, identity)))
}

async fn say_goodbye(node: &Node) {
    info!("stopping");
    notify(&[NotifyState::Stopping, NotifyState::Status("Stopping")]);
    node.set_serving(false);
    node.broker.close_connections(net::SHUTDOWN_REASON);
    let began = Instant::now();
    while node.open_sockets() > 0 && began.elapsed() < GOODBYE_TIME {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

struct BlockingPool(Handle);

impl Offload for BlockingPool {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        self.0.spawn_blocking(|| {
            job();
            // Or the check's memory would stay resident.
            mimalloc::collect(true);
        });
    }
}
