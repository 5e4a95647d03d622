//! UCD-SNMP-MIB and UCD-DISKIO-MIB.

use std::collections::HashMap;
use std::sync::Arc;

use pillarbox_snmp::Value;
use procfs::{Current, CurrentSI, KernelStats, LoadAverage, Meminfo};

use super::agent::Agent;
use super::tree::{Tree, cached};
use super::{text, under};
use crate::host::Filesystem;

const UCD: &[u32] = &[1, 3, 6, 1, 4, 1, 2021];
const SECTOR: u64 = 512;

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    add_memory(tree);
    add_filesystems(tree, agent.clone());
    add_load(tree);
    add_system_stats(tree, agent.clone());
    add_disk_io(tree, agent.clone());
}

fn add_memory(tree: &mut Tree) {
    /// An object, its 64-bit twin, and the size in bytes.
    type Size = (u32, u32, fn(&Meminfo) -> u64);
    const SIZES: [Size; 8] = [
        (3, 18, |memory| memory.swap_total),
        (4, 19, |memory| memory.swap_free),
        (5, 20, |memory| memory.mem_total),
        (6, 21, |memory| memory.mem_free),
        (11, 22, |memory| memory.mem_free + memory.swap_free),
        (13, 24, |memory| memory.shmem.unwrap_or(0)),
        (14, 25, |memory| memory.buffers),
        (15, 26, |memory| memory.cached + memory.s_reclaimable.unwrap_or(0)),
    ];
    let mut columns = tree.scalars(under(UCD, &[4]), cached(Meminfo::current));
    columns
        .constant(1, Value::Integer(0))
        .constant(2, text("swap"))
        .column(27, |memory| memory.mem_available.map(|bytes| Value::Counter64(bytes / 1024)));
    for (narrow, wide, bytes) in SIZES {
        columns
            .column(narrow, move |memory| Value::integer(bytes(memory) / 1024))
            .column(wide, move |memory| Value::Counter64(bytes(memory) / 1024));
    }
}

fn add_filesystems(tree: &mut Tree, agent: Arc<Agent>) {
    /// An object, the first of its two 32-bit halves, and the size in blocks.
    type Size = (u32, u32, fn(&Filesystem) -> u64);
    const SIZES: [Size; 3] = [(6, 11, |disk| disk.blocks), (7, 13, |disk| disk.available_blocks), (8, 15, used)];
    fn used(disk: &Filesystem) -> u64 {
        disk.blocks.saturating_sub(disk.free_blocks)
    }

    let writable = cached(move || agent.host.filesystems().into_iter().filter(|disk| !disk.read_only));
    let mut columns = tree.table(under(UCD, &[9, 1]), writable, |disk| vec![disk.index]);
    columns
        .column(1, |disk| Value::integer(disk.index.into()))
        .column(2, |disk| text(&disk.path))
        .column(3, |disk| text(&disk.device))
        .column(9, |disk| Value::integer((used(disk) * 100).div_ceil((used(disk) + disk.available_blocks).max(1))));
    for (whole, low, blocks) in SIZES {
        let kibibytes = move |disk: &Filesystem| blocks(disk).saturating_mul(disk.block_size) / 1024;
        columns
            .column(whole, move |disk| Value::integer(kibibytes(disk)))
            .column(low, move |disk| Value::Gauge32(kibibytes(disk) as u32))
            .column(low + 1, move |disk| Value::gauge(kibibytes(disk) >> 32));
    }
}

fn add_load(tree: &mut Tree) {
    let averages = cached(|| {
        LoadAverage::current().into_iter().flat_map(|load| [(1, 1, load.one), (2, 5, load.five), (3, 15, load.fifteen)])
    });
    tree.table(under(UCD, &[10, 1]), averages, |(index, ..)| vec![*index])
        .column(1, |(index, ..)| Value::integer((*index).into()))
        .column(2, |(_, minutes, _)| text(&format!("Load-{minutes}")))
        .column(3, |(.., load)| text(&format!("{load:.2}")))
        .column(5, |(.., load)| Value::Integer((load * 100.0).round() as i32))
        .column(6, |(.., load)| Value::Float(*load));
}

fn add_system_stats(tree: &mut Tree, agent: Arc<Agent>) {
    let group = || under(UCD, &[11]);
    tree.scalars(group(), cached(move || agent.host.load()))
        .column(9, |load| Value::integer(load.user))
        .column(10, |load| Value::integer(load.system))
        .column(11, |load| Value::integer(load.idle));
    tree.scalars(group(), cached(KernelStats::current))
        .constant(1, Value::Integer(1))
        .constant(2, text("systemStats"))
        .column(50, |stats| Value::counter32(stats.total.user))
        .column(51, |stats| Value::counter32(stats.total.nice))
        .column(52, |stats| Value::counter32(stats.total.system))
        .column(53, |stats| Value::counter32(stats.total.idle))
        .column(54, |stats| stats.total.iowait.map(Value::counter32))
        // Linux counts the kernel's time as the system's. Templates add the two up, and fail if one is missing.
        .constant(55, Value::Counter32(0))
        .column(56, |stats| stats.total.irq.map(Value::counter32))
        .column(60, |stats| Value::counter32(stats.ctxt))
        .column(61, |stats| stats.total.softirq.map(Value::counter32))
        .column(64, |stats| stats.total.steal.map(Value::counter32))
        .column(65, |stats| stats.total.guest.map(Value::counter32))
        .column(66, |stats| stats.total.guest_nice.map(Value::counter32))
        .column(67, |stats| Value::integer(stats.cpu_time.len() as u64));
    tree.scalars(group(), cached(interrupts)).column(59, |count| Value::counter32(*count));

    let paging = |name, scale: u64| {
        move |counts: &HashMap<String, i64>| counts.get(name).map(|count| Value::counter32(*count as u64 * scale))
    };
    tree.scalars(group(), cached(procfs::vmstat))
        .column(57, paging("pgpgout", 1024 / SECTOR))
        .column(58, paging("pgpgin", 1024 / SECTOR))
        .column(62, paging("pswpin", 1))
        .column(63, paging("pswpout", 1));
}

fn interrupts() -> Option<u64> {
    let stats = std::fs::read_to_string("/proc/stat").ok()?;
    stats.lines().find_map(|line| line.strip_prefix("intr "))?.split_whitespace().next()?.parse().ok()
}

fn add_disk_io(tree: &mut Tree, agent: Arc<Agent>) {
    tree.table(under(UCD, &[13, 15, 1, 1]), cached(move || agent.host.disks()), |(index, _)| vec![*index])
        .column(1, |(index, _)| Value::integer((*index).into()))
        .column(2, |(_, disk)| text(&disk.name))
        .column(3, |(_, disk)| Value::counter32(disk.sectors_read * SECTOR))
        .column(4, |(_, disk)| Value::counter32(disk.sectors_written * SECTOR))
        .column(5, |(_, disk)| Value::counter32(disk.reads))
        .column(6, |(_, disk)| Value::counter32(disk.writes))
        .column(12, |(_, disk)| Value::Counter64(disk.sectors_read * SECTOR))
        .column(13, |(_, disk)| Value::Counter64(disk.sectors_written * SECTOR))
        .column(14, |(_, disk)| Value::Counter64(disk.time_in_progress * 1000));
}
