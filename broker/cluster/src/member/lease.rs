//! For how long a leader may serve, and whom it counts as present.
//!
//! A member answers Raft's heartbeats only when it has synced all that came before them, so one large batch or one slow
//! sync would cost the leader its lease. A member therefore also backs its leader by answering a report, which waits
//! for no disk.

use std::time::Duration;

use openraft::{Instant as _, ServerState};
use tokio::time::Instant;

use super::RaftInstance;
use crate::metadata::Ballot;
use crate::raft::Metrics;
use crate::view::VolatileState;

/// A leader that no majority has answered for this long stops serving. Until then, that majority elects no other.
pub(crate) const LEASE: Duration = Duration::from_millis(1200);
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

impl VolatileState {
    pub fn hears_a_leader(&self) -> bool {
        self.heard.is_some_and(|heard| heard.elapsed() < LEASE)
    }
}

impl RaftInstance {
    /// Until when this member may serve.
    pub fn lease_end(&self, metrics: &Metrics, now: Instant) -> Option<Instant> {
        if metrics.state != ServerState::Leader {
            return None;
        }
        if is_alone(metrics) {
            return Some(now + LEASE);
        }
        let synced = now.checked_sub(metrics.last_quorum_acked?.elapsed())?;
        let by_majority = |voters: &std::collections::BTreeSet<String>| {
            let answered = |name: &String| if *name == metrics.id { Some(now) } else { self.backed_at(metrics, name) };
            let mut times = Vec::from_iter(voters.iter().map(answered));
            times.sort_unstable();
            times[(times.len() - 1) / 2]
        };
        let backed = metrics.membership_config.get_joint_config().iter().map(by_majority).min().flatten();
        Some((synced + LEASE).max(backed.map_or(synced, |backed| (backed + LEASE).min(self.patience_from(synced)))))
    }

    pub fn answers(&self, metrics: &Metrics, name: &str) -> bool {
        let Some(synced) = metrics.heartbeat.as_ref().and_then(|members| *members.get(name)?) else { return false };
        let (now, silent) = (Instant::now(), synced.elapsed());
        let is_working = || now.checked_sub(silent).is_some_and(|synced| now < self.patience_from(synced));
        let reported = || self.shared.volatile.lock().peers.get(name)?.answered;
        silent < SILENCE || (reported().is_some_and(|at| now < at + SILENCE) && is_working())
    }

    /// Whether a leader may still be serving on the strength of this member's last answer, even one before a restart.
    /// Raft's own promise is shorter.
    pub fn backs_a_lease(&self) -> bool {
        self.shared.volatile.lock().heard.unwrap_or(self.began).elapsed() < LEASE
    }

    /// Goes on backing the leader of `ballot`. A promise that has lapsed is not renewed: an election may have begun.
    pub fn back(&self, ballot: &Ballot) -> bool {
        let is_followed = self.shared.vote_state().ballot == *ballot && !self.shared.journal.is_stalled();
        let mut volatile = self.shared.volatile.lock();
        let backs = is_followed && ballot.term >= volatile.voting_in && volatile.hears_a_leader();
        if backs {
            volatile.heard = Some(Instant::now());
        }
        backs
    }

    fn backed_at(&self, metrics: &Metrics, name: &str) -> Option<Instant> {
        let (term, at) = self.shared.volatile.lock().peers.get(name)?.backed?;
        (term == metrics.current_term).then_some(at)
    }

    fn patience_from(&self, synced: Instant) -> Instant {
        self.shared.volatile.lock().large_batch_due.map_or(synced, |due| due.max(synced)) + SYNC_PATIENCE
    }
}
