//! Checks deliveries for loss and order, and times them.

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use hdrhistogram::Histogram;

/// The start of every body: who sent it, its number among that producer's messages, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub producer: u16,
    pub number: u64,
    pub sent_at: u64,
}

impl Stamp {
    pub const LENGTH: usize = 16;

    pub fn to_bytes(self) -> [u8; Self::LENGTH] {
        (u128::from(self.sent_at) << 64 | u128::from(self.number << 16) | u128::from(self.producer)).to_le_bytes()
    }

    fn read(body: &[u8]) -> Option<Self> {
        let bits = u128::from_le_bytes(*body.first_chunk()?);
        Some(Self { producer: bits as u16, number: (bits as u64) >> 16, sent_at: (bits >> 64) as u64 })
    }
}

/// Nanoseconds on the clock that stamps use.
pub fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64
}

pub fn latency_histogram() -> Histogram<u64> {
    Histogram::new(3).expect("three significant digits are allowed")
}

/// What one consumer has received.
pub struct DeliveryCheck {
    pub count: u64,
    /// The sum of [`fingerprint`] over all deliveries. It shows whether consumers that share a queue got each once.
    pub checksum: u64,
    pub latency: Histogram<u64>,
    size: u64,
    /// Consumers that share a queue each see gaps.
    shares_queue: bool,
    /// How many queues or priorities one producer's messages went to in turn. Only each of them keeps order.
    lanes: u64,
    /// For each producer, or for each lane if there are several.
    next_number: Vec<u64>,
    arrived_at: u64,
    /// Messages of one write share a send time, and those of one read an arrival time: they are recorded together.
    run_sent_at: u64,
    run_length: u64,
}

impl DeliveryCheck {
    pub fn new(size: u32, producers: usize, shares_queue: bool) -> Self {
        Self {
            count: 0,
            checksum: 0,
            latency: latency_histogram(),
            size: size.into(),
            shares_queue,
            lanes: 1,
            next_number: vec![0; producers],
            arrived_at: 0,
            run_sent_at: 0,
            run_length: 0,
        }
    }

    pub fn in_lanes(size: u32, lanes: u32) -> Self {
        Self { lanes: lanes.into(), next_number: (0..lanes.into()).collect(), ..Self::new(size, 1, false) }
    }

    pub fn begin_read(&mut self) {
        self.arrived_at = now();
    }

    /// Takes one delivery, given the first part of its body and the length of the whole.
    #[inline]
    pub fn delivery(&mut self, start: &[u8], size: u64) -> Result<()> {
        ensure!(size == self.size, "a body of {size} bytes arrived, but {} were sent", self.size);
        let stamp = Stamp::read(start);
        let lanes = self.lanes;
        let index = |s: Stamp| (u64::from(s.producer) * lanes + if lanes > 1 { s.number % lanes } else { 0 }) as usize;
        let Some((stamp, next)) = stamp.and_then(|s| Some((s, self.next_number.get_mut(index(s))?))) else {
            bail!("a message arrived that no producer of this run sent");
        };
        if stamp.number != *next && !(self.shares_queue && stamp.number > *next) {
            let fault = if stamp.number > *next { "lost or out of order" } else { "repeated or out of order" };
            bail!("{fault}: message {} of producer {} arrived, but {next} was due", stamp.number, stamp.producer);
        }
        *next = stamp.number + lanes;
        self.count += 1;
        self.checksum = self.checksum.wrapping_add(fingerprint(stamp.producer, stamp.number));
        if stamp.sent_at != self.run_sent_at {
            self.end_read();
            self.run_sent_at = stamp.sent_at;
        }
        self.run_length += 1;
        Ok(())
    }

    pub fn end_read(&mut self) {
        if self.run_length > 0 {
            // The histogram grows to fit any value, so this cannot fail.
            let _ = self.latency.record_n(self.arrived_at.saturating_sub(self.run_sent_at), self.run_length);
            self.run_length = 0;
        }
    }
}

#[inline]
pub fn fingerprint(producer: u16, number: u64) -> u64 {
    let mixed = (number << 16 | u64::from(producer)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn feed(shares_queue: bool, numbers: &[u64]) -> Result<DeliveryCheck> {
        let mut check = DeliveryCheck::new(16, 1, shares_queue);
        for &number in numbers {
            check.delivery(&Stamp { producer: 0, number, sent_at: number / 2 }.to_bytes(), 16)?;
        }
        check.end_read();
        Ok(check)
    }

    #[test]
    fn times_every_delivery() {
        let check = feed(false, &[0, 1, 2, 3, 4]).unwrap();
        assert_eq!((check.count, check.latency.len()), (5, 5));
    }

    #[test]
    fn finds_gaps_and_repeats() {
        assert!(feed(false, &[0, 2]).err().unwrap().to_string().starts_with("lost"));
        assert!(feed(false, &[0, 1, 1]).err().unwrap().to_string().starts_with("repeated"));
    }

    #[test]
    fn a_shared_queue_has_gaps_but_keeps_order() {
        assert!(feed(true, &[2, 1]).is_err());
        assert_ne!(feed(true, &[0, 3]).unwrap().checksum, feed(true, &[1, 2]).unwrap().checksum);
    }

    #[test]
    fn lanes_may_overtake_each_other_but_each_is_whole_and_in_order() {
        let passes = |numbers: &[u64]| {
            let mut check = DeliveryCheck::in_lanes(16, 3);
            numbers
                .iter()
                .all(|&number| check.delivery(&Stamp { producer: 0, number, sent_at: 0 }.to_bytes(), 16).is_ok())
        };
        assert!(passes(&[2, 5, 0, 1, 3, 4]));
        assert!(!passes(&[0, 6]) && !passes(&[4]) && !passes(&[1, 1]));
    }

    #[test]
    fn refuses_foreign_and_cut_messages() {
        let mut check = DeliveryCheck::new(16, 1, false);
        assert!(check.delivery(&Stamp { producer: 1, number: 0, sent_at: 0 }.to_bytes(), 16).is_err());
        assert!(check.delivery(&[0; 15], 15).is_err());
    }
}
