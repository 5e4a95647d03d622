//! Three members under load, and the faults that strike them. Faults overlap.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::clients::Stage;
use super::disk::{Disk, Handle};
use super::network::{Port, Wires};
use crate::{Member, MemberSpec, Origin, Settings, Setup, State};

const NAMES: [&str; 3] = ["a", "b", "c"];
const FAULTS: usize = 14;

#[derive(Debug, Default, PartialEq)]
pub struct Coverage {
    pub confirms: u64,
    pub single_confirms: u64,
    pub terms: u64,
    pub lost_batches: u64,
    pub cut_batches: u64,
    pub copies: u64,
    pub lost_frames: u64,
    pub repeated_frames: u64,
    pub wipes: u64,
    pub rollbacks: u64,
    pub hangs: u64,
    pub set_aside: u64,
    pub switchovers: u64,
}

pub struct World {
    rng: Rng,
    stage: Stage,
    wires: Arc<Mutex<Wires>>,
    brokers: [Option<JoinHandle<()>>; 3],
    retention_bytes: u64,
    boots: u64,
    /// Each with the number of messages that its member had confirmed.
    snapshots: [Option<(Disk, u64)>; 3],
    wipes: u64,
    rollbacks: u64,
    hangs: u64,
}

impl World {
    pub fn new(seed: u64, audit: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (witness, strict) = (rng.u8(..3) > 0, rng.u8(..3) == 0);
        let disks = [0, 1, 2].map(|member| Arc::new(Mutex::new(Disk::new(rng.u64(..), witness && member == 2))));
        let wires = Arc::new(Mutex::new(Wires { rng: rng.fork(), ..Wires::default() }));
        let stage = Stage { disks, record: Arc::default(), witness, strict, audit, rollbacks: seed % 3 == 2 };
        let retention_bytes = if rng.bool() { 20_000 } else { 1 << 20 };
        let (brokers, snapshots) = Default::default();
        Self { rng, stage, wires, brokers, retention_bytes, boots: 0, snapshots, wipes: 0, rollbacks: 0, hangs: 0 }
    }

    pub async fn run(mut self, seen: &mut Coverage) -> Result<(), String> {
        self.heal().await?;
        for _ in 0..FAULTS {
            self.strike().await?;
            sleep(Duration::from_millis(self.rng.u64(..2500))).await;
            self.verdict()?;
        }
        self.heal().await?;
        // Each new term checks what its member holds.
        for member in 0..3 {
            self.crash(member);
        }
        self.heal().await?;
        self.find_every_message()?;

        let (record, wires) = (self.stage.record.lock(), self.wires.lock());
        seen.confirms += record.confirmed.len() as u64;
        seen.single_confirms += record.single_confirms;
        seen.terms += record.terms.len() as u64;
        seen.switchovers += record.switchovers;
        seen.wipes += self.wipes;
        seen.rollbacks += self.rollbacks;
        seen.hangs += self.hangs;
        seen.lost_frames += wires.lost;
        seen.repeated_frames += wires.repeated;
        for disk in self.stage.disks.iter().map(|disk| disk.lock()) {
            seen.lost_batches += disk.lost_batches;
            seen.cut_batches += disk.cut_batches;
            seen.copies += disk.installs;
            seen.set_aside += disk.set_aside.len() as u64;
        }
        Ok(())
    }

    async fn strike(&mut self) -> Result<(), String> {
        let target = self.leader().filter(|_| self.rng.bool()).unwrap_or(self.rng.usize(..3));
        let (name, other) = (NAMES[target].to_owned(), NAMES[(target + self.rng.usize(1..3)) % 3].to_owned());
        self.wires.lock().trouble = [0, 0, 3, 30][self.rng.usize(..4)];
        match self.rng.u8(..21) {
            0..3 => self.crash(target),
            3..6 => {
                for member in 0..3 {
                    self.start(member).await;
                }
            }
            6 => _ = self.wires.lock().cuts.insert((name, other)),
            7 => _ = self.wires.lock().cuts.insert((other, name)),
            8 => self.wires.lock().cuts.extend(NAMES.map(|to| (name.clone(), to.to_owned()))),
            9 => self.wires.lock().cuts.extend(NAMES.map(|from| (from.to_owned(), name.clone()))),
            10 | 11 => self.wires.lock().cuts.clear(),
            12 | 13 => self.stage.disks[target].lock().slow ^= true,
            14 => self.stage.record.lock().switch_over = true,
            15 => {
                let (now, time) = (Instant::now(), Duration::from_millis(self.rng.u64(..12_000)));
                self.stage.disks[target].lock().hang = Some((now, now + time));
                self.hangs += 1;
            }
            16 => self.take_snapshot(target),
            17 | 18 => self.forget(target),
            19 => self.forget_the_successor().await?,
            _ => self.forget_the_second_copy().await?,
        }
        Ok(())
    }

    /// The leader is cut off, its successor dies, and the member that knew of the successor forgets.
    async fn forget_the_successor(&mut self) -> Result<(), String> {
        self.heal().await?;
        let Some(old) = self.leader() else { return Ok(()) };
        (0..3).for_each(|member| self.take_snapshot(member));
        let cuts = NAMES.iter().flat_map(|other| [(NAMES[old], *other), (*other, NAMES[old])]);
        self.wires.lock().cuts.extend(cuts.map(|(from, to)| (from.to_owned(), to.to_owned())));
        sleep(Duration::from_secs(4)).await;
        let Some(new) = self.leader().filter(|new| *new != old) else { return Ok(()) };
        self.crash(new);
        self.forget(3 - old - new);
        self.start(3 - old - new).await;
        self.wires.lock().cuts.clear();
        sleep(Duration::from_secs(4)).await;
        Ok(())
    }

    /// With one member away, the leader dies, and the member that shared its last batches forgets them.
    async fn forget_the_second_copy(&mut self) -> Result<(), String> {
        self.heal().await?;
        let Some(leader) = self.leader() else { return Ok(()) };
        let away = usize::from(leader == 0);
        self.crash(away);
        self.take_snapshot(3 - leader - away);
        if self.rng.bool() {
            // The next term may then be won twice.
            self.crash(leader);
            self.start(leader).await;
        }
        sleep(Duration::from_secs(5)).await;
        self.crash(leader);
        self.forget(3 - leader - away);
        self.start(3 - leader - away).await;
        self.start(away).await;
        sleep(Duration::from_secs(4)).await;
        Ok(())
    }

    fn take_snapshot(&mut self, member: usize) {
        let disk = self.stage.disks[member].lock().clone();
        self.snapshots[member] = Some((disk, self.stage.record.lock().confirms[member]));
    }

    /// Wipes a member or rolls it back, unless no cluster could survive that.
    fn forget(&mut self, member: usize) {
        self.crash(member);
        if self.stage.rollbacks {
            // Only the member that confirmed a message is sure to know that it did.
            let confirms = self.stage.record.lock().confirms[member];
            let snapshot = self.snapshots[member].take().filter(|(_, before)| *before == confirms);
            if let Some((snapshot, _)) = snapshot.filter(|_| self.stage.disks[member].lock().set_aside.is_empty()) {
                self.stage.disks[member].lock().roll_back(snapshot);
                self.rollbacks += 1;
            }
        } else if self.can_spare(member) {
            self.stage.disks[member].lock().wipe();
            self.wipes += 1;
        }
    }

    /// Whether the other two still vote, and one broker among them has all that was confirmed.
    fn can_spare(&self, member: usize) -> bool {
        let (record, disks) = (self.stage.record.lock(), &self.stage.disks);
        let others = || (0..3).filter(|other| *other != member);
        let has_all = |other: usize| {
            let witness_last = disks[2].lock().last();
            let disk = disks[other].lock();
            let held = BTreeSet::from_iter(disk.synced_messages());
            // The witness can pass on only its newest batches.
            let is_close = !self.stage.witness || disk.last() + 5 >= witness_last;
            is_close && record.confirmed.keys().all(|message| held.contains(message))
        };
        let mut brokers = others().filter(|other| !self.stage.witness || *other != 2);
        others().all(|other| !disks[other].lock().is_recovering()) && brokers.any(has_all)
    }

    /// Each confirmed message is on both first brokers, or a rollback has left it in a log that is set aside.
    fn find_every_message(&self) -> Result<(), String> {
        let aside = Vec::from_iter(self.stage.disks.iter().flat_map(|disk| disk.lock().set_aside.clone()));
        if !aside.is_empty() && self.rollbacks == 0 {
            return Err("a log was set aside, though no member was rolled back".into());
        }
        let [first, second] = [0, 1].map(|member| self.stage.disks[member].lock().messages());
        if first.iter().zip(&second).any(|(first, second)| first != second) {
            return Err("two members hold different messages".into());
        }
        let longer = if first.len() > second.len() { first } else { second };
        let kept =
            BTreeSet::from_iter(longer.into_iter().chain(aside.concat()).chain(self.stage.disks[2].lock().messages()));
        let lost = self.stage.record.lock().confirmed.keys().copied().find(|message| !kept.contains(message));
        lost.map_or(Ok(()), |lost| Err(format!("lost: message {lost} was confirmed, and no member has it")))
    }

    fn leader(&self) -> Option<usize> {
        (0..3).find(|&member| self.member(member).is_some_and(|it| it.view().state == State::Leading))
    }

    /// A rollback can leave two recovering members, one by setting its log aside. They elect nobody, so an operator chooses.
    async fn promote_by_force(&self) {
        let disks = &self.stage.disks[..if self.stage.witness { 2 } else { 3 }];
        let fullest = (0..disks.len()).max_by_key(|&member| disks[member].lock().last());
        // It is refused while a broker leads.
        let _ = fullest.and_then(|member| self.member(member)).unwrap().force_promotion().await;
    }

    /// Ends every fault. The cluster must then become whole, and confirm.
    async fn heal(&mut self) -> Result<(), String> {
        self.wires.lock().cuts.clear();
        self.wires.lock().trouble = 0;
        self.stage.record.lock().switch_over = false;
        for member in 0..3 {
            self.stage.disks[member].lock().slow = false;
            self.stage.disks[member].lock().hang = None;
            self.start(member).await;
        }
        let (deadline, before) = (Instant::now() + Duration::from_secs(60), self.stage.record.lock().confirmed.len());
        let (mut whole_for, mut last_resort) = (0, Some(Instant::now() + Duration::from_secs(30)));
        while whole_for < 8 || self.stage.record.lock().confirmed.len() == before {
            sleep(Duration::from_millis(100)).await;
            self.verdict()?;
            let views = [0, 1, 2].map(|member| self.member(member).unwrap().view());
            let whole = views.iter().all(|view| {
                let all = view.report.members.iter().filter(|member| member.in_step && member.voter).count() == 3;
                all && matches!(view.state, State::Leading | State::Following)
            });
            whole_for = if whole { whole_for + 1 } else { 0 };
            if last_resort.take_if(|due| Instant::now() > *due && self.rollbacks > 0).is_some() {
                self.promote_by_force().await;
            }
            if Instant::now() > deadline {
                return Err(format!("the cluster did not recover: {views:?}"));
            }
        }
        Ok(())
    }

    fn verdict(&self) -> Result<(), String> {
        let mut views = (0..3).filter_map(|member| Some(self.member(member)?.view()));
        let failed = views.find(|view| view.state == State::Failed).map(|view| format!("a member failed: {view:?}"));
        self.stage.record.lock().violation.clone().or(failed).map_or(Ok(()), Err)
    }

    fn member(&self, member: usize) -> Option<Member> {
        self.wires.lock().members.get(NAMES[member]).map(|(_, member)| member.clone())
    }

    async fn start(&mut self, member: usize) {
        if self.brokers[member].is_some() {
            return;
        }
        self.boots += 1;
        let spec = |name: &str| MemberSpec { address: name.into(), witness: self.stage.witness && name == "c" };
        let setup = Setup {
            name: NAMES[member].into(),
            known: NAMES.map(|name| (name.into(), spec(name))).into(),
            origin: Origin::Configured,
            overrides: Settings { require_standby: self.stage.strict, ..Settings::default() },
            retention_bytes: self.retention_bytes,
        };
        let port = Port { wires: self.wires.clone(), name: setup.name.clone(), boot: self.boots };
        let started = Member::start(setup, Arc::new(Handle::new(&self.stage.disks[member])), Arc::new(port)).await;
        let started = started.unwrap();
        self.wires.lock().members.insert(NAMES[member].into(), (self.boots, started.clone()));
        self.brokers[member] = Some(tokio::spawn(self.stage.clone().serve(member, started, self.rng.fork())));
    }

    fn crash(&mut self, member: usize) {
        let Some(broker) = self.brokers[member].take() else { return };
        broker.abort();
        self.stage.disks[member].lock().cut_power();
        self.stage.disks[member].lock().hang = None;
        let (_, dead) = self.wires.lock().members.remove(NAMES[member]).unwrap();
        dead.0.end_term("the power is off");
        tokio::spawn(async move { dead.stop().await });
    }
}
