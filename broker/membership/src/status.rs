//! The cluster, in the words of the control socket.

use pillarbox_cluster::{Dropped, MemberView, State};
use pillarbox_control::api::{Alarm, AlarmKind, ClusterStatus, MemberRole, MemberStatus, Status};

use crate::cluster::Cluster;

impl Cluster {
    pub fn status(&self) -> ClusterStatus {
        let (view, name, serving) = (self.member.view(), self.member.setup().name.clone(), self.is_active());
        let role = match view.state {
            _ if serving => MemberRole::Active,
            State::Forming | State::CatchingUp => MemberRole::Joining,
            State::Removed => MemberRole::Removed,
            State::Failed => MemberRole::Failed,
            _ if self.is_witness() => MemberRole::Witness,
            _ => MemberRole::Standby,
        };
        let is_witness = |name: &String| view.report.members.iter().any(|it| it.name == *name && it.spec.witness);
        let leader = view.leader.clone().filter(|leader| *leader != name && !is_witness(leader));
        let active = if serving { Some(name.clone()) } else { leader };
        let member = |member: &MemberView| MemberStatus {
            name: member.name.clone(),
            address: member.spec.address.clone(),
            role: match active.as_ref() == Some(&member.name) {
                true => MemberRole::Active,
                false if member.spec.witness => MemberRole::Witness,
                false => MemberRole::Standby,
            },
            voter: member.voter,
            reachable: member.reachable,
            in_step: member.in_step && !member.loading,
            loading: member.in_step && member.loading,
            lag_batches: member.lag_batches,
            lag_bytes: member.lag_bytes,
            copy: member.copy.map(|progress| (progress.done, progress.total)),
            trouble: member.trouble.clone(),
            set_aside: member.set_aside,
            damaged: member.damaged,
            dropped: member.dropped.map(|cause| match cause {
                Dropped::Slow => "it is slow".into(),
                Dropped::Full => "its disk is nearly full".into(),
            }),
            cut_off: member.reachable && member.attachment.is_cut_off,
        };
        let least_copies = u64::from(!view.report.members.iter().any(|member| member.damaged));
        ClusterStatus {
            members: view.report.members.iter().map(member).collect(),
            name,
            role,
            detail: view.detail,
            term: view.term,
            failovers: view.failovers,
            copies: if active.is_some() { view.report.copies.max(least_copies) } else { 0 },
            active_is_ready: serving || (active.is_some() && view.report.serves),
            require_standby: view.settings.require_standby,
            failover_timeout_ms: view.settings.failover_timeout().as_millis() as u64,
            floating_address: view.settings.floating_address,
            active,
        }
    }

    /// Adds the cluster and its alarms to a broker's status.
    pub fn complete(&self, status: &mut Status) {
        let cluster = self.status();
        let detail = || cluster.detail.clone().unwrap_or_else(|| "no member serves clients".into());
        let damaged = cluster.members.iter().find(|member| member.damaged).map(|member| &member.name);
        let one_copy = match cluster.require_standby {
            _ if damaged.is_some() => "a journal is damaged, so at most one copy is whole",
            true => "no standby is in step, so no message is confirmed",
            false => "no standby is in step, so messages have one copy",
        };
        let away = cluster.members.iter().filter(|member| !member.reachable).map(|member| member.name.as_str());
        let away = Vec::from_iter(away).join(" and ");
        let voters = cluster.members.iter().filter(|member| member.voter).count();
        let cut_off = cluster.members.iter().find(|member| member.cut_off);
        let fragile = match (away.is_empty(), voters) {
            (false, _) => Some(format!("{away} cannot be reached")),
            (true, ..3) => Some(format!("it has {voters} of the 3 voters that a failover needs")),
            _ => cut_off.map(|member| format!("{} has lost the clients' network", member.name)),
        };
        let dropped = cluster.members.iter().find_map(|member| {
            let (name, cause) = (&member.name, member.dropped.as_ref()?);
            Some(
                match cluster.require_standby
                    && cluster.members.iter().all(|it| it.dropped.is_some() || it.role != MemberRole::Standby)
                {
                    true => {
                        format!("{name} would be dropped, as {cause}, but require_standby has confirms wait for it")
                    }
                    false => format!("confirms do not wait for {name}, as {cause}"),
                },
            )
        });
        let has_failed = cluster.role == MemberRole::Failed;
        status.alarms.retain(|alarm| !has_failed || alarm.kind != AlarmKind::StoreFailed);
        let alarms = [
            (AlarmKind::StoreFailed, has_failed.then(detail)),
            (AlarmKind::OneCopy, (cluster.copies <= 1 && cluster.active.is_some()).then(|| one_copy.into())),
            (AlarmKind::NoActive, (cluster.active.is_none() && !has_failed).then(detail)),
            (AlarmKind::ClusterIncomplete, fragile.filter(|_| cluster.active.is_some())),
            (AlarmKind::StandbyDropped, dropped),
            (AlarmKind::JournalSetAside, self.set_aside_advice(&cluster)),
        ];
        status.alarms.extend(alarms.into_iter().filter_map(|(kind, detail)| Some(Alarm::new(kind, detail?))));
        // A member tells of its own damage in detail.
        if let Some(name) = damaged.filter(|name| **name != cluster.name)
            && status.alarms.iter().all(|alarm| alarm.kind != AlarmKind::StoreDamaged || alarm.advance_notice)
        {
            status.alarms.retain(|alarm| alarm.kind != AlarmKind::StoreDamaged);
            let detail = format!("the journal of {name} is damaged: `pillarctl store status` there says more");
            status.alarms.push(Alarm::new(AlarmKind::StoreDamaged, detail));
        }
        status.serving &= cluster.role == MemberRole::Active;
        status.cluster = Some(cluster);
    }

    fn set_aside_advice(&self, cluster: &ClusterStatus) -> Option<String> {
        const RISK: &str = "may hold confirmed messages that the cluster lacks";
        let Some(journal) = self.journal.journals_set_aside().into_iter().next() else {
            let other = cluster.members.iter().find(|member| member.set_aside && member.name != cluster.name)?;
            let name = &other.name;
            return Some(format!(
                "a journal that {name} has set aside {RISK}: `pillarctl status` there says what to do"
            ));
        };
        let rescue = match self.is_witness() {
            true => "A witness keeps no queues, so look for them on the broker that was the active",
            false => {
                "To get them back, run `pillarctl backup --set-aside FILE` here, restore that on a spare broker, \
                 and shovel them in"
            }
        };
        Some(format!(
            "{} {RISK}, as {}. {rescue}. Then run `pillarctl cluster discard-set-aside`",
            journal.dir.display(),
            journal.reason
        ))
    }
}
