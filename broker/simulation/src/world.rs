//! Three machines and their operator, who starts them, watches for failures, and in the end waits for service.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use pillarbox_cluster::fake::{Probe, Process};
use pillarbox_cluster::{Member, State};
use pillarbox_core::testing::durable_contents;
use pillarbox_persistence::JOURNAL_DIR;
use pillarbox_store::disk::FileSystem;
use pillarbox_store::{Keep, Replica, fake};
use tokio::time::{Instant, sleep};
use tracing::info;

use crate::broker::{self, Context};
use crate::checkers::{self, Verdict};
use crate::history::Phase;
use crate::machine::{MIN_FREE_BYTES, Machine, RESERVE_BYTES, store_options};
use crate::network::Network;
use crate::plan::{NAMES, Plan};
use crate::snapshot::Snapshot;
use crate::trace;

const POLL: Duration = Duration::from_millis(60);
/// How long a cluster with no fault may take to become whole and confirm, or its queues to drain. A whole copy
/// whose connection went silent is given up after 20 s at each end.
const RECOVERY_TIME: Duration = Duration::from_secs(50);
/// Ends a run with no violation: only giving up messages could bring the cluster back.
const STRANDED: &str = "stranded";
const AMPLE_ROOM: usize = 1 << 30;

pub struct World {
    pub context: Arc<Context>,
    pub rng: Rng,
    /// Of each disk, but for what a fault takes.
    pub capacities: [usize; 3],
    /// Each with the number of steps that its member had confirmed.
    pub snapshots: [Option<(fake::Machine, u64)>; 3],
    /// The last batch that any member has known to be committed.
    pub committed: (u64, u64),
    /// Whether all three have voted together since the members last changed.
    pub is_formed: bool,
    /// A member that is being removed, and whether that is known to be done.
    pub removal: Option<(usize, Arc<Mutex<bool>>)>,
    /// Since the cluster was last whole.
    pub rollbacks: u32,
    /// The member whose files may have damage.
    pub damaged: Option<usize>,
}

impl World {
    pub fn new(plan: Plan) -> Self {
        info!("{plan:?}");
        let mut rng = Rng::with_seed(!plan.seed);
        let network = Network { rng: rng.fork(), latency: [0, 1, 4][rng.usize(..3)], ..Network::default() };
        let machines = [0, 1, 2].map(|index| Machine::new(index, rng.u64(..)));
        let small = (MIN_FREE_BYTES + 2 * RESERVE_BYTES) as usize;
        let capacities =
            [(); 3].map(|()| if plan.fills_disks { small + rng.usize(80_000..160_000) } else { AMPLE_ROOM });
        let context =
            Arc::new(Context { plan, machines, network: Arc::new(network.into()), history: Mutex::default() });
        let (snapshots, committed, is_formed, removal, rollbacks, damaged) = Default::default();
        Self { context, rng, capacities, snapshots, committed, is_formed, removal, rollbacks, damaged }
    }

    pub async fn run(mut self) {
        self.play().await.err().filter(|outcome| outcome != STRANDED).into_iter().for_each(trace::violate);
        for member in (0..3).filter_map(|index| self.member(index)).filter(|_| trace::is_violated()) {
            info!("{} ends with {:?} and {:?}", member.setup().name, member.probe(), member.view());
        }
        info!("the run ends");
        (0..3).for_each(|index| self.crash(index, false));
        // The runtime frees their tasks.
        sleep(POLL).await;
    }

    pub fn machine(&self, index: usize) -> &Machine {
        &self.context.machines[index]
    }

    pub fn member(&self, index: usize) -> Option<Member> {
        self.context.network.lock().listeners[index].as_ref().map(|(_, member)| member.clone())
    }

    /// The member that has begun the newest term, if that holds.
    pub fn active(&self) -> Option<usize> {
        self.context.history.lock().terms.last().filter(|last| last.term.holds()).map(|last| last.member)
    }

    pub fn probe(&mut self, index: usize) -> Probe {
        let (member, mut state) = (self.member(index), self.context.machines[index].state.lock());
        state.probe = member.map_or(state.probe, |member| member.probe());
        self.committed = self.committed.max(state.probe.committed);
        state.probe
    }

    pub fn set_aside_dirs(&self, index: usize) -> Vec<PathBuf> {
        let disk = self.machine(index).disk.machine();
        disk.paths.keys().filter(|path| path.to_string_lossy().contains("set-aside")).cloned().collect()
    }

    pub fn start(&mut self, index: usize) {
        if self.machine(index).process().is_some() {
            return;
        }
        let (context, rng) = (self.context.clone(), self.rng.fork());
        let machine = &self.context.machines[index];
        let disk = machine.disk.for_process(|task| drop(Process::current().map(|process| process.spawn(task))));
        let process = Process::new(NAMES[index], self.rng.u64(..), disk);
        process.spawn(async move {
            info!("the process starts");
            let exit = broker::run(context.clone(), index, rng).await;
            context.machines[index].state.lock().exit = Some(exit);
        });
        machine.state.lock().process = Some(process);
    }

    pub fn crash(&mut self, index: usize, is_power_cut: bool) {
        self.probe(index);
        let machine = self.machine(index);
        let mut state = machine.state.lock();
        state.process.take().inspect(|process| process.kill());
        (state.exit, state.request, state.shard) = (None, None, None);
        let listener = self.context.network.lock().listeners[index].take();
        listener.inspect(|(_, member)| member.discard());

        let capacity = machine.disk.machine().capacity;
        state.may_fail = capacity < self.capacities[index];
        drop(state);
        if self.context.plan.rolls_back {
            // The manual allows for a loss if the power fails before the watermarks are synced, and a rollback follows.
            machine.disk.machine().write_back("marks");
        }
        machine.disk.restart(is_power_cut);
        machine.disk.machine().capacity = capacity;
        if is_power_cut {
            machine.disk.machine().hung_until = None;
            self.context.network.lock().boots[index] += 1;
            machine.reboot();
        }
    }

    pub fn wipe(&mut self, index: usize) {
        self.crash(index, true);
        self.machine(index).disk.remove_dir(Path::new(JOURNAL_DIR)).unwrap();
        self.machine(index).disk.remove_dir(Path::new("journal.replaced")).unwrap();
        self.machine(index).state.lock().probe = Probe { is_recovering: true, ..Probe::default() };
    }

    /// Ends the faults of one machine, and starts it.
    pub fn repair(&mut self, index: usize) {
        let latency = [0, 1, 5][self.rng.usize(..3)];
        let mut disk = self.machine(index).disk.machine();
        (disk.fault, disk.hung_until, disk.latency, disk.capacity) = (None, None, latency, self.capacities[index]);
        drop(disk);
        self.machine(index).process().inspect(Process::thaw);
        self.start(index);
    }

    pub fn repair_network(&self) {
        let mut network = self.context.network.lock();
        (network.cuts, network.trouble) = Default::default();
    }

    /// Ends every fault. The cluster must then become whole, and confirm.
    pub async fn heal(&mut self) -> Verdict {
        info!("every fault ends");
        self.watch()?;
        self.repair_network();
        (0..3).for_each(|index| self.repair(index));
        self.scrub().await?;
        let (began, confirms) = (Instant::now(), self.context.history.lock().confirms);
        let mut last_resort = Some(began + RECOVERY_TIME / 5);
        let is_whole = |world: &mut Self| {
            (0..3).for_each(|index| world.start(index));
            if last_resort.take_if(|due| Instant::now() > *due && world.may_need_force()).is_some() {
                world.promote_by_force();
            }
            let may_block = world.context.plan.has_backlog();
            world.is_whole() && (may_block || world.context.history.lock().confirms != confirms)
        };
        if !self.wait_until(RECOVERY_TIME, is_whole).await? {
            return Err("no service: the cluster is not whole, or does not confirm".into());
        }
        (self.is_formed, self.removal, self.rollbacks) = (true, None, 0);
        let plan = &self.context.plan;
        self.context.history.lock().needs_two_copies = plan.requires_standby || !plan.has_witness;
        Ok(())
    }

    /// Once a damaged member has checked its files and been mended, all of them must be readable.
    async fn scrub(&mut self) -> Verdict {
        let (Some(index), mut pass) = (self.damaged, None::<(Weak<Replica>, u64)>) else { return Ok(()) };
        let is_mended = |world: &mut Self| {
            (0..3).for_each(|index| world.start(index));
            let Some(replica) = world.member(index).and_then(|member| member.journal().replica().ok()) else {
                return false;
            };
            pass.take_if(|(of, _)| of.as_ptr() != Arc::as_ptr(&replica));
            let (_, number) = pass.get_or_insert_with(|| (Arc::downgrade(&replica), replica.checks().scrub()));
            let is_checked = replica.stats().scrub.finished >= *number && !replica.checks().is_damaged();
            is_checked && replica.backup(None, &mut std::io::sink(), |_, _| {}).is_ok()
        };
        match self.wait_until(RECOVERY_TIME, is_mended).await? {
            true => self.damaged = None,
            false if self.is_stranded_without(index) => return Err(STRANDED.into()),
            false => return Err(format!("no repair: {} stays damaged", NAMES[index])),
        }
        Ok(())
    }

    /// Returns whether the condition came true in time.
    pub async fn wait_until(
        &mut self,
        most: Duration,
        mut is_met: impl FnMut(&mut Self) -> bool,
    ) -> Result<bool, String> {
        let deadline = Instant::now() + most;
        loop {
            self.watch()?;
            let (is_met, left) = (is_met(self), deadline - Instant::now());
            if is_met || left.is_zero() {
                return Ok(is_met);
            }
            sleep(POLL.min(left)).await;
        }
    }

    pub async fn pause(&mut self, millis: u64) -> Verdict {
        self.wait_until(Duration::from_millis(millis), |_| false).await.map(drop)
    }

    async fn play(&mut self) -> Verdict {
        (0..3).for_each(|index| self.repair(index));
        // A few seeds have their faults while the cluster forms.
        if self.rng.u8(..16) > 0 {
            self.heal().await?;
        }
        (0..3).for_each(|index| self.take_snapshot(index));
        if self.context.plan.has_backlog() {
            self.pause(1200).await?;
        }
        for fault in self.context.plan.faults.clone() {
            self.strike(fault).await?;
        }
        self.capacities = [AMPLE_ROOM; 3];
        self.heal().await?;
        self.compare_followers().await?;
        self.drain().await?;
        checkers::at_the_end(&self.context.history.lock(), &self.journals_set_aside()?)
    }

    /// Does what systemd and an operator would about a process that has ended, failed or been removed.
    fn watch(&mut self) -> Verdict {
        if trace::is_violated() {
            return Err(String::new());
        }
        for (index, name) in NAMES.into_iter().enumerate() {
            let (member, machine) = (self.member(index), &self.context.machines[index]);
            let (state, detail) = member.map(|member| member.state()).unwrap_or_default();
            let exit = machine.state.lock().exit.take();
            let is_stopped = exit.as_ref().is_some_and(Result::is_ok);
            let failure = exit.and_then(Result::err).map(|error| format!("{error:#}"));
            let is_out = |(removed, is_done): &mut (usize, Arc<Mutex<bool>>)| {
                *removed == index && (*is_done.lock() || state == State::Removed)
            };
            if machine.disk.machine().halted {
                info!("a crash within a disk's work ends {name}");
                let is_power_cut = self.rng.bool();
                self.crash(index, is_power_cut);
            } else if let Some(cause) = failure.or(detail.filter(|_| state == State::Failed)) {
                if !machine.state.lock().may_fail && self.damaged != Some(index) {
                    return Err(format!("failed by itself: member {name}: {cause}"));
                }
                info!("a store fails on {name}: {cause}");
                self.crash(index, false);
            } else if is_stopped {
                self.crash(index, false);
            } else if self.removal.take_if(is_out).is_some() {
                info!("a member is replaced: {name}");
                self.wipe(index);
                self.start(index);
            }
        }
        Ok(())
    }

    fn is_whole(&self) -> bool {
        let members = self.active().and_then(|active| self.member(active)).map(|active| active.view().report.members);
        let is_ready = |index| {
            let is_left_alone = self.machine(index).state.lock().request.is_none();
            let is_in = |member: Member| matches!(member.state().0, State::Leading | State::Following);
            is_left_alone && self.member(index).is_some_and(is_in)
        };
        // The task that removes a member holds the other reference.
        let is_settled = self.removal.as_ref().is_none_or(|(_, is_done)| Arc::strong_count(is_done) == 1);
        is_settled
            && members.iter().flatten().filter(|member| member.in_step && member.voter).count() == 3
            && (0..3).all(is_ready)
    }

    /// Two members that have both lost data elect nobody. Nor does anyone serve once only the witness has some batches.
    fn may_need_force(&self) -> bool {
        self.rollbacks > 1 || (self.rollbacks == 1 && self.witness_leads())
    }

    /// The witness leads, and no longer has the batches that the other broker lacks.
    pub fn is_stranded_without(&mut self, broker: usize) -> bool {
        self.witness_leads() && broker < 2 && self.probe(1 - broker).synced.1 < self.probe(2).purged
    }

    fn witness_leads(&self) -> bool {
        self.context.plan.has_witness && self.member(2).is_some_and(|it| it.state().0 == State::Leading)
    }

    fn promote_by_force(&mut self) {
        let fullest = self.context.plan.brokers().max_by_key(|index| self.probe(*index).synced).unwrap_or(0);
        if let Some((process, member)) = self.machine(fullest).process().zip(self.member(fullest)) {
            process.spawn(async move { info!("a forced promotion: {:?}", member.force_promotion().await) });
        }
    }

    fn set_phase(&self, phase: Phase) {
        self.context.history.lock().phase = phase;
        self.context.machines.iter().for_each(|machine| machine.wake.notify_one());
    }

    async fn compare_followers(&mut self) -> Verdict {
        self.set_phase(Phase::Resting);
        let mut verdict = Ok(());
        let are_equal = |world: &mut Self| {
            (0..3).for_each(|index| world.start(index));
            let contents = |index| world.machine(index).state.lock().shard.as_deref().map(durable_contents);
            let Some((active, leaders)) = world.active().and_then(|index| Some((index, contents(index)?))) else {
                verdict = Err("no service: there is no active".into());
                return false;
            };
            let mut followers = world.context.plan.brokers().filter(|index| *index != active);
            verdict =
                followers.try_for_each(|it| checkers::equals(NAMES[it], &contents(it).unwrap_or_default(), &leaders));
            world.set_phase(Phase::Resting);
            verdict.is_ok()
        };
        self.wait_until(RECOVERY_TIME, are_equal).await?;
        verdict
    }

    async fn drain(&mut self) -> Verdict {
        self.set_phase(Phase::Draining);
        self.pause(1).await?;
        let left = |world: &Self| world.context.history.lock().terms.last()?.ready.keys().next().copied();
        let is_drained = |world: &mut Self| {
            (0..3).for_each(|index| world.start(index));
            world.active().is_some() && left(world).is_none()
        };
        match self.wait_until(RECOVERY_TIME, is_drained).await? {
            true => Ok(()),
            false => Err(format!("lost: {:?} is never delivered", left(self))),
        }
    }

    fn journals_set_aside(&self) -> Result<Vec<Snapshot>, String> {
        let mut snapshots = Vec::new();
        for index in self.context.plan.brokers() {
            // Its tasks are not needed, as calls that would wait for them do their work.
            let disk = self.machine(index).disk.for_process(drop);
            for dir in self.set_aside_dirs(index) {
                let options = store_options(&self.context.plan, disk.clone());
                let (replica, _) = Replica::open(dir, options, Keep::Everything).map_err(|error| error.to_string())?;
                snapshots
                    .push(Snapshot::of(&replica, &broker::new_server(1 << 30)).map_err(|error| error.to_string())?);
            }
        }
        Ok(snapshots)
    }
}
