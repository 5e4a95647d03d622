//! The cluster's part of PILLARBOX-MIB. A single broker has the scalars too.

use std::sync::Arc;

use pillarbox_control::api::{ClusterStatus, MemberRole};
use pillarbox_snmp::Value;

use super::agent::Agent;
use super::pillarbox::{from_status, name_index, object};
use super::text;
use super::tree::Tree;

pub const CLUSTER: &[u32] = &[12];

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let cluster = from_status(&agent.broker, |status| vec![status.cluster.clone()]);
    tree.scalars(object(CLUSTER), cluster)
        .column(1, |own| own.as_ref().map_or(Value::integer(2), |own| role(own.role)));
    let cluster = from_status(&agent.broker, |status| {
        vec![status.cluster.clone().unwrap_or(ClusterStatus { copies: 1, ..ClusterStatus::default() })]
    });
    tree.scalars(object(CLUSTER), cluster)
        .column(2, |cluster| text(&cluster.name))
        .column(3, |cluster| text(cluster.active.as_deref().unwrap_or_default()))
        .statistics(|cluster| cluster);
    let members =
        from_status(&agent.broker, |status| status.cluster.iter().flat_map(|it| it.members.clone()).collect());
    tree.table(object(&[12, 6, 1]), members, |member| name_index(&member.name))
        .column(2, |member| text(&member.name))
        .column(3, |member| text(&member.address))
        .column(4, |member| role(member.role))
        .statistics(|member| member);
}

pub fn role(role: MemberRole) -> Value {
    Value::integer(match role {
        MemberRole::Other => 1,
        MemberRole::Active => 3,
        MemberRole::Standby => 4,
        MemberRole::Witness => 5,
        MemberRole::Joining => 6,
        MemberRole::Removed => 7,
        MemberRole::Failed => 8,
    })
}
