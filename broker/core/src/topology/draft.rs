//! A change of definitions in the making. Nothing outside sees it until it commits, so an error undoes all of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::Topology;
use super::published::Edition;
use super::records::Record;
use crate::disk_room::DiskGrant;
use crate::error::refusal;
use crate::ledger::{self, Ledger};
use crate::work::Work;
use crate::{Binding, Broker, Change, Error, Name, Queue, QueueCounters, Ticket, Timestamp, Vhost};

pub struct Draft<'a> {
    pub(super) broker: &'a Broker,
    pub(super) now: Timestamp,
    topology: Edition<'a>,
    /// No step follows the first, so nothing will have to undo it.
    pub(super) is_one_step: bool,
    has_changed: bool,
    parameters_changed: bool,
    /// Held from before a queue leaves the snapshot until it has handed over its counts, so that totals never fall.
    retired: Option<MutexGuard<'a, QueueCounters>>,
    pub(super) changes: Vec<Change>,
    pub(super) disk_grant: DiskGrant,
    /// Stored definitions are being read back: they are not checked or written again.
    pub(super) replaying: bool,
    /// The caller was shown something durable, whose record may not be synced yet.
    pub(super) saw_durable: bool,
    pub(super) created_queues: Vec<Arc<Queue>>,
    pub(super) deleted_queues: Vec<Arc<Queue>>,
    pub(super) closed_ledgers: Vec<Arc<Ledger>>,
    /// New bindings of last-value exchanges, each with its vhost.
    pub(super) owed_last_values: Vec<(Name, Arc<Binding>)>,
    pub(super) policies_changed_in: BTreeSet<Name>,
    pub(super) changed_users: BTreeSet<Name>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(broker: &'a Broker, now: Timestamp, is_one_step: bool) -> Self {
        Self {
            broker,
            now,
            topology: Edition::Copy(broker.topology()),
            is_one_step,
            has_changed: false,
            parameters_changed: false,
            retired: None,
            changes: Vec::new(),
            disk_grant: DiskGrant::default(),
            replaying: false,
            saw_durable: false,
            created_queues: Vec::new(),
            deleted_queues: Vec::new(),
            closed_ledgers: Vec::new(),
            owed_last_values: Vec::new(),
            policies_changed_in: BTreeSet::new(),
            changed_users: BTreeSet::new(),
        }
    }

    /// The definitions with the changes so far.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// Sets a parameter, or with `None` removes it.
    pub fn set_parameter(&mut self, name: &str, value: Option<serde_json::Value>) {
        let record = Record::Parameter { name: name.into(), value: value.clone().unwrap_or_default() };
        self.parameters_changed |= value.is_some() || self.topology.parameter(name).is_some();
        match value {
            Some(value) => {
                self.store(&record);
                self.topology_mut().parameters.insert(name.into(), Arc::new(value));
            }
            None => {
                self.forget(record.key());
                self.topology_mut().parameters.remove(name);
            }
        }
    }

    /// The journal hears first: a queue's record must precede any message that is routed to it.
    pub(crate) fn commit(self, last_ticket: &mut Ticket, work: &mut Work) -> Ticket {
        let broker = self.broker;
        if !(self.deleted_queues.is_empty() && self.closed_ledgers.is_empty()) {
            let _dropping = broker.dropping.write();
            self.deleted_queues.iter().for_each(|queue| queue.mark_dropped());
            self.closed_ledgers.iter().for_each(|ledger| ledger.mark_dropped());
        }
        if !self.changes.is_empty() {
            *last_ticket = broker.storage.append(&self.changes).ticket;
        }
        let retired = self.retired.or_else(|| (!self.deleted_queues.is_empty()).then(|| broker.retired_queues.lock()));
        let topology = &if self.has_changed { broker.topology.publish(self.topology) } else { self.topology.finish() };
        let cx = &mut work.context(broker, self.now);
        if let Some(mut retired) = retired {
            self.deleted_queues.iter().for_each(|queue| queue.close(&mut retired, cx));
        }
        for queue in &self.created_queues {
            queue.touch(cx);
        }
        if self.has_changed {
            broker.announce_change(self.parameters_changed);
        }
        for vhost in self.policies_changed_in.iter().filter_map(|name| topology.vhost(name).ok()) {
            for queue in vhost.queues() {
                queue.apply_policy(vhost.policy_for(queue.spec().policy_target(), queue.name()), cx);
            }
        }
        self.closed_ledgers.iter().for_each(|ledger| ledger.close(broker));
        for owed in &self.owed_last_values {
            *last_ticket = ledger::replay(owed, topology, broker, work, self.now).unwrap_or_default().max(*last_ticket);
        }
        if !self.changed_users.is_empty() {
            // Each session checks itself against the new snapshot when it next runs.
            for connection in broker.connections() {
                if connection.details().user.as_ref().is_some_and(|user| self.changed_users.contains(user)) {
                    connection.wake();
                }
            }
        }
        if self.saw_durable || !self.changes.is_empty() { *last_ticket } else { Ticket::NONE }
    }

    /// A step calls this before its first change, if the rest of it is short and cannot fail half done.
    pub(super) fn allow_in_place(&mut self) {
        if self.is_one_step {
            self.broker.topology.take_over(&mut self.topology);
        }
    }

    /// The same for a step that deletes a queue. It waits for the totals first, so that no reader waits with it.
    pub(super) fn allow_retiring_in_place(&mut self) {
        if self.is_one_step {
            self.retired = Some(self.broker.retired_queues.lock());
            self.allow_in_place();
        }
    }

    pub(super) fn topology_mut(&mut self) -> &mut Topology {
        self.has_changed = true;
        self.topology.make_mut()
    }

    pub(super) fn vhost_mut(&mut self, name: &str) -> Result<&mut Vhost, Error> {
        let vhost = self.topology_mut().vhosts.get_mut(name);
        vhost.map(Arc::make_mut).ok_or_else(|| refusal!(NotFound, "no vhost '{name}'"))
    }

    pub(super) fn next_id(&self) -> u64 {
        self.topology.last_id + 1
    }

    /// Takes the next id, or notes one that is given.
    pub(super) fn claim_ids(&mut self, given: Option<u64>, count: u64) -> u64 {
        let first = given.unwrap_or(self.next_id());
        let last_id = &mut self.topology_mut().last_id;
        *last_id = (first + count - 1).max(*last_id);
        first
    }

    pub(super) fn store(&mut self, record: &Record) {
        if !self.replaying {
            self.changes.push(record.to_change());
        }
    }

    pub(super) fn forget(&mut self, key: String) {
        self.changes.push(Change::Forget { key });
    }

    pub(super) fn check_room(&self, what: &str, count: usize, limit: usize) -> Result<(), Error> {
        if count >= limit && !self.replaying {
            return Err(refusal!(LimitReached, "the broker's limit of {limit} {what} has been reached"));
        }
        Ok(())
    }
}

pub(super) fn check_name(what: &str, name: &str) -> Result<(), Error> {
    if name.is_empty() || name.len() > 255 {
        return Err(refusal!(Precondition, "the name of a {what} must be 1 to 255 bytes long"));
    }
    Ok(())
}
