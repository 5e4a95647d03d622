//! The running store.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use roaring::RoaringTreemap;

use crate::backup::BackupReport;
use crate::changes::Changes;
use crate::commit::Committer;
use crate::compactor::Compactor;
use crate::disk::Disk;
use crate::error::{Error, Failed};
use crate::findings::{DamageCounts, DamagedFile};
use crate::options::Options;
use crate::pending::{Appended, Stop};
use crate::read::Neighbours;
use crate::recover::{self, Parts};
use crate::shared::Shared;
use crate::stall::{Stall, StallWatch};
use crate::state::Recovered;
use crate::stats::{Pressure, Stats};

/// A journal in one directory, with the two threads that write it.
///
/// Dropping it syncs what was appended, but only [`Self::close`] marks it clean.
pub struct Store {
    pub(crate) shared: Arc<Shared>,
    workers: Mutex<Option<Workers>>,
}

/// A store's checks of its own files, and what they have found.
pub struct Checks<'a>(&'a Shared);

enum Workers {
    Threads(JoinHandle<Committer>, JoinHandle<Compactor>),
    #[cfg(feature = "simulation")]
    Tasks,
}

impl Store {
    /// Opens the store in `dir`, making both if need be. A store that is refused is left as it was.
    pub fn open(dir: impl AsRef<Path>, options: Options) -> Result<(Self, Recovered), Error> {
        Self::open_watched(dir, options, StallWatch::default())
    }

    /// As [`Self::open`]. Its calls on the disk go to `watch`, which may time other work too.
    pub fn open_watched(
        dir: impl AsRef<Path>,
        options: Options,
        watch: StallWatch,
    ) -> Result<(Self, Recovered), Error> {
        Self::open_on(options.file_system.lock(dir.as_ref(), watch)?, options)
    }

    /// If the disk is full, frees what the store in `dir` can spare, so that a start can write its small files.
    /// That is all of a `scratch` store. A directory that is missing, or holds a damaged store, is left alone.
    pub fn make_room(dir: impl AsRef<Path>, options: &Options) -> Result<(), Error> {
        if options.file_system.exists(dir.as_ref()) {
            recover::make_room(options.file_system.lock(dir.as_ref(), StallWatch::default())?, options)
        } else {
            Ok(())
        }
    }

    pub(crate) fn open_on(disk: Arc<dyn Disk>, options: Options) -> Result<(Self, Recovered), Error> {
        let (parts, recovered) = recover::open(disk, options)?;
        Ok((Self::start(parts)?, recovered))
    }

    pub(crate) fn start(parts: Parts) -> Result<Self, Error> {
        #[cfg(feature = "simulation")]
        if crate::fake::workers::is_wanted(&parts.shared) {
            return Ok(Self { shared: crate::fake::workers::start(parts), workers: Some(Workers::Tasks).into() });
        }
        let Parts { shared, committer, compactor } = parts;
        let committer = spawn("store-commit", &shared, committer, Committer::run)?;
        let compactor =
            spawn("store-compact", &shared, compactor, Compactor::run).inspect_err(|error| shared.fail(error))?;
        Ok(Self { shared, workers: Some(Workers::Threads(committer, compactor)).into() })
    }

    /// Queues `changes` as one atomic step, and clears them. It never waits for the disk.
    ///
    /// Empty changes get the newest ticket, which covers all that was appended so far.
    pub fn append(&self, changes: &mut Changes) -> Appended {
        self.shared.append(changes)
    }

    /// Tells whether the append with this ticket, and all before it, would survive a power cut.
    ///
    /// Removes, marks and counts alone are synced within about 100 ms, or at once if their ticket is polled.
    #[inline]
    pub fn poll_synced(&self, ticket: u64, waker: &Waker) -> Poll<Result<(), Failed>> {
        self.shared.poll_synced(ticket, waker)
    }

    /// The blocking form of [`Self::poll_synced`].
    pub fn wait_synced(&self, ticket: u64) -> Result<(), Failed> {
        self.shared.wait_synced(ticket)
    }

    /// Calls `visit` once with each of `ids` and its payload, in any order. It blocks, also to wait for the
    /// commit thread if an id is not yet written.
    ///
    /// A removed message is skipped once its space is reclaimed, and may be visited until then.
    pub fn read(&self, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
        self.shared.read(ids, Neighbours::Unwanted, visit)
    }

    /// The same for the next messages of a queue. What lies between them is cached for other queues.
    pub fn read_page(&self, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
        self.shared.read(ids, Neighbours::Wanted, visit)
    }

    /// The newest version of the format that it may hold just now.
    pub fn accepted_format(&self) -> u32 {
        self.shared.formats.accepted()
    }

    pub fn checks(&self) -> Checks<'_> {
        Checks(&self.shared)
    }

    /// Takes no lock.
    pub fn pressure(&self) -> Pressure {
        self.shared.pressure()
    }

    /// What hangs, if the disk does.
    pub fn stall(&self) -> Option<Stall> {
        self.shared.disk.stall()
    }

    pub fn stats(&self) -> Stats {
        let failure = self.shared.failure().map(|failed| failed.0.to_string());
        Stats { failure, ..self.shared.stats.lock().clone() }
    }

    /// Writes a copy that holds all that was appended before the call, for [`restore`](crate::restore).
    /// `progress` gets the bytes done and their total. No segment that the copy needs is freed until it ends.
    pub fn backup(&self, out: &mut dyn Write, mut progress: impl FnMut(u64, u64)) -> Result<BackupReport, Error> {
        self.wait_synced(self.append(&mut Changes::default()).ticket)?;
        self.shared.noting_damage(self.shared.backup(None, out, &mut progress))
    }

    /// Syncs everything, marks the store clean, writes a checkpoint and lets go of the directory.
    /// The tickets of later appends fail. A second call does nothing.
    pub fn close(&self) -> Result<(), Error> {
        self.stop(Stop::Close)
    }

    pub(crate) fn stop(&self, how: Stop) -> Result<(), Error> {
        let shared = &self.shared;
        let mut workers = self.workers.lock();
        if let Some(workers) = workers.take() {
            shared.request_stop(how);
            *shared.compactor_stop.lock() = true;
            shared.wake_compactor.notify_one();
            let compactor = match workers {
                Workers::Threads(committer, compactor) => committer.join().and(compactor.join()).ok(),
                #[cfg(feature = "simulation")]
                Workers::Tasks => crate::fake::workers::stop(shared),
            };
            if let Some(mut compactor) = compactor
                && how != Stop::Abandon
                && shared.failure().is_none()
                && let Err(error) = compactor.finish()
            {
                shared.fail(&error);
            }
            shared.mark_closed();
            shared.disk.unlock();
        }
        shared.failure().map_or(Ok(()), |failed| Err(failed.clone().into()))
    }
}

impl Checks<'_> {
    /// Has every file checked at once. Returns the number of that pass, for [`Stats::scrub`].
    pub fn scrub(&self) -> u64 {
        let scrub = &mut self.0.stats.lock().scrub;
        scrub.wanted = scrub.begun + 1;
        self.0.wake_compactor.notify_one();
        scrub.wanted
    }

    pub fn damaged_files(&self) -> Vec<DamagedFile> {
        self.0.findings.lock().damaged.values().cloned().collect()
    }

    pub fn counts(&self) -> DamageCounts {
        self.0.options.damage_log.counts()
    }

    pub fn is_damaged(&self) -> bool {
        !self.0.findings.lock().damaged.is_empty()
    }

    /// Lets reads and compaction pass over missing messages. Their removal from every lane must be safe by now.
    pub fn give_up(&self, ids: &RoaringTreemap) {
        let findings = &mut *self.0.findings.lock();
        findings.given_up |= ids;
        for file in findings.damaged.values_mut().filter(|file| !file.missing.is_disjoint(ids)) {
            file.missing -= ids;
            file.losses.clear();
        }
        self.0.wake_compactor.notify_one();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // A failure was logged when it happened.
        let _ = self.stop(Stop::Abandon);
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Store").field(&self.shared.disk.root()).finish()
    }
}

/// Runs `worker` on a thread of its own. However it goes wrong, the store fails and nobody waits for ever.
fn spawn<W: Send + 'static>(
    name: &'static str,
    shared: &Arc<Shared>,
    mut worker: W,
    run: fn(&mut W) -> Result<(), Error>,
) -> Result<JoinHandle<W>, Error> {
    let (path, shared) = (shared.disk.root().to_owned(), shared.clone());
    let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
        match catch_unwind(AssertUnwindSafe(|| run(&mut worker))) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => shared.fail(&error),
            Err(_) => shared.fail(&format_args!("the thread {name} panicked")),
        }
        worker
    });
    thread.map_err(|cause| Error::Io { action: "start a thread for", path, cause })
}
