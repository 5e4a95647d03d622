use pillarbox_control::api::*;
use serde_json::{Value as Json, json};

use super::Call;
use crate::http::reply::{NOT_FOUND, Reply, created_if, no_content, no_route};

pub fn route(call: &Call, method: &str, path: &[&str]) -> Reply {
    match (method, &path[1..]) {
        ("GET", []) => list(call, None),
        ("GET", [vhost]) => list(call, Some(vhost)),
        ("GET", [vhost, name]) => call.reply_one(render(find(call, vhost, name)?.ok_or(NOT_FOUND)?)),
        ("PUT", [vhost, name]) => put(call, vhost, name),
        ("DELETE", [vhost, name]) => {
            call.order(&DeletePolicy { vhost: (*vhost).into(), name: (*name).into() }).map(no_content)
        }
        _ => Err(no_route(method)),
    }
}

fn list(call: &Call, vhost: Option<&str>) -> Reply {
    let in_scope = call.scope(vhost)?;
    call.reply_list(call.ask(&ListPolicies {})?.into_iter().filter(|policy| in_scope(&policy.vhost)).map(render))
}

fn find(call: &Call, vhost: &str, name: &str) -> Reply<Option<PolicyInfo>> {
    call.viewer.require_policymaker()?;
    call.enter(vhost)?;
    Ok(call.ask(&ListPolicies {})?.into_iter().find(|policy| policy.vhost == vhost && policy.name == name))
}

fn put(call: &Call, vhost: &str, name: &str) -> Reply {
    let (is_new, fields) = (find(call, vhost, name)?.is_none(), call.fields()?);
    let policy = PolicyInfo {
        vhost: vhost.into(),
        name: name.into(),
        pattern: fields.required("pattern")?,
        apply_to: fields.text("apply-to")?.unwrap_or_else(|| "all".into()),
        priority: fields.number("priority")?.unwrap_or(0),
        definition: fields.object("definition")?,
    };
    call.order(&PutPolicy(policy)).map(|()| created_if(is_new))
}

fn render(PolicyInfo { vhost, name, pattern, apply_to, priority, definition }: PolicyInfo) -> Json {
    json!({
        "vhost": vhost,
        "name": name,
        "pattern": pattern,
        "apply-to": apply_to,
        "priority": priority,
        "definition": definition,
    })
}
