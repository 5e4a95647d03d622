//! `pillarctl definitions` and `backup`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use pillarbox_control::api::*;
use serde_json::json;

use crate::context::Context;
use crate::files::{PrivateFile, is_standard, read_at_most, write_private};
use crate::{output, units};

#[derive(Subcommand)]
pub enum DefinitionsCommand {
    /// Add the vhosts, users, policies, exchanges, queues and bindings of a file: all of them, or none
    Import {
        /// A file, or - for standard input
        file: PathBuf,
        /// Say what cannot be honoured, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Write out every definition, password hashes included
    Export {
        /// A file, or - for standard output
        #[arg(default_value = "-")]
        file: PathBuf,
    },
}

impl DefinitionsCommand {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        // Each plain password takes the broker tens of milliseconds to hash.
        cx.patience = Duration::from_secs(3600);
        match self {
            Self::Import { file, dry_run } => import(cx, &file, dry_run),
            Self::Export { file } if is_standard(&file) => output::json(cx.call(&ExportDefinitions {})?.expose()),
            Self::Export { file } => {
                let text = cx.call(&ExportDefinitions {})?;
                cx.confirm_overwrite(&file)?;
                write_private(&file, text.expose().as_bytes())?;
                cx.report(&json!({}), format_args!("Wrote the definitions to {}.", file.display()))
            }
        }
    }
}

fn import(cx: &mut Context, file: &Path, dry_run: bool) -> Result<()> {
    let text = read_text(file).with_context(|| format!("cannot read {}", file.display()))?;
    // A broker that turns this account away does not read a long request, so a short one goes first.
    cx.call(&ListPolicies {})?;
    let spinner = ProgressBar::new_spinner().with_message("Importing");
    spinner.enable_steady_tick(Duration::from_millis(200));
    let report = cx.call(&ImportDefinitions { text: text.into(), dry_run });
    spinner.finish_and_clear();
    let report = report?;
    report.skipped.iter().for_each(|line| output::remark(format_args!("skipped {line}")));
    if !report.problems.is_empty() {
        cx.show(&report, String::new)?;
        report.problems.iter().for_each(output::remark);
        bail!("nothing was imported, because of the above");
    }
    cx.report(&report, format_args!("{} {}.", if report.applied { "Imported" } else { "Could import" }, report.summary))
}

fn read_text(file: &Path) -> Result<String> {
    String::from_utf8(read_at_most(file, MAX_DEFINITIONS_LENGTH)?).context("it is not UTF-8 text")
}

#[derive(Args)]
pub struct Backup {
    /// A file, or - for standard output. `pillarbox store restore` reads it
    file: PathBuf,
    /// Back up the oldest journal that this member of a cluster had to set aside, and not the one in use
    #[arg(long)]
    set_aside: bool,
}

impl Backup {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        if is_standard(&self.file) {
            ensure!(!std::io::stdout().is_terminal(), "a backup is not text: send it to a file or a pipe");
            return stream_backup(cx, self.set_aside, output::write).map(drop);
        }
        cx.confirm_overwrite(&self.file)?;
        let mut file = PrivateFile::create(&self.file)?;
        let bytes = stream_backup(cx, self.set_aside, |chunk| file.write(chunk))?;
        file.finish()?;
        cx.report(
            &json!({"bytes": bytes}),
            format_args!("Backed up {} to {}.", units::bytes(bytes), self.file.display()),
        )
    }
}

fn stream_backup(cx: &mut Context, set_aside: bool, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<u64> {
    if set_aside { cx.call(&BackUpSetAside {}) } else { cx.call(&StartBackup {}) }?;
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left")?;
    let (bar, mut done) = (ProgressBar::no_length().with_style(style), 0);
    loop {
        let BackupChunk { data, total, last } = cx.call(&ReadBackup {})?;
        let bytes = BASE64_STANDARD.decode(data)?;
        // As text, so that a closed pipe counts as a failure here.
        write(&bytes).or_else(|error| bail!("the backup is incomplete: {error:#}"))?;
        done += bytes.len() as u64;
        if last {
            bar.finish_and_clear();
            ensure!(done == total, "the backup has {done} bytes, and should have {total}");
            return Ok(done);
        }
        bar.set_length(total);
        bar.set_position(done);
    }
}
