//! A member's routine: what it purges, whom it promotes, and how it sees the cluster.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use openraft::{ChangeMembers, ServerState};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use super::commands::has_all;
use super::{RaftInstance, election, repair, reports};
use crate::metadata::{Held, MemberSpec};
use crate::raft::{Metrics, index_of};
use crate::runtime;
use crate::view::{Dropped, MemberView, Report, State};

const TICK: Duration = Duration::from_millis(50);
const LEAST_PAUSE: Duration = Duration::from_millis(1);
/// A member is in step if it has what was committed this long ago.
const STEP_TIME: Duration = Duration::from_secs(1);
/// Its shard is warm if it has loaded that too, and lacks no more than this of what is committed.
const WARM_BYTES: u64 = 16 << 20;
/// How long a low disk keeps batches for a member that is away. That is enough for it to restart.
const LOW_DISK_PATIENCE: Duration = Duration::from_secs(10);

/// Returns only when the member has failed.
pub(crate) async fn run(instance: &Arc<RaftInstance>) -> io::Error {
    let mut controller = Controller {
        instance: instance.clone(),
        commits: VecDeque::new(),
        voter_change: None,
        handed_over: 0,
        held_back: None,
    };
    let rounds = async {
        loop {
            if let Err(failure) = controller.round().await {
                return failure;
            }
            // Clients wait while a witness leads, so it looks at each step whether it can hand over.
            // A broker serves as soon as it has a lease, and by then its status must say so.
            let is_passing = instance.metrics().state == ServerState::Leader
                && (instance.shared.setup.is_witness() || instance.shared.volatile.lock().view.state != State::Leading);
            // Raft counts even a request that it refuses or puts off as a change, so a round can wake the next.
            tokio::join!(instance.await_change(is_passing, TICK), sleep(LEAST_PAUSE));
        }
    };
    tokio::select! {
        biased;
        failure = rounds => failure,
        failure = election::campaign(instance) => failure,
        never = instance.shared.keep_marks_written() => never,
        never = reports::send(&instance.shared) => never,
        never = reports::ask_while_leaderless(instance) => never,
        never = repair::keep_whole(&instance.shared) => never,
        never = instance.shared.keep_marks_synced() => never,
    }
}

pub(crate) fn others(metrics: &Metrics) -> impl Iterator<Item = (&String, &MemberSpec)> {
    metrics.membership_config.nodes().filter(|(name, _)| **name != metrics.id)
}

/// The last index that is known to be on a member's disk.
pub(crate) fn matched(metrics: &Metrics, name: &str) -> u64 {
    index_of(metrics.replication.as_ref().and_then(|members| *members.get(name)?))
}

pub(crate) fn is_voter(metrics: &Metrics, name: &str) -> bool {
    metrics.membership_config.voter_ids().any(|voter| voter == name)
}

struct Controller {
    instance: Arc<RaftInstance>,
    /// How far the log was committed at each recent round, oldest first.
    commits: VecDeque<(Instant, u64)>,
    /// A change of voters that is under way.
    voter_change: Option<JoinHandle<()>>,
    /// The last term in which this member gave the lead away.
    handed_over: u64,
    /// The batch at which another member holds the log back while the disk is low, and since when.
    held_back: Option<(u64, Instant)>,
}

impl Controller {
    async fn round(&mut self) -> io::Result<()> {
        let (instance, metrics) = (self.instance.clone(), self.instance.metrics());
        let shared = &instance.shared;
        metrics.running_state.clone().map_err(io::Error::other)?;
        shared.journal.failure().map_or(Ok(()), |cause| Err(io::Error::other(cause)))?;
        // A member that is handed the lead has the whole log.
        if shared.is_recovering() && (shared.volatile.lock().caught_up || metrics.state == ServerState::Leader) {
            shared.change_vote_state(|own| (own.recovering, own.has_set_aside) = (false, false)).await?;
            info!("this member has caught up with its cluster");
        }
        shared.mark_committed(metrics.local_committed.map(Into::into).unwrap_or_default());

        self.commits.retain(|(at, _)| at.elapsed() < STEP_TIME);
        self.commits.push_back((Instant::now(), index_of(metrics.local_committed)));
        if metrics.state == ServerState::Leader {
            instance.drop_full_standbys(&metrics);
        }
        let report = instance.has_lease(&metrics).then(|| self.report(&metrics));
        if let Some(report) = &report {
            self.promote(&metrics, report);
            shared.mark_held(self.held(&metrics));
            self.agree_on_format(&metrics);
            self.give_up_the_lead(&metrics).await?;
        }
        self.purge(&metrics).await?;
        self.publish(&metrics, report);
        Ok(())
    }

    fn report(&self, metrics: &Metrics) -> Report {
        let (shared, goal) = (&self.instance.shared, self.commits.front().map_or(0, |(_, index)| *index).max(1));
        let term = shared.term.lock().clone().filter(|term| term.holds());
        let is_slow = term.as_ref().is_some_and(|term| term.is_standby_slow());
        let (paired, serves) = (term.as_ref().map(|term| term.is_paired()), term.is_some_and(|term| term.serves()));
        let (is_stalled, set_aside) = (shared.journal.is_stalled(), shared.journal.has_set_aside());
        let is_damaged = shared.journal.is_damaged();
        let members = metrics.membership_config.nodes().map(|(name, spec)| {
            let own = *name == metrics.id;
            let reachable = own || self.instance.answers(metrics, name);
            let (mut volatile, slots) = (shared.volatile.lock(), self.instance.log.slots.lock());
            let index = if own { slots.last_index() } else { matched(metrics, name) };
            let (own_attachment, notes) = (volatile.attachment, volatile.peer(name));
            let keeps_up = if own { !is_stalled } else { spec.witness || (paired != Some(false) && !notes.is_full) };
            let dropped = notes.is_full.then_some(Dropped::Full).or(is_slow.then_some(Dropped::Slow));
            let uncommitted = slots.bytes_after(index_of(metrics.local_committed));
            let is_cold = |warm| warm < goal || slots.bytes_after(warm) > uncommitted + WARM_BYTES;
            MemberView {
                name: name.clone(),
                spec: shared.setup.locate(name, spec),
                // Halfway through a change, a newcomer's vote cannot yet stand in for another's.
                voter: metrics.membership_config.get_joint_config().iter().all(|voters| voters.contains(name)),
                reachable,
                in_step: reachable && index >= goal && keeps_up,
                loading: !own && reachable && notes.warm_through.is_some_and(is_cold),
                lag_batches: slots.last_index().saturating_sub(index),
                lag_bytes: slots.bytes_after(index) + notes.copy.map_or(0, |copy| copy.total.saturating_sub(copy.done)),
                copy: notes.copy,
                trouble: notes.trouble.clone().filter(|_| !reachable),
                set_aside: if own { set_aside } else { notes.set_aside },
                damaged: if own { is_damaged } else { notes.store.damaged },
                dropped: dropped.filter(|_| reachable && !own && !spec.witness),
                attachment: if own { own_attachment } else { notes.attachment },
            }
        });
        let members: Vec<_> = members.collect();
        let copies = members.iter().filter(|member| member.in_step && !member.spec.witness).count() as u64;
        let copies = if paired == Some(true) { copies.max(2) } else { copies };
        let damaged = members.iter().filter(|member| member.damaged && member.in_step && !member.spec.witness);
        let (copies, entrance) = (copies.saturating_sub(damaged.count() as u64), shared.volatile.lock().entrance);
        Report { copies, serves, members, entrance }
    }

    /// Any broker may have to give another a whole copy, so none goes on to a format that one of them cannot hold.
    fn agree_on_format(&self, metrics: &Metrics) {
        let (journal, mut volatile) = (&self.instance.shared.journal, self.instance.shared.volatile.lock());
        let told = others(metrics).filter(|(_, spec)| !spec.witness).map(|(name, _)| volatile.peer(name).store.format);
        volatile.format = told.fold(journal.accepted_format(), u32::min);
        journal.allow_format(volatile.format);
    }

    fn held(&self, metrics: &Metrics) -> Held {
        let (log, committed) = (&self.instance.log, index_of(metrics.local_committed));
        let held = |name: &String| {
            let synced = if *name == metrics.id { log.synced() } else { matched(metrics, name) };
            (name.clone(), log.slots.lock().id_at(synced.min(committed)).unwrap_or_default())
        };
        metrics.membership_config.nodes().map(|(name, _)| held(name)).collect()
    }

    /// Gives a vote to those who have caught up, and ends a change of voters that an earlier leader began.
    fn promote(&mut self, metrics: &Metrics, report: &Report) {
        let sets = metrics.membership_config.get_joint_config();
        // One that got its vote while it was still recovering might be needed to elect the leader that it waits for.
        let has_said_so = |name| self.instance.shared.volatile.lock().peers.get(name).is_some_and(|peer| peer.can_vote);
        let can_vote = |name| name == &metrics.id || has_said_so(name);
        let ready = || report.members.iter().filter(|it| it.voter || (it.in_step && can_vote(&it.name)));
        // With a vote for the witness and no standby, losing the witness would stop the only broker.
        let brokers = ready().filter(|member| !member.spec.witness).count();
        let promoted = ready().filter(|member| member.voter || brokers > 1).map(|member| member.name.clone());
        let voters: BTreeSet<_> = if let [_, new] = &sets[..] { new.clone() } else { promoted.collect() };
        if *sets == [voters.clone()] || self.voter_change.as_ref().is_some_and(|change| !change.is_finished()) {
            return;
        }
        let (instance, members) = (self.instance.clone(), metrics.membership_config.clone());
        self.voter_change = Some(runtime::spawn(async move {
            let Ok(_alone) = instance.changing.try_lock() else { return };
            if instance.metrics().membership_config != members {
                return;
            }
            let names = Vec::from_iter(voters.iter().map(String::as_str)).join(", ");
            if instance.raft.change_membership(ChangeMembers::ReplaceAllVoters(voters), true).await.is_ok() {
                info!("the cluster's voters are now {names}");
            }
        }));
    }

    /// A witness wins when its log is the longest. It leads only until a broker has all of that log, and so does a
    /// member whose disk hangs.
    async fn give_up_the_lead(&mut self, metrics: &Metrics) -> io::Result<()> {
        let (shared, is_stalled) = (&self.instance.shared, self.instance.shared.journal.is_stalled());
        // A standby that lacks something may need it from the disk that hangs. The witness can give it that.
        let has_standby = self.instance.candidates(metrics).next().is_some();
        let witnesses = others(metrics).filter(|(name, spec)| {
            is_stalled && has_standby && spec.witness && is_voter(metrics, name) && self.instance.answers(metrics, name)
        });
        let mut successors = self.instance.candidates(metrics).chain(witnesses.map(|(name, _)| name));
        if (shared.setup.is_witness() || is_stalled)
            && self.handed_over < metrics.current_term
            && let Some(successor) = successors.find(|name| has_all(metrics, name))
        {
            if is_stalled {
                warn!("the disk hangs, so this member gives the lead to member {successor}");
                shared.end_term("the active's disk hangs");
            }
            self.handed_over = metrics.current_term;
            self.instance.raft.trigger().transfer_leader(successor.clone()).await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    async fn purge(&mut self, metrics: &Metrics) -> io::Result<()> {
        let synced = self.instance.log.synced();
        if metrics.state == ServerState::Leader {
            // A witness is quickly given what it needs, so an absent one holds nothing up.
            let needy = others(metrics).filter(|(name, spec)| !spec.witness || self.instance.answers(metrics, name));
            let needy = needy.filter(|(name, _)| !self.awaits_repair(metrics, name));
            let keep_after = needy.map(|(name, _)| matched(metrics, name)).fold(synced, u64::min);
            self.instance.shared.volatile.lock().keep_after = keep_after;
        }
        let last = self.last_unneeded(metrics).min(synced).min(index_of(metrics.snapshot));
        // A witness has no whole copy to give instead, so it lets a member finish with the log.
        let shared = &self.instance.shared;
        shared.volatile.lock().purge_goal = if shared.setup.is_witness() { 0 } else { last };
        let trigger = self.instance.raft.trigger();
        if last > index_of(metrics.purged) {
            trigger.purge_log(last).await.map_err(io::Error::other)?;
        }
        if metrics.last_applied > metrics.snapshot {
            trigger.snapshot().await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// The last batch that every member has, or that an absent member has missed for too long.
    fn last_unneeded(&mut self, metrics: &Metrics) -> u64 {
        let RaftInstance { shared, log, .. } = &*self.instance;
        let (disk_low, is_witness) = (shared.journal.pressure().disk_low, shared.setup.is_witness());
        let keep_after = shared.volatile.lock().keep_after;
        // No acknowledgement or purge frees room while it is in the log, and in an alarm no producer pushes it out.
        let is_held_back = disk_low && keep_after < index_of(metrics.snapshot) && !is_witness;
        let earlier = self.held_back.filter(|(index, _)| *index == keep_after);
        self.held_back = is_held_back.then(|| earlier.unwrap_or((keep_after, Instant::now())));
        let is_overdue = self.held_back.is_some_and(|(_, since)| since.elapsed() >= LOW_DISK_PATIENCE);

        let retained = log.slots.lock().index_keeping(shared.setup.retention_bytes / if disk_low { 4 } else { 1 });
        let for_shard = shared.volatile.lock().shard_needs_after.unwrap_or(u64::MAX);
        keep_after.min(for_shard).max(match self.in_use_after(metrics) {
            Some(index) if is_overdue => retained.max(index),
            // A standby that is catching up would never finish if the log ran away from it. But one that is slow must
            // not bring on the disk alarm.
            Some(index) if shared.journal.has_ample_room(0) && !is_witness => retained.min(index),
            _ => retained,
        })
    }

    /// The batches after this are being sent to a standby. It is not known while there is no leader.
    fn in_use_after(&self, metrics: &Metrics) -> Option<u64> {
        if metrics.state != ServerState::Leader {
            return self.instance.shared.volatile.lock().hears_a_leader().then_some(u64::MAX);
        }
        let is_fed = |name: &str| self.instance.answers(metrics, name) && !self.instance.shared.is_full(name);
        let fed = others(metrics).filter(|(name, spec)| !spec.witness && is_fed(name));
        let fed = fed.filter(|(name, _)| !self.awaits_repair(metrics, name));
        Some(fed.map(|(name, _)| matched(metrics, name)).fold(u64::MAX, u64::min))
    }

    /// It needs a whole copy, which a damaged journal cannot give. If it held the log back meanwhile, the repair would
    /// ask for messages that were acknowledged since, and that nobody has.
    fn awaits_repair(&self, metrics: &Metrics, name: &str) -> bool {
        matched(metrics, name) < index_of(metrics.purged) && self.instance.shared.journal.is_damaged()
    }

    fn publish(&self, metrics: &Metrics, own_report: Option<Report>) {
        let (shared, recovering) = (&self.instance.shared, self.instance.shared.is_recovering());
        let volatile = &mut *shared.volatile.lock();
        let heard = volatile.hears_a_leader() && metrics.state != ServerState::Leader;
        let voted_for = metrics.vote.committed.then(|| metrics.vote.leader_id.voted_for.clone());
        let leader = voted_for.filter(|_| heard || own_report.is_some());
        volatile.removed &= leader.is_none();
        let state = match own_report {
            Some(_) => State::Leading,
            None if volatile.removed => State::Removed,
            None if recovering || volatile.own_copy.is_some() => State::CatchingUp,
            None => State::Following,
        };
        let listed = metrics.membership_config.nodes().map(|(name, spec)| {
            let trouble = volatile.peers.get(name).and_then(|peer| peer.trouble.clone());
            let (spec, voter) = (shared.setup.locate(name, spec), is_voter(metrics, name));
            MemberView { name: name.clone(), spec, voter, reachable: trouble.is_none(), trouble, ..Default::default() }
        });
        if own_report.is_some() {
            // What an earlier leader said must not pass for the next one's word.
            volatile.report = Report::default();
        }
        volatile.report.serves &= leader.is_none() || volatile.reporter == leader;
        let told = (heard && !volatile.report.members.is_empty()).then(|| volatile.report.clone());
        let report = own_report.or(told).unwrap_or_else(|| Report { members: listed.collect(), ..Report::default() });

        let is_witness = |name: &String| metrics.membership_config.get_node(name).is_some_and(|spec| spec.witness);
        let detail = match &leader {
            None if state == State::Removed => Some("it has been removed from its cluster"),
            None => Some("no majority of the cluster has a leader"),
            Some(name) if is_witness(name) => {
                Some("only the witness is up to date, and no broker has caught up with it")
            }
            Some(name) => {
                let before = volatile.last_broker.replace(name.clone());
                volatile.view.failovers += u64::from(before.as_ref().is_some_and(|before| before != name));
                if volatile.view.leader != leader {
                    info!("member {name} is the active, in term {}", metrics.current_term);
                }
                None
            }
        };
        let view = &mut volatile.view;
        match (view.report.copies, report.copies, state) {
            (2.., 1, State::Leading) => warn!("no other broker is in step and whole: messages have one copy"),
            (..2, 2.., State::Leading) => info!("a standby is in step: messages have two copies"),
            _ => {}
        }
        (view.state, view.detail, view.leader) = (state, detail.map(Into::into), leader);
        (view.term, view.report) = (metrics.current_term, report);
    }
}
