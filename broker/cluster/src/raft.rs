//! What `openraft` is given: our types and timing.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use openraft::impls::leader_id_std::LeaderId;
use openraft::type_config::alias::{EntryOf, LogIdOf, StoredMembershipOf, VoteOf};
use openraft::vote::leader_id_std::CommittedLeaderId;
use openraft::{Config, EntryPayload, LogId, Membership, SnapshotPolicy, StoredMembership};
use pillarbox_store::Batch;
use tokio::sync::mpsc;

use crate::metadata::{self, Ballot, BatchId, MEMBERS, MemberList, MemberSpec};

#[cfg(not(feature = "simulation"))]
type Runtime = openraft::TokioRuntime;
#[cfg(feature = "simulation")]
type Runtime = crate::fake::raft_runtime::Runtime;

openraft::declare_raft_types!(
    pub(crate) Types:
        D = Proposal,
        R = (),
        NodeId = String,
        Node = MemberSpec,
        LeaderId = LeaderId<u64, String>,
        AsyncRuntime = Runtime,
);

pub(crate) type Metrics = openraft::RaftMetrics<Types>;
pub(crate) type Entry = EntryOf<Types>;

#[derive(Clone, Default)]
pub(crate) struct Proposal {
    /// Left out where Raft reads the log only to apply it: the store's compactor does that from the disk.
    pub batch: Option<Arc<Batch>>,
    /// Told the index that the batch gets.
    pub placed: Option<mpsc::UnboundedSender<u64>>,
}

impl fmt::Debug for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a batch of {} bytes", self.batch.as_ref().map_or(0, |batch| batch.size()))
    }
}

pub(crate) fn config(failover_timeout: Duration) -> io::Result<Config> {
    // Raft gives a heartbeat no longer than this to be answered.
    let heartbeat_interval = (failover_timeout.as_millis() as u64 * 2 / 7).clamp(100, 600);
    let vote_time = (4 * heartbeat_interval).max(750);
    let config = Config {
        // Neither times an election. The first is how long a vote may take, and the second how long after a
        // majority's last answer Raft takes writes.
        election_timeout_min: vote_time,
        election_timeout_max: vote_time + 50,
        heartbeat_interval,
        backoff: "50ms 100ms ...200ms".into(),
        enable_pre_vote: Some(true),
        enable_leader_restore: Some(false),
        // `member::election` decides when to stand.
        enable_elect: false,
        broadcast_submitted_on_append: Some(true),
        // The controller decides what is purged.
        snapshot_policy: SnapshotPolicy::Never,
        max_in_snapshot_log_to_keep: u64::MAX / 2,
        ..Config::default()
    };
    config.validate().map_err(io::Error::other)
}

pub(crate) fn entry(id: BatchId, batch: Arc<Batch>) -> io::Result<Entry> {
    let payload = match batch.note() {
        Some((MEMBERS, value)) => EntryPayload::Membership(metadata::decode::<MemberList>(value)?.membership()?),
        _ => EntryPayload::Normal(Proposal { batch: Some(batch), placed: None }),
    };
    Ok(Entry { log_id: id.into(), payload })
}

pub(crate) fn batch_of(entry: &Entry) -> Arc<Batch> {
    match &entry.payload {
        EntryPayload::Blank => Arc::new(Batch::blank()),
        EntryPayload::Normal(proposal) => proposal.batch.clone().expect("only whole entries are stored or sent"),
        EntryPayload::Membership(members) => {
            Arc::new(metadata::note(MEMBERS, &MemberList::of(entry.log_id.into(), members)))
        }
    }
}

impl MemberList {
    pub fn of(at: BatchId, members: &Membership<String, MemberSpec>) -> Self {
        let specs = members.nodes().map(|(name, spec)| (name.clone(), spec.clone())).collect();
        Self { at, voters: members.get_joint_config().clone(), specs }
    }

    pub fn of_stored(stored: &StoredMembershipOf<Types>) -> Self {
        Self::of(stored.log_id().map(BatchId::from).unwrap_or_default(), stored.membership())
    }

    pub fn stored(&self) -> io::Result<StoredMembershipOf<Types>> {
        match self.specs.is_empty() {
            true => Ok(StoredMembership::default()),
            false => Ok(StoredMembership::new(Some(self.at.into()), self.membership()?)),
        }
    }

    fn membership(&self) -> io::Result<Membership<String, MemberSpec>> {
        Membership::new(self.voters.clone(), self.specs.clone()).map_err(io::Error::other)
    }
}

impl From<BatchId> for LogIdOf<Types> {
    fn from(BatchId(term, index): BatchId) -> Self {
        LogId::new(CommittedLeaderId::new(term), index)
    }
}

impl From<LogIdOf<Types>> for BatchId {
    fn from(id: LogIdOf<Types>) -> Self {
        Self(id.leader_id.term, id.index)
    }
}

impl From<Ballot> for VoteOf<Types> {
    fn from(ballot: Ballot) -> Self {
        Self { leader_id: LeaderId { term: ballot.term, voted_for: ballot.member }, committed: ballot.won }
    }
}

impl From<VoteOf<Types>> for Ballot {
    fn from(vote: VoteOf<Types>) -> Self {
        Self { term: vote.leader_id.term, member: vote.leader_id.voted_for, won: vote.committed }
    }
}

/// Zero for no batch at all.
pub(crate) fn index_of(id: Option<LogIdOf<Types>>) -> u64 {
    id.map_or(0, |id| id.index)
}
