//! What a handler works with.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::rc::Rc;
use std::sync::Arc;

use pillarbox_auth::Principal;
use pillarbox_control::{Escaped, Failure, FailureKind};
use pillarbox_core::{Authorizer, Draft, Error, Name, Queue, Shard, Ticket, Timestamp, Topology};

use super::transfer::Backup;
use super::{Reply, failure};
use crate::node::Node;
use crate::process::Process;

/// It is made anew for each request, since a connection may outlast a term of leadership.
pub struct Context {
    pub process: Arc<Process>,
    /// On a member that does not serve, this only stands in for one.
    pub node: Arc<Node>,
    pub actor: Actor,
    pub cursors: Rc<Cursors>,
}

/// Who makes a request.
pub enum Actor {
    /// An account on the machine, by its name. No permissions bind it.
    Account(String),
    /// A user of the broker, for whom the agent acts.
    User(Principal),
}

/// What a connection reads in several requests.
#[derive(Default)]
pub struct Cursors {
    pub backup: RefCell<Option<Backup>>,
    /// The snapshot whose bindings are being listed, and how many of them match.
    pub bindings: RefCell<Option<(Arc<Topology>, u64)>>,
}

impl Context {
    pub fn shard(&self) -> &Shard {
        &self.node.shard
    }

    pub fn now(&self) -> Timestamp {
        self.node.clock.now()
    }

    pub fn queue(&self, vhost: &str, name: &str) -> Reply<Arc<Queue>> {
        self.shard().topology().vhost(vhost).and_then(|vhost| vhost.queue(name)).cloned().map_err(failure)
    }

    /// Holds a user to the checks that a client would meet in the vhost.
    pub fn authorize(&self, vhost: &str, check: impl FnOnce(Authorizer<'_>) -> Result<(), Error>) -> Reply<()> {
        let Actor::User(user) = &self.actor else { return Ok(()) };
        Authorizer::enter(&self.shard().topology(), user, vhost).and_then(check).map_err(failure)
    }

    /// Changes definitions, logs `what` was done, and returns once that would survive a power cut.
    pub fn edit<T>(&self, what: impl Display, change: impl FnOnce(&mut Draft<'_>) -> Result<T, Error>) -> Reply<T> {
        let (result, ticket) = self.shard().edit(self.now(), change).map_err(failure)?;
        self.finish(what, ticket).map(|()| result)
    }

    /// One declare, bind, unbind or delete, to be followed by [`Self::finish`]. A user meets `check` in the same edit,
    /// and like a client takes nothing of the disk's reserve.
    pub fn edit_entity<T>(
        &self,
        vhost: &str,
        check: impl FnOnce(Authorizer<'_>) -> Result<(), Error>,
        step: impl FnOnce(&mut Draft<'_>, &Name) -> Result<T, Error>,
    ) -> Reply<(T, Ticket)> {
        let edited = match &self.actor {
            Actor::Account(_) => self.shard().edit(self.now(), |draft| step(draft, &vhost.into())),
            Actor::User(user) => self.shard().edit_one(self.now(), |draft| {
                check(Authorizer::enter(draft.topology(), user, vhost)?)?;
                step(draft, &vhost.into())
            }),
        };
        edited.map_err(failure)
    }

    /// Logs `what` was done, and returns once that would survive a power cut.
    pub fn finish(&self, what: impl Display, ticket: Ticket) -> Reply<()> {
        self.audit(what);
        self.wait_synced(ticket)
    }

    /// Logs an administrative act. `what` must hold no secret.
    pub fn audit(&self, what: impl Display) {
        tracing::info!("admin: {} {}", Escaped(&self.actor), Escaped(what));
    }

    pub fn wait_synced(&self, ticket: Ticket) -> Reply<()> {
        let synced = self.node.stores.wait_synced(ticket);
        synced.map_err(|cause| Failure::new(FailureKind::Unavailable, format!("{cause}. Look before you repeat it")))
    }
}

impl Actor {
    pub fn principal(&self) -> Principal {
        match self {
            Self::Account(_) => Principal::broker(),
            Self::User(user) => user.clone(),
        }
    }
}

impl Display for Actor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(name) => out.write_str(name),
            Self::User(user) => write!(out, "{} (over HTTP)", user.name()),
        }
    }
}
