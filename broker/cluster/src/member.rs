//! A member of a group, from its start to its stop.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use openraft::async_runtime::watch::WatchReceiver;
use parking_lot::Mutex;
use pillarbox_store::Outline;
use tokio::sync::{Mutex as AsyncMutex, mpsc, oneshot};
use tokio::time::Instant;
use tracing::{error, info, warn};

use crate::forming::{self, Plan};
use crate::group::{self, GroupId, Id, Origin, Roster, Seats, Settings, Setup, Standing};
use crate::journal::{Journal, Opened};
use crate::marks::Marks;
use crate::net::client::Network;
use crate::net::wire::About;
use crate::net::{Dialer, Stream, server};
use crate::raft::log::Log;
use crate::raft::machine::Machine;
use crate::raft::{self, Metrics, Raft};
use crate::steward;
use crate::term::Term;
use crate::view::{Board, Client, State, View};

const LEAD_PERIOD: Duration = Duration::from_millis(20);

/// Its tasks run on the runtime that starts it, which must have one thread.
#[derive(Clone)]
pub struct Member(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub setup: Setup,
    pub journal: Arc<dyn Journal>,
    pub dialer: Arc<dyn Dialer>,
    pub board: Mutex<Board>,
    pub term: Mutex<Option<Arc<Term>>>,
    pub marks: Mutex<Marks>,
    /// Held while a copy is received.
    pub staging: Arc<AsyncMutex<()>>,
    standing: Mutex<Standing>,
    saving: AsyncMutex<()>,
    life: Mutex<Option<Arc<Life>>>,
    orders: mpsc::UnboundedSender<Order>,
}

/// One run of Raft. Another begins when the journal is replaced, or turns out to be out of date.
pub(crate) struct Life {
    pub shared: Arc<Shared>,
    pub group: GroupId,
    pub raft: Raft,
    pub log: Log,
    pub began: Instant,
    /// Held for the length of a term.
    pub proposing: Arc<AsyncMutex<()>>,
    /// Held while the members change.
    pub changing: AsyncMutex<()>,
}

pub(crate) enum Order {
    Stop(oneshot::Sender<()>),
    Supersede(GroupId),
    Promote(oneshot::Sender<()>),
    /// The member has gone back in time, and becomes a novice.
    Recheck,
    /// This leader's log cannot be reconciled with the member's.
    SetAside(String),
}

impl Member {
    /// Fails if the journal cannot be used. It does not wait for the others.
    pub async fn start(setup: Setup, journal: Arc<dyn Journal>, dialer: Arc<dyn Dialer>) -> io::Result<Self> {
        let (orders, ordered) = mpsc::unbounded_channel();
        let (board, term, marks, staging, standing, saving, life) = Default::default();
        let shared = Shared { setup, journal, dialer, board, term, marks, staging, standing, saving, life, orders };
        let shared = Arc::new(shared);
        let mut outline = shared.open().await?;
        if let (Origin::Founder(settings), None) = (&shared.setup.origin, shared.standing().group) {
            outline = forming::found(&shared, &outline, shared.setup.known.clone(), Some(settings)).await?;
        }
        tokio::spawn(shared.clone().run(outline, ordered));
        Ok(Self(shared))
    }

    /// Leaves the journal closed.
    pub async fn stop(&self) {
        let (done, stopped) = oneshot::channel();
        self.0.order(Order::Stop(done));
        // It may have stopped before.
        let _ = stopped.await;
    }

    /// Answers the member `peer`, whose name the caller has checked, until the connection ends.
    pub async fn serve(&self, peer: String, stream: impl Stream + 'static) {
        if let Err(error) = server::serve(self.0.clone(), peer, Box::new(stream)).await {
            tracing::debug!("lost a member's connection: {error}");
        }
    }

    /// Waits until this member may serve clients. Only one broker may ask, and only once its last term has ended.
    pub async fn lead(&self) -> Arc<Term> {
        loop {
            if let (Ok(life), false) = (self.0.life(), self.0.setup.is_witness())
                && let Some(term) = life.begin_term().await
            {
                return term;
            }
            tokio::time::sleep(LEAD_PERIOD).await;
        }
    }

    pub fn setup(&self) -> &Setup {
        &self.0.setup
    }

    pub fn view(&self) -> View {
        let view = self.0.board.lock().view.clone();
        View { settings: self.0.settings(), ..view }
    }

    /// Tells the standbys who is connected to the floating address.
    pub fn share_clients(&self, clients: Vec<Client>) {
        self.0.board.lock().clients = clients;
    }

    /// Has the others follow the broker's clock, which reads `micros` now.
    pub fn share_time(&self, micros: u64) {
        self.0.board.lock().time = Some((micros, Instant::now()));
    }

    /// What the last active's clock would read now, if this process has been told.
    pub fn time(&self) -> Option<u64> {
        self.0.board.lock().time()
    }

    /// Who was connected to the floating address, as the last other leader told it.
    pub fn former_clients(&self) -> Vec<Client> {
        self.0.board.lock().former_clients.clone()
    }
}

impl Life {
    pub fn metrics(&self) -> Metrics {
        self.raft.metrics().borrow_watched().clone()
    }
}

impl Shared {
    pub fn life(&self) -> Result<Arc<Life>, String> {
        let life = self.life.lock().clone();
        life.ok_or_else(|| match self.board.lock().view.state {
            State::Failed => "its store has failed".into(),
            State::CatchingUp => "it has yet to hear from every other voter".into(),
            _ => "it has not yet joined the group".into(),
        })
    }

    pub fn order(&self, order: Order) {
        // A member that has stopped takes no orders.
        let _ = self.orders.send(order);
    }

    /// Stops answering at once, and gives the order. False if it had already.
    pub fn withdraw(&self, order: Order) -> bool {
        let is_first = !std::mem::replace(&mut self.board.lock().withdrawn, true);
        if is_first {
            self.end_term("its journal does not fit the cluster's");
            self.order(order);
        }
        is_first
    }

    pub fn begin_voting(&self, term: u64) {
        let mut board = self.board.lock();
        board.voting_in = board.voting_in.max(term);
    }

    pub fn is_novice(&self) -> bool {
        self.standing.lock().novice
    }

    /// How the log ends.
    pub fn last(&self) -> Id {
        self.life().map_or_else(|_| self.board.lock().last, |life| life.log.slots.lock().last())
    }

    fn roster(&self) -> Roster {
        let current = self.life().map(|life| Roster::of_stored(&life.metrics().membership_config));
        current.unwrap_or_else(|_| self.board.lock().roster.clone())
    }

    pub fn standing(&self) -> Standing {
        self.standing.lock().clone()
    }

    pub async fn change_standing(&self, change: impl FnOnce(&mut Standing)) -> io::Result<()> {
        let _in_turn = self.saving.lock().await;
        let mut standing = self.standing();
        change(&mut standing);
        self.journal.save_standing(group::encode(&standing)).await?;
        *self.standing.lock() = standing;
        Ok(())
    }

    pub fn settings(&self) -> Settings {
        let stored = self.board.lock().settings.floating_address;
        let floating_address = self.setup.overrides.floating_address.or(stored);
        Settings { floating_address, require_standby: self.requires_standby() }
    }

    pub fn requires_standby(&self) -> bool {
        self.setup.overrides.require_standby || self.board.lock().settings.require_standby
    }

    pub fn end_term(&self, cause: &str) {
        self.term.lock().take().inspect(|term| term.proposals.end(cause));
    }

    /// Logs when a member stops or starts to answer.
    pub fn note_trouble(&self, name: &str, trouble: Option<String>) {
        let trouble = trouble.map(|text| text.chars().filter(|c| !c.is_control()).take(200).collect::<String>());
        let before = std::mem::replace(&mut self.board.lock().peer(name).trouble, trouble.clone());
        match (before, trouble) {
            (None, Some(trouble)) => info!("cannot work with member {name}: {trouble}"),
            (Some(_), None) => tracing::debug!("member {name} answers"),
            _ => {}
        }
    }

    /// Everyone whom this member has heard of, at the addresses to dial.
    pub fn seats(&self) -> Seats {
        let all = self.setup.known.clone().into_iter().chain(self.standing().peers).chain(self.roster().seats);
        all.map(|(name, seat)| (name.clone(), self.setup.locate(&name, &seat))).collect()
    }

    pub fn about(&self, asker: &str) -> About {
        let (Standing { group, ballot, .. }, last, roster) = (self.standing(), self.last(), self.roster());
        let (held, board) = (self.held_by(asker), self.board.lock());
        let leads = board.view.state == State::Leading && !board.withdrawn;
        drop(board);
        let (learners, seats) = (roster.learners(), roster.seats.iter());
        let seats = seats.map(|(name, seat)| (name.clone(), self.setup.locate(name, seat))).collect();
        About { group, term: ballot.term, leads, has_data: last.1 > 0, last, seats, learners, held }
    }

    /// Remembers whom to ask, beside those in the log.
    pub fn add_peers(&self, seats: Seats) {
        self.standing.lock().peers.extend(seats);
    }

    /// Opens the journal anew, and takes the standing from it.
    pub async fn open(&self) -> io::Result<Outline> {
        let Opened { outline, standing: saved, marks } = self.journal.open().await?;
        let mut standing: Standing = saved.map_or(Ok(Standing::default()), |bytes| group::decode(&bytes))?;
        if standing.group.is_some() && standing.witness != self.setup.is_witness() {
            let cause = "a witness and a broker cannot change places: remove the member, wipe it, and add it again";
            return Err(io::Error::other(cause));
        }
        let (last, roster) = (Id::last_of(&outline), Roster::last_of(&outline)?.unwrap_or_default());
        standing.novice |= last.1 == 0;
        *self.standing.lock() = standing;
        *self.marks.lock() = group::decode(&marks).unwrap_or_default();
        let mut board = self.board.lock();
        (board.last, board.roster, board.goal, board.caught_up, board.removed) = (last, roster, None, false, false);
        (board.heard, board.keep_after, board.withdrawn, board.voting_in) = (None, 0, false, 0);
        Ok(outline)
    }

    async fn run(self: Arc<Self>, outline: Outline, mut orders: mpsc::UnboundedReceiver<Order>) {
        let stop = match self.live(outline, &mut orders).await {
            Ok(stop) => stop,
            Err(failure) => {
                let cause = self.journal.failure().unwrap_or_else(|| failure.to_string());
                error!("this member takes no more part in its group until it is started again: {cause}");
                {
                    let view = &mut self.board.lock().view;
                    (view.state, view.detail, view.leader, view.report.copies) = (State::Failed, Some(cause), None, 0);
                }
                loop {
                    if let Some(Order::Stop(stop)) = orders.recv().await {
                        break stop;
                    }
                }
            }
        };
        if let Err(error) = self.journal.close().await {
            warn!("the journal was not closed in order: {error}");
        }
        let _ = stop.send(());
    }

    async fn live(
        self: &Arc<Self>,
        mut outline: Outline,
        orders: &mut mpsc::UnboundedReceiver<Order>,
    ) -> io::Result<oneshot::Sender<()>> {
        loop {
            let prepared = tokio::select! {
                biased;
                order = self.next_order(orders) => Err(order),
                plan = forming::prepare(self) => Ok(plan),
            };
            let order = match prepared {
                Ok(Plan::Found) => {
                    outline = forming::found_with_the_others(self, &outline).await?;
                    continue;
                }
                Ok(Plan::GiveWay(successor)) => Order::Supersede(successor),
                Ok(Plan::Join(joining)) => {
                    let group = joining.carry_out(self).await?;
                    self.run_raft(group, &outline, orders).await?
                }
                Ok(Plan::Resume(group)) => self.run_raft(group, &outline, orders).await?,
                Err(order) => order,
            };
            outline = match order {
                Order::Stop(stop) => return Ok(stop),
                Order::Promote(done) => {
                    let outline = self.promote().await?;
                    let _ = done.send(());
                    outline
                }
                Order::Recheck => {
                    self.change_standing(|standing| standing.novice = true).await?;
                    self.open().await?
                }
                Order::Supersede(successor) => {
                    let standing = Standing { group: Some(successor), ballot: Default::default(), ..self.standing() };
                    warn!("another member was promoted by force: this one starts again from a copy of its journal");
                    // The operator knows of the loss, and a witness has nothing to get back.
                    let reason = (!standing.witness).then(|| "another member was promoted by force".into());
                    self.set_aside(reason, standing).await?
                }
                Order::SetAside(leader) => {
                    let reason = format!(
                        "member {leader} came to lead without all that was committed, \
                         after a member went back to an older disk or snapshot"
                    );
                    error!("this member sets its journal aside, and starts again from a copy: {reason}");
                    self.set_aside(Some(reason), self.standing()).await?
                }
            };
        }
    }

    async fn next_order(&self, orders: &mut mpsc::UnboundedReceiver<Order>) -> Order {
        loop {
            match orders.recv().await {
                Some(Order::Supersede(new)) if !self.standing().group.is_some_and(|own| new.supersedes(own)) => {}
                Some(Order::Recheck | Order::SetAside(_)) if !self.board.lock().withdrawn => {}
                Some(order) => return order,
                None => std::future::pending().await,
            }
        }
    }

    async fn run_raft(
        self: &Arc<Self>,
        group: GroupId,
        outline: &Outline,
        orders: &mut mpsc::UnboundedReceiver<Order>,
    ) -> io::Result<Order> {
        let (log, config) = (Log::new(self.clone(), outline)?, Arc::new(raft::config(self.setup.is_witness())?));
        let machine = Machine::new(self.clone(), log.clone(), outline)?;
        let raft = Raft::new(self.setup.name.clone(), config, Network(self.clone()), log.clone(), machine).await;
        let raft = raft.map_err(io::Error::other)?;
        let (proposing, changing) = Default::default();
        let life =
            Arc::new(Life { shared: self.clone(), group, raft, log, began: Instant::now(), proposing, changing });
        *self.life.lock() = Some(life.clone());
        let outcome = tokio::select! {
            biased;
            order = self.next_order(orders) => Ok(order),
            failure = steward::run(&life) => Err(failure),
        };
        let (peers, last, roster) = (self.seats(), self.last(), self.roster());
        self.standing.lock().peers = peers;
        {
            let mut board = self.board.lock();
            (board.last, board.roster, board.view.leader, board.view.report.copies) = (last, roster, None, 0);
            board.view.state = State::CatchingUp;
        }
        *self.life.lock() = None;
        self.end_term(if outcome.is_ok() { "replication has stopped" } else { "the store has failed" });
        // Whatever went wrong in Raft's task has been reported.
        let _ = life.raft.shutdown().await;
        if !matches!(outcome, Ok(Order::Stop(_)) | Err(_)) {
            drop(self.staging.lock().await);
        }
        outcome
    }

    async fn promote(&self) -> io::Result<Outline> {
        // First, so that the changed log can never meet the old group.
        self.change_standing(|standing| standing.group = standing.group.map(GroupId::forced)).await?;
        let outline = self.open().await?;
        let seats = Roster::last_of(&outline)?.map_or_else(|| self.seats(), |roster| roster.seats);
        forming::found(self, &outline, seats, None).await
    }

    /// Starts again as an empty novice. The log may hold confirmed batches that the leader lacks, so it is kept.
    async fn set_aside(&self, reason: Option<String>, standing: Standing) -> io::Result<Outline> {
        if self.last().1 > 0 {
            self.journal.set_aside(reason).await?;
        }
        self.open().await?;
        self.change_standing(|own| *own = Standing { novice: true, ..standing }).await?;
        self.clear_marks();
        self.open().await
    }
}
