//! A disk in memory, and a store that runs on it with no threads. Only tests turn on the feature that builds this.

mod disk;
pub(crate) mod workers;

use std::cell::Cell;

pub use self::disk::{FakeDisk, Fault, Machine, Spawn, SyncKind};

/// A safeguard of the store or the cluster that is taken out, to show that a simulation notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    /// The active confirms what is on its own disk, and waits for nobody.
    ConfirmEarly,
    /// A Raft commit passes for proof that the standby has the batch.
    TrustTheCommit,
    /// An empty member takes the term of those who answer, and waits for no other voter.
    TrustWhoeverAnswers,
    /// No member remembers what was committed.
    ForgetCommits,
    /// Nothing notices a call on the disk that never returns.
    IgnoreStalls,
    /// The disk alarm holds back producers, and all other writes may use the reserve.
    GrantAnyRoom,
}

thread_local! {
    static BUG: Cell<Option<Bug>> = const { Cell::new(None) };
}

impl Bug {
    /// For all that runs on this thread.
    pub fn inject(bug: Option<Self>) {
        BUG.set(bug);
    }

    pub fn is_injected(self) -> bool {
        BUG.get() == Some(self)
    }
}
