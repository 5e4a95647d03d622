//! Which of Raft's requests go to a follower, and when.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use openraft::async_runtime::watch::WatchReceiver;
use openraft::raft::AppendEntriesRequest;
use tokio::time::{Instant, sleep, timeout_at};

use super::Shared;
use super::log::SEND_BYTES;
use crate::raft::{Types, batch_of, index_of};

/// How long the news of a commit waits for a batch to travel with.
const COMMIT_DELAY: Duration = Duration::from_millis(2);
/// A witness that no confirm waits for gets its batches this often, unless they fill a request.
const WITNESS_PERIOD: Duration = Duration::from_millis(5);

type Request = AppendEntriesRequest<Types>;

struct Pipeline<'a, S> {
    shared: &'a Shared,
    is_to_witness: bool,
    /// Absent once it is to end.
    requests: Option<S>,
    /// The bytes of batches in the request before.
    last_size: Option<usize>,
}

pub(crate) fn thin_out<S>(shared: &Shared, is_to_witness: bool, requests: S) -> impl Stream<Item = Request>
where
    S: Stream<Item = Request> + Unpin,
{
    let pipeline = Pipeline { shared, is_to_witness, requests: Some(requests), last_size: None };
    stream::unfold(pipeline, |mut pipeline| async move { Some((pipeline.next().await?, pipeline)) })
}

impl<S: Stream<Item = Request> + Unpin> Pipeline<'_, S> {
    async fn next(&mut self) -> Option<Request> {
        let is_small = |size| (1..SEND_BYTES as usize).contains(&size);
        if self.is_to_witness && self.last_size.is_some_and(is_small) && self.commits_without_witness() {
            sleep(WITNESS_PERIOD).await;
        }
        let mut request = self.requests.as_mut()?.next().await?;
        let deadline = Instant::now() + COMMIT_DELAY;
        // A later request says all that an empty one does. The first is a heartbeat or a probe, and is awaited.
        while request.entries.is_empty()
            && self.last_size.is_some()
            && let Some(requests) = &mut self.requests
            && let Ok(later) = timeout_at(deadline, requests.next()).await
        {
            match later {
                Some(later) => request = later,
                None => self.requests = None,
            }
        }
        // After a whole copy, an earlier pipeline may be left wanting batches that have been purged. openraft would send
        // empty requests for ever, and turns to what follows the copy only when the pipeline ends.
        if request.entries.is_empty() && self.is_purged(index_of(request.prev_log_id) + 1) {
            self.requests = None;
        }
        self.last_size = Some(request.entries.iter().map(|entry| batch_of(entry).size()).sum());
        Some(request)
    }

    fn commits_without_witness(&self) -> bool {
        let is_paired = self.shared.term.lock().as_ref().is_some_and(|term| term.holds() && term.is_paired());
        let pair_is_majority = self.shared.instance().is_ok_and(|instance| {
            let members = instance.raft.metrics().borrow_watched().membership_config.clone();
            members.membership().learner_ids().next().is_none() && members.voter_ids().count() <= 3
        });
        is_paired && pair_is_majority
    }

    fn is_purged(&self, index: u64) -> bool {
        self.shared.instance().is_ok_and(|instance| index <= instance.log.slots.lock().purged_index())
    }
}
