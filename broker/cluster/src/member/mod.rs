//! A member of a cluster, from its start to its stop.

mod client;
mod commands;
pub(crate) mod confirms;
mod controller;
mod election;
mod fitness;
pub(crate) mod follow;
mod forming;
mod lease;
mod log;
mod machine;
mod pace;
mod pipeline;
mod repair;
mod reports;
mod rpc;
mod server;
pub(crate) mod term;
mod volatile;
mod watermarks;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use openraft::ServerState;
use openraft::async_runtime::watch::WatchReceiver;
use parking_lot::Mutex;
use pillarbox_store::Outline;
use tokio::sync::{Mutex as AsyncMutex, Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tracing::{error, info, warn};

use self::client::Network;
use self::forming::StartPlan;
use self::log::Log;
use self::machine::Machine;
use self::term::Term;
use self::volatile::VolatileState;
use self::watermarks::{MarksQueue, Watermarks};
use crate::dial::{Dialer, Stream};
use crate::journal::{DiskJournal, Opened};
use crate::metadata::{
    self, BatchId, ClusterId, MemberList, MemberSpecs, Origin, SETTINGS, Settings, Setup, VoteState,
};
use crate::raft::{self, Metrics, Types};
use crate::runtime::{self, Task};
use crate::view::{Client, State, View};
use crate::wire::MemberInfo;

type Raft = openraft::Raft<Types, Machine>;

pub(crate) const WITHDRAWN: &str = "its journal does not fit the cluster's";
const LEAD_PERIOD: Duration = Duration::from_millis(20);

/// Its tasks run on the runtime that starts it, which must have one thread.
#[derive(Clone)]
pub struct Member(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub setup: Setup,
    pub journal: DiskJournal,
    pub dialer: Arc<dyn Dialer>,
    pub volatile: Mutex<VolatileState>,
    pub term: Mutex<Option<Arc<Term>>>,
    pub marks: Mutex<Watermarks>,
    marks_queue: MarksQueue,
    /// Wakes [`election::campaign`].
    campaign: Notify,
    /// Held while a copy is received.
    pub staging: Arc<AsyncMutex<()>>,
    vote_state: Mutex<VoteState>,
    saving: AsyncMutex<()>,
    pub instance: Mutex<Option<Arc<RaftInstance>>>,
    transitions: mpsc::UnboundedSender<Transition>,
}

/// One run of Raft. Another begins when the journal is replaced, or turns out to be out of date.
pub(crate) struct RaftInstance {
    pub shared: Arc<Shared>,
    pub cluster: ClusterId,
    pub raft: Raft,
    pub log: Log,
    /// The end of any promise that it made before this run.
    pub inherited_promise: Instant,
    /// Held for the length of a term.
    pub proposing: Arc<AsyncMutex<()>>,
    /// Held while the members change.
    pub changing: AsyncMutex<()>,
}

pub(crate) enum Transition {
    Stop(oneshot::Sender<()>),
    Supersede(ClusterId),
    Promote(oneshot::Sender<()>),
    /// The member has gone back in time, and has to recover.
    Recheck,
    /// This leader's log cannot be reconciled with the member's.
    SetAside(String),
}

impl Member {
    /// Fails if the journal cannot be used. It does not wait for the others.
    pub fn start(setup: Setup, journal: DiskJournal, dialer: Arc<dyn Dialer>) -> Task<Self> {
        // Boxed, so that Raft is compiled here, once, and not in each crate that awaits this.
        Box::pin(Self::open(setup, journal, dialer))
    }

    async fn open(setup: Setup, journal: DiskJournal, dialer: Arc<dyn Dialer>) -> io::Result<Self> {
        let (transitions, requested) = mpsc::unbounded_channel();
        let (volatile, term, marks, staging, vote_state, saving, instance) = Default::default();
        let shared = Shared {
            setup,
            journal,
            dialer,
            volatile,
            term,
            marks,
            marks_queue: MarksQueue::default(),
            campaign: Notify::new(),
            staging,
            vote_state,
            saving,
            instance,
            transitions,
        };
        let shared = Arc::new(shared);
        let mut outline = match shared.open().await {
            Ok(outline) => Some(outline),
            Err(_) if repair::is_due(&shared).await => None,
            Err(error) => return Err(error),
        };
        if let (Origin::Founder(settings), None, Some(empty)) =
            (&shared.setup.origin, shared.vote_state().cluster, &outline)
        {
            outline = Some(forming::found(&shared, empty, shared.setup.known.clone(), Some(settings)).await?);
        }
        runtime::spawn(shared.clone().run(outline, requested));
        Ok(Self(shared))
    }

    /// Leaves the journal closed.
    pub async fn stop(&self) {
        let (done, stopped) = oneshot::channel();
        self.0.request(Transition::Stop(done));
        // It may have stopped before.
        let _ = stopped.await;
    }

    /// Answers the member `peer`, whose name the caller has checked, until the connection ends.
    pub async fn serve(&self, peer: String, stream: impl Stream + 'static) {
        if let Err(error) = server::serve(self.0.clone(), peer.clone(), Box::new(stream)).await {
            tracing::debug!("lost a member's connection: {error}");
        }
        election::check_leader(self.0.clone(), peer).await;
    }

    /// Waits until this member may serve clients. Only one broker may ask, and only once its last term has ended.
    pub async fn lead(&self) -> Arc<Term> {
        loop {
            let (Ok(instance), false) = (self.0.instance(), self.0.setup.is_witness()) else {
                sleep(LEAD_PERIOD).await;
                continue;
            };
            if let Some(term) = instance.begin_term().await {
                return term;
            }
            let leads = instance.raft.server_metrics().borrow_watched().state == ServerState::Leader;
            instance.await_change(leads, LEAD_PERIOD).await;
        }
    }

    pub fn setup(&self) -> &Setup {
        &self.0.setup
    }

    pub fn view(&self) -> View {
        let view = self.0.volatile.lock().view.clone();
        View { settings: self.0.settings(), ..view }
    }

    /// Tells the standbys who is connected to the floating address.
    pub fn share_clients(&self, clients: Vec<Client>) {
        self.0.volatile.lock().clients = clients;
    }

    /// Has the others follow the broker's clock, which reads `micros` now.
    pub fn share_time(&self, micros: u64) {
        self.0.volatile.lock().time = Some((micros, Instant::now()));
    }

    /// What the last active's clock would read now, if this process has been told.
    pub fn time(&self) -> Option<u64> {
        self.0.volatile.lock().time()
    }

    /// Who was connected to the floating address, as the last other leader told it.
    pub fn former_clients(&self) -> Vec<Client> {
        self.0.volatile.lock().former_clients.clone()
    }
}

impl RaftInstance {
    pub fn metrics(&self) -> Metrics {
        self.raft.metrics().borrow_watched().clone()
    }

    /// Waits for a new vote, role or member, or with `any` for the log to move too. But no longer than `limit`.
    pub async fn await_change(&self, any: bool, limit: Duration) {
        let (mut all, mut role) = (self.raft.metrics(), self.raft.server_metrics());
        drop((all.borrow_and_update(), role.borrow_and_update()));
        let changed = async {
            if if any { all.changed().await } else { role.changed().await }.is_err() {
                std::future::pending().await
            }
        };
        let _ = timeout(limit, changed).await;
    }
}

impl Shared {
    pub fn instance(&self) -> Result<Arc<RaftInstance>, String> {
        let instance = self.instance.lock().clone();
        instance.ok_or_else(|| match self.volatile.lock().view.state {
            State::Failed => "its store has failed".into(),
            State::CatchingUp => "it has yet to hear from every other voter".into(),
            _ => "it has not yet joined the cluster".into(),
        })
    }

    pub fn request(&self, transition: Transition) {
        // A member that has stopped has no more transitions.
        let _ = self.transitions.send(transition);
    }

    /// Stops answering at once, and requests the transition. False if it had already.
    pub fn withdraw(&self, transition: Transition) -> bool {
        let is_first = !std::mem::replace(&mut self.volatile.lock().withdrawn, true);
        if is_first {
            self.end_term(WITHDRAWN);
            self.request(transition);
        }
        is_first
    }

    pub fn begin_voting(&self, term: u64) {
        let mut volatile = self.volatile.lock();
        (volatile.voting_in, volatile.candidacy.voted) = (volatile.voting_in.max(term), Some(Instant::now()));
    }

    pub fn is_recovering(&self) -> bool {
        self.vote_state.lock().recovering
    }

    /// How the log ends.
    pub fn last(&self) -> BatchId {
        self.instance().map_or_else(|_| self.volatile.lock().last, |instance| instance.log.slots.lock().last())
    }

    pub fn member_list(&self) -> MemberList {
        let current = self.instance().map(|instance| MemberList::of_stored(&instance.metrics().membership_config));
        current.unwrap_or_else(|_| self.volatile.lock().member_list.clone())
    }

    pub fn vote_state(&self) -> VoteState {
        self.vote_state.lock().clone()
    }

    pub async fn change_vote_state(&self, change: impl FnOnce(&mut VoteState)) -> io::Result<()> {
        let _in_turn = self.saving.lock().await;
        let mut vote_state = self.vote_state();
        change(&mut vote_state);
        self.journal.save_vote_state(metadata::encode(&vote_state)).await?;
        *self.vote_state.lock() = vote_state;
        Ok(())
    }

    pub fn settings(&self) -> Settings {
        let (stored, own) = (&self.volatile.lock().settings, &self.setup.overrides);
        Settings {
            floating_address: own.floating_address.or(stored.floating_address),
            require_standby: own.require_standby || stored.require_standby,
            failover_timeout_ms: own.failover_timeout_ms.or(stored.failover_timeout_ms),
        }
    }

    pub fn failover_timeout(&self) -> Duration {
        self.settings().failover_timeout()
    }

    pub fn requires_standby(&self) -> bool {
        self.settings().require_standby
    }

    pub fn end_term(&self, cause: &str) {
        self.volatile.lock().term_endings += 1;
        self.term.lock().take().inspect(|term| term.proposals.end(cause));
    }

    /// Logs when a member stops or starts to answer.
    pub fn note_trouble(&self, name: &str, trouble: Option<String>) {
        let trouble = trouble.map(|text| text.chars().filter(|c| !c.is_control()).take(200).collect::<String>());
        let before = std::mem::replace(&mut self.volatile.lock().peer(name).trouble, trouble.clone());
        match (before, trouble) {
            (None, Some(trouble)) => info!("cannot work with member {name}: {trouble}"),
            (Some(_), None) => tracing::debug!("member {name} answers"),
            _ => {}
        }
    }

    /// Everyone whom this member has heard of, at the addresses to dial.
    pub fn specs(&self) -> MemberSpecs {
        let all = self.setup.known.clone().into_iter().chain(self.vote_state().peers).chain(self.member_list().specs);
        all.map(|(name, spec)| (name.clone(), self.setup.locate(&name, &spec))).collect()
    }

    pub fn info_for(&self, asker: &str) -> MemberInfo {
        let (VoteState { cluster, ballot, recovering, has_set_aside, .. }, last, member_list) =
            (self.vote_state(), self.last(), self.member_list());
        let (held, volatile) = (self.held_by(asker), self.volatile.lock());
        let leads = volatile.view.state == State::Leading && !volatile.withdrawn;
        drop(volatile);
        let (learners, specs) = (member_list.learners(), member_list.specs.iter());
        let specs = specs.map(|(name, spec)| (name.clone(), self.setup.locate(name, spec))).collect();
        let remembers = !recovering || has_set_aside;
        MemberInfo { remembers, cluster, term: ballot.term, leads, has_data: last.1 > 0, last, specs, learners, held }
    }

    /// Remembers whom to ask, beside those in the log.
    pub fn add_peers(&self, specs: MemberSpecs) {
        self.vote_state.lock().peers.extend(specs);
    }

    /// Opens the journal anew, and takes the vote from it.
    pub async fn open(&self) -> io::Result<Outline> {
        let Opened { outline, vote_state: saved, marks } = self.journal.open().await?;
        let mut vote_state: VoteState = saved.map_or(Ok(VoteState::default()), |bytes| metadata::decode(&bytes))?;
        if vote_state.cluster.is_some() && vote_state.witness != self.setup.is_witness() {
            let cause = "a witness and a broker cannot change places: remove the member, wipe it, and add it again";
            return Err(io::Error::other(cause));
        }
        let (last, member_list) = (BatchId::last_of(&outline), MemberList::last_of(&outline)?.unwrap_or_default());
        vote_state.recovering |= last.1 == 0;
        *self.vote_state.lock() = vote_state;
        *self.marks.lock() = Watermarks::decode(&marks);
        let mut volatile = self.volatile.lock();
        (volatile.last, volatile.member_list, volatile.goal, volatile.caught_up, volatile.removed) =
            (last, member_list, None, false, false);
        (volatile.promise, volatile.keep_after, volatile.withdrawn, volatile.voting_in) = (None, 0, false, 0);
        volatile.electable_from = None;
        Ok(outline)
    }

    /// With no `outline`, the journal has to be mended first.
    async fn run(self: Arc<Self>, outline: Option<Outline>, mut transitions: mpsc::UnboundedReceiver<Transition>) {
        let stop = match self.run_mending(outline, &mut transitions).await {
            Ok(stop) => stop,
            Err(failure) => {
                let cause = self.journal.failure().unwrap_or_else(|| failure.to_string());
                error!("this member takes no more part in its cluster until it is started again: {cause}");
                {
                    let view = &mut self.volatile.lock().view;
                    (view.state, view.detail, view.leader, view.report.copies) = (State::Failed, Some(cause), None, 0);
                }
                next_stop(&mut transitions).await
            }
        };
        if let Err(error) = self.journal.close().await {
            warn!("the journal was not closed in order: {error}");
        }
        let _ = stop.send(());
    }

    async fn run_mending(
        self: &Arc<Self>,
        mut opened: Option<Outline>,
        transitions: &mut mpsc::UnboundedReceiver<Transition>,
    ) -> io::Result<oneshot::Sender<()>> {
        loop {
            let outline = match opened.take() {
                Some(outline) => outline,
                None => tokio::select! {
                    biased;
                    stop = next_stop(transitions) => return Ok(stop),
                    outline = repair::reopen(self) => outline?,
                },
            };
            match self.run_instances(outline, transitions).await {
                Err(_) if repair::is_due(self).await => {}
                ended => return ended,
            }
        }
    }

    async fn run_instances(
        self: &Arc<Self>,
        mut outline: Outline,
        transitions: &mut mpsc::UnboundedReceiver<Transition>,
    ) -> io::Result<oneshot::Sender<()>> {
        loop {
            let prepared = tokio::select! {
                biased;
                transition = self.next_transition(transitions) => Err(transition),
                plan = forming::prepare(self) => Ok(plan),
            };
            let transition = match prepared {
                Ok(StartPlan::Found) => {
                    outline = forming::found_with_the_others(self, &outline).await?;
                    continue;
                }
                Ok(StartPlan::GiveWay(successor)) => Transition::Supersede(successor),
                Ok(StartPlan::Join(joining)) => {
                    let cluster = joining.join(self).await?;
                    self.run_raft(cluster, &outline, transitions).await?
                }
                Ok(StartPlan::Resume(cluster)) => self.run_raft(cluster, &outline, transitions).await?,
                Err(transition) => transition,
            };
            outline = match transition {
                Transition::Stop(stop) => return Ok(stop),
                Transition::Promote(done) => {
                    let outline = self.promote().await?;
                    let _ = done.send(());
                    outline
                }
                Transition::Recheck => {
                    self.change_vote_state(|own| (own.recovering, own.has_set_aside) = (true, false)).await?;
                    self.open().await?
                }
                Transition::Supersede(successor) => {
                    let vote_state =
                        VoteState { cluster: Some(successor), ballot: Default::default(), ..self.vote_state() };
                    warn!("another member was promoted by force: this one starts again from a copy of its journal");
                    // The operator knows of the loss, and a witness has nothing to get back.
                    let reason = (!vote_state.witness).then(|| "another member was promoted by force".into());
                    self.set_aside(reason, vote_state).await?
                }
                Transition::SetAside(leader) => {
                    let reason = format!(
                        "member {leader} came to lead without all that was committed, \
                         after a member went back to an older disk or snapshot"
                    );
                    error!("this member sets its journal aside, and starts again from a copy: {reason}");
                    let own = self.vote_state();
                    let vote_state = VoteState { has_set_aside: !own.recovering || own.has_set_aside, ..own };
                    self.set_aside(Some(reason), vote_state).await?
                }
            };
        }
    }

    async fn next_transition(&self, transitions: &mut mpsc::UnboundedReceiver<Transition>) -> Transition {
        loop {
            match transitions.recv().await {
                Some(Transition::Supersede(new))
                    if !self.vote_state().cluster.is_some_and(|own| new.supersedes(own)) => {}
                Some(Transition::Recheck | Transition::SetAside(_)) if !self.volatile.lock().withdrawn => {}
                Some(transition) => return transition,
                None => std::future::pending().await,
            }
        }
    }

    async fn run_raft(
        self: &Arc<Self>,
        cluster: ClusterId,
        outline: &Outline,
        transitions: &mut mpsc::UnboundedReceiver<Transition>,
    ) -> io::Result<Transition> {
        let log = Log::new(self.clone(), outline)?;
        let machine = Machine::new(self.clone(), log.clone(), outline)?;
        let newest: Option<Settings> = metadata::newest_note(outline, SETTINGS).map(metadata::decode).transpose()?;
        let timeout = self
            .failover_timeout()
            .max(newest.and_then(|it| it.failover_timeout_ms).map_or(Duration::ZERO, Duration::from_millis));
        let (config, promised) = (Arc::new(raft::config(timeout)?), self.longest_lease().max(timeout));
        let raft = Raft::new(self.setup.name.clone(), config, Network(self.clone()), log.clone(), machine).await;
        let raft = raft.map_err(io::Error::other)?;
        let (proposing, changing) = Default::default();
        let instance = Arc::new(RaftInstance {
            shared: self.clone(),
            cluster,
            raft,
            log,
            inherited_promise: Instant::now() + promised,
            proposing,
            changing,
        });
        *self.instance.lock() = Some(instance.clone());
        let outcome = tokio::select! {
            biased;
            transition = self.next_transition(transitions) => Ok(transition),
            failure = controller::run(&instance) => Err(failure),
        };
        let (peers, last, member_list) = (self.specs(), self.last(), self.member_list());
        self.vote_state.lock().peers = peers;
        {
            let mut volatile = self.volatile.lock();
            (volatile.last, volatile.member_list, volatile.view.leader, volatile.view.report.copies) =
                (last, member_list, None, 0);
            volatile.view.state = State::CatchingUp;
        }
        *self.instance.lock() = None;
        self.end_term(if outcome.is_ok() { "replication has stopped" } else { "the store has failed" });
        // Whatever went wrong in Raft's task has been reported.
        let _ = instance.raft.shutdown().await;
        if !matches!(outcome, Ok(Transition::Stop(_)) | Err(_)) {
            drop(self.staging.lock().await);
        }
        outcome
    }

    async fn promote(&self) -> io::Result<Outline> {
        // First, so that the changed log can never meet the old cluster.
        self.change_vote_state(|vote_state| vote_state.cluster = vote_state.cluster.map(ClusterId::forced)).await?;
        let outline = self.open().await?;
        let specs = MemberList::last_of(&outline)?.map_or_else(|| self.specs(), |member_list| member_list.specs);
        forming::found(self, &outline, specs, None).await
    }

    /// Starts again empty, and recovers. The log may hold confirmed batches that the leader lacks, so it is kept.
    async fn set_aside(&self, reason: Option<String>, vote_state: VoteState) -> io::Result<Outline> {
        if self.last().1 > 0 {
            self.journal.set_aside(reason).await?;
        }
        self.start_empty(vote_state).await
    }

    async fn start_empty(&self, vote_state: VoteState) -> io::Result<Outline> {
        self.open().await?;
        self.change_vote_state(|own| *own = VoteState { recovering: true, ..vote_state }).await?;
        self.clear_marks().await?;
        self.open().await
    }
}

async fn next_stop(transitions: &mut mpsc::UnboundedReceiver<Transition>) -> oneshot::Sender<()> {
    loop {
        if let Some(Transition::Stop(stop)) = transitions.recv().await {
            return stop;
        }
    }
}
