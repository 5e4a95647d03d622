//! What callers, the commit thread and the compactor have in common.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Poll, Waker};
use std::time::Duration;

#[cfg(not(feature = "simulation"))]
use parking_lot::Condvar;
use parking_lot::{Mutex, RwLock};

use crate::changes::Changes;
use crate::disk::{Disk, File, Reserve, Space};
use crate::error::{Damage, Error, Failed};
#[cfg(feature = "simulation")]
use crate::fake::workers::{self, Condvar};
use crate::findings::Findings;
use crate::formats::Formats;
use crate::header::Name;
use crate::options::Options;
use crate::pending::{Appended, LargeBatch, Pending, Stop};
use crate::read_cache::ReadCache;
use crate::segment::{Position, Segment};
use crate::stats::{Pressure, Stats};
use crate::tail::Tail;
use crate::waiters::{Waiters, block_on};

pub(crate) struct Shared {
    pub disk: Arc<dyn Disk>,
    pub reserve: Arc<Reserve>,
    pub space: Space,
    pub options: Options,
    pub pending: Mutex<Pending>,
    pub wake_committer: Condvar,
    /// Set to end the compactor.
    pub compactor_stop: Mutex<bool>,
    pub wake_compactor: Condvar,
    /// Every segment, by first id.
    pub catalog: RwLock<Vec<Arc<Segment>>>,
    /// Held while the checkpoint on disk and the catalog disagree.
    pub checkpointing: Mutex<()>,
    /// Freed journal segments. Overwriting one syncs faster than growing a new file.
    pub spares: Mutex<Vec<Arc<Segment>>>,
    /// The journal is synced up to here.
    pub durable: Mutex<Position>,
    /// Empty unless this is a replica. Taken before `durable` and `catalog`.
    pub tail: Mutex<Tail>,
    /// Shared by readers of a replica's files, so that a cut cannot put other bytes under them.
    pub cutting: RwLock<()>,
    pub cache: Mutex<ReadCache>,
    /// Taken before `catalog` and `pending`.
    pub findings: Mutex<Findings>,
    /// Set if that is what the store has failed of.
    pub log_damage: OnceLock<Damage>,
    pub formats: Formats,
    pub unwritten_bytes: AtomicU64,
    pub stats: Mutex<Stats>,
    #[cfg(feature = "simulation")]
    pub workers: workers::Workers,
    /// Messages below this id can be read from their files.
    written_id: Mutex<u64>,
    wake_readers: Condvar,
    waiters: Waiters,
    failure: OnceLock<Failed>,
    closed: OnceLock<Failed>,
}

impl Shared {
    pub fn new(
        reserve: Arc<Reserve>,
        space: Space,
        options: Options,
        catalog: Vec<Arc<Segment>>,
        end: Position,
        next_id: u64,
    ) -> Self {
        let mut pending = Pending::default();
        pending.next_id = next_id;
        Self {
            disk: reserve.backing(),
            formats: Formats::new(&options, &catalog),
            reserve,
            space,
            options,
            pending: Mutex::new(pending),
            wake_committer: Condvar::default(),
            compactor_stop: Mutex::new(false),
            wake_compactor: Condvar::default(),
            catalog: RwLock::new(catalog),
            checkpointing: Mutex::new(()),
            spares: Mutex::default(),
            durable: Mutex::new(end),
            tail: Mutex::default(),
            cutting: RwLock::default(),
            cache: Mutex::default(),
            findings: Mutex::default(),
            log_damage: OnceLock::new(),
            unwritten_bytes: AtomicU64::new(0),
            stats: Mutex::default(),
            #[cfg(feature = "simulation")]
            workers: Mutex::default(),
            written_id: Mutex::new(next_id),
            wake_readers: Condvar::default(),
            waiters: Waiters::default(),
            failure: OnceLock::new(),
            closed: OnceLock::new(),
        }
    }

    pub fn append(&self, changes: &mut Changes) -> Appended {
        let large = LargeBatch::of_changes(changes);
        let mut pending = self.pending.lock();
        let appended = pending.number(changes);
        // A stopped store still hands out tickets, which fail when they are polled.
        if !changes.is_empty() && pending.stop.is_none() && self.failure.get().is_none() {
            self.unwritten_bytes.fetch_add(pending.push(changes, large, appended), Relaxed);
            drop(pending);
            self.wake_committer.notify_one();
        }
        changes.clear();
        appended
    }

    #[inline]
    pub fn poll_synced(&self, ticket: u64, waker: &Waker) -> Poll<Result<(), Failed>> {
        if self.waiters.has_reached(ticket) {
            return Poll::Ready(Ok(()));
        }
        self.register(ticket, waker)
    }

    pub fn wait_synced(&self, ticket: u64) -> Result<(), Failed> {
        #[cfg(feature = "simulation")]
        if self.poll_synced(ticket, Waker::noop()).is_pending() {
            workers::commit(self);
        }
        block_on(|waker| self.poll_synced(ticket, waker))
    }

    fn register(&self, ticket: u64, waker: &Waker) -> Poll<Result<(), Failed>> {
        if let ready @ Poll::Ready(_) = self.waiters.poll(ticket, waker, || self.check_running()) {
            return ready;
        }
        let mut pending = self.pending.lock();
        let wanted = ticket.min(pending.ticket);
        if pending.wanted_ticket < wanted {
            pending.wanted_ticket = wanted;
            self.wake_committer.notify_one();
        }
        Poll::Pending
    }

    /// Confirms everything up to `ticket`, unless the store has failed meanwhile.
    pub fn publish_synced(&self, ticket: u64, position: Position) {
        self.waiters.advance(ticket, || {
            let running = self.failure.get().is_none();
            if running {
                *self.durable.lock() = position;
            }
            running
        });
    }

    pub fn publish_written(&self, next_id: u64) {
        *self.written_id.lock() = next_id;
        self.wake_readers.notify_all();
    }

    /// Waits until the message `id`, if it was appended, is in its file.
    pub fn wait_written(&self, id: u64) -> Result<(), Failed> {
        if id < *self.written_id.lock() {
            return Ok(());
        }
        #[cfg(feature = "simulation")]
        workers::commit(self);
        let id = id.min(self.pending.lock().next_id - 1);
        let mut written = self.written_id.lock();
        while id >= *written {
            self.check_running()?;
            self.wake_readers.wait(&mut written);
        }
        Ok(())
    }

    /// Whether the message `id` is in its file, after waiting a while for that.
    pub fn is_written_within(&self, id: u64, patience: Duration) -> Result<bool, Failed> {
        #[cfg(feature = "simulation")]
        if id >= *self.written_id.lock() && workers::commit(self) && id >= *self.written_id.lock() {
            return Err(Failed("a simulated read cannot wait for Raft".into()));
        }
        let mut written = self.written_id.lock();
        if id >= *written {
            self.check_running()?;
            self.wake_readers.wait_for(&mut written, patience);
        }
        Ok(id < *written)
    }

    /// Where the synced journal ends, but before any batch of a replica after `last`.
    pub fn synced_end(&self, tail: &Tail, last: u64) -> Position {
        let durable = *self.durable.lock();
        tail.after(last).map_or(durable, |(next, _)| next.min(durable))
    }

    /// Stops the store for good. The first cause is kept.
    pub fn fail(&self, cause: &dyn std::fmt::Display) {
        if self.failure.set(Failed(cause.to_string().into())).is_ok() {
            tracing::error!("the store has failed, and confirms nothing more: {cause}");
        }
        self.wake_everyone();
    }

    /// For damage to changes that have yet to be applied. Only a store that is closed can be given those again.
    pub fn fail_with(&self, damage: &Damage) {
        self.log_damage.get_or_init(|| damage.clone());
        self.fail(damage);
    }

    /// Has the compactor examine the file.
    pub fn suspect(&self, damage: &Damage) {
        let mut findings = self.findings.lock();
        match damage.path.file_name().and_then(|name| Name::parse(name.to_str()?)) {
            Some(name) => _ = findings.suspects.insert(name),
            None => findings.suspects_checkpoint = true,
        }
    }

    /// Passes an outcome on, and any damage in it to the compactor.
    pub fn noting_damage<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        if let Err(Error::Damaged(damage)) = &outcome {
            self.suspect(damage);
        }
        outcome
    }

    /// Has the open segment sealed.
    pub fn request_roll(&self) {
        self.pending.lock().roll = true;
        self.wake_committer.notify_one();
    }

    pub fn request_stop(&self, how: Stop) {
        let mut pending = self.pending.lock();
        pending.stop = Some((how, pending.ticket));
        self.wake_committer.notify_one();
    }

    pub fn mark_closed(&self) {
        self.closed.get_or_init(|| Failed("it was closed".into()));
        self.wake_everyone();
    }

    pub fn failure(&self) -> Option<&Failed> {
        self.failure.get()
    }

    pub fn check_running(&self) -> Result<(), Failed> {
        self.failure.get().or(self.closed.get()).map_or(Ok(()), |failed| Err(failed.clone()))
    }

    fn wake_everyone(&self) {
        self.waiters.wake_all();
        // Passing through a lock makes sure that its holder either has seen the news or is waiting by now.
        drop(self.written_id.lock());
        self.wake_readers.notify_all();
        drop(self.pending.lock());
        self.wake_committer.notify_one();
    }

    pub fn pressure(&self) -> Pressure {
        let (unwritten_bytes, failed) = (self.unwritten_bytes.load(Relaxed), self.failure.get().is_some());
        Pressure { unwritten_bytes, failed, ..self.space.pressure().after(unwritten_bytes) }
    }

    /// Returns the free bytes.
    pub fn check_free_space(&self) -> Result<u64, Error> {
        let free_bytes = self.disk.free_bytes()?;
        let mut stats = self.stats.lock();
        stats.free_bytes = free_bytes;
        let news = self.space.update(free_bytes);
        drop(stats);
        let directory = self.disk.root().display();
        match news {
            Some(true) => tracing::warn!(%directory, free_bytes, "the disk is nearly full"),
            Some(false) => tracing::info!(%directory, free_bytes, "the disk has room again"),
            None => {}
        }
        Ok(free_bytes)
    }

    /// Syncs a file, unless nothing in this store is meant to last.
    pub fn sync_file(&self, file: &dyn File) -> Result<(), Error> {
        if self.options.scratch { Ok(()) } else { file.sync() }
    }

    pub fn sync_names(&self) -> Result<(), Error> {
        if self.options.scratch { Ok(()) } else { self.disk.sync_names() }
    }
}
