//! The faults. Each lasts until chance ends it, so they overlap. Only those that a cluster can survive are chosen.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_cluster::fake::{Probe, Process};
use pillarbox_persistence::JOURNAL_DIR;
use pillarbox_store::fake::Fault as DiskFault;
use tokio::time::Instant;
use tracing::info;

use crate::checkers::Verdict;
use crate::machine::Request;
use crate::plan::{Fault, NAMES};
use crate::trace;
use crate::world::World;

/// The longest that a cluster may stay with an active whose sync hangs.
const HANDOVER_TIME: Duration = Duration::from_secs(10);
/// Enough for an election and a confirm.
const ELECTION_TIME: Duration = Duration::from_secs(4);
const TWO_HOURS: i64 = 7_200_000_000;

impl World {
    pub async fn strike(&mut self, fault: Fault) -> Verdict {
        for index in self.some_members(5) {
            self.take_snapshot(index);
        }
        // The fault is to meet batches that are on their way.
        self.burst();
        let delay = self.rng.u64(..16);
        self.pause(delay).await?;
        let target = self.active().filter(|_| self.rng.bool()).unwrap_or(self.rng.usize(..3));
        info!("{fault:?} strikes {}", NAMES[target]);
        trace::count("faults overlap", self.has_faults().into());
        match fault {
            Fault::ForgetTheSuccessor => self.forget_the_successor().await?,
            Fault::ForgetTheSecondCopy => self.forget_the_second_copy().await?,
            Fault::HangTheActive => self.hang_the_active().await?,
            _ => self.inject(fault, target),
        }
        let millis = if self.rng.u8(..4) == 0 { self.rng.u64(1000..2200) } else { self.rng.u64(..250) };
        self.pause(millis).await?;
        for index in self.some_members(2) {
            self.repair(index);
        }
        if self.rng.u8(..3) == 0 {
            self.repair_network();
        }
        Ok(())
    }

    fn inject(&mut self, fault: Fault, target: usize) {
        let (context, rng) = (self.context.clone(), &mut self.rng.fork());
        let (machine, other) = (&context.machines[target], (target + rng.usize(1..3)) % 3);
        match fault {
            Fault::Crash | Fault::CrashAll => {
                trace::count("a crash", 1);
                let victims = if fault == Fault::Crash { target..target + 1 } else { 0..3 };
                victims.for_each(|index| self.crash(index, rng.u8(..3) > 0));
            }
            Fault::CrashSoon => {
                self.start(target);
                let horizon = if rng.bool() { 10 } else { 150 };
                machine.disk.machine().fault = Some((rng.u32(..horizon), DiskFault::Halt));
            }
            Fault::Stop => machine.request(Request::Stop),
            Fault::Freeze => self.freeze(target),
            Fault::CutOneWay if rng.bool() => context.network.lock().cuts[target][other] = true,
            Fault::CutOneWay => context.network.lock().cuts[other][target] = true,
            Fault::Isolate => self.isolate(target, [[true, true], [true, false], [false, true]][rng.usize(..3)]),
            Fault::LossyNetwork => context.network.lock().trouble = [10, 40, 120][rng.usize(..3)],
            Fault::SlowDisk => machine.disk.machine().latency = rng.u64(50..600),
            Fault::HangDisk => {
                machine.disk.machine().hung_until = Some(Instant::now() + Duration::from_millis(rng.u64(..12_000)));
            }
            Fault::FailDisk => {
                machine.state.lock().may_fail = true;
                let kind = if rng.bool() { DiskFault::Error } else { DiskFault::FailedSync };
                machine.disk.machine().fault = Some((rng.u32(..30), kind));
            }
            Fault::FillDisk => {
                machine.state.lock().may_fail = true;
                let mut disk = machine.disk.machine();
                disk.capacity = disk.capacity.min(disk.used() + rng.usize(..3) * rng.usize(..4000));
            }
            Fault::Damage => self.damage(target, rng.u8(1..4)),
            Fault::StepClock => {
                trace::count("a step of the clock", 1);
                machine.state.lock().skew = [0, TWO_HOURS, -TWO_HOURS, rng.i64(-9_000_000..9_000_000)][rng.usize(..4)];
            }
            Fault::SwitchOver => machine.request(Request::SwitchOver),
            Fault::Replace => self.remove(other),
            _ => self.forget(target),
        }
    }

    /// The active is frozen or cut off, its successor dies, and the member that knew of the successor forgets.
    async fn forget_the_successor(&mut self) -> Verdict {
        self.heal().await?;
        let Some(old) = self.active() else { return Ok(()) };
        (0..3).for_each(|index| self.take_snapshot(index));
        if self.rng.bool() {
            self.freeze(old)
        } else {
            self.isolate(old, [true; 2])
        }
        let Some(new) = self.next_to_confirm(|index| index != old).await? else { return Ok(()) };
        self.crash(new, true);
        self.forget(3 - old - new);
        self.repair_network();
        [old, 3 - old - new].into_iter().for_each(|index| self.repair(index));
        self.next_to_confirm(|_| true).await.map(drop)
    }

    /// With one member away, the active dies, and the member that shared its last batches forgets them.
    async fn forget_the_second_copy(&mut self) -> Verdict {
        self.heal().await?;
        let Some(active) = self.active() else { return Ok(()) };
        let away = usize::from(active == 0);
        let third = 3 - active - away;
        self.crash(away, true);
        self.take_snapshot(third);
        if self.rng.u8(..3) == 0 {
            // The next term may then be won twice.
            self.crash(active, true);
            self.start(active);
        }
        self.next_to_confirm(|_| true).await?;
        self.next_to_confirm(|_| true).await?;
        self.crash(active, true);
        self.forget(third);
        [away, third].into_iter().for_each(|index| self.start(index));
        self.next_to_confirm(|_| true).await.map(drop)
    }

    async fn hang_the_active(&mut self) -> Verdict {
        self.heal().await?;
        let Some(old) = self.active() else { return Ok(()) };
        self.machine(old).disk.machine().hung_until = Some(Instant::now() + 2 * HANDOVER_TIME);
        self.burst();
        let has_handed_over = |world: &mut Self| {
            // An earlier fault may only now end a member whose vote is needed.
            (0..3).filter(|index| *index != old).for_each(|index| world.start(index));
            world.active().is_some_and(|new| new != old)
        };
        match self.wait_until(HANDOVER_TIME, has_handed_over).await? || self.is_stranded_without(old) {
            true => Ok(()),
            false => Err(format!("no handover: the disk of {} has hung for {HANDOVER_TIME:?}", NAMES[old])),
        }
    }

    async fn next_to_confirm(&mut self, is_wanted: impl Fn(usize) -> bool) -> Result<Option<usize>, String> {
        let (before, mut found) = (self.context.history.lock().confirms, None);
        let has_confirmed = |world: &mut Self| {
            let now = world.context.history.lock().confirms;
            found = (0..3).find(|index| is_wanted(*index) && now[*index] > before[*index]);
            found.is_some()
        };
        self.wait_until(ELECTION_TIME, has_confirmed).await?;
        Ok(found)
    }

    fn some_members(&mut self, one_in: u8) -> Vec<usize> {
        (0..3).filter(|_| self.rng.u8(..one_in) == 0).collect()
    }

    fn burst(&self) {
        if let Some(machine) = self.active().map(|active| self.machine(active)) {
            machine.state.lock().wants_burst = true;
            machine.wake.notify_one();
        }
    }

    fn has_faults(&self) -> bool {
        let network = self.context.network.lock();
        let is_sound = |index| {
            let (disk, process) = (&self.machine(index).disk, self.machine(index).process());
            let is_idle = !disk.is_hung() && disk.machine().fault.is_none();
            is_idle && process.is_some_and(|process| !process.is_frozen())
        };
        network.trouble > 0 || network.cuts.as_flattened().contains(&true) || !(0..3).all(is_sound)
    }

    fn freeze(&self, index: usize) {
        trace::count("a freeze", 1);
        self.machine(index).process().inspect(Process::freeze);
    }

    fn isolate(&self, index: usize, [outwards, inwards]: [bool; 2]) {
        let cuts = &mut self.context.network.lock().cuts;
        cuts[index].iter_mut().for_each(|cut| *cut |= outwards);
        cuts.iter_mut().for_each(|row| row[index] |= inwards);
    }

    /// Only what another broker has can be mended, and only by a member that has joined.
    fn damage(&mut self, index: usize, times: u8) {
        let synced = self.probe(index).synced;
        let mut others = self.context.plan.brokers().filter(|other| *other != index);
        if self.can_spare(index) && synced.1 > 0 && others.any(|other| self.probe(other).synced >= synced) {
            self.damaged = Some(index);
            for name in (0..times).filter_map(|_| self.machine(index).disk.machine().damage(Path::new(JOURNAL_DIR))) {
                info!("a file rots on {}: {name}", NAMES[index]);
            }
        }
    }

    /// The operator wipes the member and starts it again, once it is out.
    fn remove(&mut self, index: usize) {
        let Some(active) = self.active().filter(|_| !self.context.plan.rolls_back && self.can_spare(index)) else {
            return;
        };
        if let Some((process, member)) = self.machine(active).process().zip(self.member(active)) {
            let is_done = Arc::new(Mutex::new(false));
            (self.removal, self.is_formed) = (Some((index, is_done.clone())), false);
            process.spawn(async move { *is_done.lock() = member.remove(NAMES[index]).await.is_ok() });
        }
    }

    pub fn take_snapshot(&mut self, index: usize) {
        if self.context.plan.rolls_back && self.is_formed {
            let mut disk = self.machine(index).disk.machine().clone();
            disk.write_back("marks");
            self.snapshots[index] = Some((disk, self.context.history.lock().confirms[index]));
        }
    }

    /// Wipes a member or rolls it back, unless no cluster could survive that.
    fn forget(&mut self, index: usize) {
        if !self.context.plan.rolls_back {
            if self.can_spare(index) {
                info!("a wipe of {}", NAMES[index]);
                self.wipe(index);
            }
            return;
        }
        // Only the member that confirmed a message is sure to know that it did.
        let confirms = self.context.history.lock().confirms[index];
        let snapshot = self.snapshots[index].take().filter(|(_, before)| *before == confirms);
        if let Some((snapshot, _)) = snapshot.filter(|_| self.set_aside_dirs(index).is_empty()) {
            info!("a rollback of {}", NAMES[index]);
            self.crash(index, true);
            self.machine(index).disk.machine().roll_back(snapshot);
            self.crash(index, true);
            self.context.history.lock().may_diverge = true;
            self.rollbacks += 1;
        }
    }

    /// Whether the other two still vote and are whole, and one broker among them has all that is committed.
    fn can_spare(&mut self, index: usize) -> bool {
        let probes = [0, 1, 2].map(|index| self.probe(index));
        let others = || probes.iter().enumerate().filter(|(other, _)| *other != index);
        let brokers = self.context.plan.brokers();
        let has_all = |(other, probe): (usize, &Probe)| brokers.contains(&other) && probe.synced >= self.committed;
        let is_whole = self.damaged.is_none_or(|damaged| damaged == index);
        self.is_formed && is_whole && others().all(|(_, probe)| !probe.is_recovering) && others().any(has_all)
    }
}
