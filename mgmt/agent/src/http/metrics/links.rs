//! The metrics of shovels and federation links.

use pillarbox_control::api::{LinkState, LinkStatus};

use super::exposition::Exposition;
use super::{Metric, each};

#[rustfmt::skip]
const LINK: &[Metric<LinkStatus>] = &[
    ("pillarbox_link_up", "Whether the link is connected.", |l| matches!(l.state, LinkState::Running | LinkState::Blocked).into()),
    ("pillarbox_link_blocked", "Whether the destination takes nothing for now.", |l| (l.state == LinkState::Blocked).into()),
    ("pillarbox_link_messages_forwarded_total", "Messages that the destination has confirmed.", |l| l.forwarded),
    ("pillarbox_link_forwarded_bytes_total", "Size of those messages.", |l| l.forwarded_bytes),
    ("pillarbox_link_messages_skipped_total", "Messages that had been here before, had made too many hops, or were dropped as unroutable.", |l| l.skipped),
    ("pillarbox_link_messages_unconfirmed", "Messages that wait for the destination's confirm.", |l| l.unconfirmed),
    ("pillarbox_link_bindings", "Bindings made upstream.", |l| l.bindings),
    ("pillarbox_link_failures_total", "Lost connections and failed attempts.", |l| l.failures),
];

pub fn add(out: &mut Exposition, links: &[LinkStatus]) {
    if !links.is_empty() {
        each(out, LINK, links, |link| {
            [("vhost", &link.vhost), ("link", &link.name), ("kind", link.kind.name()), ("federated", link.federated())]
        });
    }
}
