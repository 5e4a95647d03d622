//! The broker's cluster. A standby answers these too.

use std::net::{IpAddr, SocketAddr};

use pillarbox_stats::statistics;
use serde::{Deserialize, Serialize};

use crate::text::spelt_as_serialized;
use crate::{Secret, request};

/// `None` on a single broker. [`Status`](super::Status) holds the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetCluster {}
request!(GetCluster, "cluster.status", Monitor, AnyMember => Option<ClusterStatus>);

statistics! {
    pub struct ClusterStatus {
        /// Of the member that answers.
        pub name: String,
        pub role: MemberRole,
        /// What is wrong, for a person to read.
        pub detail: Option<String>,
        /// The member that serves clients.
        pub active: Option<String>,
        /// Whether the active has read its journal and opened its client ports.
        pub active_is_ready: bool,
        pub require_standby: bool,
        /// How long the active may be silent.
        pub failover_timeout_ms: u64,
        pub floating_address: Option<IpAddr>,
        /// As the active sees them.
        pub members: Vec<MemberStatus>,
    }
    fields {
        /// Rises with each election.
        term: Gauge Count { metric: "pillarbox_cluster_term" }
        /// Changes of the active that this member has seen.
        failovers: Counter Count { metric: "pillarbox_cluster_failovers_total", snmp: 5 }
        /// Members that keep each confirmed message and are not damaged; 0 with no active.
        copies: Gauge Count { metric: "pillarbox_cluster_copies", snmp: 4 }
    }
}

impl super::Status {
    /// Whether it is from a member other than the active, which has no clients.
    pub fn is_passive(&self) -> bool {
        self.cluster.as_ref().is_some_and(|cluster| cluster.role != MemberRole::Active)
    }

    /// Whether it is from a member with no queues to tell of: a witness, or a standby that has no copy yet.
    pub fn lacks_queues(&self) -> bool {
        self.is_passive() && !self.from_copy
    }
}

statistics! {
    pub struct MemberStatus {
        pub name: String,
        pub address: String,
        /// Active, standby or witness.
        pub role: MemberRole,
        /// A new member gets its vote when it has caught up.
        pub voter: bool,
        pub reachable: bool,
        /// Reachable, and less than about a second behind.
        pub in_step: bool,
        /// Its journal is in step, but it has yet to load its queues from that.
        pub loading: bool,
        /// While it receives a whole copy of the journal: the bytes done, and their total.
        pub copy: Option<(u64, u64)>,
        /// Why it is not reachable.
        pub trouble: Option<String>,
        /// It holds a journal that it had to set aside.
        pub set_aside: bool,
        /// Its journal has damage that is yet to be repaired.
        pub damaged: bool,
        /// Why the active does not wait for it, though it answers.
        pub dropped: Option<String>,
        /// It has lost the clients' network.
        pub cut_off: bool,
    }
    fields {
        /// Batches of the journal that the member lacks.
        lag_batches: Gauge Count { metric: "pillarbox_cluster_member_lag_batches", snmp: 7 }
        /// Their size, as far as they are still in the log.
        lag_bytes: Gauge Bytes { metric: "pillarbox_cluster_member_lag_bytes", snmp: 8 }
    }
    derived {
        /// Whether the member serves clients.
        active: Gauge Flag { metric: "pillarbox_cluster_member_active" }
            = |member| (member.role == MemberRole::Active).into(),
        /// Whether the member answers.
        reachable: Gauge Flag { metric: "pillarbox_cluster_member_reachable", snmp: 5 }
            = |member| member.reachable.into(),
        /// Whether the member is less than about a second behind.
        in_step: Gauge Flag { metric: "pillarbox_cluster_member_in_step", snmp: 6 } = |member| member.in_step.into(),
        /// What is left of a whole copy for the member.
        copy_remaining_bytes: Gauge Bytes { metric: "pillarbox_cluster_member_copy_remaining_bytes" }
            = |member| member.copy.map_or(0, |(done, total)| total.saturating_sub(done)),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberRole {
    Active,
    Standby,
    Witness,
    /// It has yet to find its cluster, or to catch up with it.
    Joining,
    Removed,
    /// Its store has failed.
    Failed,
    /// One that a newer broker knows.
    #[default]
    #[serde(other)]
    Other,
}

spelt_as_serialized!(MemberRole);

impl MemberRole {
    pub const KNOWN: [Self; 6] =
        [Self::Active, Self::Standby, Self::Witness, Self::Joining, Self::Removed, Self::Failed];
}

/// What a broker is called in its cluster, and where the others reach it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MemberAddress {
    /// By default the host's name.
    pub name: Option<String>,
    /// `HOST` or `HOST:PORT`.
    pub address: String,
}

/// Makes a single broker the first member of a cluster. Its clients are disconnected once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InitCluster {
    pub place: MemberAddress,
    pub floating_address: Option<IpAddr>,
    pub require_standby: bool,
}
request!(InitCluster, "cluster.init", LocalAdmin, AnyMember => ());

/// Makes a token that lets one broker join.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InviteMember {}
request!(InviteMember, "cluster.invite", LocalAdmin, AnyMember => Invitation);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invitation {
    pub token: Secret,
    pub valid_seconds: u64,
}

/// Sets the broker's own journal aside, and makes it a member. The reply comes before it has caught up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinCluster {
    pub token: Secret,
    pub place: MemberAddress,
    pub witness: bool,
}
request!(JoinCluster, "cluster.join", LocalAdmin, AnyMember => ());

/// Gives the lead to a standby, and names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SwitchOver {
    pub to: Option<String>,
}
request!(SwitchOver, "cluster.switchover", LocalAdmin, AnyMember => String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoveMember {
    pub name: String,
}
request!(RemoveMember, "cluster.remove", LocalAdmin, AnyMember => ());

/// Makes a single broker of the last member, with its data, or an empty one of a member that was removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeaveCluster {}
request!(LeaveCluster, "cluster.leave", LocalAdmin, AnyMember => ());

/// As [`StartBackup`](super::StartBackup), of the oldest journal that this member has had to set aside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackUpSetAside {}
request!(BackUpSetAside, "cluster.back_up_set_aside", LocalAdmin, AnyMember => ());

/// Deletes that journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiscardSetAside {}
request!(DiscardSetAside, "cluster.discard_set_aside", LocalAdmin, AnyMember => ());

/// Makes this member the active with no majority. Whatever it lacks is lost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForcePromotion {}
request!(ForcePromotion, "cluster.promote", LocalAdmin, AnyMember => ());

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeCluster {
    FloatingAddress(Option<IpAddr>),
    RequireStandby(bool),
    FailoverTimeoutMs(u64),
}
request!(ChangeCluster, "cluster.set", LocalAdmin, AnyMember => ());

/// `None` unless the cluster has a floating address.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetFloatingAddress {
    pub with_former_clients: bool,
}
request!(GetFloatingAddress, "cluster.address", Monitor, AnyMember => Option<FloatingAddress>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FloatingAddress {
    pub address: IpAddr,
    /// Whether this member serves clients at this moment.
    pub hold: bool,
    pub failover_timeout_ms: Option<u64>,
    /// The clients of the active before this one, each with the port that it was connected to.
    pub former_clients: Vec<(SocketAddr, u16)>,
}
