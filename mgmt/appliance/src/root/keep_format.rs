//! While a version is on trial, the broker must write nothing that the version before could not open.

use anyhow::{Context, Result};

use crate::{host, status};

const DATA: &str = "/var/lib/pillarbox";
/// While this exists, the broker writes no newer format than its journal has.
const KEEP_FORMAT: &str = "/var/lib/pillarbox/keep-format";

/// Call it before the broker starts, and when the trial has passed.
pub(super) fn follow_trial() -> Result<()> {
    if !status::on_trial() {
        return host::remove(KEEP_FORMAT.as_ref());
    }
    host::run("install", ["--directory", "--owner=pillarbox", "--group=pillarbox", "--mode=700", DATA])
        .and_then(|_| host::run_as_broker("touch", [KEEP_FORMAT]))
        .context("cannot hold the journal to its format during the trial")
}
