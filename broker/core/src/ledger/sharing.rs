//! Ids and last values never go to disk to make room, so together they may take only a share of the memory.

use super::{LAST_VALUES, Ledger, WINDOW};
use crate::work::Work;
use crate::{Broker, Timestamp};

/// The share is the memory limit divided by this. It is far below where an alarm clears.
const SHARE_DIVISOR: u64 = 4;

/// Cuts the largest windows and sets of values down to one size, so that a small one loses nothing to a greedy one.
pub(crate) fn keep_to_share(broker: &Broker, now: Timestamp) {
    let share = broker.limits().memory / SHARE_DIVISOR;
    if broker.budget.remembered() <= share {
        return;
    }
    let topology = broker.topology();
    let sizes = topology.ledgers().flat_map(|ledger| ledger.state.lock().remembered());
    let Some(level) = level(sizes.collect(), share) else { return };
    let mut work = Work::default();
    for ledger in topology.ledgers() {
        ledger.shrink_to(level, broker, &mut work, now);
    }
    work.run(broker, now);
}

impl Ledger {
    fn shrink_to(self: &std::sync::Arc<Self>, bytes: u64, broker: &Broker, work: &mut Work, now: Timestamp) {
        let state = &mut *self.state.lock();
        state.window.iter_mut().for_each(|window| window.shrink_to(bytes, self.lane(WINDOW), work, now));
        state.last_values.iter_mut().for_each(|values| values.shrink_to(bytes, self.lane(LAST_VALUES), work));
        self.tend(state, broker);
    }
}

/// The most that each may keep for all to fit in `room`. `None` if they fit as they are.
fn level(mut sizes: Vec<u64>, mut room: u64) -> Option<u64> {
    sizes.sort_unstable();
    for (&size, sharers) in sizes.iter().zip((1..=sizes.len() as u64).rev()) {
        if size > room / sharers {
            return Some(room / sharers);
        }
        room -= size;
    }
    None
}
