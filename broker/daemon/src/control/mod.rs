//! The control socket, through which `pillarctl` and the agent reach the broker. Each connection has a thread, so
//! a handler may block without holding up any client.

mod agent;
mod certificates;
mod changes;
mod clients;
mod cluster;
mod compose;
mod context;
mod dispatch;
mod links;
mod lists;
mod logins;
mod messages;
mod parameters;
mod passes;
mod peer;
mod publish_get;
mod routing;
mod socket;
mod status;
mod topology;
mod transfer;
mod users;

use std::sync::Arc;

use pillarbox_control::{Failure, FailureKind, Router};
use pillarbox_core::{Error, ErrorKind};

use self::context::Context;
use crate::process::Process;

/// Binds the socket, and serves it until the process ends.
pub fn start(process: Arc<Process>) -> anyhow::Result<()> {
    let subjects = [
        agent::routes,
        certificates::routes,
        changes::routes,
        clients::routes,
        cluster::routes,
        links::routes,
        lists::routes,
        logins::routes,
        messages::routes,
        parameters::routes,
        publish_get::routes,
        routing::routes,
        status::routes,
        topology::routes,
        transfer::routes,
        users::routes,
    ];
    socket::listen(process, subjects.iter().fold(Routes::default(), |routes, add| add(routes)))
}

type Routes = Router<dispatch::Connection>;
type Reply<T> = Result<T, Failure>;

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
