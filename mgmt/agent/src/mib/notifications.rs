//! Which notification tells of each event.

use std::time::Duration;

use pillarbox_control::api::{AlarmKind, QueueInfo};
use pillarbox_snmp::{Notification, Oid, Value, VarBind};

use super::cluster::{CLUSTER, role};
use super::pillarbox::{ALARM_ENTRY, BROKER, CERTIFICATE_ENTRY, QUEUE_ENTRY};
use super::pillarbox::{alarm_index, days_left, id_index, name_index, object};
use super::{MIB_2, PILLARBOX, date_and_time, text, under};
use crate::events::Event;

pub fn notification(event: &Event, uptime: Duration) -> Notification {
    let standard = |number| vec![1, 3, 6, 1, 6, 3, 1, 1, 5, number];
    let ours = |number| under(PILLARBOX, &[0, number]);
    let state = |up| row(object(BROKER), &[0], [(1, Value::truth(up))]);
    let (oid, objects) = match event {
        Event::ColdStart => (standard(1), Vec::new()),
        Event::Interface(interface) => {
            let cells = [
                (1, Value::integer(interface.index.into())),
                (7, Value::truth(interface.enabled)),
                (8, Value::truth(interface.running)),
                (2, text(&interface.name)),
            ];
            (standard(if interface.running { 4 } else { 3 }), row(under(MIB_2, &[2, 2, 1]), &[interface.index], cells))
        }
        Event::BrokerUp => (ours(1), state(true)),
        Event::BrokerDown => (ours(2), state(false)),
        Event::AlarmRaised(raised) => (ours(3), alarm(raised.kind, Some(&raised.detail))),
        Event::AlarmCleared(kind) => (ours(4), alarm(*kind, None)),
        Event::QueueHigh { queue, threshold } => (ours(5), backlog(queue, *threshold)),
        Event::QueueNormal { queue, threshold } => (ours(6), backlog(queue, *threshold)),
        Event::Failover(cluster) => {
            let active = text(cluster.active.as_deref().unwrap_or(""));
            let cells = [(1, role(cluster.role)), (3, active), (5, Value::Counter64(cluster.failovers))];
            (ours(12), row(object(CLUSTER), &[0], cells))
        }
        Event::CertificateExpiring(certificate) => {
            let cells = [(2, text(&certificate.name)), (3, text(&certificate.subject))]
                .into_iter()
                .chain(date_and_time(certificate.expires_at).map(|date| (4, date)))
                .chain([(5, days_left(certificate))]);
            (ours(7), row(object(CERTIFICATE_ENTRY), &name_index(&certificate.name), cells))
        }
    };
    Notification { uptime, oid, objects }
}

fn alarm(kind: AlarmKind, detail: Option<&str>) -> Vec<VarBind> {
    let cells = [(2, text(&kind.to_string())), (3, Value::truth(detail.is_some())), (4, text(detail.unwrap_or("")))];
    row(object(ALARM_ENTRY), &alarm_index(kind), cells)
}

fn backlog(queue: &QueueInfo, threshold: u64) -> Vec<VarBind> {
    let cells = [
        (3, text(&queue.vhost)),
        (4, text(&queue.name)),
        (6, Value::gauge(queue.ready)),
        (8, Value::gauge(queue.consumers)),
    ];
    [row(object(QUEUE_ENTRY), &id_index(queue.id), cells), row(object(BROKER), &[0], [(10, Value::gauge(threshold))])]
        .concat()
}

fn row(entry: Oid, index: &[u32], cells: impl IntoIterator<Item = (u32, Value)>) -> Vec<VarBind> {
    cells.into_iter().map(|(column, value)| ([&entry[..], &[column], index].concat(), value)).collect()
}
