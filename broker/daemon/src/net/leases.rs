//! The task that ends HTTP clients' leases, which no connection is left to do.

use std::sync::Arc;

use pillarbox_core::Timestamp;
use pillarbox_host::Wakeup;

use crate::node::Node;

/// However the node's tasks end, what is leased goes back.
struct Keeper(Arc<Node>);

impl Drop for Keeper {
    fn drop(&mut self) {
        self.0.site.leases.end_all(self.0.clock.now());
    }
}

pub async fn keep_leases(node: Arc<Node>) {
    let (keeper, wakeup) = (Keeper(node), Arc::new(Wakeup::default()));
    let Keeper(node) = &keeper;
    loop {
        match node.site.leases.expire(node.clock.now(), &wakeup.waker()) {
            Timestamp::NEVER => wakeup.wait().await,
            next => _ = tokio::time::timeout_at(node.clock.instant(next), wakeup.wait()).await,
        }
    }
}
