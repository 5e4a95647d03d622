//! Keeps the broker's dates in step with the machine's clock, and its own time in the journal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pillarbox_host::wall_time;
use pillarbox_persistence::{StoredShard, ThisMachine};

use crate::services::{Services, THREAD_PATIENCE};

const PERIOD: Duration = Duration::from_secs(1);
/// A power cut makes the broker's time lose at most this, beside the time with no power.
const RECORD_PERIOD: Duration = Duration::from_secs(60);

pub async fn run(services: Arc<Services>, stored: StoredShard) {
    let mut recorded = Instant::now();
    loop {
        // It runs among the connections, so it is late whenever they are.
        let turn = services.threads.begin("a turn of the threads that serve clients", THREAD_PATIENCE);
        tokio::time::sleep(PERIOD).await;
        drop(turn);
        services.server.calendar().set(services.clock.now(), wall_time());
        // An empty store has nothing that ages, and a full disk nothing to spare.
        let journal = &stored.stores.journal;
        if recorded.elapsed() >= RECORD_PERIOD && journal.stats().live_messages > 0 && !journal.pressure().disk_low {
            stored.record_time(services.clock.now(), &ThisMachine);
            recorded = Instant::now();
        }
    }
}
