//! A store whose journal is the log of a cluster: batches come with a term, and are applied only once released.

use std::io::Write;
use std::path::Path;
use std::task::{Poll, Waker};
use std::time::Duration;

use roaring::RoaringTreemap;

use crate::batch::{Batch, Notes};
use crate::checkpoint::StateMachine;
use crate::disk::Disk;
use crate::donor::each_donated;
use crate::error::{Damage, Error, Failed};
use crate::frame::FrameKind;
use crate::keep::Keep;
use crate::options::Options;
use crate::pending::{LargeBatch, Stop};
use crate::proposals::Proposals;
use crate::read::Neighbours;
use crate::recover;
use crate::shared::Shared;
use crate::stall::{Stall, StallWatch};
use crate::state::{Recovered, State, ids_in};
use crate::stats::{Pressure, Stats};
use crate::store::{Checks, Store};
use crate::tail::{self, Outline};

/// How soon a read that waits for a proposal notices that it will never be written.
const READ_PATIENCE: Duration = Duration::from_millis(20);
/// The bytes of donated messages that may wait in memory for the compactor.
const MOST_COPIES: usize = 32 << 20;

/// Each batch has the index after the one before. Calls that change the log must not overlap.
#[derive(Debug)]
pub struct Replica {
    store: Store,
}

impl Replica {
    /// Opens the store in `dir`, making both if need be. It may have been a single broker's.
    pub fn open(dir: impl AsRef<Path>, options: Options, keep: Keep) -> Result<(Self, Outline), Error> {
        let disk = options.file_system.lock(dir.as_ref(), StallWatch::default())?;
        let (parts, outline) = recover::open_replica(disk, options, keep)?;
        Ok((Self { store: Store::start(parts)? }, outline))
    }

    /// Makes a store on the empty `disk` that holds only `notes`, as of the given batch.
    pub fn create_bare(disk: &dyn Disk, term: u64, index: u64, notes: Notes) -> Result<(), Error> {
        disk.require_empty()?;
        let state = State { term, index, clean: false, definitions: notes, ..State::default() };
        recover::create(disk, &StateMachine { state, ..StateMachine::default() }, &[])
    }

    /// Queues the next batch, and asks for a sync. It never waits for the disk.
    pub fn append(&self, term: u64, batch: &Batch) {
        self.shared().append_batch(term, batch);
    }

    /// The ticket that covers all that has been appended.
    pub fn ticket(&self) -> u64 {
        self.shared().pending.lock().ticket
    }

    pub fn poll_synced(&self, ticket: u64, waker: &Waker) -> Poll<Result<(), Failed>> {
        self.store.poll_synced(ticket, waker)
    }

    /// The id that follows every message in the log.
    pub fn next_id(&self) -> u64 {
        self.shared().pending.lock().next_id
    }

    /// The batches from `first` to `last`, none of them released. It blocks.
    pub fn batches(&self, first: u64, last: u64) -> Result<Vec<Batch>, Error> {
        self.sync()?;
        let _uncut = self.shared().cutting.read();
        let batches = self.shared().batches(first, last);
        if let Err(Error::Damaged(damage)) = &batches {
            self.shared().fail_with(damage);
        }
        batches
    }

    /// Removes the batches after `index`, none of them released. It blocks until that would survive a power cut.
    pub fn cut_after(&self, index: u64) -> Result<(), Error> {
        self.sync()?;
        let _alone = self.shared().cutting.write();
        let ticket = self.shared().request_cut(index);
        Ok(self.store.wait_synced(ticket)?)
    }

    /// Lets the compactor apply the batches up to `index`, and free their space.
    pub fn release(&self, index: u64) {
        self.shared().tail.lock().release(index);
    }

    /// What the whole log adds up to, for a broker to start from. It blocks.
    pub fn recover(&self) -> Result<Recovered, Error> {
        self.sync()?;
        let _uncut = self.shared().cutting.read();
        self.shared().noting_damage(self.shared().replay())
    }

    /// As [`Store::read`], for the broker that makes `proposals`. It fails once they have ended.
    pub fn read(&self, proposals: &Proposals, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
        self.read_for(proposals, ids, Neighbours::Unwanted, visit)
    }

    /// As [`Store::read_page`].
    pub fn read_page(
        &self,
        proposals: &Proposals,
        ids: &[u64],
        visit: &mut dyn FnMut(u64, &[u8]),
    ) -> Result<(), Error> {
        self.read_for(proposals, ids, Neighbours::Wanted, visit)
    }

    fn read_for(
        &self,
        proposals: &Proposals,
        ids: &[u64],
        neighbours: Neighbours,
        visit: &mut dyn FnMut(u64, &[u8]),
    ) -> Result<(), Error> {
        let highest = ids.iter().copied().max().unwrap_or(0);
        while !self.shared().is_written_within(highest, READ_PATIENCE)? {
            proposals.check_running()?;
        }
        let _uncut = self.shared().cutting.read();
        proposals.check_running()?;
        self.shared().read(ids, neighbours, visit)
    }

    /// As [`Store::read`], for a broker that follows. It fails rather than wait for what is still to be written.
    pub fn read_written(&self, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
        let _uncut = self.shared().cutting.read();
        if !self.shared().is_written_within(ids.iter().copied().max().unwrap_or(0), std::time::Duration::ZERO)? {
            return Err(Failed("the messages have not been written yet".into()).into());
        }
        self.store.read(ids, visit)
    }

    /// As [`Store::backup`], but with no batch after `last`, if that is given.
    pub fn backup(
        &self,
        last: Option<u64>,
        out: &mut dyn Write,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<crate::BackupReport, Error> {
        self.sync()?;
        self.shared().noting_damage(self.shared().backup(last, out, &mut progress))
    }

    /// For its checks, and for what they have found.
    pub fn checks(&self) -> Checks<'_> {
        self.store.checks()
    }

    /// The damage that it has failed of, if any. It can be opened again once its [`Gap`](crate::Gap)s are filled.
    pub fn log_damage(&self) -> Option<Damage> {
        self.shared().log_damage.get().cloned()
    }

    /// Takes what another member has given for [`Wanted::Messages`](crate::Wanted).
    pub fn take_donation(&self, donation: &[u8]) -> Result<(), &'static str> {
        let findings = &mut *self.shared().findings.lock();
        each_donated(donation, |message| findings.add_copy(message)).map_err(|bad| bad.0)?;
        self.shared().wake_compactor.notify_one();
        Ok(())
    }

    /// Copies wait in memory until their file lacks nothing, and has been written anew.
    pub fn has_room_for_copies(&self) -> bool {
        let findings = self.shared().findings.lock();
        findings.damaged.values().all(|file| !file.missing.is_empty()) || findings.bytes_of_copies() < MOST_COPIES
    }

    /// Another member lacks these, so this one may be the last with a copy, or have none either.
    pub fn check_messages(&self, ids: &RoaringTreemap) {
        let mut from = 0;
        while let Some(id) = ids_in(ids, from..u64::MAX).next() {
            let (segment, next_id) = self.shared().segment_of(id);
            let findings = &mut *self.shared().findings.lock();
            findings.suspects.extend(segment.map(|it| it.name()).filter(|name| !findings.damaged.contains_key(name)));
            from = next_id;
        }
    }

    pub fn accepted_format(&self) -> u32 {
        self.store.accepted_format()
    }

    /// Says which version of the format every other broker accepts. Until then it begins no newer one than it has.
    pub fn allow_format(&self, version: u32) {
        self.shared().formats.set_of_others(version);
    }

    /// On a full disk, frees a few blocks for a small file.
    pub fn make_room(&self) -> Result<(), Error> {
        self.shared().reserve.make_room()
    }

    pub fn pressure(&self) -> Pressure {
        self.store.pressure()
    }

    pub fn stall(&self) -> Option<Stall> {
        self.store.stall()
    }

    pub fn stats(&self) -> Stats {
        self.store.stats()
    }

    /// Syncs everything, writes a checkpoint of what is released, and lets go of the directory.
    pub fn close(&self) -> Result<(), Error> {
        self.store.stop(Stop::Pause)
    }

    fn sync(&self) -> Result<(), Failed> {
        self.store.wait_synced(self.ticket())
    }

    fn shared(&self) -> &Shared {
        &self.store.shared
    }
}

impl Shared {
    pub fn append_batch(&self, term: u64, batch: &Batch) {
        let large = LargeBatch::of_batch(batch);
        let mut pending = self.pending.lock();
        pending.ticket += 1;
        if batch.has_messages() && batch.frames[0].1 < pending.next_id {
            drop(pending);
            return self.fail(&"the leader sent message ids that were used before");
        }
        if pending.stop.is_none() && self.failure().is_none() {
            self.unwritten_bytes
                .fetch_add(pending.push_batch(term, batch, large), std::sync::atomic::Ordering::Relaxed);
            self.wake_committer.notify_one();
        }
    }

    pub fn request_cut(&self, index: u64) -> u64 {
        let mut pending = self.pending.lock();
        pending.ticket += 1;
        (pending.cut, pending.wanted_ticket) = (Some(index), pending.ticket);
        self.wake_committer.notify_one();
        pending.ticket
    }

    pub fn batches(&self, first: u64, last: u64) -> Result<Vec<Batch>, Error> {
        let tail = self.tail.lock();
        let (start, _) = tail.after(first.saturating_sub(1)).ok_or(Error::NotInLog(first))?;
        let end = tail.after(last).map_or_else(|| *self.durable.lock(), |(end, _)| end);
        let catalog = self.catalog.read().clone();
        drop(tail);
        let (disk, mut batches, mut batch) = (&*self.disk, Vec::new(), Batch::default());
        tail::each_frame(disk, &catalog, start, end, |segment, frame| {
            if matches!(frame.header.kind, FrameKind::Part | FrameKind::Last) {
                let added = batch.add_frame(frame.header.first_id, frame.body());
                added.map_err(|bad| segment.damage(disk, frame.offset, bad))?;
            }
            if frame.header.kind == FrameKind::Last {
                batches.push(std::mem::take(&mut batch));
            }
            Ok(())
        })?;
        if batches.len() as u64 == last + 1 - first { Ok(batches) } else { Err(Error::NotInLog(last)) }
    }

    /// Works from the checkpoint, as a start does, so it need not wait for the compactor.
    pub fn replay(&self) -> Result<Recovered, Error> {
        let snapshot = self.snapshot(None)?;
        let mut machine = snapshot.machine;
        machine.follow(&*self.disk, &snapshot.catalog, snapshot.end)?;
        Ok(machine.state.recovered())
    }
}
