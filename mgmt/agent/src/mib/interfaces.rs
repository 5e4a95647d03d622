//! IF-MIB.

use std::sync::Arc;

use nix::libc;
use pillarbox_snmp::Value;
use procfs::net::DeviceStatus;

use super::agent::Agent;
use super::tree::{Tree, cached, live};
use super::{MIB_2, nowhere, text, text_within, under};
use crate::host::Interface;

struct Row {
    interface: Interface,
    traffic: DeviceStatus,
    megabits: u64,
}

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let agent = agent.clone();
    let interfaces = cached(move || {
        let mut traffic = procfs::net::dev_status().unwrap_or_default();
        agent.host.interfaces().into_iter().filter_map(move |interface| {
            Some(Row {
                traffic: traffic.remove(&interface.name)?,
                megabits: interface.attribute("speed").unwrap_or(0),
                interface,
            })
        })
    });
    let counted = interfaces.clone();
    tree.scalars(under(MIB_2, &[2]), live(move || [counted().len() as u64])).column(1, |count| Value::integer(*count));

    // Linux does not count broadcasts, or multicasts that it sends. Templates expect the columns, so they are zero.
    let uncounted = Value::Counter32(0);
    tree.table(under(MIB_2, &[2, 2, 1]), interfaces.clone(), |row| vec![row.interface.index])
        .column(1, |row| Value::integer(row.interface.index.into()))
        .column(2, |row| text(&row.interface.name))
        .column(3, |row| Value::Integer(iana_type(&row.interface)))
        .column(4, |row| row.interface.attribute("mtu").map(Value::integer))
        .column(5, |row| Value::gauge(row.megabits.saturating_mul(1_000_000)))
        .column(6, |row| Value::Octets(row.interface.mac.map(Vec::from).unwrap_or_default()))
        .column(7, |row| Value::truth(row.interface.enabled))
        .column(8, |row| Value::truth(row.interface.running))
        .column(9, |row| Value::ticks(row.interface.last_change))
        .column(10, |row| Value::counter32(row.traffic.recv_bytes))
        .column(11, |row| Value::counter32(unicasts_in(row)))
        .column(12, |row| Value::counter32(row.traffic.recv_multicast))
        .column(13, |row| Value::counter32(row.traffic.recv_drop))
        .column(14, |row| Value::counter32(row.traffic.recv_errs))
        .constant(15, uncounted.clone())
        .column(16, |row| Value::counter32(row.traffic.sent_bytes))
        .column(17, |row| Value::counter32(row.traffic.sent_packets))
        .constant(18, uncounted.clone())
        .column(19, |row| Value::counter32(row.traffic.sent_drop))
        .column(20, |row| Value::counter32(row.traffic.sent_errs))
        .constant(22, nowhere());
    tree.table(under(MIB_2, &[31, 1, 1, 1]), interfaces, |row| vec![row.interface.index])
        .column(1, |row| text(&row.interface.name))
        .column(2, |row| Value::counter32(row.traffic.recv_multicast))
        .constant(3, uncounted.clone())
        .constant(4, uncounted.clone())
        .constant(5, uncounted)
        .column(6, |row| Value::Counter64(row.traffic.recv_bytes))
        .column(7, |row| Value::Counter64(unicasts_in(row)))
        .column(8, |row| Value::Counter64(row.traffic.recv_multicast))
        .constant(9, Value::Counter64(0))
        .column(10, |row| Value::Counter64(row.traffic.sent_bytes))
        .column(11, |row| Value::Counter64(row.traffic.sent_packets))
        .constant(12, Value::Counter64(0))
        .constant(13, Value::Counter64(0))
        .constant(14, Value::truth(true))
        .column(15, |row| Value::gauge(row.megabits))
        .column(16, |row| Value::truth(row.interface.promiscuous))
        .column(17, |row| Value::truth(row.interface.is_physical()))
        .column(18, |row| text_within(&row.interface.attribute::<String>("ifalias").unwrap_or_default(), 64))
        .constant(19, Value::TimeTicks(0));
}

fn unicasts_in(row: &Row) -> u64 {
    row.traffic.recv_packets.saturating_sub(row.traffic.recv_multicast)
}

fn iana_type(interface: &Interface) -> i32 {
    const IP6_GRE: u16 = 823;
    match interface.hardware {
        Some(libc::ARPHRD_ETHER) => 6,
        Some(libc::ARPHRD_PPP) => 23,
        Some(libc::ARPHRD_LOOPBACK) => 24,
        Some(libc::ARPHRD_TUNNEL | libc::ARPHRD_TUNNEL6 | libc::ARPHRD_SIT | libc::ARPHRD_IPGRE | IP6_GRE) => 131,
        Some(libc::ARPHRD_INFINIBAND) => 199,
        _ => 1,
    }
}
