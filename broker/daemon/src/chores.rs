//! The thread for the broker's work that may block or belongs to no connection: disk reads, expiry, spilling.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{Wake, Waker};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use pillarbox_core::Shard;

use crate::services::{Services, THREAD_PATIENCE};

const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// Dropping it stops the thread, and waits for that.
pub struct Chores {
    progress: Arc<Progress>,
    thread: Option<JoinHandle<()>>,
}

/// Tells chores that run from those that hang.
#[derive(Clone)]
pub struct ChoresProbe {
    progress: Arc<Progress>,
    thread: Thread,
}

#[derive(Default)]
struct Progress {
    rounds: AtomicU64,
    stop: AtomicBool,
}

impl Chores {
    pub fn start(services: Arc<Services>, shard: Arc<Shard>) -> io::Result<Self> {
        let progress = Arc::new(Progress::default());
        let shared = progress.clone();
        let thread = thread::Builder::new().name("chores".into()).spawn(move || {
            let wakeup = Arc::new(Unpark { thread: thread::current(), woken: AtomicBool::new(false) });
            let waker = Waker::from(wakeup.clone());
            while !shared.stop.load(SeqCst) {
                let round = services.threads.begin("a round of reading ahead and expiry", THREAD_PATIENCE);
                let next = shard.run_chores(services.clock.now(), &waker);
                drop(round);
                shared.rounds.fetch_add(1, SeqCst);
                // A read that waited for the store may have used up the thread's own wake-up.
                if !wakeup.woken.swap(false, SeqCst) && !shared.stop.load(SeqCst) {
                    thread::park_timeout((next - services.clock.now()).min(LONGEST_SLEEP));
                    wakeup.woken.store(false, SeqCst);
                }
            }
        })?;
        Ok(Self { progress, thread: Some(thread) })
    }

    pub fn probe(&self) -> ChoresProbe {
        let thread = self.thread.as_ref().expect("the thread is joined only in the drop").thread().clone();
        ChoresProbe { progress: self.progress.clone(), thread }
    }
}

impl ChoresProbe {
    /// Counts the finished rounds, and asks for another, so that the count rises unless the thread is stuck.
    pub fn rounds(&self) -> u64 {
        let rounds = self.progress.rounds.load(SeqCst);
        self.thread.unpark();
        rounds
    }
}

impl Drop for Chores {
    fn drop(&mut self) {
        self.progress.stop.store(true, SeqCst);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // A panic there has already ended the process.
            let _ = thread.join();
        }
    }
}

struct Unpark {
    thread: Thread,
    woken: AtomicBool,
}

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.woken.store(true, SeqCst);
        self.thread.unpark();
    }
}
