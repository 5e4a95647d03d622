//! The rule for confirms: on the active and on a standby, for as long as there is a standby.
//!
//! A Raft commit does not say that, because the active and the witness are a majority, and so are two standbys.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::lease;

/// A standby that holds up a confirm for this long, beside the time for a large batch, counts as lost.
const STANDBY_PATIENCE: Duration = Duration::from_millis(1500);
/// Confirms wait again for a standby that has come this close.
const REJOIN_BYTES: u64 = 4 << 20;

/// A batch that is in the log, and not yet confirmed.
pub(crate) struct Flight {
    pub index: u64,
    pub ticket: u64,
    pub bytes: u64,
    pub has_messages: bool,
}

/// How far the log has got.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reach {
    pub committed: u64,
    /// On the active's disk.
    pub synced: u64,
    /// On the disk of the best standby that answers, and how many bytes that is behind.
    pub standby: Option<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct Copies {
    flights: VecDeque<Flight>,
    /// Set while confirms do not wait for a standby, to how far it had got when it was lost.
    alone: Option<u64>,
    /// Since when the oldest flight has waited for nothing but the standby.
    held_since: Option<Instant>,
    /// The last batch that was confirmed with no standby.
    last_single: u64,
}

impl Copies {
    pub fn push(&mut self, flight: Flight) {
        self.flights.push_back(flight);
    }

    /// How many batches the members that count are still working on.
    pub fn in_flight(&self, reach: Reach) -> usize {
        let done = if self.alone.is_some() { reach.committed } else { 0 };
        self.flights.len() - self.flights.partition_point(|flight| flight.index <= done)
    }

    /// Whether all that is confirmed is on a standby, and the next confirm will be.
    pub fn is_paired(&self, reach: Reach) -> bool {
        self.alone.is_none() && reach.standby.is_some_and(|(index, _)| index >= self.last_single)
    }

    /// Gives the last ticket that may now be confirmed, and the bytes that this adds.
    pub fn advance(&mut self, reach: Reach, require_standby: bool, now: Instant) -> Option<(u64, u64)> {
        let copied = reach.standby.map_or(0, |(index, _)| index);
        self.alone = match (self.alone, reach.standby) {
            (alone, None) => alone.or(Some(0)),
            (None, _) => self.held_since.filter(|since| now >= *since + self.patience()).map(|_| copied),
            (Some(was), Some((_, lag))) if (copied > was && lag <= REJOIN_BYTES) || lag == 0 => None,
            (alone, _) => alone,
        };
        let (alone, safe, mut confirmed) = (self.alone.is_some(), reach.committed.min(reach.synced), None);
        let passes = |flight: &Flight| flight.index <= copied || (alone && !(require_standby && flight.has_messages));
        while let Some(flight) = self.flights.pop_front_if(|flight| flight.index <= safe && passes(flight)) {
            confirmed = Some((flight.ticket, flight.bytes + confirmed.map_or(0, |(_, bytes)| bytes)));
            self.last_single = if flight.index > copied { flight.index } else { self.last_single };
            self.held_since = None;
        }
        let held = !alone && self.flights.front().is_some_and(|flight| flight.index <= safe);
        self.held_since = held.then(|| self.held_since.unwrap_or(now));
        confirmed
    }

    fn patience(&self) -> Duration {
        STANDBY_PATIENCE + self.flights.front().map_or(Duration::ZERO, |flight| lease::time_for(flight.bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_flights(count: u64) -> Copies {
        let flights = (1..=count).map(|index| Flight { index, ticket: index * 10, bytes: 1, has_messages: true });
        Copies { flights: flights.collect(), ..Copies::default() }
    }

    fn reach(committed: u64, synced: u64, standby: Option<u64>) -> Reach {
        Reach { committed, synced, standby: standby.map(|index| (index, 9 - index)) }
    }

    #[test]
    fn a_confirm_needs_the_commit_and_both_disks() {
        for reach in [reach(1, 3, Some(3)), reach(3, 1, Some(3)), reach(3, 3, Some(1))] {
            assert_eq!(with_flights(3).advance(reach, false, Instant::now()), Some((10, 1)));
        }
    }

    #[test]
    fn a_stuck_standby_is_left_behind_until_it_moves() {
        let (mut copies, start) = (with_flights(4), Instant::now());
        let later = start + copies.patience();
        assert_eq!(copies.advance(reach(2, 2, Some(0)), false, start), None);
        assert_eq!(copies.advance(reach(2, 2, Some(0)), false, later), Some((20, 2)));
        assert_eq!(copies.advance(reach(3, 3, Some(0)), false, later), Some((30, 1)));
        assert_eq!(copies.advance(reach(4, 4, Some(1)), false, later), None);
        assert!(!copies.is_paired(reach(4, 4, Some(2))));
        assert!(copies.is_paired(reach(4, 4, Some(3))));
    }

    #[test]
    fn a_required_standby_holds_back_messages_but_not_definitions() {
        let mut copies = with_flights(2);
        copies.flights[0].has_messages = false;
        assert_eq!(copies.advance(reach(2, 2, None), true, Instant::now()), Some((10, 1)));
        assert_eq!(copies.advance(reach(2, 2, Some(2)), true, Instant::now()), Some((20, 1)));
    }
}
