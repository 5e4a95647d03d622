//! HOST-RESOURCES-MIB. Rows are numbered and described as Net-SNMP does it, since templates match on that.

use std::sync::Arc;

use pillarbox_snmp::{Oid, Value};
use procfs::process::{Process, Stat, StatFlags};
use procfs::{CpuInfo, Current, Meminfo, Uptime};

use super::agent::Agent;
use super::tree::{Tree, cached, live};
use super::{MIB_2, date_and_time, nowhere, text, text_within, under};
use crate::host::{self, Filesystem};

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    tree.scalars(host_oid(&[1]), live(|| [()]))
        .column(1, |()| Uptime::current().ok().map(|uptime| Value::ticks(uptime.uptime_duration())))
        .column(2, |()| date_and_time(host::unix_time()))
        .constant(7, Value::Integer(0));
    add_storage(tree, agent.clone());
    add_processors(tree, agent.clone());
    add_processes(tree);
}

fn host_oid(arcs: &[u32]) -> Oid {
    under(&under(MIB_2, &[25]), arcs)
}

/// Numbered as under `hrStorageTypes`.
#[derive(Clone, Copy)]
enum Kind {
    Other = 1,
    Ram = 2,
    VirtualMemory = 3,
    FixedDisk = 4,
}

struct Storage {
    index: u32,
    kind: Kind,
    description: String,
    unit: u64,
    size: u64,
    used: u64,
}

impl Storage {
    /// Doubles the unit until the size fits in an `Integer32`.
    fn scaled(mut self) -> Self {
        while self.size > i32::MAX as u64 {
            (self.unit, self.size, self.used) = (self.unit * 2, self.size / 2, self.used / 2);
        }
        self
    }

    fn of_memory(memory: Meminfo) -> Vec<Self> {
        let (total, used) = (memory.mem_total, memory.mem_total.saturating_sub(memory.mem_free));
        let (swap, swapped) = (memory.swap_total, memory.swap_total.saturating_sub(memory.swap_free));
        let (cached, shared) = (memory.cached + memory.s_reclaimable.unwrap_or(0), memory.shmem.unwrap_or(0));
        let rows = [
            (1, Kind::Ram, "Physical memory", total, used),
            (3, Kind::VirtualMemory, "Virtual memory", total + swap, used + swapped),
            (6, Kind::Other, "Memory buffers", total, memory.buffers),
            (7, Kind::Other, "Cached memory", cached, cached),
            (8, Kind::Other, "Shared memory", shared, shared),
            (10, Kind::VirtualMemory, "Swap space", swap, swapped),
        ];
        let available = memory.mem_available.map(|size| (11, Kind::Other, "Available memory", size, 0));
        let in_kibibytes = |(index, kind, name, size, used): (u32, Kind, &str, u64, u64)| Self {
            index,
            kind,
            description: name.into(),
            unit: 1024,
            size: size / 1024,
            used: used / 1024,
        };
        rows.into_iter().chain(available).map(in_kibibytes).collect()
    }

    fn of_filesystem(filesystem: Filesystem) -> Self {
        Self {
            index: filesystem.index,
            // A read-only image is always full. As a disk, it would raise an alert for ever.
            kind: if filesystem.read_only { Kind::Other } else { Kind::FixedDisk },
            description: filesystem.path,
            unit: filesystem.block_size,
            size: filesystem.blocks,
            used: filesystem.blocks.saturating_sub(filesystem.free_blocks),
        }
    }
}

fn add_storage(tree: &mut Tree, agent: Arc<Agent>) {
    tree.scalars(host_oid(&[2]), cached(Meminfo::current)).column(2, |memory| Value::integer(memory.mem_total / 1024));
    let storage = cached(move || {
        let memory = Meminfo::current().into_iter().flat_map(Storage::of_memory);
        memory.chain(agent.host.filesystems().into_iter().map(Storage::of_filesystem)).map(Storage::scaled)
    });
    tree.table(host_oid(&[2, 3, 1]), storage, |row| vec![row.index])
        .column(1, |row| Value::integer(row.index.into()))
        .column(2, |row| Value::Oid(host_oid(&[2, 1, row.kind as u32])))
        .column(3, |row| text(&row.description))
        .column(4, |row| Value::integer(row.unit))
        .column(5, |row| Value::integer(row.size))
        .column(6, |row| Value::integer(row.used));
}

struct Processor {
    index: u32,
    model: String,
    load: u64,
}

fn add_processors(tree: &mut Tree, agent: Arc<Agent>) {
    const FIRST_INDEX: u32 = 196_608;
    let processors = cached(move || {
        let info = CpuInfo::current().ok();
        let loads = agent.host.load().map(|load| load.busy_by_processor).unwrap_or_default();
        loads.into_iter().enumerate().map(move |(number, load)| Processor {
            index: FIRST_INDEX + number as u32,
            model: info.as_ref().and_then(|info| info.model_name(number)).unwrap_or("Processor").into(),
            load,
        })
    });
    let running = Value::Integer(2);
    tree.table(host_oid(&[3, 2, 1]), processors.clone(), |row| vec![row.index])
        .column(1, |row| Value::integer(row.index.into()))
        .constant(2, Value::Oid(host_oid(&[3, 1, 3])))
        .column(3, |row| text_within(&row.model, 64))
        .constant(4, nowhere())
        .constant(5, running);
    tree.table(host_oid(&[3, 3, 1]), processors, |row| vec![row.index])
        .constant(1, nowhere())
        .column(2, |row| Value::integer(row.load));
}

fn add_processes(tree: &mut Tree) {
    let processes = cached(|| {
        procfs::process::all_processes().into_iter().flatten().filter_map(|process| process.ok()?.stat().ok())
    });
    let command = |stat: &Stat| Process::new(stat.pid).and_then(|process| process.cmdline()).unwrap_or_default();
    let counted = processes.clone();
    tree.scalars(host_oid(&[1]), live(move || [counted().len() as u64])).column(6, |count| Value::gauge(*count));

    tree.table(host_oid(&[4, 2, 1]), processes.clone(), |stat| vec![stat.pid as u32])
        .column(1, |stat| Value::Integer(stat.pid))
        .column(2, |stat| text_within(&stat.comm, 64))
        .constant(3, nowhere())
        .column(4, move |stat| text_within(command(stat).first().map_or("", String::as_str), 128))
        .column(5, move |stat| text_within(&command(stat).get(1..).unwrap_or_default().join(" "), 128))
        .column(6, |stat| {
            let (operating_system, application) = (2, 4);
            Value::Integer(if stat.flags & StatFlags::PF_KTHREAD.bits() != 0 { operating_system } else { application })
        })
        .column(7, |stat| {
            // A sleeping process is `runnable`, as in Net-SNMP: checks take `notRunnable` for a fault.
            Value::Integer(match stat.state {
                'R' => 1,
                'S' | 'I' => 2,
                'D' | 'T' | 't' => 3,
                _ => 4,
            })
        });
    tree.table(host_oid(&[5, 1, 1]), processes, |stat| vec![stat.pid as u32])
        .column(1, |stat| Value::integer((stat.utime + stat.stime) * 100 / procfs::ticks_per_second()))
        .column(2, |stat| Value::integer(stat.rss * procfs::page_size() / 1024));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_of_100_terabytes_keeps_its_size() {
        let (size, used) = (100 << 28, 75 << 28);
        let disk =
            Storage { index: 31, kind: Kind::FixedDisk, description: "/".into(), unit: 4096, size, used }.scaled();
        assert!(i32::try_from(disk.size).is_ok());
        assert_eq!((disk.size * disk.unit, disk.used * disk.unit), (100 << 40, 75 << 40));
    }
}
