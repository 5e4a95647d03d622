//! The broker as a whole, and the history that the console draws.

use std::sync::Arc;

use pillarbox_control::api::*;
use pillarbox_stats::{RABBITMQ_VERSION, Statistic, Statistics};
use serde_json::{Value as Json, json};

use super::queues::Sums;
use super::{Call, clients, exchanges, features, queues, with_rates};
use crate::http::figures::{self, Reading};
use crate::http::names::{self, node_name};
use crate::http::reply::{BROKER_DOWN, NOT_FOUND, Reply, no_content, no_route, ok};

/// Tools require a string here.
const NO_ERLANG: &str = "none";

pub fn route(call: &Call, method: &str, path: &[&str]) -> Reply {
    let figures = &call.shared.figures;
    match (method, path) {
        ("GET", ["overview"]) => overview(call),
        ("GET", ["version"]) => ok(&RABBITMQ_VERSION),
        ("GET", ["cluster-name"]) => call.reply_one(json!({ "name": cluster_name(&*status(call)?) })),
        ("PUT", ["cluster-name"]) => {
            let (name, value) = (CLUSTER_NAME.into(), call.fields()?.required("name")?.into());
            call.order(&PutGlobalParameter(GlobalParameter { name, value })).map(no_content)
        }
        ("GET", ["nodes"]) => call.reply_list([node(call)?]),
        ("GET", ["nodes", name]) => {
            let mut node = require_node(call, name).and_then(|()| node(call))?;
            if call.target.flag("memory") {
                node["memory"] = memory(&*status(call)?);
            }
            call.reply_one(node)
        }
        ("GET", ["nodes", name, "memory"]) => {
            require_node(call, name).and_then(|()| ok(&json!({ "memory": memory(&*status(call)?) })))
        }
        ("GET", ["auth", "attempts", name]) => require_node(call, name).and_then(|()| {
            let counters = status(call)?.connections.clone();
            let (all, failed) = (counters.opened, counters.socket.failed_logins);
            ok(&json!([{
                "protocol": "amqp", "auth_attempts": all, "auth_attempts_failed": failed,
                "auth_attempts_succeeded": all.saturating_sub(failed),
            }]))
        }),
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

fn cluster_name(status: &Status) -> String {
    names::cluster_name(status).unwrap_or_else(|| node_name().into())
}

fn require_node(call: &Call, name: &str) -> Reply<()> {
    // Nagios's checks put RabbitMQ's prefix before the host.
    let is_ours = name == node_name() || name.strip_prefix("rabbit@").is_some_and(|host| host == crate::host::name());
    call.viewer.require_monitor().and(is_ours.then_some(()).ok_or(NOT_FOUND))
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
        "erlang_version": NO_ERLANG,
        "erlang_full_version": NO_ERLANG,
        "cluster_name": cluster_name(&status),
        "node": node_name(),
        "statistics_db_event_queue": 0,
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
    overview["listeners"] = status.listeners.iter().map(listener).collect();
    if status.lacks_queues() {
        // Its zeros would pass for those of the cluster.
        return;
    }
    overview["queue_totals"] = rated(call, status, json!({}), |status| &status.totals);
    overview["churn_rates"] = with_churn(call, status, json!({}));
    overview["object_totals"] = object_totals(&status.totals);
    *overview = rated(call, status, overview.take(), |status| &status.messages);
}

fn with_churn(call: &Call, status: &Status, object: Json) -> Json {
    rated(call, status, rated(call, status, object, |status| &status.connections), |status| &status.churn)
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
    let node = json!({
        "name": node_name(),
        "type": "disc",
        "running": true,
        "being_drained": !status.serving,
        "partitions": [],
        "uptime": status.uptime_seconds * 1000,
        "processors": std::thread::available_parallelism().map_or(1, usize::from),
        "rates_mode": "basic",
        "os_pid": status.process_id.to_string(),
        "run_queue": 0,
        "rabbitmq_version": RABBITMQ_VERSION,
        "enabled_plugins": features::PLUGINS,
        "applications": [{ "name": "rabbit", "description": "Pillarbox", "version": RABBITMQ_VERSION }],
        "mem_limit": status.memory.limit_bytes,
        "mem_alarm": status.is_raised(AlarmKind::Memory),
        "disk_free_limit": status.store.disk_free_limit_bytes,
        "disk_free_alarm": status.is_raised(AlarmKind::Disk),
    });
    let node = rated(call, &status, node, |status| &status.files);
    let node = rated(call, &status, node, |status| &status.memory);
    let node = rated(call, &status, node, |status| &status.store);
    Ok(with_churn(call, &status, node))
}

/// Messages and buffers are what RabbitMQ calls `binary`. Tools want each of its other parts too.
fn memory(Status { memory, .. }: &Status) -> Json {
    const OF_ERLANG: &str = "connection_readers connection_writers connection_channels connection_other queue_procs \
        quorum_queue_procs stream_queue_procs stream_queue_replica_reader_procs stream_queue_coordinator_procs plugins \
        metadata_store other_proc metrics mgmt_db mnesia quorum_ets metadata_store_ets other_ets msg_index code atom \
        quorum_queue_dlx_procs allocated_unused reserved_unallocated";
    let (resident, used) = (memory.resident_bytes, memory.used_bytes.min(memory.resident_bytes));
    let mut parts = json!({
        "binary": used,
        "other_system": resident - used,
        "strategy": "rss",
        "total": { "rss": resident, "allocated": resident, "erlang": resident },
    });
    OF_ERLANG.split(' ').for_each(|part| parts[part] = 0.into());
    parts
}
