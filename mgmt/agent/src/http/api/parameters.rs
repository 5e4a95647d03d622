//! Parameters, which set up shovels, federation and push subscriptions, and the state of the links that they make.

use pillarbox_control::api::*;
use serde_json::{Value as Json, json};

use super::Call;
use super::input::missing;
use crate::http::names::node_name;
use crate::http::reply::{NOT_FOUND, Reply, created_if, no_content, no_route, ok};

pub fn route(call: &Call, method: &str, path: &[&str]) -> Reply {
    let one = |mut found: Vec<Json>| call.reply_one(found.pop().ok_or(NOT_FOUND)?);
    match (method, path) {
        ("GET", ["parameters", scope @ ..]) if scope.len() < 3 => call.reply_list(as_written(call, scope)?),
        ("GET", ["parameters", _, _, _]) => one(as_written(call, &path[1..])?),
        ("GET", ["pillarbox", "parameters"]) => call.reply_list(parameters(call, &[], false)?),
        ("GET", ["global-parameters"]) => call.reply_list(global(call, None)?),
        ("GET", ["global-parameters", name]) => one(global(call, Some(name))?),
        ("PUT", ["global-parameters", name]) => {
            let (is_new, value) = (global(call, Some(name))?.is_empty(), value(call)?);
            call.order(&PutGlobalParameter(GlobalParameter { name: (*name).into(), value }))
                .map(|()| created_if(is_new))
        }
        ("DELETE", ["global-parameters", name]) => {
            call.order(&DeleteGlobalParameter { name: (*name).into() }).map(no_content)
        }
        ("PUT", ["parameters", component, vhost, name]) => put(call, component, vhost, name),
        ("DELETE", ["parameters", component, vhost, name]) => {
            let [component, vhost, name] = [*component, vhost, name].map(Into::into);
            call.order(&DeleteParameter { component, vhost, name }).map(no_content)
        }
        ("GET", ["shovels", vhost @ ..]) if vhost.len() < 2 => {
            call.reply_list(shovels(call, vhost.first().copied(), None)?)
        }
        ("GET", ["shovels", "vhost", vhost, name]) => one(shovels(call, Some(vhost), Some(name))?),
        ("DELETE", ["shovels", "vhost", vhost, name]) => route(call, method, &["parameters", SHOVEL, vhost, name]),
        ("DELETE", ["shovels", "vhost", vhost, name, "restart"]) => restart(call, vhost, name),
        ("GET", ["federation-links", vhost @ ..]) if vhost.len() < 2 => {
            let all = links(call, vhost.first().copied())?;
            call.reply_list(all.iter().filter(|link| link.kind != LinkKind::Shovel).map(federation_link))
        }
        ("DELETE", ["federation-links", "vhost", vhost, id, _, "restart"]) => {
            let all = links(call, Some(vhost))?;
            restart(call, vhost, &all.iter().find(|link| link.id.to_string() == *id).ok_or(NOT_FOUND)?.name)
        }
        ("GET", ["pillarbox", "links"]) => ok(&links(call, None)?),
        _ => Err(no_route(method)),
    }
}

/// Only an administrator can put one back, and only an administrator sees its secrets.
fn as_written(call: &Call, scope: &[&str]) -> Reply<Vec<Json>> {
    parameters(call, scope, call.viewer.require_administrator().is_ok())
}

/// `scope` is a component, a vhost and a name, or the first few of those.
fn parameters(call: &Call, scope: &[&str], with_secrets: bool) -> Reply<Vec<Json>> {
    call.viewer.require_policymaker()?;
    let in_scope = call.scope(scope.get(1).copied())?;
    let request = ListParameters { component: scope.first().map(|component| (*component).into()) };
    let all = if with_secrets { call.order(&ReadParameters(request)) } else { call.ask(&request) }?;
    let wanted =
        all.into_iter().filter(|own| in_scope(&own.vhost) && scope.get(2).is_none_or(|name| own.name == *name));
    Ok(wanted.map(|parameter| json!(parameter)).collect())
}

fn put(call: &Call, component: &str, vhost: &str, name: &str) -> Reply {
    let (is_new, value) = (parameters(call, &[component, vhost, name], false)?.is_empty(), value(call)?);
    let [component, vhost, name] = [component, vhost, name].map(Into::into);
    call.order(&PutParameter { component, vhost, name, value }).map(|()| created_if(is_new))
}

fn value(call: &Call) -> Reply<Json> {
    call.fields()?.0.remove("value").ok_or_else(|| missing("value"))
}

fn global(call: &Call, name: Option<&str>) -> Reply<Vec<Json>> {
    call.viewer.require_policymaker()?;
    let all = call.ask(&ListGlobalParameters {})?.into_iter();
    Ok(all.filter(|own| name.is_none_or(|name| own.name == name)).map(|own| json!(own)).collect())
}

fn links(call: &Call, vhost: Option<&str>) -> Reply<Vec<LinkStatus>> {
    call.viewer.require_monitor()?;
    let in_scope = call.scope(vhost)?;
    Ok(call.ask(&ListLinks {})?.into_iter().filter(|link| in_scope(&link.vhost)).collect())
}

fn restart(call: &Call, vhost: &str, name: &str) -> Reply {
    call.order(&RestartLinks { vhost: vhost.into(), name: name.into() }).map(no_content)
}

fn shovels(call: &Call, vhost: Option<&str>, name: Option<&str>) -> Reply<Vec<Json>> {
    let is_wanted = |link: &&LinkStatus| link.kind == LinkKind::Shovel && name.is_none_or(|name| link.name == name);
    let render = |link: &LinkStatus| {
        let mut shovel = described(link, "state", "terminated", "reason");
        (shovel["name"], shovel["type"]) = (link.name.as_str().into(), "dynamic".into());
        shovel["blocked_status"] = if link.state == LinkState::Blocked { "blocked" } else { "running" }.into();
        for (side, end) in [("src", &link.source), ("dest", &link.destination)] {
            let (uri, protocol) = (Some(end.uri.as_str()), Some("amqp091"));
            let (queue, exchange, key) = (end.queue.as_deref(), end.exchange.as_deref(), end.key.as_deref());
            let fields =
                [("uri", uri), ("protocol", protocol), ("queue", queue), ("exchange", exchange), ("exchange_key", key)];
            for (field, value) in fields.into_iter().filter(|(_, value)| value.is_some()) {
                shovel[format!("{side}_{field}")] = value.into();
            }
        }
        shovel
    };
    Ok(links(call, vhost)?.iter().filter(is_wanted).map(render).collect())
}

fn federation_link(link: &LinkStatus) -> Json {
    let (mut object, kind) = (described(link, "status", "error", "error"), link.kind.name());
    (object["id"], object["type"]) = (link.id.to_string().into(), kind.into());
    (object["upstream"], object["uri"]) = (link.name.as_str().into(), link.source.uri.as_str().into());
    object[kind] = link.federated().into();
    object[format!("upstream_{kind}")] = link.source.queue.as_deref().or(link.source.exchange.as_deref()).into();
    object
}

/// RabbitMQ's two plug-ins have other words for the state, for being down, and for the reason.
fn described(link: &LinkStatus, state: &str, down: &str, problem: &str) -> Json {
    let word = match link.state {
        LinkState::Starting => "starting",
        LinkState::Running | LinkState::Blocked => "running",
        LinkState::Down => down,
    };
    let since =
        time::OffsetDateTime::from_unix_timestamp(link.since as i64).unwrap_or(time::OffsetDateTime::UNIX_EPOCH);
    let (hour, minute, second) = since.to_hms();
    let mut object = json!({
        "node": node_name(),
        "vhost": link.vhost,
        state: word,
        "timestamp": format!("{} {hour:02}:{minute:02}:{second:02}", since.date()),
        "forwarded": link.forwarded,
        "pending": link.unconfirmed,
    });
    link.problem.as_deref().inspect(|text| object[problem] = (*text).into());
    object
}
