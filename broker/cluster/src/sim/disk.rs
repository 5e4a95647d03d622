//! A journal in memory that takes time to sync, and loses what it has not synced.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use pillarbox_store::{Batch, Notes, Outline, Pressure, Summary};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::journal::{Chunk, Journal, Opened, Task};
use crate::metadata::{VoteState, decode, encode};

const STALL_AFTER: Duration = Duration::from_secs(5);

/// What batches add up to. A message is the number in its payload.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Applied {
    term: u64,
    index: u64,
    notes: Notes,
    messages: Vec<u64>,
}

impl Applied {
    fn apply(&mut self, (term, batch): &(u64, Batch)) {
        (self.term, self.index) = (*term, self.index + 1);
        self.notes.extend(batch.note().map(|(key, value)| (key.to_owned(), value.to_owned())));
        batch.each_message(|_, payload| self.messages.push(u64::from_le_bytes(payload.try_into().unwrap())));
    }
}

#[derive(Clone, Default)]
pub struct Disk {
    rng: Rng,
    witness: bool,
    checkpoint: Applied,
    tail: Vec<(u64, Batch)>,
    synced: u64,
    released: u64,
    vote_state: Option<Vec<u8>>,
    marks: Vec<u8>,
    staged: Option<Applied>,
    /// Rises with each crash, which cuts off the old process.
    boot: u64,
    /// Rises with each cut, so that a sync that began before it covers nothing after it.
    cuts: u64,
    /// What was synced when the disk was last wiped. A confirm that was on its way then was not early.
    wiped: Vec<u64>,
    pub slow: bool,
    /// From when, and until when, nothing finishes.
    pub hang: Option<(Instant, Instant)>,
    /// The messages of each log that was set aside.
    pub set_aside: Vec<Vec<u64>>,
    pub lost_batches: u64,
    pub cut_batches: u64,
    pub installs: u64,
}

impl Disk {
    pub fn new(seed: u64, witness: bool) -> Self {
        Self { rng: Rng::with_seed(seed), witness, ..Self::default() }
    }

    pub fn cut_power(&mut self) {
        let kept = self.rng.u64(self.synced..=self.last()).min(if self.rng.bool() { self.synced } else { u64::MAX });
        self.lost_batches += self.last() - kept;
        self.tail.truncate((kept - self.checkpoint.index) as usize);
        (self.boot, self.synced) = (self.boot + 1, kept);
    }

    pub fn wipe(&mut self) {
        self.wiped = self.messages();
        (self.checkpoint, self.tail, self.synced, self.vote_state, self.marks) = Default::default();
    }

    /// Only with the power off.
    pub fn roll_back(&mut self, mut snapshot: Self) {
        snapshot.cut_power();
        self.wipe();
        (self.checkpoint, self.tail, self.synced) = (snapshot.checkpoint, snapshot.tail, snapshot.synced);
        (self.vote_state, self.marks) = (snapshot.vote_state, snapshot.marks);
    }

    pub fn is_recovering(&self) -> bool {
        self.vote_state.as_ref().is_none_or(|bytes| decode::<VoteState>(bytes).unwrap().recovering)
    }

    pub fn synced_messages(&self) -> Vec<u64> {
        self.through(self.synced).messages
    }

    pub fn messages(&self) -> Vec<u64> {
        self.through(self.last()).messages
    }

    pub fn has_synced(&self, message: u64) -> bool {
        let mut found = false;
        for (_, batch) in self.tail[..(self.synced - self.checkpoint.index) as usize].iter().rev() {
            batch.each_message(|_, payload| found |= payload == message.to_le_bytes());
            if found {
                return true;
            }
        }
        self.checkpoint.messages.iter().chain(&self.wiped).rev().any(|held| *held == message)
    }

    pub fn last(&self) -> u64 {
        self.checkpoint.index + self.tail.len() as u64
    }

    fn through(&self, last: u64) -> Applied {
        let mut applied = self.checkpoint.clone();
        self.tail[..(last - applied.index) as usize].iter().for_each(|batch| applied.apply(batch));
        applied
    }
}

/// One process's hold on a disk.
#[derive(Clone)]
pub struct Handle {
    disk: Arc<Mutex<Disk>>,
    boot: u64,
}

impl Handle {
    pub fn new(disk: &Arc<Mutex<Disk>>) -> Self {
        Self { disk: disk.clone(), boot: disk.lock().boot }
    }

    fn now<T>(&self, job: impl FnOnce(&mut Disk) -> T) -> io::Result<T> {
        let mut disk = self.disk.lock();
        if disk.boot == self.boot { Ok(job(&mut disk)) } else { Err(io::Error::other("the power is off")) }
    }

    fn set(&self, change: impl FnOnce(&mut Disk) + Send + 'static) -> Task<()> {
        self.later(|disk| {
            change(disk);
            Ok(())
        })
    }

    fn later<T>(&self, job: impl FnOnce(&mut Disk) -> io::Result<T> + Send + 'static) -> Task<T> {
        let time = self.now(|disk| disk.rng.u64(1..if disk.slow { 300 } else { 20 }));
        let start = self.disk.lock().hang.map_or(Instant::now(), |(_, until)| until.max(Instant::now()));
        let (handle, done) = (self.clone(), sleep_until(start + Duration::from_millis(time.unwrap_or(0))));
        Box::pin(async move {
            done.await;
            handle.now(job)?
        })
    }
}

impl Journal for Handle {
    fn open(&self) -> Task<Opened> {
        self.later(|disk| {
            (disk.released, disk.synced) = (disk.checkpoint.index, disk.last());
            let tail = disk.tail.iter().map(|(term, batch)| Summary {
                term: *term,
                size: batch.size() as u64,
                note: batch.note().map(|(key, value)| (key.to_owned(), value.to_owned())),
            });
            let Applied { term, index, notes, .. } = disk.checkpoint.clone();
            let outline = Outline { term, index, notes, tail: tail.collect(), clean: false };
            Ok(Opened { outline, vote_state: disk.vote_state.clone(), marks: disk.marks.clone() })
        })
    }

    fn close(&self) -> Task<()> {
        self.synced()
    }

    fn save_vote_state(&self, bytes: Vec<u8>) -> Task<()> {
        self.set(|disk| disk.vote_state = Some(bytes))
    }

    fn write_marks(&self, bytes: &[u8]) {
        let _ = self.now(|disk| disk.marks = bytes.to_vec());
    }

    fn sync_marks(&self) -> Task<()> {
        self.set(|_| {})
    }

    fn set_aside(&self, _: Option<String>) -> Task<()> {
        self.set(|disk| {
            disk.set_aside.push(disk.messages());
            disk.wipe();
            disk.cuts += 1;
        })
    }

    fn has_set_aside(&self) -> bool {
        !self.disk.lock().set_aside.is_empty()
    }

    fn append(&self, term: u64, batch: &Batch) {
        let _ = self.now(|disk| disk.tail.push((term, batch.clone())));
    }

    fn synced(&self) -> Task<()> {
        let (last, cuts) = self.now(|disk| (disk.last(), disk.cuts)).unwrap_or_default();
        self.later(move |disk| {
            disk.synced = disk.synced.max(if cuts == disk.cuts { last } else { 0 });
            Ok(())
        })
    }

    fn batches(&self, first: u64, last: u64) -> Task<Vec<Batch>> {
        self.later(move |disk| {
            let base = disk.checkpoint.index;
            let held =
                (first > disk.released).then(|| disk.tail.get((first - base - 1) as usize..(last - base) as usize));
            Ok(held.flatten().ok_or(io::ErrorKind::NotFound)?.iter().map(|(_, batch)| batch.clone()).collect())
        })
    }

    fn cut_after(&self, index: u64) -> Task<()> {
        self.later(move |disk| {
            assert!(index >= disk.released, "a released batch was cut");
            disk.cut_batches += disk.last() - index;
            disk.tail.truncate((index - disk.checkpoint.index) as usize);
            (disk.synced, disk.cuts) = (index, disk.cuts + 1);
            Ok(())
        })
    }

    fn release(&self, index: u64) {
        let _ = self.now(|disk| {
            disk.released = index;
            if disk.rng.u8(..4) == 0 {
                let count = index.min(disk.synced) - disk.checkpoint.index;
                disk.tail.drain(..count as usize).for_each(|batch| disk.checkpoint.apply(&batch));
                disk.checkpoint.messages.retain(|_| !disk.witness);
            }
        });
    }

    fn next_id(&self) -> u64 {
        1
    }

    fn pressure(&self) -> Pressure {
        Pressure::default()
    }

    fn failure(&self) -> Option<String> {
        self.now(|_| ()).err().map(|error| error.to_string())
    }

    fn is_stalled(&self) -> bool {
        self.disk.lock().hang.is_some_and(|(from, until)| (from + STALL_AFTER..until).contains(&Instant::now()))
    }

    fn export(&self, last: u64, chunks: mpsc::Sender<Chunk>) -> Task<()> {
        let copy = self.later(move |disk| {
            assert!(!disk.witness, "a witness has nothing to copy");
            let held = (disk.released..=disk.last()).contains(&last);
            held.then(|| encode(&disk.through(last))).ok_or(io::ErrorKind::NotFound.into())
        });
        Box::pin(async move {
            let copy = copy.await?;
            for chunk in copy.chunks(1000) {
                let chunk = Chunk { bytes: chunk.to_vec(), total: copy.len() as u64 };
                chunks.send(chunk).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
            }
            Ok(())
        })
    }

    fn stage(&self, last: u64, mut chunks: mpsc::Receiver<Chunk>) -> Task<()> {
        let handle = self.clone();
        Box::pin(async move {
            let mut bytes = Vec::new();
            while let Some(chunk) = chunks.recv().await {
                bytes.extend(chunk.bytes);
            }
            let copy: Applied = decode(&bytes)?;
            assert_eq!(copy.index, last);
            handle.set(|disk| disk.staged = Some(copy)).await
        })
    }

    fn stage_bare(&self, term: u64, index: u64, notes: Notes) -> Task<()> {
        self.set(move |disk| disk.staged = Some(Applied { term, index, notes, messages: Vec::new() }))
    }

    fn install(&self) -> Task<()> {
        self.later(|disk| {
            (disk.checkpoint, disk.tail) = (disk.staged.take().expect("a copy is staged"), Vec::new());
            (disk.synced, disk.released) = (disk.checkpoint.index, disk.checkpoint.index);
            (disk.installs, disk.cuts) = (disk.installs + 1, disk.cuts + 1);
            Ok(())
        })
    }

    fn discard_staged(&self) -> Task<()> {
        self.set(|disk| disk.staged = None)
    }
}
