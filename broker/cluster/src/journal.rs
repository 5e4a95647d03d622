//! A member's journal: a [`Replica`], its vote and its watermarks, and the moves that put a copy in its place.

use std::future::poll_fn;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use pillarbox_store::disk::{Access, Disk, File, FileSystem};
use pillarbox_store::{
    Batch, Damage, DamageLog, Error, Gap, Keep, Notes, Options, Outline, Pressure, Replica, Stall, StallWatch, Wanted,
};
use tokio::sync::mpsc;
use tokio::sync::mpsc::error::TrySendError;

use crate::metadata::MemberList;
use crate::runtime::{self, Task};
use crate::set_aside::{self, SetAside};

/// Inside the journal's directory, so that whatever wipes or replaces the log takes it along.
const VOTE_FILE: &str = "standing";
const MARKS_FILE: &str = "marks";
/// Watermarks are padded to this, so that each write covers the last.
const MARKS_LEN: usize = 1024;
const STAGED: &str = "incoming";
const REPLACED: &str = "replaced";
/// A journal that could not be mended, until the member has caught up without it.
const DAMAGED: &str = "damaged";

#[derive(Clone)]
pub struct DiskJournal(Arc<Files>);

/// Part of a whole copy of a journal.
pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    /// The size of all chunks together.
    pub total: u64,
}

/// What a journal held when it was opened.
pub(crate) struct Opened {
    pub outline: Outline,
    pub vote_state: Option<Vec<u8>>,
    pub marks: Vec<u8>,
}

struct Files {
    dir: PathBuf,
    options: Options,
    keep: Keep,
    replica: Mutex<Option<Arc<Replica>>>,
    /// Held while directories move or the vote is written.
    moving: Mutex<()>,
    /// Absent while the journal is closed, or the disk had no room for it.
    marks: Mutex<Option<Arc<dyn File>>>,
    set_aside: Mutex<Vec<SetAside>>,
    /// What keeps it from opening.
    log_damage: Mutex<Option<Damage>>,
    /// For the member's files that are not the replica's.
    watch: StallWatch,
}

impl DiskJournal {
    /// Touches nothing yet.
    pub fn new(dir: PathBuf, options: Options, keep: Keep) -> Self {
        let (replica, moving, marks, set_aside, log_damage, watch) = Default::default();
        Self(Arc::new(Files { dir, options, keep, replica, moving, marks, set_aside, log_damage, watch }))
    }

    /// The log that is open. Installing a copy closes it, and opens another.
    pub fn replica(&self) -> io::Result<Arc<Replica>> {
        self.0.replica()
    }

    /// Work that this times counts as the journal's: while it hangs, the member gives up the lead and seeks none.
    pub fn watch(&self) -> StallWatch {
        self.0.watch.clone()
    }

    /// What hangs, if the disk does.
    pub fn stall(&self) -> Option<Stall> {
        self.replica().ok().and_then(|replica| replica.stall()).or_else(|| self.0.watch.stall())
    }

    pub fn pressure(&self) -> Pressure {
        self.replica().map(|replica| replica.pressure()).unwrap_or_default()
    }

    /// Whether, with so much `freed`, it is as far from its alarm as that is from a full disk. Disks that fill together
    /// differ by less.
    pub(crate) fn has_ample_room(&self, freed: u64) -> bool {
        self.pressure().free_bytes.saturating_add(freed) / 2 >= self.0.options.min_free_bytes
    }

    /// Whether the journal has been a member's.
    pub fn is_in_cluster(&self) -> bool {
        let has_vote = |dir: &Path| self.0.small_files(dir).and_then(|it| it.open(VOTE_FILE, Access::Read)).is_ok();
        has_vote(&self.0.dir) || has_vote(&self.0.beside(REPLACED))
    }

    /// Makes it a single broker's journal, unless its cluster has other members. Gives their names in that case.
    pub fn leave_cluster(&self) -> io::Result<Result<(), Vec<String>>> {
        let Opened { outline, .. } = self.0.open()?;
        self.0.close()?;
        let names = Vec::from_iter(MemberList::last_of(&outline)?.unwrap_or_default().specs.into_keys());
        if names.len() > 1 {
            return Ok(Err(names));
        }
        let dir = self.0.small_files(&self.0.dir)?;
        dir.remove(VOTE_FILE)?;
        // Nothing reads it from now on, and a member that is founded here starts it anew.
        let _ = dir.remove(MARKS_FILE);
        Ok(dir.sync_names().map(Ok)?)
    }

    /// Leaves no log, vote or watermarks. The old ones are kept for an operator, who is called if there is a `reason`.
    pub fn move_aside(&self, reason: Option<&str>) -> io::Result<()> {
        self.0.move_aside(reason)
    }

    /// The journals that this member had to set aside, and that are still there. Oldest first.
    pub fn journals_set_aside(&self) -> Vec<SetAside> {
        let mut journals = self.0.set_aside.lock();
        journals.retain(SetAside::exists);
        journals.clone()
    }

    /// The damage that has closed the journal, or is about to.
    pub fn log_damage(&self) -> Option<Damage> {
        self.replica().map_or_else(|_| self.0.log_damage.lock().clone(), |replica| replica.log_damage())
    }

    pub fn damage_log(&self) -> &DamageLog {
        &self.0.options.damage_log
    }

    pub(crate) fn is_damaged(&self) -> bool {
        self.replica().is_ok_and(|replica| replica.checks().is_damaged())
    }

    pub(crate) fn accepted_format(&self) -> u32 {
        self.replica().map_or(1, |replica| replica.accepted_format())
    }

    pub(crate) fn allow_format(&self, version: u32) {
        self.replica().iter().for_each(|replica| replica.allow_format(version));
    }

    /// Of a journal that is closed.
    pub(crate) fn gaps(&self) -> Task<Vec<Gap>> {
        self.run(|files| Ok(Gap::find_all(&*files.small_files(&files.dir)?)?))
    }

    pub(crate) fn fill(&self, gap: Gap, donation: Vec<u8>) -> Task<bool> {
        self.run(move |files| Ok(gap.fill(&*files.small_files(&files.dir)?, &donation)?))
    }

    /// The journal is committed up to the index `known`, or as far as its watermarks say.
    pub(crate) fn donate(&self, wanted: Wanted, known: u64, committed: fn(&[u8]) -> u64) -> Task<Vec<u8>> {
        self.run(move |files| {
            for (dir, known) in [(files.dir.clone(), known), (files.beside(DAMAGED), 0)] {
                let Ok(dir) = files.small_files(&dir) else { continue };
                let donation =
                    wanted.donate(&*dir, known.max(committed(&dir.read_whole(MARKS_FILE).unwrap_or_default())))?;
                if !donation.is_empty() {
                    return Ok(donation);
                }
            }
            Ok(Vec::new())
        })
    }

    /// Leaves no log, vote or watermarks.
    pub(crate) fn move_damaged(&self) -> Task<()> {
        self.run(|files| {
            let _moving = files.moving.lock();
            files.file_system().remove_dir(&files.beside(DAMAGED))?;
            Ok(files.file_system().rename_dir(&files.dir, &files.beside(DAMAGED))?)
        })
    }

    pub(crate) fn discard_damaged(&self) -> Task<()> {
        self.run(|files| Ok(files.file_system().remove_dir(&files.beside(DAMAGED))?))
    }

    pub(crate) fn read_vote_state(&self) -> Task<Vec<u8>> {
        self.run(|files| Ok(files.small_files(&files.dir)?.read_whole(VOTE_FILE)?))
    }

    /// Opens the log, after closing it if it was open.
    pub(crate) fn open(&self) -> Task<Opened> {
        self.run(Files::open)
    }

    pub(crate) fn close(&self) -> Task<()> {
        self.run(Files::close)
    }

    /// Done once it would survive a power cut.
    pub(crate) fn save_vote_state(&self, bytes: Vec<u8>) -> Task<()> {
        self.run(move |files| {
            let _moving = files.moving.lock();
            // A member on a full disk must still be able to vote.
            files.replica().iter().try_for_each(|replica| replica.make_room())?;
            Ok(files.small_files(&files.dir)?.replace(VOTE_FILE, &bytes)?)
        })
    }

    /// Waits for no sync. A power cut before [`Self::sync_marks`] may leave older watermarks, or garbled ones.
    pub(crate) fn write_marks(&self, mut bytes: Vec<u8>, then: impl FnOnce() + Send + 'static) -> Task<()> {
        bytes.resize(MARKS_LEN, b' ');
        let file = self.0.marks.lock().clone();
        Box::pin(runtime::off_thread(move || {
            // A disk that is full or failing stops the journal too, which says so.
            file.inspect(|file| _ = file.write_at(&bytes, 0));
            then();
        }))
    }

    pub(crate) fn sync_marks(&self) -> Task<()> {
        let file = self.0.marks.lock().clone();
        self.run(move |_| Ok(file.map_or(Ok(()), |file| file.sync())?))
    }

    pub(crate) fn set_aside(&self, reason: Option<String>) -> Task<()> {
        self.run(move |files| files.move_aside(reason.as_deref()))
    }

    pub(crate) fn has_set_aside(&self) -> bool {
        !self.journals_set_aside().is_empty()
    }

    pub(crate) fn append(&self, term: u64, batch: &Batch) {
        // On a closed journal, the sync that follows fails.
        self.replica().iter().for_each(|replica| replica.append(term, batch));
    }

    /// Done once all that was appended before this call would survive a power cut.
    pub(crate) fn synced(&self) -> Task<()> {
        let wanted = self.replica().map(|replica| (replica.ticket(), replica));
        Box::pin(async move {
            let (ticket, replica) = wanted?;
            poll_fn(|cx| replica.poll_synced(ticket, cx.waker())).await.map_err(io::Error::other)
        })
    }

    pub(crate) fn batches(&self, first: u64, last: u64) -> Task<Vec<Batch>> {
        self.run(move |files| Ok(files.replica()?.batches(first, last)?))
    }

    pub(crate) fn cut_after(&self, index: u64) -> Task<()> {
        self.run(move |files| Ok(files.replica()?.cut_after(index)?))
    }

    pub(crate) fn release(&self, index: u64) {
        self.replica().iter().for_each(|replica| replica.release(index));
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.replica().map_or(0, |replica| replica.next_id())
    }

    pub(crate) fn failure(&self) -> Option<String> {
        self.replica().ok().filter(|replica| replica.pressure().failed)?.stats().failure
    }

    pub(crate) fn is_stalled(&self) -> bool {
        self.stall().is_some()
    }

    /// Sends a whole copy that ends with the batch `last`.
    pub(crate) fn export(&self, last: u64, chunks: mpsc::Sender<Chunk>) -> Task<()> {
        self.run(move |files| {
            let total = AtomicU64::new(0);
            let mut writer = ChunkWriter { chunks, total: &total };
            files.replica()?.backup(Some(last), &mut writer, |_, bytes| total.store(bytes, Relaxed))?;
            Ok(())
        })
    }

    /// Receives and checks a copy that ends with the batch `last`, beside the log.
    pub(crate) async fn stage(&self, last: u64, chunks: mpsc::Receiver<Chunk>) -> io::Result<()> {
        let reader = ChunkReader { chunks: runtime::readable(chunks).await, chunk: io::Cursor::default() };
        self.run(move |files| files.stage(last, reader)).await
    }

    /// Makes a witness's copy beside the log.
    pub(crate) fn stage_bare(&self, term: u64, last: u64, notes: Notes) -> Task<()> {
        self.run(move |files| Ok(Replica::create_bare(&*files.empty_staging()?, term, last, notes)?))
    }

    /// Puts the staged copy in the place of the log, with all of it released.
    pub(crate) fn install(&self) -> Task<()> {
        self.run(Files::install)
    }

    pub(crate) fn discard_staged(&self) -> Task<()> {
        self.run(|files| Ok(files.file_system().remove_dir(&files.beside(STAGED))?))
    }

    fn run<T: Send + 'static>(&self, job: impl FnOnce(&Files) -> io::Result<T> + Send + 'static) -> Task<T> {
        let files = self.0.clone();
        Box::pin(runtime::on_disk(self.watch(), move || job(&files)))
    }
}

impl Files {
    fn file_system(&self) -> &dyn FileSystem {
        &*self.options.file_system
    }

    fn beside(&self, extension: &str) -> PathBuf {
        self.dir.with_added_extension(extension)
    }

    fn small_files(&self, dir: &Path) -> Result<Arc<dyn Disk>, Error> {
        self.file_system().open_dir(dir, self.watch.clone())
    }

    fn replica(&self) -> io::Result<Arc<Replica>> {
        self.replica.lock().clone().ok_or_else(|| io::Error::other("the journal is closed"))
    }

    fn open(&self) -> io::Result<Opened> {
        let (_moving, file_system) = (self.moving.lock(), self.file_system());
        self.close()?;
        if file_system.is_link(&self.dir) {
            let cause = "is a link, but a member must be able to replace it: link the whole data directory instead";
            return Err(io::Error::other(format!("{} {cause}", self.dir.display())));
        }
        // A crash came between the two moves of an install.
        if !file_system.exists(&self.dir) && file_system.exists(&self.beside(REPLACED)) {
            file_system.rename_dir(&self.beside(REPLACED), &self.dir)?;
        }
        let (outline, dir) = (self.open_replica()?, self.small_files(&self.dir)?);
        file_system.remove_dir(&self.beside(REPLACED))?;
        file_system.remove_dir(&self.beside(STAGED))?;
        *self.set_aside.lock() = set_aside::find(&self.dir, &self.options)?;
        let has_vote = dir.list()?.iter().any(|name| name == VOTE_FILE);
        let vote_state = has_vote.then(|| dir.read_whole(VOTE_FILE)).transpose()?;
        Ok(Opened { outline, vote_state, marks: dir.read_whole(MARKS_FILE).unwrap_or_default() })
    }

    fn open_replica(&self) -> io::Result<Outline> {
        let opened = Replica::open(&self.dir, self.options.clone(), self.keep);
        if let Err(Error::Damaged(damage)) = &opened {
            self.note_log_damage(damage.clone());
        }
        let (replica, outline) = opened?;
        self.log_damage.lock().take().into_iter().for_each(|damage| self.options.damage_log.mended(damage));
        *self.replica.lock() = Some(Arc::new(replica));
        let marks = self.open_marks().inspect_err(|error| tracing::warn!("the watermarks are not kept: {error}"));
        *self.marks.lock() = marks.ok();
        Ok(outline)
    }

    fn note_log_damage(&self, damage: Damage) {
        if self.log_damage.lock().replace(damage.clone()).is_none() {
            self.options.damage_log.found(&damage);
        }
    }

    fn open_marks(&self) -> Result<Arc<dyn File>, Error> {
        let dir = self.small_files(&self.dir)?;
        let exists = dir.list()?.iter().any(|name| name == MARKS_FILE);
        let file = dir.open(MARKS_FILE, if exists { Access::Write } else { Access::Create })?;
        dir.sync_names().map(|()| file.into())
    }

    fn close(&self) -> io::Result<()> {
        self.replica()
            .ok()
            .and_then(|replica| replica.log_damage())
            .into_iter()
            .for_each(|it| self.note_log_damage(it));
        let replica = self.replica.lock().take();
        *self.marks.lock() = None;
        Ok(replica.map_or(Ok(()), |replica| replica.close())?)
    }

    fn move_aside(&self, reason: Option<&str>) -> io::Result<()> {
        let _moving = self.moving.lock();
        // A journal that has failed can still be moved.
        let _ = self.close();
        let aside = set_aside::move_aside(&self.dir, &self.options, reason)?;
        tracing::warn!("the old journal is now {}; delete it when it is of no more use", aside.display());
        Ok(())
    }

    fn empty_staging(&self) -> Result<Arc<dyn Disk>, Error> {
        self.file_system().remove_dir(&self.beside(STAGED))?;
        self.file_system().lock(&self.beside(STAGED), StallWatch::default())
    }

    fn stage(&self, last: u64, mut reader: ChunkReader) -> io::Result<()> {
        pillarbox_store::restore_on(&mut reader, &*self.empty_staging()?)?;
        let (copy, outline) = Replica::open(self.beside(STAGED), self.options.clone(), self.keep)?;
        if outline.index + outline.tail.len() as u64 != last {
            return Err(io::Error::other(format!("the copy does not end with batch {last}")));
        }
        if copy.accepted_format() > self.replica()?.accepted_format() {
            return Err(io::Error::other("the copy has a newer format than this member may hold just now"));
        }
        copy.release(last);
        Ok(copy.close()?)
    }

    fn install(&self) -> io::Result<()> {
        let _moving = self.moving.lock();
        let (staged, replaced) = (self.beside(STAGED), self.beside(REPLACED));
        let (old, new) = (self.small_files(&self.dir)?, self.small_files(&staged)?);
        // The copy may have taken the last of the room.
        self.replica().iter().try_for_each(|replica| replica.make_room())?;
        new.replace(VOTE_FILE, &old.read_whole(VOTE_FILE)?)?;
        self.close()?;
        // The next commit writes them again.
        let _ = old.read_whole(MARKS_FILE).and_then(|marks| new.replace(MARKS_FILE, &marks));
        self.file_system().rename_dir(&self.dir, &replaced)?;
        self.file_system().rename_dir(&staged, &self.dir)?;
        self.open_replica()?;
        Ok(self.file_system().remove_dir(&replaced)?)
    }
}

struct ChunkWriter<'a> {
    chunks: mpsc::Sender<Chunk>,
    total: &'a AtomicU64,
}

impl Write for ChunkWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A simulation allows no blocking call, even one that would return at once.
        let is_sent = match self.chunks.try_send(Chunk { bytes: bytes.to_vec(), total: self.total.load(Relaxed) }) {
            Err(TrySendError::Full(chunk)) => self.chunks.blocking_send(chunk).is_ok(),
            sent => sent.is_ok(),
        };
        if is_sent { Ok(bytes.len()) } else { Err(ErrorKind::BrokenPipe.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct ChunkReader {
    chunks: mpsc::Receiver<Chunk>,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for ChunkReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let next = if self.chunks.is_closed() { self.chunks.try_recv().ok() } else { self.chunks.blocking_recv() };
            let Some(next) = next else { break };
            self.chunk = io::Cursor::new(next.bytes);
        }
        self.chunk.read(buffer)
    }
}
