//! Tasks, threads and chance: what a simulation has to replace, beside the disk and the network.

use std::io;

use futures_util::future::BoxFuture;
use pillarbox_store::StallWatch;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

#[cfg(feature = "simulation")]
use crate::fake::Process;

pub type Task<T> = BoxFuture<'static, io::Result<T>>;

const LARGE_PAYLOAD: usize = 8 << 20;

pub(crate) fn spawn<T: Send + 'static>(task: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    #[cfg(feature = "simulation")]
    if let Some(process) = Process::current() {
        return process.spawn(task);
    }
    tokio::spawn(task)
}

pub(crate) fn random() -> u32 {
    #[cfg(feature = "simulation")]
    if let Some(process) = Process::current() {
        return process.random();
    }
    rand::random()
}

/// Runs a job that waits for the disk, and whose calls on it `_watch` times.
pub(crate) async fn on_disk<T: Send + 'static>(
    _watch: StallWatch,
    job: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    #[cfg(feature = "simulation")]
    if let Some(process) = Process::current() {
        process.disk().delay(&_watch).await;
        return job();
    }
    tokio::task::spawn_blocking(job).await?
}

/// Runs a job that waits for no sync, but that a busy disk can hold up all the same.
pub(crate) async fn off_thread(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    #[cfg(feature = "simulation")]
    if Process::current().is_some() {
        job();
        return Ok(());
    }
    Ok(tokio::task::spawn_blocking(job).await?)
}

/// A channel with one end in a job [`on_disk`]. A simulated job cannot wait, so its channel has no bound.
pub(crate) fn channel<T>(bound: usize) -> (mpsc::Sender<T>, mpsc::Receiver<T>) {
    #[cfg(feature = "simulation")]
    let bound = Process::current().map_or(bound, |_| 1 << 20);
    mpsc::channel(bound)
}

/// Waits until a job may begin to read from a [`channel`]. A simulated job needs all that will ever be sent.
pub(crate) async fn readable<T>(receiver: mpsc::Receiver<T>) -> mpsc::Receiver<T> {
    #[cfg(feature = "simulation")]
    while Process::current().is_some() && !receiver.is_closed() {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    receiver
}

/// Starts `work` on a payload of this size. A large one is kept off the member's thread, where heartbeats would wait.
pub(crate) fn work_on<T: Send + 'static>(
    size: usize,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Task<T> {
    if size <= LARGE_PAYLOAD {
        return Box::pin(std::future::ready(work()));
    }
    let worker = tokio::task::spawn_blocking(work);
    Box::pin(async { worker.await? })
}
