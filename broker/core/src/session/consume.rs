//! Subscribing, collecting deliveries and settling them.

use std::sync::Arc;
use std::task::{Poll, ready};

use ahash::AHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::Session;
use crate::error::refusal;
use crate::memory::Use;
use crate::queue::{ConsumerKey, Entry, Settlement};
use crate::{
    Access, Claim, Client, ConsumerOptions, Error, Message, Name, Outcome, Queue, Reservation, Role, SharedCredit,
    Timestamp, Value,
};

/// While unacknowledged messages crowd the memory budget, a connection that holds more than this gets no more.
const FAIR_HOLDING: u64 = 256 << 10;

/// The consumer argument that asks for [`ARRIVAL_HEADER`].
pub const ARRIVAL_ARGUMENT: &str = "x-report-arrival";
/// In microseconds. Federation tells copies of a message from equal messages by it.
pub const ARRIVAL_HEADER: &str = "x-arrival";

const REPORTS_ARRIVAL: u32 = 1 << 31;

/// Names a subscription within its session. It may be reused after the subscription is cancelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubscriptionKey(u32);

/// A message in a client's hands. Unless its consumer does not acknowledge, it must come back to [`Session::settle`].
pub struct Delivery {
    entry: Entry,
    subscription: SubscriptionKey,
    /// With [`REPORTS_ARRIVAL`] as its highest bit, so that a delivery is no larger for it.
    missed: u32,
}

impl Delivery {
    pub fn message(&self) -> &Message {
        &self.entry.message
    }

    pub fn redelivered(&self) -> bool {
        self.entry.redelivered
    }

    /// How often it has come back, other than by [`Outcome::Released`].
    pub fn returns(&self) -> u32 {
        self.entry.returns
    }

    /// How many messages the queue has dropped since this consumer's last delivery. 0 unless it asked to be told.
    pub fn missed(&self) -> u32 {
        self.missed & !REPORTS_ARRIVAL
    }
}

/// One subscription's batch. Reuse it: its buffer goes back to the queue for the next batch.
#[derive(Default)]
pub struct Deliveries {
    pub subscription: SubscriptionKey,
    /// When these must have been settled.
    pub ack_deadline: Timestamp,
    /// The subscription is over: send these, tell the client, and cancel it.
    pub ending: Option<Ending>,
    entries: Vec<Entry>,
    missed: u32,
}

impl Deliveries {
    pub fn drain(&mut self) -> impl Iterator<Item = Delivery> {
        let (subscription, mut missed) = (self.subscription, self.missed);
        let later = missed & REPORTS_ARRIVAL;
        let delivery = move |entry| Delivery { entry, subscription, missed: std::mem::replace(&mut missed, later) };
        self.entries.drain(..).map(delivery)
    }
}

#[derive(Clone, Debug)]
pub enum Ending {
    QueueDeleted,
    /// The user may no longer read the queue.
    Revoked(Error),
}

/// The result of a get.
pub struct Fetched {
    pub delivery: Delivery,
    pub remaining: u64,
    pub ack_deadline: Timestamp,
}

pub(super) struct Subscriptions {
    all: Slab<Subscription>,
    /// Those with a settlement to apply.
    unsettled: Vec<SubscriptionKey>,
    /// Those with an inbox that the connection may not take until memory is freed.
    parked: Vec<SubscriptionKey>,
    held_footprint: u64,
    reservation: Reservation,
}

/// Outlives its consumer for as long as the client holds any of its deliveries. A get has one with no consumer.
struct Subscription {
    queue: Arc<Queue>,
    consumer: Option<ConsumerKey>,
    options: ConsumerOptions,
    held: u32,
    settlement: Settlement,
    revoked: Option<Error>,
    _claim: Option<Claim>,
}

impl Subscriptions {
    pub fn new(client: &Client) -> Self {
        let reservation = Reservation::new(client.broker.budget.clone(), client.connection.id(), Use::Unacknowledged);
        Self { all: Slab::new(), unsettled: Vec::new(), parked: Vec::new(), held_footprint: 0, reservation }
    }

    pub fn report_memory(&mut self) {
        self.reservation.set(self.held_footprint);
    }

    fn add(&mut self, queue: Arc<Queue>, options: ConsumerOptions, _claim: Option<Claim>) -> SubscriptionKey {
        let subscription = Subscription {
            queue,
            consumer: None,
            options,
            held: 0,
            settlement: Settlement::default(),
            revoked: None,
            _claim,
        };
        SubscriptionKey(self.all.insert(subscription) as u32)
    }

    fn has_requeues(&self, key: SubscriptionKey) -> bool {
        self.all.get(key.0 as usize).is_some_and(|own| own.settlement.has_requeues())
    }

    /// Gives all of a queue's requeues to the first of `keys` that has any. If they went back in several steps, a
    /// waiting consumer would get them out of order.
    fn pool_requeues(&mut self, keys: &[SubscriptionKey]) {
        let mut carriers = None;
        for &key in keys {
            if self.has_requeues(key) {
                let (carriers, index) = (carriers.get_or_insert_with(AHashMap::new), key.0 as usize);
                let carrier = *carriers.entry(self.all[index].queue.id()).or_insert(index);
                if let Some((carrier, own)) = (carrier != index).then(|| self.all.get2_mut(carrier, index)).flatten() {
                    carrier.settlement.carry_requeues_of(&mut own.settlement);
                }
            }
        }
    }

    fn remove_if_done(&mut self, key: SubscriptionKey) {
        if self.all.get(key.0 as usize).is_some_and(|own| own.consumer.is_none() && own.held == 0) {
            self.all.remove(key.0 as usize);
        }
    }
}

impl Session {
    pub fn subscribe(&mut self, queue: &str, options: ConsumerOptions) -> Result<SubscriptionKey, Error> {
        let queue = self.readable_queue(queue, "consume")?;
        self.subscribe_to(queue, options)
    }

    /// Subscribes to a new private queue, and returns the name that others publish to.
    pub fn subscribe_to_replies(&mut self, options: ConsumerOptions) -> Result<(SubscriptionKey, Name), Error> {
        self.connection.endpoint.require(Role::Consumer, "consume")?;
        let queue = self.make_reply_queue()?;
        Ok((self.subscribe_to(queue.clone(), options)?, queue.name().clone()))
    }

    /// Deliveries that the client holds can still be settled.
    pub fn cancel(&mut self, key: SubscriptionKey) {
        let Some(own) = self.subscriptions.all.get_mut(key.0 as usize) else { return };
        let Some(consumer) = own.consumer.take() else { return };
        let settled = own.settlement.count();
        own.held -= settled;
        let unseen = own.queue.cancel(consumer, &mut own.settlement, &mut self.work.context(&self.broker, self.now));
        let starved = own.options.shared_credit.clone().filter(|credit| credit.release(settled + unseen));
        self.subscriptions.remove_if_done(key);
        starved.iter().for_each(|credit| self.offer_again(credit));
        self.run();
        // An auto-delete queue may just have gone.
        self.catch_up();
    }

    /// Cancels consumers that end together. What they give back to a queue goes in one step, once all have left it.
    pub fn cancel_together(&mut self, mut keys: Vec<SubscriptionKey>) {
        keys.sort_by_key(|&key| !self.subscriptions.has_requeues(key));
        self.subscriptions.pool_requeues(&[&keys[..], &self.subscriptions.unsettled].concat());
        keys.into_iter().rev().for_each(|key| self.cancel(key));
    }

    pub fn subscription(&self, key: SubscriptionKey) -> (&ConsumerOptions, &Queue) {
        let own = &self.subscriptions.all[key.0 as usize];
        (&own.options, &own.queue)
    }

    pub fn set_prefetch(&mut self, key: SubscriptionKey, prefetch: u32) {
        if let Some(Subscription { queue, consumer: Some(consumer), .. }) = self.subscriptions.all.get(key.0 as usize) {
            queue.set_prefetch(*consumer, prefetch, &mut self.work.context(&self.broker, self.now));
            self.run();
        }
    }

    /// For a consumer that is on credit: the most deliveries that [`Self::collect`] may give it from now on.
    pub fn set_credit(&mut self, key: SubscriptionKey, credit: u32) {
        if let Some(Subscription { queue, consumer: Some(consumer), .. }) = self.subscriptions.all.get(key.0 as usize) {
            queue.set_credit(*consumer, credit, &mut self.work.context(&self.broker, self.now));
            self.run();
        }
    }

    /// Ends a consumer's credit if it has collected all that the queue has for it, and returns whether it has.
    /// Otherwise collect, and ask again in each turn: the connection is woken when that is worth it.
    pub fn drain(&mut self, key: SubscriptionKey) -> bool {
        let Some(Subscription { queue, consumer: Some(consumer), .. }) = self.subscriptions.all.get(key.0 as usize)
        else {
            return true;
        };
        let is_done = queue.drain(*consumer, &mut self.work.context(&self.broker, self.now));
        self.run();
        is_done
    }

    pub fn set_shared_limit(&mut self, credit: &Arc<SharedCredit>, limit: u32) {
        credit.set_limit(limit);
        self.offer_again(credit);
        self.run();
    }

    /// Picks up what other tasks have announced since the last call.
    pub fn check_mailbox(&mut self) {
        self.connection.collect_ready(&mut self.work.effects.ready);
        self.work.effects.ready.extend(self.subscriptions.parked.drain(..));
    }

    pub fn has_deliveries(&self) -> bool {
        !self.work.effects.ready.is_empty()
    }

    /// When to call [`Self::check_mailbox`] even if nothing wakes the connection.
    pub fn deadline(&self) -> Timestamp {
        if self.subscriptions.parked.is_empty() { Timestamp::NEVER } else { crate::Blocked::Memory.retry_at(self.now) }
    }

    /// Fills the drained `batch` from the next subscription that has anything. Returns whether there was one.
    pub fn collect(&mut self, batch: &mut Deliveries) -> bool {
        while let Some(key) = self.work.effects.ready.pop_front() {
            let Some(own) = self.subscriptions.all.get_mut(key.0 as usize) else { continue };
            let Some(consumer) = own.consumer else { continue };
            (batch.subscription, batch.ending) = (key, own.revoked.clone().map(Ending::Revoked));
            if batch.ending.is_some() {
                return true;
            }
            let acknowledges = own.options.acknowledges;
            if acknowledges && self.subscriptions.held_footprint > FAIR_HOLDING && self.broker.budget.is_hoarded() {
                self.subscriptions.parked.push(key);
                continue;
            }
            let taken = own.queue.take(consumer, &mut batch.entries, &mut self.work.context(&self.broker, self.now));
            if acknowledges {
                own.held += batch.entries.len() as u32;
                self.subscriptions.held_footprint += taken.footprint;
            }
            batch.ack_deadline = self.now + taken.ack_timeout.unwrap_or(self.broker.limits().ack_timeout);
            batch.missed = taken.missed.min((!REPORTS_ARRIVAL).into()) as u32;
            batch.missed |= u32::from(own.options.reports_arrival) * REPORTS_ARRIVAL;
            batch.ending = taken.queue_deleted.then_some(Ending::QueueDeleted);
            self.counters.delivered += batch.entries.len() as u64;
            self.run();
            return true;
        }
        false
    }

    /// Takes one message, which must be settled. `Pending` wakes the connection when it is worth asking again.
    pub fn get(&mut self, queue: &str) -> Poll<Result<Option<Fetched>, Error>> {
        let queue = self.readable_queue(queue, "get a message")?;
        let found = queue.get(self.connection.waker(), &mut self.work.context(&self.broker, self.now));
        self.run();
        let Some((entry, remaining)) = ready!(found) else { return Poll::Ready(Ok(None)) };
        let ack_deadline = self.now + queue.ack_timeout().unwrap_or(self.broker.limits().ack_timeout);
        let subscription = self.subscriptions.add(queue, ConsumerOptions::default(), None);
        self.subscriptions.all[subscription.0 as usize].held = 1;
        self.subscriptions.held_footprint += entry.message.footprint();
        self.counters.delivered += 1;
        let delivery = Delivery { entry, subscription, missed: 0 };
        Poll::Ready(Ok(Some(Fetched { delivery, remaining, ack_deadline })))
    }

    /// The message to send in place of the delivery's own, if headers must say how often it came back or how many
    /// were missed.
    #[inline]
    pub fn annotated(&self, delivery: &Delivery) -> Option<Message> {
        if delivery.entry.returns == 0 && delivery.missed == 0 { None } else { self.with_counts(delivery) }
    }

    #[cold]
    fn with_counts(&self, delivery: &Delivery) -> Option<Message> {
        let returns = if self.subscription(delivery.subscription).1.counts_returns() { delivery.returns() } else { 0 };
        if returns == 0 && delivery.missed == 0 {
            return None;
        }
        let mut properties = self.broker.properties(delivery.message());
        for (name, count) in [("x-delivery-count", returns), ("x-missed", delivery.missed())] {
            if count > 0 {
                properties.headers.get_or_insert_default().set(name, Value::I64(count.into()));
            }
        }
        if delivery.missed & REPORTS_ARRIVAL != 0 {
            let micros = Value::I64(delivery.message().received().as_micros() as i64);
            properties.headers.get_or_insert_default().set(ARRIVAL_HEADER, micros);
        }
        Some(self.broker.compose(delivery.message().envelope(), delivery.message().parts(), &properties))
    }

    /// Changes a held message for as long as it stays in memory. Its body and priority must stay as they are.
    pub fn amend(&mut self, delivery: &mut Delivery, message: Message) {
        let old = &mut delivery.entry.message;
        if (message.size(), message.priority()) == (old.size(), old.priority()) {
            self.subscriptions.held_footprint =
                self.subscriptions.held_footprint + message.footprint() - old.footprint();
            *old = message;
        }
    }

    #[inline(always)]
    pub fn settle(&mut self, Delivery { entry, subscription, .. }: Delivery, outcome: Outcome) {
        let own = &mut self.subscriptions.all[subscription.0 as usize];
        if own.settlement.count() == 0 {
            self.subscriptions.unsettled.push(subscription);
        }
        self.subscriptions.held_footprint -= entry.message.footprint();
        own.settlement.add(&own.queue, entry, outcome);
    }

    pub(super) fn apply_settlements(&mut self) {
        let mut keys = std::mem::take(&mut self.subscriptions.unsettled);
        if keys.len() > 1 {
            self.subscriptions.pool_requeues(&keys);
        }
        let mut freed: SmallVec<[_; 2]> = SmallVec::new();
        for key in keys.drain(..) {
            let Some(own) = self.subscriptions.all.get_mut(key.0 as usize) else { continue };
            let count = own.settlement.count();
            own.held -= count;
            own.queue.settle(own.consumer, &mut own.settlement, &mut self.work.context(&self.broker, self.now));
            // Released only now, so that this queue cannot take it all back before the others have their turn.
            freed.extend(own.options.shared_credit.as_ref().filter(|credit| credit.release(count)).cloned());
            self.subscriptions.remove_if_done(key);
        }
        self.subscriptions.unsettled = keys;
        freed.iter().for_each(|credit| self.offer_again(credit));
    }

    pub(super) fn cancel_all(&mut self) {
        let consumers = self.subscriptions.all.iter().filter(|(_, own)| own.consumer.is_some());
        self.cancel_together(consumers.map(|(key, _)| SubscriptionKey(key as u32)).collect());
    }

    pub(super) fn recheck_subscriptions(&mut self) {
        let consumers =
            self.subscriptions.all.iter().filter(|(_, own)| own.consumer.is_some() && !own.queue.is_hidden());
        let refusal = |own: &Subscription| self.require(Access::Read, "queue", own.queue.name()).err();
        for (key, error) in consumers.filter_map(|(key, own)| Some((key, refusal(own)?))).collect::<Vec<_>>() {
            self.subscriptions.all[key].revoked = Some(error);
            self.work.effects.ready.push_back(SubscriptionKey(key as u32));
        }
    }

    fn readable_queue(&self, name: &str, action: &str) -> Result<Arc<Queue>, Error> {
        self.connection.endpoint.require(Role::Consumer, action)?;
        self.require(Access::Read, "queue", name)?;
        self.usable_queue(name)
    }

    fn subscribe_to(&mut self, queue: Arc<Queue>, mut options: ConsumerOptions) -> Result<SubscriptionKey, Error> {
        let limit = self.broker.limits().consumers;
        if self.subscriptions.all.len() >= limit {
            return Err(refusal!(LimitReached, "the limit of {limit} consumers on one connection has been reached"));
        }
        if options.browse {
            (options.acknowledges, options.exclusive) = (false, false);
        }
        options.shared_credit.take_if(|_| !options.acknowledges || options.on_credit);
        let claim = Claim::for_consumer(&self.broker, &self.connection, &queue, &options)?;
        let key = self.subscriptions.add(queue.clone(), options.clone(), Some(claim));
        let subscribed =
            queue.subscribe((&self.connection, key), options, &mut self.work.context(&self.broker, self.now));
        self.subscriptions.all[key.0 as usize].consumer = subscribed.as_ref().ok().copied();
        self.subscriptions.remove_if_done(key);
        self.run();
        subscribed.map(|_| key)
    }

    /// Lets the consumers that share a credit use what has come free. They take turns at going first, or one long
    /// queue would starve the others.
    fn offer_again(&mut self, credit: &Arc<SharedCredit>) {
        let shares =
            |own: &Subscription| own.options.shared_credit.as_ref().is_some_and(|own| Arc::ptr_eq(own, credit));
        let all = self.subscriptions.all.iter().map(|(_, own)| own);
        let mut sharers: SmallVec<[_; 4]> = all.filter(|own| own.consumer.is_some() && shares(own)).collect();
        let first = credit.next_turn() % sharers.len().max(1);
        sharers.rotate_left(first);
        for own in sharers {
            own.queue.settle(own.consumer, &mut Settlement::default(), &mut self.work.context(&self.broker, self.now));
        }
    }
}
