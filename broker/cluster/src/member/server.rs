//! Answering another member.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use openraft::raft::{AppendEntriesRequest, AppendEntriesResponse, TransferLeaderRequest};
use openraft::{Snapshot, SnapshotMeta};
use pillarbox_store::{Pressure, REFERRING_VERSION};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::client::COPY_TIMEOUT;
use super::lease::lease_of;
use super::machine::Notes;
use super::repair;
use super::volatile::VolatileState;
use super::{RaftInstance, Shared, Transition, WITHDRAWN};
use crate::dial::Stream;
use crate::history::{History, TERMS};
use crate::journal::Chunk;
use crate::metadata::{Ballot, MEMBERS, Origin, SETTINGS, encode};
use crate::raft::Entry;
use crate::runtime::{self, Task, work_on};
use crate::view::{CopyProgress, StoreCondition};
use crate::wire::{self, Append, CopyHeader, Reply, Request, Rpc, VERSION};

/// Requests that may wait for the disk together.
const WINDOW: usize = 32;
const BUSY_AFTER: Duration = Duration::from_secs(1);

/// Returns when the connection ends.
pub(crate) fn serve(shared: Arc<Shared>, peer: String, stream: Box<dyn Stream>) -> Task<()> {
    let (input, mut output) = tokio::io::split(stream);
    let session = PeerConnection { shared, peer, incoming: None };
    let requests = stream::unfold((session, BufReader::new(input)), async |(mut session, mut input)| {
        let next = wire::read(&mut input);
        // A sender that has vanished must not keep the place for a copy.
        let read = if session.incoming.is_some() { timeout(COPY_TIMEOUT, next).await.ok()? } else { next.await };
        let (request, payload) = match read {
            Ok(read) => read,
            Err(error) => {
                if error.kind() == io::ErrorKind::InvalidData {
                    tracing::warn!("member {} sent what this release cannot read: {error}", session.peer);
                }
                return None;
            }
        };
        let reply = session.begin(request, payload).await.unwrap_or_else(|error| Box::pin(async { Err(error) }));
        // Being made to yield here could let a later append reach Raft first.
        Some((tokio::task::unconstrained(reply), (session, input)))
    });
    let mut replies = requests.buffered(WINDOW).boxed();
    Box::pin(async move {
        while let Some(reply) = replies.next().await {
            let reply = reply.unwrap_or_else(|error| Reply::Refused(error.to_string()));
            output
                .write_all(&wire::frame(&reply, |out| {
                    if let Reply::Donation { bytes } = &reply {
                        out.extend(bytes)
                    }
                })?)
                .await?;
            output.flush().await?;
        }
        Ok(())
    })
}

struct PeerConnection {
    shared: Arc<Shared>,
    peer: String,
    incoming: Option<Incoming>,
}

struct Incoming {
    chunks: Option<mpsc::Sender<Chunk>>,
    done: u64,
    installed: JoinHandle<io::Result<Ballot>>,
}

impl PeerConnection {
    /// Does what must precede the next request, and gives what may go on beside it.
    async fn begin(&mut self, request: Request, payload: Vec<u8>) -> io::Result<Task<Reply>> {
        if !(1..=VERSION).contains(&request.version) {
            return refuse(format!("it speaks version {VERSION} of replication, not {}", request.version));
        }
        if matches!(request.ask, Rpc::Donate)
            && request.cluster.is_some_and(|it| Some(it) == self.shared.vote_state().cluster)
        {
            return now(repair::donate(&self.shared, &payload).await?);
        }
        // It does not know what it has.
        if self.shared.journal.log_damage().is_some() {
            return refuse("its journal is damaged");
        }
        if request.version >= REFERRING_VERSION && self.shared.journal.accepted_format() < REFERRING_VERSION {
            return refuse("it may not hold a newer format just now");
        }
        let is_behind = self.shared.instance().is_ok_and(|instance| Some(instance.cluster) == request.cluster)
            && self.shared.is_rolled_back(&self.peer, request.held);
        if let Rpc::About = request.ask {
            return now(Reply::About(self.shared.info_for(&self.peer)));
        }
        if is_behind {
            return refuse(WITHDRAWN);
        }
        if let Rpc::Report { report, .. } = &request.ask
            && self.shared.instance().is_err()
            && request.cluster == self.shared.vote_state().cluster
        {
            // It may have gone back to before it knew any of those whom it must hear from.
            self.shared.add_peers(report.members.iter().map(|each| (each.name.clone(), each.spec.clone())).collect());
        }
        let instance = self.admit(&request)?;
        match request.ask {
            Rpc::About | Rpc::Donate => now(Reply::Done),
            Rpc::Enrol(spec) => {
                let setup = &self.shared.setup;
                if setup.origin != Origin::Configured || setup.known.get(&self.peer) != Some(&spec) {
                    return refuse("the active's config does not list this member at this address");
                }
                instance.add(&self.peer, spec).await.map_err(io::Error::other)?;
                now(Reply::Done)
            }
            Rpc::Append(append) => {
                self.check_sender(&append.ballot)?;
                let is_current = append.ballot.term >= self.shared.vote_state().ballot.term;
                if is_current && self.shared.is_rolled_back(&self.peer, append.matched) {
                    return refuse(WITHDRAWN);
                }
                if is_current && append.ballot.won {
                    // Now, and not once the disk has it: a leader that has died meanwhile is owed nothing.
                    self.shared.volatile.lock().make_promise(&self.peer, lease_of(append.lease_ms));
                    self.shared.note_trouble(&self.peer, None);
                }
                let decode = move |payload: Vec<u8>| append.entries(&payload).map(|entries| (append, entries));
                let (append, entries) = work_on(payload.len(), move || decode(payload)).await?;
                Ok(Box::pin(take_batches(instance, append, entries)))
            }
            Rpc::Vote { ballot, last, trial, handed_over } => {
                self.check_sender(&ballot)?;
                let electable_from = self.shared.volatile.lock().electable_from;
                if self.shared.is_recovering() && electable_from.is_none_or(|least| last < Some(least)) {
                    return refuse("it does not vote until it has caught up");
                }
                if last < self.shared.held_by(&self.peer) {
                    return refuse("it knows this member to have had more");
                }
                now(instance.answer_vote(ballot, last, trial, handed_over).await?)
            }
            Rpc::HandOver { ballot, to, last } => {
                self.check_sender(&ballot)?;
                let ask = TransferLeaderRequest::new(ballot.into(), to, last.map(Into::into));
                instance.raft.handle_transfer_leader(ask).await.map_err(io::Error::other)?.map_err(io::Error::other)?;
                now(Reply::Done)
            }
            Rpc::Copy(copy) => self.begin_copy(instance, copy),
            Rpc::Chunk { total } => self.take_chunk(Chunk { bytes: payload, total }).await,
            Rpc::Finish => self.finish_copy().await,
            Rpc::Report { report, clients, held, serves_in, lease_ms } => {
                let ballot = self.shared.vote_state().ballot;
                if !ballot.won || ballot.member != self.peer {
                    return now(Reply::Busy);
                }
                let backs = serves_in.is_some_and(|ballot| instance.back(&ballot, lease_of(lease_ms)));
                self.shared.mark_held(held);
                let mut volatile = self.shared.volatile.lock();
                volatile.entrance = report.entrance.or(volatile.entrance);
                (volatile.report, volatile.reporter) = (report, Some(self.peer.clone()));
                clients.into_iter().for_each(|clients| volatile.former_clients = clients);
                now(if backs { Reply::Backed } else { Reply::Done })
            }
        }
    }

    fn admit(&self, request: &Request) -> io::Result<Arc<RaftInstance>> {
        let instance = self.shared.instance().map_err(io::Error::other)?;
        match request.cluster {
            _ if self.shared.volatile.lock().withdrawn => refuse(WITHDRAWN),
            Some(cluster) if cluster == instance.cluster => Ok(instance),
            Some(cluster) if cluster.supersedes(instance.cluster) => {
                self.shared.request(Transition::Supersede(cluster));
                refuse("it is giving way to a forced promotion")
            }
            _ => refuse("it belongs to another cluster"),
        }
    }

    fn check_sender(&self, ballot: &Ballot) -> io::Result<()> {
        if ballot.member == self.peer { Ok(()) } else { refuse("a member may speak only in its own name") }
    }

    fn begin_copy(&mut self, instance: Arc<RaftInstance>, copy: CopyHeader) -> io::Result<Task<Reply>> {
        self.check_sender(&copy.ballot)?;
        if !copy.ballot.won || copy.last.0 > copy.ballot.term || copy.ballot.term < self.shared.vote_state().ballot.term
        {
            return refuse("the copy is not from the leader");
        }
        if let Some(higher) = compare_logs(&instance, &copy.ballot, &copy.history)? {
            return now(Reply::Ballot(higher));
        }
        let Ok(staging) = self.shared.staging.clone().try_lock_owned() else {
            return refuse("it is still receiving an earlier copy");
        };
        let (sender, chunks) = runtime::channel(4);
        // Its own task, because an install must not stop halfway when the connection does.
        let installed = runtime::spawn(async move {
            let installed = take_copy(&instance, copy, chunks).await;
            instance.shared.volatile.lock().own_copy = None;
            let discarded = instance.shared.journal.discard_staged().await;
            drop(staging);
            discarded.and(installed).inspect_err(|error| tracing::warn!("a copy of the journal failed: {error}"))
        });
        self.incoming = Some(Incoming { chunks: Some(sender), done: 0, installed });
        now(Reply::Done)
    }

    async fn take_chunk(&mut self, chunk: Chunk) -> io::Result<Task<Reply>> {
        let Some(Incoming { chunks: Some(chunks), done, .. }) = &mut self.incoming else {
            return refuse("no copy is under way");
        };
        *done += chunk.bytes.len() as u64;
        let progress = CopyProgress { done: *done, total: chunk.total };
        if chunks.send(chunk).await.is_err() {
            return self.finish_copy().await;
        }
        self.shared.volatile.lock().own_copy = Some(progress);
        now(Reply::Done)
    }

    async fn finish_copy(&mut self) -> io::Result<Task<Reply>> {
        let Some(incoming) = &mut self.incoming else { return refuse("no copy is under way") };
        incoming.chunks = None;
        let Ok(installed) = timeout(BUSY_AFTER, &mut incoming.installed).await else { return now(Reply::Busy) };
        self.incoming = None;
        self.shared.volatile.lock().own_copy = None;
        now(Reply::Ballot(installed??))
    }
}

/// Fails if following `leader` would cost this member what it knows to be committed, or mix two logs. It then sets its
/// journal aside. Gives a higher ballot if the leader is not the only winner of its term.
fn compare_logs(instance: &RaftInstance, leader: &Ballot, history: &History) -> io::Result<Option<Ballot>> {
    let (shared, own) = (&instance.shared, instance.shared.vote_state().ballot);
    if leader.term < own.term {
        return Ok(None);
    }
    let clash = instance.log.slots.lock().history.clash(history);
    if clash == Some(leader.term) || (own.won && own.term == leader.term && own.member != leader.member) {
        // Each would set the other's journal aside. Another election leaves one.
        return Ok(Some(Ballot { term: leader.term + 1, ..Ballot::default() }));
    }
    if clash.is_some() || history.lacks(instance.committed()) {
        // A witness has no copy to give instead, and this journal may be the last that can be promoted.
        if shared.specs().get(&leader.member).is_some_and(|spec| spec.witness) {
            return refuse("its journal does not fit the witness's log");
        }
        shared.withdraw(Transition::SetAside(leader.member.clone()));
        return refuse(WITHDRAWN);
    }
    Ok(None)
}

async fn take_batches(instance: Arc<RaftInstance>, append: Append, entries: Vec<Entry>) -> io::Result<Reply> {
    let Append { ballot, previous, committed, keep_after, history, time, format, .. } = append;
    if let Some(higher) = compare_logs(&instance, &ballot, &history)? {
        return Ok(Reply::Ballot(higher));
    }
    let arrived = Instant::now();
    let (term, last) = (ballot.term, entries.last().map(|entry| entry.log_id.into()).or(previous));
    let (prev_log_id, leader_commit) = (previous.map(Into::into), committed.map(Into::into));
    let request = AppendEntriesRequest { vote: ballot.into(), prev_log_id, entries, leader_commit };
    let reply = match instance.raft.append_entries(request).await.map_err(io::Error::other)? {
        AppendEntriesResponse::HigherVote(vote) => return Ok(Reply::Ballot(vote.into())),
        AppendEntriesResponse::Success => {
            let (journal, last) = (&instance.shared.journal, Some(instance.shared.last()));
            let Pressure { disk_low, room, free_bytes, .. } = journal.pressure();
            let (set_aside, recovering) = (journal.has_set_aside(), instance.shared.is_recovering());
            journal.allow_format(format);
            let store = StoreCondition {
                damaged: journal.is_damaged(),
                format: journal.accepted_format(),
                has_ample_room: journal.has_ample_room(0),
                free_bytes,
            };
            let longest_lease_ms = Some(instance.shared.longest_lease().as_millis() as u64);
            let VolatileState { warm_through, attachment, .. } = *instance.shared.volatile.lock();
            let room = Some(room);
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
            }
        }
        AppendEntriesResponse::Conflict | AppendEntriesResponse::PartialSuccess(_) => Reply::Conflict,
    };
    let mut volatile = instance.shared.volatile.lock();
    volatile.keep_after = keep_after;
    volatile.time = time.map(|micros| (micros, arrived));
    // Only a commit in the leader's own term is sure to cover all earlier ones.
    if let Some(committed) = committed.filter(|committed| committed.0 == term) {
        let goal = volatile.others_last.max(*volatile.goal.get_or_insert(committed));
        volatile.caught_up |= matches!(reply, Reply::Appended { .. }) && last >= Some(goal);
    }
    Ok(reply)
}

async fn take_copy(instance: &RaftInstance, copy: CopyHeader, chunks: mpsc::Receiver<Chunk>) -> io::Result<Ballot> {
    let (CopyHeader { ballot, last, member_list, settings, history }, journal) = (copy, &instance.shared.journal);
    let meta = SnapshotMeta { last_log_id: Some(last.into()), last_membership: member_list.stored()? };
    let history = history.through(last.1);
    if instance.shared.setup.is_witness() {
        let notes = [(MEMBERS, encode(&member_list)), (SETTINGS, encode(&settings)), (TERMS, encode(&history))];
        let notes = notes.map(|(key, value)| (key.to_owned(), value));
        journal.stage_bare(last.0, last.1, notes.into()).await?;
    } else {
        tracing::info!("receiving a whole copy of the journal from member {}", ballot.member);
        journal.stage(last.1, chunks).await?;
    }
    let snapshot = Snapshot { meta, snapshot: Notes { settings, history } };
    let answer = instance.raft.install_full_snapshot(ballot.into(), snapshot).await;
    Ok(answer.map_err(io::Error::other)?.vote.into())
}

fn now(reply: Reply) -> io::Result<Task<Reply>> {
    Ok(Box::pin(std::future::ready(Ok(reply))))
}

fn refuse<T>(cause: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(cause.into()))
}
