//! How many files and sockets the process has open, and may have.

use std::time::Instant;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use parking_lot::Mutex;
use tracing::info;

/// Kept from clients: the store stops if it cannot open a file.
const RESERVED_FILES: u64 = 1024;

/// Raises the limit on open files as far as it goes, and gives how many of the `wanted` connections fit in it.
pub fn socket_limit(wanted: u64) -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return wanted };
    // A sandbox may forbid this.
    let files = setrlimit(Resource::RLIMIT_NOFILE, hard, hard).map_or(soft, |()| hard);
    let room = files - RESERVED_FILES.min(files / 2);
    if room < wanted {
        info!("the limit of {files} open files leaves room for {room} connections, not {wanted}");
    }
    room.min(wanted)
}

pub fn limit() -> u64 {
    getrlimit(Resource::RLIMIT_NOFILE).map_or(0, |(soft, _)| soft)
}

/// Counting takes as long as there are files, so a count is kept for a hundred times what it took.
pub fn count() -> u64 {
    static KEPT: Mutex<Option<(u64, Instant)>> = Mutex::new(None);
    let (mut kept, start) = (KEPT.lock(), Instant::now());
    kept.take_if(|(_, until)| *until <= start);
    let count_now = || {
        let count = std::fs::read_dir("/proc/self/fd").map_or(0, Iterator::count);
        (count as u64, start + start.elapsed() * 100)
    };
    kept.get_or_insert_with(count_now).0
}
