//! A dead letter's history: the header `x-death`, and RabbitMQ's annotation for it.

use pillarbox_core::{Table, Value};

use super::values::{self, millis};
use crate::types::{Item, Writer};

pub const HEADER: &[u8] = b"x-death";
pub const ANNOTATION: &[u8] = b"x-opt-deaths";

pub fn write(writer: &mut Writer<'_>, history: &[Value]) {
    let tables = history.iter().filter_map(|death| if let Value::Table(death) = death { Some(death) } else { None });
    writer.maps(&tables.collect::<Vec<_>>(), |map, death| {
        let text = |name| death.get(name).and_then(Value::as_str).unwrap_or_default();
        if let Ok(time_to_live) = text("original-expiration").parse() {
            map.symbol("ttl").uint(time_to_live);
        }
        let time = if let Some(&Value::Timestamp(seconds)) = death.get("time") { millis(seconds) } else { 0 };
        let keys = match death.get("routing-keys") {
            Some(Value::Array(keys)) => keys.iter().map(Value::to_string).collect(),
            _ => Vec::new(),
        };
        map.symbol("queue").string(text("queue")).symbol("reason").symbol(text("reason"));
        map.symbol("count").ulong(death.get("count").and_then(Value::as_integer).unwrap_or(0) as u64);
        map.symbol("first-time").timestamp(time).symbol("last-time").timestamp(time);
        map.symbol("exchange").string(text("exchange")).symbol("routing-keys").strings(&keys)
    });
}

pub fn to_header(history: Item<'_>) -> Option<Value> {
    let deaths = history.array().ok()?.items().take(history.bytes.len()).map_while(|death| death.map().ok());
    Some(Value::Array(deaths.map(|death| Value::Table(rename(values::to_table(death)))).collect()))
}

fn rename(mut death: Table) -> Table {
    death.remove("last-time");
    if let Some(time) = death.remove("first-time") {
        death.set("time", time);
    }
    if let Some(time_to_live) = death.remove("ttl") {
        death.set("original-expiration", Value::text(time_to_live.to_string().as_str()));
    }
    death.sorted()
}
