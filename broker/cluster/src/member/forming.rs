//! What a member does before it takes part: it finds its cluster or founds one, and learns what it may have forgotten.
//!
//! A cluster is founded only when every member says that it has none. Two wiped members would otherwise make an empty
//! cluster, and outvote the third, which holds the messages.
//!
//! A member that has lost data is recovering. It waits until every other voter has told it its term. It may have helped
//! to elect any of them, and would otherwise back the leader that it helped to depose. A new member, with no vote yet,
//! needs only a majority.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use pillarbox_store::Outline;
use tokio::time::{Instant, sleep, timeout};
use tracing::info;

use super::Shared;
use super::rpc::{RPC_TIMEOUT, RpcClient};
use super::term::STOPPED;
use crate::metadata::{
    self, Ballot, BatchId, ClusterId, MEMBERS, MemberList, MemberSpecs, Origin, SETTINGS, Settings, VoteState,
};
use crate::view::{MemberView, State};
use crate::wire::{MemberInfo, Reply, Rpc};

const PERIOD: Duration = Duration::from_millis(200);
const GATHERING_TIME: Duration = Duration::from_secs(10);
/// How long a member that starts waits to be told that it once had more.
const QUICK_SURVEY: Duration = Duration::from_millis(300);
pub(crate) const FULL_SURVEY: Duration = RPC_TIMEOUT.saturating_mul(2);

pub(crate) enum StartPlan {
    Resume(ClusterId),
    Found,
    Join(Joining),
    /// To a member that was promoted by force.
    GiveWay(ClusterId),
}

/// What a recovering member has learnt from the other voters.
pub(crate) struct Joining {
    cluster: ClusterId,
    term: u64,
    last: BatchId,
}

/// What the other members said about themselves.
#[derive(Default)]
pub(crate) struct Survey {
    pub answers: BTreeMap<String, MemberInfo>,
    silent: Vec<String>,
}

/// Asks every other member about itself. One of them may know that this member has gone back in time.
pub(crate) async fn survey(shared: &Arc<Shared>, patience: Duration) -> Survey {
    let others = shared.specs().into_iter().filter(|(name, _)| *name != shared.setup.name);
    let answers = others.map(async |(name, spec)| {
        let client = RpcClient::new(shared, &name, &spec.address, RPC_TIMEOUT);
        let Ok(Ok(Reply::About(info))) = timeout(patience, client.ask(Rpc::About)).await else { return (name, None) };
        if info.cluster == shared.vote_state().cluster {
            shared.is_rolled_back(&name, info.held);
        }
        (name, Some(info))
    });
    let mut survey = Survey::default();
    for (name, answer) in join_all(answers).await {
        match answer {
            Some(info) => _ = survey.answers.insert(name, info),
            None => survey.silent.push(name),
        }
    }
    survey
}

pub(crate) async fn prepare(shared: &Arc<Shared>) -> StartPlan {
    if let (Some(cluster), false) = (shared.vote_state().cluster, shared.is_recovering()) {
        survey(shared, QUICK_SURVEY).await;
        return StartPlan::Resume(cluster);
    }
    loop {
        let survey = survey(shared, FULL_SURVEY).await;
        match decide(shared, &survey) {
            Ok(plan) => return plan,
            Err(detail) => show(shared, &survey, detail),
        }
        sleep(PERIOD).await;
    }
}

/// Lets a recovering member help to elect a leader, where that is safe. It may have none to catch up with.
pub(crate) fn recover_without_a_leader(shared: &Shared, survey: &Survey) {
    let own = shared.info_for(&shared.setup.name);
    if let Some(least) = survey.least_complete_log(&shared.setup.name, &own).filter(|_| shared.is_recovering()) {
        let mut volatile = shared.volatile.lock();
        volatile.electable_from = Some(least);
        volatile.caught_up |= own.last >= least;
    }
}

impl Survey {
    /// A log that ends at this batch or later has all that is committed. That is known if every voter has answered,
    /// and at most one has lost data: a commit takes two members, so one of those still has it.
    fn least_complete_log(&self, name: &str, own: &MemberInfo) -> Option<BatchId> {
        let all = || self.answers.values().chain([own]);
        let newest = all().max_by_key(|info| info.last).filter(|newest| newest.has_data)?;
        let voters = newest.specs.keys().filter(|member| !newest.learners.contains(*member));
        let voters = voters.map(|voter| if voter == name { Some(own) } else { self.answers.get(voter) });
        let forgetful = voters.collect::<Option<Vec<_>>>()?.into_iter().filter(|info| !info.remembers).count();
        // It may have been the only voter.
        let held = self.answers.values().filter_map(|info| info.held).filter(|_| !own.remembers);
        let is_known = forgetful <= 1 && all().all(|info| !info.has_data || info.cluster == own.cluster);
        is_known.then(|| held.fold(newest.last, BatchId::max))
    }
}

fn show(shared: &Shared, survey: &Survey, detail: String) {
    let (specs, has_cluster) = (shared.specs(), shared.vote_state().cluster.is_some());
    let mut volatile = shared.volatile.lock();
    let members = specs.into_iter().map(|(name, spec)| MemberView {
        reachable: !survey.silent.contains(&name),
        trouble: volatile.peer(&name).trouble.clone(),
        name,
        spec,
        ..MemberView::default()
    });
    volatile.view.report.members = members.collect();
    volatile.view.state = if has_cluster { State::CatchingUp } else { State::Forming };
    if volatile.view.detail.replace(detail.clone()).as_ref() != Some(&detail) {
        info!("this member takes no part in a cluster yet: {detail}");
    }
}

fn decide(shared: &Shared, survey: &Survey) -> Result<StartPlan, String> {
    let (setup, own) = (&shared.setup, shared.info_for(&shared.setup.name));
    let clusters = survey.answers.values().filter_map(|info| Some((info.cluster?, info.term)));
    let clusters = clusters.filter(|(cluster, _)| own.cluster.is_none_or(|own| cluster.supersedes(own)));
    match (own.cluster, clusters.max_by_key(|(cluster, term)| (cluster.epoch, *term))) {
        (Some(_), Some((successor, _))) => return Ok(StartPlan::GiveWay(successor)),
        (None, Some(_)) if own.has_data => {
            return Err("it has a journal of its own, which joining would replace: move that away first".into());
        }
        (None, Some((cluster, _))) | (Some(cluster), None) => return hear_every_voter(shared, cluster, &own, survey),
        (None, None) => {}
    }
    wait_for(survey.silent.iter())?;
    if setup.origin != Origin::Configured {
        return Err("none of the others has one".into());
    }
    let holders = survey.answers.iter().filter(|(_, info)| info.has_data).map(|(name, _)| name);
    let founder = match Vec::from_iter(holders.chain(own.has_data.then_some(&setup.name)))[..] {
        [] => setup.known.iter().find(|(_, spec)| !spec.witness).map(|(name, _)| name),
        [only] if setup.known.get(only).is_some_and(|spec| !spec.witness) => Some(only),
        _ => None,
    };
    match founder.ok_or("only one member may bring a journal of its own, and that cannot be the witness")? {
        founder if *founder == setup.name => Ok(StartPlan::Found),
        founder => Err(format!("it waits for {founder} to found the cluster")),
    }
}

fn hear_every_voter(
    shared: &Shared,
    cluster: ClusterId,
    own: &MemberInfo,
    survey: &Survey,
) -> Result<StartPlan, String> {
    let members = survey.answers.values().chain([own]).filter(|info| info.cluster == Some(cluster));
    // Its own log may be from before the others had joined.
    let names_others = |info: &&MemberInfo| info.specs.keys().any(|name| *name != shared.setup.name);
    let Some(newest) = members.clone().filter(names_others).max_by_key(|info| info.last) else {
        wait_for(survey.silent.iter())?;
        return Err("no member that answers has a journal".into());
    };
    shared.add_peers(newest.specs.clone());
    let voters = newest.specs.keys().filter(|name| **name != shared.setup.name && !newest.learners.contains(*name));
    #[cfg(feature = "simulation")]
    let voters = voters.filter(|_| !pillarbox_store::fake::Bug::TrustWhoeverAnswers.is_injected());
    // No election could have rested on it before a majority of these voters had stored that it votes.
    let knows =
        |name: &&String| survey.answers.get(*name).is_some_and(|info| info.cluster == Some(cluster) && info.has_data);
    let is_majority = voters.clone().filter(knows).count() * 2 > voters.clone().count();
    if !(newest.learners.contains(&shared.setup.name) && is_majority) {
        wait_for(voters.filter(|name| !survey.answers.contains_key(*name)))?;
    }
    let term = members.map(|info| info.term).max().unwrap_or(0);
    Ok(StartPlan::Join(Joining { cluster, term, last: newest.last }))
}

fn wait_for<'a>(silent: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let silent = Vec::from_iter(silent.map(String::as_str));
    if silent.is_empty() { Ok(()) } else { Err(format!("it waits for {}", silent.join(" and "))) }
}

impl Joining {
    pub async fn join(self, shared: &Shared) -> io::Result<ClusterId> {
        let Self { cluster, term, last } = self;
        shared.volatile.lock().others_last = last;
        let join = |vote_state: &mut VoteState| {
            (vote_state.cluster, vote_state.witness) = (Some(cluster), shared.setup.is_witness());
            if vote_state.ballot.term < term {
                // It may have voted in that term, and forgotten. A vote for nobody keeps it from voting again.
                vote_state.ballot = Ballot { term, ..Ballot::default() };
            }
        };
        shared.change_vote_state(join).await.map(|()| cluster)
    }
}

pub(crate) async fn found_with_the_others(shared: &Shared, outline: &Outline) -> io::Result<Outline> {
    shared.volatile.lock().gathering_until = Some(Instant::now() + GATHERING_TIME);
    found(shared, outline, shared.setup.known.clone(), Some(&Settings::default())).await
}

/// Makes this member the only voter. The others in `seats` become voters when they have caught up.
pub(crate) async fn found(
    shared: &Shared,
    outline: &Outline,
    specs: MemberSpecs,
    settings: Option<&Settings>,
) -> io::Result<Outline> {
    let (BatchId(last_term, last), vote_state, name) =
        (BatchId::last_of(outline), shared.vote_state(), &shared.setup.name);
    let term = last_term.max(vote_state.ballot.term) + 1;
    let own = shared.setup.known.get(name).map(|spec| (name.clone(), spec.clone()));
    let member_list = MemberList {
        at: BatchId(term, last + 1),
        voters: vec![[name.clone()].into()],
        specs: own.into_iter().chain(specs).collect(),
    };
    shared.journal.append(term, &metadata::note(MEMBERS, &member_list));
    if let Some(settings) = settings {
        shared.journal.append(term, &metadata::note(SETTINGS, settings));
    }
    if outline.clean {
        shared.journal.append(term, &metadata::note(STOPPED, &true));
    }
    shared.journal.synced().await?;
    let (cluster, ballot) =
        (vote_state.cluster.unwrap_or_else(ClusterId::new), Ballot { term, member: name.clone(), won: false });
    shared.change_vote_state(|own| *own = VoteState { cluster: Some(cluster), ballot, ..VoteState::default() }).await?;
    shared.clear_marks().await?;
    info!("member {name} has founded a cluster");
    shared.open().await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn least_for_a([a, others @ ..]: [Option<(bool, u64)>; 3]) -> Option<BatchId> {
        let specs = MemberSpecs::from(["a", "b", "c"].map(|name| (name.into(), Default::default())));
        let info = |(remembers, index): (bool, u64)| {
            let (last, has_data, specs) = (BatchId(index.min(1), index), index > 0, specs.clone());
            MemberInfo { remembers, last, has_data, specs, ..MemberInfo::default() }
        };
        let answers = ["b", "c"].into_iter().zip(others).filter_map(|(name, it)| Some((name.into(), info(it?))));
        Survey { answers: answers.collect(), ..Survey::default() }.least_complete_log("a", &info(a?))
    }

    #[test]
    fn a_rolled_back_member_and_one_that_set_its_journal_aside_may_elect_the_longest_log() {
        assert_eq!(least_for_a([Some((false, 3)), Some((true, 0)), Some((true, 7))]), Some(BatchId(1, 7)));
        assert_eq!(least_for_a([Some((true, 0)), Some((false, 9)), Some((true, 7))]), Some(BatchId(1, 9)));
    }

    #[test]
    fn no_log_is_known_to_be_complete_while_a_member_is_silent_or_two_have_lost_data() {
        assert_eq!(least_for_a([Some((false, 3)), None, Some((true, 7))]), None);
        assert_eq!(least_for_a([Some((false, 0)), Some((false, 0)), Some((true, 7))]), None);
    }
}
