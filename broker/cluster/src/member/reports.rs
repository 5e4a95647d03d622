//! What members tell and ask each other beside Raft.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::forming;
use super::lease::SILENCE;
use super::rpc::{RPC_TIMEOUT, RpcClient};
use super::{RaftInstance, Shared};
use crate::metadata::Origin;
use crate::runtime;
use crate::view::{Client, MemberView, State, View};
use crate::wire::{Reply, Rpc};

/// Or a fifth of the failover timeout, if that is less.
const REPORT_PERIOD: Duration = Duration::from_millis(250);

/// The leader's reports to one member.
struct Reporter {
    client: RpcClient,
    /// The clients that the member is known to have been told of.
    known_clients: Arc<Mutex<Option<Vec<Client>>>>,
}

/// A leader tells the others how the cluster is, and the standbys who is connected. One that does not follow it may be
/// waiting to learn who the members are.
pub(crate) async fn send(shared: &Arc<Shared>) -> io::Error {
    let mut reporters = BTreeMap::new();
    loop {
        sleep(REPORT_PERIOD.min(shared.failover_timeout() / 5)).await;
        let mut earlier = std::mem::take(&mut reporters);
        let view = shared.volatile.lock().view.clone();
        let others = view.report.members.iter().filter(|member| member.name != shared.setup.name);
        for member in others.filter(|_| view.state == State::Leading) {
            let key = (member.name.clone(), member.spec.address.clone());
            let reporter = earlier.remove(&key).unwrap_or_else(|| Reporter {
                client: RpcClient::new(shared, &key.0, &key.1, RPC_TIMEOUT),
                known_clients: Arc::default(),
            });
            reporter.send(shared, &view, member);
            reporters.insert(key, reporter);
        }
    }
}

impl Reporter {
    fn send(&self, shared: &Arc<Shared>, view: &View, member: &MemberView) {
        let serves = member.reachable && shared.term.lock().as_ref().is_some_and(|term| term.holds());
        let serves_in = Some(shared.vote_state().ballot).filter(|ballot| serves && ballot.term == view.term);
        let (clients, held) = (self.new_clients(shared, member), shared.marks.lock().held.clone());
        let (sent, lease_ms) = ((view.term, Instant::now()), shared.ask_for_lease());
        let report = Rpc::Report { report: view.report.clone(), clients: clients.clone(), held, serves_in, lease_ms };
        let reply = self.client.ask(report);
        let (shared, name, known_clients) = (shared.clone(), member.name.clone(), self.known_clients.clone());
        runtime::spawn(async move {
            let Ok(reply @ (Reply::Done | Reply::Backed)) = reply.await else { return *known_clients.lock() = None };
            clients.into_iter().for_each(|clients| *known_clients.lock() = Some(clients));
            let mut volatile = shared.volatile.lock();
            let peer = volatile.peer(&name);
            peer.answered = Some(Instant::now());
            if matches!(reply, Reply::Backed) {
                peer.note_backing(sent.0, sent.1);
            }
        });
    }

    /// Who is connected, unless the member knows that or has no use for it.
    fn new_clients(&self, shared: &Shared, member: &MemberView) -> Option<Vec<Client>> {
        let mut known = self.known_clients.lock();
        known.take_if(|_| !member.reachable);
        let is_wanted = member.reachable && !member.spec.witness && !shared.setup.is_witness();
        let clients = &shared.volatile.lock().clients;
        (is_wanted && known.as_ref() != Some(clients)).then(|| clients.clone())
    }
}

/// No leader calls on a member that it does not list, so a member that hears nothing has to ask. If there is no
/// leader, one that is recovering may be needed to elect one.
pub(crate) async fn ask_while_leaderless(instance: &RaftInstance) -> io::Error {
    let (shared, setup) = (&instance.shared, &instance.shared.setup);
    loop {
        sleep(SILENCE).await;
        if shared.volatile.lock().view.leader.is_some() {
            continue;
        }
        let survey = forming::survey(shared, forming::FULL_SURVEY).await;
        forming::recover_without_a_leader(shared, &survey);
        let mut leaders =
            survey.answers.into_iter().filter(|(_, info)| info.leads && info.cluster == Some(instance.cluster));
        let Some((leader, info)) = leaders.find(|(_, info)| !info.specs.contains_key(&setup.name)) else { continue };
        let is_new = setup.origin == Origin::Configured && instance.log.slots.lock().last_index() == 0;
        match (info.specs.get(&leader), setup.known.get(&setup.name)) {
            (Some(spec), Some(own)) if is_new => {
                let client = RpcClient::new(shared, &leader, &spec.address, RPC_TIMEOUT);
                // A refusal is noted by the client, and the next round asks again.
                let _ = client.ask(Rpc::Enrol(own.clone())).await;
            }
            _ => shared.volatile.lock().removed = true,
        }
    }
}
