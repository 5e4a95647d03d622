//! What a shard has for as long as it leads: open ports, links, HTTP leases and the chores.

use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pillarbox_links::Links;
use pillarbox_persistence::{Candidate, StoredShard, ThisMachine};
use pillarbox_store::StallWatch;
use tokio::task::JoinSet;

use crate::chores::Chores;
use crate::services::Services;
use crate::startup::Startup;
use crate::{leases, timekeeper};

/// How long clients get to answer the broker's goodbye, when nobody waits to take over.
pub const GOODBYE_TIME: Duration = Duration::from_secs(2);
/// How long an active that stops waits for the cluster to take its last changes.
const CLOSING_TIME: Duration = Duration::from_secs(1);

/// Starting and stopping block, so do neither in an async task.
pub struct Leader {
    pub stored: StoredShard,
    pub links: Arc<Links>,
    pub chores: Chores,
    services: Arc<Services>,
    timers: JoinSet<()>,
}

impl Leader {
    /// Promotes the shard, and opens the ports. `watch` times the scratch store.
    pub fn start(
        services: &Arc<Services>,
        startup: &Startup<'_>,
        candidate: Candidate,
        watch: StallWatch,
    ) -> Result<Self> {
        let (Services { server, clock, runtime, .. }, config) = (&**services, services.config.latest());
        let scratch = config.data().open_scratch(watch)?;
        clock.set(candidate.time(&ThisMachine));
        let stored = candidate.promote(server, scratch, clock.now(), &ThisMachine)?;
        let start_chores =
            |()| Chores::start(services.clone(), stored.shard.clone()).context("cannot start the threads");
        let chores = startup.apply(services, &stored).and_then(start_chores);
        let mut leader = Self {
            // A start that fails must not cost the messages their record of never having been delivered.
            chores: chores.inspect_err(|_| _ = close(services, &stored))?,
            links: Links::new(server.clone(), clock.clone(), config.push.clone()),
            timers: JoinSet::new(),
            services: services.clone(),
            stored,
        };
        leader.timers.spawn_on(leases::expire(services.clone()), runtime);
        leader.timers.spawn_on(timekeeper::run(services.clone(), leader.stored.clone()), runtime);
        runtime.block_on(async { leader.links.start() });
        match services.ports.start(runtime, &config.listeners, config.max_connections) {
            Ok(()) => Ok(leader),
            Err(error) => leader.stop("the broker cannot start", Duration::ZERO).and(Err(error)),
        }
    }

    /// Tells clients why and gives them a moment to answer. Then it ends every task, and closes the stores.
    pub fn stop(self, reason: &str, goodbye_time: Duration) -> Result<()> {
        let Self { stored, links, services, chores, mut timers } = self;
        stored.shard.begin_stopping();
        services.ports.stop();
        services.server.close_connections(reason);
        services.ports.wait_for_clients(goodbye_time);
        services.ports.disconnect_all();
        services.runtime.block_on(async { (links.stop().await, timers.shutdown().await) });
        // Leases hold sessions of this shard.
        services.http.leases.end_all(services.clock.now());
        drop(chores);
        close(&services, &stored)
    }
}

fn close(services: &Services, stored: &StoredShard) -> Result<()> {
    let (ticket, began) = (stored.stop(services.clock.now(), &ThisMachine), Instant::now());
    while stored.shard.poll_synced(ticket, Waker::noop()).is_pending() && began.elapsed() < CLOSING_TIME {
        std::thread::sleep(Duration::from_millis(1));
    }
    stored.close()
}
