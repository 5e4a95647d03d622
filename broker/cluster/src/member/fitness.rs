//! Members that answer and yet are unfit: a full standby is dropped, and an active that cannot serve hands over.

use std::net::SocketAddr;

use super::controller::{is_voter, others};
use super::volatile::PeerState;
use super::{Member, RaftInstance, Shared};
use crate::raft::Metrics;
use crate::view::{Attachment, MemberView};

/// Even a disk with no free byte takes this much, in the room of the store's reserve.
const ALWAYS_FITS: u64 = 4 << 20;

impl Member {
    /// A standby that could serve where this active cannot, and why this one cannot. A disk that is low only because
    /// of what has `spilled` would be as low on the next active, and those messages would be gone.
    pub fn fitter_heir(&self, spilled: impl FnOnce() -> u64) -> Option<(String, &'static str)> {
        let (is_cut_off, journal) = (self.0.volatile.lock().attachment.is_cut_off, &self.0.journal);
        let cause = match is_cut_off {
            true => "it has lost the clients' network",
            false if journal.pressure().disk_low && !journal.has_ample_room(spilled()) => "its disk is nearly full",
            false => return None,
        };
        let has_room = |name: &str| self.0.volatile.lock().peer(name).store.has_ample_room;
        let is_fitter =
            |it: &MemberView| !it.attachment.is_cut_off && !it.loading && (is_cut_off || has_room(&it.name));
        let mut fitter = self.view().report.members.into_iter().filter(is_fitter);
        Some((fitter.find_map(|member| self.heir(Some(&member.name)).ok())?, cause))
    }

    /// As this member was told, or else as the last active told it.
    pub fn entrance(&self) -> Option<SocketAddr> {
        self.0.volatile.lock().entrance
    }

    pub fn set_entrance(&self, entrance: SocketAddr) {
        self.0.volatile.lock().entrance = Some(entrance);
    }

    pub fn set_attachment(&self, attachment: Attachment) {
        self.0.volatile.lock().attachment = attachment;
    }
}

impl RaftInstance {
    /// A standby's low disk holds producers back only if the active's is filling too, or it cannot do without it.
    pub fn drop_full_standbys(&self, metrics: &Metrics) {
        let is_low = |name: &str| self.shared.volatile.lock().peer(name).disk_low;
        let sound = Vec::from_iter(
            others(metrics).filter(|(name, spec)| (spec.witness || !is_low(name)) && self.answers(metrics, name)),
        );
        let votes = 1 + sound.iter().filter(|(name, _)| is_voter(metrics, name)).count();
        let can_do_without = votes * 2 > metrics.membership_config.voter_ids().count()
            && (!self.shared.requires_standby() || sound.iter().any(|(_, spec)| !spec.witness));
        let has_ample_room = self.shared.journal.has_ample_room(0);
        for (name, _) in others(metrics).filter(|(_, spec)| !spec.witness) {
            let mut volatile = self.shared.volatile.lock();
            let peer = volatile.peer(name);
            let bearable = peer.room.unwrap_or(0).max(peer.store.free_bytes / 2).max(ALWAYS_FITS);
            let would_fail = self.log.slots.lock().bytes_after(peer.last_index) > bearable;
            peer.is_full = peer.disk_low && (would_fail || (can_do_without && (peer.is_full || has_ample_room)));
        }
    }
}

impl Shared {
    /// A full standby is fed while all that it lacks would fit, as acknowledgements among that may free its disk.
    pub fn log_fits(&self, name: &str) -> bool {
        let Some((room, last)) = self.of_peer(name, |it| it.is_full.then_some((it.room?, it.last_index))) else {
            return true;
        };
        self.instance().is_ok_and(|instance| instance.log.slots.lock().bytes_after(last) <= room)
    }

    /// So may a copy, once the backlog has left the active.
    pub fn copy_fits(&self, name: &str) -> bool {
        let Some(free) = self.of_peer(name, |peer| peer.disk_low.then_some(peer.store.free_bytes)) else { return true };
        self.journal.replica().is_ok_and(|replica| replica.stats().disk_bytes <= free / 4 * 3)
    }

    pub fn is_full(&self, name: &str) -> bool {
        self.volatile.lock().peers.get(name).is_some_and(|peer| peer.is_full)
    }

    fn of_peer<T>(&self, name: &str, read: impl FnOnce(&PeerState) -> Option<T>) -> Option<T> {
        self.volatile.lock().peers.get(name).and_then(read)
    }
}
