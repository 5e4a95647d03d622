//! Publishing, behind a small cache from exchange and key to queues.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Session;
use crate::error::refusal;
use crate::exchange::Tally;
use crate::ledger::Routed;
use crate::routing::route;
use crate::same::same;
use crate::work::{Slot, Work};
use crate::{Access, Envelope, Error, Exchange, Message, Name, Parts, Pattern, Role};

/// The exchanges that one connection keeps checked and at hand.
const MAX_SOURCES: usize = 8;
/// The keys cached for each of them. A new key replaces the one in its place, so a miss costs no allocation.
const CACHED_KEYS: usize = 64;
/// A connection that has reached more queues than this starts afresh after the batch.
const MAX_SLOTS: usize = 4096;

#[derive(Default)]
pub(super) struct Routes {
    /// The one used last is first.
    sources: Vec<Source>,
    hasher: ahash::RandomState,
}

/// An exchange that this user may publish to.
struct Source {
    /// The exchange's, without the pointers to follow.
    name: Name,
    exchange: Arc<Exchange>,
    allowed_keys: Option<Pattern>,
    cache: Vec<CachedRoute>,
    last_used: usize,
    tally: Tally,
}

#[derive(Clone, Default)]
struct CachedRoute {
    valid: bool,
    key: Vec<u8>,
    slots: SmallVec<[Slot; 4]>,
}

/// A routed message that waits for its transaction to commit.
pub struct Prepared {
    pub message: Message,
    routed: Routed,
}

impl Prepared {
    /// Sends it only to the queues that are `wanted`, and past whatever would remember it.
    pub fn keep_to(&mut self, wanted: impl Fn(&crate::Queue) -> bool) {
        self.routed.keep_to(wanted);
    }

    pub fn queue_count(&self) -> usize {
        self.routed.places()
    }

    pub fn is_routed(&self) -> bool {
        self.routed.is_routed()
    }
}

/// A way that the cache cannot hold.
enum Detour {
    ByLedgers(Box<Routed>),
    RoutingFailed,
}

impl Session {
    /// Returns the number of queues that the message goes to. `receipt` comes back from [`Self::flush`] if one of
    /// them refuses it, or if an exchange fails on it: then the number is 0. An unroutable message is handed back.
    #[inline(always)]
    pub fn publish(&mut self, message: Message, receipt: u64) -> Result<Result<usize, Message>, Error> {
        self.select_source(message.exchange())?;
        let source = &mut self.routes.sources[0];
        if (message.has_extra_keys() || !source.cache[source.last_used].holds(message.key()) || self.work.has_staged())
            && let Some(detour) = self.look_up(&message)?
        {
            return Ok(self.take_detour(detour, receipt).ok_or(message));
        }
        let source = &mut self.routes.sources[0];
        let slots = &source.cache[source.last_used].slots;
        source.tally.add(slots.len());
        self.counters.received += 1;
        if slots.is_empty() {
            self.counters.unroutable += 1;
            return Ok(Err(message));
        }
        self.work.send_to_slots(message, slots, receipt);
        Ok(Ok(slots.len()))
    }

    /// Checks and routes a message now, so that nothing can go wrong when it is committed.
    pub fn prepare(&mut self, message: Message) -> Result<Prepared, Error> {
        self.select_source(message.exchange())?;
        self.check_keys(&message)?;
        let source = &mut self.routes.sources[0];
        let found = route(&self.broker, &self.vhost, &source.exchange, &message);
        if let Some(exchange) = found.failed_at {
            return Err(exchange.failure());
        }
        let routed = Routed::new(message.clone(), found).check(&self.broker, &self.vhost, Some(&source.exchange));
        source.tally.add(routed.queues.len());
        Ok(Prepared { message, routed })
    }

    /// How many more messages with this key the fullest of their queues takes. It fails as a publish would.
    pub fn room(&mut self, exchange: &[u8], key: &[u8]) -> Result<u64, Error> {
        let probe = Message::from_parts(Envelope::default(), Parts { exchange, key, ..Parts::default() });
        self.select_source(exchange)?;
        self.check_keys(&probe)?;
        let found = route(&self.broker, &self.vhost, &self.routes.sources[0].exchange, &probe);
        Ok(found.queues.iter().map(|queue| queue.room()).min().unwrap_or(u64::MAX))
    }

    /// All that is committed and settled between two flushes is atomic on disk.
    pub fn commit(&mut self, prepared: Prepared, receipt: u64) {
        self.counters.received += 1;
        self.counters.unroutable += u64::from(!prepared.is_routed());
        self.work.dispatch(prepared.routed, receipt);
    }

    /// `None` if the message is unroutable.
    #[inline(never)]
    fn take_detour(&mut self, detour: Detour, receipt: u64) -> Option<usize> {
        let source = &mut self.routes.sources[0];
        self.counters.received += 1;
        let Detour::ByLedgers(routed) = detour else {
            source.tally.add(0);
            self.work.effects.refused.push(receipt);
            return Some(0);
        };
        let places = routed.places();
        source.tally.add(routed.queues.len());
        self.counters.unroutable += u64::from(places == 0);
        self.work.dispatch(*routed, receipt);
        (places > 0).then_some(places)
    }

    #[inline(always)]
    fn select_source(&mut self, name: &[u8]) -> Result<(), Error> {
        if self.routes.sources.first().is_some_and(|source| source.is_named(name)) {
            return Ok(());
        }
        self.switch_source(name)
    }

    #[inline(never)]
    fn switch_source(&mut self, name: &[u8]) -> Result<(), Error> {
        match self.routes.sources.iter().position(|source| source.is_named(name)) {
            Some(index) => self.routes.sources.swap(0, index),
            None => self.add_source(&String::from_utf8_lossy(name))?,
        }
        Ok(())
    }

    #[cold]
    fn add_source(&mut self, name: &str) -> Result<(), Error> {
        self.connection.endpoint.require(Role::Producer, "publish")?;
        self.require(Access::Write, "exchange", name)?;
        let exchange = self.vhost.exchange(name)?.clone();
        if exchange.spec().internal {
            let vhost = self.vhost.name();
            return Err(refusal!(AccessRefused, "cannot publish to internal exchange '{name}' in vhost '{vhost}'"));
        }
        let allowed_keys = self.topic_pattern(Access::Write, &exchange);
        let (cache, tally) = (vec![CachedRoute::default()], Tally::open(exchange.clone()));
        self.routes.sources.truncate(MAX_SOURCES - 1);
        self.routes
            .sources
            .insert(0, Source { name: exchange.name().clone(), exchange, allowed_keys, cache, last_used: 0, tally });
        Ok(())
    }

    /// Makes the source's `last_used` entry hold this message's route, unless it takes a detour.
    fn look_up(&mut self, message: &Message) -> Result<Option<Detour>, Error> {
        let source = &mut self.routes.sources[0];
        // A connection that only ever uses one key never pays for the whole cache.
        if source.cache.len() > 1 || source.cache[0].valid {
            if source.cache.len() < CACHED_KEYS {
                source.cache.resize_with(CACHED_KEYS, CachedRoute::default);
            }
            source.last_used = self.routes.hasher.hash_one(message.key()) as usize % CACHED_KEYS;
            if !message.has_extra_keys()
                && source.cache[source.last_used].holds(message.key())
                && !self.work.has_staged()
            {
                return Ok(None);
            }
        }
        self.check_keys(message)?;
        let source = &mut self.routes.sources[0];
        let (cached, found) =
            (&mut source.cache[source.last_used], route(&self.broker, &self.vhost, &source.exchange, message));
        if found.failed_at.is_some() {
            return Ok(Some(Detour::RoutingFailed));
        }
        if self.work.has_staged() || (self.vhost.has_ledgers() && found.meets_a_ledger(&self.vhost, &source.exchange)) {
            let routed = Routed::new(message.clone(), found).check(&self.broker, &self.vhost, Some(&source.exchange));
            return Ok(Some(Detour::ByLedgers(routed.into())));
        }
        cached.valid = found.by_key_alone;
        if cached.valid {
            message.key().clone_into(&mut cached.key);
        }
        cached.slots.clear();
        found.queues.iter().for_each(|queue| cached.slots.push(self.work.slot_for(queue)));
        Ok(None)
    }

    #[inline(always)]
    fn check_keys(&self, message: &Message) -> Result<(), Error> {
        let is_free = !message.has_extra_keys() && self.routes.sources[0].allowed_keys.is_none();
        if is_free { Ok(()) } else { self.check_each_key(message) }
    }

    #[inline(never)]
    fn check_each_key(&self, message: &Message) -> Result<(), Error> {
        if message.has_extra_keys() && message.keys().nth(Message::MAX_EXTRA_KEYS + 1).is_some() {
            return Err(refusal!(
                Precondition,
                "a message may have at most {} keys in CC and BCC",
                Message::MAX_EXTRA_KEYS
            ));
        }
        let source = &self.routes.sources[0];
        let Some(allowed) = &source.allowed_keys else { return Ok(()) };
        let refused = message.keys().find(|key| !allowed.matches(&String::from_utf8_lossy(key)));
        refused.map_or(Ok(()), |key| Err(self.topic_refused(Access::Write, source.exchange.name(), key)))
    }

    pub(super) fn topic_pattern(&self, access: Access, exchange: &Exchange) -> Option<Pattern> {
        self.user
            .topic_pattern(access, self.vhost.name(), exchange.name())
            .filter(|_| exchange.spec().routing_type() == "topic")
    }
}

impl CachedRoute {
    #[inline(always)]
    fn holds(&self, key: &[u8]) -> bool {
        self.valid && same(&self.key, key)
    }
}

impl Routes {
    pub fn end_batch(&mut self, work: &mut Work) {
        if work.slot_count() > MAX_SLOTS {
            self.clear(work);
        }
    }

    pub fn clear(&mut self, work: &mut Work) {
        self.sources = Vec::new();
        work.forget_slots();
    }
}

impl Source {
    #[inline(always)]
    fn is_named(&self, name: &[u8]) -> bool {
        same(self.name.as_bytes(), name)
    }
}
