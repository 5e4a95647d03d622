//! A disk in memory that can lose power, fill up, hang, fail and rot.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep};

use crate::disk::{Access, Disk, File, FileSystem, SYNCING};
use crate::error::Error;
use crate::header::Name;
use crate::stall::{Stall, StallWatch};

/// Writes tear at this size. It is far below a real sector, so that headers tear too.
const SECTOR: usize = 16;
/// How soon the end of a hang is noticed.
const HANG_POLL: Duration = Duration::from_millis(200);

/// Starts a task of the process that has the disk.
pub type Spawn = fn(Pin<Box<dyn Future<Output = ()> + Send>>);

/// A kind of sync that the disk can be told to ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncKind {
    Journal,
    NewSegment,
    Pack,
    Checkpoint,
    Directory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Every operation fails from then on, until [`FakeDisk::restart`].
    Halt,
    /// One operation fails.
    Error,
    /// The next sync of a file fails.
    FailedSync,
}

#[derive(Clone)]
enum Unsynced {
    Write(usize, Vec<u8>),
    Truncate(usize),
}

#[derive(Clone, Default)]
struct Inode {
    cached: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Unsynced>,
    /// Bytes that read wrong until they are written again.
    rot: Vec<usize>,
    is_gone: bool,
}

/// One atomic change to the directory.
#[derive(Clone)]
struct Relink {
    remove: Option<String>,
    add: Option<(String, usize)>,
}

impl Relink {
    fn apply(&self, names: &mut BTreeMap<String, usize>) {
        self.remove.iter().for_each(|name| _ = names.remove(name));
        names.extend(self.add.clone());
    }
}

#[derive(Clone, Default)]
struct Names {
    cached: BTreeMap<String, usize>,
    durable: BTreeMap<String, usize>,
    unsynced: Vec<Relink>,
}

/// All that is on a disk, and how it behaves. A clone is a snapshot.
#[derive(Clone, Default)]
pub struct Machine {
    rng: Rng,
    inodes: Vec<Arc<Inode>>,
    dirs: Vec<Names>,
    pub paths: BTreeMap<PathBuf, usize>,
    /// Rises with each restart, which cuts off the old process.
    boot: u64,
    pub halted: bool,
    /// Strikes after this many more operations.
    pub fault: Option<(u32, Fault)>,
    pub capacity: usize,
    pub ignored: Option<SyncKind>,
    /// Operations refused so far.
    pub refusals: u64,
    /// A sync takes up to this many milliseconds.
    pub latency: u64,
    pub hung_until: Option<Instant>,
    /// The id after the highest that a replica has ever synced here.
    pub synced_ids: u64,
    /// Set while a checker reads what the files would hold without damage.
    pub hides_damage: bool,
}

impl Machine {
    pub fn used(&self) -> usize {
        self.dirs.iter().flat_map(|dir| dir.cached.values()).map(|&inode| self.inodes[inode].cached.len()).sum()
    }

    /// Takes the files of `snapshot` in place of its own. No process may be running.
    pub fn roll_back(&mut self, snapshot: Self) {
        (self.inodes, self.dirs, self.paths) = (snapshot.inodes, snapshot.dirs, snapshot.paths);
    }

    /// Writes back every file of this name, as the kernel may at any time.
    pub fn write_back(&mut self, name: &str) {
        for &inode in self.dirs.iter().filter_map(|dir| dir.cached.get(name)) {
            Arc::make_mut(&mut self.inodes[inode]).write_back();
        }
    }

    /// Spoils some bytes of a file of a store, or loses the file. Returns its name.
    ///
    /// The newest segment is spared, since damage to its last batch cannot be told from a torn tail.
    pub fn damage(&mut self, dir: &Path) -> Option<String> {
        let files = &self.dirs[*self.paths.get(dir)?].cached;
        let newest = files.keys().rfind(|name| name.starts_with("journal-"));
        let is_stored = |name: &str| Name::parse(name).is_some() || ["checkpoint", "checkpoint-copy"].contains(&name);
        let files = Vec::from_iter(files.iter().filter(|(name, _)| is_stored(name) && Some(*name) != newest));
        let (name, inode) = self.rng.choice(files).map(|(name, inode)| (name.clone(), *inode))?;
        // The version is spared too, because a higher one is not damage.
        let start = self.rng.usize(12..self.inodes[inode].cached.len().max(13));
        let count = [0, 1, 1, 1, 400][self.rng.usize(..5)];
        let inode = self.inode(inode);
        inode.is_gone |= count == 0;
        inode.rot.extend(start..start + count);
        Some(name)
    }

    fn is_gone(&self, inode: usize) -> bool {
        self.inodes[inode].is_gone && !self.hides_damage
    }

    fn inode(&mut self, inode: usize) -> &mut Inode {
        Arc::make_mut(&mut self.inodes[inode])
    }

    fn refuse(&mut self, name: &str, kind: ErrorKind) -> Error {
        self.refusals += 1;
        error("use", name, kind)
    }
}

impl Names {
    fn relink(&mut self, remove: Option<&str>, add: Option<(&str, usize)>) {
        let relink = Relink { remove: remove.map(Into::into), add: add.map(|(name, inode)| (name.into(), inode)) };
        relink.apply(&mut self.cached);
        self.unsynced.push(relink);
    }

    fn find(&self, name: &str) -> Result<usize, Error> {
        self.cached.get(name).copied().ok_or_else(|| error("find", name, ErrorKind::NotFound))
    }
}

fn error(action: &'static str, path: impl Into<PathBuf>, kind: ErrorKind) -> Error {
    Error::Io { action, path: path.into(), cause: io::Error::from(kind) }
}

impl Inode {
    fn write_back(&mut self) {
        for change in self.unsynced.drain(..) {
            match change {
                Unsynced::Write(offset, bytes) => overwrite(&mut self.durable, offset, &bytes),
                Unsynced::Truncate(size) => self.durable.truncate(size),
            }
        }
        self.durable.resize(self.cached.len(), 0);
    }

    /// Lets each sector of each unsynced write reach the platter, or not.
    fn write_back_some(&mut self, rng: &mut Rng) {
        for change in &self.unsynced {
            let luck = [0, 128, 250, 256, 256][rng.usize(..5)];
            match change {
                Unsynced::Truncate(size) if rng.bool() => self.durable.truncate(*size),
                Unsynced::Truncate(_) => {}
                Unsynced::Write(offset, bytes) => {
                    if rng.bool() && self.durable.len() < offset + bytes.len() {
                        self.durable.resize_with(offset + bytes.len(), || rng.u8(..));
                    }
                    for (index, sector) in bytes.chunks(SECTOR).enumerate() {
                        if rng.u16(..256) < luck {
                            overwrite(&mut self.durable, offset + index * SECTOR, sector);
                        }
                    }
                }
            }
        }
    }
}

fn overwrite(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    file.resize(file.len().max(offset + bytes.len()), 0);
    file[offset..offset + bytes.len()].copy_from_slice(bytes);
}

type Hook = Arc<dyn Fn() + Send + Sync>;

/// One directory of a [`Machine`], and as a [`FileSystem`] the way to its others.
#[derive(Clone, Default)]
pub struct FakeDisk {
    machine: Arc<Mutex<Machine>>,
    /// Runs before each operation, as another thread might.
    hook: Arc<Mutex<Option<Hook>>>,
    dir: usize,
    /// Set if it is for one process only.
    boot: Option<u64>,
    pub(super) spawn: Option<Spawn>,
    pub(super) watch: StallWatch,
}

impl FakeDisk {
    pub fn new(seed: u64) -> Self {
        let (rng, dirs) = (Rng::with_seed(seed), vec![Names::default()]);
        let machine = Machine { rng, dirs, capacity: 1 << 30, ..Machine::default() };
        Self { machine: Arc::new(Mutex::new(machine)), ..Self::default() }
    }

    /// The same disk until the next restart. Stores that are opened on it start tasks, not threads.
    pub fn for_process(&self, spawn: Spawn) -> Self {
        Self { boot: Some(self.machine().boot), spawn: Some(spawn), ..self.clone() }
    }

    /// Takes the time of a sync, which `watch` sees. The operations themselves take none.
    pub async fn delay(&self, watch: &StallWatch) {
        let _watched = watch.begin_io(SYNCING, 0);
        let millis = {
            let Machine { rng, latency, .. } = &mut *self.machine();
            rng.u64(..=*latency)
        };
        if millis > 0 {
            sleep(Duration::from_millis(millis)).await;
        }
        while self.is_hung() {
            sleep(HANG_POLL).await;
        }
    }

    pub fn is_hung(&self) -> bool {
        self.machine().hung_until.is_some_and(|until| Instant::now() < until)
    }

    pub fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock()
    }

    pub fn set_hook(&self, hook: Option<Hook>) {
        *self.hook.lock() = hook;
    }

    /// Starts a new process. Without a power cut it sees the page cache of the last.
    pub fn restart(&self, power_cut: bool) {
        let machine = &mut *self.machine();
        (machine.halted, machine.fault, machine.capacity) = (false, None, 1 << 30);
        machine.boot += 1;
        for dir in machine.dirs.iter_mut().filter(|_| power_cut) {
            for relink in dir.unsynced.drain(..).filter(|_| machine.rng.bool()) {
                relink.apply(&mut dir.durable);
            }
            dir.cached = dir.durable.clone();
            for &inode in dir.cached.values() {
                let inode = Arc::make_mut(&mut machine.inodes[inode]);
                inode.write_back_some(&mut machine.rng);
                inode.unsynced.clear();
                inode.cached.clone_from(&inode.durable);
            }
        }
    }

    /// A disk with the same files, all synced.
    pub fn copy(&self) -> Self {
        let copy = Self::new(0);
        for name in self.list().unwrap() {
            let file = copy.open(&name, Access::Create).unwrap();
            file.write_at(&self.read_whole(&name).unwrap(), 0).unwrap();
            file.sync().unwrap();
        }
        copy.sync_names().unwrap();
        copy
    }

    /// Starts an operation. The flag says that this one is to fail.
    fn begin(&self, name: &str, is_sync: bool) -> Result<(MutexGuard<'_, Machine>, bool), Error> {
        let hook = self.hook.lock().clone();
        hook.inspect(|hook| hook());
        let mut machine = self.machine();
        if self.boot.is_some_and(|boot| boot != machine.boot) {
            return Err(error("use", name, ErrorKind::Other));
        }
        let mut fails = machine.halted;
        match machine.fault {
            Some((0, Fault::FailedSync)) if !is_sync => {}
            Some((0, fault)) => (machine.fault, machine.halted, fails) = (None, fault == Fault::Halt, true),
            Some((left, fault)) => machine.fault = Some((left - 1, fault)),
            None => {}
        }
        Ok((machine, fails))
    }

    fn operate(&self, name: &str) -> Result<MutexGuard<'_, Machine>, Error> {
        match self.begin(name, false)? {
            (mut machine, true) => Err(machine.refuse(name, ErrorKind::Other)),
            (machine, false) => Ok(machine),
        }
    }
}

impl Disk for FakeDisk {
    fn root(&self) -> &Path {
        Path::new("")
    }

    fn list(&self) -> Result<Vec<String>, Error> {
        let machine = self.operate(".")?;
        let files = machine.dirs[self.dir].cached.iter().filter(|(_, inode)| !machine.is_gone(**inode));
        Ok(files.map(|(name, _)| name.clone()).collect())
    }

    fn open(&self, name: &str, access: Access) -> Result<Box<dyn File>, Error> {
        let machine = &mut *self.operate(name)?;
        let names = &mut machine.dirs[self.dir];
        if access == Access::Create && !names.cached.contains_key(name) {
            names.relink(None, Some((name, machine.inodes.len())));
            machine.inodes.push(Arc::default());
        }
        let inode = names.find(name)?;
        if machine.is_gone(inode) {
            return Err(error("find", name, ErrorKind::NotFound));
        }
        if access == Access::Create && !machine.inodes[inode].cached.is_empty() {
            machine.inode(inode).cached.clear();
            machine.inode(inode).unsynced.push(Unsynced::Truncate(0));
        }
        Ok(Box::new(FakeFile { disk: self.clone(), name: name.to_owned(), inode }))
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let names = &mut self.operate(from)?.dirs[self.dir];
        names.find(from).map(|inode| names.relink(Some(from), Some((to, inode))))
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        let names = &mut self.operate(name)?.dirs[self.dir];
        names.find(name).map(|_| names.relink(Some(name), None))
    }

    fn sync_names(&self) -> Result<(), Error> {
        let mut machine = self.operate(".")?;
        if machine.ignored != Some(SyncKind::Directory) {
            let names = &mut machine.dirs[self.dir];
            names.durable = names.cached.clone();
            names.unsynced.clear();
        }
        Ok(())
    }

    fn free_bytes(&self) -> Result<u64, Error> {
        let machine = self.operate(".")?;
        Ok(machine.capacity.saturating_sub(machine.used()) as u64)
    }

    fn salt(&self) -> u32 {
        self.machine().rng.u32(..)
    }

    fn unlock(&self) {}

    fn stall(&self) -> Option<Stall> {
        self.watch.stall()
    }

    fn as_fake(&self) -> Option<&FakeDisk> {
        Some(self)
    }
}

/// All directories are siblings, and changes to them are durable at once.
impl FileSystem for FakeDisk {
    fn lock(&self, dir: &Path, watch: StallWatch) -> Result<Arc<dyn Disk>, Error> {
        let mut machine = self.operate(".")?;
        let next = machine.dirs.len();
        if *machine.paths.entry(dir.into()).or_insert(next) == next {
            machine.dirs.push(Names::default());
        }
        drop(machine);
        self.open_dir(dir, watch)
    }

    fn open_dir(&self, dir: &Path, watch: StallWatch) -> Result<Arc<dyn Disk>, Error> {
        let dir = *self.operate(".")?.paths.get(dir).ok_or_else(|| error("find", dir, ErrorKind::NotFound))?;
        Ok(Arc::new(Self { dir, watch, ..self.clone() }))
    }

    fn exists(&self, dir: &Path) -> bool {
        self.machine().paths.contains_key(dir)
    }

    fn is_link(&self, _: &Path) -> bool {
        false
    }

    fn siblings(&self, _: &Path) -> Result<Vec<String>, Error> {
        Ok(self.operate(".")?.paths.keys().filter_map(|path| Some(path.file_name()?.to_str()?.into())).collect())
    }

    fn rename_dir(&self, from: &Path, to: &Path) -> Result<(), Error> {
        let paths = &mut self.operate(".")?.paths;
        if paths.contains_key(to) {
            return Err(error("replace", to, ErrorKind::DirectoryNotEmpty));
        }
        let dir = paths.remove(from).ok_or_else(|| error("find", from, ErrorKind::NotFound))?;
        paths.insert(to.into(), dir);
        Ok(())
    }

    fn remove_dir(&self, dir: &Path) -> Result<(), Error> {
        let mut machine = self.operate(".")?;
        machine.paths.remove(dir).into_iter().for_each(|dir| machine.dirs[dir] = Names::default());
        Ok(())
    }
}

impl std::fmt::Debug for FakeDisk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("FakeDisk")
    }
}

struct FakeFile {
    disk: FakeDisk,
    name: String,
    inode: usize,
}

impl FakeFile {
    fn sync_kind(&self) -> SyncKind {
        match self.name.split(['-', '.']).next() {
            Some("pack") => SyncKind::Pack,
            Some("checkpoint") => SyncKind::Checkpoint,
            _ if self.name.ends_with(".tmp") => SyncKind::NewSegment,
            _ => SyncKind::Journal,
        }
    }
}

impl File for FakeFile {
    fn size(&self) -> Result<u64, Error> {
        Ok(self.disk.operate(&self.name)?.inodes[self.inode].cached.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Error> {
        let machine = self.disk.operate(&self.name)?;
        let bytes = machine.inodes[self.inode].cached.get(offset as usize..offset as usize + buffer.len());
        buffer.copy_from_slice(bytes.ok_or_else(|| error("read", &self.name, ErrorKind::UnexpectedEof))?);
        for &place in machine.inodes[self.inode].rot.iter().filter(|_| !machine.hides_damage) {
            place
                .checked_sub(offset as usize)
                .and_then(|at| buffer.get_mut(at))
                .into_iter()
                .for_each(|byte| *byte = !*byte);
        }
        Ok(())
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> Result<(), Error> {
        let (mut machine, fails) = self.disk.begin(&self.name, false)?;
        let offset = offset as usize;
        let size_limit = machine.inodes[self.inode].cached.len() + machine.capacity.saturating_sub(machine.used());
        let fits = bytes.len().min(size_limit.saturating_sub(offset));
        let written = if fails { machine.rng.usize(..=fits) } else { fits };
        if written > 0 {
            let inode = machine.inode(self.inode);
            inode.rot.retain(|place| !(offset..offset + written).contains(place));
            overwrite(&mut inode.cached, offset, &bytes[..written]);
            inode.unsynced.push(Unsynced::Write(offset, bytes[..written].to_vec()));
        }
        match (fails, fits == bytes.len()) {
            (true, _) => Err(machine.refuse(&self.name, ErrorKind::Other)),
            (false, false) => Err(machine.refuse(&self.name, ErrorKind::StorageFull)),
            (false, true) => Ok(()),
        }
    }

    fn allocate(&self, size: u64) -> Result<(), Error> {
        self.write_at(&vec![0; size as usize], 0)
    }

    fn truncate(&self, size: u64) -> Result<(), Error> {
        let mut machine = self.disk.operate(&self.name)?;
        let inode = machine.inode(self.inode);
        inode.cached.resize(size as usize, 0);
        inode.rot.retain(|place| *place < size as usize);
        inode.unsynced.push(Unsynced::Truncate(size as usize));
        Ok(())
    }

    fn sync(&self) -> Result<(), Error> {
        let (mut machine, fails) = self.disk.begin(&self.name, true)?;
        let Machine { inodes, rng, halted, ignored, .. } = &mut *machine;
        let inode = Arc::make_mut(&mut inodes[self.inode]);
        if fails {
            if !*halted {
                // As on Linux: the pages count as clean from now on, whether they were written or not.
                inode.write_back_some(rng);
                inode.unsynced.retain(|change| matches!(change, Unsynced::Truncate(_)));
            }
            return Err(machine.refuse(&self.name, ErrorKind::Other));
        }
        if *ignored != Some(self.sync_kind()) {
            inode.write_back();
        }
        Ok(())
    }
}
