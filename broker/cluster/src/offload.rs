//! Keeps the copying of a large batch off the member's thread, where heartbeats would wait for it.

use std::io;

use crate::journal::Task;

const LARGE_PAYLOAD: usize = 8 << 20;

/// Starts `work` on a payload of this size.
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
