//! Which versions of the format a store may begin to use. An older release must be able to open it while it may return.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::FORMAT_VERSION;
use crate::options::Options;
use crate::segment::Segment;

pub(crate) struct Formats {
    in_use: AtomicU32,
    accepted: AtomicU32,
    /// The newest that every other copy of the journal accepts.
    of_others: AtomicU32,
}

impl Formats {
    pub fn new(options: &Options, catalog: &[Arc<Segment>]) -> Self {
        let formats = Self { in_use: 1.into(), accepted: 1.into(), of_others: FORMAT_VERSION.into() };
        formats.review(options, catalog);
        formats
    }

    pub fn review(&self, options: &Options, catalog: &[Arc<Segment>]) {
        let newest = catalog.iter().map(|segment| segment.header.version).max().unwrap_or(1);
        let in_use = self.in_use.fetch_max(newest, Relaxed).max(newest);
        let is_kept = options.keep_format.as_ref().is_some_and(|marker| marker.exists());
        self.accepted.store(if is_kept { in_use } else { FORMAT_VERSION }, Relaxed);
    }

    /// The newest that this copy may hold.
    pub fn accepted(&self) -> u32 {
        self.accepted.load(Relaxed)
    }

    pub fn set_of_others(&self, version: u32) {
        self.of_others.store(version, Relaxed);
    }

    /// The newest that it may write by itself.
    pub fn writable(&self) -> u32 {
        self.accepted().min(self.of_others.load(Relaxed)).max(self.in_use.load(Relaxed))
    }
}
