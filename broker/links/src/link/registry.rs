//! A shard's links: what administrators see of each, and its attempts to stay up.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use pillarbox_control::Escaped;
use pillarbox_control::api::{LinkState, LinkStatus};
use pillarbox_core::{Shard, Timestamp};
use tokio::sync::Notify;
use tracing::{info, warn};

use crate::worker::{Backoff, Context};

const FIRST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Registry {
    all: Mutex<BTreeMap<u32, Arc<Entry>>>,
    last_id: AtomicU32,
}

struct Entry {
    status: Mutex<LinkStatus>,
    /// When its state last changed. That becomes a date only when it is shown, as the machine's clock may step.
    since: Mutex<Timestamp>,
    restart: Notify,
}

impl Registry {
    pub fn list(&self, shard: &Shard) -> Vec<LinkStatus> {
        let describe = |entry: &Arc<Entry>| {
            let status = entry.status.lock();
            LinkStatus { since: shard.calendar().date(*entry.since.lock()).as_secs(), ..status.clone() }
        };
        let mut all: Vec<_> = self.all.lock().values().map(describe).collect();
        all.sort_by(|a, b| (&a.vhost, &a.name, a.federated()).cmp(&(&b.vhost, &b.name, b.federated())));
        all
    }

    /// Returns how many links have that name.
    pub fn restart(&self, vhost: &str, name: &str) -> usize {
        let is_named = |status: &LinkStatus| status.vhost == vhost && status.name == name;
        let named: Vec<_> = self.all.lock().values().filter(|entry| is_named(&entry.status.lock())).cloned().collect();
        named.iter().for_each(|entry| entry.restart.notify_one());
        named.len()
    }
}

/// It is listed until it is dropped.
pub struct Link {
    pub context: Arc<Context>,
    registry: Arc<Registry>,
    entry: Arc<Entry>,
}

impl Link {
    pub fn new(context: Arc<Context>, registry: Arc<Registry>, status: LinkStatus) -> Self {
        let (id, since) = (registry.last_id.fetch_add(1, Relaxed) + 1, Mutex::new(context.clock.now()));
        let entry = Arc::new(Entry { status: Mutex::new(LinkStatus { id, ..status }), since, restart: Notify::new() });
        registry.all.lock().insert(id, entry.clone());
        Self { context, registry, entry }
    }

    /// Hold it only for a moment.
    pub fn status(&self) -> MutexGuard<'_, LinkStatus> {
        self.entry.status.lock()
    }

    /// Logs it if it is news. The problem must quote no secret.
    pub fn set_state(&self, state: LinkState, problem: Option<String>) {
        let mut status = self.status();
        if (status.state, &status.problem) == (state, &problem) {
            return;
        }
        if status.state != state {
            *self.entry.since.lock() = self.context.clock.now();
        }
        (status.state, status.problem) = (state, problem.clone());
        let news = format!("{} in vhost '{}' is {state}", status.title(), status.vhost);
        drop(status);
        match problem {
            Some(problem) => warn!("{}: {}", Escaped(news), Escaped(problem)),
            None => info!("{}", Escaped(news)),
        }
    }

    /// Makes attempts until one has done all that the link is for. Each pause is up to twice the last.
    pub async fn keep_up<F: Future<Output = Result<()>>>(&self, longest_pause: Duration, attempt: impl Fn() -> F) {
        let mut backoff = Backoff::new(FIRST_PAUSE, longest_pause);
        loop {
            let (began, forwarded) = (Instant::now(), self.status().forwarded);
            let result = tokio::select! {
                result = attempt() => Some(result),
                () = self.entry.restart.notified() => None,
            };
            self.status().unconfirmed = 0;
            match result {
                Some(Ok(())) => return,
                Some(Err(_)) if self.context.shard.is_stopping() => std::future::pending().await,
                Some(Err(error)) => {
                    self.status().failures += 1;
                    self.set_state(LinkState::Down, Some(format!("{error:#}")));
                }
                None => {
                    self.set_state(LinkState::Starting, None);
                    continue;
                }
            }
            if began.elapsed() > longest_pause || self.status().forwarded > forwarded {
                backoff.reset();
            }
            // Chance keeps the links that fell together from coming back together.
            let pause = backoff.next_pause().mul_f64(rand::random_range(0.75..1.0));
            let _ = tokio::time::timeout(pause, self.entry.restart.notified()).await;
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let id = self.status().id;
        self.registry.all.lock().remove(&id);
    }
}
