//! One connection to a member, made when it is needed, with many requests in flight.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Shared;
use crate::metadata::ClusterId;
use crate::runtime::{self, Task, work_on};
use crate::wire::{self, Reply, Request, Rpc};

/// How long a connection or a reply may take. After that a new connection is quicker than TCP's retries.
pub(crate) const RPC_TIMEOUT: Duration = Duration::from_secs(2);
/// A large request gets a second more for each this many bytes.
const SLOWEST_BYTES_PER_SECOND: u64 = 1 << 20;

type Call = (Task<Vec<u8>>, oneshot::Sender<Reply>);

/// A request that is given up does no harm to the others. Dropping every clone closes the connection.
#[derive(Clone)]
pub(crate) struct RpcClient {
    shared: Arc<Shared>,
    name: Arc<str>,
    cluster: Option<ClusterId>,
    calls: mpsc::UnboundedSender<Call>,
}

impl RpcClient {
    pub fn new(shared: &Arc<Shared>, name: &str, address: &str, patience: Duration) -> Self {
        let (calls, waiting) = mpsc::unbounded_channel();
        let connection =
            Connection { shared: shared.clone(), name: name.into(), address: address.into(), patience, waiting };
        runtime::spawn(connection.run());
        Self { shared: shared.clone(), name: name.into(), cluster: shared.vote_state().cluster, calls }
    }

    pub fn ask(&self, ask: Rpc) -> impl Future<Output = io::Result<Reply>> + use<> {
        self.send(ask, 0, |_| {})
    }

    /// Queues the request at once, so that requests go out in the order of the calls.
    pub fn send<F>(&self, ask: Rpc, size: usize, payload: F) -> impl Future<Output = io::Result<Reply>> + use<F>
    where
        F: FnOnce(&mut Vec<u8>) + Send + 'static,
    {
        let (reply, replied) = oneshot::channel();
        let request =
            Request { version: ask.version(), cluster: self.cluster, held: self.shared.held_by(&self.name), ask };
        // If the connection has ended, so has the wait for the reply.
        let _ = self.calls.send((work_on(size, move || wire::frame(&request, payload)), reply));
        async move {
            match replied.await.map_err(|_| io::Error::other("the connection was lost"))? {
                Reply::Refused(cause) => Err(io::Error::other(cause)),
                reply => Ok(reply),
            }
        }
    }
}

struct Connection {
    shared: Arc<Shared>,
    name: String,
    address: String,
    patience: Duration,
    waiting: mpsc::UnboundedReceiver<Call>,
}

impl Connection {
    async fn run(mut self) {
        while let Some(first) = self.waiting.recv().await {
            if let Err(error) = self.exchange(first).await {
                self.shared.note_trouble(&self.name, Some(error.to_string()));
                self.shared.volatile.lock().peer(&self.name).is_closed |=
                    error.kind() == io::ErrorKind::ConnectionRefused;
                while self.waiting.try_recv().is_ok() {}
            }
        }
    }

    async fn exchange(&mut self, first: Call) -> io::Result<()> {
        let silent = |_| io::Error::new(io::ErrorKind::TimedOut, "it does not answer");
        let stream =
            timeout(RPC_TIMEOUT, self.shared.dialer.dial(&self.name, &self.address)).await.map_err(silent)??;
        let (input, mut output) = tokio::io::split(stream);
        let mut input = BufReader::with_capacity(1024, input);
        let (sent, mut unanswered) = mpsc::unbounded_channel();
        let write = async {
            let mut next = Some(first);
            while let Some((frame, reply)) = next {
                let frame = frame.await?;
                let _ = sent.send((frame.len() as u64, reply));
                output.write_all(&frame).await?;
                output.flush().await?;
                drop(frame);
                next = self.waiting.recv().await;
            }
            Ok(())
        };
        let read = async {
            loop {
                let (size, reply) = tokio::select! {
                    biased;
                    Some(call) = unanswered.recv() => call,
                    // The other end has closed an idle connection, or speaks out of turn.
                    _ = input.fill_buf() => return Ok(()),
                };
                let patience = self.patience + Duration::from_secs(size / SLOWEST_BYTES_PER_SECOND);
                let (mut answer, payload) = timeout(patience, wire::read(&mut input)).await.map_err(silent)??;
                self.shared.volatile.lock().peer(&self.name).is_closed = false;
                match &mut answer {
                    Reply::Donation { bytes } => *bytes = payload,
                    Reply::Refused(cause) => self.shared.note_trouble(&self.name, Some(cause.clone())),
                    Reply::Appended { .. } | Reply::About(_) | Reply::Voted { .. } => {
                        self.shared.note_trouble(&self.name, None)
                    }
                    _ => {}
                }
                let _ = reply.send(answer);
            }
        };
        tokio::select! {
            biased;
            written = write => written,
            read = read => read,
        }
    }
}
