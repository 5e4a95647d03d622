//! The task that ends HTTP clients' leases, which no connection is left to do.

use std::sync::Arc;

use pillarbox_core::Timestamp;
use pillarbox_host::Wakeup;

use crate::services::Services;

pub async fn expire(services: Arc<Services>) {
    let (Services { http, clock, .. }, wakeup) = (&*services, Arc::new(Wakeup::default()));
    loop {
        match http.leases.expire(clock.now(), &wakeup.waker()) {
            Timestamp::NEVER => wakeup.wait().await,
            next => _ = tokio::time::timeout_at(clock.instant(next), wakeup.wait()).await,
        }
    }
}
