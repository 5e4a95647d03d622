//! Lets a task wait for the core, which knows only wakers.

use std::sync::Arc;
use std::task::{Wake, Waker};

use tokio::sync::Notify;

/// A waker that one task can await. A wake that comes before the wait is kept.
#[derive(Default)]
pub struct Wakeup(Notify);

impl Wakeup {
    pub fn waker(self: &Arc<Self>) -> Waker {
        self.clone().into()
    }

    pub async fn wait(&self) {
        self.0.notified().await;
    }
}

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}
