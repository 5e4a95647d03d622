//! When a member stands for election, and how it answers one that does.
//!
//! Raft's own timers are off. A member stands as soon as its promise to the leader is over, and not before.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use openraft::ServerState;
use openraft::raft::{TransferLeaderRequest, VoteRequest};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::lease::{SILENCE, is_alone};
use super::rpc::RPC_TIMEOUT;
use super::{RaftInstance, Shared};
use crate::metadata::{Ballot, BatchId};
use crate::raft::Metrics;
use crate::runtime;
use crate::wire::Reply;

/// Members stand this far apart, so that they do not split the vote.
const STAGGER: Duration = Duration::from_millis(40);
/// The others' promises end at about the same time, so the first retry comes soon. The pause then doubles.
const FIRST_RETRY: Duration = Duration::from_millis(10);
/// A member that has said it would vote for another leaves that one this long to ask.
const RIGHT_OF_WAY: Duration = Duration::from_millis(120);
/// How often a member that cannot stand looks again.
const IDLE_PERIOD: Duration = Duration::from_millis(50);
/// A process that dies may close its port a moment after its connections.
const PROBES: u32 = 4;
const PROBE_PAUSE: Duration = Duration::from_millis(5);

/// What decides when a member next stands, beside its promise.
#[derive(Default)]
pub(crate) struct Candidacy {
    /// When it last began or finished saving a vote.
    pub voted: Option<Instant>,
    /// When it last said that it would vote for another.
    yielded: Option<Instant>,
    /// It has refused a candidate whose log is shorter, and so need not wait for its turn.
    is_urgent: bool,
}

/// Returns only when Raft has failed.
pub(crate) async fn campaign(instance: &RaftInstance) -> io::Error {
    let shared = &instance.shared;
    let (mut pause, mut retry, mut jitter) = (FIRST_RETRY, Instant::now(), runtime::random());
    loop {
        let (metrics, now) = (instance.metrics(), Instant::now());
        let is_promised = !is_alone(&metrics) && instance.backs_a_lease();
        let wake = if is_promised || metrics.state == ServerState::Leader {
            (pause, retry) = (FIRST_RETRY, now);
            if is_promised { instance.promise_end() } else { now + IDLE_PERIOD }
        } else if shared.is_recovering() || shared.journal.is_stalled() {
            now + IDLE_PERIOD
        } else {
            if let Some(leader) = lost_leader(&metrics).filter(|name| **name != metrics.id && pause == FIRST_RETRY) {
                shared.note_trouble(leader, Some("it does not answer".into()));
            }
            let turn = instance.turn(&metrics, retry, jitter);
            if now >= turn {
                if let Err(failure) = instance.stand(retry, jitter).await {
                    return failure;
                }
                (retry, jitter) = (Instant::now() + pause, runtime::random());
                pause = (pause * 2).min(shared.failover_timeout()).min(SILENCE);
                continue;
            }
            turn.min(now + IDLE_PERIOD)
        };
        let _ = timeout_at(wake.min(now + SILENCE), shared.campaign.notified()).await;
    }
}

/// Called when a connection from `peer` has ended. If that is the leader and its port is closed, its process is gone,
/// and the promise to it is void.
pub(crate) async fn check_leader(shared: Arc<Shared>, peer: String) {
    for _ in 0..PROBES {
        let Some(heard) = shared.volatile.lock().promise_to(&peer) else { return };
        let Some(spec) = shared.specs().remove(&peer) else { return };
        match timeout(RPC_TIMEOUT, shared.dialer.dial(&peer, &spec.address)).await {
            Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused => {
                if shared.volatile.lock().end_promise(heard) {
                    shared.note_trouble(&peer, Some(error.to_string()));
                    return shared.campaign.notify_one();
                }
            }
            Ok(Err(_)) => {}
            Ok(Ok(_)) | Err(_) => return,
        }
        sleep(PROBE_PAUSE).await;
    }
}

impl RaftInstance {
    /// A `trial` changes nothing. A candidate that was `handed_over` the lead need not wait for any promise.
    pub async fn answer_vote(
        &self,
        ballot: Ballot,
        last: Option<BatchId>,
        trial: bool,
        handed_over: bool,
    ) -> io::Result<Reply> {
        let is_bound = || self.backs_a_lease() || self.has_lease(&self.metrics());
        if !handed_over && (is_bound() || self.end_rafts_promise().await.map(|()| is_bound())?) {
            return Ok(Reply::Busy);
        }
        if !trial {
            self.shared.begin_voting(ballot.term);
        }
        let last_log_id = last.map(Into::into);
        let ask = VoteRequest { vote: ballot.into(), last_log_id, leadership_transfer: handed_over };
        let answer = if trial { self.raft.pre_vote(ask).await } else { self.raft.vote(ask).await };
        let answer = answer.map_err(io::Error::other)?;
        let candidacy = &mut self.shared.volatile.lock().candidacy;
        if answer.vote_granted {
            (candidacy.yielded, candidacy.is_urgent) = (Some(Instant::now()), false);
        } else if answer.last_log_id > last_log_id {
            candidacy.is_urgent = true;
            self.shared.campaign.notify_one();
        }
        let last = answer.last_log_id.map(Into::into);
        Ok(Reply::Voted { ballot: answer.vote.into(), granted: answer.vote_granted, last })
    }

    async fn stand(&self, retry: Instant, jitter: u32) -> io::Result<()> {
        self.end_rafts_promise().await?;
        // That may have waited for the disk, while a leader called or a vote began.
        if Instant::now() >= self.turn(&self.metrics(), retry, jitter) {
            self.shared.volatile.lock().candidacy.is_urgent = false;
            self.raft.trigger().elect(true).await.map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// When this member may next stand.
    fn turn(&self, metrics: &Metrics, retry: Instant, jitter: u32) -> Instant {
        if is_alone(metrics) {
            return retry;
        }
        let (free, patience) = (self.promise_end(), self.shared.failover_timeout());
        let volatile = self.shared.volatile.lock();
        let Candidacy { voted, yielded, is_urgent } = volatile.candidacy;
        // An election that has begun may be waiting for slow disks, and another would undo it.
        let undecided = voted.filter(|voted| volatile.promise.as_ref().is_none_or(|promise| promise.heard < *voted));
        let decided = undecided.map(|voted| voted + patience + patience * (jitter % 64) / 128);
        let own = if is_urgent { free } else { retry.max(free + STAGGER * rank(metrics)) };
        [decided, yielded.map(|at| at + RIGHT_OF_WAY)].into_iter().flatten().fold(own, Instant::max)
    }

    /// Raft makes a promise of its own, of a fixed length. It gives that up when the lead is passed to another member.
    async fn end_rafts_promise(&self) -> io::Result<()> {
        let vote = self.raft.with_raft_state(|state| state.vote_ref().clone()).await.map_err(io::Error::other)?;
        let to_nobody = TransferLeaderRequest::new(vote, String::new(), None);
        self.raft.handle_transfer_leader(to_nobody).await.map_err(io::Error::other)?.map_err(io::Error::other)
    }
}

fn lost_leader(metrics: &Metrics) -> Option<&String> {
    metrics.vote.committed.then_some(&metrics.vote.leader_id.voted_for)
}

/// How many voters stand before this one: the brokers by name, and then the witness.
fn rank(metrics: &Metrics) -> u32 {
    let members = &metrics.membership_config;
    let place = |name: String| (members.get_node(&name).is_some_and(|spec| spec.witness), name);
    let own = place(metrics.id.clone());
    let rivals = members.voter_ids().filter(|name| Some(name) != lost_leader(metrics));
    rivals.map(place).filter(|rival| *rival < own).count() as u32
}
