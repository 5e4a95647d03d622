//! How far the cluster is known to have got. That is how a member that went back in time is found out.

use std::sync::Arc;
use std::time::Duration;

use openraft::async_runtime::watch::WatchReceiver;
use parking_lot::Mutex;
use pillarbox_store::checksum;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::sleep;
use tracing::warn;

use super::lease::is_alone;
use super::term::Term;
use super::{RaftInstance, Shared, Transition};
use crate::metadata::{self, BatchId, Held};

/// How long marks may stay unsynced.
const SYNC_PERIOD: Duration = Duration::from_millis(100);

/// Each of these was once true, so marks that are old or lost do no harm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Watermarks {
    /// The last batch that this member knows to be committed.
    pub committed: BatchId,
    pub held: Held,
}

/// Even a small write can wait long for a busy disk, so marks are written off the thread that answers heartbeats.
#[derive(Default)]
pub(crate) struct MarksQueue {
    changed: Notify,
    written: Notify,
    /// Tickets and bytes to confirm after the next write.
    confirms: Mutex<Vec<(Arc<Term>, u64, u64)>>,
}

/// The file is overwritten in place, and a write that a power cut tore can read as watermarks that were never true.
#[derive(Deserialize)]
struct Check {
    /// An older release wrote none.
    checksum: Option<u32>,
}

impl Watermarks {
    /// Empty unless they are intact.
    pub fn decode(bytes: &[u8]) -> Self {
        let (Ok(marks), Ok(check)) = (metadata::decode::<Self>(bytes), metadata::decode::<Check>(bytes)) else {
            return Self::default();
        };
        if check.checksum.is_none_or(|sum| sum == checksum(&metadata::encode(&marks))) {
            marks
        } else {
            Self::default()
        }
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = metadata::encode(self);
        let last_field = format!(r#","checksum":{}}}"#, checksum(&bytes));
        bytes.splice(bytes.len() - 1.., last_field.into_bytes());
        bytes
    }
}

impl RaftInstance {
    /// The last batch that this member has ever known to be committed.
    pub fn committed(&self) -> BatchId {
        let in_this_run = self.raft.metrics().borrow_watched().local_committed.map(BatchId::from);
        self.shared.marks.lock().committed.max(in_this_run.unwrap_or_default())
    }
}

impl Shared {
    pub fn mark_committed(&self, batch: BatchId) {
        #[cfg(feature = "simulation")]
        if pillarbox_store::fake::Bug::ForgetCommits.is_injected() {
            return;
        }
        let mut marks = self.marks.lock();
        if batch > marks.committed {
            marks.committed = batch;
            self.marks_queue.changed.notify_one();
        }
    }

    /// `held` names every member.
    pub fn mark_held(&self, mut held: Held) {
        let mut marks = self.marks.lock();
        held.iter_mut().for_each(|(name, batch)| *batch = marks.held.get(name).map_or(*batch, |old| *old.max(batch)));
        if held != marks.held {
            marks.held = held;
            self.marks_queue.changed.notify_one();
        }
    }

    pub async fn clear_marks(&self) -> std::io::Result<()> {
        *self.marks.lock() = Watermarks::default();
        self.journal.write_marks(Watermarks::default().encode(), || {}).await
    }

    /// Confirms when the marks, as they are now, would survive the end of the process.
    pub fn confirm_once_marked(&self, term: Arc<Term>, ticket: u64, bytes: u64) {
        self.marks_queue.confirms.lock().push((term, ticket, bytes));
        self.marks_queue.changed.notify_one();
    }

    pub async fn keep_marks_written(&self) -> std::io::Error {
        loop {
            self.marks_queue.changed.notified().await;
            let (confirms, marks) =
                (std::mem::take(&mut *self.marks_queue.confirms.lock()), self.marks.lock().encode());
            let confirm =
                move || confirms.iter().for_each(|(term, ticket, bytes)| term.proposals.confirm(*ticket, *bytes));
            if let Err(error) = self.journal.write_marks(marks, confirm).await {
                return error;
            }
            self.marks_queue.written.notify_one();
        }
    }

    pub fn held_by(&self, name: &str) -> Option<BatchId> {
        self.marks.lock().held.get(name).copied()
    }

    pub async fn keep_marks_synced(&self) -> std::io::Error {
        loop {
            self.marks_queue.written.notified().await;
            sleep(SYNC_PERIOD).await;
            if self.journal.sync_marks().await.is_err() {
                self.marks_queue.written.notify_one();
            }
        }
    }

    /// Whether this member's log lacks `held`, which `teller` knows it to have had. It then takes no more part.
    pub fn is_rolled_back(&self, teller: &str, held: Option<BatchId>) -> bool {
        // From a time when it was the only voter, it elects itself at once, and so goes on to a later term without it.
        let went_on_alone = |instance: &RaftInstance, held| {
            let lacks = instance.log.slots.lock().history.lacks(held);
            lacks && is_alone(&instance.metrics())
        };
        let lacks = |held| self.last() < held || self.instance().is_ok_and(|instance| went_on_alone(&instance, held));
        let is_behind = held.is_some_and(lacks) && !self.is_recovering();
        if is_behind && self.withdraw(Transition::Recheck) {
            warn!(
                "this member has less than member {teller} knows it to have had, so it has gone back to an older \
                 disk or snapshot. It counts for nothing until it has heard from every other voter, and caught up"
            );
        }
        is_behind
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn torn_watermarks_count_as_none_and_those_of_an_older_release_are_kept() {
        let [old, new] = [BatchId(2, 36), BatchId(3, 38)].map(|committed| Watermarks { committed, held: Held::new() });
        assert_eq!(Watermarks::decode(&[&old.encode()[..16], &new.encode()[16..]].concat()), Watermarks::default());
        assert_eq!([new.encode(), metadata::encode(&new)].map(|bytes| Watermarks::decode(&bytes)), [new.clone(), new]);
    }
}
