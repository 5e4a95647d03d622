//! The metrics. A name that starts with `rabbitmq_` means what it does in RabbitMQ, so that dashboards carry over.

mod cluster;
mod exposition;
mod links;
mod routing;

use pillarbox_control::api::*;

use self::exposition::Exposition;
use super::routes::Lists;
use crate::host;

/// A name, its help, and how to read it.
type Metric<T> = (&'static str, &'static str, fn(&T) -> u64);

#[rustfmt::skip]
const BROKER: &[Metric<Status>] = &[
    ("pillarbox_serving", "Whether clients are being served.", |s| s.serving.into()),
    ("pillarbox_start_time_seconds", "When the broker started, since the Unix epoch.", |s| s.started_at),
    ("pillarbox_uptime_seconds", "How long the broker has been running.", |s| s.uptime_seconds),
    ("pillarbox_vhosts", "Virtual hosts.", |s| s.totals.vhosts),
    ("pillarbox_exchanges", "Exchanges.", |s| s.totals.exchanges),
    ("pillarbox_bindings", "Bindings.", |s| s.totals.bindings),
    ("pillarbox_messages_ready", "Messages waiting in all queues.", |s| s.totals.ready),
    ("pillarbox_messages_unacked", "Messages delivered and not yet acknowledged.", |s| s.totals.unacknowledged),
    ("pillarbox_messages_ready_bytes", "Size of the messages waiting in all queues.", |s| s.totals.ready_bytes),
    ("rabbitmq_queues", "Queues.", |s| s.totals.queues),
    ("rabbitmq_connections", "Open connections.", |s| s.totals.connections),
    ("rabbitmq_channels", "Open channels.", |s| s.totals.channels),
    ("rabbitmq_consumers", "Consumers.", |s| s.totals.consumers),
    ("rabbitmq_connections_opened_total", "Connections opened.", |s| s.connections.opened),
    ("rabbitmq_connections_closed_total", "Connections closed.", |s| s.connections.closed),
    ("rabbitmq_auth_attempts_failed_total", "Logins refused.", |s| s.connections.failed_logins),
    ("rabbitmq_connection_incoming_bytes_total", "Bytes read from clients.", |s| s.connections.bytes_in),
    ("rabbitmq_connection_outgoing_bytes_total", "Bytes written to clients.", |s| s.connections.bytes_out),
    ("rabbitmq_global_messages_received_total", "Messages taken from producers.", |s| s.messages.received),
    ("rabbitmq_global_messages_confirmed_total", "Messages confirmed to producers.", |s| s.messages.confirmed),
    ("rabbitmq_global_messages_routed_total", "Messages put in queues.", |s| s.messages.published),
    ("rabbitmq_global_messages_unroutable_dropped_total", "Messages dropped for want of a queue.", |s| s.messages.unroutable),
    ("rabbitmq_global_messages_unroutable_returned_total", "Messages returned for want of a queue.", |s| s.messages.returned),
    ("rabbitmq_global_messages_delivered_total", "Messages delivered.", |s| s.messages.delivered),
    ("rabbitmq_global_messages_redelivered_total", "Messages delivered again.", |s| s.messages.redelivered),
    ("rabbitmq_global_messages_acknowledged_total", "Messages acknowledged.", |s| s.messages.acknowledged),
    ("pillarbox_messages_dead_lettered_total", "Messages sent to a dead-letter exchange.", |s| s.messages.dead_lettered),
    ("pillarbox_memory_used_bytes", "Memory that counts against the limit.", |s| s.memory.used_bytes),
    ("rabbitmq_process_resident_memory_bytes", "Resident memory of the broker.", |s| s.memory.resident_bytes),
    ("rabbitmq_resident_memory_limit_bytes", "The broker's memory limit.", |s| s.memory.limit_bytes),
    ("rabbitmq_disk_space_available_bytes", "Free space on the data disk.", |s| s.store.disk_free_bytes),
    ("rabbitmq_disk_space_available_limit_bytes", "Free space at which the disk alarm is raised.", |s| s.store.disk_free_limit_bytes),
    ("rabbitmq_alarms_memory_used_watermark", "Whether the memory alarm is raised.", |s| raised(s, AlarmKind::Memory)),
    ("rabbitmq_alarms_free_disk_space_watermark", "Whether the disk alarm is raised.", |s| raised(s, AlarmKind::Disk)),
    ("rabbitmq_io_sync_ops_total", "Syncs of the journal.", |s| s.store.syncs),
    ("pillarbox_store_disk_used_bytes", "Disk space that the journal takes.", |s| s.store.disk_used_bytes),
    ("pillarbox_store_live_bytes", "The part of the journal that is still needed.", |s| s.store.live_bytes),
    ("pillarbox_store_segments", "Files of the journal.", |s| s.store.segments),
];

/// RabbitMQ gives these for each queue or, without labels, for all together.
#[rustfmt::skip]
const ALL_QUEUES: &[Metric<Totals>] = &[
    ("rabbitmq_queue_messages", "Messages ready or unacknowledged.", |t| t.ready + t.unacknowledged),
    ("rabbitmq_queue_messages_ready", "Messages waiting for a consumer.", |t| t.ready),
    ("rabbitmq_queue_messages_unacked", "Messages delivered and not yet acknowledged.", |t| t.unacknowledged),
    ("rabbitmq_queue_messages_ready_bytes", "Size of the messages waiting.", |t| t.ready_bytes),
    ("rabbitmq_queue_consumers", "Consumers.", |t| t.consumers),
];

#[rustfmt::skip]
const QUEUE: &[Metric<QueueInfo>] = &[
    ("rabbitmq_queue_messages", "Messages ready or unacknowledged.", |q| q.ready + q.unacknowledged),
    ("rabbitmq_queue_messages_ready", "Messages waiting for a consumer.", |q| q.ready),
    ("rabbitmq_queue_messages_unacked", "Messages delivered and not yet acknowledged.", |q| q.unacknowledged),
    ("rabbitmq_queue_messages_ready_bytes", "Size of the messages waiting.", |q| q.ready_bytes),
    ("rabbitmq_queue_consumers", "Consumers.", |q| q.consumers),
    ("rabbitmq_queue_messages_ram_bytes", "Size of the messages held in memory.", |q| q.memory_bytes),
    ("rabbitmq_queue_messages_published_total", "Messages put in the queue.", |q| q.published),
    ("pillarbox_queue_messages_delivered_total", "Messages delivered.", |q| q.delivered),
    ("rabbitmq_queue_messages_redelivered_total", "Messages delivered again.", |q| q.redelivered),
    ("rabbitmq_queue_messages_acked_total", "Messages acknowledged.", |q| q.acknowledged),
    ("pillarbox_queue_messages_dead_lettered_total", "Messages sent to a dead-letter exchange.", |q| q.dead_lettered),
];

const EXCHANGE: &[Metric<ExchangeInfo>] = &[
    ("rabbitmq_exchange_messages_published_total", "Messages that came to the exchange.", |e| e.messages_in),
    ("pillarbox_exchange_messages_routed_total", "Messages that the exchange passed on.", |e| e.messages_out),
    ("pillarbox_exchange_bindings", "Bindings from the exchange.", |e| e.bindings),
];

const VHOST: &[Metric<VhostInfo>] = &[
    ("pillarbox_vhost_connections", "Open connections.", |v| v.connections),
    ("pillarbox_vhost_queues", "Queues.", |v| v.queues),
];

const LISTENER: &[Metric<ListenerStatus>] = &[
    ("pillarbox_listener_connections", "Open connections.", |l| l.connections),
    ("pillarbox_listener_connections_accepted_total", "Connections accepted.", |l| l.accepted),
    ("pillarbox_listener_connections_refused_total", "Connections refused.", |l| l.refused),
];

/// With no `status`, this says only that the broker is down. With no `lists`, it gives only totals.
pub fn render(status: Option<&Status>, lists: Option<&Lists>) -> String {
    let mut out = Exposition::default();
    out.single("pillarbox_up", "Whether the broker answers.", u8::from(status.is_some()));
    let Some(status) = status else { return out.0 };
    add_identity(&mut out, status);
    add_broker(&mut out, status);
    links::add(&mut out, &status.links);
    status.cluster.iter().for_each(|group| cluster::add(&mut out, group));
    match lists {
        Some(lists) => add_objects(&mut out, lists),
        None => each(&mut out, ALL_QUEUES, [&status.totals], |_| []),
    }
    out.0
}

fn add_identity(out: &mut Exposition, status: &Status) {
    let host = host::name();
    out.family("pillarbox_build_info", "The broker's version.").sample(&[("version", &status.version)], 1);
    // RabbitMQ's dashboards join every query with this, and choose the node and the endpoint by its labels.
    let node = format!("pillarbox@{host}");
    let labels = [("rabbitmq_node", node.as_str()), ("rabbitmq_cluster", &host), ("rabbitmq_endpoint", "aggregated")];
    out.family("rabbitmq_identity_info", "The names of this node and its cluster.").sample(&labels, 1);
}

fn add_broker(out: &mut Exposition, status: &Status) {
    each(out, BROKER, [status], |_| []);
    each(out, LISTENER, &status.listeners, |listener| [("address", &listener.address), ("role", &listener.role)]);

    let mut discards = out.family("pillarbox_messages_discarded_total", "Messages discarded, by reason.");
    for (reason, count) in status.messages.discarded.by_reason() {
        discards.sample(&[("reason", reason)], count);
    }
    let mut alarms = out.family("pillarbox_alarm", "Whether the alarm is raised.");
    for kind in AlarmKind::KNOWN {
        alarms.sample(&[("alarm", kind.name())], raised(status, kind));
    }
    let mut expiries = out.family("pillarbox_certificate_expiry_timestamp_seconds", "When the certificate expires.");
    for certificate in &status.certificates {
        expiries.sample(&[("name", &certificate.name), ("subject", &certificate.subject)], certificate.expires_at);
    }
    out.single("rabbitmq_io_sync_time_seconds_total", "Time spent in syncs.", status.store.sync_time.sum_seconds);
    out.histogram("pillarbox_store_sync_duration_seconds", "How long a sync took.", &status.store.sync_time);
    out.histogram("pillarbox_time_in_queue_seconds", "How long a message waited for delivery.", &status.time_in_queue);
}

fn add_objects(out: &mut Exposition, lists: &Lists) {
    each(out, VHOST, &*lists.vhosts, |vhost| [("vhost", &vhost.name)]);
    each(out, EXCHANGE, &*lists.exchanges, |exchange| [("vhost", &exchange.vhost), ("exchange", &exchange.name)]);
    each(out, QUEUE, &*lists.queues, |queue| [("vhost", &queue.vhost), ("queue", &queue.name)]);
    routing::add(out, lists);

    let mut ages =
        out.family("pillarbox_queue_oldest_message_age_seconds", "How long the oldest ready message has waited.");
    for queue in lists.queues.iter() {
        let seconds = queue.oldest_message_age_ms.unwrap_or(0) as f64 / 1000.0;
        ages.sample(&[("vhost", &queue.vhost), ("queue", &queue.name)], seconds);
    }
    let mut discards = out.family("pillarbox_queue_messages_discarded_total", "Messages discarded, by reason.");
    for queue in lists.queues.iter() {
        for (reason, count) in queue.discarded.by_reason() {
            discards.sample(&[("vhost", &queue.vhost), ("queue", &queue.name), ("reason", reason)], count);
        }
    }
}

fn each<'a, T: 'a, const LABELS: usize>(
    out: &mut Exposition,
    metrics: &[Metric<T>],
    rows: impl IntoIterator<Item = &'a T> + Copy,
    labels: fn(&'a T) -> [(&'a str, &'a str); LABELS],
) {
    for (name, help, read) in metrics {
        let mut family = out.family(name, help);
        rows.into_iter().for_each(|row| family.sample(&labels(row), read(row)));
    }
}

fn raised(status: &Status, kind: AlarmKind) -> u64 {
    status.alarms.iter().any(|alarm| alarm.kind == kind).into()
}
