//! The broker's certificates, and those that it has issued to clients.

use pillarbox_control::api::*;
use serde_json::json;

use super::Call;
use crate::http::reply::{Reply, no_content, no_route, ok};

pub fn route(call: &Call, method: &str, path: &[&str]) -> Reply {
    match (method, &path[2..]) {
        ("GET", []) => list(call),
        ("POST", ["clients"]) => issue(call),
        ("DELETE", ["clients", serial]) => {
            call.order(&RevokeCertificates::Serial { serial: (*serial).into(), unlisted: false }).map(no_content)
        }
        ("PUT", ["server"]) => {
            call.order(&InstallCertificate { pem: Some(call.fields()?.required("pem")?.into()) }).map(no_content)
        }
        ("DELETE", ["server"]) => call.order(&InstallCertificate { pem: None }).map(no_content),
        _ => Err(no_route(method)),
    }
}

fn list(call: &Call) -> Reply {
    call.viewer.require_administrator()?;
    ok(&json!({ "own": call.ask(&GetStatus {})?.certificates, "clients": call.ask(&ListCertificates {})? }))
}

fn issue(call: &Call) -> Reply {
    let fields = call.fields()?;
    ok(&call
        .order(&IssueCertificate { user: fields.required("user")?, days: fields.number("days")?.unwrap_or(365) })?)
}
