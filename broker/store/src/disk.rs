//! The few file operations that the store uses, behind traits so that tests can cut the power.

mod file_system;
mod forgiving;
mod reserve;
mod space;

use std::fs::{self, DirBuilder, OpenOptions, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};

pub use self::file_system::FileSystem;
pub(crate) use self::file_system::RealFileSystem;
pub(crate) use self::forgiving::Forgiving;
pub(crate) use self::reserve::{CHECKPOINT_COPY, Reserve};
pub(crate) use self::space::Space;
use crate::error::{Damage, Error};
use crate::stall::{Stall, StallWatch};

const NAMING: &str = "a change of the files on the disk";
const WRITING: &str = "a write to the disk";
pub(crate) const SYNCING: &str = "a sync of the disk";

/// One flat directory.
pub trait Disk: Send + Sync {
    fn root(&self) -> &Path;
    fn list(&self) -> Result<Vec<String>, Error>;
    fn open(&self, name: &str, access: Access) -> Result<Box<dyn File>, Error>;
    fn rename(&self, from: &str, to: &str) -> Result<(), Error>;
    fn remove(&self, name: &str) -> Result<(), Error>;
    /// Makes creations, renames and removals durable. Until then any of them may be lost.
    fn sync_names(&self) -> Result<(), Error>;
    fn free_bytes(&self) -> Result<u64, Error>;
    /// A number that clients cannot guess.
    fn salt(&self) -> u32;
    /// Lets another opener have the directory.
    fn unlock(&self);

    /// The oldest call on the directory or its files that should have returned by now.
    fn stall(&self) -> Option<Stall> {
        None
    }

    #[cfg(feature = "simulation")]
    fn as_fake(&self) -> Option<&crate::fake::FakeDisk> {
        None
    }

    fn damage(&self, name: &str, offset: u64, reason: &str) -> Damage {
        Damage { path: self.root().join(name), offset, reason: reason.to_owned() }
    }

    fn read_whole(&self, name: &str) -> Result<Vec<u8>, Error> {
        let file = self.open(name, Access::Read)?;
        let mut bytes = vec![0; file.size()? as usize];
        file.read_at(&mut bytes, 0)?;
        Ok(bytes)
    }

    /// Gives a small file these contents. After a crash it is whole, and old or new.
    fn replace(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let temporary = format!("{name}.new");
        let file = self.open(&temporary, Access::Create)?;
        file.write_at(bytes, 0)?;
        file.sync()?;
        self.rename(&temporary, name)?;
        self.sync_names()
    }

    /// Clears up after filling an empty directory has failed. That failure is the one worth reporting.
    fn discard_all(&self) {
        self.list().unwrap_or_default().iter().for_each(|name| _ = self.remove(name));
    }

    fn require_empty(&self) -> Result<(), Error> {
        match self.list()?.iter().all(|name| name == "lost+found") {
            true => Ok(()),
            false => Err(Error::NotEmpty(self.root().to_owned())),
        }
    }
}

pub trait File: Send + Sync {
    fn size(&self) -> Result<u64, Error>;
    /// Fills all of `buffer`.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Error>;
    fn write_at(&self, bytes: &[u8], offset: u64) -> Result<(), Error>;
    /// Grows the file to `size`, and takes the room for that from the disk.
    fn allocate(&self, size: u64) -> Result<(), Error>;
    fn truncate(&self, size: u64) -> Result<(), Error>;
    /// Makes contents and size durable. After a failure, unsynced writes may be readable and yet never reach the disk.
    fn sync(&self) -> Result<(), Error>;
    /// Has the kernel drop what it has cached of the file.
    fn forget_cached(&self) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Makes the file, or empties it.
    Create,
}

/// A directory of the real file system.
pub(crate) struct Directory {
    path: PathBuf,
    handle: fs::File,
    watch: StallWatch,
}

impl Directory {
    /// Like [`Self::lock`], but first makes the directory if it is missing.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let absolute = std::path::absolute(path).map_err(failed("find", path))?;
        let missing: Vec<_> = absolute.ancestors().take_while(|ancestor| !ancestor.exists()).collect();
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(failed("create", path))?;
        for parent in missing.iter().filter_map(|made| made.parent()) {
            fs::File::open(parent).and_then(|handle| handle.sync_all()).map_err(failed("sync", parent))?;
        }
        Self::lock(path)
    }

    /// The lock is on the directory itself: there is no file to delete by mistake, and nothing is written.
    pub fn lock(path: &Path) -> Result<Self, Error> {
        let directory = Self::unlocked(path)?;
        match directory.handle.try_lock() {
            Ok(()) => Ok(directory),
            Err(TryLockError::WouldBlock) => Err(Error::Locked(path.to_owned())),
            Err(TryLockError::Error(cause)) => Err(failed("lock", path)(cause)),
        }
    }

    fn unlocked(path: &Path) -> Result<Self, Error> {
        let handle = fs::File::open(path).map_err(failed("open", path))?;
        Ok(Self { path: path.to_owned(), handle, watch: StallWatch::default() })
    }
}

impl Disk for Directory {
    fn root(&self) -> &Path {
        &self.path
    }

    fn list(&self) -> Result<Vec<String>, Error> {
        fs::read_dir(&self.path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect())
            .map_err(failed("list", &self.path))
    }

    fn open(&self, name: &str, access: Access) -> Result<Box<dyn File>, Error> {
        let path = self.path.join(name);
        let create = access == Access::Create;
        let mut options = OpenOptions::new();
        options.read(true).write(access != Access::Read).create(create).truncate(create).mode(0o600);
        let _watched = self.watch.begin_io(NAMING, 0);
        let handle = options.open(&path).map_err(failed("open", &path))?;
        Ok(Box::new(RealFile { path, handle, watch: self.watch.clone(), unsynced: 0.into() }))
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let from = self.path.join(from);
        let _watched = self.watch.begin_io(NAMING, 0);
        fs::rename(&from, self.path.join(to)).map_err(failed("rename", &from))
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        let path = self.path.join(name);
        let _watched = self.watch.begin_io(NAMING, 0);
        fs::remove_file(&path).map_err(failed("remove", &path))
    }

    fn sync_names(&self) -> Result<(), Error> {
        let _watched = self.watch.begin_io(SYNCING, 0);
        self.handle.sync_all().map_err(failed("sync", &self.path))
    }

    fn free_bytes(&self) -> Result<u64, Error> {
        let space = nix::sys::statvfs::fstatvfs(&self.handle).map_err(io::Error::from);
        let space = space.map_err(failed("measure the free space of", &self.path))?;
        Ok(space.blocks_available().saturating_mul(space.fragment_size()))
    }

    fn salt(&self) -> u32 {
        RandomState::new().hash_one(0) as u32
    }

    fn unlock(&self) {
        // Closing the handle unlocks too, so a failure here only delays it.
        let _ = self.handle.unlock();
    }

    fn stall(&self) -> Option<Stall> {
        self.watch.stall()
    }
}

struct RealFile {
    path: PathBuf,
    handle: fs::File,
    watch: StallWatch,
    /// Bytes that the next sync has to write.
    unsynced: AtomicU64,
}

impl File for RealFile {
    fn size(&self) -> Result<u64, Error> {
        Ok(self.handle.metadata().map_err(failed("measure", &self.path))?.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Error> {
        let _watched = self.watch.begin_io("a read from the disk", buffer.len() as u64);
        self.handle.read_exact_at(buffer, offset).map_err(failed("read", &self.path))
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> Result<(), Error> {
        let _watched = self.watch.begin_io(WRITING, bytes.len() as u64);
        self.unsynced.fetch_add(bytes.len() as u64, Relaxed);
        self.handle.write_all_at(bytes, offset).map_err(failed("write", &self.path))
    }

    fn allocate(&self, size: u64) -> Result<(), Error> {
        let _watched = self.watch.begin_io(WRITING, size);
        let allocated = nix::fcntl::posix_fallocate(&self.handle, 0, size as i64).map_err(io::Error::from);
        allocated.map_err(failed("allocate", &self.path))
    }

    fn truncate(&self, size: u64) -> Result<(), Error> {
        let _watched = self.watch.begin_io(WRITING, 0);
        self.handle.set_len(size).map_err(failed("truncate", &self.path))
    }

    fn sync(&self) -> Result<(), Error> {
        let _watched = self.watch.begin_io(SYNCING, self.unsynced.swap(0, Relaxed));
        self.handle.sync_data().map_err(failed("sync", &self.path))
    }

    fn forget_cached(&self) {
        // It is only advice.
        let _ = posix_fadvise(&self.handle, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED);
    }
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { action, path: path.to_owned(), cause }
}
