//! A vhost's parameters, such as push subscriptions.

use pillarbox_control::api::*;
use pillarbox_core::ParameterKey;
use pillarbox_links::Component;

use super::Routes;
use crate::context::Context;
use crate::failure::{Reply, invalid};

pub fn routes(routes: Routes) -> Routes {
    routes.on(list).on(put).on(delete)
}

fn list(cx: &Context, request: ListParameters) -> Reply<Vec<ParameterInfo>> {
    let (topology, links) = (cx.shard().topology(), cx.links().ok());
    let mut all: Vec<_> = topology.vhost_parameters().collect();
    all.retain(|(key, _)| request.component.as_ref().is_none_or(|wanted| *wanted == *key.component));
    all.sort_by(|a, b| a.0.cmp(&b.0));
    let describe = |(key, value): (ParameterKey, _)| {
        Some(ParameterInfo {
            value: Component::named(&key.component)?.without_secrets(value),
            status: links.map(|links| links.worker_status(&key)).unwrap_or_default(),
            component: key.component.to_string(),
            vhost: key.vhost.to_string(),
            name: key.name.to_string(),
        })
    };
    Ok(all.into_iter().filter_map(describe).collect())
}

fn put(cx: &Context, request: PutParameter) -> Reply<()> {
    let PutParameter { component: kind, vhost, name, mut value } = request;
    let component =
        Component::named(&kind).ok_or_else(|| invalid(format!("there are no parameters of the kind '{kind}'")))?;
    let what = format!("set {kind} parameter '{name}' in vhost '{vhost}'");
    let key = ParameterKey { component: kind.into(), vhost: vhost.into(), name: name.into() };
    let links = cx.links()?;
    component.prepare(&mut value, &key.vhost).and_then(|()| links.check_here(&key, &value)).map_err(invalid)?;
    cx.edit(what, |draft| draft.put_vhost_parameter(&key, value))
}

fn delete(cx: &Context, DeleteParameter { component, vhost, name }: DeleteParameter) -> Reply<()> {
    let what = format!("deleted {component} parameter '{name}' in vhost '{vhost}'");
    let key = ParameterKey { component: component.into(), vhost: vhost.into(), name: name.into() };
    cx.edit(what, |draft| draft.delete_vhost_parameter(&key))
}
