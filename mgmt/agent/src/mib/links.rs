//! `pbxLinkTable`: shovels and federation links.

use std::sync::Arc;

use pillarbox_snmp::Value;

use super::agent::Agent;
use super::pillarbox::{from_status, object};
use super::text;
use super::tree::Tree;

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let links = from_status(&agent.broker, |status| status.links.clone());
    // The MIB numbers the kinds and the states from 1, in the order of their enums.
    tree.table(object(&[13, 1, 1]), links, |link| vec![link.id])
        .column(2, |link| text(&link.vhost))
        .column(3, |link| text(&link.name))
        .column(4, |link| Value::integer(link.kind as u64 + 1))
        .column(5, |link| text(link.federated()))
        .column(6, |link| text(&link.source.uri))
        .column(7, |link| text(&link.destination.uri))
        .column(8, |link| Value::integer(link.state as u64 + 1))
        .column(9, |link| text(link.problem.as_deref().unwrap_or_default()))
        .statistics(|link| link);
}
