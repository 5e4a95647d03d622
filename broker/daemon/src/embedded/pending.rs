//! Results that are yet to come, and errors.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// A call that has not begun. `.await` it under any runtime, or [`wait`](Self::wait) for it with none.
#[must_use = "nothing happens until it is awaited or waited for"]
pub struct Pending<'a, T>(Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub struct Error {
    kind: ErrorKind,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The broker could not start.
    Start,
    /// There is no such queue or exchange, or it has been deleted.
    NotFound,
    /// The request is wrong, or over a limit.
    Invalid,
    /// A queue that refuses messages when it is full did so.
    Full,
    TimedOut,
    /// The broker has stopped, or its disk has failed.
    Unavailable,
}

impl<'a, T> Pending<'a, T> {
    pub(super) fn new(work: impl Future<Output = Result<T, Error>> + Send + 'a) -> Self {
        Self(Box::pin(work))
    }

    /// Blocks the thread.
    pub fn wait(self) -> Result<T, Error> {
        self.wait_timeout(Duration::MAX)
    }

    /// After [`ErrorKind::TimedOut`] a publish or a change may still take effect. A consumer misses nothing.
    pub fn wait_timeout(self, limit: Duration) -> Result<T, Error> {
        let (began, waker) = (Instant::now(), Waker::from(Arc::new(Unpark(thread::current()))));
        // Inside a task of tokio's, a spent budget would wait for the very thread that this blocks.
        let mut work = tokio::task::unconstrained(self);
        loop {
            if let Poll::Ready(result) = Pin::new(&mut work).poll(&mut Context::from_waker(&waker)) {
                return result;
            }
            let left = limit.checked_sub(began.elapsed());
            thread::park_timeout(left.ok_or_else(|| Error::new(ErrorKind::TimedOut, "the time ran out"))?);
        }
    }
}

impl<T> Future for Pending<'_, T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(cx)
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    pub(super) fn stopped() -> Self {
        Self::new(ErrorKind::Unavailable, "the broker has stopped")
    }
}

#[doc(hidden)]
impl From<pillarbox_core::Error> for Error {
    fn from(error: pillarbox_core::Error) -> Self {
        use pillarbox_core::ErrorKind::{Forced, NotFound, Unavailable};
        let kind = match error.kind {
            NotFound => ErrorKind::NotFound,
            Forced | Unavailable => ErrorKind::Unavailable,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, error.text)
    }
}

#[doc(hidden)]
impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::new(ErrorKind::Unavailable, error.to_string())
    }
}
