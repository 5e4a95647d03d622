//! Choosing what to compact.

use std::ops::Range;

use crate::usage::Usage;

/// This bounds one turn of the compactor.
const MAX_INPUTS: usize = 8;

/// A sealed segment that still holds live messages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub size: u64,
    pub live: u64,
    pub usage: Usage,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Plan {
    /// Read this one to learn how many of its bytes are live.
    Measure(usize),
    /// Rewrite these neighbours as one pack.
    Rewrite(Range<usize>),
}

impl Candidate {
    fn at_least(&self) -> u64 {
        self.usage.at_least(self.live)
    }

    pub fn at_most(&self) -> u64 {
        self.usage.at_most(self.live)
    }

    /// Under three fifths live. A pack that has lost nothing cannot get smaller.
    fn is_sparse_with(&self, live_bytes: u64) -> bool {
        live_bytes * 5 < self.size * 3 && self.live != self.usage.packed
    }
}

/// Does nothing while the files are known to take under 1.8 times their live bytes plus `slack`. So a queue that is
/// drained in order is never copied. With no sparse segment left they take under 1.7 times, so the work ends.
/// A pack is planned only if it fits in `room`.
pub(crate) fn plan(candidates: &[Candidate], segment_bytes: u64, slack: u64, room: u64) -> Option<Plan> {
    let size: u64 = candidates.iter().map(|candidate| candidate.size).sum();
    if size <= candidates.iter().map(Candidate::at_least).sum::<u64>() * 9 / 5 + slack {
        return None;
    }
    let suspects = candidates.iter().enumerate().filter(|(_, each)| each.is_sparse_with(each.at_least()));
    let suspects = suspects.filter(|(_, each)| each.at_least() <= room);
    // Of equals this takes the oldest, whose messages are the least likely to go soon.
    let (worst, victim) = suspects.rev().max_by_key(|(_, each)| each.size - each.at_least())?;
    if !victim.is_sparse_with(victim.at_most()) || victim.at_most() > room {
        return Some(Plan::Measure(worst));
    }
    // Small neighbours come along, or packs of a few messages would pile up.
    let (mut inputs, mut output) = (worst..worst + 1, victim.at_most());
    let mut joins = |index: usize| {
        candidates.get(index).is_some_and(|next| {
            let worthwhile = next.is_sparse_with(next.at_most()) || next.size < segment_bytes / 8;
            let joins = worthwhile && output + next.at_most() <= segment_bytes.min(room);
            output += if joins { next.at_most() } else { 0 };
            joins
        })
    };
    while inputs.len() < MAX_INPUTS && inputs.start > 0 && joins(inputs.start - 1) {
        inputs.start -= 1;
    }
    while inputs.len() < MAX_INPUTS && joins(inputs.end) {
        inputs.end += 1;
    }
    Some(Plan::Rewrite(inputs))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segment(live: u64, smallest: u64, largest: u64) -> Candidate {
        Candidate { size: 1000, live, usage: Usage { count: 100, bytes: 1000, smallest, largest, packed: 0 } }
    }

    #[test]
    fn a_queue_drained_in_order_is_not_copied() {
        assert_eq!(plan(&[segment(1, 4, 500), segment(100, 4, 500)], 1000, 1000, 1000), None);
    }

    #[test]
    fn sparse_neighbours_are_merged() {
        let candidates = [segment(100, 10, 10), segment(2, 10, 10), segment(1, 10, 10), segment(3, 10, 10)];
        assert_eq!(plan(&candidates, 1000, 1000, 1000), Some(Plan::Rewrite(1..4)));
    }

    #[test]
    fn a_pack_must_fit_on_the_disk() {
        let candidates = [segment(2, 10, 10), segment(1, 10, 10), segment(3, 10, 10)];
        assert_eq!(plan(&candidates, 1000, 0, 15), Some(Plan::Rewrite(1..2)));
        assert_eq!(plan(&candidates, 1000, 0, 5), None);
    }

    #[test]
    fn a_segment_that_may_have_lost_its_one_large_message_is_measured() {
        assert_eq!(plan(&[segment(99, 4, 604)], 1000, 0, 1000), Some(Plan::Measure(0)));
    }
}
