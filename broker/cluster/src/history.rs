//! Where each term of a log began, so that two logs can be compared without reading them.
//!
//! Raft takes two logs to agree up to any batch that both have, and a leader to have all that is committed. Neither
//! holds once a member has forgotten a vote or a batch, as one does that goes back to a snapshot of its machine.

use std::io;

use pillarbox_store::Outline;
use serde::{Deserialize, Serialize};

use crate::metadata::{self, BatchId};
use crate::runtime;

/// The note that a leader begins its term with. It holds the whole history.
pub(crate) const TERMS: &str = "cluster/terms";
const MAX_TERMS: usize = 64;

/// The latest terms of a log, oldest first. There may be gaps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct History(Vec<TermStart>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct TermStart {
    term: u64,
    /// Random. It tells apart two leaders that won the same term.
    stamp: u32,
    /// The batch before the term's first.
    after: BatchId,
}

impl History {
    pub fn of(outline: &Outline) -> io::Result<Self> {
        metadata::newest_note(outline, TERMS).map_or(Ok(Self::default()), metadata::decode)
    }

    /// This history with the start of `term`, unless it has that.
    pub fn beginning(&self, term: u64, after: BatchId) -> Option<Self> {
        // Always ten digits, so that chance never changes the size of the log.
        let start = TermStart { term, stamp: runtime::random() | 1 << 31, after };
        let kept = &self.0[self.0.len().saturating_sub(MAX_TERMS - 1)..];
        (after.0 < term).then(|| Self([kept, &[start]].concat()))
    }

    /// As it was when the log ended at `index`.
    pub fn through(&self, index: u64) -> Self {
        Self(self.0.iter().copied().filter(|start| start.after.1 < index).collect())
    }

    pub fn since(&self, term: u64) -> Self {
        Self(self.0.iter().copied().filter(|start| start.term >= term).collect())
    }

    /// Whether the log went on to a later term without this batch.
    pub fn lacks(&self, batch: BatchId) -> bool {
        self.0.iter().any(|start| start.term > batch.0 && (start.after.0 < batch.0 || start.after.1 < batch.1))
    }

    /// The last term that the two logs have from different leaders.
    pub fn clash(&self, other: &Self) -> Option<u64> {
        let differs = |own: &&TermStart| other.0.iter().any(|start| start.term == own.term && start != *own);
        self.0.iter().rfind(differs).map(|start| start.term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(starts: &[(u64, BatchId)]) -> History {
        starts.iter().fold(History::default(), |history, &(term, after)| history.beginning(term, after).unwrap())
    }

    #[test]
    fn a_log_lacks_what_its_next_term_began_without() {
        let log = history(&[(2, BatchId(1, 3)), (5, BatchId(2, 10))]);
        assert_eq!(
            [BatchId(1, 3), BatchId(2, 10), BatchId(5, 11), BatchId(5, 99)].map(|batch| log.lacks(batch)),
            [false; 4]
        );
        assert_eq!(
            [BatchId(1, 4), BatchId(2, 11), BatchId(3, 9), BatchId(4, 20)].map(|batch| log.lacks(batch)),
            [true; 4]
        );
    }

    #[test]
    fn a_term_that_was_not_recorded_is_not_missed() {
        assert!(!history(&[(2, BatchId(1, 3)), (5, BatchId(4, 30))]).lacks(BatchId(3, 20)));
    }

    #[test]
    fn two_winners_of_one_term_clash() {
        let shared = history(&[(2, BatchId(1, 3))]);
        let [one, other] = [(); 2].map(|()| shared.beginning(3, BatchId(2, 9)).unwrap());
        assert_eq!((one.clash(&other), one.clash(&shared), one.through(9).clash(&other)), (Some(3), None, None));
    }
}
