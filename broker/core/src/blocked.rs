//! Why producers must wait.

use pillarbox_message::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocked {
    /// The disk is catching up. This passes in milliseconds, so clients are not told.
    Writing,
    Memory,
    Disk,
    StoreFailed,
    /// The user is at its publish rate. Clients are slowed, and not told.
    Rate,
}

impl Blocked {
    /// What to tell the client, if anything.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Writing | Self::Rate => None,
            Self::Memory => Some("low on memory"),
            Self::Disk => Some("low on disk"),
            Self::StoreFailed => Some("the store has failed"),
        }
    }

    /// When to look again.
    pub fn retry_at(self, now: Timestamp) -> Timestamp {
        now + std::time::Duration::from_millis(if self == Self::Writing { 2 } else { 25 })
    }
}
