//! The group's part of PILLARBOX-MIB. A single broker has the scalars too.

use std::sync::Arc;

use pillarbox_control::api::{ClusterStatus, MemberRole};
use pillarbox_snmp::Value;

use super::pillarbox::{from_status, name_index, object};
use super::text;
use super::tree::Tree;
use crate::snmp::Agent;

pub const CLUSTER: &[u32] = &[12];

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let single = || ClusterStatus { copies: 1, ..ClusterStatus::default() };
    let group = from_status(&agent.broker, |status| vec![status.cluster.clone()]);
    tree.scalars(object(CLUSTER), group)
        .column(1, |group| group.as_ref().map_or(Value::integer(2), |group| role(group.role)))
        .column(2, |group| text(group.as_ref().map_or("", |group| &group.name)))
        .column(3, |group| text(group.as_ref().and_then(|group| group.active.as_deref()).unwrap_or("")))
        .column(4, move |group| Value::gauge(group.clone().unwrap_or_else(single).copies))
        .column(5, |group| Value::Counter64(group.as_ref().map_or(0, |group| group.failovers)));
    let members =
        from_status(&agent.broker, |status| status.cluster.iter().flat_map(|it| it.members.clone()).collect());
    tree.table(object(&[12, 6, 1]), members, |member| name_index(&member.name))
        .column(2, |member| text(&member.name))
        .column(3, |member| text(&member.address))
        .column(4, |member| role(member.role))
        .column(5, |member| Value::truth(member.reachable))
        .column(6, |member| Value::truth(member.in_step))
        .column(7, |member| Value::gauge(member.lag_batches))
        .column(8, |member| Value::gauge(member.lag_bytes.div_ceil(1024)));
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
