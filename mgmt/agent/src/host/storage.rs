use std::collections::HashSet;

use nix::sys::statvfs::statvfs;
use procfs::DiskStat;
use procfs::process::{MountInfo, Process};

use crate::state::RowNumbers;

/// Row numbers below this are for kinds of memory, as in Net-SNMP.
const FIRST_INDEX: u32 = 31;

pub struct Filesystem {
    pub index: u32,
    pub path: String,
    pub device: String,
    /// Of the filesystem itself, not of the agent's view of it.
    pub read_only: bool,
    pub block_size: u64,
    pub blocks: u64,
    pub free_blocks: u64,
    /// Free, and not kept for root.
    pub available_blocks: u64,
}

/// Each local filesystem, once.
pub fn filesystems(numbering: &mut RowNumbers) -> Vec<Filesystem> {
    let mut mounts = Process::myself().and_then(|me| me.mountinfo()).map(|mounts| mounts.0).unwrap_or_default();
    // A later mount hides an earlier one at the same place.
    mounts.reverse();
    let mut places = HashSet::new();
    mounts.retain(|mount| places.insert(mount.mount_point.clone()) && is_local_storage(mount));
    // Our own sandbox binds parts of a filesystem to many places: prefer the whole, at its shortest path.
    mounts.sort_by_key(|mount| (mount.root != "/", mount.mount_point.as_os_str().len(), mount.mount_point.clone()));

    let mut devices = HashSet::new();
    let measured = mounts.iter().filter_map(|mount| Some((mount, measure(mount)?)));
    let mut found: Vec<_> =
        measured.filter(|(mount, _)| devices.insert(&mount.majmin)).map(|(_, found)| found).collect();
    let numbers = numbering.assign(&found.iter().map(|found| (found.path.as_str(), FIRST_INDEX)).collect::<Vec<_>>());
    found.iter_mut().zip(numbers).for_each(|(found, number)| found.index = number);
    found
}

pub fn disks(numbering: &mut RowNumbers) -> Vec<(u32, DiskStat)> {
    let disks = procfs::diskstats().unwrap_or_default();
    let numbers = numbering.assign(&disks.iter().map(|disk| (disk.name.as_str(), 1)).collect::<Vec<_>>());
    numbers.into_iter().zip(disks).collect()
}

/// Network and FUSE filesystems are left out, because measuring one can hang.
fn is_local_storage(mount: &MountInfo) -> bool {
    match mount.fs_type.as_str() {
        "tmpfs" => mount.root == "/" && !mount.super_options.contains_key("ro"),
        "overlay" | "zfs" => true,
        kind => {
            !kind.starts_with("fuse") && mount.mount_source.as_ref().is_some_and(|source| source.starts_with("/dev/"))
        }
    }
}

fn measure(mount: &MountInfo) -> Option<Filesystem> {
    let sizes = statvfs(&mount.mount_point).ok().filter(|sizes| sizes.blocks() > 0)?;
    Some(Filesystem {
        index: 0,
        path: mount.mount_point.to_string_lossy().into_owned(),
        device: mount.mount_source.clone().unwrap_or_default(),
        read_only: mount.super_options.contains_key("ro"),
        block_size: sizes.fragment_size(),
        blocks: sizes.blocks(),
        free_blocks: sizes.blocks_free(),
        available_blocks: sizes.blocks_available(),
    })
}
