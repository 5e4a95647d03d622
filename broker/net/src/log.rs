//! Log lines that clients can cause, at a rate that they cannot fill the disk with.

use std::fmt::Display;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillarbox_control::Escaped;
use tracing::warn;

const LINES_PER_WINDOW: u64 = 200;
const WINDOW: Duration = Duration::from_secs(10);

/// When the window began, and how many lines were asked for in it.
static RECENT: Mutex<Option<(Instant, u64)>> = Mutex::new(None);

pub fn closed(client: SocketAddr, port: u16, why: impl Display) {
    if has_room() {
        warn!("closed the connection from {client} on port {port}: {}", Escaped(why));
    }
}

fn has_room() -> bool {
    let mut recent = RECENT.lock();
    let ended = recent.take_if(|(began, _)| began.elapsed() >= WINDOW);
    let (_, lines) = recent.get_or_insert_with(|| (Instant::now(), 0));
    *lines += 1;
    let room = *lines <= LINES_PER_WINDOW;
    drop(recent);
    if let Some((_, lines)) = ended.filter(|(_, lines)| *lines > LINES_PER_WINDOW) {
        warn!("left {} lines about closed connections out of the log", lines - LINES_PER_WINDOW);
    }
    room
}
