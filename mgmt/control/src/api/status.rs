//! The broker as a whole.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::request;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetStatus {}
request!(GetStatus, "status", Monitor, AnyMember => Status);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub version: String,
    /// The same in every reply of one run: a change means that the counters have started again.
    pub started_at: u64,
    pub uptime_seconds: u64,
    /// Whether clients are being served: false while starting or stopping.
    pub serving: bool,
    pub totals: Totals,
    pub messages: MessageCounters,
    pub connections: ConnectionCounters,
    pub memory: MemoryStatus,
    pub listeners: Vec<ListenerStatus>,
    pub store: StoreStatus,
    /// Only those that are raised.
    pub alarms: Vec<Alarm>,
    pub certificates: Vec<CertificateStatus>,
    pub time_in_queue: Histogram,
    /// Absent on a single broker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<super::ClusterStatus>,
    pub links: Vec<super::LinkStatus>,
}

impl Status {
    /// The alarm, if any, that says that the broker does not work. Every health check goes by it.
    pub fn breakdown(&self) -> Option<&Alarm> {
        self.alarms.iter().find(|alarm| matches!(alarm.kind, AlarmKind::StoreFailed | AlarmKind::Stalled))
    }
}

/// How many of each thing there are now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub vhosts: u64,
    pub queues: u64,
    pub exchanges: u64,
    pub bindings: u64,
    pub connections: u64,
    pub channels: u64,
    pub consumers: u64,
    pub ready: u64,
    pub unacknowledged: u64,
    pub ready_bytes: u64,
}

/// These include what queues counted before they were deleted, so they never fall.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MessageCounters {
    /// Taken from producers.
    pub received: u64,
    pub confirmed: u64,
    /// Put in queues: a message routed to two queues counts twice.
    pub published: u64,
    pub delivered: u64,
    pub redelivered: u64,
    pub acknowledged: u64,
    pub dead_lettered: u64,
    /// Matched no queue, and dropped.
    pub unroutable: u64,
    /// Matched no queue, and handed back to the producer.
    pub returned: u64,
    pub discarded: Discards,
}

/// Messages that left a queue without being consumed, or were turned away by it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Discards {
    pub expired: u64,
    pub max_length: u64,
    pub rejected: u64,
    pub delivery_limit: u64,
    pub refused: u64,
    pub purged: u64,
    pub queue_deleted: u64,
    pub dead_letter_cycle: u64,
    /// Dead-lettered to an exchange that is missing, or that routes them nowhere.
    pub dead_letter_unroutable: u64,
    /// Replaced by a newer message with the same key.
    pub conflated: u64,
    /// Lost on purpose, by a policy that injects faults.
    pub injected: u64,
}

impl Discards {
    pub fn by_reason(&self) -> [(&'static str, u64); 11] {
        [
            ("expired", self.expired),
            ("max_length", self.max_length),
            ("rejected", self.rejected),
            ("delivery_limit", self.delivery_limit),
            ("refused", self.refused),
            ("purged", self.purged),
            ("queue_deleted", self.queue_deleted),
            ("dead_letter_cycle", self.dead_letter_cycle),
            ("dead_letter_unroutable", self.dead_letter_unroutable),
            ("conflated", self.conflated),
            ("injected", self.injected),
        ]
    }

    pub fn total(&self) -> u64 {
        self.by_reason().iter().fold(0, |sum, (_, count)| sum.wrapping_add(*count))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectionCounters {
    pub opened: u64,
    pub closed: u64,
    pub failed_logins: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MemoryStatus {
    /// What counts against the limit.
    pub used_bytes: u64,
    pub resident_bytes: u64,
    pub limit_bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListenerStatus {
    /// An SCTP listener's starts with `sctp://`.
    pub address: String,
    /// `producer`, `consumer` or `both`.
    pub role: String,
    pub tls: bool,
    pub sctp: bool,
    pub connections: u64,
    pub accepted: u64,
    pub refused: u64,
}

impl ListenerStatus {
    pub fn socket_address(&self) -> Option<SocketAddr> {
        self.address.trim_start_matches("sctp://").parse().ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoreStatus {
    pub disk_used_bytes: u64,
    pub disk_free_bytes: u64,
    /// The disk alarm is raised when less than this is free.
    pub disk_free_limit_bytes: u64,
    pub live_bytes: u64,
    pub segments: u64,
    pub checkpoints: u64,
    pub compactions: u64,
    pub syncs: u64,
    pub sync_time: Histogram,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alarm {
    pub kind: AlarmKind,
    /// What is wrong, for a person to read.
    #[serde(default)]
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AlarmKind {
    Memory,
    Disk,
    StoreFailed,
    CertificateExpiry,
    /// A policy injects loss, delay or duplicates.
    Faults,
    /// The active has no standby that is in step.
    OneCopy,
    /// As far as this member knows, nobody serves clients.
    NoActive,
    /// The group would not survive the loss of one more member.
    GroupIncomplete,
    /// The disk or a thread hangs.
    Stalled,
    /// A member holds a journal that may have confirmed messages which the cluster lacks.
    JournalSetAside,
    /// One that a newer broker knows.
    #[serde(other)]
    Other,
}

impl AlarmKind {
    pub const KNOWN: [Self; 10] = [
        Self::Memory,
        Self::Disk,
        Self::StoreFailed,
        Self::CertificateExpiry,
        Self::Faults,
        Self::OneCopy,
        Self::NoActive,
        Self::GroupIncomplete,
        Self::Stalled,
        Self::JournalSetAside,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Disk => "disk",
            Self::StoreFailed => "store_failed",
            Self::CertificateExpiry => "certificate_expiry",
            Self::Faults => "faults",
            Self::OneCopy => "one_copy",
            Self::NoActive => "no_active",
            Self::GroupIncomplete => "group_incomplete",
            Self::Stalled => "stalled",
            Self::JournalSetAside => "journal_set_aside",
            Self::Other => "other",
        }
    }

    /// Whether producers are held up or refused while it is raised.
    pub fn stops_producers(self) -> bool {
        matches!(self, Self::Memory | Self::Disk | Self::StoreFailed | Self::Stalled)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CertificateStatus {
    /// What it is for, such as `server` or `ca`.
    pub name: String,
    pub subject: String,
    pub expires_at: u64,
}

/// Durations, counted in buckets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Histogram {
    /// The upper bound of each bucket, rising and finite.
    pub bounds_seconds: Vec<f64>,
    /// Not cumulative. One longer than the bounds: the last counts what is above them all.
    pub counts: Vec<u64>,
    pub sum_seconds: f64,
}

impl Histogram {
    pub fn count(&self) -> u64 {
        self.counts.iter().fold(0, |sum, count| sum.wrapping_add(*count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listener_has_a_port_on_either_transport() {
        for address in ["0.0.0.0:5673", "[::]:5673", "sctp://10.0.0.1:5673"] {
            let listener = ListenerStatus { address: address.into(), ..ListenerStatus::default() };
            assert_eq!(listener.socket_address().map(|address| address.port()), Some(5673), "{address}");
        }
    }
}
