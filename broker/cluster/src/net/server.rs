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
use crate::group::{self, Ballot, Origin, ROSTER, SETTINGS};
use crate::journal::{Piece, Task};
use crate::member::{Life, Order, Shared};
use crate::view::Progress;

/// Requests that may wait for the disk together.
const WINDOW: usize = 32;
const BUSY_AFTER: Duration = Duration::from_secs(1);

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
        if request.version != VERSION {
            return refuse(format!("it speaks version {VERSION} of replication, not {}", request.version));
        }
        if let Ask::About = request.ask {
            return now(Reply::About(self.shared.about()));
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
                Ok(Box::pin(take_batches(life, append, payload)))
            }
            Ask::Vote { ballot, last, trial, handed_over } => {
                self.check_sender(&ballot)?;
                if self.shared.standing().novice {
                    return refuse("it does not vote until it has caught up");
                }
                if !handed_over && life.backs_a_lease() {
                    return now(Reply::Busy);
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
            Ask::Report { report, clients } => {
                let ballot = self.shared.standing().ballot;
                let mut board = self.shared.board.lock();
                if !ballot.won || ballot.member != self.peer {
                    return now(Reply::Busy);
                }
                (board.report, board.reporter) = (report, Some(self.peer.clone()));
                clients.into_iter().for_each(|clients| board.former_clients = clients);
                now(Reply::Done)
            }
        }
    }

    fn admit(&self, request: &Request) -> io::Result<Arc<Life>> {
        let life = self.shared.life().map_err(io::Error::other)?;
        match request.group {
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

async fn take_batches(life: Arc<Life>, append: Append, payload: Vec<u8>) -> io::Result<Reply> {
    let entries = append.entries(&payload)?;
    drop(payload);
    let Append { ballot, previous, committed, keep_after, .. } = append;
    let (term, last) = (ballot.term, entries.last().map(|entry| entry.log_id.into()).or(previous));
    let (prev_log_id, leader_commit) = (previous.map(Into::into), committed.map(Into::into));
    let request = AppendEntriesRequest { vote: ballot.into(), prev_log_id, entries, leader_commit };
    let reply = match life.raft.append_entries(request).await.map_err(io::Error::other)? {
        AppendEntriesResponse::HigherVote(vote) => return Ok(Reply::Ballot(vote.into())),
        AppendEntriesResponse::Success => Reply::Appended { disk_low: life.shared.journal.pressure().disk_low },
        AppendEntriesResponse::Conflict | AppendEntriesResponse::PartialSuccess(_) => Reply::Conflict,
    };
    let mut board = life.shared.board.lock();
    (board.heard, board.keep_after) = (Some(Instant::now()), keep_after);
    // Only a commit in the leader's own term is sure to cover all earlier ones.
    if let Some(committed) = committed.filter(|committed| committed.0 == term) {
        let goal = *board.goal.get_or_insert(committed);
        board.caught_up |= matches!(reply, Reply::Appended { .. }) && last >= Some(goal);
    }
    Ok(reply)
}

async fn take_copy(life: &Life, copy: Copy, pieces: mpsc::Receiver<Piece>) -> io::Result<Ballot> {
    let (Copy { ballot, last, roster, settings }, journal) = (copy, &life.shared.journal);
    let meta = SnapshotMeta { last_log_id: Some(last.into()), last_membership: roster.stored()? };
    if life.shared.setup.is_witness() {
        let notes = [(ROSTER.into(), group::encode(&roster)), (SETTINGS.into(), group::encode(&settings))];
        journal.stage_bare(last.0, last.1, notes.into()).await?;
    } else {
        tracing::info!("receiving a whole copy of the journal from member {}", ballot.member);
        journal.stage(last.1, pieces).await?;
    }
    let answer = life.raft.install_full_snapshot(ballot.into(), Snapshot { meta, snapshot: settings }).await;
    Ok(answer.map_err(io::Error::other)?.vote.into())
}

fn now(reply: Reply) -> io::Result<Task<Reply>> {
    Ok(Box::pin(std::future::ready(Ok(reply))))
}

fn refuse<T>(cause: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(cause.into()))
}
