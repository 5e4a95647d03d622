//! Talk between members, over any stream whose other end is known by name.

use tokio::io::{AsyncRead, AsyncWrite};

use crate::runtime::Task;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub trait Dialer: Send + Sync {
    /// Connects to `address`, and fails unless the member `name` proves to be there.
    fn dial(&self, name: &str, address: &str) -> Task<Box<dyn Stream>>;
}
