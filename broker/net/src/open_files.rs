//! How many sockets the process may have open.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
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
