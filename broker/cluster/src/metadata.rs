//! What a cluster records about itself, and what each member remembers.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::IpAddr;
use std::time::Duration;

use pillarbox_store::{Batch, Outline};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::runtime;

pub(crate) const MEMBERS: &str = "cluster/members";
pub(crate) const SETTINGS: &str = "cluster/settings";
const MAX_NAME: usize = 63;

/// Where a member is, and whether it is the witness.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemberSpec {
    /// Of its replication port, as `HOST:PORT`.
    pub address: String,
    pub witness: bool,
}

/// By the member's name.
pub type MemberSpecs = BTreeMap<String, MemberSpec>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub floating_address: Option<IpAddr>,
    /// With no standby, confirm no message rather than go on with one copy.
    pub require_standby: bool,
    pub failover_timeout_ms: Option<u64>,
}

impl Settings {
    /// How long the active may be silent before another member takes its place.
    pub fn failover_timeout(&self) -> Duration {
        Duration::from_millis(self.failover_timeout_ms.unwrap_or(700))
    }
}

/// Gives it in milliseconds.
pub fn check_failover_timeout(timeout: Duration) -> Result<u64, String> {
    match timeout.as_millis() {
        millis @ 300..=60_000 => Ok(millis as u64),
        _ => Err("the failover timeout must be from 300ms to 60s".into()),
    }
}

/// How a member is started.
#[derive(Clone, Debug)]
pub struct Setup {
    pub name: String,
    /// Whom to ask for the cluster, and this member too.
    pub known: MemberSpecs,
    pub origin: Origin,
    /// What is set here overrides the cluster's settings.
    pub overrides: Settings,
    /// How much log is kept for a member that is away. After more than that, it needs a whole copy.
    pub retention_bytes: u64,
}

/// What a member does while it belongs to no cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Founds one with the known members, unless they have one. Their addresses override those in the log.
    Configured,
    /// Founds one alone.
    Founder(Settings),
    /// Waits to find one.
    Invited,
}

impl Setup {
    pub fn is_witness(&self) -> bool {
        self.known.get(&self.name).is_some_and(|spec| spec.witness)
    }

    /// The member, at the address to dial.
    pub(crate) fn locate(&self, name: &str, spec: &MemberSpec) -> MemberSpec {
        let configured = self.known.get(name).filter(|_| self.origin == Origin::Configured);
        MemberSpec { address: configured.unwrap_or(spec).address.clone(), witness: spec.witness }
    }
}

/// A name goes into certificates, logs and metrics as it is.
pub fn check_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    match (1..=MAX_NAME).contains(&name.len()) && name.chars().all(allowed) {
        true => Ok(()),
        false => Err(format!("a member's name is 1 to {MAX_NAME} letters, digits, dots, dashes and underscores")),
    }
}

/// Keeps apart logs whose terms and indexes mean different things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClusterId {
    lineage: u32,
    /// Rises with each forced promotion.
    pub epoch: u32,
    /// Differs between two members that were both forced.
    branch: u32,
}

impl ClusterId {
    pub fn new() -> Self {
        Self { lineage: runtime::random(), epoch: 0, branch: 0 }
    }

    pub fn forced(self) -> Self {
        Self { epoch: self.epoch.saturating_add(1), branch: runtime::random(), ..self }
    }

    pub fn supersedes(self, other: Self) -> bool {
        self.lineage == other.lineage && self.epoch > other.epoch
    }
}

/// Names a batch by its term and its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct BatchId(pub u64, pub u64);

/// For each member, a committed batch that it had synced. Its log can never again end before that.
pub(crate) type Held = BTreeMap<String, BatchId>;

impl BatchId {
    pub fn last_of(outline: &Outline) -> Self {
        Self(outline.tail.last().map_or(outline.term, |last| last.term), outline.index + outline.tail.len() as u64)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ballot {
    pub term: u64,
    pub member: String,
    /// A majority has granted it.
    pub won: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MemberList {
    /// The batch that holds it.
    pub at: BatchId,
    /// Two sets while the voters change.
    pub voters: Vec<BTreeSet<String>>,
    #[serde(rename = "seats")]
    pub specs: MemberSpecs,
}

impl MemberList {
    /// The newest in the log, committed or not.
    pub fn last_of(outline: &Outline) -> io::Result<Option<Self>> {
        newest_note(outline, MEMBERS).map(decode).transpose()
    }

    pub fn learners(&self) -> BTreeSet<String> {
        self.specs.keys().filter(|name| !self.voters.iter().any(|voters| voters.contains(*name))).cloned().collect()
    }
}

/// What a member keeps beside its log. It is lost with the log, never without.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct VoteState {
    #[serde(rename = "group")]
    pub cluster: Option<ClusterId>,
    pub ballot: Ballot,
    /// It may have forgotten votes and batches. So it answers no leader until it has heard from every other voter, and
    /// until it has caught up it votes only for a candidate that is known to have all that is committed.
    #[serde(rename = "novice")]
    pub recovering: bool,
    /// It is recovering only because it set its journal aside. It has its vote, and an operator has its batches.
    #[serde(default)]
    pub has_set_aside: bool,
    pub witness: bool,
    /// Whom to ask while the log names nobody.
    pub peers: MemberSpecs,
}

/// Committed or not.
pub(crate) fn newest_note<'a>(outline: &'a Outline, wanted: &str) -> Option<&'a [u8]> {
    let notes = outline.tail.iter().filter_map(|summary| summary.note.as_ref());
    let newest = notes.filter(|(key, _)| key == wanted).map(|(_, value)| value).next_back();
    newest.or(outline.notes.get(wanted)).map(Vec::as_slice)
}

pub(crate) fn note(key: &str, value: &impl Serialize) -> Batch {
    Batch::of_note(key, &encode(value))
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("every key is a string")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    serde_json::from_slice(bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
