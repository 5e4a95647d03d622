//! What lasts as long as the process, whatever its role.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use pillarbox_auth::Offload;
use pillarbox_core::{Server, ServerSetup, Timestamp};
use pillarbox_host::{Clock, wall_time};
use pillarbox_pki::Certificates;
use tokio::runtime::Handle;

use crate::config::Config;
use crate::protocols::protocols;

#[derive(Clone)]
pub struct Services {
    /// As at the start. [`Config::latest`] follows a reload.
    pub config: Config,
    pub clock: Clock,
    pub server: Arc<Server>,
    pub certificates: Arc<Certificates>,
    pub started: Instant,
    /// The date of that.
    pub started_on: Timestamp,
}

impl Services {
    /// It may write certificates, so take the journal's lock first.
    pub fn new(config: Config, runtime: &Handle) -> Result<Self> {
        let server = Server::new(ServerSetup {
            limits: config.limits.clone(),
            codecs: protocols(Arc::default()).codecs(),
            offload: Box::new(BlockingPool(runtime.clone())),
            seed: rand::random(),
        });
        let certificates = Certificates::open(&config.tls, config.data().tls_dir(), server.clone())?;
        Ok(Self {
            config,
            clock: Clock::start(),
            server,
            certificates,
            started: Instant::now(),
            started_on: wall_time(),
        })
    }
}

struct BlockingPool(Handle);

impl Offload for BlockingPool {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        self.0.spawn_blocking(|| {
            pillarbox_net::lower_priority();
            job();
            // Or the check's memory would stay resident.
            mimalloc::collect(true);
        });
    }
}
