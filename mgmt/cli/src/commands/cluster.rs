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
use crate::units::{bytes, count, counted, parse_millis, span};

const POLL: Duration = Duration::from_millis(100);
/// How long a command waits for the cluster, while nothing moves.
const PATIENCE: Duration = Duration::from_secs(60);
/// A new active first reads its journal, which takes longer the more it holds.
const LONGEST_START: Duration = Duration::from_secs(600);

#[derive(Subcommand)]
pub enum Command {
    /// Show the members, who is the active, and how far each is behind
    Status,
    /// Make this broker, with its data, the first member of a cluster. Its clients are disconnected once
    Init {
        #[command(flatten)]
        place: MemberOptions,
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
        place: MemberOptions,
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
    /// Take another member out of the cluster. Run it on the active
    Remove { name: String },
    /// Become a single broker: with the data if this is the last member, and empty otherwise
    Leave,
    /// Make this standby the active when the cluster cannot. This can lose confirmed messages
    Promote {
        /// Accept that risk
        #[arg(long)]
        force: bool,
    },
    /// Delete the oldest journal that this member had to set aside. `backup --set-aside` saves it first
    DiscardSetAside,
    /// Change the cluster's settings. Run it on the active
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
        /// How long the active may be silent before a standby takes over, from 300ms to 60s
        #[arg(long, value_name = "DURATION", group = "setting", value_parser = parse_millis)]
        failover_timeout: Option<u64>,
    },
}

#[derive(Args)]
pub struct MemberOptions {
    /// This machine's address for replication. The default port is 25671
    #[arg(long, value_name = "HOST[:PORT]")]
    address: String,
    /// This member's name. By default, the host's
    #[arg(long)]
    name: Option<String>,
}

impl From<MemberOptions> for MemberAddress {
    fn from(MemberOptions { address, name }: MemberOptions) -> Self {
        Self { address, name }
    }
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::Status => {
                let cluster = cx.call(&GetCluster {})?;
                cx.show(&cluster, || {
                    cluster.as_ref().map_or("This is a single broker, in no cluster.\n".into(), describe)
                })
            }
            Self::Init { place, floating_address, require_standby } => {
                cx.call(&InitCluster { place: place.into(), floating_address, require_standby })?;
                let cluster = wait_for(cx, "serve", |cluster| cluster.role == MemberRole::Active)?;
                let next =
                    "For each further member, run `pillarctl cluster invite` here and `pillarctl cluster join` there";
                cx.report(&cluster, format_args!("{} is the active of a new cluster. {next}.", cluster.name))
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
                let successor = cx.call(&SwitchOver { to: name })?;
                let cluster =
                    wait_for(cx, "find its new active", |cluster| cluster.active_is_ready && cluster.copies > 1)?;
                cx.report(&cluster, format_args!("{successor} is now the active."))
            }
            Self::Remove { name } => {
                cx.confirm(format_args!("take {name} out of the cluster"))?;
                let done = format!("Removed {name}. If it still runs, finish with `pillarctl cluster leave` there.");
                cx.change(&RemoveMember { name }, done)
            }
            Self::Leave => {
                let cluster = cluster(cx)?;
                if cluster.role != MemberRole::Active {
                    cx.confirm("set this member's journal aside, and start again as an empty broker")?;
                }
                cx.change(&LeaveCluster {}, "This is now a single broker.")
            }
            Self::DiscardSetAside => {
                cx.confirm("delete that journal, and any confirmed message that only it holds")?;
                cx.change(&DiscardSetAside {}, "Deleted the journal that was set aside.")
            }
            Self::Promote { force } => promote(cx, force),
            Self::Set { floating_address, require_standby, failover_timeout, .. } => {
                let change = require_standby.map(ChangeCluster::RequireStandby);
                let change = change.or(failover_timeout.map(ChangeCluster::FailoverTimeoutMs));
                cx.change(
                    &change.unwrap_or(ChangeCluster::FloatingAddress(floating_address)),
                    "Changed the cluster's settings.",
                )
            }
        }
    }
}

fn join(cx: &mut Context, place: MemberAddress, witness: bool, token_stdin: bool) -> Result<()> {
    let Status { totals, cluster, .. } = cx.call(&GetStatus {})?;
    ensure!(cluster.is_none(), "this broker is in a cluster already");
    if totals.queues > 0 {
        let (queues, messages) =
            (counted(totals.queues, "queue"), counted(totals.ready + totals.unacknowledged, "message"));
        cx.confirm(format_args!("replace this broker's users, {queues} and {messages} with the cluster's"))?;
    }
    let token = match token_stdin {
        true => prompt::secrets_from_stdin(1)?.remove(0),
        false => prompt::pasted_secret("Token", "--token-stdin")?,
    };
    cx.call(&JoinCluster { token, place, witness })?;
    let in_step =
        |cluster: &ClusterStatus| own(cluster).is_some_and(|own| own.in_step) && cluster.role != MemberRole::Joining;
    let cluster = wait_for(cx, "catch up", in_step)?;
    cx.report(&cluster, format_args!("{} has caught up, and is the cluster's {}.", cluster.name, cluster.role))
}

fn promote(cx: &mut Context, force: bool) -> Result<()> {
    let name = cluster(cx)?.name;
    remark(format_args!("This makes {name} the active without asking the others. Before you go on:"));
    remark(format_args!("- Every confirmed message that {name} lacks is lost, and acknowledged ones may come back."));
    remark("- If another active still runs, both confirm until they meet. Switch the other members off first.");
    remark(format_args!("- When the others meet {name}, they set their journals aside and copy its journal."));
    ensure!(force, "nothing was changed; add --force to accept that");
    cx.confirm(format_args!("promote {name} by force"))?;
    cx.call(&ForcePromotion {})?;
    let cluster = wait_for(cx, "serve", |cluster| cluster.role == MemberRole::Active)?;
    cx.report(&cluster, format_args!("{name} is now the active."))
}

fn cluster(cx: &mut Context) -> Result<ClusterStatus> {
    cx.call(&GetCluster {})?.context("this broker is in no cluster")
}

fn own(cluster: &ClusterStatus) -> Option<&MemberStatus> {
    cluster.members.iter().find(|member| member.name == cluster.name)
}

/// Shows the progress of a whole copy, if this member gets one.
fn wait_for(cx: &mut Context, what: &str, done: impl Fn(&ClusterStatus) -> bool) -> Result<ClusterStatus> {
    let style = ProgressStyle::with_template("Copying {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let began = Instant::now();
    let (mut bar, mut moved) = (None, began);
    loop {
        let cluster = cluster(cx)?;
        if done(&cluster) {
            return Ok(cluster);
        }
        let is_catching_up =
            own(&cluster).is_some_and(|own| own.copy.is_some() || (own.reachable && own.lag_bytes > 0));
        let is_starting = cluster.active.is_some() && !cluster.active_is_ready;
        if is_catching_up || (is_starting && began.elapsed() < LONGEST_START) {
            moved = Instant::now();
        }
        if let Some((copied, total)) = own(&cluster).and_then(|own| own.copy) {
            bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style.clone())).set_position(copied);
        }
        let starting = is_starting.then_some("a member has the lead, but does not serve yet");
        let cause = cluster.detail.as_deref().or(starting).unwrap_or("see `pillarctl cluster status` on the active");
        let is_hopeful = moved.elapsed() < PATIENCE && cluster.role != MemberRole::Failed;
        ensure!(is_hopeful, "this member has yet to {what}: {cause}");
        sleep(POLL);
    }
}

/// One line, for `pillarctl status`.
pub fn summary(cluster: &ClusterStatus) -> String {
    let active =
        cluster.active.as_ref().map_or("there is no active".into(), |active| format!("the active is {active}"));
    format!("{} ({}); {active}", cluster.name, cluster.role)
}

fn describe(cluster: &ClusterStatus) -> String {
    let is_damaged = cluster.members.iter().any(|member| member.damaged);
    let copies = match (cluster.copies, cluster.require_standby) {
        (0, _) if is_damaged => "NONE is whole".into(),
        (1, _) if is_damaged => "ONE is whole".into(),
        (0, _) => "nothing is confirmed".into(),
        (1, true) => "ONE, so no message is confirmed".into(),
        (1, false) => "ONE: no standby is in step".into(),
        (copies, _) => count(copies),
    };
    let without = if cluster.require_standby { "stop confirming" } else { "go on with one copy" };
    let lines = [
        ("Member", summary(cluster)),
        ("Problem", optional(&cluster.detail)),
        ("Copies", copies),
        ("With no standby", without.into()),
        ("Failover timeout", format!("{}ms", cluster.failover_timeout_ms)),
        ("Floating address", optional(&cluster.floating_address)),
        ("Failovers", format!("{} since this member started; term {}", count(cluster.failovers), cluster.term)),
    ];
    fields(&lines) + &section("Members", &cluster.members)
}

impl Row for MemberStatus {
    const COLUMNS: &[&str] = &["NAME", "ROLE", "ADDRESS", "VOTES", ">BEHIND", "STATE"];

    fn cells(&self) -> Vec<String> {
        let state = match (self.copy, &self.trouble) {
            (Some((done, total)), _) => format!("copying, {} of {}", bytes(done), bytes(total)),
            (_, Some(trouble)) => format!("unreachable: {trouble}"),
            _ if !self.reachable => "unreachable".into(),
            _ if self.damaged => "its journal is damaged".into(),
            _ if let Some(cause) = &self.dropped => format!("dropped: {cause}"),
            _ if self.cut_off => "it has lost the clients' network".into(),
            _ if self.loading => "loading its queues".into(),
            _ if self.in_step && self.set_aside => "in step, with a journal set aside".into(),
            _ if self.in_step => "in step".into(),
            _ => "not in step".into(),
        };
        let votes = if self.voter { "yes" } else { "no" };
        cells![self.name, self.role, self.address, votes, bytes(self.lag_bytes), state]
    }
}
