//! `pillarctl cluster`

use std::net::IpAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use pillarbox_control::api::*;

use crate::context::Context;
use crate::output::{Row, cells, fields, optional, remark, section};
use crate::prompt;
use crate::units::{bytes, count, counted, span};

const POLL: Duration = Duration::from_millis(100);
/// How long a command waits for the group, while nothing moves.
const PATIENCE: Duration = Duration::from_secs(60);
/// A new active first reads its journal, which takes longer the more it holds.
const LONGEST_START: Duration = Duration::from_secs(600);

#[derive(Subcommand)]
pub enum Command {
    /// Show the members, who is the active, and how far each is behind
    Status,
    /// Make this broker, with its data, the first member of a group. Its clients are disconnected once
    Init {
        #[command(flatten)]
        place: Place,
        /// A free address on the clients' network, which the active holds
        #[arg(long, value_name = "IP")]
        floating_address: Option<IpAddr>,
        /// Confirm no message while there is no standby, rather than go on with one copy
        #[arg(long)]
        require_standby: bool,
    },
    /// Print a token that lets one broker join. Run it on the active
    Invite,
    /// Make this broker a standby or the witness, and wait until it has caught up. It asks for a token
    Join {
        #[command(flatten)]
        place: Place,
        /// Only vote: keep no messages, and serve no clients
        #[arg(long)]
        witness: bool,
        /// Read the token from standard input
        #[arg(long)]
        token_stdin: bool,
    },
    /// Make a standby the active. Run it on the active
    Switchover {
        /// By default, the one that is least behind
        name: Option<String>,
    },
    /// Take another member out of the group. Run it on the active
    Remove { name: String },
    /// Become a single broker: with the data if this is the last member, and empty otherwise
    Leave,
    /// Make this standby the active when the group cannot. This can lose confirmed messages
    Promote {
        /// Accept that risk
        #[arg(long)]
        force: bool,
    },
    /// Delete the oldest journal that this member had to set aside. `backup --set-aside` saves it first
    DiscardSetAside,
    /// Change the group's settings. Run it on the active
    #[command(group = ArgGroup::new("setting").required(true))]
    Set {
        /// A free address on the clients' network, which the active holds
        #[arg(long, value_name = "IP", group = "setting")]
        floating_address: Option<IpAddr>,
        /// Have no floating address
        #[arg(long, group = "setting")]
        no_floating_address: bool,
        /// Whether to confirm no message while there is no standby
        #[arg(long, value_name = "BOOL", group = "setting")]
        require_standby: Option<bool>,
    },
}

#[derive(Args)]
pub struct Place {
    /// This machine's address for replication. The default port is 25671
    #[arg(long, value_name = "HOST[:PORT]")]
    address: String,
    /// This member's name. By default, the host's
    #[arg(long)]
    name: Option<String>,
}

impl From<Place> for MemberPlace {
    fn from(Place { address, name }: Place) -> Self {
        Self { address, name }
    }
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::Status => {
                let group = cx.call(&GetCluster {})?;
                cx.show(&group, || group.as_ref().map_or("This is a single broker, in no group.\n".into(), describe))
            }
            Self::Init { place, floating_address, require_standby } => {
                cx.call(&InitCluster { place: place.into(), floating_address, require_standby })?;
                let group = wait_for(cx, "serve", |group| group.role == MemberRole::Active)?;
                let next =
                    "For each further member, run `pillarctl cluster invite` here and `pillarctl cluster join` there";
                cx.report(&group, format_args!("{} is the active of a new group. {next}.", group.name))
            }
            Self::Invite => {
                let invitation = cx.call(&InviteMember {})?;
                cx.show(&invitation, || {
                    let lifetime = span(invitation.valid_seconds);
                    remark(format_args!("Give this to `pillarctl cluster join`. It works once, within {lifetime}:"));
                    format!("{}\n", invitation.token.expose())
                })
            }
            Self::Join { place, witness, token_stdin } => join(cx, place.into(), witness, token_stdin),
            Self::Switchover { name } => {
                let heir = cx.call(&SwitchOver { to: name })?;
                let group = wait_for(cx, "find its new active", |group| group.active_is_ready && group.copies > 1)?;
                cx.report(&group, format_args!("{heir} is now the active."))
            }
            Self::Remove { name } => {
                cx.confirm(format_args!("take {name} out of the group"))?;
                let done = format!("Removed {name}. If it still runs, finish with `pillarctl cluster leave` there.");
                cx.change(&RemoveMember { name }, done)
            }
            Self::Leave => {
                let group = group(cx)?;
                if group.role != MemberRole::Active {
                    cx.confirm("set this member's journal aside, and start again as an empty broker")?;
                }
                cx.change(&LeaveCluster {}, "This is now a single broker.")
            }
            Self::DiscardSetAside => {
                cx.confirm("delete that journal, and any confirmed message that only it holds")?;
                cx.change(&DiscardSetAside {}, "Deleted the journal that was set aside.")
            }
            Self::Promote { force } => promote(cx, force),
            Self::Set { floating_address, require_standby, .. } => {
                let change = require_standby.map(ChangeCluster::RequireStandby);
                cx.change(
                    &change.unwrap_or(ChangeCluster::FloatingAddress(floating_address)),
                    "Changed the group's settings.",
                )
            }
        }
    }
}

fn join(cx: &mut Context, place: MemberPlace, witness: bool, token_stdin: bool) -> Result<()> {
    let Status { totals, cluster, .. } = cx.call(&GetStatus {})?;
    ensure!(cluster.is_none(), "this broker is in a group already");
    if totals.queues > 0 {
        let (queues, messages) =
            (counted(totals.queues, "queue"), counted(totals.ready + totals.unacknowledged, "message"));
        cx.confirm(format_args!("replace this broker's users, {queues} and {messages} with the group's"))?;
    }
    let token = match token_stdin {
        true => prompt::secrets_from_stdin(1)?.remove(0),
        false => prompt::pasted_secret("Token", "--token-stdin")?,
    };
    cx.call(&JoinCluster { token, place, witness })?;
    let in_step =
        |group: &ClusterStatus| own(group).is_some_and(|own| own.in_step) && group.role != MemberRole::Joining;
    let group = wait_for(cx, "catch up", in_step)?;
    cx.report(&group, format_args!("{} has caught up, and is the group's {}.", group.name, group.role.name()))
}

fn promote(cx: &mut Context, force: bool) -> Result<()> {
    let name = group(cx)?.name;
    remark(format_args!("This makes {name} the active without asking the others. Before you go on:"));
    remark(format_args!("- Every confirmed message that {name} lacks is lost, and acknowledged ones may come back."));
    remark("- If another active still runs, both confirm until they meet. Switch the other members off first.");
    remark(format_args!("- When the others meet {name}, they set their journals aside and copy its journal."));
    ensure!(force, "nothing was changed; add --force to accept that");
    cx.confirm(format_args!("promote {name} by force"))?;
    cx.call(&ForcePromotion {})?;
    let group = wait_for(cx, "serve", |group| group.role == MemberRole::Active)?;
    cx.report(&group, format_args!("{name} is now the active."))
}

fn group(cx: &mut Context) -> Result<ClusterStatus> {
    cx.call(&GetCluster {})?.context("this broker is in no group")
}

fn own(group: &ClusterStatus) -> Option<&MemberStatus> {
    group.members.iter().find(|member| member.name == group.name)
}

/// Shows the progress of a whole copy, if this member gets one.
fn wait_for(cx: &mut Context, what: &str, done: impl Fn(&ClusterStatus) -> bool) -> Result<ClusterStatus> {
    let style = ProgressStyle::with_template("Copying {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let began = Instant::now();
    let (mut bar, mut moved) = (None, began);
    loop {
        let group = group(cx)?;
        if done(&group) {
            return Ok(group);
        }
        let is_catching_up = own(&group).is_some_and(|own| own.copy.is_some() || (own.reachable && own.lag_bytes > 0));
        let is_starting = group.active.is_some() && !group.active_is_ready;
        if is_catching_up || (is_starting && began.elapsed() < LONGEST_START) {
            moved = Instant::now();
        }
        if let Some((copied, total)) = own(&group).and_then(|own| own.copy) {
            bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style.clone())).set_position(copied);
        }
        let starting = is_starting.then_some("a member has the lead, but does not serve yet");
        let cause = group.detail.as_deref().or(starting).unwrap_or("see `pillarctl cluster status` on the active");
        let is_hopeful = moved.elapsed() < PATIENCE && group.role != MemberRole::Failed;
        ensure!(is_hopeful, "this member has yet to {what}: {cause}");
        sleep(POLL);
    }
}

/// One line, for `pillarctl status`.
pub fn summary(group: &ClusterStatus) -> String {
    let active = group.active.as_ref().map_or("there is no active".into(), |active| format!("the active is {active}"));
    format!("{} ({}); {active}", group.name, group.role.name())
}

fn describe(group: &ClusterStatus) -> String {
    let copies = match (group.copies, group.require_standby) {
        (0, _) => "nothing is confirmed".into(),
        (1, true) => "ONE, so no message is confirmed".into(),
        (1, false) => "ONE: no standby is in step".into(),
        (copies, _) => count(copies),
    };
    let without = if group.require_standby { "stop confirming" } else { "go on with one copy" };
    let lines = [
        ("Member", summary(group)),
        ("Problem", optional(&group.detail)),
        ("Copies", copies),
        ("With no standby", without.into()),
        ("Floating address", optional(&group.floating_address)),
        ("Failovers", format!("{} since this member started; term {}", count(group.failovers), group.term)),
    ];
    fields(&lines) + &section("Members", &group.members)
}

impl Row for MemberStatus {
    const COLUMNS: &[&str] = &["NAME", "ROLE", "ADDRESS", "VOTES", ">BEHIND", "STATE"];

    fn cells(&self) -> Vec<String> {
        let state = match (self.copy, &self.trouble) {
            (Some((done, total)), _) => format!("copying, {} of {}", bytes(done), bytes(total)),
            (_, Some(trouble)) => format!("unreachable: {trouble}"),
            _ if !self.reachable => "unreachable".into(),
            _ if self.in_step && self.set_aside => "in step, with a journal set aside".into(),
            _ if self.in_step => "in step".into(),
            _ => "not in step".into(),
        };
        let votes = if self.voter { "yes" } else { "no" };
        cells![self.name, self.role.name(), self.address, votes, bytes(self.lag_bytes), state]
    }
}
