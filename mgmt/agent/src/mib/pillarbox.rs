//! PILLARBOX-MIB. The numbers here are those of `mgmt/mibs/PILLARBOX-MIB.txt`, and must never change.

use std::rc::Rc;
use std::sync::Arc;

use pillarbox_control::api::*;
use pillarbox_snmp::{Oid, Value};

use super::tree::{Columns, Source, Tree, live};
use super::{PILLARBOX, date_and_time, octets_index, text, under};
use crate::broker::{Broker, Rows};
use crate::host;
use crate::snmp::Agent;

pub const BROKER: &[u32] = &[1];
pub const QUEUE_ENTRY: &[u32] = &[6, 1, 1];
pub const ALARM_ENTRY: &[u32] = &[9, 1, 1];
pub const CERTIFICATE_ENTRY: &[u32] = &[10, 1, 1];

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let broker = &agent.broker;
    add_broker(tree, agent.clone());
    add_totals(tree, broker);
    add_listeners(tree, broker);
    add_vhosts(tree, broker);
    add_queues(tree, broker);
    add_exchanges(tree, broker);
    add_store(tree, broker);
    add_alarms(tree, broker);
    add_certificates(tree, broker);
}

/// A name under `pbxObjects`.
pub fn object(arcs: &[u32]) -> Oid {
    under(&under(PILLARBOX, &[1]), arcs)
}

/// An arc holds 32 bits, so an id takes two.
pub fn id_index(id: u64) -> Oid {
    vec![(id >> 32) as u32, id as u32]
}

pub fn name_index(name: &str) -> Oid {
    const LONGEST: usize = 64;
    octets_index(&name.as_bytes()[..name.floor_char_boundary(LONGEST)])
}

pub fn alarm_index(kind: AlarmKind) -> Oid {
    vec![match kind {
        AlarmKind::Other => 1,
        AlarmKind::Memory => 2,
        AlarmKind::Disk => 3,
        AlarmKind::StoreFailed => 4,
        AlarmKind::CertificateExpiry => 5,
        AlarmKind::Faults => 6,
        AlarmKind::OneCopy => 7,
        AlarmKind::NoActive => 8,
        AlarmKind::GroupIncomplete => 9,
        AlarmKind::Stalled => 10,
        AlarmKind::JournalSetAside => 11,
    }]
}

/// Whole days, rounded down, so negative from the moment of expiry.
pub fn days_left(certificate: &CertificateStatus) -> Value {
    let seconds = i128::from(certificate.expires_at) - i128::from(host::unix_time());
    Value::Integer(seconds.div_euclid(24 * 60 * 60).try_into().unwrap_or(i32::MAX))
}

fn add_broker(tree: &mut Tree, agent: Arc<Agent>) {
    tree.scalars(object(BROKER), status(&agent.broker))
        .column(2, |status| text(&status.version))
        .column(3, |status| Value::gauge(status.uptime_seconds))
        .column(5, |status| Value::truth(status.serving))
        .column(6, |status| Value::gauge(status.alarms.len() as u64))
        .column(7, |status| kibibytes(status.memory.used_bytes))
        .column(8, |status| kibibytes(status.memory.resident_bytes))
        .column(9, |status| kibibytes(status.memory.limit_bytes));
    tree.scalars(object(BROKER), live(move || [agent.clone()]))
        .column(1, |agent| Value::truth(agent.broker.status().is_some()))
        .column(4, |agent| Value::ticks(agent.service.lock().started()))
        .column(10, |agent| agent.in_force().queue_threshold.map(Value::gauge));
}

fn add_totals(tree: &mut Tree, broker: &Arc<Broker>) {
    tree.scalars(object(&[2]), status(broker))
        .column(1, |status| Value::gauge(status.totals.vhosts))
        .column(2, |status| Value::gauge(status.totals.queues))
        .column(3, |status| Value::gauge(status.totals.exchanges))
        .column(4, |status| Value::gauge(status.totals.bindings))
        .column(5, |status| Value::gauge(status.totals.connections))
        .column(6, |status| Value::gauge(status.totals.channels))
        .column(7, |status| Value::gauge(status.totals.consumers))
        .column(8, |status| Value::gauge(status.totals.ready))
        .column(9, |status| Value::gauge(status.totals.unacknowledged))
        .column(10, |status| kibibytes(status.totals.ready_bytes));
    let mut counters = tree.scalars(object(&[3]), status(broker));
    counters
        .column(1, |status| Value::Counter64(status.connections.opened))
        .column(2, |status| Value::Counter64(status.connections.closed))
        .column(3, |status| Value::Counter64(status.connections.failed_logins))
        .column(4, |status| Value::Counter64(status.connections.bytes_in))
        .column(5, |status| Value::Counter64(status.connections.bytes_out))
        .column(6, |status| Value::Counter64(status.messages.received))
        .column(7, |status| Value::Counter64(status.messages.confirmed))
        .column(8, |status| Value::Counter64(status.messages.published))
        .column(9, |status| Value::Counter64(status.messages.delivered))
        .column(10, |status| Value::Counter64(status.messages.redelivered))
        .column(11, |status| Value::Counter64(status.messages.acknowledged))
        .column(12, |status| Value::Counter64(status.messages.dead_lettered))
        .column(13, |status| Value::Counter64(status.messages.unroutable))
        .column(14, |status| Value::Counter64(status.messages.returned));
    add_discards(&mut counters, 15, |status| &status.messages.discarded);
}

/// The total at `first`, and then a column for each reason.
fn add_discards<R: 'static>(columns: &mut Columns<'_, R>, first: u32, of: fn(&R) -> &Discards) {
    columns
        .column(first, move |row| Value::Counter64(of(row).total()))
        .column(first + 1, move |row| Value::Counter64(of(row).expired))
        .column(first + 2, move |row| Value::Counter64(of(row).max_length))
        .column(first + 3, move |row| Value::Counter64(of(row).rejected))
        .column(first + 4, move |row| Value::Counter64(of(row).delivery_limit))
        .column(first + 5, move |row| Value::Counter64(of(row).refused))
        .column(first + 6, move |row| Value::Counter64(of(row).purged))
        .column(first + 7, move |row| Value::Counter64(of(row).queue_deleted))
        .column(first + 8, move |row| Value::Counter64(of(row).dead_letter_cycle))
        .column(first + 9, move |row| Value::Counter64(of(row).dead_letter_unroutable))
        .column(first + 10, move |row| Value::Counter64(of(row).conflated))
        .column(first + 11, move |row| Value::Counter64(of(row).injected));
}

fn add_listeners(tree: &mut Tree, broker: &Arc<Broker>) {
    let listeners = from_status(broker, |status| status.listeners.clone());
    tree.table(object(&[4, 1, 1]), listeners, |listener| name_index(&listener.address))
        .column(2, |listener| text(&listener.address))
        .column(3, |listener| {
            let role = ["producer", "consumer", "both"].iter().position(|role| *role == listener.role);
            role.map(|place| Value::integer(place as u64 + 1))
        })
        .column(4, |listener| Value::truth(listener.tls))
        .column(5, |listener| Value::gauge(listener.connections))
        .column(6, |listener| Value::Counter64(listener.accepted))
        .column(7, |listener| Value::Counter64(listener.refused));
}

fn add_vhosts(tree: &mut Tree, broker: &Arc<Broker>) {
    tree.table(object(&[5, 1, 1]), listed(broker, Broker::vhosts), |vhost| id_index(vhost.id))
        .column(3, |vhost| text(&vhost.name))
        .column(4, |vhost| Value::gauge(vhost.connections))
        .column(5, |vhost| Value::gauge(vhost.queues))
        .column(6, |vhost| Value::gauge(vhost.exchanges))
        .column(7, |vhost| Value::gauge(vhost.ready))
        .column(8, |vhost| Value::gauge(vhost.unacknowledged));
}

fn add_queues(tree: &mut Tree, broker: &Arc<Broker>) {
    let mut columns = tree.table(object(QUEUE_ENTRY), listed(broker, Broker::queues), |queue| id_index(queue.id));
    columns
        .column(3, |queue| text(&queue.vhost))
        .column(4, |queue| text(&queue.name))
        .column(5, |queue| Value::truth(queue.durable))
        .column(6, |queue| Value::gauge(queue.ready))
        .column(7, |queue| Value::gauge(queue.unacknowledged))
        .column(8, |queue| Value::gauge(queue.consumers))
        .column(9, |queue| Value::gauge(queue.oldest_message_age_ms.unwrap_or(0) / 1000))
        .column(10, |queue| kibibytes(queue.ready_bytes))
        .column(11, |queue| kibibytes(queue.memory_bytes))
        .column(12, |queue| Value::Counter64(queue.published))
        .column(13, |queue| Value::Counter64(queue.delivered))
        .column(14, |queue| Value::Counter64(queue.redelivered))
        .column(15, |queue| Value::Counter64(queue.acknowledged))
        .column(16, |queue| Value::Counter64(queue.dead_lettered));
    add_discards(&mut columns, 17, |queue| &queue.discarded);
}

fn add_exchanges(tree: &mut Tree, broker: &Arc<Broker>) {
    tree.table(object(&[7, 1, 1]), listed(broker, Broker::exchanges), |exchange| id_index(exchange.id))
        .column(3, |exchange| text(&exchange.vhost))
        .column(4, |exchange| text(&exchange.name))
        .column(5, |exchange| text(&exchange.kind))
        .column(6, |exchange| Value::truth(exchange.durable))
        .column(7, |exchange| Value::gauge(exchange.bindings))
        .column(8, |exchange| Value::Counter64(exchange.messages_in))
        .column(9, |exchange| Value::Counter64(exchange.messages_out));
}

fn add_store(tree: &mut Tree, broker: &Arc<Broker>) {
    let mebibytes = |bytes: u64| Value::gauge(bytes.div_ceil(1 << 20));
    tree.scalars(object(&[8]), status(broker))
        .column(1, move |status| mebibytes(status.store.disk_used_bytes))
        .column(2, move |status| mebibytes(status.store.disk_free_bytes))
        .column(3, move |status| mebibytes(status.store.disk_free_limit_bytes))
        .column(4, move |status| mebibytes(status.store.live_bytes))
        .column(5, |status| Value::gauge(status.store.segments))
        .column(6, |status| Value::Counter64(status.store.syncs))
        .column(7, |status| Value::Counter64((status.store.sync_time.sum_seconds * 1e6) as u64));
}

fn add_alarms(tree: &mut Tree, broker: &Arc<Broker>) {
    let alarms = from_status(broker, |status| {
        let raised = status.alarms.iter().map(|alarm| (alarm.kind, Some(alarm.detail.clone())));
        // Of two rows with one index, the first is served.
        raised.chain(AlarmKind::KNOWN.map(|kind| (kind, None))).collect()
    });
    tree.table(object(ALARM_ENTRY), alarms, |(kind, _)| alarm_index(*kind))
        .column(2, |(kind, _)| text(kind.name()))
        .column(3, |(_, detail)| Value::truth(detail.is_some()))
        .column(4, |(_, detail)| text(detail.as_deref().unwrap_or_default()));
}

fn add_certificates(tree: &mut Tree, broker: &Arc<Broker>) {
    let certificates = from_status(broker, |status| status.certificates.clone());
    tree.table(object(CERTIFICATE_ENTRY), certificates, |certificate| name_index(&certificate.name))
        .column(2, |certificate| text(&certificate.name))
        .column(3, |certificate| text(&certificate.subject))
        .column(4, |certificate| date_and_time(certificate.expires_at))
        .column(5, days_left);
}

/// Rounded up, so that only nothing reads as zero.
fn kibibytes(bytes: u64) -> Value {
    Value::gauge(bytes.div_ceil(1024))
}

fn status(broker: &Arc<Broker>) -> Source<Arc<Status>> {
    let broker = broker.clone();
    live(move || broker.status())
}

pub fn from_status<R: 'static>(broker: &Arc<Broker>, rows: fn(&Status) -> Vec<R>) -> Source<R> {
    let broker = broker.clone();
    live(move || broker.status().as_deref().map(rows).unwrap_or_default())
}

fn listed<R: 'static>(broker: &Arc<Broker>, list: fn(&Broker) -> Rows<R>) -> Source<R> {
    let broker = broker.clone();
    Rc::new(move || list(&broker).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_past_32_bits_stay_apart_and_in_order() {
        assert_eq!([7, u32::MAX.into(), (1 << 32) + 7].map(id_index), [[0, 7], [0, u32::MAX], [1, 7]]);
    }
}
