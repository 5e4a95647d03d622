//! The control socket, through which `pillarctl` and the agent reach the broker. Each connection has a thread, so
//! a handler may block without holding up any client.

mod agent;
mod as_user;
mod calls;
mod certificates;
mod changes;
mod clients;
mod cluster;
mod compose;
mod links;
mod lists;
mod messages;
mod parameters;
mod passes;
mod peer;
mod routing;
mod socket;
mod status;
mod topology;
mod transfer;
mod users;

use std::cell::RefCell;
use std::fmt::Display;
use std::sync::Arc;

use pillarbox_control::{Caller, Escaped, Failure, FailureKind, Router};
use pillarbox_core::{Draft, Error, ErrorKind, Queue, Shard, Ticket, Timestamp, Topology};

use crate::node::Node;
use crate::process::Process;

/// Binds the socket, and serves it until the process ends.
pub fn start(process: Arc<Process>) -> anyhow::Result<()> {
    let subjects = [
        agent::routes,
        as_user::routes,
        certificates::routes,
        changes::routes,
        clients::routes,
        cluster::routes,
        links::routes,
        lists::routes,
        messages::routes,
        parameters::routes,
        routing::routes,
        passes::routes,
        status::routes,
        topology::routes,
        transfer::routes,
        users::routes,
    ];
    socket::listen(process, subjects.iter().fold(Routes::default(), |routes, add| add(routes)))
}

type Routes = Router<Session>;
type Reply<T> = Result<T, Failure>;

/// The state of one control connection.
struct Session {
    process: Arc<Process>,
    /// On a member that does not serve, this only stands in for one.
    node: Arc<Node>,
    backup: RefCell<Option<transfer::Backup>>,
    /// The snapshot whose bindings are being listed, and how many of them match.
    listing: RefCell<Option<(Arc<Topology>, u64)>>,
}

impl Session {
    fn new(process: Arc<Process>, node: Arc<Node>) -> Self {
        Self { process, node, backup: RefCell::default(), listing: RefCell::default() }
    }

    fn shard(&self) -> &Shard {
        &self.node.shard
    }

    fn now(&self) -> Timestamp {
        self.node.clock.now()
    }

    fn queue(&self, vhost: &str, name: &str) -> Reply<Arc<Queue>> {
        self.shard().topology().vhost(vhost).and_then(|vhost| vhost.queue(name)).cloned().map_err(failure)
    }

    /// Changes definitions, logs `what` was done, and returns once that would survive a power cut.
    fn edit<T>(
        &self,
        caller: &Caller,
        what: impl Display,
        change: impl FnOnce(&mut Draft<'_>) -> Result<T, Error>,
    ) -> Reply<T> {
        let (result, ticket) = self.shard().edit(self.now(), change).map_err(failure)?;
        audit(caller, what);
        self.wait_synced(ticket)?;
        Ok(result)
    }

    fn wait_synced(&self, ticket: Ticket) -> Reply<()> {
        let synced = self.node.stores.wait_synced(ticket);
        synced.map_err(|cause| Failure::new(FailureKind::Unavailable, format!("{cause}. Look before you repeat it")))
    }
}

/// Logs an administrative change. `what` must hold no secret.
fn audit(caller: &Caller, what: impl Display) {
    tracing::info!("admin: {} {}", Escaped(&caller.name), Escaped(what));
}

fn failure(error: Error) -> Failure {
    let kind = match error.kind {
        ErrorKind::NotFound => FailureKind::NotFound,
        ErrorKind::AccessRefused | ErrorKind::WrongPort => FailureKind::Denied,
        ErrorKind::Locked | ErrorKind::LimitReached => FailureKind::Conflict,
        ErrorKind::Precondition | ErrorKind::TooLarge => FailureKind::Invalid,
        ErrorKind::Forced | ErrorKind::Unavailable => FailureKind::Unavailable,
    };
    Failure::new(kind, error.text)
}

fn invalid(cause: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Invalid, cause)
}

fn not_found(cause: String) -> Error {
    Error::new(ErrorKind::NotFound, cause)
}
