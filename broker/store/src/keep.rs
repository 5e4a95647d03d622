//! The difference between a broker's journal and a witness's.

use crate::NOTE_PREFIX;
use crate::state::State;

/// What a replica keeps of the batches that it has released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Everything,
    /// As a witness does.
    OnlyNotes,
}

impl Keep {
    pub(crate) fn trim(self, state: &mut State) {
        if self == Self::OnlyNotes {
            state.definitions.retain(|key, _| key.starts_with(NOTE_PREFIX));
            (state.queues, state.lanes) = Default::default();
        }
    }
}
