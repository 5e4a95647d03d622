//! How a cluster looks from one member.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::member::election::Candidacy;
use crate::member::lease::{Lease, Promise};
use crate::metadata::{BatchId, MemberList, MemberSpec, Settings};

#[derive(Clone, Debug, Default)]
pub struct View {
    pub state: State,
    /// Why it is in that state, if that needs saying.
    pub detail: Option<String>,
    /// Absent while no member that has a majority is heard from.
    pub leader: Option<String>,
    pub term: u64,
    /// How often this process has seen the lead pass from one broker to another.
    pub failovers: u64,
    pub settings: Settings,
    /// The leader's. With no leader, it only names the members.
    pub report: Report,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// It belongs to no cluster yet.
    #[default]
    Forming,
    /// It has yet to get all that the cluster had when it came.
    CatchingUp,
    Following,
    Leading,
    Removed,
    /// Its store has failed, and it takes no more part.
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// How many members keep what is confirmed. A witness does not count.
    pub copies: u64,
    /// Whether the leader has opened its client ports.
    pub serves: bool,
    pub members: Vec<MemberView>,
    /// Where clients connect. Its network is the clients' network.
    pub entrance: Option<SocketAddr>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MemberView {
    pub name: String,
    #[serde(rename = "seat")]
    pub spec: MemberSpec,
    pub voter: bool,
    pub reachable: bool,
    /// Reachable, and less than about a second behind.
    pub in_step: bool,
    /// Its shard is far behind its journal, so it would be slow to take over.
    pub loading: bool,
    pub lag_batches: u64,
    /// Counts only what is still in the log, and what is left of a copy.
    pub lag_bytes: u64,
    pub copy: Option<CopyProgress>,
    /// Why the last attempt to reach it failed.
    pub trouble: Option<String>,
    /// It has set a journal aside, which may hold confirmed messages that the cluster lacks.
    pub set_aside: bool,
    /// Its journal has damage that is yet to be mended, so it counts as no copy.
    pub damaged: bool,
    /// Why the active does not wait for it, though it answers.
    pub dropped: Option<Dropped>,
    pub attachment: Attachment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dropped {
    Slow,
    Full,
}

/// How a broker is joined to the clients' network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachment {
    /// Its own there, if it has one.
    pub address: Option<IpAddr>,
    pub packets_received: u64,
    pub is_cut_off: bool,
}

/// As a member tells its leader. An older release does not.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoreCondition {
    pub damaged: bool,
    /// The newest version of the format that it accepts.
    pub format: u32,
    pub has_ample_room: bool,
    pub free_bytes: u64,
}

/// Of a whole copy of the journal, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopyProgress {
    pub done: u64,
    pub total: u64,
}

/// A client's address, and the port that it is connected to.
pub type Client = (SocketAddr, u16);

/// What a member's tasks tell each other.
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
    /// Its disk is low, and the leader can do without it.
    pub is_full: bool,
    pub longest_lease: Option<Duration>,
    pub warm_through: Option<u64>,
    /// It has said that it is not recovering.
    pub can_vote: bool,
    /// In which term it last backed this member by answering a report, and when that was sent.
    pub backed: Option<(u64, Instant)>,
    /// When it last answered one at all.
    pub answered: Option<Instant>,
    pub copy: Option<CopyProgress>,
    pub trouble: Option<String>,
}

impl VolatileState {
    pub fn time(&self) -> Option<u64> {
        self.time.map(|(micros, at)| micros.saturating_add(at.elapsed().as_micros() as u64))
    }

    pub fn peer(&mut self, name: &str) -> &mut PeerState {
        self.peers.entry(name.to_owned()).or_default()
    }
}
