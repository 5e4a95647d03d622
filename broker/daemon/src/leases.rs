//! The task that ends HTTP clients' leases, which no connection is left to do.

use std::sync::Arc;

use pillarbox_core::Timestamp;
use pillarbox_host::{Clock, Wakeup};
use pillarbox_http::HttpService;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

/// Leases hold sessions of the leading shard, so keep one for as long as that leads. Dropping it, after the last
/// connection has gone, returns all that is leased.
pub struct LeaseTimer {
    http: Arc<HttpService>,
    clock: Clock,
    task: JoinHandle<()>,
}

impl LeaseTimer {
    pub fn start(runtime: &Handle, http: Arc<HttpService>, clock: Clock) -> Self {
        Self { task: runtime.spawn(expire(http.clone(), clock.clone())), http, clock }
    }
}

impl Drop for LeaseTimer {
    fn drop(&mut self) {
        self.task.abort();
        self.http.leases.end_all(self.clock.now());
    }
}

async fn expire(http: Arc<HttpService>, clock: Clock) {
    let wakeup = Arc::new(Wakeup::default());
    loop {
        match http.leases.expire(clock.now(), &wakeup.waker()) {
            Timestamp::NEVER => wakeup.wait().await,
            next => _ = tokio::time::timeout_at(clock.instant(next), wakeup.wait()).await,
        }
    }
}
