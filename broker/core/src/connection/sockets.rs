//! The counts of sockets by address, and of those that have not logged in.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use pillarbox_message::{Error, refusal};

use crate::limits::Limits;

#[derive(Default)]
pub(crate) struct Sockets(Arc<Mutex<SocketCounts>>);

#[derive(Default)]
struct SocketCounts {
    by_address: HashMap<IpAddr, Count>,
    pending: usize,
}

#[derive(Clone, Copy, Default)]
struct Count {
    open: usize,
    pending: usize,
}

/// A socket is counted from its accept until this is dropped.
pub struct Admission {
    sockets: Arc<Mutex<SocketCounts>>,
    address: IpAddr,
    pending: AtomicBool,
}

impl Sockets {
    pub fn admit(&self, address: IpAddr, limits: &Limits) -> Result<Arc<Admission>, Error> {
        let mut sockets = self.0.lock();
        let own = sockets.by_address.get(&address).copied().unwrap_or_default();
        if own.open >= limits.connections_per_address {
            let limit = limits.connections_per_address;
            return Err(refusal!(LimitReached, "the limit of {limit} connections from {address} has been reached"));
        }
        // One address gets half, so that it cannot keep the others from logging in.
        let (limit, share) = (limits.pending_connections, limits.pending_connections.div_ceil(2));
        if own.pending >= share {
            let what = format_args!("connections from {address} that have not logged in");
            return Err(refusal!(LimitReached, "the limit of {share} {what} has been reached"));
        }
        if sockets.pending >= limit {
            let what = "connections that have not logged in";
            return Err(refusal!(LimitReached, "the limit of {limit} {what} has been reached"));
        }
        sockets.by_address.insert(address, Count { open: own.open + 1, pending: own.pending + 1 });
        sockets.pending += 1;
        Ok(Arc::new(Admission { sockets: self.0.clone(), address, pending: AtomicBool::new(true) }))
    }
}

impl Admission {
    pub(crate) fn is_pending(&self) -> bool {
        self.pending.load(Relaxed)
    }

    pub(crate) fn logged_in(&self) {
        if self.pending.swap(false, Relaxed) {
            let mut sockets = self.sockets.lock();
            sockets.pending -= 1;
            sockets.by_address.entry(self.address).and_modify(|count| count.pending -= 1);
        }
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.logged_in();
        let by_address = &mut self.sockets.lock().by_address;
        let count = by_address.get_mut(&self.address).expect("an admitted socket is counted");
        count.open -= 1;
        if count.open == 0 {
            by_address.remove(&self.address);
        }
    }
}
