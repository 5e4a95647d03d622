//! Members that answer and yet are unfit: a full standby is dropped, and an active that cannot serve hands over.

use std::net::SocketAddr;

use super::controller::{is_voter, others};
use super::{Member, RaftInstance, Shared};
use crate::metadata::BatchId;
use crate::raft::Metrics;
use crate::view::{Attachment, MemberView, PeerState};

impl Member {
    /// A standby that could serve where this active cannot, and why this one cannot.
    pub fn fitter_heir(&self) -> Option<(String, &'static str)> {
        let is_cut_off = self.0.volatile.lock().attachment.is_cut_off;
        let cause = match is_cut_off {
            true => "it has lost the clients' network",
            false => self.0.journal.pressure().disk_low.then_some("its disk is nearly full")?,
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
        let has_ample_room = self.shared.journal.has_ample_room();
        for (name, _) in others(metrics).filter(|(_, spec)| !spec.witness) {
            let mut volatile = self.shared.volatile.lock();
            let peer = volatile.peer(name);
            peer.is_full = peer.disk_low && can_do_without && (peer.is_full || has_ample_room);
        }
    }
}

impl Shared {
    /// A full standby is fed while all that it lacks would fit, as acknowledgements among that may free its disk.
    pub fn log_fits(&self, name: &str, matched: impl FnOnce() -> Option<BatchId>) -> bool {
        let Some(room) = self.if_full(name, |peer| peer.room.unwrap_or(0)) else { return true };
        let matched = matched().unwrap_or_default().1;
        self.instance().is_ok_and(|instance| instance.log.slots.lock().bytes_after(matched) <= room)
    }

    /// So may a copy, once the backlog has left the active.
    pub fn copy_fits(&self, name: &str) -> bool {
        let Some(free) = self.if_full(name, |peer| peer.store.free_bytes) else { return true };
        self.journal.replica().is_ok_and(|replica| replica.stats().disk_bytes <= free / 4 * 3)
    }

    pub fn is_full(&self, name: &str) -> bool {
        self.if_full(name, |_| ()).is_some()
    }

    fn if_full<T>(&self, name: &str, read: impl FnOnce(&PeerState) -> T) -> Option<T> {
        self.volatile.lock().peers.get(name).filter(|peer| peer.is_full).map(read)
    }
}
