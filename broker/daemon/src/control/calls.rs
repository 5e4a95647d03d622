//! Finds the node for each call anew, since a connection may outlast a term of leadership.

use std::io::{self, Read, Write};
use std::sync::Arc;

use pillarbox_control::api::*;
use pillarbox_control::{Caller, Failure, FailureKind, Request, frame};
use serde::Deserialize;

use super::{Reply, Routes, Session, cluster};
use crate::node::Node;
use crate::process::Process;

const CLUSTER_CALLS: &str = "cluster.";
/// What else a member that does not serve answers: all that the agent needs, and what concerns this machine alone.
/// It runs no queues, and an empty list of them would be untrue.
const STANDBY_CALLS: [&str; 11] = [
    GetStatus::OP,
    CheckLogin::OP,
    RenewLogin::OP,
    GetTlsIdentity::OP,
    GetSnmpSettings::OP,
    ShowSnmpSettings::OP,
    ListVhosts::OP,
    ListVhostsBriefly::OP,
    GetAdminCredentials::OP,
    ReloadConfig::OP,
    ReadBackup::OP,
];

#[derive(Default, Deserialize)]
struct Call {
    op: String,
}

/// Answers calls until the peer closes the stream.
pub fn serve(process: &Arc<Process>, routes: &Routes, caller: &Caller, stream: impl Read + Write) -> io::Result<()> {
    let mut session: Option<Session> = None;
    frame::serve(stream, |call| match node_for(process, call) {
        Ok(node) => {
            let old = session.take_if(|session| !Arc::ptr_eq(&session.node, &node));
            let session = session.get_or_insert_with(|| Session::new(process.clone(), node));
            if let Some(backup) = old.and_then(|old| old.backup.take()).filter(|backup| backup.outlives_node) {
                session.backup.replace(Some(backup));
            }
            routes.answer(session, caller, call)
        }
        Err(failure) => failure.into_reply(),
    })
}

fn node_for(process: &Process, call: &[u8]) -> Reply<Arc<Node>> {
    if let Some(node) = process.node() {
        return Ok(node);
    }
    let unavailable = |cause: String| Failure::new(FailureKind::Unavailable, cause);
    let group = process.group().ok_or_else(|| unavailable("the broker is starting or stopping".into()))?;
    let Call { op } = serde_json::from_slice(call).unwrap_or_default();
    let needs_definitions = STANDBY_CALLS.contains(&op.as_str());
    if !needs_definitions && !op.starts_with(CLUSTER_CALLS) {
        return Err(cluster::not_active(&group));
    }
    group.standby_node(&process.config, needs_definitions).map_err(|error| unavailable(format!("{error:#}")))
}
