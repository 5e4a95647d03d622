//! When each dead letter is forwarded.
//!
//! Forwarding copies a message. Mostly the copy replaces the original, but many queues may share one original, and
//! their copies would not fit in memory together. Those wait here, uncopied. The journal still has them in their old
//! queues, so a crash loses none whose queue still exists.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use ahash::AHashMap;
use parking_lot::Mutex;

use super::DeadLetter;
use crate::memory::Use;
use crate::work::Work;
use crate::{Broker, Discard, Timestamp};

const RESUMED_PER_TURN: usize = 1024;
/// Full queues that all dead-letter into each other make a copy for every path through them, which has to end somewhere.
const MAX_MULTIPLIED: u64 = 1 << 30;
/// What a copy weighs for each place that it goes to, besides its bytes.
const PLACE_WEIGHT: u64 = 4 << 10;

/// What one batch has copied.
#[derive(Default)]
pub(crate) struct Copies {
    /// Bytes, of originals that others hold too.
    of_shared: u64,
    /// The weight of the copies that were made of copies.
    multiplied: u64,
}

#[derive(Default)]
pub(crate) struct Postponed(Mutex<Line>);

#[derive(Default)]
struct Line {
    letters: VecDeque<Letter>,
    /// How many letters each queue has here.
    by_queue: AHashMap<u64, usize>,
    /// Each letter counts, as it did in its queue, so producers wait while there are many.
    bytes: u64,
    /// Of those, the letters that are here only to keep their queue's order. They take real memory.
    unshared_bytes: u64,
    /// Carried over from batch to batch until the line is empty, or waiting would let copies multiply without end.
    multiplied: u64,
}

struct Letter {
    dead: DeadLetter,
    is_shared: bool,
    /// It came as a dead letter, and died as soon as it arrived.
    died_again: bool,
}

/// Forwards or postpones the dead letters that `work` holds.
pub(crate) fn forward_all(broker: &Broker, work: &mut Work, copies: &mut Copies, now: Timestamp) {
    let (mut due, is_short) = (Vec::new(), broker.budget.is_exhausted() || broker.is_far_behind());
    let mut line = broker.postponed.0.lock();
    let before = line.bytes;
    for dead in std::mem::take(&mut work.effects.dead_letters) {
        let (envelope, is_shared) = (dead.entry.message.envelope(), dead.entry.message.is_shared());
        let died_again = envelope.dead_lettered && envelope.received == now;
        let (letter, allowed) = (Letter { dead, is_shared, died_again }, broker.max_unwritten());
        let follows = line.by_queue.contains_key(&letter.dead.queue.id());
        let waits = match is_shared {
            // A transaction's rejections must reach the journal with the rest of it. They were counted while held.
            _ if letter.dead.reason == Discard::Rejected => false,
            true => follows || is_short || copies.of_shared >= allowed,
            // A long queue that expires from the disk must not pile up here.
            false => follows && line.unshared_bytes < allowed,
        };
        if waits {
            line.push(letter);
        } else {
            copies.of_shared += if is_shared { letter.footprint() } else { 0 };
            due.push(letter);
        }
    }
    broker.budget.adjust(Use::General, before, line.bytes);
    copies.multiplied = copies.multiplied.max(line.multiplied);
    drop(line);
    forward(due, broker, work, copies, now);
}

/// Takes one bounded step, if there is room for it. Returns whether another is worth trying soon.
pub(crate) fn resume(broker: &Broker, now: Timestamp) -> bool {
    let mut line = broker.postponed.0.lock();
    if line.letters.is_empty() {
        *line = Line::default();
        return false;
    }
    // The letters may be what holds the alarm, so they do not wait for its end.
    if !broker.budget.has_room_apart_from(line.bytes) {
        return false;
    }
    if broker.storage.pressure().unwritten_bytes > broker.max_unwritten() {
        return true;
    }
    let (before, mut due) = (line.bytes, Vec::new());
    while due.len() < RESUMED_PER_TURN
        && before - line.bytes < broker.max_unwritten()
        && let Some(letter) = line.pop()
    {
        due.push(letter);
    }
    broker.budget.adjust(Use::General, before, line.bytes);
    let (mut work, mut copies) = (Work::default(), Copies { of_shared: 0, multiplied: line.multiplied });
    drop(line);
    forward(due, broker, &mut work, &mut copies, now);
    work.run(broker, now);
    true
}

fn forward(letters: Vec<Letter>, broker: &Broker, work: &mut Work, copies: &mut Copies, now: Timestamp) {
    let topology = broker.topology();
    for letter in letters {
        let (footprint, Letter { dead, is_shared, died_again }) = (letter.footprint(), letter);
        let may_go = |places: usize| {
            // Only when the copies of a dead letter die again can their number run away.
            if died_again && is_shared {
                copies.multiplied += footprint + PLACE_WEIGHT * places as u64;
            }
            !died_again || places <= 1 || copies.multiplied <= MAX_MULTIPLIED
        };
        dead.forward(broker, &topology, work, may_go, now);
    }
    if copies.multiplied > 0 {
        let mut line = broker.postponed.0.lock();
        if line.multiplied > 0 || !line.letters.is_empty() {
            line.multiplied = line.multiplied.max(copies.multiplied);
        }
    }
}

impl Line {
    fn push(&mut self, letter: Letter) {
        *self.by_queue.entry(letter.dead.queue.id()).or_default() += 1;
        self.bytes += letter.footprint();
        self.unshared_bytes += if letter.is_shared { 0 } else { letter.footprint() };
        self.letters.push_back(letter);
    }

    fn pop(&mut self) -> Option<Letter> {
        let letter = self.letters.pop_front()?;
        if let Entry::Occupied(mut count) = self.by_queue.entry(letter.dead.queue.id()) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        self.bytes -= letter.footprint();
        self.unshared_bytes -= if letter.is_shared { 0 } else { letter.footprint() };
        Some(letter)
    }
}

impl Letter {
    fn footprint(&self) -> u64 {
        self.dead.entry.message.footprint()
    }
}
