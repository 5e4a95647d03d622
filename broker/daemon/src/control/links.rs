//! Shovels and federation links. They are set up as parameters.

use pillarbox_control::Caller;
use pillarbox_control::api::*;

use super::{Reply, Routes, Session, audit, failure, not_found};

pub fn routes(routes: Routes) -> Routes {
    routes.on(|session, _, ListLinks {}| Ok(session.node.links.list())).on(restart)
}

fn restart(session: &Session, caller: &Caller, RestartLinks { vhost, name }: RestartLinks) -> Reply<u64> {
    let count = session.node.links.restart(&vhost, &name);
    if count == 0 {
        return Err(failure(not_found(format!("no link '{name}' in vhost '{vhost}'"))));
    }
    audit(caller, format_args!("restarted link '{name}' in vhost '{vhost}'"));
    Ok(count as u64)
}
