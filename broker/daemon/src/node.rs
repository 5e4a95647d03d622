//! A running broker, with all that the daemon keeps around it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pillarbox_core::{Server, Shard, Timestamp};
use pillarbox_host::Clock;
use pillarbox_http::HttpService;
use pillarbox_links::Links;
use pillarbox_net::{Ports, PortsSetup};
use pillarbox_persistence::{StoredShard, Stores};
use pillarbox_pki::Certificates;
use pillarbox_store::{Stall, StallWatch};

use crate::config::Config;
use crate::protocols::protocols;
use crate::services::Services;

/// A thread that has been at one step for this long is stuck.
pub(crate) const THREAD_PATIENCE: Duration = Duration::from_secs(20);

pub struct Node {
    pub server: Arc<Server>,
    pub shard: Arc<Shard>,
    pub clock: Clock,
    pub stores: Arc<Stores>,
    /// As at the start. [`Config::latest`] and [`Broker::limits`] follow a reload.
    pub config: Config,
    pub ports: Ports,
    pub certificates: Arc<Certificates>,
    pub started: std::time::Instant,
    /// The date of that.
    pub started_on: Timestamp,
    pub(crate) threads: StallWatch,
    pub http: Arc<HttpService>,
    pub(crate) links: Arc<Links>,
    serving: AtomicBool,
}

impl Node {
    pub(crate) fn new(services: &Services, StoredShard { shard, stores }: StoredShard) -> Self {
        let Services { config, clock, server, certificates, started, started_on } = services.clone();
        let (started, started_on) = if shard.is_leading() {
            (std::time::Instant::now(), pillarbox_host::wall_time())
        } else {
            (started, started_on)
        };
        let origins = config.http.origins.clone();
        let http = Arc::new(HttpService::new(origins.clone()));
        let ports = Ports::new(PortsSetup {
            server: server.clone(),
            clock: clock.clone(),
            certificates: certificates.clone(),
            protocols: protocols(http.clone()),
            origins,
        });
        let links = Links::new(server.clone(), clock.clone(), config.http.push.clone());
        Self {
            server,
            shard,
            links,
            started,
            started_on,
            threads: StallWatch::default(),
            clock,
            stores,
            config,
            http,
            ports,
            certificates,
            serving: AtomicBool::new(false),
        }
    }

    pub(crate) fn stored(&self) -> StoredShard {
        StoredShard { shard: self.shard.clone(), stores: self.stores.clone() }
    }

    /// What keeps it from working, if anything hangs. The disk comes first, as it holds up the threads.
    pub fn stall(&self) -> Option<Stall> {
        self.stores.stall().or_else(|| self.threads.stall())
    }

    /// False while starting or stopping.
    pub fn is_serving(&self) -> bool {
        self.serving.load(SeqCst)
    }

    pub(crate) fn set_serving(&self, serving: bool) {
        self.serving.store(serving, SeqCst);
    }
}
