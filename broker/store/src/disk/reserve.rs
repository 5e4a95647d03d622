//! Room that the store holds on to, so that it can still free more when something has filled the disk.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::{Access, Disk, File};
use crate::error::Error;
use crate::stall::Stall;

/// Old definitions are nowhere but in the checkpoint, so one bad sector there would cost everything.
pub(crate) const CHECKPOINT_COPY: &str = "checkpoint-copy";
const RESERVE: &str = "reserve";
/// The file shrinks in steps, as whatever filled the disk may take all that it gives up.
const STEP: u64 = 64 << 10;
/// What [`Reserve::make_room`] leaves free.
const SMALL_FILES: u64 = 128 << 10;

/// A file with no contents, and after it the checkpoint's copy.
pub(crate) struct Reserve {
    disk: Arc<dyn Disk>,
    wanted: u64,
    held: AtomicU64,
    lacks_copy: AtomicBool,
}

impl Reserve {
    pub fn open(disk: Arc<dyn Disk>, wanted: u64) -> Arc<Self> {
        let held = if wanted > 0 { disk.open(RESERVE, Access::Read).and_then(|file| file.size()).ok() } else { None };
        Arc::new(Self { disk, wanted, held: held.unwrap_or(0).into(), lacks_copy: false.into() })
    }

    /// The same disk, on which a write that finds no room takes it from here.
    pub fn backing(self: &Arc<Self>) -> Arc<dyn Disk> {
        Arc::new(Backed { inner: self.disk.clone(), reserve: self.clone() })
    }

    pub fn held(&self) -> u64 {
        self.held.load(Relaxed)
    }

    /// Grows the file again, by at most half of what is free.
    pub fn refill(&self, free_bytes: u64) {
        let held = self.held();
        let size = self.wanted.min(held + (free_bytes / 2).saturating_sub(SMALL_FILES) / STEP * STEP);
        if size <= held || (size < self.wanted && held > 0) {
            return;
        }
        // A failure costs nothing now, and the compactor tries again.
        if let Ok(file) = self.disk.open(RESERVE, if held == 0 { Access::Create } else { Access::Write }) {
            let _ = file.allocate(size);
            self.held.store(file.size().unwrap_or(held), Relaxed);
        }
    }

    /// Frees a few blocks for the small files that others keep on this disk, if there are none.
    pub fn make_room(&self) -> Result<(), Error> {
        if self.is_needed()? && !self.shrink(SMALL_FILES) && self.disk.free_bytes()? == 0 {
            self.give_up_copy();
        }
        Ok(())
    }

    pub fn is_needed(&self) -> Result<bool, Error> {
        Ok(self.disk.free_bytes()? < SMALL_FILES)
    }

    /// Returns whether there was a copy.
    pub fn give_up_copy(&self) -> bool {
        self.lacks_copy.store(true, Relaxed);
        let removed = self.disk.remove(CHECKPOINT_COPY).is_ok();
        if removed {
            tracing::warn!("the disk is full, so the checkpoint has no copy until there is room");
        }
        removed
    }

    pub fn lacks_copy(&self) -> bool {
        self.lacks_copy.load(Relaxed)
    }

    pub fn note_new_copy(&self) {
        self.lacks_copy.store(false, Relaxed);
    }

    fn shrink(&self, bytes: u64) -> bool {
        let held = self.held();
        let size = held.saturating_sub(bytes.max(STEP));
        let shrunk = held > 0 && self.disk.open(RESERVE, Access::Write).and_then(|file| file.truncate(size)).is_ok();
        if shrunk {
            self.held.store(size, Relaxed);
        }
        shrunk
    }

    /// Unlike a failed sync, a write that found no room can safely be made again.
    fn retry<T>(&self, bytes: u64, operation: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        loop {
            match operation() {
                Err(error) if error.is_disk_full() && (self.shrink(bytes / 8) || self.give_up_copy()) => {}
                outcome => return outcome,
            }
        }
    }
}

struct Backed<T> {
    inner: T,
    reserve: Arc<Reserve>,
}

impl Disk for Backed<Arc<dyn Disk>> {
    fn root(&self) -> &Path {
        self.inner.root()
    }

    fn list(&self) -> Result<Vec<String>, Error> {
        self.inner.list()
    }

    fn open(&self, name: &str, access: Access) -> Result<Box<dyn File>, Error> {
        if access == Access::Read {
            return self.inner.open(name, access);
        }
        let inner = self.reserve.retry(0, || self.inner.open(name, access))?;
        Ok(Box::new(Backed { inner, reserve: self.reserve.clone() }))
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        self.reserve.retry(0, || self.inner.rename(from, to))
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        self.inner.remove(name)
    }

    fn sync_names(&self) -> Result<(), Error> {
        self.inner.sync_names()
    }

    fn free_bytes(&self) -> Result<u64, Error> {
        self.inner.free_bytes()
    }

    fn salt(&self) -> u32 {
        self.inner.salt()
    }

    fn unlock(&self) {
        self.inner.unlock();
    }

    fn stall(&self) -> Option<Stall> {
        self.inner.stall()
    }

    #[cfg(feature = "simulation")]
    fn as_fake(&self) -> Option<&crate::fake::FakeDisk> {
        self.inner.as_fake()
    }
}

impl File for Backed<Box<dyn File>> {
    fn size(&self) -> Result<u64, Error> {
        self.inner.size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Error> {
        self.inner.read_at(buffer, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> Result<(), Error> {
        self.reserve.retry(bytes.len() as u64, || self.inner.write_at(bytes, offset))
    }

    fn allocate(&self, size: u64) -> Result<(), Error> {
        self.inner.allocate(size)
    }

    fn truncate(&self, size: u64) -> Result<(), Error> {
        self.inner.truncate(size)
    }

    fn forget_cached(&self) {
        self.inner.forget_cached();
    }

    fn sync(&self) -> Result<(), Error> {
        self.inner.sync()
    }
}
