//! When each dead letter is forwarded.
//!
//! Forwarding copies a message, but for a shared body. Mostly the copy replaces the original, but many queues may hold
//! one original, and their copies would not fit in memory together. Those wait here, uncopied, and so do letters for
//! which the disk has no room. The journal still has them in their old queues, and a queue is not deleted before its
//! letters have left, so a crash loses none.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ahash::AHashMap;
use parking_lot::Mutex;

use super::line::{Letter, Line};
use crate::error::refusal;
use crate::work::{Context, Work};
use crate::{Broker, DeleteIf, Discard, Error, Queue, Timestamp};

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
pub(crate) struct Postponed {
    waiting: Mutex<Waiting>,
    /// Held while letters are out of their lines and not yet in the journal. It comes after the lock on definitions.
    resuming: Mutex<()>,
    any_for_disk: AtomicBool,
}

#[derive(Default)]
struct Waiting {
    for_memory: Line,
    for_disk: Line,
    /// Auto-delete queues that go once their letters have.
    to_delete: AHashMap<u64, (Arc<Queue>, DeleteIf)>,
    /// Carried over from batch to batch until no letter waits, or waiting would let copies multiply without end.
    multiplied: u64,
}

/// Whether any of a queue's letters waits for room on disk.
pub(crate) fn lacks_disk(Broker { postponed, .. }: &Broker, queue: &Queue) -> bool {
    postponed.any_for_disk.load(Relaxed) && postponed.waiting.lock().for_disk.count_of(queue) > 0
}

/// Forwards or postpones the dead letters that `work` holds.
pub(crate) fn forward_all(broker: &Broker, work: &mut Work, copies: &mut Copies, now: Timestamp) {
    let (mut due, is_short) = (Vec::new(), broker.budget.is_exhausted() || broker.is_far_behind());
    let mut waiting = broker.postponed.waiting.lock();
    let (line, allowed) = (&mut waiting.for_memory, broker.max_unwritten());
    for letter in std::mem::take(&mut work.effects.dead_letters).into_iter().map(|dead| Letter::new(dead, now)) {
        let follows = line.count_of(&letter.dead.queue) > 0;
        let waits = match letter.is_shared {
            // A transaction's rejections must reach the journal with the rest of it. They were counted while held.
            _ if letter.dead.reason == Discard::Rejected => false,
            true => follows || is_short || copies.of_shared >= allowed,
            // A long queue that expires from the disk must not pile up here, so its letters then all go.
            false => follows && line.unshared_bytes < allowed,
        };
        if waits {
            line.push(letter, broker);
        } else {
            if follows && letter.dead.reason != Discard::Rejected {
                due.append(&mut line.take_all_of(&letter.dead.queue, broker));
            }
            copies.of_shared += if letter.is_shared { letter.cost } else { 0 };
            due.push(letter);
        }
    }
    copies.multiplied = copies.multiplied.max(waiting.multiplied);
    drop(waiting);
    forward(due, broker, work, copies, now);
}

/// Takes one bounded step, if there is room for it. Returns whether another is worth trying soon. It may block.
pub(crate) fn resume(broker: &Broker, now: Timestamp) -> bool {
    let resuming = broker.postponed.resuming.lock();
    let more = resume_for_disk(broker, now) | resume_for_memory(broker, now);
    let mut waiting = broker.postponed.waiting.lock();
    let Waiting { for_memory, for_disk, to_delete, multiplied } = &mut *waiting;
    broker.postponed.any_for_disk.store(!for_disk.is_empty(), Relaxed);
    if for_memory.is_empty() && for_disk.is_empty() {
        *multiplied = 0;
    }
    let mut work = Work::default();
    let cleared = to_delete.extract_if(|_, (queue, _)| for_disk.count_of(queue) == 0);
    work.effects.to_delete.extend(cleared.map(|(_, delete)| delete));
    drop((waiting, resuming));
    work.run(broker, now);
    more
}

/// Sends on a queue's letters that wait for memory, and fails if any waits for the disk.
pub(crate) fn clear_for_delete(broker: &Broker, queue: &Queue, now: Timestamp) -> Result<(), Error> {
    if !queue.spec().is_stored() {
        return Ok(());
    }
    let _resuming = broker.postponed.resuming.lock();
    let due = broker.postponed.waiting.lock().for_memory.take_all_of(queue, broker);
    run(due, Work::default(), broker, now);
    match broker.postponed.waiting.lock().for_disk.count_of(queue) {
        0 => Ok(()),
        count => Err(refusal!(
            Precondition,
            "{queue} has {count} dead letters that wait for room on disk: purge it first to discard them"
        )),
    }
}

/// For a queue that was to go by itself, and did not. If its letters are why, it is tried again.
pub(crate) fn delete_later(broker: &Broker, queue: Arc<Queue>, conditions: DeleteIf, now: Timestamp) {
    let mut waiting = broker.postponed.waiting.lock();
    if waiting.for_disk.count_of(&queue) == 0 {
        return;
    }
    if conditions.expired {
        drop(waiting);
        broker.with_work(now, |cx| queue.touch(cx));
    } else {
        waiting.to_delete.insert(queue.id(), (queue, conditions));
    }
}

/// Discards a queue's letters that wait for the disk, as they may be what fills it. Returns how many there were.
pub(crate) fn purge(queue: &Queue, cx: &mut Context<'_>) -> u64 {
    let letters = cx.broker.postponed.waiting.lock().for_disk.take_all_of(queue, cx.broker);
    cx.effects.changes.extend(letters.iter().filter_map(Letter::removal));
    queue.count_discards(Discard::Purged, letters.len() as u64);
    letters.len() as u64
}

fn resume_for_memory(broker: &Broker, now: Timestamp) -> bool {
    let mut waiting = broker.postponed.waiting.lock();
    // The letters may be what holds the alarm, so they do not wait for its end.
    if waiting.for_memory.is_empty() || !broker.budget.has_room_apart_from(waiting.for_memory.footprint) {
        return false;
    }
    if broker.storage.pressure().unwritten_bytes <= broker.max_unwritten() {
        let due = waiting.for_memory.take_while(one_step(broker, |letter| letter.cost), broker);
        drop(waiting);
        run(due, Work::default(), broker, now);
    }
    true
}

fn resume_for_disk(broker: &Broker, now: Timestamp) -> bool {
    let (mut waiting, mut work) = (broker.postponed.waiting.lock(), Work::default());
    if waiting.for_disk.is_empty() || broker.storage.pressure().unwritten_bytes > broker.max_unwritten() {
        return !waiting.for_disk.is_empty();
    }
    let mut is_in_step = one_step(broker, Letter::size);
    let has_room = |letter: &Letter| is_in_step(letter) && work.disk_grant.add(broker, letter.disk_bytes);
    let mut due = waiting.for_disk.take_while(has_room, broker);
    drop(waiting);
    if let Err(error) = Letter::load_all(&mut due, broker) {
        tracing::error!("cannot read dead letters from disk; will try again: {error}");
        let mut waiting = broker.postponed.waiting.lock();
        due.into_iter().for_each(|letter| waiting.for_disk.push(letter, broker));
        return false;
    }
    work.granted_ahead = due.iter().map(|letter| letter.disk_bytes).sum();
    let any = !due.is_empty();
    run(due, work, broker, now);
    any
}

/// Tells of each letter in turn whether it still belongs to this step.
fn one_step(broker: &Broker, weigh: fn(&Letter) -> u64) -> impl FnMut(&Letter) -> bool {
    let (mut count, mut bytes) = (0, 0);
    move |letter| {
        let fits = count < RESUMED_PER_TURN && bytes < broker.max_unwritten();
        (count, bytes) = (count + 1, bytes + weigh(letter));
        fits
    }
}

fn run(letters: Vec<Letter>, mut work: Work, broker: &Broker, now: Timestamp) {
    if !letters.is_empty() {
        let mut copies = Copies { of_shared: 0, multiplied: broker.postponed.waiting.lock().multiplied };
        forward(letters, broker, &mut work, &mut copies, now);
        work.run(broker, now);
    }
}

fn forward(letters: Vec<Letter>, broker: &Broker, work: &mut Work, copies: &mut Copies, now: Timestamp) {
    let (topology, postponed) = (broker.topology(), &broker.postponed);
    for mut letter in letters {
        let Letter { ref dead, is_shared, died_again, .. } = letter;
        let may_go = |places: usize| {
            // Only when the copies of a dead letter die again can their number run away.
            if died_again && is_shared {
                copies.multiplied += dead.entry.message.footprint() + PLACE_WEIGHT * places as u64;
            }
            !died_again || places <= 1 || copies.multiplied <= MAX_MULTIPLIED
        };
        let ahead = lacks_disk(broker, &dead.queue);
        if let Err(bytes) = dead.forward((broker, &topology), work, ahead, may_go, now) {
            letter.disk_bytes = bytes;
            letter.unload();
            let mut waiting = postponed.waiting.lock();
            waiting.for_disk.push(letter, broker);
            if !postponed.any_for_disk.swap(true, Relaxed) {
                tracing::warn!("dead letters wait for room on disk");
            }
        }
    }
    if copies.multiplied > 0 {
        let mut waiting = postponed.waiting.lock();
        if waiting.multiplied > 0 || !waiting.for_memory.is_empty() || !waiting.for_disk.is_empty() {
            waiting.multiplied = waiting.multiplied.max(copies.multiplied);
        }
    }
}
