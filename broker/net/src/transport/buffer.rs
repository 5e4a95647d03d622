//! Byte queues whose memory is lent by the thread, so that an idle connection holds none.

use std::cell::RefCell;

/// The most that is read for one turn.
pub const READ_BATCH: usize = 128 << 10;
/// The most that is read when it may have to be held for a while.
pub const SMALL_READ: usize = 8 << 10;

/// Room for a batch, in either direction, and the piece of a record or frame that comes with it.
const LENT_CAPACITY: usize = READ_BATCH + (32 << 10);
/// A buffer that a large message has grown past this is freed, not kept.
const MAX_POOLED_CAPACITY: usize = 2 << 20;
const POOLED_PER_THREAD: usize = 6;
/// A remainder up to this size is cheaper to copy than to keep a whole buffer for.
const SMALL_REMAINDER: usize = 2 << 10;

thread_local! {
    static POOL: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// What lies before this has been consumed.
    start: usize,
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.bytes.len() - self.start
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
        if self.start >= self.bytes.len() {
            self.bytes.clear();
            self.start = 0;
        }
    }

    /// The vector to append to. It may begin with bytes that have been consumed.
    pub fn tail(&mut self) -> &mut Vec<u8> {
        if self.bytes.capacity() < LENT_CAPACITY {
            let mut lent = POOL.with_borrow_mut(Vec::pop).unwrap_or_else(|| Vec::with_capacity(LENT_CAPACITY));
            lent.extend_from_slice(self.bytes());
            *self = Self { bytes: lent, start: 0 };
        }
        &mut self.bytes
    }

    /// The same, with room for `count` more bytes.
    pub fn tail_with_room(&mut self, count: usize) -> &mut Vec<u8> {
        // Moving no more than was consumed keeps the total cost linear.
        if self.start > 0 && self.start >= self.len() {
            self.bytes.drain(..self.start);
            self.start = 0;
        }
        self.tail().reserve(count);
        &mut self.bytes
    }

    /// Gives the memory back if that is cheap. For the end of each run of turns.
    pub fn park(&mut self) {
        if self.len() <= SMALL_REMAINDER && self.bytes.capacity() >= LENT_CAPACITY {
            self.give_back();
        }
    }

    /// Keeps little more memory than the contents need.
    pub fn rest(&mut self) {
        if self.len() < self.bytes.capacity() / 2 {
            self.give_back();
        }
    }

    fn give_back(&mut self) {
        let remainder = Self { bytes: self.bytes().to_vec(), start: 0 };
        let mut lent = std::mem::replace(self, remainder).bytes;
        if (LENT_CAPACITY..=MAX_POOLED_CAPACITY).contains(&lent.capacity()) {
            lent.clear();
            POOL.with_borrow_mut(|pool| pool.extend((pool.len() < POOLED_PER_THREAD).then_some(lent)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_acts_as_a_queue_of_bytes() {
        let mut random = StdRng::seed_from_u64(1);
        let (mut buffer, mut model) = (Buffer::default(), VecDeque::new());
        for step in 0..2000 {
            let count = random.random_range(0..200_000) >> random.random_range(0..16);
            match random.random_range(0..5) {
                0 => {
                    let bytes: Vec<u8> = (step..step + count).map(|number| number as u8).collect();
                    buffer.tail_with_room(count).extend(&bytes);
                    model.extend(bytes);
                }
                1 => buffer.park(),
                2 => buffer.rest(),
                _ => {
                    buffer.consume(count.min(model.len()));
                    model.drain(..count.min(model.len()));
                }
            }
            assert!(model == buffer.bytes() && buffer.is_empty() == model.is_empty(), "step {step}");
        }
    }

    #[test]
    fn a_parked_buffer_holds_only_its_remainder() {
        let mut buffer = Buffer::default();
        buffer.tail().extend(b"whole, half");
        buffer.consume(7);
        buffer.park();
        assert_eq!((buffer.bytes(), buffer.capacity()), (&b"half"[..], 4));
        buffer.consume(4);
        buffer.rest();
        assert_eq!(buffer.capacity(), 0);
    }
}
