//! What members tell and ask each other beside Raft.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::forming;
use crate::group::Origin;
use crate::lease::SILENCE;
use crate::member::Life;
use crate::net::link::{Link, PATIENCE};
use crate::net::wire::{Ask, Reply};
use crate::view::{Client, State};

const REPORT_PERIOD: Duration = Duration::from_millis(250);

/// The clients that a standby is known to have been told of.
type Told = Arc<parking_lot::Mutex<Option<Vec<Client>>>>;

/// A leader tells the others how the group is, and the standbys who is connected. One that does not follow it may be
/// waiting to learn who the members are.
pub(crate) async fn send(life: &Life) -> io::Error {
    let mut lines: BTreeMap<(String, String), (Link, Told)> = BTreeMap::new();
    loop {
        sleep(REPORT_PERIOD).await;
        let (view, clients) = {
            let board = life.shared.board.lock();
            (board.view.clone(), board.clients.clone())
        };
        let (leads, held) = (view.state == State::Leading, life.shared.marks.lock().held.clone());
        let serves = life.shared.term.lock().as_ref().is_some_and(|term| term.holds());
        let serves_in = Some(life.shared.standing().ballot).filter(|ballot| serves && ballot.term == view.term);
        let others = view.report.members.iter().filter(|member| member.name != life.shared.setup.name);
        let mut old = std::mem::take(&mut lines);
        for member in others.filter(|_| leads) {
            let key = (member.name.clone(), member.seat.address.clone());
            let fresh = || (Link::new(&life.shared, &key.0, &key.1, PATIENCE), Arc::default());
            let (link, told) = old.remove(&key).unwrap_or_else(fresh);
            told.lock().take_if(|_| !member.reachable);
            let brokers = !member.seat.witness && !life.shared.setup.is_witness();
            let news = (brokers && member.reachable && told.lock().as_ref() != Some(&clients)).then(|| clients.clone());
            let (report, held, serves_in) =
                (view.report.clone(), held.clone(), serves_in.clone().filter(|_| member.reachable));
            let (sent, reply) =
                (Instant::now(), link.ask(Ask::Report { report, clients: news.clone(), held, serves_in }));
            let (shared, name, known) = (life.shared.clone(), member.name.clone(), told.clone());
            tokio::spawn(async move {
                let reply = reply.await;
                if let Ok(Reply::Done | Reply::Backed) = reply {
                    let mut board = shared.board.lock();
                    let notes = board.peer(&name);
                    notes.answered = Some(Instant::now());
                    notes.backed = matches!(reply, Ok(Reply::Backed)).then_some((view.term, sent)).or(notes.backed);
                }
                match (reply, news) {
                    (Ok(Reply::Done | Reply::Backed), None) => {}
                    (Ok(Reply::Done | Reply::Backed), news) => *known.lock() = news,
                    _ => *known.lock() = None,
                }
            });
            lines.insert(key, (link, told));
        }
    }
}

/// No leader calls on a member that it does not list, so a member that hears nothing has to ask.
pub(crate) async fn look_out(life: &Life) -> io::Error {
    let (shared, setup) = (&life.shared, &life.shared.setup);
    loop {
        sleep(SILENCE).await;
        if shared.board.lock().view.leader.is_some() {
            continue;
        }
        let answers = forming::survey(shared, forming::FULL_SURVEY)
            .await
            .into_iter()
            .filter_map(|(name, about)| Some((name, about?)));
        let mut leaders = answers.filter(|(_, about)| about.leads && about.group == Some(life.group));
        let Some((leader, about)) = leaders.find(|(_, about)| !about.seats.contains_key(&setup.name)) else { continue };
        let is_new = setup.origin == Origin::Configured && life.log.slots.lock().last_index() == 0;
        match (about.seats.get(&leader), setup.known.get(&setup.name)) {
            (Some(seat), Some(own)) if is_new => {
                let link = Link::new(shared, &leader, &seat.address, PATIENCE);
                // A refusal is noted by the link, and the next round asks again.
                let _ = link.ask(Ask::Enrol(own.clone())).await;
            }
            _ => shared.board.lock().removed = true,
        }
    }
}
