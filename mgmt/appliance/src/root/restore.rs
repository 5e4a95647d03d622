//! Replaces the broker's journal with a backup. All of it runs as the broker's user, who owns the folder.

use std::io::Read;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Error, Result, ensure};

use super::{Report, lock_disks};
use crate::host::{self, run_as_broker};

const JOURNAL: &str = "/var/lib/pillarbox/journal";
/// Only a member of a cluster has this file.
const VOTE_FILE: &str = "/var/lib/pillarbox/journal/standing";
const STAGE: &str = "/var/lib/pillarbox/restoring";
const STAGED_JOURNAL: &str = "/var/lib/pillarbox/restoring/journal";

pub fn restore(backup: impl Read, report: &Report) -> Result<()> {
    let _lock = lock_disks()?;
    // The version that it might go back to may not read the backup's format.
    super::update::ensure_settled()?;
    ensure!(
        !Path::new(VOTE_FILE).exists(),
        "this box is in a cluster: take it out first, with `pillarctl cluster leave`"
    );
    // A power cut may have left one.
    run_as_broker("rm", ["-rf", STAGE])?;
    let unpacked = unpack(backup, report);
    let is_refused = unpacked.is_ok() && !switch().map_err(keep_stage)?;
    if is_refused {
        switch().map_err(keep_stage)?;
    }
    let cleared = run_as_broker("rm", ["-rf", STAGE]);
    ensure!(
        !is_refused,
        "the broker does not start on the backup, and has its old data back: `journalctl -u pillarbox` says why"
    );
    unpacked.and(cleared)
}

/// After a failed switch either place may hold the old data, so the stage moves out of the next restore's way.
fn keep_stage(error: Error) -> Error {
    let aside = format!("{STAGE}-{}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
    let kept = run_as_broker("mv", ["--no-target-directory", STAGE, &aside]).map_or(STAGE, |()| &aside);
    error.context(format!("the restore broke off, with the old data in {JOURNAL} or in {kept}/journal"))
}

/// The broker serves on until the whole backup has come and has been checked.
fn unpack(backup: impl Read, report: &Report) -> Result<()> {
    let mut unpack = host::as_broker("pillarbox")?;
    report.note(host::run_with_input(unpack.args(["store", "restore", "-", STAGE]), backup)?.trim());
    report.note("Restarting the broker.");
    run_as_broker("mkdir", ["-p", JOURNAL])
}

/// The two journals change places in one step, so a power cut leaves one of them whole. Returns whether it started.
fn switch() -> Result<bool> {
    host::run("systemctl", ["stop", "pillarbox"])?;
    let moved = run_as_broker("mv", ["--exchange", "--no-target-directory", STAGED_JOURNAL, JOURNAL]);
    let synced = moved.and_then(|()| run_as_broker("sync", ["--file-system", JOURNAL]));
    let started = host::run("systemctl", ["start", "pillarbox"]);
    synced.map(|()| started.is_ok())
}
