//! Handing the committed batches to a shard that follows.

use std::sync::Arc;

use pillarbox_store::Batch;

use super::Member;
use crate::metadata::BatchId;
use crate::raft::index_of;

/// What a shard is to do next.
pub enum NextBatches {
    UpToDate,
    /// Apply all up to the batch with the `last` term and index. If they are not cached, read them from the journal.
    Apply {
        last: (u64, u64),
        cached: Option<Vec<Arc<Batch>>>,
    },
    /// The log no longer goes on from there, so start again from what the journal holds.
    Rebuild,
}

impl Member {
    /// For a shard that has applied all up to this batch. A leader commits its `whole_log`, so it may ask for that.
    pub fn next_batches(&self, (term, index): (u64, u64), whole_log: bool) -> NextBatches {
        let applied = BatchId(term, index);
        self.keep_log_after(Some(index));
        let Ok(instance) = self.0.instance() else { return NextBatches::UpToDate };
        let committed = index_of(instance.metrics().local_committed);
        let slots = instance.log.slots.lock();
        // A shard that was built from the journal may have a batch that is still on its way to the slots.
        if index >= slots.last_index() && term >= slots.last().0 && (!whole_log || applied == slots.last()) {
            return NextBatches::UpToDate;
        }
        if slots.id_at(index) != Some(applied) {
            return NextBatches::Rebuild;
        }
        let (ids, cached) = slots.some_of(index + 1..if whole_log { u64::MAX } else { committed + 1 });
        ids.last().map_or(NextBatches::UpToDate, |last| NextBatches::Apply { last: (last.0, last.1), cached })
    }

    /// Keeps the batches after an index for the shard, within the limit on the retained log. `None` ends that.
    pub fn keep_log_after(&self, index: Option<u64>) {
        self.0.volatile.lock().shard_needs_after = index;
    }

    /// Tells the leader the last batch that the shard has wholly loaded. `None` while it is being built.
    pub fn set_warm_through(&self, index: Option<u64>) {
        self.0.volatile.lock().warm_through = Some(index.unwrap_or(0));
    }
}
