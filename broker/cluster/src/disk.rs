//! A member's journal on the real disk.

use std::fs::{self, File};
use std::future::poll_fn;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use pillarbox_store::{Batch, Keep, Notes, Options, Outline, Pressure, Replica, Stall, StallWatch};
use tokio::sync::mpsc;

use crate::journal::{Chunk, Journal, Opened, Task};
use crate::metadata::MemberList;
use crate::set_aside::{self, SetAside};

/// Inside the journal's directory, so that whatever wipes or replaces the log takes it along.
const VOTE_FILE: &str = "standing";
const STAGED: &str = "incoming";
const REPLACED: &str = "replaced";
const SMALL_FILE: &str = "a write to the disk";
const MARKS: &str = "marks";
/// Marks are padded to this, so that each write covers the last.
const MARKS_LEN: usize = 1024;

#[derive(Clone)]
pub struct DiskJournal(Arc<Files>);

struct Files {
    dir: PathBuf,
    options: Options,
    keep: Keep,
    replica: Mutex<Option<Arc<Replica>>>,
    /// Held while directories move or the vote is written.
    moving: Mutex<()>,
    /// Absent while the journal is closed, or the disk had no room for it.
    marks: Mutex<Option<Arc<File>>>,
    set_aside: Mutex<Vec<SetAside>>,
    /// For the member's files that are not the replica's.
    watch: StallWatch,
}

impl DiskJournal {
    /// Touches nothing yet.
    pub fn new(dir: PathBuf, options: Options, keep: Keep) -> Self {
        let (replica, moving, marks, set_aside, watch) = Default::default();
        Self(Arc::new(Files { dir, options, keep, replica, moving, marks, set_aside, watch }))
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

    /// Whether the journal has been a member's.
    pub fn is_in_cluster(&self) -> bool {
        [self.0.dir.clone(), self.0.beside(REPLACED)].iter().any(|dir| dir.join(VOTE_FILE).exists())
    }

    /// Makes it a single broker's journal, unless its cluster has other members. Gives their names in that case.
    pub fn leave_cluster(&self) -> io::Result<Result<(), Vec<String>>> {
        let Opened { outline, .. } = self.0.open()?;
        self.0.close()?;
        let names = Vec::from_iter(MemberList::last_of(&outline)?.unwrap_or_default().specs.into_keys());
        if names.len() > 1 {
            return Ok(Err(names));
        }
        fs::remove_file(self.0.dir.join(VOTE_FILE))?;
        // Nothing reads it from now on, and a member that is founded here starts it anew.
        let _ = fs::remove_file(self.0.dir.join(MARKS));
        File::open(&self.0.dir)?.sync_all().map(Ok)
    }

    /// The blocking form of [`Journal::set_aside`].
    pub fn move_aside(&self, reason: Option<&str>) -> io::Result<()> {
        let _moving = self.0.moving.lock();
        // A journal that has failed can still be moved.
        let _ = self.0.close();
        let aside = set_aside::next_place(&self.0.dir, reason)?;
        rename(&self.0.dir, &aside)?;
        tracing::warn!("the old journal is now {}; delete it when it is of no more use", aside.display());
        Ok(())
    }

    /// The journals that this member had to set aside, and that are still there. Oldest first.
    pub fn journals_set_aside(&self) -> Vec<SetAside> {
        let mut journals = self.0.set_aside.lock();
        journals.retain(SetAside::exists);
        journals.clone()
    }

    fn run<T: Send + 'static>(&self, job: impl FnOnce(&Files) -> io::Result<T> + Send + 'static) -> Task<T> {
        let files = self.0.clone();
        Box::pin(async move { tokio::task::spawn_blocking(move || job(&files)).await? })
    }
}

impl Files {
    fn beside(&self, extension: &str) -> PathBuf {
        self.dir.with_added_extension(extension)
    }

    fn replica(&self) -> io::Result<Arc<Replica>> {
        self.replica.lock().clone().ok_or_else(|| io::Error::other("the journal is closed"))
    }

    fn open(&self) -> io::Result<Opened> {
        let _moving = self.moving.lock();
        self.close()?;
        if self.dir.is_symlink() {
            let cause = "is a link, but a member must be able to replace it: link the whole data directory instead";
            return Err(io::Error::other(format!("{} {cause}", self.dir.display())));
        }
        // A crash came between the two moves of an install.
        if !self.dir.exists() && self.beside(REPLACED).exists() {
            rename(&self.beside(REPLACED), &self.dir)?;
        }
        let outline = self.open_replica()?;
        remove(&self.beside(REPLACED))?;
        remove(&self.beside(STAGED))?;
        *self.set_aside.lock() = set_aside::find(&self.dir)?;
        let vote_state = match fs::read(self.dir.join(VOTE_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read?),
        };
        Ok(Opened { outline, vote_state, marks: fs::read(self.dir.join(MARKS)).unwrap_or_default() })
    }

    fn open_replica(&self) -> io::Result<Outline> {
        let (replica, outline) = Replica::open(&self.dir, self.options.clone(), self.keep).map_err(io::Error::other)?;
        *self.replica.lock() = Some(Arc::new(replica));
        let marks = File::options().write(true).create(true).truncate(false).mode(0o600).open(self.dir.join(MARKS));
        let marks = marks.and_then(|file| File::open(&self.dir)?.sync_all().map(|()| Arc::new(file)));
        *self.marks.lock() = marks.inspect_err(|error| tracing::warn!("cannot open the file {MARKS}: {error}")).ok();
        Ok(outline)
    }

    fn close(&self) -> io::Result<()> {
        let replica = self.replica.lock().take();
        *self.marks.lock() = None;
        replica.map_or(Ok(()), |replica| replica.close().map_err(io::Error::other))
    }

    fn stage(&self, last: u64, chunks: mpsc::Receiver<Chunk>) -> io::Result<()> {
        let staged = self.beside(STAGED);
        remove(&staged)?;
        let source = ChunkReader { chunks, chunk: io::Cursor::default() };
        pillarbox_store::restore(source, &staged).map_err(io::Error::other)?;
        let (copy, outline) = Replica::open(&staged, self.options.clone(), self.keep).map_err(io::Error::other)?;
        if outline.index + outline.tail.len() as u64 != last {
            return Err(io::Error::other(format!("the copy does not end with batch {last}")));
        }
        copy.release(last);
        copy.close().map_err(io::Error::other)
    }

    fn install(&self) -> io::Result<()> {
        let _moving = self.moving.lock();
        let (staged, replaced) = (self.beside(STAGED), self.beside(REPLACED));
        write_vote_state(&staged, &fs::read(self.dir.join(VOTE_FILE))?)?;
        self.close()?;
        // The next commit writes them again.
        let _ = fs::copy(self.dir.join(MARKS), staged.join(MARKS));
        rename(&self.dir, &replaced)?;
        rename(&staged, &self.dir)?;
        self.open_replica()?;
        remove(&replaced)
    }
}

impl Journal for DiskJournal {
    fn open(&self) -> Task<Opened> {
        self.run(Files::open)
    }

    fn close(&self) -> Task<()> {
        self.run(Files::close)
    }

    fn save_vote_state(&self, bytes: Vec<u8>) -> Task<()> {
        self.run(move |files| {
            let _moving = files.moving.lock();
            let _watched = files.watch.begin_io(SMALL_FILE, 0);
            // A member on a full disk must still be able to vote.
            files.replica().iter().try_for_each(|replica| replica.make_room()).map_err(io::Error::other)?;
            write_vote_state(&files.dir, &bytes)
        })
    }

    fn write_marks(&self, bytes: &[u8]) {
        let mut padded = bytes.to_vec();
        padded.resize(MARKS_LEN, b' ');
        let file = self.0.marks.lock().clone();
        let _watched = self.0.watch.begin_io(SMALL_FILE, 0);
        // A disk that is full or failing stops the journal too, which says so.
        file.inspect(|file| _ = file.write_all_at(&padded, 0));
    }

    fn sync_marks(&self) -> Task<()> {
        let file = self.0.marks.lock().clone();
        self.run(move |files| {
            let _watched = files.watch.begin_io("a sync of the disk", 0);
            file.map_or(Ok(()), |file| file.sync_data())
        })
    }

    fn set_aside(&self, reason: Option<String>) -> Task<()> {
        let journal = self.clone();
        self.run(move |_| journal.move_aside(reason.as_deref()))
    }

    fn has_set_aside(&self) -> bool {
        !self.journals_set_aside().is_empty()
    }

    fn append(&self, term: u64, batch: &Batch) {
        // On a closed journal, the sync that follows fails.
        self.replica().iter().for_each(|replica| replica.append(term, batch));
    }

    fn synced(&self) -> Task<()> {
        let wanted = self.replica().map(|replica| (replica.ticket(), replica));
        Box::pin(async move {
            let (ticket, replica) = wanted?;
            poll_fn(|cx| replica.poll_synced(ticket, cx.waker())).await.map_err(io::Error::other)
        })
    }

    fn batches(&self, first: u64, last: u64) -> Task<Vec<Batch>> {
        self.run(move |files| files.replica()?.batches(first, last).map_err(io::Error::other))
    }

    fn cut_after(&self, index: u64) -> Task<()> {
        self.run(move |files| files.replica()?.cut_after(index).map_err(io::Error::other))
    }

    fn release(&self, index: u64) {
        self.replica().iter().for_each(|replica| replica.release(index));
    }

    fn next_id(&self) -> u64 {
        self.replica().map_or(0, |replica| replica.next_id())
    }

    fn pressure(&self) -> Pressure {
        self.replica().map(|replica| replica.pressure()).unwrap_or_default()
    }

    fn failure(&self) -> Option<String> {
        self.replica().ok().filter(|replica| replica.pressure().failed)?.stats().failure
    }

    fn is_stalled(&self) -> bool {
        self.stall().is_some()
    }

    fn export(&self, last: u64, chunks: mpsc::Sender<Chunk>) -> Task<()> {
        self.run(move |files| {
            let total = AtomicU64::new(0);
            let mut sink = ChunkWriter { chunks, total: &total };
            let sent = files.replica()?.backup(Some(last), &mut sink, |_, bytes| total.store(bytes, Relaxed));
            sent.map(drop).map_err(io::Error::other)
        })
    }

    fn stage(&self, last: u64, chunks: mpsc::Receiver<Chunk>) -> Task<()> {
        self.run(move |files| files.stage(last, chunks))
    }

    fn stage_bare(&self, term: u64, last: u64, notes: Notes) -> Task<()> {
        self.run(move |files| {
            remove(&files.beside(STAGED))?;
            Replica::create_bare(files.beside(STAGED), term, last, notes).map_err(io::Error::other)
        })
    }

    fn install(&self) -> Task<()> {
        self.run(Files::install)
    }

    fn discard_staged(&self) -> Task<()> {
        self.run(|files| remove(&files.beside(STAGED)))
    }
}

fn write_vote_state(dir: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = dir.join(VOTE_FILE).with_extension("new");
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&temporary)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    rename(&temporary, &dir.join(VOTE_FILE))
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let moved =
        fs::rename(from, to).and_then(|()| File::open(std::path::absolute(to)?.with_file_name("."))?.sync_all());
    moved.map_err(|error| io::Error::other(format!("cannot rename {}: {error}", from.display())))
}

fn remove(dir: &Path) -> io::Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(io::Error::other(format!("cannot remove {}: {error}", dir.display())))
        }
        _ => Ok(()),
    }
}

struct ChunkWriter<'a> {
    chunks: mpsc::Sender<Chunk>,
    total: &'a AtomicU64,
}

impl Write for ChunkWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = Chunk { bytes: bytes.to_vec(), total: self.total.load(Relaxed) };
        self.chunks.blocking_send(chunk).map(|()| bytes.len()).map_err(|_| ErrorKind::BrokenPipe.into())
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
            let Some(next) = self.chunks.blocking_recv() else { break };
            self.chunk = io::Cursor::new(next.bytes);
        }
        self.chunk.read(buffer)
    }
}
