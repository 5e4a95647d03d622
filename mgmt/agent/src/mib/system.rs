//! SNMPv2-MIB, SNMP-FRAMEWORK-MIB, and the engine's statistics.

use std::sync::Arc;

use pillarbox_snmp::{Counter, MAX_MESSAGE, Value};

use super::agent::Agent;
use super::tree::{Tree, live};
use super::{MIB_2, PILLARBOX, text, under};
use crate::{VERSION, host};

const MODULES: &[(&[u32], &str)] = &[
    (&[1, 3, 6, 1, 6, 3, 1], "SNMPv2-MIB"),
    (&[1, 3, 6, 1, 6, 3, 10], "SNMP-FRAMEWORK-MIB"),
    (&[1, 3, 6, 1, 6, 3, 11], "SNMP-MPD-MIB"),
    (&[1, 3, 6, 1, 6, 3, 15], "SNMP-USER-BASED-SM-MIB: statistics"),
    (&[1, 3, 6, 1, 2, 1, 31], "IF-MIB"),
    (&[1, 3, 6, 1, 2, 1, 48], "IP-MIB: addresses and counters"),
    (&[1, 3, 6, 1, 2, 1, 49], "TCP-MIB: counters"),
    (&[1, 3, 6, 1, 2, 1, 50], "UDP-MIB: counters"),
    (&[1, 3, 6, 1, 2, 1, 25, 7, 1], "HOST-RESOURCES-MIB: storage, processors and processes"),
    (&[1, 3, 6, 1, 2, 1, 27], "NETWORK-SERVICES-MIB: the broker"),
    (&[1, 3, 6, 1, 4, 1, 2021], "UCD-SNMP-MIB: memory, disks, load and processors"),
    (&[1, 3, 6, 1, 4, 1, 2021, 13, 15], "UCD-DISKIO-MIB"),
    (PILLARBOX, "PILLARBOX-MIB"),
];

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    const APPLICATION_AND_HOST: i32 = 72;
    let agent = agent.clone();
    let agent = live(move || [agent.clone()]);

    tree.scalars(under(MIB_2, &[1]), agent.clone())
        .column(1, |_| description())
        .constant(2, Value::Oid(under(PILLARBOX, &[3, 1])))
        .column(3, |agent| Value::ticks(agent.uptime()))
        .column(4, |agent| text(&agent.active_settings().contact))
        .column(5, |_| text(&host::name()))
        .column(6, |agent| text(&agent.active_settings().location))
        .constant(7, Value::Integer(APPLICATION_AND_HOST))
        .constant(8, Value::TimeTicks(0));
    tree.table(under(MIB_2, &[1, 9, 1]), live(|| (1..).zip(MODULES)), |(index, _)| vec![*index])
        .column(2, |(_, (oid, _))| Value::Oid(oid.to_vec()))
        .column(3, |(_, (_, name))| text(name))
        .constant(4, Value::TimeTicks(0));

    // snmpEnableAuthenTraps: a trap for each bad packet would let anyone flood the targets.
    tree.scalars(under(MIB_2, &[11]), agent.clone()).constant(30, Value::truth(false));
    for counter in Counter::all() {
        if let [group @ .., number] = counter.object() {
            tree.scalars(group.to_vec(), agent.clone())
                .column(*number, move |agent| agent.engine.counters().get(counter));
        }
    }
    tree.scalars(vec![1, 3, 6, 1, 6, 3, 10, 2, 1], agent)
        .column(1, |agent| Value::Octets(agent.engine.id().into()))
        .column(2, |agent| Value::integer(agent.engine.boots().into()))
        .column(3, |agent| Value::integer(agent.uptime().as_secs()))
        .constant(4, Value::integer(MAX_MESSAGE as u64));
}

/// Begins as Net-SNMP's does, which is how monitoring systems pick their Linux templates.
fn description() -> Option<Value> {
    let system = nix::sys::utsname::uname().ok()?;
    let parts = [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()];
    Some(text(&format!("{} Pillarbox {VERSION}", parts.map(|part| part.to_string_lossy()).join(" "))))
}
