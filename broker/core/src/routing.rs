//! Following a message through exchanges to its queues.

use std::sync::Arc;

use ahash::AHashSet;
use smallvec::SmallVec;

use crate::exchange::Found;
use crate::{Broker, Destination, Exchange, Message, Queue, Table, Vhost};

pub(crate) struct Route<'a> {
    /// Each once.
    pub queues: SmallVec<[&'a Arc<Queue>; 4]>,
    /// Whether every message with this exchange and key goes the same way.
    pub by_key_alone: bool,
}

#[inline]
pub(crate) fn route<'a>(broker: &Broker, vhost: &'a Vhost, first: &'a Exchange, message: &Message) -> Route<'a> {
    let mut walk = Walk { broker, vhost, message, headers: None, queues: SmallVec::new(), onward: Vec::new() };
    walk.visit(first);
    if !walk.onward.is_empty() {
        let mut visited = AHashSet::from([first.id()]);
        while let Some(next) = walk.onward.pop() {
            if let Some(exchange) = vhost.find_exchange(next).filter(|exchange| visited.insert(exchange.id())) {
                walk.visit(exchange);
            }
        }
    }
    let mut queues = walk.queues;
    if queues.len() > 1 {
        queues.sort_unstable_by_key(|queue| queue.id());
        queues.dedup_by_key(|queue| queue.id());
    }
    Route { queues, by_key_alone: walk.headers.is_none() && !message.has_extra_keys() }
}

struct Walk<'a, 'm> {
    broker: &'m Broker,
    vhost: &'a Vhost,
    message: &'m Message,
    /// Decoded when the first exchange asks for them.
    headers: Option<Table>,
    queues: SmallVec<[&'a Arc<Queue>; 4]>,
    onward: Vec<&'a str>,
}

impl<'a> Walk<'a, '_> {
    #[inline]
    fn visit(&mut self, exchange: &'a Exchange) {
        if exchange.name().is_empty() {
            let named = self.message.keys().filter_map(|key| self.vhost.find_queue(str::from_utf8(key).ok()?));
            return self.queues.extend(named);
        }
        if exchange.matcher.reads_headers() && self.headers.is_none() {
            self.headers = Some(self.broker.properties(self.message).headers.unwrap_or_default());
        }
        let (mut found, no_headers) = (Found::new(), Table::default());
        for key in self.message.keys() {
            exchange.matcher.route(key, self.headers.as_ref().unwrap_or(&no_headers), &mut found);
        }
        if found.is_empty() {
            self.onward.extend(exchange.alternate());
        }
        for binding in &found {
            match (&binding.queue, &binding.destination) {
                (Some(queue), _) => self.queues.push(queue),
                (None, Destination::Exchange(name) | Destination::Queue(name)) => self.onward.push(name),
            }
        }
    }
}
