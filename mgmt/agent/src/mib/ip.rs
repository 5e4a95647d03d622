//! IP-MIB, TCP-MIB and UDP-MIB.

use std::net::IpAddr;
use std::sync::Arc;

use pillarbox_snmp::{Oid, Value};

use super::agent::Agent;
use super::tree::{Columns, RowSource, Tree, cached, live};
use super::{MIB_2, octets_index, under};
use crate::host::Address;
use crate::host::netstat::NetStat;

const IP_COUNTERS: &[(u32, &str)] = &[
    (3, "IpInReceives"),
    (4, "IpInHdrErrors"),
    (5, "IpInAddrErrors"),
    (6, "IpForwDatagrams"),
    (7, "IpInUnknownProtos"),
    (8, "IpInDiscards"),
    (9, "IpInDelivers"),
    (10, "IpOutRequests"),
    (11, "IpOutDiscards"),
    (12, "IpOutNoRoutes"),
    (14, "IpReasmReqds"),
    (15, "IpReasmOKs"),
    (16, "IpReasmFails"),
    (17, "IpFragOKs"),
    (18, "IpFragFails"),
    (19, "IpFragCreates"),
];

const TCP_COUNTERS: &[(u32, &str)] = &[
    (5, "TcpActiveOpens"),
    (6, "TcpPassiveOpens"),
    (7, "TcpAttemptFails"),
    (8, "TcpEstabResets"),
    (10, "TcpInSegs"),
    (11, "TcpOutSegs"),
    (12, "TcpRetransSegs"),
    (14, "TcpInErrs"),
    (15, "TcpOutRsts"),
];

const UDP_COUNTERS: &[(u32, &str)] =
    &[(1, "UdpInDatagrams"), (2, "UdpNoPorts"), (3, "UdpInErrors"), (4, "UdpOutDatagrams")];

/// The columns of `ipSystemStatsTable`. Those marked have a 64-bit twin in the next column.
const SYSTEM_STATS: &[(u32, &str, bool)] = &[
    (3, "InReceives", true),
    (5, "InOctets", true),
    (7, "InHdrErrors", false),
    (8, "InNoRoutes", false),
    (9, "InAddrErrors", false),
    (10, "InUnknownProtos", false),
    (11, "InTruncatedPkts", false),
    (14, "ReasmReqds", false),
    (15, "ReasmOKs", false),
    (16, "ReasmFails", false),
    (17, "InDiscards", false),
    (18, "InDelivers", true),
    (20, "OutRequests", true),
    (22, "OutNoRoutes", false),
    (25, "OutDiscards", false),
    (27, "FragOKs", false),
    (28, "FragFails", false),
    (29, "FragCreates", false),
    (32, "OutOctets", true),
    (34, "InMcastPkts", true),
    (38, "OutMcastPkts", true),
];

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let stats = cached(|| [NetStat::read()]);
    let integer = |name| move |stats: &NetStat| stats.get(name).map(Value::integer);
    let wide = |name| move |stats: &NetStat| stats.get(name).map(Value::Counter64);

    counters(tree, 4, &stats, IP_COUNTERS).column(1, integer("IpForwarding")).column(2, integer("IpDefaultTTL"));
    counters(tree, 6, &stats, TCP_COUNTERS)
        .column(1, integer("TcpRtoAlgorithm"))
        .column(2, integer("TcpRtoMin"))
        .column(3, integer("TcpRtoMax"))
        .constant(4, Value::Integer(-1))
        .column(9, |stats| stats.get("TcpCurrEstab").map(Value::gauge))
        .column(17, wide("TcpInSegs"))
        .column(18, wide("TcpOutSegs"));
    counters(tree, 7, &stats, UDP_COUNTERS).column(8, wide("UdpInDatagrams")).column(9, wide("UdpOutDatagrams"));
    add_system_stats(tree, stats);
    add_addresses(tree, agent.clone());
}

fn counters<'a>(
    tree: &'a mut Tree,
    group: u32,
    stats: &RowSource<NetStat>,
    names: &'static [(u32, &str)],
) -> Columns<'a, NetStat> {
    let mut columns = tree.scalars(under(MIB_2, &[group]), stats.clone());
    for (number, name) in names {
        columns.column(*number, |stats| stats.get(name).map(Value::counter32));
    }
    columns
}

fn add_system_stats(tree: &mut Tree, stats: RowSource<NetStat>) {
    type Row = (u32, &'static [&'static str], Arc<Vec<NetStat>>);
    let versions = live(move || -> [Row; 2] { [(1, &["Ip", "IpExt"], stats()), (2, &["Ip6"], stats())] });
    let mut columns = tree.table(under(MIB_2, &[4, 31, 1, 1]), versions, |(version, ..)| vec![*version]);
    for (number, name, has_twin) in SYSTEM_STATS {
        let read = move |(_, prefixes, stats): &Row| {
            prefixes.iter().find_map(|prefix| stats.first()?.get(&format!("{prefix}{name}")))
        };
        columns.column(*number, move |row| read(row).map(Value::counter32));
        if *has_twin {
            columns.column(number + 1, move |row| read(row).map(Value::Counter64));
        }
    }
}

fn add_addresses(tree: &mut Tree, agent: Arc<Agent>) {
    const ORIGIN: &[u32] = &[4, 32, 1, 5];
    let all = cached(move || {
        let interfaces = agent.host.interfaces().into_iter();
        interfaces.flat_map(|interface| interface.addresses.into_iter().map(move |address| (interface.index, address)))
    });
    let ip_address = |ip| match ip {
        IpAddr::V4(ip) => Some(Value::IpAddress(ip)),
        IpAddr::V6(_) => None,
    };

    let any_version = all.clone();
    let version_4 = cached(move || any_version().iter().copied().filter(|(_, a)| a.ip.is_ipv4()).collect::<Vec<_>>());
    tree.table(under(MIB_2, &[4, 20, 1]), version_4, |(_, address)| {
        octets(address.ip).into_iter().map(u32::from).collect()
    })
    .column(1, move |(_, address)| ip_address(address.ip))
    .column(2, |(interface, _)| Value::integer((*interface).into()))
    .column(3, move |(_, address)| ip_address(address.mask))
    .column(4, |(_, address)| {
        Value::Integer(address.broadcast.and_then(|ip| octets(ip).pop()).map_or(0, |last| i32::from(last & 1)))
    });

    // Managers take a prefix's length from the last arc of the pointer to its row here.
    let other = Value::Integer(1);
    tree.table(under(MIB_2, &ORIGIN[..3]), all.clone(), prefix_index).constant(ORIGIN[3], other.clone());
    let (unicast, active, volatile) = (Value::Integer(1), Value::Integer(1), Value::Integer(2));
    tree.table(under(MIB_2, &[4, 34, 1]), all, |(_, address)| typed_index(&octets(address.ip)))
        .column(3, |(interface, _)| Value::integer((*interface).into()))
        .constant(4, unicast)
        .column(5, |row| Value::Oid([MIB_2, ORIGIN, &prefix_index(row)].concat()))
        .constant(6, other)
        .constant(10, active)
        .constant(11, volatile);
}

fn prefix_index((interface, address): &(u32, Address)) -> Oid {
    let mask = octets(address.mask);
    let prefix: Vec<_> = octets(address.ip).iter().zip(&mask).map(|(byte, mask)| byte & mask).collect();
    [vec![*interface], typed_index(&prefix), vec![mask.iter().map(|byte| byte.count_ones()).sum()]].concat()
}

/// An `InetAddressType` and an `InetAddress`.
fn typed_index(address: &[u8]) -> Oid {
    under(&[if address.len() == 4 { 1 } else { 2 }], &octets_index(address))
}

fn octets(ip: IpAddr) -> Vec<u8> {
    match ip {
        IpAddr::V4(ip) => ip.octets().into(),
        IpAddr::V6(ip) => ip.octets().into(),
    }
}
