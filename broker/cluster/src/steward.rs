//! A member's routine: what it purges, whom it promotes, and how it sees the cluster.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use openraft::{ChangeMembers, ServerState};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use crate::commands::has_all;
use crate::group::Seat;
use crate::lease::{LEASE, is_alone};
use crate::marks::Held;
use crate::member::Life;
use crate::raft::{Metrics, index_of};
use crate::reports;
use crate::view::{MemberView, Report, State};

const TICK: Duration = Duration::from_millis(50);
/// A member is in step if it has what was committed this many ticks ago.
const STEP_TICKS: usize = 20;
/// How long a low disk keeps batches for a member that is away. That is enough for it to restart.
const LOW_DISK_PATIENCE: Duration = Duration::from_secs(10);

/// Returns only when the member has failed.
pub(crate) async fn run(life: &Arc<Life>) -> io::Error {
    let mut steward =
        Steward { life: life.clone(), commits: VecDeque::new(), errand: None, handed_over: 0, held_back: None };
    let rounds = async {
        loop {
            if let Err(failure) = steward.round().await {
                return failure;
            }
            sleep(TICK).await;
        }
    };
    tokio::select! {
        biased;
        failure = rounds => failure,
        never = reports::send(life) => never,
        never = reports::look_out(life) => never,
        never = life.shared.keep_marks_synced() => never,
    }
}

pub(crate) fn others(metrics: &Metrics) -> impl Iterator<Item = (&String, &Seat)> {
    metrics.membership_config.nodes().filter(|(name, _)| **name != metrics.id)
}

/// The last index that is known to be on a member's disk.
pub(crate) fn matched(metrics: &Metrics, name: &str) -> u64 {
    index_of(metrics.replication.as_ref().and_then(|members| *members.get(name)?))
}

pub(crate) fn is_voter(metrics: &Metrics, name: &str) -> bool {
    metrics.membership_config.voter_ids().any(|voter| voter == name)
}

struct Steward {
    life: Arc<Life>,
    commits: VecDeque<u64>,
    /// A change of voters that is under way.
    errand: Option<JoinHandle<()>>,
    /// The last term in which this member gave the lead away.
    handed_over: u64,
    /// The batch at which another member holds the log back while the disk is low, and since when.
    held_back: Option<(u64, Instant)>,
}

impl Steward {
    async fn round(&mut self) -> io::Result<()> {
        let (life, metrics) = (self.life.clone(), self.life.metrics());
        let shared = &life.shared;
        metrics.running_state.clone().map_err(io::Error::other)?;
        shared.journal.failure().map_or(Ok(()), |cause| Err(io::Error::other(cause)))?;
        if shared.is_novice() && shared.board.lock().caught_up {
            shared.change_standing(|standing| standing.novice = false).await?;
            info!("this member has caught up with its group");
        }
        let is_fit = !shared.is_novice() && !shared.journal.is_stalled();
        life.raft.runtime_config().elect(is_fit && (is_alone(&metrics) || !life.backs_a_lease()));
        shared.mark_committed(metrics.local_committed.map(Into::into).unwrap_or_default());

        self.commits.push_front(index_of(metrics.local_committed));
        self.commits.truncate(STEP_TICKS);
        let now = Instant::now();
        let report = life.lease_end(&metrics, now).is_some_and(|end| now < end).then(|| self.report(&metrics));
        if let Some(report) = &report {
            self.promote(&metrics, report);
            shared.mark_held(self.held(&metrics));
            self.give_up_the_lead(&metrics).await?;
        }
        self.purge(&metrics).await?;
        self.publish(&metrics, report);
        Ok(())
    }

    fn report(&self, metrics: &Metrics) -> Report {
        let (shared, goal) = (&self.life.shared, self.commits.back().copied().unwrap_or(0).max(1));
        let term = shared.term.lock().clone().filter(|term| term.holds());
        let (paired, serves) = (term.as_ref().map(|term| term.is_paired()), term.is_some_and(|term| term.serves()));
        let (is_stalled, set_aside) = (shared.journal.is_stalled(), shared.journal.has_set_aside());
        let members = metrics.membership_config.nodes().map(|(name, seat)| {
            let own = *name == metrics.id;
            let reachable = own || self.life.answers(metrics, name);
            let (mut board, slots) = (shared.board.lock(), self.life.log.slots.lock());
            let index = if own { slots.last_index() } else { matched(metrics, name) };
            let (notes, keeps_up) =
                (board.peer(name), if own { !is_stalled } else { seat.witness || paired != Some(false) });
            MemberView {
                name: name.clone(),
                seat: shared.setup.locate(name, seat),
                voter: is_voter(metrics, name),
                reachable,
                in_step: reachable && index >= goal && keeps_up,
                lag_batches: slots.last_index().saturating_sub(index),
                lag_bytes: slots.bytes_after(index) + notes.copy.map_or(0, |copy| copy.total.saturating_sub(copy.done)),
                copy: notes.copy,
                trouble: notes.trouble.clone().filter(|_| !reachable),
                set_aside: if own { set_aside } else { notes.set_aside },
            }
        });
        let members: Vec<_> = members.collect();
        let copies = members.iter().filter(|member| member.in_step && !member.seat.witness).count() as u64;
        Report { copies: if paired == Some(true) { copies.max(2) } else { copies }, serves, members }
    }

    fn held(&self, metrics: &Metrics) -> Held {
        let (log, committed) = (&self.life.log, index_of(metrics.local_committed));
        let held = |name: &String| {
            let synced = if *name == metrics.id { *log.synced.borrow() } else { matched(metrics, name) };
            (name.clone(), log.slots.lock().id_at(synced.min(committed)).unwrap_or_default())
        };
        metrics.membership_config.nodes().map(|(name, _)| held(name)).collect()
    }

    /// Gives a vote to those who have caught up, and ends a change of voters that an earlier leader began.
    fn promote(&mut self, metrics: &Metrics, report: &Report) {
        let sets = metrics.membership_config.get_joint_config();
        let ready = || report.members.iter().filter(|member| member.voter || member.in_step);
        // With a vote for the witness and no standby, losing the witness would stop the only broker.
        let brokers = ready().filter(|member| !member.seat.witness).count();
        let promoted = ready().filter(|member| member.voter || brokers > 1).map(|member| member.name.clone());
        let voters: BTreeSet<_> = if let [_, new] = &sets[..] { new.clone() } else { promoted.collect() };
        if *sets == [voters.clone()] || self.errand.as_ref().is_some_and(|errand| !errand.is_finished()) {
            return;
        }
        let (life, members) = (self.life.clone(), metrics.membership_config.clone());
        self.errand = Some(tokio::spawn(async move {
            let Ok(_alone) = life.changing.try_lock() else { return };
            if life.metrics().membership_config != members {
                return;
            }
            let names = Vec::from_iter(voters.iter().map(String::as_str)).join(", ");
            if life.raft.change_membership(ChangeMembers::ReplaceAllVoters(voters), true).await.is_ok() {
                info!("the group's voters are now {names}");
            }
        }));
    }

    /// A witness wins when its log is the longest. It leads only until a broker has all of that log, and so does a
    /// member whose disk hangs.
    async fn give_up_the_lead(&mut self, metrics: &Metrics) -> io::Result<()> {
        let (shared, is_stalled) = (&self.life.shared, self.life.shared.journal.is_stalled());
        if (shared.setup.is_witness() || is_stalled)
            && self.handed_over < metrics.current_term
            && let Some(heir) = self.life.heirs(metrics).find(|name| has_all(metrics, name))
        {
            if is_stalled {
                warn!("the disk hangs, so this member gives the lead to member {heir}");
                shared.end_term("the active's disk hangs");
            }
            self.handed_over = metrics.current_term;
            self.life.raft.trigger().transfer_leader(heir.clone()).await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Lets go of the batches that every member has, and of those that an absent member has missed for too long.
    async fn purge(&mut self, metrics: &Metrics) -> io::Result<()> {
        let (shared, log) = (&self.life.shared, &self.life.log);
        let (disk_low, synced) = (shared.journal.pressure().disk_low, *log.synced.borrow());
        let mut oldest = log.slots.lock().index_keeping(shared.setup.retention_bytes / if disk_low { 4 } else { 1 });
        // The furthest that the log may go, in spite of a member that is away.
        let mut utmost = None;
        if metrics.state == ServerState::Leader {
            // A witness is quickly given what it needs, so an absent one holds nothing up.
            let needy = || others(metrics).filter(|(name, seat)| !seat.witness || self.life.answers(metrics, name));
            let keep_after = needy().map(|(name, _)| matched(metrics, name)).fold(synced, u64::min);
            shared.board.lock().keep_after = keep_after;
            // A standby that is catching up would never finish if the log ran away from it.
            let fed = needy().filter(|(name, seat)| !seat.witness && self.life.answers(metrics, name));
            let fed = fed.map(|(name, _)| matched(metrics, name)).fold(u64::MAX, u64::min);
            if !disk_low && !shared.setup.is_witness() {
                oldest = oldest.min(fed);
            }
            utmost = Some(fed);
        } else if shared.board.lock().heard.is_some_and(|heard| heard.elapsed() < LEASE) {
            utmost = Some(u64::MAX);
        }
        // No acknowledgement or purge frees room while it is in the log, and in an alarm no producer pushes it out.
        let (keep_after, applied) = (shared.board.lock().keep_after, index_of(metrics.snapshot));
        let is_held_back = disk_low && keep_after < applied && !shared.setup.is_witness();
        let earlier = self.held_back.filter(|(index, _)| *index == keep_after);
        self.held_back = is_held_back.then(|| earlier.unwrap_or((keep_after, Instant::now())));
        if self.held_back.is_some_and(|(_, since)| since.elapsed() >= LOW_DISK_PATIENCE) {
            oldest = oldest.max(utmost.unwrap_or(0));
        }
        let last = keep_after.max(oldest).min(synced).min(applied);
        let trigger = self.life.raft.trigger();
        if last > index_of(metrics.purged) {
            trigger.purge_log(last).await.map_err(io::Error::other)?;
        }
        if metrics.last_applied > metrics.snapshot {
            trigger.snapshot().await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    fn publish(&self, metrics: &Metrics, own_report: Option<Report>) {
        let (shared, novice) = (&self.life.shared, self.life.shared.is_novice());
        let board = &mut *shared.board.lock();
        let heard = board.heard.is_some_and(|heard| heard.elapsed() < LEASE) && metrics.state != ServerState::Leader;
        let voted_for = metrics.vote.committed.then(|| metrics.vote.leader_id.voted_for.clone());
        let leader = voted_for.filter(|_| heard || own_report.is_some());
        board.removed &= leader.is_none();
        let state = match own_report {
            Some(_) => State::Leading,
            None if board.removed => State::Removed,
            None if novice || board.own_copy.is_some() => State::CatchingUp,
            None => State::Following,
        };
        let listed = metrics.membership_config.nodes().map(|(name, seat)| {
            let trouble = board.peers.get(name).and_then(|peer| peer.trouble.clone());
            let (seat, voter) = (shared.setup.locate(name, seat), is_voter(metrics, name));
            MemberView { name: name.clone(), seat, voter, reachable: trouble.is_none(), trouble, ..Default::default() }
        });
        if own_report.is_some() {
            // What an earlier leader said must not pass for the next one's word.
            board.report = Report::default();
        }
        board.report.serves &= leader.is_none() || board.reporter == leader;
        let told = (heard && !board.report.members.is_empty()).then(|| board.report.clone());
        let report = own_report.or(told).unwrap_or_else(|| Report { members: listed.collect(), ..Report::default() });

        let is_witness = |name: &String| metrics.membership_config.get_node(name).is_some_and(|seat| seat.witness);
        let detail = match &leader {
            None if state == State::Removed => Some("it has been removed from its group"),
            None => Some("no majority of the group has a leader"),
            Some(name) if is_witness(name) => {
                Some("only the witness is up to date, and no broker has caught up with it")
            }
            Some(name) => {
                let before = board.last_broker.replace(name.clone());
                board.view.failovers += u64::from(before.as_ref().is_some_and(|before| before != name));
                if board.view.leader != leader {
                    info!("member {name} is the active, in term {}", metrics.current_term);
                }
                None
            }
        };
        let view = &mut board.view;
        match (view.report.copies, report.copies, state) {
            (2.., 1, State::Leading) => warn!("no standby is in step: messages have one copy"),
            (..2, 2.., State::Leading) => info!("a standby is in step: messages have two copies"),
            _ => {}
        }
        (view.state, view.detail, view.leader) = (state, detail.map(Into::into), leader);
        (view.term, view.report) = (metrics.current_term, report);
    }
}
