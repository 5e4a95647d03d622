//! `pillarctl store`

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Subcommand;
use indicatif::{ProgressBar, ProgressStyle};
use pillarbox_control::Escaped;
use pillarbox_control::api::*;

use crate::context::Context;
use crate::output::remark;
use crate::units::{bytes, counted};

const POLL: Duration = Duration::from_millis(100);
/// How long a scrub waits for repairs while none ends, on a member and on a single broker.
const REPAIR_PATIENCE: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(3)];

#[derive(Subcommand)]
pub enum Command {
    /// Show the damage that is known, and how far the background check has got
    Status,
    /// Check all of this broker's journal now, and wait for repairs. It exits with 1 if damage remains
    Scrub,
    /// Give up the messages that cannot be read and that no member has, so that their queues go on
    DiscardDamaged {
        /// Even though a broker that may have them is away
        #[arg(long)]
        force: bool,
    },
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::Status => cx.call(&GetStoreCheck {}).and_then(|check| cx.show(&check, || describe(&check))),
            Self::Scrub => {
                let check = scrub(cx)?;
                cx.show(&check, || describe(&check))?;
                ensure!(check.damaged.is_empty(), "the journal is damaged: `pillarctl doctor` says what to do");
                Ok(())
            }
            Self::DiscardDamaged { force } => discard(cx, force),
        }
    }
}

fn scrub(cx: &mut Context) -> Result<StoreCheck> {
    let patience = REPAIR_PATIENCE[usize::from(cx.call(&GetCluster {})?.is_none())];
    let style = ProgressStyle::with_template("Checking {wide_bar} {bytes}/{total_bytes}")?;
    let (bar, mut pass) = (ProgressBar::no_length().with_style(style), None);
    let (mut last, mut moved) = (StoreCheck::default(), Instant::now());
    loop {
        let check = cx.call(&GetStoreCheck {})?;
        // A repair may open the journal anew.
        if check.open && pass.is_none_or(|pass| check.last_wanted < pass) {
            pass = Some(cx.call(&ScrubStore {})?);
            continue;
        }
        if check != last {
            (last, moved) = (check.clone(), Instant::now());
        }
        let is_checked = check.open && pass.is_some_and(|pass| check.last_finished >= pass);
        let is_stuck = moved.elapsed() > if is_checked || !check.open { patience } else { cx.patience };
        if (is_checked && check.damaged.is_empty()) || (is_stuck && !check.damaged.is_empty()) {
            bar.finish_and_clear();
            return Ok(check);
        }
        ensure!(!is_stuck, "the check makes no progress: see `pillarctl doctor`");
        bar.set_length(check.total_bytes);
        bar.set_position(check.checked_bytes);
        sleep(POLL);
    }
}

fn discard(cx: &mut Context, force: bool) -> Result<()> {
    let losses = Vec::from_iter(cx.call(&GetStoreCheck {})?.damaged.into_iter().flat_map(|file| file.losses));
    let total = |losses: &[Loss]| losses.iter().map(|loss| loss.messages).sum();
    let count = |losses: &[Loss]| counted(total(losses), "message");
    ensure!(!losses.is_empty(), "no message is known to be unreadable here; `pillarctl store scrub` checks them all");
    losses.iter().for_each(|loss| remark(format_args!("Unreadable: {loss}")));
    cx.confirm(format_args!("give up {} for good", count(&losses)))?;
    let discarded = cx.call(&DiscardDamaged { force, at_most: Some(total(&losses)) })?;
    cx.report(&discarded, format_args!("Gave up {}.", count(&discarded)))
}

fn describe(check: &StoreCheck) -> String {
    let (done, total) = (bytes(check.checked_bytes), bytes(check.total_bytes));
    let mut lines = vec![match check {
        StoreCheck { open: false, .. } => "The journal is closed.".into(),
        StoreCheck { total_bytes: 0, .. } => "The first check has yet to begin.".into(),
        _ if check.checked_bytes < check.total_bytes => format!("Checked {done} of {total} so far."),
        _ => format!("Checked {total}."),
    }];
    lines
        .extend((check.repaired > 0).then(|| format!("Repaired {} since the start.", counted(check.repaired, "file"))));
    lines.extend(check.damaged.is_empty().then(|| "No damage is known.".into()));
    for DamagedFile { path, offset, reason, losses } in &check.damaged {
        lines.push(format!("{path} is damaged at offset {offset}: {reason}."));
        lines.extend(losses.iter().map(|loss| format!("  Unreadable: {loss}")));
    }
    lines.iter().map(|line| format!("{}\n", Escaped(line))).collect()
}
