//! A queue's consumers, and whose turn it is.
//!
//! The queue deals messages into each consumer's inbox, one at a time and in turn. The consumer's own task later
//! takes the whole inbox in one swap. So sharing is exact, and yet each side locks the queue once per batch.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};

use slab::Slab;

use super::Entry;
use crate::{Connection, ConnectionId, SubscriptionKey, Text};

#[derive(Clone, Default)]
pub struct ConsumerOptions {
    pub tag: Text,
    pub channel: u16,
    /// Whether deliveries wait for an acknowledgement. Without that, neither limit below applies.
    pub acknowledges: bool,
    /// The most unacknowledged deliveries; 0 is no limit.
    pub prefetch: u32,
    pub shared_credit: Option<Arc<SharedCredit>>,
    pub exclusive: bool,
    /// A consumer gets messages only while all those of higher priority are busy.
    pub priority: i64,
}

#[derive(Clone, Debug)]
pub struct ConsumerDetails {
    pub connection: ConnectionId,
    pub channel: u16,
    pub tag: Text,
    pub acknowledges: bool,
    pub prefetch: u32,
    pub exclusive: bool,
    pub priority: i64,
    pub unacknowledged: u32,
    /// False while it waits behind a single active consumer.
    pub active: bool,
    /// Its connection is not taking what it has been given.
    pub stalled: bool,
}

/// One limit on the unacknowledged deliveries of several consumers, which may read different queues.
#[derive(Debug, Default)]
pub struct SharedCredit {
    limit: AtomicU32,
    used: AtomicU32,
    starved: AtomicBool,
    turn: AtomicU32,
}

impl SharedCredit {
    pub fn limit(&self) -> u32 {
        self.limit.load(SeqCst)
    }

    /// 0 is no limit. On a credit in use, call [`crate::Session::set_shared_limit`] instead.
    pub fn set_limit(&self, limit: u32) {
        self.limit.store(limit, SeqCst);
    }

    /// Returns whether a consumer was turned away, and so must be offered messages again.
    pub(crate) fn release(&self, count: u32) -> bool {
        self.used.fetch_sub(count, SeqCst);
        self.starved.swap(false, SeqCst)
    }

    /// Counts up, to say which of the consumers goes first.
    pub(crate) fn next_turn(&self) -> usize {
        self.turn.fetch_add(1, SeqCst) as usize
    }

    #[inline]
    fn acquire(&self) -> bool {
        let take = || {
            let limit = self.limit();
            self.used.fetch_update(SeqCst, SeqCst, |used| (limit == 0 || used < limit).then_some(used + 1)).is_ok()
        };
        // Try again after raising the flag, or a release just before it would go unnoticed.
        take() || {
            self.starved.store(true, SeqCst);
            take()
        }
    }
}

pub(crate) type ConsumerKey = usize;

pub(super) struct Consumer {
    pub connection: Arc<Connection>,
    pub subscription: SubscriptionKey,
    pub options: ConsumerOptions,
    /// Dealt and not yet settled, the inbox included. Stays 0 for a consumer that does not acknowledge.
    pub outstanding: u32,
    pub inbox: Vec<Entry>,
    pub inbox_footprint: u64,
    serial: u64,
    in_line: bool,
}

#[derive(Default)]
pub(super) struct Consumers {
    all: Slab<Consumer>,
    /// Oldest first: the first is the single active consumer.
    by_age: BTreeMap<u64, ConsumerKey>,
    /// Consumers that may have room, by falling priority. One that has left stays here until it is met.
    lines: Vec<(i64, VecDeque<(ConsumerKey, u64)>)>,
    departed: usize,
    last_serial: u64,
    pub single_active: bool,
}

impl Consumers {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has_exclusive(&self) -> bool {
        self.oldest().is_some_and(|key| self.all[key].options.exclusive)
    }

    /// Whether any consumer may have room.
    #[inline]
    pub fn any_in_line(&self) -> bool {
        self.lines.iter().any(|(_, line)| !line.is_empty())
    }

    pub fn get_mut(&mut self, key: ConsumerKey) -> &mut Consumer {
        &mut self.all[key]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Consumer> {
        self.by_age.values().map(|&key| &self.all[key])
    }

    pub fn add(
        &mut self,
        connection: Arc<Connection>,
        subscription: SubscriptionKey,
        options: ConsumerOptions,
    ) -> ConsumerKey {
        self.last_serial += 1;
        let (serial, inbox) = (self.last_serial, Vec::new());
        let consumer = Consumer {
            connection,
            subscription,
            options,
            outstanding: 0,
            inbox,
            inbox_footprint: 0,
            serial,
            in_line: false,
        };
        let key = self.all.insert(consumer);
        self.by_age.insert(serial, key);
        self.line_up(key);
        key
    }

    pub fn remove(&mut self, key: ConsumerKey) -> Consumer {
        let consumer = self.all.remove(key);
        self.by_age.remove(&consumer.serial);
        self.departed += 1;
        if self.departed > self.all.len() {
            let all = &self.all;
            self.lines.retain_mut(|(_, line)| {
                line.retain(|&(key, serial)| all.get(key).is_some_and(|consumer| consumer.serial == serial));
                !line.is_empty()
            });
            self.departed = 0;
        }
        if let Some(next) = self.oldest().filter(|_| self.single_active) {
            self.line_up(next);
        }
        consumer
    }

    /// Puts a consumer that may have room again at the back of its line.
    pub fn line_up(&mut self, key: ConsumerKey) {
        if self.all[key].in_line || !self.is_active(key) {
            return;
        }
        let consumer = &mut self.all[key];
        consumer.in_line = true;
        let priority = consumer.options.priority;
        let level = self.lines.binary_search_by(|(own, _)| priority.cmp(own)).unwrap_or_else(|level| {
            self.lines.insert(level, (priority, VecDeque::new()));
            level
        });
        self.lines[level].1.push_back((key, consumer.serial));
    }

    /// Finds whose turn it is, and charges that consumer for one delivery. An inbox holds about `window` bytes.
    #[inline(always)]
    pub fn next_with_room(&mut self, window: u64) -> Option<ConsumerKey> {
        for (_, line) in &mut self.lines {
            while let Some(&(key, serial)) = line.front() {
                if let Some(consumer) = self.all.get_mut(key).filter(|consumer| consumer.serial == serial) {
                    if consumer.inbox_footprint < window && consumer.charge() {
                        if line.len() > 1 {
                            line.rotate_left(1);
                        }
                        return Some(key);
                    }
                    consumer.in_line = false;
                }
                line.pop_front();
            }
        }
        None
    }

    pub fn details(&self, window: u64) -> Vec<ConsumerDetails> {
        let describe = |&key: &ConsumerKey| {
            let Consumer { connection, options, outstanding, inbox_footprint, .. } = &self.all[key];
            ConsumerDetails {
                connection: connection.id(),
                channel: options.channel,
                tag: options.tag.clone(),
                acknowledges: options.acknowledges,
                prefetch: options.prefetch,
                exclusive: options.exclusive,
                priority: options.priority,
                unacknowledged: *outstanding,
                active: self.is_active(key),
                stalled: *inbox_footprint >= window,
            }
        };
        self.by_age.values().map(describe).collect()
    }

    fn is_active(&self, key: ConsumerKey) -> bool {
        !self.single_active || self.oldest() == Some(key)
    }

    fn oldest(&self) -> Option<ConsumerKey> {
        self.by_age.values().next().copied()
    }
}

impl Consumer {
    #[inline(always)]
    fn charge(&mut self) -> bool {
        let ConsumerOptions { acknowledges, prefetch, shared_credit, .. } = &self.options;
        if !acknowledges {
            return true;
        }
        let has_room = (*prefetch == 0 || self.outstanding < *prefetch)
            && shared_credit.as_ref().is_none_or(|credit| credit.acquire());
        self.outstanding += u32::from(has_room);
        has_room
    }
}
