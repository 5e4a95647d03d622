//! The broker as a whole, and the history that the console draws.

use std::sync::{Arc, LazyLock};

use pillarbox_control::api::*;
use pillarbox_stats::{Statistic, Statistics};
use serde_json::{Value as Json, json};

use super::queues::Sums;
use super::{Call, clients, exchanges, queues, set_with_rate, with_rates};
use crate::http::figures::{self, Reading};
use crate::http::reply::{BROKER_DOWN, NOT_FOUND, Reply, no_route, ok};

/// Tools choose their requests by RabbitMQ's version. This is the one whose API we follow.
const RABBITMQ_VERSION: &str = "4.2.0";

pub fn route(call: &Call, method: &str, path: &[&str]) -> Reply {
    let figures = &call.shared.figures;
    match (method, path) {
        ("GET", ["overview"]) => overview(call),
        ("GET", ["cluster-name"]) => call.reply_one(json!({ "name": node_name() })),
        ("GET", ["nodes"]) => call.reply_list([node(call)?]),
        ("GET", ["nodes", name]) => {
            node(call).and_then(|node| if *name == node_name() { call.reply_one(node) } else { Err(NOT_FOUND) })
        }
        ("GET", ["pillarbox", "status"]) => call.viewer.require_monitor().and_then(|()| ok(&status(call)?)),
        ("GET", ["pillarbox", "history"]) => call.viewer.require_monitor().and_then(|()| {
            let span = call.target.number("seconds")?.map_or(u32::MAX, |span| span.try_into().unwrap_or(u32::MAX));
            ok(&figures.history.chart(span))
        }),
        ("GET", ["pillarbox", "history", "queues", vhost, name]) => {
            ok(&figures.queues.chart(queues::find(call, vhost, name)?.id))
        }
        ("GET", ["pillarbox", "history", "exchanges", vhost, name]) => {
            ok(&figures.exchanges.chart(exchanges::find(call, vhost, name)?.id))
        }
        ("GET", ["pillarbox", "history", "connections", name]) => {
            ok(&figures.connections.chart(clients::find(call, name)?.1.info.id))
        }
        _ => Err(no_route(method)),
    }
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

/// Adds the statistics of one part of the status.
fn rated<S: Statistics>(call: &Call, status: &Status, object: Json, part: fn(&Status) -> &S) -> Json {
    let read = |statistic: &'static Statistic<S>| {
        let read = |status: &Status| statistic.of(part(status));
        Reading { statistic, value: read(status), rate: call.shared.figures.history.rate(read) }
    };
    with_rates(object, figures::rated().map(read))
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
    overview["node"] = node_name().into();
    overview["listeners"] = status.listeners.iter().map(listener).collect();
    if status.lacks_queues() {
        // Its zeros would pass for those of the cluster.
        return;
    }
    overview["queue_totals"] = rated(call, status, json!({}), |status| &status.totals);
    overview["churn_rates"] = rated(call, status, json!({}), |status| &status.connections);
    overview["object_totals"] = object_totals(&status.totals);
    *overview = rated(call, status, overview.take(), |status| &status.messages);
}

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
    let mut queue_totals = sums.add_to(json!({}));
    overview["message_stats"] = queue_totals.as_object_mut().and_then(|all| all.remove("message_stats")).into();
    overview["queue_totals"] = queue_totals;
    let (exchanges, connections) = (exchanges as u64, connections.len() as u64);
    let totals = Totals { queues, exchanges, connections, channels, consumers, ..Totals::default() };
    overview["object_totals"] = object_totals(&totals);
    Ok(())
}

fn object_totals(Totals { queues, exchanges, connections, channels, consumers, .. }: &Totals) -> Json {
    json!({
        "queues": queues, "exchanges": exchanges, "connections": connections,
        "channels": channels, "consumers": consumers,
    })
}

fn node(call: &Call) -> Reply<Json> {
    call.viewer.require_monitor()?;
    let status = status(call)?;
    let mut node = json!({
        "name": node_name(),
        "type": "disc",
        "running": true,
        "being_drained": !status.serving,
        "partitions": [],
        "uptime": status.uptime_seconds * 1000,
        "processors": std::thread::available_parallelism().map_or(1, usize::from),
        "rates_mode": "basic",
        "mem_limit": status.memory.limit_bytes,
        "mem_alarm": status.is_raised(AlarmKind::Memory),
        "disk_free_limit": status.store.disk_free_limit_bytes,
        "disk_free_alarm": status.is_raised(AlarmKind::Disk),
    });
    let sockets = |status: &Status| status.totals.connections;
    set_with_rate(&mut node, "sockets_used", sockets(&status), call.shared.figures.history.rate(sockets));
    let node = rated(call, &status, node, |status| &status.memory);
    let node = rated(call, &status, node, |status| &status.store);
    Ok(rated(call, &status, node, |status| &status.connections))
}
