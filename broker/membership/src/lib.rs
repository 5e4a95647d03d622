//! A machine's part in a cluster: joining and leaving, the replication port, and the floating address.
//!
//! `pillarbox-cluster` replicates, with no sockets or certificates. This gives it both.

mod attachment;
mod changes;
mod cluster;
mod config;
mod credentials;
mod enrolment;
mod floating;
mod interfaces;
mod join;
mod port;
mod status;
mod tls;

pub use changes::{found, join, leave};
pub use cluster::{Cluster, Membership};
pub use config::{ClusterConfig, DEFAULT_RETAINED_LOG, MemberConfig, check_floating, member_address};
pub use credentials::SharedCredentials;
pub use floating::hold as hold_address;
pub use join::invite;
