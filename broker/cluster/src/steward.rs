//! A member's routine: what it purges, whom it promotes, and what it tells others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use openraft::{ChangeMembers, Instant as _, ServerState};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use crate::forming;
use crate::group::{Origin, Seat};
use crate::member::Life;
use crate::net::link::{Link, PATIENCE};
use crate::net::wire::{Ask, Reply};
use crate::raft::{LEASE, Metrics, index_of};
use crate::view::{Client, MemberView, Report, State};

const TICK: Duration = Duration::from_millis(50);
/// A member that has not answered for this long is away.
const SILENCE: Duration = Duration::from_secs(1);
/// A member is in step if it has what was committed this many ticks ago.
const STEP_TICKS: usize = 20;
const REPORT_PERIOD: Duration = Duration::from_millis(250);

/// Returns only when the member has failed.
pub(crate) async fn run(life: &Arc<Life>) -> io::Error {
    let mut steward = Steward { life: life.clone(), commits: VecDeque::new(), errand: None, handed_over: 0 };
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
        never = send_reports(life) => never,
        never = look_out(life) => never,
    }
}

/// Until when a leader may serve.
pub(crate) fn lease_end(metrics: &Metrics, now: Instant) -> Option<Instant> {
    let answered = if is_alone(metrics) {
        Some(now)
    } else {
        metrics.last_quorum_acked.and_then(|acked| now.checked_sub(acked.elapsed()))
    };
    answered.filter(|_| metrics.state == ServerState::Leader).map(|answered| answered + LEASE)
}

fn is_alone(metrics: &Metrics) -> bool {
    metrics.membership_config.voter_ids().all(|voter| voter == metrics.id)
}

pub(crate) fn others(metrics: &Metrics) -> impl Iterator<Item = (&String, &Seat)> {
    metrics.membership_config.nodes().filter(|(name, _)| **name != metrics.id)
}

pub(crate) fn answers(metrics: &Metrics, name: &str) -> bool {
    let answered = metrics.heartbeat.as_ref().and_then(|members| *members.get(name)?);
    answered.is_some_and(|answered| answered.elapsed() < SILENCE)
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
    /// The last term in which this witness gave the lead away.
    handed_over: u64,
}

impl Steward {
    async fn round(&mut self) -> io::Result<()> {
        let (life, metrics) = (self.life.clone(), self.life.metrics());
        let shared = &life.shared;
        metrics.running_state.clone().map_err(io::Error::other)?;
        shared.journal.failure().map_or(Ok(()), |cause| Err(io::Error::other(cause)))?;
        if shared.standing().novice && shared.board.lock().caught_up {
            shared.change_standing(|standing| standing.novice = false).await?;
            info!("this member has caught up with its group");
        }
        life.raft.runtime_config().elect(!shared.standing().novice && (is_alone(&metrics) || !life.backs_a_lease()));

        self.commits.push_front(index_of(metrics.local_committed));
        self.commits.truncate(STEP_TICKS);
        let now = Instant::now();
        let report = lease_end(&metrics, now).is_some_and(|end| now < end).then(|| self.report(&metrics));
        if let Some(report) = &report {
            self.promote(&metrics, report);
            self.leave_the_lead_to_a_broker(&metrics).await?;
        }
        self.purge(&metrics).await?;
        self.publish(&metrics, report);
        Ok(())
    }

    fn report(&self, metrics: &Metrics) -> Report {
        let (shared, goal) = (&self.life.shared, self.commits.back().copied().unwrap_or(0).max(1));
        let term = shared.term.lock().clone().filter(|term| term.holds());
        let (paired, serves) = (term.as_ref().map(|term| term.is_paired()), term.is_some_and(|term| term.serves()));
        let (mut board, slots) = (shared.board.lock(), self.life.log.slots.lock());
        let members = metrics.membership_config.nodes().map(|(name, seat)| {
            let (own, notes) = (*name == metrics.id, board.peer(name));
            let index = if own { slots.last_index() } else { matched(metrics, name) };
            let reachable = own || answers(metrics, name);
            MemberView {
                name: name.clone(),
                seat: shared.setup.locate(name, seat),
                voter: is_voter(metrics, name),
                reachable,
                in_step: reachable && index >= goal && (own || seat.witness || paired != Some(false)),
                lag_batches: slots.last_index().saturating_sub(index),
                lag_bytes: slots.bytes_after(index) + notes.copy.map_or(0, |copy| copy.total.saturating_sub(copy.done)),
                copy: notes.copy,
                trouble: notes.trouble.clone().filter(|_| !reachable),
            }
        });
        let members: Vec<_> = members.collect();
        let copies = members.iter().filter(|member| member.in_step && !member.seat.witness).count() as u64;
        Report { copies: if paired == Some(true) { copies.max(2) } else { copies }, serves, members }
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

    /// A witness wins when its log is the longest. It leads only until a broker has all of that log.
    async fn leave_the_lead_to_a_broker(&mut self, metrics: &Metrics) -> io::Result<()> {
        if self.life.shared.setup.is_witness()
            && self.handed_over < metrics.current_term
            && let Some(heir) = crate::commands::heirs(metrics).find(|name| crate::commands::has_all(metrics, name))
        {
            self.handed_over = metrics.current_term;
            self.life.raft.trigger().transfer_leader(heir.clone()).await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Lets go of the batches that every member has, and of those that an absent member has missed for too long.
    async fn purge(&self, metrics: &Metrics) -> io::Result<()> {
        let (shared, log) = (&self.life.shared, &self.life.log);
        let (disk_low, synced) = (shared.journal.pressure().disk_low, *log.synced.borrow());
        let mut oldest = log.slots.lock().index_keeping(shared.setup.retention_bytes / if disk_low { 4 } else { 1 });
        if metrics.state == ServerState::Leader {
            // A witness is quickly given what it needs, so an absent one holds nothing up.
            let needy = || others(metrics).filter(|(name, seat)| !seat.witness || answers(metrics, name));
            shared.board.lock().keep_after = needy().map(|(name, _)| matched(metrics, name)).fold(synced, u64::min);
            // A standby that is catching up would never finish if the log ran away from it.
            if !disk_low && !shared.setup.is_witness() {
                let fed = needy().filter(|(name, seat)| !seat.witness && answers(metrics, name));
                oldest = fed.map(|(name, _)| matched(metrics, name)).fold(oldest, u64::min);
            }
        }
        let last = shared.board.lock().keep_after.max(oldest).min(synced).min(index_of(metrics.snapshot));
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
        let (shared, novice) = (&self.life.shared, self.life.shared.standing().novice);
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

/// The clients that a standby is known to have been told of.
type Told = Arc<parking_lot::Mutex<Option<Vec<Client>>>>;

/// A leader tells the others how the group is, and the standbys who is connected.
async fn send_reports(life: &Life) -> io::Error {
    let mut lines: BTreeMap<(String, String), (Link, Told)> = BTreeMap::new();
    loop {
        sleep(REPORT_PERIOD).await;
        let (view, clients) = {
            let board = life.shared.board.lock();
            (board.view.clone(), board.clients.clone())
        };
        let leads = view.state == State::Leading;
        let others = view.report.members.iter().filter(|member| member.name != life.shared.setup.name);
        let mut old = std::mem::take(&mut lines);
        for member in others.filter(|member| leads && member.reachable) {
            let key = (member.name.clone(), member.seat.address.clone());
            let fresh = || (Link::new(&life.shared, &key.0, &key.1, PATIENCE), Arc::default());
            let (link, told) = old.remove(&key).unwrap_or_else(fresh);
            let brokers = !member.seat.witness && !life.shared.setup.is_witness();
            let news = (brokers && told.lock().as_ref() != Some(&clients)).then(|| clients.clone());
            let (reply, known) =
                (link.ask(Ask::Report { report: view.report.clone(), clients: news.clone() }), told.clone());
            tokio::spawn(async move {
                match (reply.await, news) {
                    (Ok(Reply::Done), None) => {}
                    (Ok(Reply::Done), news) => *known.lock() = news,
                    _ => *known.lock() = None,
                }
            });
            lines.insert(key, (link, told));
        }
    }
}

/// No leader calls on a member that it does not list, so a member that hears nothing has to ask.
async fn look_out(life: &Life) -> io::Error {
    let (shared, setup) = (&life.shared, &life.shared.setup);
    loop {
        sleep(SILENCE).await;
        if shared.board.lock().view.leader.is_some() {
            continue;
        }
        let answers = forming::survey(shared).await.into_iter().filter_map(|(name, about)| Some((name, about?)));
        let mut leaders = answers.filter(|(_, about)| about.leads && about.group == Some(life.group));
        let Some((leader, about)) = leaders.find(|(_, about)| !about.seats.contains_key(&setup.name)) else { continue };
        let is_new = setup.origin == Origin::Configured && life.log.slots.lock().last_index() == 0;
        match (about.seats.get(&leader), setup.known.get(&setup.name)) {
            (Some(seat), Some(own)) if is_new => {
                let link = Link::new(shared, &leader, &seat.address, PATIENCE);
                // A refusal is noted by the link, and the next round asks again.
                let _ = link.ask(Ask::Enrol(own.clone())).await;
            }
            _ => shared.board.lock().removed = true,
        }
    }
}
