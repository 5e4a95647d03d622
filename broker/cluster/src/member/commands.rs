//! What an administrator asks of a cluster. Each refusal is a sentence for that person.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use openraft::ChangeMembers;
use tokio::sync::{MutexGuard, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::controller::{is_voter, matched, others};
use super::{Member, RaftInstance, Transition};
use crate::metadata::{self, MemberList, MemberSpec, MemberSpecs, SETTINGS, Settings, check_name};
use crate::raft::{Metrics, Proposal};
use crate::view::State;

/// Three, and room to replace two of them.
const MAX_MEMBERS: usize = 5;
const CHANGE_TIME: Duration = Duration::from_secs(10);
const HANDOVER_TIME: Duration = Duration::from_secs(3);
const WARMING_TIME: Duration = Duration::from_secs(20);
const LATE: &str = "no majority of the cluster has agreed in time, so it is not known whether the change will be made";
const POLL: Duration = Duration::from_millis(5);

impl Member {
    /// Adds a member, or takes back one that was wiped. It gets a vote when it has caught up. Gives all members.
    pub async fn add(&self, name: &str, spec: MemberSpec) -> Result<MemberSpecs, String> {
        let instance = self.leading()?;
        instance.add(name, spec).await?;
        Ok(MemberList::of_stored(&instance.metrics().membership_config).specs)
    }

    pub async fn remove(&self, name: &str) -> Result<(), String> {
        let instance = self.leading()?;
        let _alone = instance.begin_change().await?;
        let metrics = instance.metrics();
        if name == metrics.id {
            return Err("the active cannot remove itself while there are others: switch over first".into());
        }
        others(&metrics).find(|(other, _)| *other == name).ok_or_else(|| no_member(name))?;
        let left: Vec<_> = metrics.membership_config.voter_ids().filter(|voter| voter != name).collect();
        let present = left.iter().filter(|voter| **voter == metrics.id || instance.answers(&metrics, voter)).count();
        if present * 2 <= left.len() {
            return Err(format!("without {name}, no majority would be left: first remove the member that is away"));
        }
        let names = [name.to_owned()].into();
        let removal = if is_voter(&metrics, name) {
            ChangeMembers::RemoveVoters(names)
        } else {
            ChangeMembers::RemoveNodes(names)
        };
        change(instance.raft.change_membership(removal, false)).await.map(drop)
    }

    pub async fn change_settings(&self, edit: impl FnOnce(&mut Settings)) -> Result<(), String> {
        let instance = self.leading()?;
        let _alone = instance.begin_change().await?;
        let mut settings = self.0.volatile.lock().settings.clone();
        edit(&mut settings);
        let batch = Some(Arc::new(metadata::note(SETTINGS, &settings)));
        change(instance.raft.client_write(Proposal { batch, placed: None })).await.map(drop)
    }

    /// The standby that could take the lead now: `wanted`, or else the best.
    pub fn heir(&self, wanted: Option<&str>) -> Result<String, String> {
        let instance = self.leading()?;
        let (metrics, members) = (instance.metrics(), self.view().report.members);
        let in_step = |name: &&String| members.iter().any(|member| member.name == **name && member.in_step);
        let fit =
            instance.candidates(&metrics).filter(in_step).filter(|name| wanted.is_none_or(|wanted| wanted == *name));
        let merit = |name: &String| {
            members.iter().find(|member| member.name == *name).map(|it| (!it.attachment.is_cut_off, !it.loading))
        };
        fit.max_by_key(|name| (merit(name), matched(&metrics, name))).cloned().ok_or_else(|| {
            match wanted.map(|name| (name, metrics.membership_config.get_node(&name.to_owned()))) {
                None => "no standby is in step".into(),
                Some((name, None)) => no_member(name),
                Some((name, _)) if name == metrics.id => format!("{name} is the active already"),
                Some((name, Some(spec))) if spec.witness => format!("{name} is the witness, which serves no clients"),
                Some((name, _)) => format!("{name} is not in step"),
            }
        })
    }

    /// As [`Self::heir`], once that has loaded its queues, so that clients do not wait while it does.
    pub async fn warm_heir(&self, wanted: Option<&str>) -> Result<String, String> {
        let deadline = Instant::now() + WARMING_TIME;
        loop {
            let heir = self.heir(wanted)?;
            if !self.view().report.members.iter().any(|member| member.name == heir && member.loading) {
                return Ok(heir);
            }
            if Instant::now() >= deadline {
                return Err(format!("{heir} is still loading its queues: try again when it is in step"));
            }
            sleep(10 * POLL).await;
        }
    }

    /// Gives the lead to `heir`. The term must have ended.
    pub async fn hand_over(&self, heir: &str) -> Result<(), String> {
        let (instance, deadline) = (self.leading()?, Instant::now() + HANDOVER_TIME);
        let wait_for = async |what: &str, done: &(dyn Fn(&Metrics) -> bool + Sync)| {
            while !done(&instance.metrics()) {
                if Instant::now() >= deadline {
                    return Err(format!("{heir} did not {what} in time"));
                }
                instance.await_change(true, POLL).await;
            }
            Ok(())
        };
        wait_for("catch up", &|metrics| has_all(metrics, heir)).await?;
        change(instance.raft.trigger().transfer_leader(heir.to_owned())).await?;
        wait_for("take the lead", &|metrics| metrics.current_leader.as_deref() == Some(heir)).await
    }

    /// Makes this member the only voter, whatever it lacks. The others lose their logs when they meet it.
    pub async fn force_promotion(&self) -> Result<(), String> {
        let view = self.view();
        if view.state == State::Failed {
            return Err("this member cannot lead: its store has failed".into());
        }
        let is_broker = |name: &String| view.report.members.iter().any(|each| each.name == *name && !each.spec.witness);
        if self.0.setup.is_witness() {
            return Err("a witness keeps no messages, so it cannot be promoted".into());
        }
        if let Some(active) = view.leader.clone().filter(is_broker) {
            return Err(format!("{active} is the active and has a majority: use a switchover"));
        }
        if self.0.last().1 == 0 || self.0.vote_state().cluster.is_none() {
            return Err("this member has no copy of the journal".into());
        }
        let (done, promoted) = oneshot::channel();
        self.0.request(Transition::Promote(done));
        promoted.await.map_err(|_| "the promotion failed: the log says why".into())
    }

    fn leading(&self) -> Result<Arc<RaftInstance>, String> {
        // The view follows a moment later, and a broker may be serving by then.
        let instance = self.0.instance();
        let leads = instance.as_ref().is_ok_and(|instance| instance.has_lease(&instance.metrics()));
        match self.view().leader {
            _ if leads => instance,
            Some(leader) => Err(format!("only the active can do that, and that is {leader}")),
            None => Err("only the active can do that, and the cluster has none".into()),
        }
    }
}

impl RaftInstance {
    pub async fn add(&self, name: &str, spec: MemberSpec) -> Result<(), String> {
        check_name(name)?;
        let _alone = self.begin_change().await?;
        let metrics = self.metrics();
        let specs = MemberList::of_stored(&metrics.membership_config).specs;
        let rest = || specs.iter().filter(|(other, _)| *other != name);
        match specs.get(name) {
            Some(_) if name == metrics.id || self.answers(&metrics, name) => {
                return Err(format!("the cluster has a running member named {name}"));
            }
            Some(old) if *old == spec => return Ok(()),
            Some(_) => return Err(format!("the cluster lists {name} with another address or role: remove it first")),
            None => {}
        }
        if let Some((other, _)) = rest().find(|(_, other)| other.address == spec.address) {
            return Err(format!("member {other} has that address"));
        }
        if let Some((other, _)) = rest().find(|(_, other)| other.witness && spec.witness) {
            return Err(format!("the cluster has a witness, {other}: remove it first"));
        }
        if specs.len() >= MAX_MEMBERS {
            return Err(format!("a cluster has at most {MAX_MEMBERS} members"));
        }
        change(self.raft.add_learner(name.to_owned(), spec, false)).await.map(drop)
    }

    /// The standbys that have a vote, and answer.
    pub fn candidates<'a>(&self, metrics: &'a Metrics) -> impl Iterator<Item = &'a String> {
        let standbys = others(metrics).filter(|(_, spec)| !spec.witness).map(|(name, _)| name);
        standbys.filter(|name| is_voter(metrics, name) && self.answers(metrics, name))
    }

    /// Waits for any other change of the members or the settings to end.
    async fn begin_change(&self) -> Result<MutexGuard<'_, ()>, String> {
        change(async { Ok::<_, String>(self.changing.lock().await) }).await
    }
}

pub(crate) fn has_all(metrics: &Metrics, name: &str) -> bool {
    Some(matched(metrics, name)) == metrics.last_log_index
}

async fn change<T, E: Display>(work: impl Future<Output = Result<T, E>>) -> Result<T, String> {
    let outcome = timeout(CHANGE_TIME, work).await.map_err(|_| LATE)?;
    outcome.map_err(|error| format!("the cluster did not agree: {error}"))
}

fn no_member(name: &str) -> String {
    format!("the cluster has no member named {name:.64}")
}
