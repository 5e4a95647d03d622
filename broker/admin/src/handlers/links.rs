//! Shovels and federation links. They are set up as parameters.

use pillarbox_control::api::*;
use pillarbox_links::Links;

use super::Routes;
use crate::context::Context;
use crate::failure::{Reply, failure, not_found};

pub fn routes(routes: Routes) -> Routes {
    routes.on(|cx, ListLinks {}| Ok(cx.links().map(Links::list).unwrap_or_default())).on(restart)
}

fn restart(cx: &Context, RestartLinks { vhost, name }: RestartLinks) -> Reply<u64> {
    let count = cx.links()?.restart(&vhost, &name);
    if count == 0 {
        return Err(failure(not_found(format!("no link '{name}' in vhost '{vhost}'"))));
    }
    cx.audit(format_args!("restarted link '{name}' in vhost '{vhost}'"));
    Ok(count as u64)
}
