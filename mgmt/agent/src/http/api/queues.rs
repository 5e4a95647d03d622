use std::sync::Arc;

use pillarbox_control::api::*;
use serde_json::{Value as Json, json};

use super::listing::{Item, Key};
use super::overview::node_name;
use super::{Call, clients, named, with_rates};
use crate::http::figures::Row;
use crate::http::reply::{NOT_FOUND, Reply, created_if, no_content};

pub fn route(call: &Call, method: &str, path: &[&str]) -> Option<Reply> {
    Some(match (method, &path[1..]) {
        ("GET", [] | ["detailed"]) => list(call, None),
        ("GET", [vhost]) => list(call, Some(vhost)),
        ("GET", [vhost, name]) => show(call, vhost, name),
        ("PUT", [vhost, name]) => declare(call, vhost, name),
        ("DELETE", [vhost, name]) => {
            let (if_unused, if_empty) = (call.target.flag("if-unused"), call.target.flag("if-empty"));
            call.order(&DeleteQueue { vhost: (*vhost).into(), name: (*name).into(), if_unused, if_empty })
                .map(no_content)
        }
        ("DELETE", [vhost, name, "contents"]) => {
            call.order(&PurgeQueue { vhost: (*vhost).into(), queue: (*name).into() }).map(no_content)
        }
        _ => return None,
    })
}

fn list(call: &Call, vhost: Option<&str>) -> Reply {
    let in_scope = call.scope(vhost)?;
    call.reply_list(call.shared.figures.queues.rows()?.into_iter().filter(|row| in_scope(&row.info.vhost)))
}

pub fn find(call: &Call, vhost: &str, name: &str) -> Reply<QueueInfo> {
    call.enter(vhost)?;
    call.list(named(Some(vhost), name), ListQueues)?.pop().ok_or(NOT_FOUND)
}

fn show(call: &Call, vhost: &str, name: &str) -> Reply {
    let row = Arc::new(call.shared.figures.queues.row_for(find(call, vhost, name)?));
    let mut queue = row.render();
    queue["consumer_details"] = clients::consumers(call, named(Some(vhost), name))?.into();
    let policies = if row.info.policy.is_some() { call.ask(&ListPolicies {})? } else { Vec::new() };
    let applies = |policy: &PolicyInfo| policy.vhost == vhost && Some(&policy.name) == row.info.policy.as_ref();
    queue["effective_policy_definition"] = policies.into_iter().find(applies).unwrap_or_default().definition.into();
    call.reply_one(queue)
}

fn declare(call: &Call, vhost: &str, name: &str) -> Reply {
    let fields = call.fields()?;
    let (durable, auto_delete) = (fields.flag("durable", false)?, fields.flag("auto_delete", false)?);
    let arguments = fields.object("arguments")?;
    call.order(&DeclareQueue { vhost: vhost.into(), name: name.into(), durable, auto_delete, arguments })
        .map(created_if)
}

/// The sums over some queues, as `queue_totals` and `message_stats`.
#[derive(Default)]
pub struct Sums {
    figures: [u64; 6],
    rates: [f64; 6],
}

impl Sums {
    pub fn add(&mut self, row: &Row<QueueInfo>) {
        for (index, figure) in crate::http::figures::Counted::figures(&row.info).into_iter().enumerate() {
            self.figures[index] += figure;
            self.rates[index] += f64::from(row.rates[index]);
        }
    }

    pub fn add_totals_to(&self, object: Json) -> Json {
        let ([ready, unacknowledged, ..], rates) = (self.figures, self.rates);
        let all = ("messages", ready + unacknowledged, rates[0] + rates[1]);
        with_rates(object, [all, self.named("messages_ready", 0), self.named("messages_unacknowledged", 1)])
    }

    pub fn message_stats(&self) -> Json {
        let names = [("publish", 2), ("deliver", 3), ("deliver_get", 3), ("ack", 4), ("redeliver", 5)];
        with_rates(json!({}), names.map(|(name, index)| self.named(name, index)))
    }

    fn named<'a>(&self, name: &'a str, index: usize) -> (&'a str, u64, f64) {
        (name, self.figures[index], self.rates[index])
    }
}

fn oldest_age_ms(row: &Row<QueueInfo>) -> Option<u64> {
    row.info.oldest_message_age_ms.map(|age| age + row.read.elapsed().as_millis() as u64)
}

fn queue_type(queue: &QueueInfo) -> &str {
    queue.arguments.get("x-queue-type").and_then(Json::as_str).unwrap_or("classic")
}

impl Item for Arc<Row<QueueInfo>> {
    fn place(&self) -> (&str, &str) {
        (&self.info.vhost, &self.info.name)
    }

    /// There may be too many queues to render them all.
    fn key(&self, field: &str) -> Key<'_> {
        let (queue, rate) = (&self.info, |index: usize| f64::from(self.rates[index]));
        Key::Number(match field.strip_prefix("message_stats.").unwrap_or(field) {
            "name" => return Key::Text(queue.name.as_str().into()),
            "vhost" => return Key::Text(queue.vhost.as_str().into()),
            "type" => return Key::Text(queue_type(queue).into()),
            "policy" => return queue.policy.as_deref().map_or(Key::Missing, |policy| Key::Text(policy.into())),
            "oldest_message_age_ms" => return oldest_age_ms(self).map_or(Key::Missing, |age| Key::Number(age as f64)),
            "durable" => u8::from(queue.durable).into(),
            "exclusive" => u8::from(queue.exclusive).into(),
            "auto_delete" => u8::from(queue.auto_delete).into(),
            "messages" => (queue.ready + queue.unacknowledged) as f64,
            "messages_ready" => queue.ready as f64,
            "messages_unacknowledged" => queue.unacknowledged as f64,
            "message_bytes" | "message_bytes_ready" => queue.ready_bytes as f64,
            "memory" => queue.memory_bytes as f64,
            "consumers" => queue.consumers as f64,
            "dead_lettered" => queue.dead_lettered as f64,
            "publish" => queue.published as f64,
            "deliver" | "deliver_get" => queue.delivered as f64,
            "ack" => queue.acknowledged as f64,
            "redeliver" => queue.redelivered as f64,
            "messages_details.rate" => rate(0) + rate(1),
            "messages_ready_details.rate" => rate(0),
            "messages_unacknowledged_details.rate" => rate(1),
            "publish_details.rate" => rate(2),
            "deliver_details.rate" | "deliver_get_details.rate" => rate(3),
            "ack_details.rate" => rate(4),
            "redeliver_details.rate" => rate(5),
            _ => return Key::Missing,
        })
    }

    fn render(&self) -> Json {
        let (queue, mut sums) = (&self.info, Sums::default());
        sums.add(self);
        sums.add_totals_to(json!({
            "vhost": queue.vhost,
            "name": queue.name,
            "durable": queue.durable,
            "auto_delete": queue.auto_delete,
            "exclusive": queue.exclusive,
            "arguments": queue.arguments,
            "type": queue_type(queue),
            "node": node_name(),
            "state": "running",
            "policy": queue.policy,
            "consumers": queue.consumers,
            "memory": queue.memory_bytes,
            "message_bytes": queue.ready_bytes,
            "message_bytes_ready": queue.ready_bytes,
            "message_stats": sums.message_stats(),
            "oldest_message_age_ms": oldest_age_ms(self),
            "dead_lettered": queue.dead_lettered,
            "discarded": queue.discarded,
        }))
    }
}
