//! The snapshot that everyone sees, and the two ways to change it.
//!
//! Changing a copy disturbs nobody, but it copies a path through each map: some hundreds of reference counts, which
//! in a large map are mostly cache misses. So a short change is made in place if nobody holds the snapshot.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::{RwLock, RwLockWriteGuard};

use super::Topology;

#[derive(Default)]
pub(crate) struct Published {
    /// Only the journal's lock may be taken while this is held.
    current: RwLock<Arc<Topology>>,
    /// That of `current`, so that a reader with nothing new to see takes no lock.
    version: AtomicU64,
}

/// What a draft changes.
pub(super) enum Edition<'a> {
    /// Shares all that is unchanged with the published snapshot, and is that snapshot until the first change.
    Copy(Arc<Topology>),
    /// Whoever wants a new snapshot waits. What older snapshots share is still copied before it is changed.
    InPlace(RwLockWriteGuard<'a, Arc<Topology>>),
}

impl Published {
    pub fn load(&self) -> Arc<Topology> {
        self.current.read().clone()
    }

    #[inline]
    pub fn is_current(&self, snapshot: &Topology) -> bool {
        snapshot.version == self.version.load(Acquire)
    }

    /// Does nothing if the edition has been changed already, or if anyone else holds its snapshot.
    pub(super) fn take_over<'a>(&'a self, edition: &mut Edition<'a>) {
        let Edition::Copy(own) = edition else { return };
        let current = self.current.write();
        if Arc::ptr_eq(own, &current) && Arc::strong_count(own) == 2 {
            *edition = Edition::InPlace(current);
        }
    }

    pub(super) fn publish(&self, mut edition: Edition<'_>) -> Arc<Topology> {
        edition.make_mut().version += 1;
        // Freeing the old snapshot may take long, so that comes after the lock is released.
        let (current, _old) = match edition {
            Edition::InPlace(current) => (current, None),
            Edition::Copy(new) => {
                let mut current = self.current.write();
                let old = std::mem::replace(&mut *current, new);
                (current, Some(old))
            }
        };
        let new = current.clone();
        self.version.store(new.version, Release);
        // A client that sends change after change must not keep the readers out.
        RwLockWriteGuard::unlock_fair(current);
        new
    }
}

impl Edition<'_> {
    /// Ends an edition that has not been changed.
    pub fn finish(self) -> Arc<Topology> {
        Arc::clone(&self)
    }

    pub fn make_mut(&mut self) -> &mut Topology {
        match self {
            Self::Copy(topology) => Arc::make_mut(topology),
            Self::InPlace(topology) => Arc::make_mut(topology),
        }
    }
}

impl Deref for Edition<'_> {
    type Target = Arc<Topology>;

    fn deref(&self) -> &Arc<Topology> {
        match self {
            Self::Copy(topology) => topology,
            Self::InPlace(topology) => topology,
        }
    }
}
