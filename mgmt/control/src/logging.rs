//! Where a daemon's log goes.

use std::os::unix::fs::MetadataExt;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Logs to journald when run as a service, and otherwise to stderr.
///
/// `PILLARBOX_LOG` sets the level: `error`, `warn`, `info` (the default), `debug` or `trace`.
pub fn init() {
    let wanted = std::env::var("PILLARBOX_LOG").ok().filter(|level| !level.is_empty());
    let level = wanted.as_deref().map_or(Ok(LevelFilter::INFO), str::parse);
    let journal = stderr_is_the_journal().then(tracing_journald::layer).and_then(Result::ok);
    let stderr = journal.is_none().then(|| tracing_subscriber::fmt::layer().with_target(false));
    let own = *level.as_ref().unwrap_or(&LevelFilter::INFO);
    // The Raft library logs each retry as an error.
    let raft = if own == LevelFilter::TRACE { LevelFilter::INFO } else { LevelFilter::OFF };
    // This fails only when a logger is already set, which then stays.
    let _ = tracing_subscriber::registry()
        .with(Targets::new().with_default(own).with_target("openraft", raft))
        .with(journal.map(|layer| layer.with_priority_mappings(priorities())))
        .with(stderr.map(|layer| layer.with_writer(std::io::stderr)))
        .try_init();
    if let Err(error) = level {
        tracing::warn!("ignoring PILLARBOX_LOG: {error}");
    }
}

/// By default `info` would become journald's `notice`, which `journalctl` prints in bold.
fn priorities() -> tracing_journald::PriorityMappings {
    use tracing_journald::{Priority, PriorityMappings};
    PriorityMappings { info: Priority::Informational, debug: Priority::Debug, ..PriorityMappings::new() }
}

/// A shell started by a service inherits `JOURNAL_STREAM`, so its presence alone proves nothing.
fn stderr_is_the_journal() -> bool {
    let (Ok(stream), Ok(stderr)) = (std::env::var("JOURNAL_STREAM"), std::fs::metadata("/proc/self/fd/2")) else {
        return false;
    };
    stream == format!("{}:{}", stderr.dev(), stderr.ino())
}
