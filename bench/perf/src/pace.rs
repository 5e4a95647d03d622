//! When each message of a run at a fixed rate is due.

use std::time::Duration;

use clap::value_parser;

use crate::delivery_check::now;

const SECOND: f64 = 1e9;
/// The part of each second that a burst lasts.
const BURST: f64 = 0.1;

#[derive(clap::Args, Clone, Copy)]
pub struct Pace {
    /// Offer this many messages a second from each producer, and time each from when it was due
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Send this many times as fast in the first tenth of each second as in the rest. The mean stays --rate
    #[arg(long, value_name = "FACTOR", requires = "rate", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    bursts: u32,
}

/// Times are nanoseconds on the clock of [`now`].
#[derive(Clone, Copy)]
pub struct Schedule {
    start: u64,
    rate: f64,
    /// The part of each second's messages that is in its burst.
    in_burst: f64,
}

impl Pace {
    pub fn schedule(self, start: u64) -> Option<Schedule> {
        let weight = BURST * f64::from(self.bursts);
        Some(Schedule { start, rate: self.rate?.into(), in_burst: weight / (weight + 1.0 - BURST) })
    }
}

impl Schedule {
    #[inline]
    pub fn due(self, number: u64) -> u64 {
        self.start + (bend(number as f64 / self.rate, self.in_burst, BURST) * SECOND) as u64
    }

    /// How many messages come due in so long from the start.
    pub fn count_in(self, span: u64) -> u64 {
        (bend(span as f64 / SECOND, BURST, self.in_burst) * self.rate) as u64 + 1
    }

    /// Sleeps until a message is due, and tells how many are by then, from that one on.
    pub fn wait_for(self, number: u64) -> u64 {
        std::thread::sleep(Duration::from_nanos(self.due(number).saturating_sub(now())));
        self.count_in(now() - self.start).saturating_sub(number).max(1)
    }
}

/// Stretches each whole unit in two straight pieces, so that the fraction `from` becomes `to`.
#[inline]
fn bend(value: f64, from: f64, to: f64) -> f64 {
    let whole = value as u64 as f64;
    let part = value - whole;
    whole + if part < from { part * to / from } else { to + (part - from) * (1.0 - to) / (1.0 - from) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_keeps_the_mean() {
        let schedule = Pace { rate: Some(1800), bursts: 9 }.schedule(5).unwrap();
        let count_at = |millis: u64| schedule.count_in(millis * 1_000_000 - 1000);
        assert_eq!([100, 1000, 1100, 2000].map(count_at), [900, 1800, 2700, 3600]);
        for number in 0..4000 {
            assert_eq!(schedule.count_in(schedule.due(number) + 5), number + 1);
        }
    }
}
