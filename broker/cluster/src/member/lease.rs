//! For how long a leader may serve, and whom it counts as present.
//!
//! A member answers Raft's heartbeats only when it has synced all that came before them, so one large batch or one slow
//! sync would cost the leader its lease. A member therefore also backs its leader by answering a report, which waits
//! for no disk.

use std::collections::BTreeSet;
use std::time::Duration;

use openraft::{Instant as _, ServerState};
use tokio::time::Instant;

use super::volatile::VolatileState;
use super::{RaftInstance, Shared};
use crate::metadata::Ballot;
use crate::raft::Metrics;

/// What an older release promises, and expects. It names no lease.
const UNNAMED_LEASE: Duration = Duration::from_millis(1200);
const LONGEST_LEASE: Duration = Duration::from_secs(60);
/// A member that has not answered for this long is away.
pub(crate) const SILENCE: Duration = Duration::from_secs(1);
/// For how long answers to reports stand in for answers to heartbeats, beside the time for a large batch.
const SYNC_PATIENCE: Duration = Duration::from_secs(5);
const SLOWEST_BYTES_PER_SECOND: f64 = (2 << 20) as f64;

/// How long a member may take to receive and sync a batch, beyond what it takes for any.
pub(crate) fn time_for(bytes: u64) -> Duration {
    Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_PER_SECOND)
}

pub(crate) fn is_alone(metrics: &Metrics) -> bool {
    metrics.membership_config.voter_ids().all(|voter| voter == metrics.id)
}

pub(crate) fn lease_of(millis: Option<u64>) -> Duration {
    millis.map_or(UNNAMED_LEASE, Duration::from_millis).min(LONGEST_LEASE)
}

/// A member's word to a leader that it will elect no other.
pub(crate) struct Promise {
    leader: String,
    pub heard: Instant,
    until: Instant,
}

/// What a leader asks the others to promise. It stops serving when no majority has answered for that long.
#[derive(Default)]
pub(crate) struct Lease {
    length: Duration,
    /// When the length last changed, and the least that a request before that asked for.
    earlier: Option<(Instant, Duration)>,
}

impl Lease {
    fn set(&mut self, length: Duration, now: Instant) {
        if length != self.length && !self.length.is_zero() {
            self.earlier = Some((now, self.earlier.map_or(self.length, |(_, least)| least.min(self.length))));
        }
        self.length = length;
    }

    /// What the answer to a request that was `sent` then is good for.
    fn length_at(&self, sent: Instant) -> Duration {
        self.earlier.filter(|(changed, _)| sent <= *changed).map_or(self.length, |(_, least)| least.min(self.length))
    }
}

impl VolatileState {
    pub fn hears_a_leader(&self) -> bool {
        self.promise.as_ref().is_some_and(|promise| Instant::now() < promise.until)
    }

    pub fn make_promise(&mut self, leader: &str, lease: Duration) {
        let (heard, earlier) = (Instant::now(), self.promise.take().filter(|promise| promise.leader == leader));
        let (leader, until) = earlier.map_or_else(|| (leader.to_owned(), heard), |it| (it.leader, it.until));
        self.promise = Some(Promise { leader, heard, until: until.max(heard + lease) });
    }

    /// When `leader` was last heard from, if this member is bound to it.
    pub fn promise_to(&self, leader: &str) -> Option<Instant> {
        self.promise.as_ref().filter(|it| it.leader == leader && self.hears_a_leader()).map(|it| it.heard)
    }

    /// False if a leader has been heard from since.
    pub fn end_promise(&mut self, heard: Instant) -> bool {
        self.promise.as_mut().filter(|it| it.heard == heard).map(|it| it.until = Instant::now()).is_some()
    }
}

impl Shared {
    /// The lease for a request that is about to be sent, in milliseconds.
    pub fn ask_for_lease(&self) -> Option<u64> {
        let length = self.failover_timeout();
        self.volatile.lock().lease.set(length, Instant::now());
        Some(length.as_millis() as u64)
    }

    /// A member that starts does not know what it has promised, and takes it to be this.
    pub fn longest_lease(&self) -> Duration {
        self.failover_timeout().max(UNNAMED_LEASE)
    }
}

impl RaftInstance {
    /// Until when this member may serve.
    pub fn lease_end(&self, metrics: &Metrics, now: Instant) -> Option<Instant> {
        if metrics.state != ServerState::Leader {
            return None;
        }
        if is_alone(metrics) {
            return Some(now + self.shared.failover_timeout());
        }
        // Whatever refuses this member's connections may refuse theirs too, and they then take it for dead.
        let is_shut_out =
            |voters: &BTreeSet<String>| 2 * voters.iter().filter(|name| self.is_closed(name)).count() >= voters.len();
        if metrics.membership_config.get_joint_config().iter().any(is_shut_out) {
            return Some(now);
        }
        let synced = now.checked_sub(metrics.last_quorum_acked?.elapsed())?;
        let by_majority = |voters: &BTreeSet<String>| {
            let answered = |name: &String| if *name == metrics.id { Some(now) } else { self.backed_at(metrics, name) };
            let mut times = Vec::from_iter(voters.iter().map(answered));
            times.sort_unstable();
            times[(times.len() - 1) / 2]
        };
        // Raft's own time only limits the patience: it may date an answer by a later request, which never arrived.
        let backed = metrics.membership_config.get_joint_config().iter().map(by_majority).min().flatten()?;
        let patience = self.lease_from(metrics, synced).max(self.patience_from(synced));
        Some(self.lease_from(metrics, backed).min(patience))
    }

    pub fn has_lease(&self, metrics: &Metrics) -> bool {
        let now = Instant::now();
        self.lease_end(metrics, now).is_some_and(|end| now < end)
    }

    pub fn answers(&self, metrics: &Metrics, name: &str) -> bool {
        let Some(synced) = metrics.heartbeat.as_ref().and_then(|members| *members.get(name)?) else { return false };
        let (now, silent) = (Instant::now(), synced.elapsed());
        let is_working = || now.checked_sub(silent).is_some_and(|synced| now < self.patience_from(synced));
        let reported = || self.shared.volatile.lock().peers.get(name)?.answered;
        !self.is_closed(name) && (silent < SILENCE || (reported().is_some_and(|at| now < at + SILENCE) && is_working()))
    }

    fn is_closed(&self, name: &str) -> bool {
        self.shared.volatile.lock().peers.get(name).is_some_and(|peer| peer.is_closed)
    }

    /// Whether a leader may still be serving on the strength of this member's last answer, even one before a restart.
    pub fn backs_a_lease(&self) -> bool {
        Instant::now() < self.promise_end()
    }

    pub fn promise_end(&self) -> Instant {
        self.shared.volatile.lock().promise.as_ref().map_or(self.inherited_promise, |promise| promise.until)
    }

    /// Goes on backing the leader of `ballot`. A promise that has lapsed is not renewed: an election may have begun.
    pub fn back(&self, ballot: &Ballot, lease: Duration) -> bool {
        let is_followed = self.shared.vote_state().ballot == *ballot && !self.shared.journal.is_stalled();
        let mut volatile = self.shared.volatile.lock();
        let backs = is_followed && ballot.term >= volatile.voting_in && volatile.hears_a_leader();
        if backs {
            volatile.make_promise(&ballot.member, lease);
        }
        backs
    }

    fn lease_from(&self, metrics: &Metrics, sent: Instant) -> Instant {
        let volatile = self.shared.volatile.lock();
        let kept = metrics.membership_config.nodes().filter_map(|(name, _)| volatile.peers.get(name)?.longest_lease);
        sent + kept.fold(volatile.lease.length_at(sent), Duration::min)
    }

    fn backed_at(&self, metrics: &Metrics, name: &str) -> Option<Instant> {
        let (term, at) = self.shared.volatile.lock().peers.get(name)?.backed?;
        (term == metrics.current_term).then_some(at)
    }

    fn patience_from(&self, synced: Instant) -> Instant {
        self.shared.volatile.lock().large_batch_due.map_or(synced, |due| due.max(synced)) + SYNC_PATIENCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_lease_counts_only_for_requests_that_asked_for_it() {
        let (mut lease, start, seconds) = (Lease::default(), Instant::now(), Duration::from_secs);
        lease.set(seconds(2), start);
        lease.set(seconds(9), start + seconds(5));
        assert_eq!([4, 6].map(|sent| lease.length_at(start + seconds(sent))), [seconds(2), seconds(9)]);
        lease.set(seconds(1), start + seconds(7));
        assert_eq!([4, 6, 8].map(|sent| lease.length_at(start + seconds(sent))), [seconds(1); 3]);
    }
}
