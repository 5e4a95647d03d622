//! Three members under load, the faults that strike them, and the record that they are judged by.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use pillarbox_store::{Changes, Lane};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::disk::{Disk, Handle};
use super::network::{Port, Wires};
use crate::{Member, Origin, Seat, Settings, Setup, State, Term};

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
    pub switchovers: u64,
}

#[derive(Default)]
struct Record {
    /// For each message, the newest term that had confirmed anything when it was published.
    published: Vec<u64>,
    /// With the term that confirmed it.
    confirmed: BTreeMap<u64, u64>,
    newest_term: u64,
    leaders: BTreeMap<u64, usize>,
    terms: Vec<Arc<Term>>,
    single_confirms: u64,
    switch_over: bool,
    switchovers: u64,
    violation: Option<String>,
}

#[derive(Clone)]
struct Stage {
    disks: [Arc<Mutex<Disk>>; 3],
    record: Arc<Mutex<Record>>,
    witness: bool,
    strict: bool,
    /// Whether the disks are looked at with each confirm, and not only for what they lose.
    audit: bool,
}

pub struct World {
    rng: Rng,
    stage: Stage,
    wires: Arc<Mutex<Wires>>,
    brokers: [Option<JoinHandle<()>>; 3],
    retention_bytes: u64,
    boots: u64,
    wipes: u64,
}

impl World {
    pub fn new(seed: u64, audit: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (witness, strict) = (rng.u8(..3) > 0, rng.u8(..3) == 0);
        let disks = [0, 1, 2].map(|member| Arc::new(Mutex::new(Disk::new(rng.u64(..), witness && member == 2))));
        let wires = Arc::new(Mutex::new(Wires { rng: rng.fork(), ..Wires::default() }));
        let stage = Stage { disks, record: Arc::default(), witness, strict, audit };
        let retention_bytes = if rng.bool() { 20_000 } else { 1 << 20 };
        Self { rng, stage, wires, brokers: [None, None, None], retention_bytes, boots: 0, wipes: 0 }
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

        let (record, wires) = (self.stage.record.lock(), self.wires.lock());
        seen.confirms += record.confirmed.len() as u64;
        seen.single_confirms += record.single_confirms;
        seen.terms += record.terms.len() as u64;
        seen.switchovers += record.switchovers;
        seen.wipes += self.wipes;
        seen.lost_frames += wires.lost;
        seen.repeated_frames += wires.repeated;
        for disk in self.stage.disks.iter().map(|disk| disk.lock()) {
            seen.lost_batches += disk.lost_batches;
            seen.cut_batches += disk.cut_batches;
            seen.copies += disk.installs;
        }
        Ok(())
    }

    async fn strike(&mut self) -> Result<(), String> {
        let leader = (0..3).find(|&member| self.member(member).is_some_and(|it| it.view().state == State::Leading));
        let target = leader.filter(|_| self.rng.bool()).unwrap_or(self.rng.usize(..3));
        let (name, other) = (NAMES[target].to_owned(), NAMES[(target + self.rng.usize(1..3)) % 3].to_owned());
        self.wires.lock().trouble = [0, 0, 3, 30][self.rng.usize(..4)];
        match self.rng.u8(..16) {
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
            _ => {
                // A disk may be lost only while no message is on it alone.
                self.heal().await?;
                self.crash(target);
                self.stage.disks[target].lock().wipe();
                self.wipes += 1;
            }
        }
        Ok(())
    }

    /// Ends every fault. The group must then become whole, and confirm.
    async fn heal(&mut self) -> Result<(), String> {
        self.wires.lock().cuts.clear();
        self.wires.lock().trouble = 0;
        self.stage.record.lock().switch_over = false;
        for member in 0..3 {
            self.stage.disks[member].lock().slow = false;
            self.start(member).await;
        }
        let (deadline, before) = (Instant::now() + Duration::from_secs(60), self.stage.record.lock().confirmed.len());
        let mut whole_for = 0;
        while whole_for < 8 || self.stage.record.lock().confirmed.len() == before {
            sleep(Duration::from_millis(100)).await;
            self.verdict()?;
            let views = [0, 1, 2].map(|member| self.member(member).unwrap().view());
            let whole = views.iter().all(|view| {
                let all = view.report.members.iter().filter(|member| member.in_step && member.voter).count() == 3;
                all && matches!(view.state, State::Leading | State::Following)
            });
            whole_for = if whole { whole_for + 1 } else { 0 };
            if Instant::now() > deadline {
                return Err(format!("the group did not recover: {views:#?}"));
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
        let seat = |name: &str| Seat { address: name.into(), witness: self.stage.witness && name == "c" };
        let setup = Setup {
            name: NAMES[member].into(),
            known: NAMES.map(|name| (name.into(), seat(name))).into(),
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
        let (_, dead) = self.wires.lock().members.remove(NAMES[member]).unwrap();
        dead.0.end_term("the power is off");
        tokio::spawn(async move { dead.stop().await });
    }
}

impl Stage {
    /// Stands in for the broker.
    async fn serve(self, index: usize, member: Member, mut rng: Rng) {
        loop {
            let term = member.lead().await;
            let number = member.0.standing().ballot.term;
            self.check(self.begin(index, number, &term));
            let mut waiting = VecDeque::new();
            while term.proposals.check_running().is_ok() {
                if waiting.len() < 30 {
                    waiting.push_back(self.publish(&term));
                }
                sleep(Duration::from_millis(rng.u64(1..60))).await;
                let confirmed = |&mut (_, ticket): &mut _| term.proposals.poll_confirmed(ticket, Waker::noop());
                while let Some((message, _)) = waiting.pop_front_if(|next| confirmed(next) == Poll::Ready(Ok(()))) {
                    self.check(self.confirm(index, number, message));
                }
                let asked = std::mem::take(&mut self.record.lock().switch_over);
                if let (true, Ok(heir)) = (asked, member.heir(None)) {
                    term.proposals.end("a switchover");
                    let handed_over = member.hand_over(&heir).await.is_ok();
                    self.record.lock().switchovers += u64::from(handed_over);
                }
            }
        }
    }

    fn check(&self, outcome: Result<(), String>) {
        let violation = &mut self.record.lock().violation;
        *violation = violation.take().or(outcome.err());
    }

    fn begin(&self, member: usize, number: u64, term: &Arc<Term>) -> Result<(), String> {
        let (mut record, stored) = (self.record.lock(), self.disks[member].lock().messages());
        let held = BTreeSet::from_iter(stored.iter().copied());
        if let Some(lost) = record.confirmed.keys().find(|message| !held.contains(message)) {
            return Err(format!("lost: message {lost} was confirmed, and member {member} lacks it in term {number}"));
        }
        if !stored.is_sorted_by(|a, b| a < b) || held.last().is_some_and(|&last| last >= record.published.len() as u64)
        {
            return Err(format!("invented: member {member} holds messages that were not published, or not so"));
        }
        if *record.leaders.entry(number).or_insert(member) != member || record.terms.iter().any(|other| other.holds()) {
            return Err(format!("two leaders: member {member} serves beside another, in term {number}"));
        }
        record.terms.push(term.clone());
        Ok(())
    }

    fn publish(&self, term: &Term) -> (u64, u64) {
        let (record, mut changes) = (&mut *self.record.lock(), Changes::default());
        let message = record.published.len() as u64;
        record.published.push(record.newest_term);
        changes.message(&[Lane { queue: 1, priority: 0 }], 8, false, &[&message.to_le_bytes()]);
        (message, term.proposals.append(&mut changes).ticket)
    }

    fn confirm(&self, member: usize, number: u64, message: u64) -> Result<(), String> {
        let mut record = self.record.lock();
        record.confirmed.insert(message, number);
        record.newest_term = record.newest_term.max(number);
        if record.published[message as usize] > number {
            return Err(format!(
                "two leaders: term {number} confirmed message {message} after a later term had begun to"
            ));
        }
        let brokers = &self.disks[..if self.witness { 2 } else { 3 }];
        let copies = brokers.iter().filter(|disk| disk.lock().has_synced(message)).count();
        record.single_confirms += u64::from(copies == 1);
        let enough = if self.strict || !self.witness { 2 } else { 1 };
        match !self.audit || (copies >= enough && self.disks[member].lock().has_synced(message)) {
            true => Ok(()),
            false => Err(format!("too few copies: message {message} was confirmed with {copies}")),
        }
    }
}
