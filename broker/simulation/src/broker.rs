//! A member's process. It takes the steps that the daemon's threads take: it follows, leads, and hands over.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use parking_lot::Mutex;
use pillarbox_auth::Offload;
use pillarbox_cluster::fake::Process;
use pillarbox_cluster::{DiskJournal, Member, MemberSpec, Origin, Settings, Setup, Term};
use pillarbox_core::testing::{HeadersCodec, durable_contents};
use pillarbox_core::{Limits, Server, ServerSetup, Timestamp};
use pillarbox_persistence::{Follower, JOURNAL_DIR, MachineTime, SPILL_DIR, StoredShard};
use pillarbox_store::{Changes, Keep, Options, StallWatch, Store};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout, timeout_at};
use tracing::info;

use crate::clients::Clients;
use crate::history::{History, TermHistory};
use crate::machine::{Machine, Request, store_options};
use crate::network::{Network, Port};
use crate::plan::{NAMES, Plan};
use crate::snapshot::Snapshot;
use crate::{checkers, trace};

/// How long an active that stops waits for the cluster to take its last changes.
const CLOSING_TIME: Duration = Duration::from_secs(1);

/// What the brokers share with the world.
pub struct Context {
    pub plan: Plan,
    pub machines: [Machine; 3],
    pub network: Arc<Mutex<Network>>,
    pub history: Mutex<History>,
}

struct Broker {
    context: Arc<Context>,
    index: usize,
    rng: Rng,
    server: Arc<Server>,
    member: Member,
    journal: DiskJournal,
    follower: Follower,
    scratch_options: Options,
    /// What the broker's clock read at some moment.
    clock: (Instant, Timestamp),
}

/// Returns when the process ends.
pub async fn run(context: Arc<Context>, index: usize, rng: Rng) -> Result<()> {
    let (plan, disk) = (&context.plan, Process::current().expect("it runs in a process").disk().clone());
    let options = store_options(plan, disk);
    let scratch_options = Options { scratch: true, ..options.clone() };
    let _ = Store::make_room(SPILL_DIR, &scratch_options);
    let _ = Store::make_room(JOURNAL_DIR, &options);

    let spec = |index: usize| MemberSpec { address: NAMES[index].into(), witness: !plan.brokers().contains(&index) };
    let setup = Setup {
        name: NAMES[index].into(),
        known: (0..3).map(|index| (NAMES[index].into(), spec(index))).collect(),
        origin: Origin::Configured,
        overrides: Settings {
            require_standby: plan.requires_standby,
            failover_timeout_ms: Some(plan.failover_timeouts_ms[index]),
            ..Settings::default()
        },
        retention_bytes: plan.retention_bytes,
    };
    let keep = if setup.is_witness() { Keep::OnlyNotes } else { Keep::Everything };
    let (journal, port) = (DiskJournal::new(JOURNAL_DIR.into(), options, keep), Port::new(&context.network, index));
    let member = Member::start(setup, journal.clone(), Arc::new(port.clone())).await?;
    port.listen(member.clone());

    let server = new_server(plan.memory);
    let follower = Follower::new(server.clone(), member.clone(), journal.clone());
    let clock = (Instant::now(), context.machines[index].date());
    Broker { context, index, rng, server, member, journal, follower, scratch_options, clock }.run().await
}

pub fn new_server(memory: u64) -> Arc<Server> {
    let limits = Limits { memory, ..Limits::default() };
    Server::new(ServerSetup { limits, codecs: vec![&HeadersCodec], offload: Box::new(AtOnce), seed: [7; 32] })
}

impl Broker {
    async fn run(mut self) -> Result<()> {
        let member = self.member.clone();
        while self.machine().take_request() != Some(Request::Stop) {
            tokio::select! {
                biased;
                term = member.lead() => self.lead(term).await?,
                () = self.follow() => {}
            }
        }
        member.stop().await;
        Ok(())
    }

    /// Returns when it is to stop.
    async fn follow(&mut self) {
        while self.machine().take_request() != Some(Request::Stop) {
            let now = self.now();
            // After an error the next step builds another shard.
            if self.machine().disk.is_hung() || !self.follower.step(now).unwrap_or(false) {
                self.machine().state.lock().shard = Some(self.server.shard());
                let pause = Duration::from_millis(self.rng.u64(20..400));
                let _ = timeout(pause, self.machine().wake.notified()).await;
            }
        }
    }

    async fn lead(&mut self, term: Arc<Term>) -> Result<()> {
        self.machine().disk.delay(&StallWatch::default()).await;
        match self.promote(&term) {
            Ok(stored) => self.serve(&term, stored).await?,
            // The daemon would leave the lead to another.
            Err(error) if term.holds() && !self.journal.pressure().failed => return Err(error),
            Err(_) => term.proposals.end("it could not begin"),
        }
        self.server.shard().close(self.now());
        Ok(())
    }

    fn promote(&mut self, term: &Arc<Term>) -> Result<StoredShard> {
        // Only the clients' record needs this: a term that has lapsed may have a successor already.
        ensure!(term.holds(), "the term has lapsed");
        let candidate = self.follower.take_term(term.clone(), self.now())?;
        self.check_takeover(term)?;
        self.clock = (Instant::now(), candidate.time(self.machine()));
        let (scratch, _) = Store::open_watched(SPILL_DIR, self.scratch_options.clone(), self.journal.watch())?;
        let stored = candidate.promote(&self.server, scratch, self.now(), self.machine())?;
        self.member.share_time(self.now().as_micros());
        self.machine().state.lock().shard = Some(stored.shard.clone());
        term.begin_serving();
        Ok(stored)
    }

    fn check_takeover(&self, term: &Arc<Term>) -> Result<()> {
        // A fault that is planned is for the broker's own work.
        let fault = self.machine().disk.machine().fault.take();
        let replica = self.journal.replica()?;
        self.machine().disk.machine().hides_damage = true;
        let found = Snapshot::of(&replica, &self.server);
        self.machine().disk.machine().hides_damage = false;
        self.machine().disk.machine().fault = fault;
        if let (Err(error), false) = (&found, self.journal.pressure().failed) {
            trace::violate(format!("{error:#}"));
        }
        let found = found?;
        info!("a term begins, with {} messages", found.contents.len());
        let (mut history, followed) = (self.context.history.lock(), durable_contents(&self.follower.stored().shard));
        let verdict = checkers::at_takeover(&mut history, &found, &followed, self.context.plan.time_to_live);
        verdict.unwrap_or_else(trace::violate);
        history.terms.push(TermHistory::new(self.index, term.clone(), &found.contents));
        Ok(())
    }

    async fn serve(&mut self, term: &Term, stored: StoredShard) -> Result<()> {
        let (wake, replica) = (self.machine().wake.clone(), self.journal.replica()?);
        let waker = Waker::from(Arc::new(Notifier(wake.clone())));
        let mut clients =
            Clients::connect(self.context.clone(), &self.server, waker.clone(), self.rng.fork(), self.now())?;
        let next_id = || term.proposals.append(&mut Changes::default()).first_message;
        let (first_id, mut next_step, mut burst) = (next_id(), Instant::now(), 0_u32);
        let successor = loop {
            term.end_if_abandoned();
            ensure!(!stored.stores.has_scratch_failed(), "the scratch store has failed");
            let request = self.machine().take_request();
            let fitter = || self.member.fitter_heir(|| stored.stores.scratch_stats().disk_bytes).map(|(heir, _)| heir);
            let successor = request.and_then(|_| self.member.heir(None).ok()).or_else(fitter);
            if term.proposals.check_running().is_err() || successor.is_some() || request == Some(Request::Stop) {
                break successor;
            }
            if std::mem::take(&mut self.machine().state.lock().wants_burst) {
                (burst, next_step) = (self.rng.u32(2..7), Instant::now());
            }
            let is_due = Instant::now() >= next_step;
            if is_due {
                // Traffic comes in bursts around faults, and is thin in between, which saves time.
                let usual = if self.context.plan.has_backlog() { 20..120 } else { 100..700 };
                burst = burst.saturating_sub(1);
                next_step = Instant::now() + Duration::from_millis(self.rng.u64(if burst > 0 { 0..8 } else { usual }));
            }
            clients.turn(is_due, self.now())?;
            // A read cannot wait here for a message to reach the replica, as the thread of the chores would.
            let may_read = !self.machine().disk.is_hung() && (next_id() == first_id || replica.next_id() >= next_id());
            let pause = match may_read {
                true => stored.shard.run_chores(self.now(), &waker) - self.now(),
                false => Duration::from_millis(30),
            };
            let _ = timeout_at(next_step.min(Instant::now() + pause), wake.notified()).await;
        };
        trace::count("a page is spilled", (stored.stores.scratch_stats().bytes_written > 1000).into());
        trace::count("a segment is compacted", stored.stores.journal.stats().compactions);

        stored.shard.begin_stopping();
        clients.disconnect(self.now());
        let (ticket, deadline) = (stored.stop(self.now(), self.machine()), Instant::now() + CLOSING_TIME);
        let _ = timeout_at(deadline, std::future::poll_fn(|cx| stored.shard.poll_synced(ticket, cx.waker()))).await;
        // The daemon only warns of a failure.
        let _ = stored.close();
        if let Some(successor) = successor
            && self.member.hand_over(&successor).await.is_ok()
        {
            info!("a handover to {successor}");
        }
        Ok(())
    }

    fn machine(&self) -> &Machine {
        &self.context.machines[self.index]
    }

    fn now(&self) -> Timestamp {
        self.clock.1 + self.clock.0.elapsed()
    }
}

struct Notifier(Arc<Notify>);

impl Wake for Notifier {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

struct AtOnce;

impl Offload for AtOnce {
    fn run(&self, job: Box<dyn FnOnce() + Send>) {
        job();
    }
}
