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

use crate::group::{self, Ballot, GroupId, Id, Origin, Roster, Seats, Settings, Setup, Standing};
use crate::journal::Journal;
use crate::net::client::Network;
use crate::net::wire::About;
use crate::net::{Dialer, Stream, server};
use crate::raft::log::Log;
use crate::raft::machine::Machine;
use crate::raft::{self, LEASE, Metrics, Raft};
use crate::term::Term;
use crate::view::{Board, Client, State, View};
use crate::{forming, steward};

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
    /// Held while a copy is received.
    pub staging: Arc<AsyncMutex<()>>,
    standing: Mutex<Standing>,
    saving: AsyncMutex<()>,
    life: Mutex<Option<Arc<Life>>>,
    orders: mpsc::UnboundedSender<Order>,
}

/// One run of Raft. A forced promotion, here or elsewhere, begins another.
pub(crate) struct Life {
    pub shared: Arc<Shared>,
    pub group: GroupId,
    pub raft: Raft,
    pub log: Log,
    began: Instant,
    /// Held for the length of a term.
    pub proposing: Arc<AsyncMutex<()>>,
    /// Held while the members change.
    pub changing: AsyncMutex<()>,
}

pub(crate) enum Order {
    Stop(oneshot::Sender<()>),
    Supersede(GroupId),
    Promote(oneshot::Sender<()>),
}

impl Member {
    /// Fails if the journal cannot be used. It does not wait for the others.
    pub async fn start(setup: Setup, journal: Arc<dyn Journal>, dialer: Arc<dyn Dialer>) -> io::Result<Self> {
        let (orders, ordered) = mpsc::unbounded_channel();
        let (board, term, staging, standing, saving, life) = Default::default();
        let shared = Arc::new(Shared { setup, journal, dialer, board, term, staging, standing, saving, life, orders });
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

    /// Who was connected to the floating address, as the last other leader told it.
    pub fn former_clients(&self) -> Vec<Client> {
        self.0.board.lock().former_clients.clone()
    }
}

impl Life {
    /// Whether a leader may still be serving on the strength of this member's last answer, even one before a restart.
    /// Raft's own promise is shorter.
    pub fn backs_a_lease(&self) -> bool {
        self.shared.board.lock().heard.unwrap_or(self.began).elapsed() < LEASE
    }

    pub fn metrics(&self) -> Metrics {
        self.raft.metrics().borrow_watched().clone()
    }
}

impl Shared {
    pub fn life(&self) -> Result<Arc<Life>, String> {
        let life = self.life.lock().clone();
        life.ok_or_else(|| match self.board.lock().view.state {
            State::Failed => "its store has failed".into(),
            _ => "it has not yet joined the group".into(),
        })
    }

    pub fn order(&self, order: Order) {
        // A member that has stopped takes no orders.
        let _ = self.orders.send(order);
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
        let listed = self.life().map(|life| Roster::of_stored(&life.metrics().membership_config).seats);
        let all = self.setup.known.clone().into_iter().chain(self.standing().peers).chain(listed.unwrap_or_default());
        all.map(|(name, seat)| (name.clone(), self.setup.locate(&name, &seat))).collect()
    }

    pub fn about(&self) -> About {
        let (standing, board) = (self.standing(), self.board.lock());
        let seats = board.view.report.members.iter().map(|member| (member.name.clone(), member.seat.clone())).collect();
        let leads = board.view.state == State::Leading;
        About { group: standing.group, term: standing.ballot.term, leads, has_data: board.has_data, seats }
    }

    /// Opens the journal anew, and takes the standing from it.
    pub async fn open(&self) -> io::Result<Outline> {
        let (outline, saved) = self.journal.open().await?;
        let mut standing: Standing = saved.map_or(Ok(Standing::default()), |bytes| group::decode(&bytes))?;
        if standing.group.is_some() && standing.witness != self.setup.is_witness() {
            let cause = "a witness and a broker cannot change places: remove the member, wipe it, and add it again";
            return Err(io::Error::other(cause));
        }
        let has_data = Id::last_of(&outline).1 > 0;
        standing.novice |= !has_data;
        *self.standing.lock() = standing;
        let mut board = self.board.lock();
        (board.has_data, board.goal, board.caught_up, board.removed) = (has_data, None, false, false);
        (board.heard, board.keep_after) = (None, 0);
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
            let Some(group) = self.standing().group else {
                let plan = tokio::select! {
                    biased;
                    Some(Order::Stop(stop)) = orders.recv() => return Ok(stop),
                    plan = forming::find_group(self) => plan,
                };
                outline = plan.carry_out(self, &outline).await?;
                continue;
            };
            let order = self.run_raft(group, &outline, orders).await?;
            outline = match order {
                Order::Stop(stop) => return Ok(stop),
                Order::Supersede(successor) => self.give_way(successor).await?,
                Order::Promote(done) => {
                    // First, so that the changed log can never meet the old group.
                    self.change_standing(|standing| standing.group = Some(group.forced())).await?;
                    let outline = self.open().await?;
                    let seats = Roster::last_of(&outline)?.map_or_else(|| self.seats(), |roster| roster.seats);
                    let outline = forming::found(self, &outline, seats, None).await?;
                    let _ = done.send(());
                    outline
                }
            };
        }
    }

    async fn run_raft(
        self: &Arc<Self>,
        group: GroupId,
        outline: &Outline,
        orders: &mut mpsc::UnboundedReceiver<Order>,
    ) -> io::Result<Order> {
        let (log, config) = (Log::new(self.clone(), outline), Arc::new(raft::config(self.setup.is_witness())?));
        let machine = Machine::new(self.clone(), log.clone(), outline)?;
        let raft = Raft::new(self.setup.name.clone(), config, Network(self.clone()), log.clone(), machine).await;
        let raft = raft.map_err(io::Error::other)?;
        let (proposing, changing) = Default::default();
        let life =
            Arc::new(Life { shared: self.clone(), group, raft, log, began: Instant::now(), proposing, changing });
        *self.life.lock() = Some(life.clone());
        let next_order = async {
            loop {
                match orders.recv().await {
                    Some(Order::Supersede(successor)) if !successor.supersedes(group) => {}
                    Some(order) => return order,
                    None => std::future::pending().await,
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            order = next_order => Ok(order),
            failure = steward::run(&life) => Err(failure),
        };
        let peers = self.seats();
        self.standing.lock().peers = peers;
        *self.life.lock() = None;
        self.end_term(if outcome.is_ok() { "replication has stopped" } else { "the store has failed" });
        // Whatever went wrong in Raft's task has been reported.
        let _ = life.raft.shutdown().await;
        if matches!(outcome, Ok(Order::Supersede(_) | Order::Promote(_))) {
            drop(self.staging.lock().await);
        }
        outcome
    }

    /// The log may hold batches that the successor lacks, and lack some that it holds.
    async fn give_way(&self, successor: GroupId) -> io::Result<Outline> {
        warn!("another member was promoted by force: this one starts again from a copy of that one's journal");
        let Standing { witness, peers, .. } = self.standing();
        self.journal.set_aside().await?;
        let outline = self.open().await?;
        let standing = Standing { group: Some(successor), ballot: Ballot::default(), novice: true, witness, peers };
        self.change_standing(|own| *own = standing).await?;
        Ok(outline)
    }
}
