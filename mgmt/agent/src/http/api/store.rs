//! Checks of the journal, and the damage that they have found.

use pillarbox_control::api::*;

use super::Call;
use crate::http::reply::{Reply, no_content, no_route, ok};

pub fn route(call: &Call, method: &str, path: &[&str]) -> Reply {
    match (method, &path[2..]) {
        ("GET", []) => call.viewer.require_monitor().and_then(|()| ok(&call.ask(&GetStoreCheck {})?)),
        ("POST", ["scrub"]) => call.order(&ScrubStore {}).map(no_content),
        ("DELETE", ["damaged"]) => ok(&call.order(&DiscardDamaged {
            force: false,
            at_most: call.target.number("at_most")?.map(|most| most as u64),
        })?),
        _ => Err(no_route(method)),
    }
}
