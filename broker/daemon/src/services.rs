//! What lasts as long as the process, whatever its role.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use pillarbox_auth::Offload;
use pillarbox_core::{Server, ServerSetup};
use pillarbox_host::Clock;
use pillarbox_http::HttpService;
use pillarbox_net::{Ports, PortsSetup};
use pillarbox_pki::Certificates;
use pillarbox_store::StallWatch;
use tokio::runtime::{Handle, Runtime};

use crate::config::Config;
use crate::protocols::protocols;

/// A thread that has been at one step for this long is stuck.
pub const THREAD_PATIENCE: Duration = Duration::from_secs(20);
/// A check takes 19 MiB and a core, so a flood of logins must wait its turn.
const PASSWORD_THREADS: usize = 2;
/// For this long after the ports open, password checks give way to nothing: no message flows until clients are in.
const FIRST_LOGINS: Duration = Duration::from_secs(1);

pub struct Services {
    /// As at the start. [`Config::latest`] follows a reload.
    pub config: Config,
    pub runtime: Handle,
    pub clock: Clock,
    pub server: Arc<Server>,
    pub certificates: Arc<Certificates>,
    pub http: Arc<HttpService>,
    /// They are open while a shard leads.
    pub ports: Ports,
    pub threads: StallWatch,
    logins_urgent_until: Arc<Mutex<Instant>>,
}

impl Services {
    /// It may write certificates, so take the journal's lock first.
    pub fn new(config: Config, runtime: &Runtime) -> Result<Arc<Self>> {
        let (runtime, clock, origins) = (runtime.handle().clone(), Clock::start(), config.origins.clone());
        let http = Arc::new(HttpService::new(origins.clone()));
        let protocols = protocols(http.clone());
        let logins_urgent_until = Arc::new(Mutex::new(Instant::now()));
        let server = Server::new(ServerSetup {
            limits: config.limits.clone(),
            codecs: protocols.codecs(),
            offload: Box::new(BlockingPool { runtime: runtime.clone(), urgent_until: logins_urgent_until.clone() }),
            seed: rand::random(),
        });
        let certificates = Certificates::open(&config.tls, config.data().tls_dir(), server.clone())?;
        let ports = Ports::new(PortsSetup {
            server: server.clone(),
            clock: clock.clone(),
            certificates: certificates.clone(),
            protocols,
            origins,
        });
        let threads = StallWatch::default();
        Ok(Arc::new(Self { config, runtime, clock, server, certificates, http, ports, threads, logins_urgent_until }))
    }

    pub fn hurry_first_logins(&self) {
        *self.logins_urgent_until.lock() = Instant::now() + FIRST_LOGINS;
    }
}

/// The threads that serve clients. Do not drop it inside another runtime.
pub fn runtime() -> Result<Runtime> {
    pillarbox_net::runtime_builder()
        .thread_name("connections")
        .max_blocking_threads(PASSWORD_THREADS)
        .thread_keep_alive(Duration::from_secs(1))
        .build()
        .context("cannot start the threads")
}

struct BlockingPool {
    runtime: Handle,
    urgent_until: Arc<Mutex<Instant>>,
}

impl Offload for BlockingPool {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        let urgent_until = *self.urgent_until.lock();
        self.runtime.spawn_blocking(move || {
            if Instant::now() >= urgent_until {
                pillarbox_net::lower_priority();
            }
            job();
            // Or the check's memory would stay resident.
            mimalloc::collect(true);
        });
    }
}
