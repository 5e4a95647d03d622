//! Raft's calls on other members.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, try_join};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use openraft::async_runtime::watch::WatchReceiver;
use openraft::errors::{RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::RPCOption;
use openraft::raft::{
    AppendEntriesRequest, AppendEntriesResponse, SnapshotResponse, StreamAppendResult, TransferLeaderRequest,
    TransferLeaderResponse, VoteRequest, VoteResponse,
};
use openraft::type_config::alias::{SnapshotOf, VoteOf};
use openraft::{RaftNetworkFactory, RaftNetworkV2};
use tokio::time::{Instant, sleep};

use super::lease::lease_of;
use super::machine::Notes;
use super::rpc::{RPC_TIMEOUT, RpcClient};
use super::{Shared, pipeline};
use crate::history::History;
use crate::journal::Chunk;
use crate::metadata::{BatchId, MemberList, MemberSpec};
use crate::raft::{Types, batch_of, index_of};
use crate::runtime;
use crate::view::CopyProgress;
use crate::wire::{Append, CopyHeader, Reply, Rpc};

/// Requests and chunks that may be unanswered.
const WINDOW: usize = 16;
/// How soon a request that is still unanswered gives way to a purge.
const OUTRUN_PERIOD: Duration = Duration::from_millis(100);
/// The receiver of a copy stops to sync whole segments.
pub(crate) const COPY_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct Network(pub Arc<Shared>);

pub(crate) struct Peer {
    shared: Arc<Shared>,
    name: String,
    spec: MemberSpec,
    client: RpcClient,
}

impl RaftNetworkFactory<Types> for Network {
    type Network = Peer;

    async fn new_client(&mut self, name: String, spec: &MemberSpec) -> Peer {
        let spec = self.0.setup.locate(&name, spec);
        Peer { shared: self.0.clone(), client: RpcClient::new(&self.0, &name, &spec.address, RPC_TIMEOUT), name, spec }
    }
}

impl Peer {
    async fn answer_to_append(
        &self,
        vote: VoteOf<Types>,
        previous: Option<BatchId>,
        sent: Instant,
        reply: impl Future<Output = io::Result<Reply>>,
    ) -> Result<AppendEntriesResponse<Types>, RPCError<Types>> {
        let reply = reply.await.map_err(unreachable)?;
        if matches!(reply, Reply::Appended { .. } | Reply::Conflict) {
            self.shared.volatile.lock().peer(&self.name).note_backing(vote.leader_id.term, sent);
        }
        match reply {
            Reply::Appended {
                disk_low,
                room,
                set_aside,
                recovering,
                store,
                attachment,
                last,
                longest_lease_ms,
                warm_through,
            } => {
                // Only this member can have written a batch of its term.
                let written = last.filter(|_| self.shared.vote_state().ballot == vote.clone().into());
                if self.shared.is_rolled_back(&self.name, written.filter(|last| last.0 == vote.leader_id.term)) {
                    return Err(unreachable(io::Error::other("this member has gone back in time")).into());
                }
                let mut volatile = self.shared.volatile.lock();
                let notes = volatile.peer(&self.name);
                (notes.disk_low, notes.room, notes.set_aside) = (disk_low, room, set_aside);
                (notes.can_vote, notes.store, notes.warm_through) = (!recovering, store, warm_through);
                (notes.longest_lease, notes.attachment) = (Some(lease_of(longest_lease_ms)), attachment);
                notes.last_index = last.unwrap_or_default().1;
                Ok(AppendEntriesResponse::Success)
            }
            Reply::Conflict => {
                // A member that lacks what it once acknowledged is recovering if it answers, so it may be fed anew.
                if let (true, Ok(instance)) = (previous <= self.matched(&vote), self.shared.instance()) {
                    // A refusal means that this member no longer leads it.
                    let _ = instance.raft.trigger().allow_next_revert(&self.name, true).await;
                }
                Ok(AppendEntriesResponse::Conflict)
            }
            Reply::Ballot(higher) => Ok(AppendEntriesResponse::HigherVote(higher.into())),
            _ => Err(unreachable(out_of_turn()).into()),
        }
    }

    fn matched(&self, vote: &VoteOf<Types>) -> Option<BatchId> {
        let receiver = self.shared.instance().ok()?.raft.metrics();
        let metrics = receiver.borrow_watched();
        metrics.replication.as_ref().filter(|_| metrics.vote == *vote)?.get(&self.name)?.map(Into::into)
    }

    fn is_outrun(&self, index: u64) -> bool {
        index < self.shared.volatile.lock().purge_goal
    }

    async fn until_outrun(&self, index: u64) {
        sleep(OUTRUN_PERIOD).await;
        while !self.is_outrun(index) {
            sleep(OUTRUN_PERIOD).await;
        }
    }

    fn history_since(&self, term: u64) -> History {
        self.shared.instance().map(|instance| instance.log.slots.lock().history.since(term)).unwrap_or_default()
    }

    /// Queues the request at once.
    fn send_append(
        &self,
        request: AppendEntriesRequest<Types>,
    ) -> impl Future<Output = Result<AppendEntriesResponse<Types>, RPCError<Types>>> {
        let (previous, asked) = (request.prev_log_id.map(BatchId::from), Instant::now());
        let (keep_after, time, format) = {
            let volatile = self.shared.volatile.lock();
            (volatile.keep_after, volatile.time(), volatile.format)
        };
        let batches: Vec<_> = request.entries.iter().map(batch_of).collect();
        let append = Append {
            ballot: request.vote.clone().into(),
            previous,
            committed: request.leader_commit.map(Into::into),
            terms: request.entries.iter().map(|entry| BatchId::from(entry.log_id).0).collect(),
            keep_after,
            matched: self.matched(&request.vote),
            history: self.history_since(previous.unwrap_or_default().0),
            time,
            format,
            lease_ms: self.shared.ask_for_lease(),
            refers: !self.spec.witness && batches.iter().any(|batch| batch.refers()),
        };
        let size = batches.iter().map(|batch| batch.size()).sum();
        let fits = batches.is_empty() || self.shared.log_fits(&self.name);
        let sent = fits.then(|| {
            self.client.send(Rpc::Append(append), size, move |out| {
                out.reserve(size);
                batches.iter().for_each(|batch| batch.encode(out));
            })
        });
        let reply = async { sent.ok_or(io::ErrorKind::StorageFull)?.await };
        self.answer_to_append(request.vote, previous, asked, reply)
    }

    async fn ask_vote(&self, request: VoteRequest<Types>, trial: bool) -> Result<VoteResponse<Types>, RPCError<Types>> {
        let (ballot, last) = (request.vote.into(), request.last_log_id.map(Into::into));
        // A leader may have called since the trial, and a candidate's own vote must not break its promise.
        if !trial && !request.leadership_transfer && self.shared.volatile.lock().hears_a_leader() {
            return Err(unreachable(io::Error::other("this member has heard from a leader")).into());
        }
        let ask = Rpc::Vote { ballot, last, trial, handed_over: request.leadership_transfer };
        match self.client.ask(ask).await.map_err(unreachable)? {
            Reply::Voted { ballot, granted, last } => {
                Ok(VoteResponse { vote: ballot.into(), vote_granted: granted, last_log_id: last.map(Into::into) })
            }
            Reply::Busy => Err(unreachable(io::Error::other("it has heard from a leader too lately to vote")).into()),
            _ => Err(unreachable(out_of_turn()).into()),
        }
    }

    async fn send_copy(&self, copy: CopyHeader) -> io::Result<VoteOf<Types>> {
        if self.shared.setup.is_witness() && !self.spec.witness {
            let cause = "it needs messages that the witness no longer has";
            return Err(io::Error::other(cause));
        }
        if !self.spec.witness && !self.shared.copy_fits(&self.name) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let (client, last) = (RpcClient::new(&self.shared, &self.name, &self.spec.address, COPY_TIMEOUT), copy.last.1);
        // A witness must not get ahead of every copy of the messages.
        self.shared.journal.synced().await?;
        if let Reply::Ballot(higher) = client.ask(Rpc::Copy(copy)).await? {
            return Ok(higher.into());
        }
        if !self.spec.witness {
            tracing::info!("sending member {} a whole copy of the journal", self.name);
            let (sender, mut chunks) = runtime::channel(2);
            let sent = stream::poll_fn(move |cx| chunks.poll_recv(cx)).map(|Chunk { bytes, total }| {
                let size = bytes.len() as u64;
                let reply = client.send(Rpc::Chunk { total }, bytes.len(), move |out| out.extend(bytes));
                async move { reply.await.map(|_| (size, total)) }
            });
            let counted = sent.buffered(WINDOW).try_fold(0, |before, (size, total)| {
                self.shared.volatile.lock().peer(&self.name).copy = Some(CopyProgress { done: before + size, total });
                std::future::ready(Ok(before + size))
            });
            let exported = try_join(self.shared.journal.export(last, sender), counted).await;
            exported.inspect_err(|error| tracing::warn!("the copy for member {} failed: {error}", self.name))?;
        }
        loop {
            match client.ask(Rpc::Finish).await? {
                Reply::Busy => {}
                Reply::Ballot(ballot) => return Ok(ballot.into()),
                _ => return Err(out_of_turn()),
            }
        }
    }
}

impl RaftNetworkV2<Types> for Peer {
    type SnapshotData = Notes;

    async fn append_entries(
        &mut self,
        request: AppendEntriesRequest<Types>,
        _: RPCOption,
    ) -> Result<AppendEntriesResponse<Types>, RPCError<Types>> {
        self.send_append(request).await
    }

    fn stream_append<'s, S>(
        &'s mut self,
        requests: S,
        _: RPCOption,
    ) -> BoxFuture<'s, Result<BoxStream<'s, Result<StreamAppendResult<Types>, RPCError<Types>>>, RPCError<Types>>>
    where
        S: Stream<Item = AppendEntriesRequest<Types>> + Send + Unpin + 'static,
    {
        let peer = &*self;
        let requests = pipeline::thin_out(&self.shared, self.spec.witness, requests);
        let answers = requests.map(move |request| {
            let previous = request.prev_log_id;
            let last = request.entries.last().map(|entry| entry.log_id).or(previous);
            let has_batches = !request.entries.is_empty();
            let reply = peer.send_append(request);
            async move {
                // openraft purges nothing that an open pipeline has yet to send, so a slow one would fill the disk.
                let too_slow = || Err(unreachable(io::Error::other("it is too slow for the log that is kept")).into());
                let answer = tokio::select! {
                    biased;
                    answer = reply => answer?,
                    () = peer.until_outrun(index_of(last)), if has_batches => return too_slow(),
                };
                match answer {
                    AppendEntriesResponse::Success if has_batches && peer.is_outrun(index_of(last)) => too_slow(),
                    AppendEntriesResponse::Conflict if previous.is_none() => Err(unreachable(out_of_turn()).into()),
                    answer => Ok(answer.into_stream_result(previous, last)),
                }
            }
        });
        Box::pin(std::future::ready(Ok(answers.buffered(WINDOW).boxed())))
    }

    async fn vote(&mut self, ask: VoteRequest<Types>, _: RPCOption) -> Result<VoteResponse<Types>, RPCError<Types>> {
        self.ask_vote(ask, false).await
    }

    async fn pre_vote(
        &mut self,
        ask: VoteRequest<Types>,
        _: RPCOption,
    ) -> Result<VoteResponse<Types>, RPCError<Types>> {
        self.ask_vote(ask, true).await
    }

    async fn full_snapshot(
        &mut self,
        vote: VoteOf<Types>,
        snapshot: SnapshotOf<Types, Notes>,
        cancel: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        let last = snapshot.meta.last_log_id.map(BatchId::from).unwrap_or_default();
        let member_list = MemberList::of_stored(&snapshot.meta.last_membership);
        let Notes { settings, history } = snapshot.snapshot;
        let copy = CopyHeader { ballot: vote.into(), last, member_list, settings, history };
        let sent = tokio::select! {
            biased;
            closed = cancel => Err(StreamingError::Closed(closed)),
            sent = self.send_copy(copy) => sent.map_err(|error| StreamingError::Unreachable(unreachable(error))),
        };
        self.shared.volatile.lock().peer(&self.name).copy = None;
        sent.map(SnapshotResponse::new)
    }

    async fn transfer_leader(
        &mut self,
        request: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Result<TransferLeaderResponse<Types>, RPCError<Types>> {
        let (ballot, last) = (request.from_leader().clone().into(), request.last_log_id().map(|&id| id.into()));
        self.client.ask(Rpc::HandOver { ballot, to: request.to_node_id().clone(), last }).await.map_err(unreachable)?;
        Ok(Ok(()))
    }
}

fn unreachable(error: io::Error) -> Unreachable<Types> {
    Unreachable::new(&error)
}

fn out_of_turn() -> io::Error {
    io::Error::other("the reply does not fit the request")
}
