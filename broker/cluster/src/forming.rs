//! What a member does before it takes part: it finds its group or founds one, and learns what it may have forgotten.
//!
//! A group is founded only when every member says that it has none. Two wiped members would otherwise make an empty
//! group, and outvote the third, which holds the messages.
//!
//! A novice waits until every other voter has told it its term. It may have helped to elect any of them, and would
//! otherwise back the leader that it helped to depose. A new member, with no vote yet, needs only a majority.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use pillarbox_store::Outline;
use tokio::time::{Instant, sleep, timeout};
use tracing::info;

use crate::group::{self, Ballot, GroupId, Id, Origin, ROSTER, Roster, SETTINGS, Seats, Settings, Standing};
use crate::member::Shared;
use crate::net::link::{Link, PATIENCE};
use crate::net::wire::{About, Ask, Reply};
use crate::term::STOPPED;
use crate::view::{MemberView, State};

const PERIOD: Duration = Duration::from_millis(200);
const GATHERING_TIME: Duration = Duration::from_secs(10);
/// How long a member that starts waits to be told that it once had more.
const QUICK_SURVEY: Duration = Duration::from_millis(300);
pub(crate) const FULL_SURVEY: Duration = PATIENCE.saturating_mul(2);

pub(crate) enum Plan {
    Resume(GroupId),
    Found,
    Join(Joining),
    /// To a member that was promoted by force.
    GiveWay(GroupId),
}

/// What a novice has learnt from the other voters.
pub(crate) struct Joining {
    group: GroupId,
    term: u64,
    last: Id,
}

/// Those that do not answer have `None`.
type Answers = Vec<(String, Option<About>)>;

/// Asks every other member about itself. One of them may know that this member has gone back in time.
pub(crate) async fn survey(shared: &Arc<Shared>, patience: Duration) -> Answers {
    let others = shared.seats().into_iter().filter(|(name, _)| *name != shared.setup.name);
    let answers = others.map(async |(name, seat)| {
        let link = Link::new(shared, &name, &seat.address, PATIENCE);
        let Ok(Ok(Reply::About(about))) = timeout(patience, link.ask(Ask::About)).await else { return (name, None) };
        if about.group == shared.standing().group {
            shared.is_rolled_back(&name, about.held);
        }
        (name, Some(about))
    });
    join_all(answers).await
}

pub(crate) async fn prepare(shared: &Arc<Shared>) -> Plan {
    if let (Some(group), false) = (shared.standing().group, shared.is_novice()) {
        survey(shared, QUICK_SURVEY).await;
        return Plan::Resume(group);
    }
    loop {
        let answers = survey(shared, FULL_SURVEY).await;
        match decide(shared, &answers) {
            Ok(plan) => return plan,
            Err(detail) => show(shared, &answers, detail),
        }
        sleep(PERIOD).await;
    }
}

fn show(shared: &Shared, answers: &Answers, detail: String) {
    let (seats, has_group) = (shared.seats(), shared.standing().group.is_some());
    let mut board = shared.board.lock();
    let members = seats.into_iter().map(|(name, seat)| MemberView {
        reachable: !answers.iter().any(|(other, about)| *other == name && about.is_none()),
        trouble: board.peer(&name).trouble.clone(),
        name,
        seat,
        ..MemberView::default()
    });
    board.view.report.members = members.collect();
    board.view.state = if has_group { State::CatchingUp } else { State::Forming };
    if board.view.detail.replace(detail.clone()).as_ref() != Some(&detail) {
        info!("this member takes no part in a group yet: {detail}");
    }
}

fn decide(shared: &Shared, answers: &Answers) -> Result<Plan, String> {
    let (setup, own) = (&shared.setup, shared.about(&shared.setup.name));
    let abouts = || answers.iter().filter_map(|(name, about)| Some((name, about.as_ref()?)));
    let groups = abouts().filter_map(|(_, about)| Some((about.group?, about.term)));
    let groups = groups.filter(|(group, _)| own.group.is_none_or(|own| group.supersedes(own)));
    match (own.group, groups.max_by_key(|(group, term)| (group.epoch, *term))) {
        (Some(_), Some((successor, _))) => return Ok(Plan::GiveWay(successor)),
        (None, Some(_)) if own.has_data => {
            return Err("it has a journal of its own, which joining would replace: move that away first".into());
        }
        (None, Some((group, _))) | (Some(group), None) => return hear_every_voter(shared, group, &own, answers),
        (None, None) => {}
    }
    wait_for(answers.iter().filter(|(_, about)| about.is_none()).map(|(name, _)| name))?;
    if setup.origin != Origin::Configured {
        return Err("none of the others has one".into());
    }
    let holders = abouts().filter(|(_, about)| about.has_data).map(|(name, _)| name);
    let founder = match Vec::from_iter(holders.chain(own.has_data.then_some(&setup.name)))[..] {
        [] => setup.known.iter().find(|(_, seat)| !seat.witness).map(|(name, _)| name),
        [only] if setup.known.get(only).is_some_and(|seat| !seat.witness) => Some(only),
        _ => None,
    };
    match founder.ok_or("only one member may bring a journal of its own, and that cannot be the witness")? {
        founder if *founder == setup.name => Ok(Plan::Found),
        founder => Err(format!("it waits for {founder} to found the group")),
    }
}

fn hear_every_voter(shared: &Shared, group: GroupId, own: &About, answers: &Answers) -> Result<Plan, String> {
    let abouts = answers.iter().filter_map(|(_, about)| about.as_ref());
    let members = abouts.chain([own]).filter(|about| about.group == Some(group));
    // Its own log may be from before the others had joined.
    let names_others = |about: &&About| about.seats.keys().any(|name| *name != shared.setup.name);
    let Some(newest) = members.clone().filter(names_others).max_by_key(|about| about.last) else {
        wait_for(answers.iter().filter(|(_, about)| about.is_none()).map(|(name, _)| name))?;
        return Err("no member that answers has a journal".into());
    };
    shared.add_peers(newest.seats.clone());
    let has_told = |name: &String| answers.iter().any(|(other, about)| other == name && about.is_some());
    let voters = newest.seats.keys().filter(|name| **name != shared.setup.name && !newest.learners.contains(*name));
    #[cfg(test)]
    let voters = voters.filter(|_| !crate::sim::is_mutated(crate::sim::Mutation::TrustWhoeverAnswers));
    // No election could have rested on it before a majority of these voters had stored that it votes.
    let knows = |name: &&String| {
        let mut told = answers.iter().filter_map(|(other, about)| about.as_ref().filter(|_| other == *name));
        told.any(|about| about.group == Some(group) && about.last.1 > 0)
    };
    let is_majority = voters.clone().filter(knows).count() * 2 > voters.clone().count();
    if !(newest.learners.contains(&shared.setup.name) && is_majority) {
        wait_for(voters.filter(|name| !has_told(name)))?;
    }
    let term = members.map(|about| about.term).max().unwrap_or(0);
    Ok(Plan::Join(Joining { group, term, last: newest.last }))
}

fn wait_for<'a>(silent: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let silent = Vec::from_iter(silent.map(String::as_str));
    if silent.is_empty() { Ok(()) } else { Err(format!("it waits for {}", silent.join(" and "))) }
}

impl Joining {
    pub async fn carry_out(self, shared: &Shared) -> io::Result<GroupId> {
        let Self { group, term, last } = self;
        shared.board.lock().others_last = last;
        let join = |standing: &mut Standing| {
            (standing.group, standing.witness) = (Some(group), shared.setup.is_witness());
            if standing.ballot.term < term {
                // It may have voted in that term, and forgotten. A vote for nobody keeps it from voting again.
                standing.ballot = Ballot { term, ..Ballot::default() };
            }
        };
        shared.change_standing(join).await.map(|()| group)
    }
}

pub(crate) async fn found_with_the_others(shared: &Shared, outline: &Outline) -> io::Result<Outline> {
    shared.board.lock().gathering_until = Some(Instant::now() + GATHERING_TIME);
    found(shared, outline, shared.setup.known.clone(), Some(&Settings::default())).await
}

/// Makes this member the only voter. The others in `seats` become voters when they have caught up.
pub(crate) async fn found(
    shared: &Shared,
    outline: &Outline,
    seats: Seats,
    settings: Option<&Settings>,
) -> io::Result<Outline> {
    let (Id(last_term, last), standing, name) = (Id::last_of(outline), shared.standing(), &shared.setup.name);
    let term = last_term.max(standing.ballot.term) + 1;
    let own = shared.setup.known.get(name).map(|seat| (name.clone(), seat.clone()));
    let roster = Roster {
        at: Id(term, last + 1),
        voters: vec![[name.clone()].into()],
        seats: own.into_iter().chain(seats).collect(),
    };
    shared.journal.append(term, &group::note(ROSTER, &roster));
    if let Some(settings) = settings {
        shared.journal.append(term, &group::note(SETTINGS, settings));
    }
    if outline.clean {
        shared.journal.append(term, &group::note(STOPPED, &true));
    }
    shared.journal.synced().await?;
    let (group, ballot) =
        (standing.group.unwrap_or_else(GroupId::new), Ballot { term, member: name.clone(), won: false });
    shared.change_standing(|own| *own = Standing { group: Some(group), ballot, ..Standing::default() }).await?;
    shared.clear_marks();
    info!("member {name} has founded a group");
    shared.open().await
}
