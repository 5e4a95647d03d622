//! A disk in memory that can lose power, fill up and fail.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};

use crate::disk::{Access, Disk, File};
use crate::error::Error;

/// Writes tear at this size. It is far below a real sector, so that headers tear too.
const SECTOR: usize = 16;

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
}

/// One atomic change to the directory.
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

#[derive(Default)]
pub struct Machine {
    rng: Rng,
    inodes: Vec<Inode>,
    names: BTreeMap<String, usize>,
    durable_names: BTreeMap<String, usize>,
    unsynced_names: Vec<Relink>,
    halted: bool,
    /// Strikes after this many more operations.
    pub fault: Option<(u32, Fault)>,
    pub capacity: usize,
    pub ignored: Option<SyncKind>,
    /// Operations refused so far.
    pub refusals: u64,
}

impl Machine {
    pub fn used(&self) -> usize {
        self.names.values().map(|&inode| self.inodes[inode].cached.len()).sum()
    }

    fn refuse(&mut self, name: &str, kind: ErrorKind) -> Error {
        self.refusals += 1;
        Error::Io { action: "use", path: name.into(), cause: io::Error::from(kind) }
    }

    fn relink(&mut self, remove: Option<&str>, add: Option<(&str, usize)>) {
        let relink = Relink { remove: remove.map(Into::into), add: add.map(|(name, inode)| (name.into(), inode)) };
        relink.apply(&mut self.names);
        self.unsynced_names.push(relink);
    }

    fn find(&self, name: &str) -> Result<usize, Error> {
        let missing = || Error::Io { action: "find", path: name.into(), cause: ErrorKind::NotFound.into() };
        self.names.get(name).copied().ok_or_else(missing)
    }
}

impl Inode {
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

#[derive(Clone)]
pub struct FakeDisk {
    machine: Arc<Mutex<Machine>>,
    /// Runs before each operation, as another thread might.
    hook: Arc<Mutex<Option<Hook>>>,
}

impl FakeDisk {
    pub fn new(seed: u64) -> Self {
        let machine = Machine { rng: Rng::with_seed(seed), capacity: 1 << 30, ..Machine::default() };
        Self { machine: Arc::new(Mutex::new(machine)), hook: Arc::default() }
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
        if !power_cut {
            return;
        }
        for relink in machine.unsynced_names.drain(..).filter(|_| machine.rng.bool()) {
            relink.apply(&mut machine.durable_names);
        }
        machine.names = machine.durable_names.clone();
        for &inode in machine.names.values() {
            let inode = &mut machine.inodes[inode];
            inode.write_back_some(&mut machine.rng);
            inode.unsynced.clear();
            inode.cached = inode.durable.clone();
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
    fn begin(&self, is_sync: bool) -> (MutexGuard<'_, Machine>, bool) {
        let hook = self.hook.lock().clone();
        hook.inspect(|hook| hook());
        let mut machine = self.machine();
        let mut fails = machine.halted;
        match machine.fault {
            Some((0, Fault::FailedSync)) if !is_sync => {}
            Some((0, fault)) => (machine.fault, machine.halted, fails) = (None, fault == Fault::Halt, true),
            Some((left, fault)) => machine.fault = Some((left - 1, fault)),
            None => {}
        }
        (machine, fails)
    }

    fn operate(&self, name: &str) -> Result<MutexGuard<'_, Machine>, Error> {
        match self.begin(false) {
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
        Ok(self.operate(".")?.names.keys().cloned().collect())
    }

    fn open(&self, name: &str, access: Access) -> Result<Box<dyn File>, Error> {
        let mut machine = self.operate(name)?;
        if access == Access::Create && !machine.names.contains_key(name) {
            let inode = machine.inodes.len();
            machine.inodes.push(Inode::default());
            machine.relink(None, Some((name, inode)));
        }
        let inode = machine.find(name)?;
        if access == Access::Create && !machine.inodes[inode].cached.is_empty() {
            machine.inodes[inode].cached.clear();
            machine.inodes[inode].unsynced.push(Unsynced::Truncate(0));
        }
        Ok(Box::new(FakeFile { disk: self.clone(), name: name.to_owned(), inode }))
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let mut machine = self.operate(from)?;
        let inode = machine.find(from)?;
        machine.relink(Some(from), Some((to, inode)));
        Ok(())
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        let mut machine = self.operate(name)?;
        machine.find(name)?;
        machine.relink(Some(name), None);
        Ok(())
    }

    fn sync_names(&self) -> Result<(), Error> {
        let mut machine = self.operate(".")?;
        if machine.ignored != Some(SyncKind::Directory) {
            machine.durable_names = machine.names.clone();
            machine.unsynced_names.clear();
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
        buffer.copy_from_slice(bytes.expect("a read past the end of a file"));
        Ok(())
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> Result<(), Error> {
        let (mut machine, fails) = self.disk.begin(false);
        let offset = offset as usize;
        let size_limit = machine.inodes[self.inode].cached.len() + machine.capacity.saturating_sub(machine.used());
        let fits = bytes.len().min(size_limit.saturating_sub(offset));
        let written = if fails { machine.rng.usize(..=fits) } else { fits };
        if written > 0 {
            let inode = &mut machine.inodes[self.inode];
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
        let inode = &mut self.disk.operate(&self.name)?.inodes[self.inode];
        inode.cached.resize(size as usize, 0);
        inode.unsynced.push(Unsynced::Truncate(size as usize));
        Ok(())
    }

    fn sync(&self) -> Result<(), Error> {
        let (mut machine, fails) = self.disk.begin(true);
        let Machine { inodes, rng, halted, ignored, .. } = &mut *machine;
        let inode = &mut inodes[self.inode];
        if fails {
            if !*halted {
                // As on Linux: the pages count as clean from now on, whether they were written or not.
                inode.write_back_some(rng);
                inode.unsynced.retain(|change| matches!(change, Unsynced::Truncate(_)));
            }
            return Err(machine.refuse(&self.name, ErrorKind::Other));
        }
        if *ignored != Some(self.sync_kind()) {
            for change in inode.unsynced.drain(..) {
                match change {
                    Unsynced::Write(offset, bytes) => overwrite(&mut inode.durable, offset, &bytes),
                    Unsynced::Truncate(size) => inode.durable.truncate(size),
                }
            }
            inode.durable.resize(inode.cached.len(), 0);
        }
        Ok(())
    }
}
