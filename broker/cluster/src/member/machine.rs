//! Raft's state machine, which follows only the cluster's own notes. The store's compactor applies the rest.

use std::io;
use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};
use openraft::storage::{EntryResponder, RaftStateMachine};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf};
use openraft::{EntryPayload, RaftSnapshotBuilder, Snapshot, SnapshotMeta};
use pillarbox_store::Outline;

use super::Shared;
use super::log::Log;
use crate::history::History;
use crate::metadata::{self, BatchId, MEMBERS, MemberList, SETTINGS, Settings};
use crate::raft::{Proposal, Types};

/// What a snapshot carries. The journal up to its batch is streamed when it is needed.
#[derive(Clone)]
pub(crate) struct Notes {
    /// As of that batch.
    pub settings: Settings,
    pub history: History,
}

#[derive(Clone)]
pub(crate) struct Machine {
    shared: Arc<Shared>,
    log: Log,
    applied: Option<LogIdOf<Types>>,
    members: StoredMembershipOf<Types>,
    settings: Settings,
}

impl Machine {
    pub fn new(shared: Arc<Shared>, log: Log, outline: &Outline) -> io::Result<Self> {
        let member_list: MemberList =
            outline.notes.get(MEMBERS).map_or(Ok(MemberList::default()), |value| metadata::decode(value))?;
        let settings = outline.notes.get(SETTINGS).map_or(Ok(Settings::default()), |value| metadata::decode(value))?;
        let applied = log.slots.lock().id_at(outline.index).map(Into::into);
        let mut machine = Self { shared, log, applied, members: member_list.stored()?, settings: Settings::default() };
        machine.adopt(settings);
        Ok(machine)
    }

    fn adopt(&mut self, settings: Settings) {
        self.shared.volatile.lock().settings = settings.clone();
        self.settings = settings;
    }

    fn snapshot(&self) -> SnapshotOf<Types, Notes> {
        let meta = SnapshotMeta { last_log_id: self.applied, last_membership: self.members.clone() };
        let history = self.log.slots.lock().history.clone();
        Snapshot { meta, snapshot: Notes { settings: self.settings.clone(), history } }
    }
}

impl RaftStateMachine<Types> for Machine {
    type SnapshotData = Notes;
    type SnapshotBuilder = Self;

    async fn applied_state(&mut self) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        Ok((self.applied, self.members.clone()))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        while let Some((entry, responder)) = entries.try_next().await? {
            self.applied = Some(entry.log_id);
            match entry.payload {
                EntryPayload::Membership(members) => {
                    self.members = StoredMembershipOf::<Types>::new(self.applied, members)
                }
                EntryPayload::Normal(Proposal { batch: Some(batch), .. }) => {
                    if let Some((SETTINGS, value)) = batch.note() {
                        self.adopt(metadata::decode(value)?);
                    }
                }
                _ => {}
            }
            responder.into_iter().for_each(|responder| responder.send(()));
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(&mut self, meta: &SnapshotMetaOf<Types>, notes: Notes) -> io::Result<()> {
        let last: BatchId = meta.last_log_id.ok_or_else(|| io::Error::other("a snapshot names no batch"))?.into();
        self.log.settle().await?;
        // Raft counts on what follows a matching batch to stay.
        if self.log.slots.lock().id_at(last.1) != Some(last) {
            self.shared.journal.install().await?;
            self.log.restart_after(last, notes.history);
        }
        (self.applied, self.members) = (meta.last_log_id, meta.last_membership.clone());
        self.adopt(notes.settings);
        Ok(())
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<Types, Notes>>> {
        Ok(self.applied.map(|_| self.snapshot()))
    }
}

impl RaftSnapshotBuilder<Types> for Machine {
    type SnapshotData = Notes;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<Types, Notes>> {
        Ok(self.snapshot())
    }
}
