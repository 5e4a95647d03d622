//! One seed's run: a store on a fake disk through several lives, checked against the model after each.
//!
//! There are no threads. The client, the committer and the compactor take turns, also between any two of each other's
//! disk operations.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use fastrand::Rng;
use parking_lot::Mutex;

use super::model::Model;
use crate::backup::restore_on;
use crate::checkpoint::CHECKPOINT;
use crate::commit::Committer;
use crate::compactor::Compactor;
use crate::disk::Disk;
use crate::fake::{FakeDisk, Fault, SyncKind};
use crate::header::FileHeader;
use crate::pending::Stop;
use crate::read::Neighbours;
use crate::recover::{self, Parts};
use crate::shared::Shared;
use crate::verify::verify_on;
use crate::{Changes, Error, Options};

/// How often the rarer paths were taken, to show that the simulation gets to them.
#[derive(Debug, Default)]
pub struct Coverage {
    pub failed_opens: u64,
    pub failed_stores: u64,
    pub clean_closes: u64,
    pub torn_tails: u64,
    pub lost_appends: u64,
    pub checkpoints: u64,
    pub compactions: u64,
    pub grouped_packs: u64,
    pub recycled_segments: u64,
    pub backups: u64,
    pub opens_with_references: u64,
    /// Lives in which the store went on by the room of its reserve file, and of the checkpoint's copy.
    pub reserves_spent: u64,
    pub copies_given_up: u64,
}

/// The client's view. It outlives the store.
struct Client {
    /// The model after each append, with its ticket, from the last confirmed one on. A restart must find one of them.
    history: VecDeque<(u64, Model)>,
    /// Every id below this has been handed out.
    next_id: u64,
    backups: u64,
}

pub struct World {
    rng: Rng,
    pub disk: FakeDisk,
    options: Options,
    client: Arc<Mutex<Client>>,
    /// What the next open must report, if that is certain.
    clean: Option<bool>,
}

impl World {
    pub fn new(seed: u64, ignored: Option<SyncKind>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let disk = FakeDisk::new(rng.u64(..));
        disk.machine().ignored = ignored;
        let options = Options {
            min_free_bytes: 2000,
            reserve_bytes: rng.u64(..2) * rng.u64(1..6000),
            segment_bytes: rng.u64(256..2500),
            checkpoint_bytes: rng.u64(200..6000),
            check_at_open_bytes: rng.u64(..2) * 2000,
            cache_bytes: rng.u64(..2) * 4000,
            scrub_pause: Duration::from_secs(1),
            ..Options::default()
        };
        let client = Client { history: [(0, Model::default())].into(), next_id: 1, backups: 0 };
        Self { rng, disk, options, client: Arc::new(Mutex::new(client)), clean: Some(true) }
    }

    /// Panics if a guarantee is broken.
    pub fn run(&mut self, coverage: &mut Coverage) {
        for _ in 0..5 {
            self.live(true, coverage);
            self.disk.restart(self.rng.u8(..3) > 0);
        }
        match verify_on(&self.disk) {
            Ok(report) => {
                // A crash between the two renames of the first checkpoint leaves no copy.
                let is_copy = |damage: &crate::Damage| damage.path.ends_with("checkpoint-copy") && damage.offset == 0;
                assert!(report.damage.iter().all(|d| is_copy(d) && d.reason.contains("missing")), "{report}");
                coverage.torn_tails += u64::from(report.torn_tail.is_some());
            }
            Err(error) => assert!(matches!(error, Error::NoStore(_)), "{error}"),
        }
        self.live(false, coverage);
        coverage.backups += self.client.lock().backups;
    }

    /// Opens the store once more, after which [`Self::model`] is just what it holds.
    pub fn settle(&mut self) {
        self.open(&mut Coverage::default()).unwrap();
    }

    pub fn model(&self) -> Model {
        self.client.lock().history.back().unwrap().1.clone()
    }

    /// One process, from its open to its end.
    pub fn live(&mut self, faults: bool, coverage: &mut Coverage) {
        if faults && self.rng.u8(..4) == 0 {
            self.plan_fault(50);
        }
        let Some(process) = self.open(coverage) else { return };
        if faults {
            self.plan_fault(700);
        }
        let reserved = process.shared.reserve.held();
        let hooked = process.clone();
        self.disk.set_hook(Some(Arc::new(move || {
            if hooked.random(6) == 0 {
                hooked.take_turn();
            }
        })));
        for _ in 0..self.rng.usize(..150) {
            process.take_turn();
        }
        self.disk.set_hook(None);
        process.confirm(&mut self.client.lock());
        if self.rng.u8(..4) == 0 {
            let closed = process.close();
            self.clean = closed.then_some(true);
            coverage.clean_closes += u64::from(closed);
        }
        let stats = process.shared.stats.lock();
        coverage.checkpoints += stats.checkpoints;
        coverage.compactions += stats.compactions;
        let (reserve, went_on) = (&process.shared.reserve, process.shared.failure().is_none());
        coverage.reserves_spent += u64::from(went_on && reserve.held() < reserved);
        coverage.copies_given_up += u64::from(went_on && reserve.lacks_copy());
        coverage.failed_stores += u64::from(process.shared.failure().is_some());
        coverage.grouped_packs += process.shared.catalog.read().iter().filter(|s| s.is_grouped()).count() as u64;
        assert!(process.shared.findings.lock().damaged.is_empty(), "a sound file passes for damaged");
        coverage.recycled_segments += process.shared.catalog.read().iter().filter(|s| s.header.recycled).count() as u64;
    }

    fn plan_fault(&mut self, horizon: u32) {
        let mut machine = self.disk.machine();
        let after = self.rng.u32(..horizon);
        machine.fault = match self.rng.u8(..8) {
            0..4 => Some((after, Fault::Halt)),
            4 => Some((after, Fault::Error)),
            5 | 6 => Some((after, Fault::FailedSync)),
            _ => None,
        };
        if machine.fault.is_none() || self.rng.u8(..6) == 0 {
            machine.capacity = machine.used() + 10 * self.rng.usize(..horizon as usize);
        }
    }

    fn open(&mut self, coverage: &mut Coverage) -> Option<Arc<Process>> {
        let refusals = self.disk.machine().refusals;
        let disk = Arc::new(self.disk.clone());
        let opened =
            recover::make_room(disk.clone(), &self.options).and_then(|()| recover::open(disk, self.options.clone()));
        let (parts, recovered) = match opened {
            Ok(opened) => opened,
            Err(error) => {
                assert!(is_injected(&error, &self.disk, refusals), "the store does not open: {error}");
                self.clean = self.clean.filter(|clean| !clean);
                coverage.failed_opens += 1;
                return None;
            }
        };
        self.disk.machine().fault = None;
        assert!(self.clean.is_none_or(|clean| clean == recovered.clean), "the clean flag is wrong");
        self.clean = Some(false);

        let mut client = self.client.lock();
        let found = client.history.iter().rposition(|(_, model)| model.matches(&recovered));
        let found = found.expect("something confirmed is lost, or something is invented");
        coverage.lost_appends += (client.history.len() - 1 - found) as u64;
        client.history = [(0, client.history[found].1.clone())].into();
        check_payloads(&parts.shared, &client.history[0].1).expect("a message cannot be read");
        if client.history[0].1.referents().next().is_some() {
            let checkpoint = FileHeader::decode(&self.disk.read_whole(CHECKPOINT).unwrap()).unwrap();
            let in_segment = parts.shared.catalog.read().iter().any(|segment| segment.header.version > 1);
            assert!(checkpoint.version > 1 || in_segment, "a build that knows no references would open this");
            coverage.opens_with_references += 1;
        }
        let next_id = parts.shared.append(&mut Changes::default()).first_message;
        assert!(next_id >= client.next_id, "an id is used again");
        client.next_id = next_id;

        let Parts { shared, committer, compactor } = parts;
        Some(Arc::new(Process {
            rng: Mutex::new(self.rng.fork()),
            now: Mutex::new(Instant::now()),
            disk: self.disk.clone(),
            refusals: self.disk.machine().refusals,
            shared,
            committer: Mutex::new(committer),
            compactor: Mutex::new(compactor),
            client: self.client.clone(),
        }))
    }
}

/// The three actors. One that is locked is in the middle of a turn.
struct Process {
    rng: Mutex<Rng>,
    now: Mutex<Instant>,
    disk: FakeDisk,
    refusals: u64,
    shared: Arc<Shared>,
    committer: Mutex<Committer>,
    compactor: Mutex<Compactor>,
    client: Arc<Mutex<Client>>,
}

impl Process {
    fn random(&self, below: u64) -> u64 {
        self.rng.lock().u64(..below)
    }

    fn take_turn(&self) {
        *self.now.lock() += Duration::from_millis(if self.random(50) == 0 { 4000 } else { self.random(40) });
        let now = *self.now.lock();
        let running = self.shared.failure().is_none();
        let may_checkpoint = !self.shared.checkpointing.is_locked();
        let client = || self.client.try_lock();
        match self.random(200) {
            0..90 => client().into_iter().for_each(|mut client| self.append(&mut client)),
            90..110 => client().into_iter().for_each(|mut client| self.confirm(&mut client)),
            110..165 if running => self.committer.try_lock().into_iter().for_each(|mut it| self.outcome(it.step(now))),
            165..194 if running && may_checkpoint => {
                self.compactor.try_lock().into_iter().for_each(|mut compactor| self.outcome(compactor.step(now)));
            }
            194..199 => client().into_iter().for_each(|client| self.read(&client)),
            199 if may_checkpoint => client().into_iter().for_each(|mut client| self.back_up(&mut client)),
            _ => {}
        }
    }

    /// Does what a worker's thread does with an error.
    fn outcome<T>(&self, outcome: Result<T, Error>) {
        if let Err(error) = outcome {
            self.excuse(&error);
            self.shared.fail(&error);
        }
    }

    fn excuse(&self, error: &Error) {
        assert!(is_injected(error, &self.disk, self.refusals), "an error on a sound disk: {error}");
    }

    fn append(&self, client: &mut Client) {
        let (mut model, mut changes) = (client.history.back().unwrap().1.clone(), Changes::default());
        model.change(&mut self.rng.lock(), &mut changes, client.next_id);
        let messages = changes.messages();
        let appended = self.shared.append(&mut changes);
        assert_eq!(appended.first_message, client.next_id);
        client.next_id += messages;
        client.history.push_back((appended.ticket, model));
    }

    /// Forgets the states before the newest confirmed one. Asking for a ticket hurries the next sync.
    fn confirm(&self, client: &mut Client) {
        while let Some((ticket, _)) = client.history.get(1)
            && self.shared.poll_synced(*ticket, Waker::noop()) == Poll::Ready(Ok(()))
        {
            client.history.pop_front();
        }
    }

    fn read(&self, client: &Client) {
        // A read of what is not yet written would wait for a thread that is not there.
        if self.shared.pressure().unwritten_bytes == 0 && self.shared.failure().is_none() {
            let read = check_payloads(&self.shared, &client.history.back().unwrap().1);
            read.unwrap_or_else(|error| self.excuse(&error));
        }
    }

    fn back_up(&self, client: &mut Client) {
        self.confirm(client);
        let mut stream = Vec::new();
        if let Err(error) = self.shared.backup(None, &mut stream, &mut |_, _| {}) {
            return self.excuse(&error);
        }
        let disk = FakeDisk::new(self.random(u64::MAX));
        restore_on(&mut &*stream, &disk).expect("a backup does not restore");
        disk.restart(true);
        let (parts, recovered) = recover::open(Arc::new(disk), Options::default()).expect("a restored store opens");
        let found = client.history.iter().find(|(_, model)| model.matches(&recovered));
        check_payloads(&parts.shared, &found.expect("a backup is not consistent").1).unwrap();
        client.backups += 1;
    }

    fn close(&self) -> bool {
        self.shared.request_stop(Stop::Close);
        if self.shared.failure().is_none() {
            self.outcome(self.committer.lock().step(*self.now.lock()));
        }
        if self.shared.failure().is_none() {
            self.outcome(self.compactor.lock().finish());
        }
        let mut client = self.client.lock();
        self.confirm(&mut client);
        assert!(self.shared.failure().is_some() || client.history.len() == 1, "close left something unsynced");
        self.shared.failure().is_none()
    }
}

fn is_injected(error: &Error, disk: &FakeDisk, refusals_before: u64) -> bool {
    matches!(error, Error::Io { action: "use", .. } | Error::Failed(_)) && disk.machine().refusals > refusals_before
}

pub fn check_payloads(shared: &Shared, model: &Model) -> Result<(), Error> {
    let mut expected = model.payloads();
    let ids: Vec<u64> = expected.keys().copied().collect();
    shared.read(&ids, Neighbours::Wanted, &mut |id, payload| {
        assert_eq!(expected.remove(&id).as_deref(), Some(payload), "message {id}")
    })?;
    assert!(expected.is_empty(), "messages are missing: {:?}", expected.keys());
    Ok(())
}
