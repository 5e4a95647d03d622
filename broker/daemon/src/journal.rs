//! Where a node's changes go: to a store of its own, or through its group.

use std::io::Write;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use pillarbox_cluster::{DiskJournal, STOPPED, Term};
use pillarbox_store::{Appended, BackupReport, Changes, Error, Failed, Pressure, Replica, Stall, Stats, Store};

/// How long an active that stops waits for the group to take its last changes.
const CLOSING_TIME: Duration = Duration::from_secs(1);

/// Its methods are those of [`Store`].
pub enum Journal {
    Own(Store),
    /// For one term. What is synced is what the group has confirmed.
    Shared(Arc<Term>, Arc<Replica>),
    /// On a standby. It takes nothing, and only tells the figures of the member's journal.
    Idle(Option<DiskJournal>),
}

impl Journal {
    #[inline]
    pub fn append(&self, changes: &mut Changes) -> Appended {
        match self {
            Self::Own(store) => store.append(changes),
            Self::Shared(term, _) => term.proposals.append(changes),
            Self::Idle(_) => {
                changes.clear();
                Appended { first_message: 0, ticket: 0 }
            }
        }
    }

    #[inline]
    pub fn poll_synced(&self, ticket: u64, waker: &Waker) -> Poll<Result<(), Failed>> {
        match self {
            Self::Own(store) => store.poll_synced(ticket, waker),
            Self::Shared(term, _) => term.proposals.poll_confirmed(ticket, waker),
            Self::Idle(_) => Poll::Ready(Err(standing_by())),
        }
    }

    pub fn wait_synced(&self, ticket: u64) -> Result<(), Failed> {
        match self {
            Self::Own(store) => store.wait_synced(ticket),
            Self::Shared(term, _) => term.proposals.wait_confirmed(ticket),
            Self::Idle(_) => Err(standing_by()),
        }
    }

    pub fn read(&self, ids: &[u64], visit: &mut dyn FnMut(u64, &[u8])) -> Result<(), Error> {
        match self {
            Self::Own(store) => store.read(ids, visit),
            Self::Shared(term, replica) => replica.read(&term.proposals, ids, visit),
            Self::Idle(_) => Err(standing_by().into()),
        }
    }

    #[inline]
    pub fn pressure(&self) -> Pressure {
        match self {
            Self::Own(store) => store.pressure(),
            Self::Shared(term, replica) => {
                let unwritten_bytes = term.proposals.unconfirmed_bytes();
                let own = replica.pressure();
                let own = own.after(unwritten_bytes.saturating_sub(own.unwritten_bytes));
                let disk_low = own.disk_low || term.standby_disk_low();
                let room = own.room.min(term.standby_room().saturating_sub(unwritten_bytes));
                Pressure { disk_low, room, unwritten_bytes, ..own }
            }
            Self::Idle(journal) => journal.as_ref().map(pillarbox_cluster::Journal::pressure).unwrap_or_default(),
        }
    }

    pub fn stall(&self) -> Option<Stall> {
        match self {
            Self::Own(store) => store.stall(),
            Self::Shared(_, replica) => replica.stall(),
            Self::Idle(journal) => journal.as_ref()?.stall(),
        }
    }

    /// Whether every copy of the journal would keep a message that others refer to.
    pub fn keeps_referents(&self) -> bool {
        match self {
            Self::Shared(term, _) => term.all_keep_referents(),
            Self::Own(_) | Self::Idle(_) => true,
        }
    }

    pub fn stats(&self) -> Stats {
        match self {
            Self::Own(store) => store.stats(),
            Self::Shared(_, replica) => replica.stats(),
            Self::Idle(journal) => journal.as_ref().and_then(|it| Some(it.replica().ok()?.stats())).unwrap_or_default(),
        }
    }

    pub fn backup(&self, out: &mut dyn Write, progress: impl FnMut(u64, u64)) -> Result<BackupReport, Error> {
        match self {
            Self::Own(store) => store.backup(out, progress),
            Self::Shared(_, replica) => {
                self.wait_synced(self.append(&mut Changes::default()).ticket)?;
                replica.backup(None, out, progress)
            }
            Self::Idle(_) => Err(standing_by().into()),
        }
    }

    /// A shared journal stays open, and only the term ends.
    pub fn close(&self) -> Result<(), Error> {
        match self {
            Self::Own(store) => return store.close(),
            Self::Shared(term, _) => {
                let (mut changes, began) = (Changes::default(), Instant::now());
                changes.put(STOPPED, b"true");
                let ticket = self.append(&mut changes).ticket;
                while self.poll_synced(ticket, Waker::noop()).is_pending() && began.elapsed() < CLOSING_TIME {
                    std::thread::sleep(Duration::from_millis(1));
                }
                term.proposals.end("it was closed");
            }
            Self::Idle(_) => {}
        }
        Ok(())
    }
}

fn standing_by() -> Failed {
    Failed("this member is not the active one".into())
}
