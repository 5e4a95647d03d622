//! The rule for confirms: on the active and on a standby, for as long as there is a standby.
//!
//! A Raft commit does not say that, because the active and the witness are a majority, and so are two standbys.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::lease;
use super::pace::Pace;

/// A standby that holds up a confirm for this long, beside the time for a large batch, counts as lost.
const STANDBY_PATIENCE: Duration = Duration::from_millis(1500);
/// A standby that is not slow takes batches at least this many times as fast as one that is not lost.
const USUAL_SPEED: u32 = 8;
/// Confirms wait again for a standby that has come this close.
const REJOIN_BYTES: u64 = 4 << 20;

/// A batch that is in the log, and not yet confirmed.
pub(crate) struct Unconfirmed {
    pub index: u64,
    pub ticket: u64,
    pub bytes: u64,
    pub has_messages: bool,
}

/// How far the log has got.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LogProgress {
    pub committed: u64,
    /// On the active's disk.
    pub synced: u64,
    /// On the disk of the best standby that answers, and how many bytes that is behind.
    pub standby: Option<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct ConfirmQueue {
    unconfirmed: VecDeque<Unconfirmed>,
    /// Set while confirms do not wait for a standby, to how far it had got when it was lost.
    alone: Option<u64>,
    /// Since when the oldest flight has waited for nothing but the standby.
    held_since: Option<Instant>,
    /// The last batch that was confirmed with no standby.
    last_single: u64,
    pace: Pace,
}

impl ConfirmQueue {
    pub fn push(&mut self, batch: Unconfirmed) {
        self.unconfirmed.push_back(batch);
    }

    /// How many batches the members that count are still working on.
    pub fn in_flight(&self, progress: LogProgress) -> usize {
        let done = if self.alone.is_some() { progress.committed } else { 0 };
        self.unconfirmed.len() - self.unconfirmed.partition_point(|batch| batch.index <= done)
    }

    /// Whether all that is confirmed is on a standby, and the next confirm will be.
    pub fn is_paired(&self, progress: LogProgress) -> bool {
        self.alone.is_none() && progress.standby.is_some_and(|(index, _)| index >= self.last_single)
    }

    pub fn is_standby_slow(&self) -> bool {
        self.pace.is_slow()
    }

    /// Gives the last ticket that may now be confirmed, and the bytes that this adds.
    pub fn advance(&mut self, progress: LogProgress, require_standby: bool, now: Instant) -> Option<(u64, u64)> {
        let copied = progress.standby.map_or(0, |(index, _)| index);
        let safe = progress.committed.min(progress.synced);
        let oldest = self.unconfirmed.front().filter(|batch| batch.index <= safe);
        let due = oldest.map(|batch| (batch.index, lease::time_for(batch.bytes) / USUAL_SPEED));
        self.pace.look(due, progress.standby.map(|_| copied), self.alone.is_none(), now);
        self.alone = match (self.alone, progress.standby) {
            (alone, None) => alone.or(Some(0)),
            (alone, _) if self.pace.is_slow() && !require_standby => alone.or(Some(copied)),
            (None, _) => self.held_since.filter(|since| now >= *since + self.patience()).map(|_| copied),
            (Some(was), Some((_, lag))) if (copied > was && lag <= REJOIN_BYTES) || lag == 0 => None,
            (alone, _) => alone,
        };
        let (alone, mut confirmed) = (self.alone.is_some(), None);
        let passes = |batch: &Unconfirmed| batch.index <= copied || (alone && !(require_standby && batch.has_messages));
        while let Some(batch) = self.unconfirmed.pop_front_if(|batch| batch.index <= safe && passes(batch)) {
            confirmed = Some((batch.ticket, batch.bytes + confirmed.map_or(0, |(_, bytes)| bytes)));
            self.last_single = if batch.index > copied { batch.index } else { self.last_single };
            self.held_since = None;
        }
        let held = !alone && self.unconfirmed.front().is_some_and(|batch| batch.index <= safe);
        self.held_since = held.then(|| self.held_since.unwrap_or(now));
        confirmed
    }

    fn patience(&self) -> Duration {
        STANDBY_PATIENCE + self.unconfirmed.front().map_or(Duration::ZERO, |batch| lease::time_for(batch.bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_unconfirmed(count: u64) -> ConfirmQueue {
        let unconfirmed =
            (1..=count).map(|index| Unconfirmed { index, ticket: index * 10, bytes: 1, has_messages: true });
        ConfirmQueue { unconfirmed: unconfirmed.collect(), ..ConfirmQueue::default() }
    }

    fn progress(committed: u64, synced: u64, standby: Option<u64>) -> LogProgress {
        LogProgress { committed, synced, standby: standby.map(|index| (index, 9 - index)) }
    }

    #[test]
    fn a_confirm_needs_the_commit_and_both_disks() {
        for progress in [progress(1, 3, Some(3)), progress(3, 1, Some(3)), progress(3, 3, Some(1))] {
            assert_eq!(with_unconfirmed(3).advance(progress, false, Instant::now()), Some((10, 1)));
        }
    }

    #[test]
    fn a_stuck_standby_is_left_behind_until_it_moves() {
        let (mut copies, start) = (with_unconfirmed(4), Instant::now());
        let later = start + copies.patience();
        assert_eq!(copies.advance(progress(2, 2, Some(0)), false, start), None);
        assert_eq!(copies.advance(progress(2, 2, Some(0)), false, later), Some((20, 2)));
        assert_eq!(copies.advance(progress(3, 3, Some(0)), false, later), Some((30, 1)));
        assert_eq!(copies.advance(progress(4, 4, Some(1)), false, later), None);
        assert!(!copies.is_paired(progress(4, 4, Some(2))));
        assert!(copies.is_paired(progress(4, 4, Some(3))));
    }

    #[test]
    fn a_standby_that_keeps_stalling_holds_up_confirms_only_if_it_is_required() {
        for require_standby in [false, true] {
            let (mut queue, start, mut copied, mut held) = (ConfirmQueue::default(), Instant::now(), 0, 0);
            for index in 1..1000 {
                queue.push(Unconfirmed { index, ticket: index, bytes: 1, has_messages: true });
                copied = if index % 75 < 70 { copied } else { index };
                let progress = LogProgress { committed: index, synced: index, standby: Some((copied, index - copied)) };
                let now = start + Duration::from_millis(10 * index);
                held += u64::from(queue.advance(progress, require_standby, now).is_none());
            }
            assert!(queue.is_standby_slow() && if require_standby { held > 900 } else { held < 200 }, "{held}");
        }
    }

    #[test]
    fn a_required_standby_holds_back_messages_but_not_definitions() {
        let mut copies = with_unconfirmed(2);
        copies.unconfirmed[0].has_messages = false;
        assert_eq!(copies.advance(progress(2, 2, None), true, Instant::now()), Some((10, 1)));
        assert_eq!(copies.advance(progress(2, 2, Some(2)), true, Instant::now()), Some((20, 1)));
    }
}
