//! A running broker, with all that the daemon keeps around it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use pillarbox_core::{Endpoint, Role, Server, Shard, Timestamp};
use pillarbox_host::Clock;
use pillarbox_http::Site;
use pillarbox_links::Links;
use pillarbox_persistence::{StoredShard, Stores};
use pillarbox_pki::Certificates;
use pillarbox_store::{Stall, StallWatch};

use crate::config::{Config, ListenerConfig};
use crate::net::Ports;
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
    pub(crate) heavy_line: crate::net::HeavyLine,
    pub certificates: Arc<Certificates>,
    pub started: std::time::Instant,
    /// The date of that.
    pub started_on: Timestamp,
    pub(crate) threads: StallWatch,
    pub site: Arc<Site>,
    pub(crate) links: Arc<Links>,
    serving: AtomicBool,
}

pub struct Listener {
    pub config: ListenerConfig,
    pub endpoint: Arc<Endpoint>,
    /// Open sockets, also those that are still in their handshake.
    pub connections: AtomicU64,
    pub accepted: AtomicU64,
    /// Closed before a protocol took them: over the limit, or with a bad or late handshake.
    pub refused: AtomicU64,
}

impl Node {
    pub(crate) fn new(services: &Services, StoredShard { shard, stores }: StoredShard) -> Self {
        let Services { config, clock, server, certificates, started, started_on } = services.clone();
        let (started, started_on) = if shard.is_leading() {
            (std::time::Instant::now(), pillarbox_host::wall_time())
        } else {
            (started, started_on)
        };
        let (ports, heavy_line, serving) = Default::default();
        let site = Arc::new(Site::new(config.http.origins.clone()));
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
            site,
            ports,
            heavy_line,
            certificates,
            serving,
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

impl Listener {
    pub(crate) fn new(config: &ListenerConfig, all: &[ListenerConfig]) -> Self {
        // Best is the opposite role with the same kind of transport.
        let others = all.iter().filter(|other| other.role != config.role && other.sctp == config.sctp);
        let other = others.min_by_key(|other| (other.tls != config.tls, other.role == Role::Both));
        let endpoint = Endpoint {
            role: config.role,
            declare: config.declare,
            text_user: config.text_user.as_deref().map(Into::into),
            port: config.address.port(),
            other_port: other.map(|other| other.address.port()),
        };
        let [connections, accepted, refused] = Default::default();
        Self { config: config.clone(), endpoint: Arc::new(endpoint), connections, accepted, refused }
    }
}
