//! Why a request fails.

use pillarbox_control::api::ClusterStatus;
use pillarbox_control::{Failure, FailureKind};
use pillarbox_core::{Error, ErrorKind};
use pillarbox_membership::Cluster;

pub type Reply<T> = Result<T, Failure>;

pub fn failure(error: Error) -> Failure {
    let kind = match error.kind {
        ErrorKind::NotFound => FailureKind::NotFound,
        ErrorKind::AccessRefused | ErrorKind::WrongPort => FailureKind::Denied,
        ErrorKind::Locked | ErrorKind::LimitReached => FailureKind::Conflict,
        ErrorKind::Precondition | ErrorKind::TooLarge => FailureKind::Invalid,
        ErrorKind::Forced | ErrorKind::Unavailable => FailureKind::Unavailable,
    };
    Failure::new(kind, error.text)
}

pub fn invalid(cause: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Invalid, cause)
}

pub fn not_found(cause: String) -> Error {
    Error::new(ErrorKind::NotFound, cause)
}

pub fn unavailable(cause: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Unavailable, cause)
}

/// Why a member that does not serve cannot answer.
pub fn not_active(cluster: &Cluster) -> Failure {
    let ClusterStatus { role, active, .. } = cluster.status();
    let cure = active.map_or("the cluster has no active".into(), |active| format!("ask the active, {active}"));
    unavailable(format!("this member's role is {role}: {cure}"))
}
