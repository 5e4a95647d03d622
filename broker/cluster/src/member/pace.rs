//! Whether the standby is slow: one that stalls again and again is never lost, and would hold up every confirm.

use std::time::Duration;

use tokio::time::Instant;

/// A standby is late with a batch that it lacks this long after the active has it, beside the time for its size.
const LATE_AFTER: Duration = Duration::from_millis(150);
/// It may be late for this long in all, which outlasts any one pause that it could return from.
const BUDGET: Duration = Duration::from_millis(1200);
/// The budget grows back by this share of the time, which is thus the most that lateness can cost.
const TOLERATED_SHARE: u32 = 20;
/// A slow standby counts again once it has not been late for this long.
const PROBATION: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Pace {
    /// A batch that the standby lacks, and from when it is late with that.
    awaited: Option<(u64, Instant)>,
    spent: Duration,
    last_look: Option<Instant>,
    slow_until: Option<Instant>,
}

impl Pace {
    pub fn is_slow(&self) -> bool {
        self.slow_until.is_some()
    }

    /// `due` is a batch that the active has, with the time for its size. `copied` is absent if no standby answers.
    /// Lateness is charged only if it `holds_up` confirms, so a standby may take its time to catch up.
    pub fn look(&mut self, due: Option<(u64, Duration)>, copied: Option<u64>, holds_up: bool, now: Instant) {
        let before = self.last_look.replace(now).unwrap_or(now);
        // A long gap is the active's own pause.
        let passed = (now - before).min(LATE_AFTER);
        let is_late = self.awaited.is_some_and(|(_, late_from)| now > late_from);
        self.spent =
            if is_late && holds_up { self.spent + passed } else { self.spent.saturating_sub(passed / TOLERATED_SHARE) };
        self.slow_until = match self.slow_until {
            None if self.spent < BUDGET => None,
            Some(until) if !is_late && copied.is_some() => Some(until).filter(|until| now < *until),
            _ => Some(now + PROBATION),
        };
        self.spent = self.spent.min(BUDGET);
        let lacks = |index: u64| copied.is_some_and(|copied| copied < index);
        let next = due.map(|(index, allowance)| (index, now + LATE_AFTER + allowance));
        self.awaited = [self.awaited, next].into_iter().flatten().find(|(index, _)| lacks(*index));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The active has a new batch every 10 ms. Gives at which milliseconds the standby is slow.
    fn slow_times(length: u64, is_stalled: impl Fn(u64) -> bool) -> Vec<u64> {
        let (mut pace, start, mut copied) = (Pace::default(), Instant::now(), 0);
        let is_slow = |millis: &u64| {
            copied = if is_stalled(*millis) { copied } else { millis.saturating_sub(10) };
            let now = start + Duration::from_millis(*millis);
            pace.look(Some((*millis, Duration::ZERO)), Some(copied), !pace.is_slow(), now);
            pace.is_slow()
        };
        (0..length).step_by(10).filter(is_slow).collect()
    }

    #[test]
    fn short_or_rare_pauses_are_borne() {
        assert_eq!(slow_times(60_000, |millis| millis % 200 < 120), [0; 0]);
        assert_eq!(slow_times(600_000, |millis| millis % 30_000 < 1000), [0; 0]);
    }

    #[test]
    fn a_standby_that_keeps_stalling_is_slow_until_it_has_kept_up_for_a_while() {
        let slow = slow_times(30_000, |millis| millis < 15_000 && millis % 750 < 700);
        let (first, last) = (slow[0], slow[slow.len() - 1]);
        assert!((1500..2000).contains(&first) && (19_900..20_100).contains(&last), "{first} to {last}");
        assert_eq!(slow.len() as u64, (last - first) / 10 + 1);
    }
}
