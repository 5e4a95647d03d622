//! How many requests are at work. Each takes a thread, and a connection to the broker.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

const READS: usize = 8;
const CHANGES: usize = 16;

/// Changes wait apart, so that reading never waits for an upload or a disk.
pub struct RequestLimits {
    reading: Semaphore,
    changing: Semaphore,
    /// A user gets half of the changes, so that one who uploads slowly cannot keep out the others.
    shares: Mutex<HashMap<String, Weak<Semaphore>>>,
}

pub struct RequestPermit<'a> {
    _of_all: Option<SemaphorePermit<'a>>,
    _of_the_users: Option<OwnedSemaphorePermit>,
}

impl Default for RequestLimits {
    fn default() -> Self {
        Self { reading: Semaphore::new(READS), changing: Semaphore::new(CHANGES), shares: Mutex::default() }
    }
}

impl RequestLimits {
    pub async fn to_read(&self) -> RequestPermit<'_> {
        RequestPermit { _of_all: self.reading.acquire().await.ok(), _of_the_users: None }
    }

    pub async fn to_change(&self, user: &str) -> RequestPermit<'_> {
        let own = self.share_of(user).acquire_owned().await.ok();
        RequestPermit { _of_all: self.changing.acquire().await.ok(), _of_the_users: own }
    }

    fn share_of(&self, user: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        shares.retain(|_, share| share.strong_count() > 0);
        shares.get(user).and_then(Weak::upgrade).unwrap_or_else(|| {
            let share = Arc::new(Semaphore::new(CHANGES / 2));
            shares.insert(user.into(), Arc::downgrade(&share));
            share
        })
    }
}
