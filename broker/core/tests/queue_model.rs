//! A queue that pages, spills, expires and restarts, against a sorted map that does none of those things.

mod common;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use common::*;
use pillarbox_core::testing::TestBroker;
use pillarbox_core::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const SEEDS: u64 = 40;

#[derive(Clone, Copy)]
struct Expected {
    size: u64,
    persistent: bool,
    expires: Timestamp,
    was_delivered: bool,
}

type Place = (Reverse<u8>, u64);

struct Run {
    test: TestBroker,
    guest: Guest,
    random: StdRng,
    ready: BTreeMap<Place, Expected>,
    held: Vec<(Place, Expected, Delivery)>,
    published: u64,
}

impl Run {
    fn new(seed: u64) -> Self {
        let test = broker_with_memory(if seed.is_multiple_of(4) { 1 << 30 } else { 2 << 20 });
        let mut guest = Guest::new(&test);
        guest.declare("q", &[("x-max-priority", Value::U8(1))]);
        Self {
            test,
            guest,
            random: StdRng::seed_from_u64(seed),
            ready: BTreeMap::new(),
            held: Vec::new(),
            published: 0,
        }
    }

    fn publish(&mut self) {
        let (persistent_share, expiring_share) =
            ([0.0, 0.5, 1.0, 1.0][self.random.random_range(..4usize)], self.random.random_range(0.0..0.5));
        let mut batch = Vec::new();
        for _ in 0..self.random.random_range(1..200) {
            self.published += 1;
            let message = Numbered {
                number: self.published,
                padding: self.random.random_range(0..40_000),
                persistent: self.random.random_bool(persistent_share),
                priority: self.random.random_bool(0.2).into(),
                ttl_millis: self.random.random_bool(expiring_share).then(|| self.random.random_range(1..40) * 100),
            };
            let expires = self.test.now.after(message.ttl_millis.map(Duration::from_millis));
            let expected = Expected {
                size: message.padding as u64 + 8,
                persistent: message.persistent,
                expires,
                was_delivered: false,
            };
            self.ready.insert((Reverse(message.priority), message.number), expected);
            batch.push(message);
        }
        self.guest.publish(&self.test, "q", batch);
    }

    fn receive(&mut self, delivery: Delivery) {
        let (place, expected) = self.ready.pop_first().expect("a message was invented");
        assert_eq!((number_of(delivery.message()), delivery.message().size()), (place.1, expected.size));
        assert!(delivery.redelivered() || !expected.was_delivered);
        self.held.push((place, Expected { was_delivered: true, ..expected }, delivery));
    }

    fn consume(&mut self) {
        let key = self.guest.subscribe("q", self.random.random_range(1..100));
        self.guest.collect(&mut self.test).into_iter().for_each(|delivery| self.receive(delivery));
        self.guest.session.cancel(key);
    }

    fn settle(&mut self, requeue_share: f64) {
        for (place, expected, delivery) in std::mem::take(&mut self.held).into_iter().rev() {
            let requeue = self.random.random_bool(requeue_share);
            self.ready.extend(requeue.then_some((place, expected)));
            self.guest.session.settle(delivery, if requeue { Outcome::Requeued } else { Outcome::Acknowledged });
        }
        self.guest.flush();
    }

    fn restart(&mut self) {
        self.settle(0.5);
        self.test.restart(self.random.random());
        self.guest = Guest::new(&self.test);
        self.ready.retain(|_, expected| expected.persistent);
    }

    fn step(&mut self) {
        match self.random.random_range(0..40) {
            0..14 => self.publish(),
            14..22 => self.consume(),
            22..26 => match self.guest.get(&mut self.test, "q") {
                Some(delivery) => self.receive(delivery),
                None => assert!(self.ready.is_empty()),
            },
            26..36 => self.settle(0.4),
            36..39 => self.restart(),
            _ => {
                assert_eq!(self.guest.session.purge("q"), Ok(self.ready.len() as u64));
                self.ready.clear();
            }
        }
        self.test.advance(100);
        self.guest.session.begin(self.test.now).unwrap();
        self.ready.retain(|_, expected| expected.expires > self.test.now);
        let found = stats(&self.test, "q");
        let bytes = self.ready.values().map(|expected| expected.size).sum();
        assert_eq!(
            (found.ready, found.ready_bytes, found.unacknowledged),
            (self.ready.len() as u64, bytes, self.held.len() as u64)
        );
    }
}

#[test]
fn a_queue_is_a_sorted_map_wherever_its_messages_are() {
    let mut spilled = false;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut run = Run::new(seed);
        for _ in 0..60 {
            run.step();
            spilled |= !run.test.storage.disk().spilled.is_empty();
        }
        while !run.ready.is_empty() {
            run.settle(0.0);
            run.consume();
        }
        run.settle(0.0);
        assert_eq!(run.test.broker.totals(run.test.now).memory_used, 0);
        assert!(run.test.storage.disk().spilled.is_empty());
        assert!(run.test.storage.recovered(true).lanes.iter().all(|lane| lane.count == 0));
    }
    assert!(spilled);
}
