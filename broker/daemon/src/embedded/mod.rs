//! A broker inside another program. What is public here is the library's whole promise.
//!
//! Every call runs on the broker's own threads. Its result can be awaited under any runtime, or waited for with none.

mod builder;
mod consumer;
mod message;
mod pending;

use std::sync::Arc;
use std::time::{Duration, Instant};

use pillarbox_admin::definitions;
use pillarbox_control::api::LinkState;
use pillarbox_core::{BindingSpec, Destination, QueueSpec, Session};
use pillarbox_links::Links;
use pillarbox_links::local::LocalClient;
use pillarbox_persistence::StoredShard;
use serde_json::Value as Json;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::sync::{Mutex, watch};

pub use self::builder::Builder;
pub use self::consumer::{Consumer, Delivery};
pub use self::message::Message;
pub use self::pending::{Error, ErrorKind, Pending};
use crate::leader::{GOODBYE_TIME, Leader};
use crate::services::Services;

const VHOST: &str = "/";
/// How long consumers get to pass on their last acknowledgements.
const PARTING_TIME: Duration = Duration::from_secs(2);

/// A running broker. Share it between threads by reference or in an [`Arc`]. Dropping it stops it.
pub struct Broker {
    services: Arc<Services>,
    stored: StoredShard,
    links: Arc<Links>,
    /// Opened by the first publish, and again after a failure.
    publisher: Arc<Mutex<Option<LocalClient>>>,
    /// Each consumer's task holds a receiver.
    stopping: watch::Sender<()>,
    running: Option<(Leader, Runtime)>,
    temporary: Option<TempDir>,
}

/// How a shovel or a federation link is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Link {
    /// The shovel's, or the upstream's.
    pub name: String,
    pub is_running: bool,
    /// Why it is down or held up.
    pub problem: Option<String>,
    /// How many messages it has moved.
    pub forwarded: u64,
}

impl Broker {
    /// Starts a broker with no ports, which keeps nothing when it stops.
    pub fn temporary() -> Result<Self, Error> {
        Self::builder().start()
    }

    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Makes a queue, unless there is one of that name. It is durable if the broker has a data directory.
    pub fn declare_queue(&self, name: &str) -> Pending<'_, ()> {
        let spec = QueueSpec { name: name.into(), durable: self.temporary.is_none(), ..Default::default() };
        self.change(move |session| match session.find_queue(&spec.name) {
            Err(_) if !spec.name.is_empty() => session.declare_queue(spec).map(drop),
            found => found.map(drop),
        })
    }

    /// Has an exchange, such as `amq.topic`, send the messages that match `key` to a queue.
    pub fn bind(&self, queue: &str, exchange: &str, key: &str) -> Pending<'_, ()> {
        let (source, destination) = (exchange.into(), Destination::Queue(queue.into()));
        let spec = BindingSpec { source, destination, key: key.into(), arguments: Default::default() };
        self.change(move |session| session.bind(spec))
    }

    /// Adds exchanges, queues with arguments, policies, users or links, in the format of a definitions file.
    /// They apply whole or not at all.
    pub fn define(&self, definitions: Json) -> Pending<'_, ()> {
        let (StoredShard { shard, stores }, now) = (self.stored.clone(), self.services.clock.now());
        let apply = move || {
            let ticket = definitions::apply(&shard, &definitions::parse(&definitions.to_string()), now);
            let ticket = ticket.map_err(|error| Error::new(ErrorKind::Invalid, format!("{error:#}")))?;
            Ok(stores.wait_synced(ticket).map_err(pillarbox_core::Error::from)?)
        };
        Pending::new(async move { self.services.runtime.spawn_blocking(apply).await? })
    }

    /// Is done once the broker is responsible for the message. It waits while memory or disk is low.
    pub fn publish(&self, message: Message) -> Pending<'_, ()> {
        self.publish_all([message])
    }

    /// The same for many, in order and with one write to the disk. After [`ErrorKind::Full`] or
    /// [`ErrorKind::NotFound`], the other messages may have been published.
    pub fn publish_all(&self, messages: impl IntoIterator<Item = Message>) -> Pending<'_, ()> {
        let messages: Result<Vec<_>, _> = messages.into_iter().map(|own| own.into_core(&self.services)).collect();
        let (services, publisher) = (self.services.clone(), self.publisher.clone());
        self.run(async move {
            let (messages, mut slot) = (messages?, publisher.lock().await);
            let mut client = slot.take().map_or_else(|| open(&services), Ok)?;
            let sent = client.publish(&messages).await?;
            *slot = Some(client);
            drop(slot);
            for (placed, message) in sent.confirmed().await?.into_iter().zip(&messages) {
                let key = || String::from_utf8_lossy(message.key());
                if placed.refused > 0 {
                    return Err(Error::new(ErrorKind::Full, format!("a full queue refused a message to '{}'", key())));
                } else if placed.queues == 0 && message.exchange().is_empty() {
                    return Err(Error::new(ErrorKind::NotFound, format!("no queue '{}'", key())));
                }
            }
            Ok(())
        })
    }

    /// Starts taking a queue's messages. The consumer holds at most `prefetch` that are not yet acknowledged.
    pub fn consume(&self, queue: &str, prefetch: u16) -> Pending<'_, Consumer> {
        let (services, queue, stopping) = (self.services.clone(), queue.to_owned(), self.stopping.subscribe());
        self.run(async move { Consumer::start(services, &queue, prefetch, stopping) })
    }

    pub fn links(&self) -> Vec<Link> {
        let all = self.links.list().into_iter();
        all.map(|link| Link {
            is_running: link.state == LinkState::Running,
            name: link.name,
            problem: link.problem,
            forwarded: link.forwarded,
        })
        .collect()
    }

    /// Closes connections and the journal. It blocks, for up to a few seconds if a client is slow to leave.
    pub fn stop(mut self) -> Result<(), Error> {
        self.halt()
    }

    fn halt(&mut self) -> Result<(), Error> {
        let Some((leader, runtime)) = self.running.take() else { return Ok(()) };
        self.stopping.send_replace(());
        let began = Instant::now();
        while self.stopping.receiver_count() > 0 && began.elapsed() < PARTING_TIME {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.publisher = Arc::default();
        let stop = || {
            let _runtime = runtime;
            leader.stop(pillarbox_net::SHUTDOWN_REASON, GOODBYE_TIME)
        };
        outside_any_runtime(stop, ErrorKind::Unavailable)
    }

    fn change(
        &self,
        act: impl FnOnce(&mut Session) -> Result<(), pillarbox_core::Error> + Send + 'static,
    ) -> Pending<'_, ()> {
        let services = self.services.clone();
        self.run(async move { Ok(open(&services)?.define(act).await?) })
    }

    fn run<T: Send + 'static>(&self, work: impl Future<Output = Result<T, Error>> + Send + 'static) -> Pending<'_, T> {
        Pending::new(async move { self.services.runtime.spawn(work).await? })
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        if let Err(error) = self.halt() {
            tracing::error!("the broker did not stop cleanly: {error}");
        }
    }
}

fn open(services: &Services) -> Result<LocalClient, Error> {
    Ok(LocalClient::open(&services.server, &services.clock, VHOST, "embedded")?)
}

/// Tokio forbids starting or ending a runtime inside the caller's.
fn outside_any_runtime<T: Send>(act: impl FnOnce() -> anyhow::Result<T> + Send, kind: ErrorKind) -> Result<T, Error> {
    let result = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, act)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    result.map_err(|error| Error::new(kind, format!("{error:#}")))
}
