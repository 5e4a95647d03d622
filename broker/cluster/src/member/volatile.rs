//! What a member's tasks tell each other, and what it has heard of the others.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::Instant;

use super::election::Candidacy;
use super::lease::{Lease, Promise};
use crate::metadata::{BatchId, MemberList, Settings};
use crate::view::{Attachment, Client, CopyProgress, Report, StoreCondition, View};

#[derive(Default)]
pub(crate) struct VolatileState {
    pub view: View,
    pub settings: Settings,
    pub peers: BTreeMap<String, PeerState>,
    /// How the log ended, and whom it named, when it was opened.
    pub last: BatchId,
    pub member_list: MemberList,
    /// It is leaving its run of Raft, and answers nobody meanwhile.
    pub withdrawn: bool,
    /// Rises whenever a term has to end, and so calls off one that is about to begin.
    pub term_endings: u64,
    /// The highest term in which it has begun to vote.
    pub voting_in: u64,
    pub candidacy: Candidacy,
    pub lease: Lease,
    /// When the members should be done with the largest batch that is on its way.
    pub large_batch_due: Option<Instant>,
    /// The broker's time in microseconds, as a leader last told it, and when that was.
    pub time: Option<(u64, Instant)>,
    /// When a leader was last heard from, and what it said.
    pub promise: Option<Promise>,
    pub report: Report,
    pub reporter: Option<String>,
    pub keep_after: u64,
    /// The last batch that a broker wants out of its log.
    pub purge_goal: u64,
    /// The newest version of the format that every broker accepts, while this member leads.
    pub format: u32,
    /// The last batch that its own shard has applied, while that follows.
    pub shard_needs_after: Option<u64>,
    /// The last batch that its own shard has wholly loaded. Absent if it has no shard.
    pub warm_through: Option<u64>,
    /// A recovering member votes once it has the most that another member had, and the first commit that it heard of.
    pub others_last: BatchId,
    pub goal: Option<BatchId>,
    pub caught_up: bool,
    /// Before that, it votes for a candidate whose log ends at this batch or later.
    pub electable_from: Option<BatchId>,
    pub own_copy: Option<CopyProgress>,
    pub removed: bool,
    /// A cluster that was founded empty waits until then for its voters, before it serves.
    pub gathering_until: Option<Instant>,
    pub last_broker: Option<String>,
    pub clients: Vec<Client>,
    pub former_clients: Vec<Client>,
    pub entrance: Option<SocketAddr>,
    pub attachment: Attachment,
}

#[derive(Default)]
pub(crate) struct PeerState {
    pub disk_low: bool,
    pub room: Option<u64>,
    pub set_aside: bool,
    pub store: StoreCondition,
    pub attachment: Attachment,
    /// Its disk is low, and the leader can do without it, or has to.
    pub is_full: bool,
    /// How far its log goes, by its own word.
    pub last_index: u64,
    /// It has not answered since a connection to it was refused.
    pub is_closed: bool,
    pub longest_lease: Option<Duration>,
    pub warm_through: Option<u64>,
    /// It has said that it is not recovering.
    pub can_vote: bool,
    /// In which term it last backed this member by answering a report or an append, and when that was sent.
    pub backed: Option<(u64, Instant)>,
    /// When it last answered one at all.
    pub answered: Option<Instant>,
    pub copy: Option<CopyProgress>,
    pub trouble: Option<String>,
}

impl PeerState {
    pub fn note_backing(&mut self, term: u64, sent: Instant) {
        self.backed = self.backed.filter(|(_, later)| *later > sent).or(Some((term, sent)));
    }
}

impl VolatileState {
    pub fn time(&self) -> Option<u64> {
        self.time.map(|(micros, at)| micros.saturating_add(at.elapsed().as_micros() as u64))
    }

    pub fn peer(&mut self, name: &str) -> &mut PeerState {
        self.peers.entry(name.to_owned()).or_default()
    }
}
