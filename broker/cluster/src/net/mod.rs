//! Talk between members, over any stream whose other end is known by name.

use crate::runtime::Task;

pub(crate) mod client;
pub(crate) mod rpc;
pub(crate) mod server;
pub(crate) mod wire;

use tokio::io::{AsyncRead, AsyncWrite};

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub trait Dialer: Send + Sync {
    /// Connects to `address`, and fails unless the member `name` proves to be there.
    fn dial(&self, name: &str, address: &str) -> Task<Box<dyn Stream>>;
}
