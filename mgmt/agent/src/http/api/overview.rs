//! The broker as a whole, and the history that the console draws.

use std::sync::{Arc, LazyLock};

use pillarbox_control::api::*;
use serde_json::{Value as Json, json};

use super::queues::Sums;
use super::{Call, clients, exchanges, queues, with_rates};
use crate::http::reply::{BROKER_DOWN, NOT_FOUND, Reply, ok};

/// Tools choose their requests by RabbitMQ's version. This is the one whose API we follow.
const RABBITMQ_VERSION: &str = "4.2.0";

pub fn route(call: &Call, method: &str, path: &[&str]) -> Option<Reply> {
    let figures = &call.shared.figures;
    Some(match (method, path) {
        ("GET", ["overview"]) => overview(call),
        ("GET", ["cluster-name"]) => call.reply_one(json!({ "name": node_name() })),
        ("GET", ["nodes"]) => node(call).and_then(|node| call.reply_list([node])),
        ("GET", ["nodes", name]) => {
            node(call).and_then(|node| if *name == node_name() { call.reply_one(node) } else { Err(NOT_FOUND) })
        }
        ("GET", ["pillarbox", "status"]) => call.viewer.require_monitor().and_then(|()| ok(&status(call)?)),
        ("GET", ["pillarbox", "history"]) => call.viewer.require_monitor().and_then(|()| {
            let span = call.target.number("seconds")?.map_or(u32::MAX, |span| span.try_into().unwrap_or(u32::MAX));
            ok(&figures.history.chart(span))
        }),
        ("GET", ["pillarbox", "history", "queues", vhost, name]) => {
            queues::find(call, vhost, name).and_then(|found| ok(&figures.queues.chart(found.id)))
        }
        ("GET", ["pillarbox", "history", "exchanges", vhost, name]) => {
            exchanges::find(call, vhost, name).and_then(|found| ok(&figures.exchanges.chart(found.id)))
        }
        ("GET", ["pillarbox", "history", "connections", name]) => {
            clients::find(call, name).and_then(|found| ok(&figures.connections.chart(found.1.info.id)))
        }
        _ => return None,
    })
}

pub fn node_name() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| format!("pillarbox@{}", crate::host::name()));
    &NAME
}

/// With many queues a fresh one is costly, so the watcher's will do.
pub fn status(call: &Call) -> Reply<Arc<Status>> {
    let broker = &call.shared.broker;
    if broker.pause().as_secs() > 0 { broker.last_status().1 } else { broker.status() }.ok_or(BROKER_DOWN)
}

pub fn protocol(listener: &ListenerStatus) -> &'static str {
    if listener.tls { "amqp/ssl" } else { "amqp" }
}

type Figure = (&'static str, fn(&Status) -> u64);

fn rated<const N: usize>(call: &Call, status: &Status, object: Json, figures: [Figure; N]) -> Json {
    with_rates(object, figures.map(|(name, read)| (name, read(status), call.shared.figures.history.rate(read))))
}

fn overview(call: &Call) -> Reply {
    let status = status(call)?;
    let mut overview = json!({
        "product_name": "Pillarbox",
        "product_version": status.version,
        "rabbitmq_version": RABBITMQ_VERSION,
        "management_version": RABBITMQ_VERSION,
        "cluster_name": node_name(),
        "rates_mode": "basic",
        "default_queue_type": "classic",
        "disable_stats": false,
    });
    if call.viewer.sees_everything() {
        add_everything(call, &status, &mut overview)
    } else {
        add_own(call, &mut overview)?
    }
    call.reply_one(overview)
}

fn add_everything(call: &Call, status: &Status, overview: &mut Json) {
    let totals: [Figure; 3] = [
        ("messages", |status| status.totals.ready + status.totals.unacknowledged),
        ("messages_ready", |status| status.totals.ready),
        ("messages_unacknowledged", |status| status.totals.unacknowledged),
    ];
    let messages: [Figure; 8] = [
        ("publish", |status| status.messages.received),
        ("confirm", |status| status.messages.confirmed),
        ("deliver", |status| status.messages.delivered),
        ("deliver_get", |status| status.messages.delivered),
        ("redeliver", |status| status.messages.redelivered),
        ("ack", |status| status.messages.acknowledged),
        ("drop_unroutable", |status| status.messages.unroutable),
        ("return_unroutable", |status| status.messages.returned),
    ];
    let listener = |listener: &ListenerStatus| {
        json!({
            "node": node_name(),
            "protocol": protocol(listener),
            "ip_address": listener.socket_address().map(|address| address.ip()),
            "port": listener.socket_address().map(|address| address.port()),
            "tls": listener.tls,
            "role": listener.role,
        })
    };
    let Totals { queues, exchanges, connections, channels, consumers, .. } = status.totals;
    overview["node"] = node_name().into();
    overview["listeners"] = status.listeners.iter().map(listener).collect();
    if status.is_passive() {
        // Its zeros would pass for those of the cluster.
        return;
    }
    overview["queue_totals"] = rated(call, status, json!({}), totals);
    overview["message_stats"] = rated(call, status, json!({}), messages);
    overview["churn_rates"] = rated(call, status, json!({}), CHURN);
    overview["object_totals"] = object_totals([queues, exchanges, connections, channels, consumers]);
}

const CHURN: [Figure; 2] = [
    ("connection_created", |status| status.connections.opened),
    ("connection_closed", |status| status.connections.closed),
];

/// The totals of the user's own vhosts and connections.
fn add_own(call: &Call, overview: &mut Json) -> Reply<()> {
    let (mut sums, mut queues, mut consumers) = (Sums::default(), 0, 0);
    for row in call.shared.figures.queues.rows()?.iter().filter(|row| call.viewer.is_in(&row.info.vhost)) {
        sums.add(row);
        (queues, consumers) = (queues + 1, consumers + row.info.consumers);
    }
    let exchanges =
        call.shared.figures.exchanges.rows()?.iter().filter(|row| call.viewer.is_in(&row.info.vhost)).count();
    let connections = clients::visible(call)?;
    let channels = connections.iter().map(|row| row.info.channels).sum();
    overview["queue_totals"] = sums.add_totals_to(json!({}));
    overview["message_stats"] = sums.message_stats();
    overview["object_totals"] =
        object_totals([queues, exchanges as u64, connections.len() as u64, channels, consumers]);
    Ok(())
}

fn object_totals(counts: [u64; 5]) -> Json {
    ["queues", "exchanges", "connections", "channels", "consumers"].into_iter().zip(counts).collect()
}

fn node(call: &Call) -> Reply<Json> {
    call.viewer.require_monitor()?;
    let status = status(call)?;
    let is_raised = |kind| status.alarms.iter().any(|alarm| alarm.kind == kind);
    let node = json!({
        "name": node_name(),
        "type": "disc",
        "running": true,
        "being_drained": !status.serving,
        "partitions": [],
        "uptime": status.uptime_seconds * 1000,
        "processors": std::thread::available_parallelism().map_or(1, usize::from),
        "rates_mode": "basic",
        "mem_limit": status.memory.limit_bytes,
        "mem_alarm": is_raised(AlarmKind::Memory),
        "disk_free_limit": status.store.disk_free_limit_bytes,
        "disk_free_alarm": is_raised(AlarmKind::Disk),
    });
    let figures: [Figure; 4] = [
        ("mem_used", |status| status.memory.resident_bytes),
        ("disk_free", |status| status.store.disk_free_bytes),
        ("sockets_used", |status| status.totals.connections),
        ("io_sync_count", |status| status.store.syncs),
    ];
    Ok(rated(call, &status, rated(call, &status, node, figures), CHURN))
}
