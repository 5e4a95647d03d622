//! What one message may cost the selectors and header rules that read it.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Selector;

/// Comparing or skipping this many bytes is one step.
pub(super) const BYTES_PER_STEP: usize = 64;

#[derive(Default)]
pub struct Steps(Cell<usize>);

impl Steps {
    /// Returns whether the work may be done. After one refusal, nothing more may.
    #[inline]
    pub fn take(&self, count: usize) -> bool {
        let before = self.0.replace(self.0.get().saturating_add(count));
        if self.are_spent() && before <= Selector::MAX_STEPS {
            warn();
        }
        !self.are_spent()
    }

    #[inline]
    pub fn are_spent(&self) -> bool {
        self.0.get() > Selector::MAX_STEPS
    }

    pub fn taken(&self) -> usize {
        self.0.get()
    }
}

/// A refused publish carries no reason, so the log has to give it.
#[cold]
fn warn() {
    static MESSAGES: AtomicU64 = AtomicU64::new(0);
    let messages = MESSAGES.fetch_add(1, Relaxed) + 1;
    if messages.is_power_of_two() {
        tracing::warn!(messages, "selectors needed more than {} steps for a message", Selector::MAX_STEPS);
    }
}
