//! Reading everything from the disk now and then, so that damage is found while another member still has a copy.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::checkpoint::{self, CHECKPOINT};
use crate::disk::{CHECKPOINT_COPY, Forgiving};
use crate::error::Error;
use crate::segment::Segment;
use crate::shared::Shared;
use crate::stats::ScrubProgress;

const BYTES_PER_SECOND: f64 = (16 << 20) as f64;
/// Between passes it rests this many times as long as one takes, but no longer than a day.
const REST_FACTOR: f64 = 100.0;
const LONGEST_REST: Duration = Duration::from_secs(86_400);
/// Whether every file is there costs little to find out.
const LISTING_PERIOD: Duration = Duration::from_secs(2);
/// One turn checks small segments up to about this much.
const BYTES_PER_TURN: u64 = 8 << 20;

#[derive(Default)]
pub(crate) struct Scrubber {
    /// What this pass has yet to check, last first.
    left: Vec<Weak<Segment>>,
    next_turn: Option<Instant>,
    next_listing: Option<Instant>,
}

impl Scrubber {
    /// Notes what it suspects in the findings, which must be examined before the next turn. Returns whether to hurry.
    pub fn step(&mut self, shared: &Shared, now: Instant) -> Result<bool, Error> {
        if now >= *self.next_listing.get_or_insert(now + LISTING_PERIOD) {
            self.next_listing = Some(now + LISTING_PERIOD);
            look_for_missing_files(shared)?;
        }
        let (mut scrub, pause) = (shared.stats.lock().scrub, shared.options.scrub_pause);
        let is_wanted = scrub.wanted > scrub.finished;
        if !is_wanted && now < *self.next_turn.get_or_insert(now + pause) {
            return Ok(false);
        }
        let mut rest = Duration::ZERO;
        if scrub.begun == scrub.finished || scrub.wanted > scrub.begun {
            let catalog = shared.catalog.read().clone();
            self.left = catalog.iter().rev().map(Arc::downgrade).collect();
            (scrub.begun, scrub.done_bytes) = (scrub.begun + 1, 0);
            scrub.total_bytes = catalog.iter().map(|segment| segment.len()).sum();
            check_checkpoints(shared)?;
        } else if self.left.is_empty() {
            (scrub.finished, scrub.done_bytes) = (scrub.begun, scrub.total_bytes);
            rest = time_for(scrub.total_bytes).mul_f64(REST_FACTOR).min(LONGEST_REST).max(pause);
        }
        let mut bytes = 0;
        while bytes < BYTES_PER_TURN
            && let Some(segment) = self.left.pop()
        {
            bytes += segment.upgrade().map_or(Ok(0), |segment| check(shared, &segment))?;
        }
        scrub.done_bytes = (scrub.done_bytes + bytes).min(scrub.total_bytes);
        self.next_turn = Some(now + rest + time_for(bytes));
        let published = &mut shared.stats.lock().scrub;
        *published = ScrubProgress { wanted: published.wanted, ..scrub };
        Ok(published.wanted > published.finished)
    }
}

fn time_for(bytes: u64) -> Duration {
    Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND)
}

/// A cut of the log may make it suspect a sound segment, which the compactor then clears.
fn check(shared: &Shared, segment: &Segment) -> Result<u64, Error> {
    let len = segment.len();
    segment.open(&*shared.disk)?.forget_cached();
    if !segment.examine(&*shared.disk, len, |_| Ok(()))?.is_empty() {
        shared.findings.lock().suspects.insert(segment.name());
    }
    Ok(len)
}

fn check_checkpoints(shared: &Shared) -> Result<(), Error> {
    for name in [CHECKPOINT].into_iter().chain((!shared.reserve.lacks_copy()).then_some(CHECKPOINT_COPY)) {
        Forgiving::open(&*shared.disk, name)?.forget_cached();
        let is_damaged = checkpoint::find_damage(&*shared.disk, name)?.is_some();
        shared.findings.lock().suspects_checkpoint |= is_damaged;
    }
    Ok(())
}

fn look_for_missing_files(shared: &Shared) -> Result<(), Error> {
    let names = Vec::from_iter(shared.catalog.read().iter().map(|segment| segment.name()));
    let (files, findings) = (BTreeSet::from_iter(shared.disk.list()?), &mut *shared.findings.lock());
    let missing = names.into_iter().filter(|name| !files.contains(&name.to_string()));
    findings.suspects.extend(missing.filter(|name| !findings.damaged.contains_key(name)));
    let lacks_copy = !files.contains(CHECKPOINT_COPY) && !shared.reserve.lacks_copy();
    findings.suspects_checkpoint |= lacks_copy || !files.contains(CHECKPOINT);
    Ok(())
}
