//! Answering another member.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use openraft::raft::{AppendEntriesRequest, AppendEntriesResponse, TransferLeaderRequest, VoteRequest};
use openraft::{Snapshot, SnapshotMeta};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::Stream;
use super::client::COPY_PATIENCE;
use super::wire::{self, Append, Ask, Copy, Reply, Request, VERSION};
use crate::group::{Ballot, Origin, ROSTER, SETTINGS, encode};
use crate::history::{History, TERMS};
use crate::journal::{Piece, Task};
use crate::member::{Life, Order, Shared};
use crate::offload::work_on;
use crate::raft::Entry;
use crate::raft::machine::Notes;
use crate::view::Progress;

/// Requests that may wait for the disk together.
const WINDOW: usize = 32;
const BUSY_AFTER: Duration = Duration::from_secs(1);
const WITHDRAWN: &str = "its journal does not fit the cluster's";

/// Returns when the connection ends.
pub(crate) fn serve(shared: Arc<Shared>, peer: String, stream: Box<dyn Stream>) -> Task<()> {
    let (input, mut output) = tokio::io::split(stream);
    let session = Session { shared, peer, incoming: None };
    let requests = stream::unfold((session, BufReader::new(input)), async |(mut session, mut input)| {
        let next = wire::read(&mut input);
        // A sender that has vanished must not keep the place for a copy.
        let read = if session.incoming.is_some() { timeout(COPY_PATIENCE, next).await.ok()? } else { next.await };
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
            output.write_all(&wire::frame(&reply, |_| {})?).await?;
            output.flush().await?;
        }
        Ok(())
    })
}

struct Session {
    shared: Arc<Shared>,
    peer: String,
    incoming: Option<Incoming>,
}

struct Incoming {
    pieces: Option<mpsc::Sender<Piece>>,
    done: u64,
    installed: JoinHandle<io::Result<Ballot>>,
}

impl Session {
    /// Does what must precede the next request, and gives what may go on beside it.
    async fn begin(&mut self, request: Request, payload: Vec<u8>) -> io::Result<Task<Reply>> {
        if !(1..=VERSION).contains(&request.version) {
            return refuse(format!("it speaks version {VERSION} of replication, not {}", request.version));
        }
        let is_behind = self.shared.life().is_ok_and(|life| Some(life.group) == request.group)
            && self.shared.is_rolled_back(&self.peer, request.held);
        if let Ask::About = request.ask {
            return now(Reply::About(self.shared.about(&self.peer)));
        }
        if is_behind {
            return refuse(WITHDRAWN);
        }
        if let Ask::Report { report, .. } = &request.ask
            && self.shared.life().is_err()
            && request.group == self.shared.standing().group
        {
            // It may have gone back to before it knew any of those whom it must hear from.
            self.shared.add_peers(report.members.iter().map(|each| (each.name.clone(), each.seat.clone())).collect());
        }
        let life = self.admit(&request)?;
        match request.ask {
            Ask::About => now(Reply::Done),
            Ask::Enrol(seat) => {
                let setup = &self.shared.setup;
                if setup.origin != Origin::Configured || setup.known.get(&self.peer) != Some(&seat) {
                    return refuse("the active's config does not list this member at this address");
                }
                life.add(&self.peer, seat).await.map_err(io::Error::other)?;
                now(Reply::Done)
            }
            Ask::Append(append) => {
                self.check_sender(&append.ballot)?;
                let is_current = append.ballot.term >= self.shared.standing().ballot.term;
                if is_current && self.shared.is_rolled_back(&self.peer, append.matched) {
                    return refuse(WITHDRAWN);
                }
                let decode = move |payload: Vec<u8>| append.entries(&payload).map(|entries| (append, entries));
                let (append, entries) = work_on(payload.len(), move || decode(payload)).await?;
                Ok(Box::pin(take_batches(life, append, entries)))
            }
            Ask::Vote { ballot, last, trial, handed_over } => {
                self.check_sender(&ballot)?;
                if self.shared.is_novice() {
                    return refuse("it does not vote until it has caught up");
                }
                if last < self.shared.held_by(&self.peer) {
                    return refuse("it knows this member to have had more");
                }
                if !handed_over && life.backs_a_lease() {
                    return now(Reply::Busy);
                }
                if !trial {
                    self.shared.begin_voting(ballot.term);
                }
                let last_log_id = last.map(Into::into);
                let ask = VoteRequest { vote: ballot.into(), last_log_id, leadership_transfer: handed_over };
                let answer = if trial { life.raft.pre_vote(ask).await } else { life.raft.vote(ask).await };
                let answer = answer.map_err(io::Error::other)?;
                let last = answer.last_log_id.map(Into::into);
                now(Reply::Voted { ballot: answer.vote.into(), granted: answer.vote_granted, last })
            }
            Ask::HandOver { ballot, to, last } => {
                self.check_sender(&ballot)?;
                let ask = TransferLeaderRequest::new(ballot.into(), to, last.map(Into::into));
                life.raft.handle_transfer_leader(ask).await.map_err(io::Error::other)?.map_err(io::Error::other)?;
                now(Reply::Done)
            }
            Ask::Copy(copy) => self.begin_copy(life, copy),
            Ask::Piece { total } => self.take_piece(Piece { bytes: payload, total }).await,
            Ask::Finish => self.finish_copy().await,
            Ask::Report { report, clients, held, serves_in } => {
                let ballot = self.shared.standing().ballot;
                if !ballot.won || ballot.member != self.peer {
                    return now(Reply::Busy);
                }
                let backs = serves_in.is_some_and(|ballot| life.back(&ballot));
                self.shared.mark_held(held);
                let mut board = self.shared.board.lock();
                (board.report, board.reporter) = (report, Some(self.peer.clone()));
                clients.into_iter().for_each(|clients| board.former_clients = clients);
                now(if backs { Reply::Backed } else { Reply::Done })
            }
        }
    }

    fn admit(&self, request: &Request) -> io::Result<Arc<Life>> {
        let life = self.shared.life().map_err(io::Error::other)?;
        match request.group {
            _ if self.shared.board.lock().withdrawn => refuse(WITHDRAWN),
            Some(group) if group == life.group => Ok(life),
            Some(group) if group.supersedes(life.group) => {
                self.shared.order(Order::Supersede(group));
                refuse("it is giving way to a forced promotion")
            }
            _ => refuse("it belongs to another group"),
        }
    }

    fn check_sender(&self, ballot: &Ballot) -> io::Result<()> {
        if ballot.member == self.peer { Ok(()) } else { refuse("a member may speak only in its own name") }
    }

    fn begin_copy(&mut self, life: Arc<Life>, copy: Copy) -> io::Result<Task<Reply>> {
        self.check_sender(&copy.ballot)?;
        if !copy.ballot.won || copy.last.0 > copy.ballot.term || copy.ballot.term < self.shared.standing().ballot.term {
            return refuse("the copy is not from the leader");
        }
        if let Some(higher) = compare_logs(&life, &copy.ballot, &copy.history)? {
            return now(Reply::Ballot(higher));
        }
        let Ok(staging) = self.shared.staging.clone().try_lock_owned() else {
            return refuse("it is still receiving an earlier copy");
        };
        let (sender, pieces) = mpsc::channel(4);
        // Its own task, because an install must not stop halfway when the connection does.
        let installed = tokio::spawn(async move {
            let installed = take_copy(&life, copy, pieces).await;
            life.shared.board.lock().own_copy = None;
            let discarded = life.shared.journal.discard_staged().await;
            drop(staging);
            discarded.and(installed).inspect_err(|error| tracing::warn!("a copy of the journal failed: {error}"))
        });
        self.incoming = Some(Incoming { pieces: Some(sender), done: 0, installed });
        now(Reply::Done)
    }

    async fn take_piece(&mut self, piece: Piece) -> io::Result<Task<Reply>> {
        let Some(Incoming { pieces: Some(pieces), done, .. }) = &mut self.incoming else {
            return refuse("no copy is under way");
        };
        *done += piece.bytes.len() as u64;
        let progress = Progress { done: *done, total: piece.total };
        if pieces.send(piece).await.is_err() {
            return self.finish_copy().await;
        }
        self.shared.board.lock().own_copy = Some(progress);
        now(Reply::Done)
    }

    async fn finish_copy(&mut self) -> io::Result<Task<Reply>> {
        let Some(incoming) = &mut self.incoming else { return refuse("no copy is under way") };
        incoming.pieces = None;
        let Ok(installed) = timeout(BUSY_AFTER, &mut incoming.installed).await else { return now(Reply::Busy) };
        self.incoming = None;
        self.shared.board.lock().own_copy = None;
        now(Reply::Ballot(installed??))
    }
}

/// Fails if following `leader` would cost this member what it knows to be committed, or mix two logs. It then sets its
/// journal aside. Gives a higher ballot if the leader is not the only winner of its term.
fn compare_logs(life: &Life, leader: &Ballot, history: &History) -> io::Result<Option<Ballot>> {
    let (shared, own) = (&life.shared, life.shared.standing().ballot);
    if leader.term < own.term {
        return Ok(None);
    }
    let clash = life.log.slots.lock().history.clash(history);
    if clash == Some(leader.term) || (own.won && own.term == leader.term && own.member != leader.member) {
        // Each would set the other's journal aside. Another election leaves one.
        return Ok(Some(Ballot { term: leader.term + 1, ..Ballot::default() }));
    }
    if clash.is_some() || history.lacks(life.committed()) {
        shared.withdraw(Order::SetAside(leader.member.clone()));
        return refuse(WITHDRAWN);
    }
    Ok(None)
}

async fn take_batches(life: Arc<Life>, append: Append, entries: Vec<Entry>) -> io::Result<Reply> {
    let Append { ballot, previous, committed, keep_after, history, time, .. } = append;
    if let Some(higher) = compare_logs(&life, &ballot, &history)? {
        return Ok(Reply::Ballot(higher));
    }
    let arrived = Instant::now();
    let (term, last) = (ballot.term, entries.last().map(|entry| entry.log_id.into()).or(previous));
    let (prev_log_id, leader_commit) = (previous.map(Into::into), committed.map(Into::into));
    let request = AppendEntriesRequest { vote: ballot.into(), prev_log_id, entries, leader_commit };
    let reply = match life.raft.append_entries(request).await.map_err(io::Error::other)? {
        AppendEntriesResponse::HigherVote(vote) => return Ok(Reply::Ballot(vote.into())),
        AppendEntriesResponse::Success => Reply::Appended {
            disk_low: life.shared.journal.pressure().disk_low,
            room: Some(life.shared.journal.pressure().room),
            set_aside: life.shared.journal.has_set_aside(),
            last: Some(life.shared.last()),
        },
        AppendEntriesResponse::Conflict | AppendEntriesResponse::PartialSuccess(_) => Reply::Conflict,
    };
    let mut board = life.shared.board.lock();
    (board.heard, board.keep_after) = (Some(Instant::now()), keep_after);
    board.time = time.map(|micros| (micros, arrived));
    // Only a commit in the leader's own term is sure to cover all earlier ones.
    if let Some(committed) = committed.filter(|committed| committed.0 == term) {
        let goal = board.others_last.max(*board.goal.get_or_insert(committed));
        board.caught_up |= matches!(reply, Reply::Appended { .. }) && last >= Some(goal);
    }
    Ok(reply)
}

async fn take_copy(life: &Life, copy: Copy, pieces: mpsc::Receiver<Piece>) -> io::Result<Ballot> {
    let (Copy { ballot, last, roster, settings, history }, journal) = (copy, &life.shared.journal);
    let meta = SnapshotMeta { last_log_id: Some(last.into()), last_membership: roster.stored()? };
    let history = history.through(last.1);
    if life.shared.setup.is_witness() {
        let notes = [(ROSTER, encode(&roster)), (SETTINGS, encode(&settings)), (TERMS, encode(&history))];
        let notes = notes.map(|(key, value)| (key.to_owned(), value));
        journal.stage_bare(last.0, last.1, notes.into()).await?;
    } else {
        tracing::info!("receiving a whole copy of the journal from member {}", ballot.member);
        journal.stage(last.1, pieces).await?;
    }
    let snapshot = Snapshot { meta, snapshot: Notes { settings, history } };
    let answer = life.raft.install_full_snapshot(ballot.into(), snapshot).await;
    Ok(answer.map_err(io::Error::other)?.vote.into())
}

fn now(reply: Reply) -> io::Result<Task<Reply>> {
    Ok(Box::pin(std::future::ready(Ok(reply))))
}

fn refuse<T>(cause: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(cause.into()))
}
