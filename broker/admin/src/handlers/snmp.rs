//! The SNMP settings, which the broker only keeps for the agent.

use pillarbox_control::api::*;
use pillarbox_control::{Failure, FailureKind};
use pillarbox_core::{Error, ErrorKind, Topology};

use super::Routes;
use crate::context::Context;
use crate::failure::{Reply, failure};

/// The name of the parameter that holds the SNMP settings. It is part of the stored format.
const SNMP: &str = "snmp";

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(|cx, GetSnmpSettings {}| snmp_settings(&cx.shard().topology()).map_err(failure))
        .on(|cx, ShowSnmpSettings {}| {
            snmp_settings(&cx.shard().topology()).map(SnmpSettings::without_secrets).map_err(failure)
        })
        .on(change_snmp)
}

fn snmp_settings(topology: &Topology) -> Result<SnmpSettings, Error> {
    let Some(stored) = topology.parameter(SNMP) else { return Ok(SnmpSettings::default()) };
    // The library's message might quote a password.
    serde_json::from_value(stored.clone())
        .map_err(|_| Error::new(ErrorKind::Unavailable, "the stored SNMP settings are not in a form this broker knows"))
}

fn change_snmp(cx: &Context, change: ChangeSnmpSettings) -> Reply<()> {
    let what = describe(&change);
    let edited = cx.shard().edit(cx.now(), |draft| {
        let mut settings = snmp_settings(draft.topology())?;
        let applied = settings.apply(change).and_then(|()| {
            serde_json::to_value(settings).map_err(|error| Failure::new(FailureKind::Internal, error.to_string()))
        });
        Ok(applied.map(|stored| draft.set_parameter(SNMP, Some(stored))))
    });
    let (applied, ticket) = edited.map_err(failure)?;
    applied?;
    cx.finish(what, ticket)
}

fn describe(change: &ChangeSnmpSettings) -> String {
    use ChangeSnmpSettings::*;
    let setting = |key, value: Option<String>| match value {
        Some(value) => format!("set the SNMP {key}{value}"),
        None => format!("unset the SNMP {key}"),
    };
    let quoted = |text: &Option<String>| text.as_ref().map(|text| format!(" to '{text}'"));
    match change {
        PutUser(user) => format!("set SNMP user '{}' ({}, {})", user.name, user.auth, user.privacy),
        DeleteUser(name) => format!("deleted SNMP user '{name}'"),
        PutTarget(target) => format!("set trap target '{}'", target.address),
        DeleteTarget(address) => format!("deleted trap target '{address}'"),
        Community(community) => setting("community", community.as_ref().map(|_| String::new())),
        QueueThreshold(threshold) => setting("queue threshold", threshold.map(|count| format!(" to {count}"))),
        Contact(contact) => setting("contact", quoted(contact)),
        Location(location) => setting("location", quoted(location)),
    }
}
