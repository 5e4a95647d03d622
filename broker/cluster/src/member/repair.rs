//! Mending a damaged journal with what the other members have.
//!
//! Members compact by themselves, so their files differ. Old messages are asked for by id, while the store runs. Damage
//! to the log that is yet to be applied closes the store, and its batches are asked for by index. If nobody has them
//! any more, the member starts again as one that was wiped. It gives what is intact all the while.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use pillarbox_store::{Outline, Replica, Wanted};
use tokio::time::{Instant, sleep};
use tracing::warn;

use super::client::COPY_TIMEOUT;
use super::rpc::RpcClient;
use super::watermarks::Watermarks;
use super::{Member, Shared};
use crate::metadata::{self, MemberSpecs, VoteState};
use crate::view::{Report, State};
use crate::wire::{Reply, Rpc};

const PERIOD: Duration = Duration::from_millis(200);
/// After nobody has had what is missing.
const RETRY: Duration = Duration::from_secs(3);

impl Member {
    /// Asks the others once for every message that cannot be read. Gives the brokers that did not answer, or `None` if
    /// it had to stop first, since the copies that it has got are yet to be written.
    pub async fn repair(&self) -> Option<Vec<String>> {
        fetch_messages(&self.0, &*self.0.journal.replica().ok()?).await
    }
}

/// Runs beside Raft.
pub(super) async fn keep_whole(shared: &Arc<Shared>) -> io::Error {
    let (mut next_try, mut has_tidied) = (Instant::now(), false);
    loop {
        sleep(PERIOD).await;
        match shared.journal.replica().ok().filter(|replica| replica.checks().is_damaged()) {
            Some(replica) if Instant::now() >= next_try => {
                fetch_messages(shared, &replica).await;
                let is_mending = replica.checks().damaged_files().iter().any(|file| file.missing.is_empty());
                next_try = Instant::now() + if is_mending { PERIOD } else { RETRY };
            }
            Some(_) => {}
            None => next_try = Instant::now(),
        }
        // A journal that does not open cannot say whom to ask. Both steps are tried again if they fail.
        let specs = members(shared);
        if specs != shared.vote_state().peers {
            let _ = shared.change_vote_state(|own| own.peers = specs).await;
        }
        has_tidied = has_tidied || (!shared.is_recovering() && shared.journal.discard_damaged().await.is_ok());
    }
}

/// Whether the journal is closed for damage that another member may be able to mend.
pub(super) async fn is_due(shared: &Shared) -> bool {
    if shared.journal.log_damage().is_none() {
        return false;
    }
    // It has failed, or was never open.
    let _ = shared.journal.close().await;
    if shared.vote_state().cluster.is_none()
        && let Ok(Ok(saved)) = shared.journal.read_vote_state().await.map(|bytes| metadata::decode(&bytes))
    {
        *shared.vote_state.lock() = saved;
    }
    shared.vote_state().cluster.is_some() && others(shared, true).next().is_some()
}

/// Returns once the journal is open again.
pub(super) async fn reopen(shared: &Arc<Shared>) -> io::Result<Outline> {
    warn!("this member takes no part in its cluster until another has given it what its journal has lost");
    {
        let view = &mut shared.volatile.lock().view;
        (view.state, view.leader, view.report) = (State::CatchingUp, None, Report::default());
        view.detail = Some("its journal is damaged, and it waits for another member to mend that".into());
    }
    let mut pause = PERIOD;
    loop {
        // Asked first: a broker that leads has every batch, or has applied it.
        let has_active = is_led_by_a_broker(shared).await;
        fill_gaps(shared).await?;
        match shared.open().await {
            Err(_) if shared.journal.log_damage().is_some() => {}
            opened => return opened,
        }
        if has_active {
            warn!("no member has the batches that this one has lost, so it starts again from a copy");
            let own = shared.vote_state();
            shared.journal.move_damaged().await?;
            return shared.start_empty(VoteState { has_set_aside: false, ..own }).await;
        }
        sleep(pause).await;
        pause = RETRY.min(2 * pause);
    }
}

/// Answers [`Rpc::Donate`].
pub(super) async fn donate(shared: &Shared, wanted: &[u8]) -> io::Result<Reply> {
    let wanted = Wanted::decode(wanted).ok_or_else(|| io::Error::other("it cannot tell what is wanted"))?;
    let committed = |marks: &[u8]| Watermarks::decode(marks).committed.1;
    let known = shared.marks.lock().committed.1;
    let donation = shared.journal.donate(wanted.clone(), known, committed).await?;
    if let (Wanted::Messages(ids), true, Ok(replica)) = (wanted, donation.is_empty(), shared.journal.replica()) {
        replica.check_messages(&ids);
    }
    Ok(Reply::Donation { bytes: donation })
}

async fn fetch_messages(shared: &Arc<Shared>, replica: &Replica) -> Option<Vec<String>> {
    let mut silent = Vec::new();
    'donors: for (name, donor) in others(shared, false).map(|(name, at)| connect(shared, name, &at)) {
        for path in replica.checks().damaged_files().into_iter().map(|file| file.damage.path) {
            let missing = || replica.checks().damaged_files().into_iter().find(|file| file.damage.path == path);
            let mut before = None;
            while let Some(ids) = missing().map(|file| file.missing).filter(|ids| !ids.is_empty())
                && before.replace(ids.len()) != Some(ids.len())
            {
                replica.has_room_for_copies().then_some(())?;
                let donation = ask(&donor, Wanted::Messages(ids)).await;
                if donation.is_none_or(|donation| replica.take_donation(&donation).is_err()) {
                    silent.push(name);
                    continue 'donors;
                }
            }
        }
    }
    Some(silent)
}

async fn fill_gaps(shared: &Arc<Shared>) -> io::Result<()> {
    let mut donors = Vec::from_iter(others(shared, true).map(|(name, at)| connect(shared, name, &at).1));
    for gap in shared.journal.gaps().await? {
        let Some(wanted) = gap.wanted() else {
            shared.journal.fill(gap, Vec::new()).await?;
            continue;
        };
        let mut index = 0;
        while let Some(donor) = donors.get(index) {
            let Some(donation) = ask(donor, wanted.clone()).await else {
                donors.remove(index);
                continue;
            };
            index = if shared.journal.fill(gap.clone(), donation).await? { donors.len() } else { index + 1 };
        }
    }
    Ok(())
}

async fn is_led_by_a_broker(shared: &Arc<Shared>) -> bool {
    for (_, other) in others(shared, false).map(|(name, at)| connect(shared, name, &at)) {
        let about = other.ask(Rpc::About).await;
        if matches!(about, Ok(Reply::About(info)) if info.leads && info.cluster == shared.vote_state().cluster) {
            return true;
        }
    }
    false
}

/// As last known, and so without any that has been removed.
fn members(shared: &Shared) -> MemberSpecs {
    let known = [shared.member_list().specs, shared.vote_state().peers].into_iter().find(|specs| !specs.is_empty());
    let mut specs = shared.specs();
    specs.retain(|name, _| known.as_ref().is_none_or(|known| known.contains_key(name)));
    specs
}

/// Their names and addresses.
fn others(shared: &Shared, with_witness: bool) -> impl Iterator<Item = (String, String)> {
    let others = members(shared)
        .into_iter()
        .filter(move |(name, spec)| *name != shared.setup.name && (with_witness || !spec.witness));
    others.map(|(name, spec)| (name, spec.address))
}

fn connect(shared: &Arc<Shared>, name: String, address: &str) -> (String, RpcClient) {
    let client = RpcClient::new(shared, &name, address, COPY_TIMEOUT);
    (name, client)
}

/// `None` if it does not answer, as an older release does not.
async fn ask(donor: &RpcClient, wanted: Wanted) -> Option<Vec<u8>> {
    match donor.send(Rpc::Donate, 0, move |out| wanted.encode(out)).await {
        Ok(Reply::Donation { bytes }) => Some(bytes),
        _ => None,
    }
}
