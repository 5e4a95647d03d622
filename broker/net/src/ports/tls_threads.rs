//! TLS handshakes run on threads of their own, which give way to those that carry messages.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;
use tracing::{debug, warn};

/// Beside a busy worker such a thread still gets a tenth of a core, so clients can connect under any load.
const NICENESS: i32 = 10;

/// It keeps nothing of a server: a task here is dropped with the one that waits for it.
static THREADS: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(cores).thread_name("handshakes").on_thread_start(lower_priority).enable_time();
    builder.build().inspect_err(|error| warn!("TLS handshakes have no threads of their own: {error}")).ok()
});

/// A socket in `handshake` stays registered with the caller's runtime. `None` if that is stopping.
pub async fn run<T: Send + 'static>(handshake: impl Future<Output = T> + Send + 'static) -> Option<T> {
    let task = match &*THREADS {
        Some(threads) => threads.spawn(handshake),
        None => tokio::spawn(handshake),
    };
    AbortOnDropHandle::new(task).await.ok()
}

/// Lowers the priority of the calling thread, for good.
pub fn lower_priority() {
    let own = rustix::process::getpriority_process(None).unwrap_or(0);
    if let Err(error) = rustix::process::setpriority_process(None, own.max(NICENESS)) {
        debug!("cannot lower a thread's priority: {error}");
    }
}
