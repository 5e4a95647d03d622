//! How a member with no group finds one, or founds one.
//!
//! A group is founded only when every member says that it has none. Two wiped members would otherwise make an empty
//! group, and outvote the third, which holds the messages.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use pillarbox_store::Outline;
use tokio::time::{Instant, sleep};
use tracing::info;

use crate::group::{self, Ballot, GroupId, Id, Origin, ROSTER, Roster, SETTINGS, Seats, Settings, Standing};
use crate::member::Shared;
use crate::net::link::{Link, PATIENCE};
use crate::net::wire::{About, Ask, Reply};
use crate::term::STOPPED;
use crate::view::MemberView;

const PERIOD: Duration = Duration::from_millis(200);
const GATHERING_TIME: Duration = Duration::from_secs(10);

pub(crate) enum Plan {
    Found,
    Join { group: GroupId, term: u64, peers: Seats },
}

/// Asks every other member about itself. Those that do not answer have `None`.
pub(crate) async fn survey(shared: &Arc<Shared>) -> Vec<(String, Option<About>)> {
    let others = shared.seats().into_iter().filter(|(name, _)| *name != shared.setup.name);
    let answers = others.map(async |(name, seat)| {
        let link = Link::new(shared, &name, &seat.address, PATIENCE);
        match link.ask(Ask::About).await {
            Ok(Reply::About(about)) => (name, Some(about)),
            _ => (name, None),
        }
    });
    join_all(answers).await
}

pub(crate) async fn find_group(shared: &Arc<Shared>) -> Plan {
    loop {
        let answers = survey(shared).await;
        let detail = match decide(shared, &answers) {
            Ok(plan) => return plan,
            Err(detail) => detail,
        };
        {
            let mut board = shared.board.lock();
            let members = shared.setup.known.iter().map(|(name, seat)| MemberView {
                name: name.clone(),
                seat: seat.clone(),
                reachable: !answers.iter().any(|(other, about)| other == name && about.is_none()),
                trouble: board.peer(name).trouble.clone(),
                ..MemberView::default()
            });
            board.view.report.members = members.collect();
            if board.view.detail.replace(detail.clone()).as_ref() != Some(&detail) {
                info!("this member has no group yet: {detail}");
            }
        }
        sleep(PERIOD).await;
    }
}

fn decide(shared: &Shared, answers: &[(String, Option<About>)]) -> Result<Plan, String> {
    let (setup, has_data) = (&shared.setup, shared.board.lock().has_data);
    let abouts = || answers.iter().filter_map(|(name, about)| Some((name, about.as_ref()?)));
    let groups = abouts().filter_map(|(_, about)| Some((about.group?, about)));
    if let Some((group, about)) = groups.max_by_key(|(group, about)| (group.epoch, about.term)) {
        return match has_data {
            true => Err("it has a journal of its own, which joining would replace: move that away first".into()),
            false => Ok(Plan::Join { group, term: about.term, peers: about.seats.clone() }),
        };
    }
    let silent: Vec<_> = answers.iter().filter(|(_, about)| about.is_none()).map(|(name, _)| name.as_str()).collect();
    if !silent.is_empty() {
        return Err(format!("it waits for {}", silent.join(" and ")));
    }
    if setup.origin != Origin::Configured {
        return Err("none of the others has one".into());
    }
    let holders = abouts().filter(|(_, about)| about.has_data).map(|(name, _)| name);
    let founder = match Vec::from_iter(holders.chain(has_data.then_some(&setup.name)))[..] {
        [] => setup.known.iter().find(|(_, seat)| !seat.witness).map(|(name, _)| name),
        [only] if setup.known.get(only).is_some_and(|seat| !seat.witness) => Some(only),
        _ => None,
    };
    match founder.ok_or("only one member may bring a journal of its own, and that cannot be the witness")? {
        founder if *founder == setup.name => Ok(Plan::Found),
        founder => Err(format!("it waits for {founder} to found the group")),
    }
}

impl Plan {
    pub async fn carry_out(self, shared: &Shared, outline: &Outline) -> io::Result<Outline> {
        let Self::Join { group, term, peers } = self else {
            shared.board.lock().gathering_until = Some(Instant::now() + GATHERING_TIME);
            return found(shared, outline, shared.setup.known.clone(), Some(&Settings::default())).await;
        };
        // It may have voted in that term, and forgotten. A vote for nobody keeps it from voting again.
        let (ballot, witness) = (Ballot { term, ..Ballot::default() }, shared.setup.is_witness());
        let standing = Standing { group: Some(group), ballot, novice: true, witness, peers };
        shared.change_standing(|own| *own = standing).await?;
        Ok(outline.clone())
    }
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
    info!("member {name} has founded a group");
    shared.open().await
}
