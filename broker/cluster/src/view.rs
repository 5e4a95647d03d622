//! How a cluster looks from one member.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use crate::metadata::{MemberSpec, Settings};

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
