//! A federated queue's link: it takes from the queue upstream only what idle consumers here have room for.

use std::time::Duration;

use anyhow::Result;
use pillarbox_amqp091::client::{CONSUMER_TAG, Request};
use pillarbox_control::api::LinkState;
use pillarbox_core::{Envelope, Message, Parts, Queue, QueueSpec, Table, Timestamp, Value};

use super::{FederationLink, here};
use crate::link::end::End;
use crate::link::pump::{Action, Pump, Unroutable};
use crate::link::relay::{Outgoing, Reach};

// The link looks at the queue from outside, so that consumers pay nothing for it: often after a message, then less so.
const FIRST_LOOK: Duration = Duration::from_millis(1);
const LAST_LOOK: Duration = Duration::from_millis(50);

pub async fn run(federated: FederationLink) {
    federated.link.keep_up(federated.upstream.longest_pause, || attempt(&federated)).await;
}

async fn attempt(federated: &FederationLink) -> Result<()> {
    let FederationLink { link, key, target, upstream, source: name, .. } = federated;
    let queue = link.context.shard.topology().vhost(&key.vhost)?.queue(&target.name)?.clone();
    let source = End::open(link, &upstream.uris, |status| &mut status.source).await?;
    let destination = End::open(link, &[here(key)], |status| &mut status.destination).await?;
    let spec = QueueSpec { name: name.clone(), auto_delete: false, ..queue.spec().clone() };
    source.requests.ensure_queue(spec, true).await?;
    link.set_state(LinkState::Running, None);

    let (mut pump, mut window, mut look) = (Pump::new(link, source, destination, Unroutable::Keep), 0, FIRST_LOOK);
    loop {
        let room = room(&queue, link.context.clock.now()).min(upstream.prefetch.into());
        // The window follows only large changes, since each costs the upstream two requests.
        if window > 0 && (room * 2 <= window || (room >= window * 2 && pump.is_idle())) {
            pump.source.requests.tell(Request::Cancel);
            window = 0;
        }
        // Only now, or the upstream would send more in their place.
        pump.acknowledge();
        if window == 0 && room > 0 && pump.is_idle() {
            // The upstream's own consumers come first.
            let arguments = Table::from_iter([("x-priority", Value::I32(-1))]);
            pump.source.requests.tell(Request::Consume { queue: name.clone(), prefetch: room as u16, arguments });
            window = room;
        }
        look = match tokio::time::timeout(look, pump.step(|message| readdress(federated, &message))).await {
            Ok(stepped) => stepped.map(|()| FIRST_LOOK)?,
            Err(_) => (look * 2).min(LAST_LOOK),
        };
    }
}

/// How many more messages the consumers would take at once. Other links do not count, or work would go in circles.
fn room(queue: &Queue, now: Timestamp) -> u64 {
    if queue.stats(now).ready > 0 {
        return 0;
    }
    let consumers = queue.consumers().into_iter();
    let working = consumers.filter(|own| own.active && !own.browse && *own.tag != *CONSUMER_TAG.as_bytes());
    working.fold(0, |sum, own| sum.saturating_add(own.room))
}

fn readdress(FederationLink { link, target, upstream, .. }: &FederationLink, message: &Message) -> Action {
    let envelope = Envelope { received: link.context.clock.now(), dead_lettered: false, ..message.envelope() };
    let parts = Parts { exchange: b"", key: target.name.as_bytes(), extra_keys: &[], ..message.parts() };
    let mut properties = link.context.shard.properties(message);
    let message = match properties.user_id.take_if(|_| !upstream.trusts_user_id) {
        Some(_) => link.context.shard.compose(envelope, parts, &properties),
        None => Message::from_parts(envelope, parts),
    };
    Action::Forward(Outgoing { message, reach: Reach::QueueAgain })
}
