//! A backup that is read a chunk at a time.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pillarbox_control::Failure;
use pillarbox_store::{BackupReport, Error};

use crate::failure::{Reply, unavailable};

const CHUNK: usize = 1 << 20;
/// A backup keeps the store from freeing space, so one that nobody reads is given up.
const PATIENCE: Duration = Duration::from_secs(300);

/// A thread that writes a backup into a pipe. It stops when this is dropped.
pub struct Backup {
    pipe: UnixStream,
    total: Arc<AtomicU64>,
    writer: JoinHandle<Result<BackupReport, Error>>,
}

impl Backup {
    pub fn start<F>(write: F) -> Reply<Self>
    where
        F: FnOnce(&mut dyn Write, &mut dyn FnMut(u64, u64)) -> Result<BackupReport, Error> + Send + 'static,
    {
        // Unlike a plain pipe, a socket can time out.
        let (pipe, mut inlet) = UnixStream::pair().map_err(failed)?;
        inlet.set_write_timeout(Some(PATIENCE)).map_err(failed)?;
        let total = Arc::new(AtomicU64::new(0));
        let known_total = total.clone();
        let write = move || write(&mut inlet, &mut |_, total| known_total.store(total, Relaxed));
        let writer = thread::Builder::new().name("backup".into()).spawn(write).map_err(failed)?;
        Ok(Self { pipe, total, writer })
    }

    /// The next chunk, and whether it is the last. Only [`Self::finish`] then says that the backup is whole.
    pub fn read(&self) -> Reply<(Vec<u8>, bool)> {
        let mut data = Vec::with_capacity(CHUNK);
        let length = (&self.pipe).take(CHUNK as u64).read_to_end(&mut data).map_err(failed)?;
        Ok((data, length < CHUNK))
    }

    /// Its size in bytes, as far as that is known yet.
    pub fn total(&self) -> u64 {
        self.total.load(Relaxed)
    }

    pub fn finish(self) -> Reply<BackupReport> {
        self.writer.join().map_err(|_| failed("its thread panicked"))?.map_err(failed)
    }
}

fn failed(cause: impl std::fmt::Display) -> Failure {
    unavailable(format!("the backup failed: {cause}"))
}
