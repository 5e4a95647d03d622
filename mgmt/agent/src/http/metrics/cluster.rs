//! The metrics of a group.

use pillarbox_control::api::{ClusterStatus, MemberRole, MemberStatus};

use super::exposition::Exposition;
use super::{Metric, each};

#[rustfmt::skip]
const GROUP: &[Metric<ClusterStatus>] = &[
    ("pillarbox_cluster_copies", "Members that keep each confirmed message; 0 with no active.", |c| c.copies),
    ("pillarbox_cluster_term", "Rises with each election.", |c| c.term),
    ("pillarbox_cluster_failovers_total", "Changes of the active that this member has seen.", |c| c.failovers),
];

#[rustfmt::skip]
const MEMBER: &[Metric<MemberStatus>] = &[
    ("pillarbox_cluster_member_active", "Whether the member serves clients.", |m| (m.role == MemberRole::Active).into()),
    ("pillarbox_cluster_member_reachable", "Whether the member answers.", |m| m.reachable.into()),
    ("pillarbox_cluster_member_in_step", "Whether the member is less than about a second behind.", |m| m.in_step.into()),
    ("pillarbox_cluster_member_lag_batches", "Batches of the journal that the member lacks.", |m| m.lag_batches),
    ("pillarbox_cluster_member_lag_bytes", "Their size, as far as they are still in the log.", |m| m.lag_bytes),
    ("pillarbox_cluster_member_copy_remaining_bytes", "What is left of a whole copy for the member.", |m| m.copy.map_or(0, |(done, total)| total.saturating_sub(done))),
];

pub fn add(out: &mut Exposition, cluster: &ClusterStatus) {
    let mut roles = out.family("pillarbox_cluster_role", "Whether this member has the role.");
    for role in MemberRole::KNOWN {
        roles.sample(&[("role", role.name())], u8::from(role == cluster.role));
    }
    each(out, GROUP, [cluster], |_| []);
    each(out, MEMBER, &cluster.members, |member| [("member", &member.name)]);
}
