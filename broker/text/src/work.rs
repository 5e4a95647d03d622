//! What a client that has a user does: publishing, declaring and consuming.

use std::collections::BTreeMap;
use std::sync::Arc;

use pillarbox_core::{
    BindingSpec, ConsumerOptions, DeleteIf, Deliveries, Delivery, DeliveryTag, Destination, Ending, Envelope, Layout,
    Message, Name, OUTPUT_BATCH, Outcome, Session, SharedCredit, SubscriptionKey, TEXT_EXCHANGE, Table, Timestamp,
    Unacked,
};

use crate::command::Work;
use crate::refusal::Refusal;
use crate::replies::Replies;

const DEFAULT_PREFETCH: u32 = 1000;

pub struct Worker {
    pub session: Session,
    /// For each message since the last flush, the number of queues that it went to. Its index is its receipt.
    published: Vec<usize>,
    refused: Vec<u64>,
    scratch: Vec<u8>,
    subscriptions: BTreeMap<Name, SubscriptionKey>,
    credit: Arc<SharedCredit>,
    unacked: Unacked<Delivery>,
    batch: Deliveries,
}

impl Worker {
    pub fn new(session: Session) -> Self {
        let credit = Arc::new(SharedCredit::default());
        credit.set_limit(DEFAULT_PREFETCH);
        Self {
            session,
            published: Vec::new(),
            refused: Vec::new(),
            scratch: Vec::new(),
            subscriptions: BTreeMap::new(),
            credit,
            unacked: Unacked::default(),
            batch: Deliveries::default(),
        }
    }

    /// The reply comes with the next flush.
    pub fn publish(&mut self, key: &[u8], data: &[u8], now: Timestamp) -> Result<(), Refusal> {
        self.scratch.clear();
        [TEXT_EXCHANGE.as_bytes(), key, data].iter().for_each(|piece| self.scratch.extend_from_slice(piece));
        let (key_start, body_start) = (TEXT_EXCHANGE.len(), TEXT_EXCHANGE.len() + key.len());
        let layout = Layout { exchange: 0..key_start, key: key_start..body_start, properties: 0..0, body_start };
        // Every message is persistent, so that the queue alone decides whether it is written.
        let envelope = Envelope { received: now, persistent: true, ..Envelope::default() };
        let routed =
            self.session.publish(Message::from_span(envelope, &self.scratch, &layout), self.published.len() as u64)?;
        self.published.push(routed.unwrap_or(0));
        Ok(())
    }

    /// Sends the batch on, and adds the replies to its messages.
    pub fn flush(&mut self, replies: &mut Replies) {
        replies.wait_for(self.session.flush(&mut self.refused).messages);
        self.refused.sort_unstable();
        for (queues, receipt) in self.published.drain(..).zip(0..) {
            let full = self.refused.partition_point(|&other| other <= receipt)
                - self.refused.partition_point(|&other| other < receipt);
            if full > 0 {
                replies.refuse(&Refusal::new("QUEUE_FULL", format!("{full} of {queues} queues refused the message")));
            } else {
                self.session.counters().confirmed += 1;
                replies.add(&[b"MESSAGE_CREATED ", itoa::Buffer::new().format(queues).as_bytes(), b"\r\n"]);
            }
        }
        self.refused.clear();
    }

    pub fn perform(&mut self, work: Work<'_>, replies: &mut Replies) -> Result<(), Refusal> {
        if !matches!(work, Work::Received(_) | Work::Rejected { .. }) {
            self.flush(replies);
        }
        let (reply, queue) = match work {
            Work::Received(id) => return self.settle(id, Outcome::Acknowledged),
            Work::Rejected { id, requeue } => {
                return self.settle(id, if requeue { Outcome::Requeued } else { Outcome::Rejected });
            }
            Work::Subscribe(queue) => return self.subscribe(queue),
            Work::CreateQueue(spec) => self.session.declare_queue(spec).map(|_| ("QUEUE_CREATED", ""))?,
            Work::CreateBinding { queue, pattern } => {
                self.session.bind(binding(queue, pattern)).map(|()| ("BINDING_CREATED", ""))?
            }
            Work::DeleteBinding { queue, pattern } => {
                self.session.unbind(binding(queue, pattern)).map(|()| ("BINDING_DELETED", ""))?
            }
            Work::DeleteQueue(queue) => {
                self.session.delete_queue(queue, DeleteIf::default())?;
                self.unsubscribe(queue);
                ("QUEUE_DELETED ", queue)
            }
            Work::Unsubscribe(queue) => {
                self.unsubscribe(queue);
                ("UNSUBSCRIBED ", queue)
            }
            Work::Prefetch(count) => {
                self.session.set_shared_limit(&self.credit, count);
                ("PREFETCH_SET", "")
            }
        };
        replies.wait_for(self.session.take_definitions_ticket());
        replies.add(&[reply.as_bytes(), queue.as_bytes(), b"\r\n"]);
        Ok(())
    }

    pub fn deliver(&mut self, out: &mut Vec<u8>, now: Timestamp) {
        self.session.check_mailbox();
        while out.len() < OUTPUT_BATCH && self.session.collect(&mut self.batch) {
            let queue = self.session.subscription(self.batch.subscription).1.name().clone();
            for delivery in self.batch.drain() {
                write_delivery(out, &queue, self.unacked.next_tag(), delivery.message(), now);
                self.unacked.push(Some(delivery));
            }
            if let Some(Ending::QueueDeleted | Ending::Revoked(_)) = self.batch.ending.take() {
                self.unsubscribe(&queue);
                out.extend_from_slice(format!("UNSUBSCRIBED {queue}\r\n").as_bytes());
            }
        }
    }

    pub fn rest(&mut self) {
        self.session.rest();
        self.unacked.shrink();
        (self.published, self.scratch, self.batch) = Default::default();
    }

    pub fn close(mut self, now: Timestamp) {
        self.unacked.take_all(|_, delivery| self.session.settle(delivery, Outcome::Requeued));
        self.session.close(now);
    }

    fn settle(&mut self, id: u64, outcome: Outcome) -> Result<(), Refusal> {
        let unknown = |_| Refusal::new("NOT_FOUND", format!("no unacknowledged message has the id {id}"));
        self.session.settle(self.unacked.take(DeliveryTag(id)).map_err(unknown)?, outcome);
        Ok(())
    }

    /// Subscribing twice is subscribing once.
    fn subscribe(&mut self, queue: &str) -> Result<(), Refusal> {
        if !self.subscriptions.contains_key(queue) {
            let shared_credit = Some(self.credit.clone());
            let options =
                ConsumerOptions { tag: queue.into(), acknowledges: true, shared_credit, ..ConsumerOptions::default() };
            self.subscriptions.insert(queue.into(), self.session.subscribe(queue, options)?);
        }
        Ok(())
    }

    fn unsubscribe(&mut self, queue: &str) {
        if let Some(key) = self.subscriptions.remove(queue) {
            self.session.cancel(key);
        }
    }
}

fn binding(queue: &str, pattern: &[u8]) -> BindingSpec {
    let destination = Destination::Queue(queue.into());
    BindingSpec { source: TEXT_EXCHANGE.into(), destination, key: pattern.into(), arguments: Table::default() }
}

fn write_delivery(out: &mut Vec<u8>, queue: &str, id: DeliveryTag, message: &Message, now: Timestamp) {
    let number = |out: &mut Vec<u8>, number: u64| {
        out.push(b' ');
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    };
    out.extend_from_slice(b"MESSAGE ");
    out.extend_from_slice(queue.as_bytes());
    number(out, id.0);
    out.push(b' ');
    write_key(out, message.key());
    number(out, (now - message.received()).as_secs());
    number(out, message.size());
    out.push(b' ');
    out.extend_from_slice(message.body());
    out.extend_from_slice(b"\r\n");
}

/// Another protocol's key may hold what would break the line.
fn write_key(out: &mut Vec<u8>, key: &[u8]) {
    if key.is_empty() {
        out.push(b'%');
    }
    for &byte in key {
        if byte == b' ' || byte.is_ascii_control() {
            out.extend_from_slice(format!("%{byte:02X}").as_bytes());
        } else {
            out.push(byte);
        }
    }
}
