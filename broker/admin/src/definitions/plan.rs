//! What taking the lead will do with the config's file. Working that out reads every entry and the whole history, so a
//! standby does it ahead of time.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use pillarbox_core::{Name, Topology};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use sha2::{Digest as _, Sha256};

use super::Definitions;
use super::entry::{Entry, Owner};
use super::history::{Digest, History, MemberIndex};

// Names of parameters, and part of the stored format.
pub const HISTORY: &str = "definitions_file_history";
const TWINS: &str = "definitions_file_twins";
/// Past this they are merged into the history.
const MAX_TWINS: usize = 16;

pub struct Plan {
    basis: Basis,
    /// With the twins merged in, and the member added.
    history: History,
    member: String,
    own: MemberIndex,
    /// Of each entry, with whether it is a change.
    digests: Vec<(Digest, bool)>,
    /// The file counts as applied, as it predates the history.
    pub is_old: bool,
    /// The positions of the entries that are changes or may be due. The takeover looks at no other.
    candidates: Vec<usize>,
    without_changes: OnceLock<Record>,
}

/// An entry of the file, and what this start does with it.
pub struct Step<'a> {
    pub entry: Entry<'a>,
    position: usize,
    /// It counts as applied from now on.
    pub is_change: bool,
    pub is_due: bool,
}

/// What to store once the steps have been taken.
#[derive(Clone)]
pub struct Record {
    pub parameters: Vec<(&'static str, Option<Json>)>,
    /// A member whose file has brought a change that this one's has not had.
    pub member_ahead: Option<String>,
}

/// All that a plan has taken from the definitions.
struct Basis {
    history: Option<Arc<Json>>,
    twins: Option<Json>,
    unlisted_queues: Vec<bool>,
}

/// Members that have served with the same file as another, since the history was stored. To write a history of a
/// million entries again would hold up a takeover. The serde form is part of the stored format.
#[derive(Default, Serialize, Deserialize)]
struct Twins {
    /// An older version may have replaced the history, and left this.
    history_hash: [u8; 32],
    /// Each with the member whose file it had.
    members: Vec<(String, String)>,
}

impl Plan {
    /// `is_baseline` says that the file has not changed since the member ran without a history.
    pub fn new(file: &Definitions, is_baseline: bool, topology: &Topology, member: &str, salt: [u8; 16]) -> Self {
        let basis = Basis::of(file, topology);
        let stored = basis.history();
        // A site is named at the end of its first start. So this one has run without a history, and applied its file.
        let is_upgrade = stored.is_none() && topology.site().is_some();
        let mut history = stored.unwrap_or_else(|| History::new(salt));
        let is_old = is_upgrade || (is_baseline && !history.knows(member));
        let (own, entries) = (history.member(member), file.entries(topology));
        let judge = |digest, history: &History| (digest, is_upgrade || (!is_old && history.is_change(own, digest)));
        let digests = history.digests(own, &entries);
        let digests = Vec::from_iter(digests.into_iter().map(|digest| judge(digest, &history)));

        let (mut candidates, mut owners) = (Vec::new(), HashSet::new());
        for (position, (entry, (_, is_change))) in entries.iter().zip(&digests).enumerate() {
            if *is_change || entry.is_transient() || entry.owners().any(|owner| owners.contains(&owner)) {
                candidates.push(position);
                owners.extend(entry.defines());
            }
        }
        let (member, without_changes) = (member.into(), OnceLock::new());
        Self { basis, history, member, own, digests, is_old, candidates, without_changes }
    }

    pub fn is_current(&self, file: &Definitions, topology: &Topology, member: &str) -> bool {
        let (then, now) = (&self.basis, Basis::of(file, topology));
        then.history.as_ref().zip(now.history).is_some_and(|(then, now)| Arc::ptr_eq(then, &now))
            && (&then.twins, &then.unlisted_queues, &*self.member) == (&now.twins, &now.unlisted_queues, member)
    }

    /// Besides changes, what a restart forgets is due. So is all that belongs to something that is made anew.
    pub fn steps<'a>(&self, file: &'a Definitions, topology: &Topology) -> Vec<Step<'a>> {
        let entries = if self.candidates.is_empty() { Vec::new() } else { file.entries(topology) };
        let mut made = HashSet::new();
        let step = |&position: &usize| {
            let (entry, is_change) = (entries[position], self.digests[position].1);
            let is_due = (is_change && !self.is_old)
                || entry.is_transient()
                || entry.owners().any(|owner| made.contains(&owner));
            made.extend(entry.defines().filter(|owner| is_due && !owner.exists(topology)));
            Step { entry, position, is_change, is_due }
        };
        self.candidates.iter().map(step).collect()
    }

    /// `steps` are those that remain, without the changes that were refused.
    pub fn record(&self, steps: &[Step<'_>]) -> Record {
        let applied = HashSet::from_iter(steps.iter().filter(|step| step.is_change).map(|step| step.position));
        if applied.is_empty() {
            return self.record_without_changes().clone();
        }
        let history = self.history_after(&applied);
        Record { parameters: whole(&history), member_ahead: history.member_ahead_of(self.own).map(String::from) }
    }

    pub fn record_without_changes(&self) -> &Record {
        self.without_changes.get_or_init(|| {
            let after = self.history_after(&HashSet::new());
            let parameters = self.shorthand(&after).unwrap_or_else(|| whole(&after));
            Record { parameters, member_ahead: after.member_ahead_of(self.own).map(String::from) }
        })
    }

    fn history_after(&self, applied: &HashSet<usize>) -> History {
        let mut history = self.history.clone();
        let held = self.digests.iter().enumerate().filter(|(at, (_, is_change))| !is_change || applied.contains(at));
        history.record(self.own, held.map(|(_, digest)| *digest));
        history
    }

    /// What turns the stored history into `after` without writing it again, if anything does.
    fn shorthand(&self, after: &History) -> Option<Vec<(&'static str, Option<Json>)>> {
        let before = self.basis.history()?;
        if before == *after {
            return Some(Vec::new());
        }
        let gives_it = |other: &&str| {
            let mut history = before.clone();
            history.record_twin(&self.member, other);
            history == *after
        };
        let other = before.members().filter(|other| *other != self.member).find(gives_it)?;
        let mut twins = Twins { history_hash: self.basis.history_hash(), members: self.basis.twins() };
        twins.members.push((self.member.clone(), other.into()));
        (twins.members.len() <= MAX_TWINS).then(|| vec![(TWINS, Some(json!(twins)))])
    }
}

impl Basis {
    fn of(file: &Definitions, topology: &Topology) -> Self {
        let exists = |(vhost, name): &(Name, Name)| Owner::Queue { vhost, name }.exists(topology);
        Self {
            history: topology.shared_parameter(HISTORY),
            twins: topology.parameter(TWINS).cloned(),
            unlisted_queues: file.bindings_of_unlisted.keys().map(exists).collect(),
        }
    }

    fn history(&self) -> Option<History> {
        let mut history = History::deserialize(&**self.history.as_ref()?).ok()?;
        self.twins().iter().for_each(|(member, other)| history.record_twin(member, other));
        Some(history)
    }

    fn twins(&self) -> Vec<(String, String)> {
        let twins = self.twins.as_ref().and_then(|stored| Twins::deserialize(stored).ok());
        twins.filter(|twins| twins.history_hash == self.history_hash()).unwrap_or_default().members
    }

    fn history_hash(&self) -> [u8; 32] {
        Sha256::digest(self.history.as_deref().map(Json::to_string).unwrap_or_default()).into()
    }
}

pub fn whole(history: &History) -> Vec<(&'static str, Option<Json>)> {
    vec![(HISTORY, Some(json!(history))), (TWINS, None)]
}
